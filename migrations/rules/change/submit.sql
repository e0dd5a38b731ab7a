-- The gate: a gated run ends as done only here, when its lane submits a commit with the results of its checks.

-- The report of a run that is being submitted. With no result of its own, it takes that of an earlier run which was
-- handed in and never judged.
CREATE OR REPLACE FUNCTION submitted_report(r card_runs, result text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN own.report ? 'result' THEN own.report ELSE coalesce((
        SELECT s.held_report FROM card_runs s
        WHERE s.card_id = r.card_id AND s.id < r.id AND s.id > coalesce((last_submission(r.card_id)).id, 0)
            AND s.held_report IS NOT NULL
        ORDER BY s.held_report ? 'result' DESC, s.id DESC LIMIT 1), '{}') || jsonb_strip_nulls(own.report) END
    FROM (SELECT jsonb_strip_nulls(jsonb_build_object('result', nullif(result, ''))) || coalesce(r.held_report, '{}')) own (report)
$$;

CREATE OR REPLACE FUNCTION done_report(report jsonb) RETURNS run_report
LANGUAGE sql STABLE AS $$
    SELECT checked_report(jsonb_populate_record(NULL::run_report, coalesce(report, '{}') || '{"outcome": "done"}'))
$$;

-- Where a saved change that passed its checks takes its card: to review, to the queue, or to done.
CREATE OR REPLACE FUNCTION passed_change(who caller, c cards, r card_runs, q run_report, h card_changes) RETURNS status_change
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    p repos := find_repo(h.repo);
    outcome status_change;
BEGIN
    c.changed_nothing := nullif(h.file_count = 0, false);
    PERFORM request_repo_reviews(who, c, p, h.needs_person) WHERE h.file_count > 0;
    outcome := finish_change(who, c, r, q, has_reviews(c.id));
    IF h.file_count = 0 THEN
        outcome.payload := outcome.payload || '{"changed_nothing": true}';
        -- A spec, a document or a status report may well be all in its result, and a recurring card often finds nothing to do.
        PERFORM raise_notice(c, person_to_review(c), 'changed-nothing',
            concat(format('It was finished, but it changed nothing in the repo %s.', p.name),
                ' ' || clip(h.note, 500), E'\n' || blockquote(q.result, 1200)))
        WHERE outcome.status <> 'blocked' AND c.kind IN ('work', 'build', 'improve', 'revert')
            AND NOT EXISTS (SELECT FROM schedules s WHERE s.last_card_id = c.id);
    END IF;
    IF outcome.status IN ('done', 'blocked') AND (change_of(c.id)).state = 'review' THEN
        UPDATE card_changes s SET state = CASE outcome.status WHEN 'blocked' THEN 'returned' ELSE approved_state(c, p) END,
            note = CASE WHEN p.land <> 'none' THEN s.note END
        WHERE s.card_id = c.id RETURNING CASE s.state WHEN 'queued' THEN 'review' ELSE outcome.status END INTO outcome.status;
    END IF;
    RETURN outcome;
END $$;

-- Blocks the card of a saved change that fails only as the base does. Its lane checks it again with change_revise.
CREATE OR REPLACE FUNCTION waiting_change(who caller, c cards, h card_changes, payload jsonb) RETURNS status_change
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    failed jsonb := first_failed(h.checks);
    why text := format('The base of the repo %s%s fails the check "%s" too.', h.repo,
        CASE WHEN h.stands_on <> '[]' THEN ', with the changes below this one,' END, failed ->> 'name');
BEGIN
    UPDATE card_changes s SET state = 'waiting', hold = 'base-fails',
        hold_reason = format(E'%s Changes that fail it wait, at no cost. Mend the base or the check''s command, and they are checked again.\n\n%s',
            why, code_block(right(failed ->> 'output', 5000)))
    WHERE s.card_id = c.id;
    RETURN (with_block(c, 'other', why || ' It is checked again when the base or the command changes.', 'base-fails'),
        'blocked', who.name, 'blocked', payload)::status_change;
END $$;

-- Ends a card whose work is in the base already, as it is after the database was restored from an earlier backup.
CREATE OR REPLACE FUNCTION mark_landed_before(who caller, c cards, r card_runs, h card_changes, fields jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    landed text := checked_commit('landed_commit', fields ->> 'landed_commit');
    why text := coalesce(h.note, format('It had landed already, in the commit %s, so it did not land again.', left(landed, 12)));
BEGIN
    PERFORM write_change(h, fields) WHERE h.file_count > 0 OR (change_of(c.id)).card_id IS NULL;
    UPDATE card_changes s SET state = 'landed', note = why, returns = 0, landed_commit = landed, landed_at = now(), updated_at = now()
    WHERE s.card_id = c.id;
    c.result := coalesce(r.summary, c.result, why);
    c.failures := 0;
    c := set_status(c, 'done', who.name, 'landed', jsonb_build_object('run', r.id, 'commit', landed, 'summary', clip(why, 500)));
    PERFORM close_reviews(who, c);
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION change_submit(
    who caller, fields jsonb, card text, run bigint, base text, head text, commits jsonb DEFAULT NULL, files jsonb DEFAULT NULL,
    file_count int DEFAULT NULL, patch text DEFAULT NULL, round_patch text DEFAULT NULL, checks jsonb DEFAULT NULL,
    needs_person boolean DEFAULT NULL, result text DEFAULT NULL, tokens bigint DEFAULT NULL, turns int DEFAULT NULL,
    cost_usd double precision DEFAULT NULL, round_files jsonb DEFAULT NULL, note text DEFAULT NULL, landed_commit text DEFAULT NULL,
    stands_on jsonb DEFAULT NULL, passes_only_with_own boolean DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := lock_card_to_move(find_card(who, card));
    r card_runs := named_run(who, c, run);
    was card_changes := change_of(c.id);
    h card_changes;
    q run_report;
    error text;
    failure jsonb := jsonb_build_object('run', r.id, 'outcome', 'failed');
    outcome status_change;
BEGIN
    PERFORM refuse('FORBIDDEN', 'only its lane submits a run''s change; finish, and the lane does the rest')
    WHERE who.run_id IS NOT NULL;
    IF r.report_hash = 'change ' || head THEN
        RETURN c;
    END IF;
    r := with_usage(require_gated(require_open(who, c, run, r, false)), tokens, turns, cost_usd, NULL);
    h := described_change(c.id, find_repo(c.repo), fields);
    r.held_report := submitted_report(r, result);
    q := done_report(r.held_report);
    error := CASE WHEN landed_commit IS NULL THEN failed_check(h.checks) END;

    -- The report is kept for a change that passes only when it is checked again.
    UPDATE card_runs s SET held_report = r.held_report WHERE s.id = r.id AND coalesce(s.held_report, '{}') <> r.held_report;
    r.metadata := nullif(q.metadata, 'null');
    r := closed_run(r, CASE WHEN error IS NULL THEN 'done' ELSE 'failed' END, q.result, error, 'change ' || head);
    -- The agent has worked, so this is no failure for its breaker to count.
    r.breaker := false;
    PERFORM close_runs(ARRAY[r]);

    IF landed_commit IS NOT NULL THEN
        c := mark_landed_before(who, c, r, h, fields);
    ELSE
        PERFORM save_change(c, h, fields);
        IF error IS NULL THEN
            outcome := passed_change(who, c, r, q, h);
        ELSIF h.file_count = 0 OR NOT fails_on_base(h.checks) THEN
            outcome := failure_change(c, error, false, who.name, 'finished', failure);
        ELSIF was.state = 'failed' AND fails_on_base(was.checks) THEN
            outcome := waiting_change(who, c, h, failure);
        ELSE
            outcome := (c, settled_status(c), who.name, 'finished',
                failure || jsonb_build_object('error', clip(error, 500)))::status_change;
        END IF;
        c := (set_statuses(ARRAY[outcome]))[1];
    END IF;
    PERFORM update_streaks(ARRAY[r]);
    PERFORM place_holdups() WHERE c.block_cause = 'base-fails';
    RETURN c;
END $$;
SELECT add_write('change_submit', 'For a lane: ends a gated run with its commit, and the results of the checks on that commit.');

-- Replaces a locked card's change by one with the same diff. Its reviews, its comments, its last round and its place all stay.
CREATE OR REPLACE FUNCTION save_same_change(who caller, c cards, was card_changes, h card_changes, fields jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    h.state := was.state;
    h.round_files := was.round_files;
    h.note := was.note;
    h.needs_person := was.needs_person;
    h.passes_only_with_own := was.passes_only_with_own;
    PERFORM save_change(c, h, fields || (SELECT jsonb_build_object('round_patch', d.round_patch) FROM card_patches d WHERE d.card_id = c.id));
    UPDATE card_changes s SET previous_head = was.previous_head, hold = was.hold, hold_reason = was.hold_reason,
        same_heads = (was.same_heads - was.head) || to_jsonb(was.head)
    WHERE s.card_id = c.id;
    IF (h.head, h.stands_on) <> (was.head, was.stands_on) THEN
        UPDATE card_comments m SET head = h.head WHERE m.card_id = c.id AND m.head = was.head;
        PERFORM emit(c.board_slug, c.id, 'revised', who.name,
            jsonb_build_object('summary', 'It was brought up to date, and its diff is the same.', 'head', h.head));
        PERFORM resettle_above(c);
    END IF;
END $$;

-- Replaces an open change with no run. A change that was sent back meanwhile is not open: its worker's next run has it.
CREATE OR REPLACE FUNCTION change_revise(
    who caller, fields jsonb, card text, expected_head text, base text, head text, note text DEFAULT NULL, commits jsonb DEFAULT NULL,
    files jsonb DEFAULT NULL, file_count int DEFAULT NULL, patch text DEFAULT NULL, round_patch text DEFAULT NULL,
    round_files jsonb DEFAULT NULL, checks jsonb DEFAULT NULL, needs_person boolean DEFAULT NULL, stands_on jsonb DEFAULT NULL,
    passes_only_with_own boolean DEFAULT NULL, same_diff boolean DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    was card_changes;
    h card_changes;
    r card_runs;
    q run_report;
    outcome status_change;
BEGIN
    PERFORM require_lane(who, 'revises a change');
    c := lock_card_to_move(find_card(who, card));
    was := change_of(c.id);
    IF c.block_cause = 'unchecked' THEN
        RETURN check_approved_change(who, c, fields);
    ELSIF c.status = 'running' OR (was.state IN ('review', 'waiting', 'queued', 'pull-request')) IS NOT TRUE THEN
        PERFORM refuse('CONFLICT',
            format('%s has no open change: the card is %s%s', c.id, c.status, ', and its change is ' || was.state));
    ELSIF was.head IS DISTINCT FROM expected_head THEN
        PERFORM refuse('CONFLICT', format('the change of %s is now at %s', c.id, was.head), 'expected_head');
    END IF;
    h := described_change(c.id, find_repo(was.repo), fields);
    IF h.state = 'failed' AND h.base = was.base THEN
        h.stands_on := was.stands_on; -- A person who let it go on without a dropped card is not asked again.
    END IF;

    IF was.state <> 'waiting' AND h.state = 'review' AND h.file_count > 0 AND (same_diff OR (h.base, h.head) = (was.base, was.head))
        AND h.needs_person <= was.needs_person AND h.passes_only_with_own <= was.passes_only_with_own THEN
        PERFORM save_same_change(who, c, was, h, fields);
        RETURN c;
    END IF;

    PERFORM save_change(c, h, fields);
    IF h.state = 'review' OR h.file_count = 0 THEN
        r := last_submission(c.id);
        q := done_report(r.held_report);
        q.result := coalesce(r.summary, c.result);
        q.verification := CASE WHEN c.status <> 'review' THEN q.verification END; -- It was recorded when the card came into review.
        outcome := passed_change(who, c, r, q, h);
    ELSIF fails_on_base(h.checks) THEN
        outcome := waiting_change(who, c, h, '{}');
    ELSE
        outcome := (c, settled_status(c), who.name, NULL, '{}')::status_change;
    END IF;
    -- A review that begins again is a move too, so that a decision on the earlier head no longer finds its inbox item.
    outcome.event := 'revised';
    outcome.payload := outcome.payload - '{run,outcome}'::text[] || jsonb_build_object('summary', clip(h.note, 500), 'head', h.head)
        || CASE WHEN c.status = 'review' THEN '{"from": "review", "to": "review"}' ELSE '{}' END::jsonb;
    c := (set_statuses(ARRAY[outcome]))[1];
    PERFORM place_holdups();
    RETURN c;
END $$;
SELECT add_write('change_revise', 'For a lane, with no run: replaces an open change, if it is still at the head that is expected.');
