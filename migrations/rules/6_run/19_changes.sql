-- The gate: a gated run ends as done only here, when its lane submits a commit with the results of its checks.

CREATE OR REPLACE FUNCTION checked_commit(field text, value text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT refuse_value(field, 'must be a commit''s whole id') WHERE coalesce(value, '') !~ '^([0-9a-f]{40}|[0-9a-f]{64})$';
    SELECT value
$$;

CREATE OR REPLACE FUNCTION checked_checks(checks jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT checked_range('checks: the number of checks', jsonb_array_length(checked_list('checks', checks)), 0, 50);
    SELECT coalesce(jsonb_agg(jsonb_build_object('name', required_text('checks: a check''s name', k.name, 200), 'passed', coalesce(k.passed, false),
        'seconds', coalesce(k.seconds, 0), 'output', coalesce(right(k.output, 16000), ''))), '[]')
    FROM jsonb_to_recordset(checked_list('checks', checks)) k (name text, passed boolean, seconds double precision, output text)
$$;

-- The first of some checks that failed, with the end of its output. Null if all passed.
CREATE OR REPLACE FUNCTION failed_check(checks jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format(E'The check "%s" failed. Its output ends:\n%s', k ->> 'name', right(k ->> 'output', 5000))
    FROM jsonb_array_elements(checks) k WHERE NOT (k ->> 'passed')::boolean LIMIT 1
$$;

-- The person who gave a card, or else an owner.
CREATE OR REPLACE FUNCTION person_to_review(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT a.name FROM org_agents a
    WHERE a.runtime = 'human' AND (a.name = c.created_by OR a.role = 'owner') AND unfit_reason(a, board_of(c), NULL) IS NULL
    ORDER BY a.name <> c.created_by, a.id LIMIT 1
$$;

-- Asks the repo's reviewer, or a person where that one cannot judge the change or must not be alone to.
CREATE OR REPLACE FUNCTION request_repo_reviews(who caller, c cards, p repos, needs_person boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents := (SELECT s FROM org_agents s WHERE s.name = p.reviewer);
BEGIN
    IF a.name = c.assignee OR unfit_reason(a, board_of(c), NULL) IS NOT NULL AND a.name IS NOT NULL
        OR EXISTS (SELECT FROM card_runs r WHERE r.card_id = c.id AND r.agent = a.name AND r.outcome IN ('done', 'partial'))
    THEN
        needs_person := true;
    ELSIF a.name IS NOT NULL THEN
        PERFORM request_review(who, c, a.name);
    END IF;
    IF needs_person AND NOT EXISTS (SELECT FROM reviews_of(c.id) s JOIN org_agents m ON m.name = s.assignee WHERE m.runtime = 'human') THEN
        PERFORM request_review(who, c, person_to_review(c));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION save_change(c cards, h card_changes, patch text, round_patch text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    INSERT INTO card_changes AS s (card_id, repo, state, base, head, checked_head, commits, files, file_count, checks, needs_person)
    VALUES (c.id, c.repo, h.state, h.base, h.head, CASE WHEN h.state <> 'failed' THEN h.head END, h.commits, h.files, h.file_count, h.checks, h.needs_person)
    ON CONFLICT (card_id) DO UPDATE SET
        repo = c.repo, state = h.state, note = NULL, base = h.base, head = h.head, commits = h.commits, files = h.files, file_count = h.file_count,
        checks = h.checks, needs_person = h.needs_person, previous_head = s.checked_head, checked_head = coalesce(excluded.checked_head, s.checked_head),
        pull_request = CASE WHEN s.landed_at IS NULL THEN s.pull_request END, landed_commit = NULL, landed_at = NULL, updated_at = now();
    INSERT INTO card_patches VALUES (c.id, coalesce(clip(patch, 500000), ''), clip(round_patch, 500000))
    ON CONFLICT (card_id) DO UPDATE SET patch = excluded.patch, round_patch = excluded.round_patch
$$;

-- With no files, the card changed nothing and is simply done.
CREATE OR REPLACE FUNCTION change_submit(
    who caller, fields jsonb, card text, run bigint, base text, head text, commits jsonb DEFAULT NULL, files jsonb DEFAULT NULL,
    file_count int DEFAULT NULL, patch text DEFAULT NULL, round_patch text DEFAULT NULL, checks jsonb DEFAULT NULL,
    needs_person boolean DEFAULT NULL, result text DEFAULT NULL, tokens bigint DEFAULT NULL, turns int DEFAULT NULL,
    cost_usd double precision DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := lock_card_to_move(find_card(who, card));
    r card_runs := named_run(who, c, run);
    p repos;
    h card_changes;
    q run_report;
    error text;
    outcome status_change;
BEGIN
    PERFORM refuse('FORBIDDEN', 'only its lane submits a run''s change; finish, and the lane does the rest') WHERE who.run_id IS NOT NULL;
    IF r.report_hash = 'change ' || head THEN
        RETURN c;
    END IF;
    r := with_usage(require_open(who, c, run, r, false), tokens, turns, cost_usd, NULL);
    PERFORM refuse('CONFLICT', format('run %s was not claimed with a repo; finish it instead', r.id)) WHERE NOT r.gated;
    p := find_repo(c.repo);
    q := checked_report(jsonb_populate_record(q, jsonb_build_object('outcome', 'done', 'result', result) || coalesce(r.held_report, '{}')));

    h.base := checked_commit('base', base);
    h.head := checked_commit('head', head);
    h.checks := checked_checks(checks);
    h.commits := (
        SELECT coalesce(jsonb_agg(jsonb_build_object('id', checked_commit('commits', k.id), 'author', left(coalesce(k.author, ''), 200),
            'subject', left(coalesce(k.subject, ''), 200))), '[]')
        FROM (SELECT * FROM jsonb_to_recordset(checked_list('commits', commits)) AS (id text, author text, subject text) LIMIT 200) k);
    h.files := (
        SELECT coalesce(jsonb_agg(jsonb_build_object('path', left(coalesce(f.path, ''), 4096), 'old_path', left(f.old_path, 4096),
            'added', coalesce(f.added, 0), 'removed', coalesce(f.removed, 0), 'binary', coalesce(f."binary", false), 'left_out', coalesce(f.left_out, false))), '[]')
        FROM (
            SELECT * FROM jsonb_to_recordset(checked_list('files', files)) AS (path text, old_path text, added int, removed int, "binary" boolean, left_out boolean)
            LIMIT 2000) f);
    h.file_count := greatest(file_count, jsonb_array_length(h.files));
    h.needs_person := coalesce(needs_person, false) OR h.files @? '$[*].* ? (@ like_regex "(^|/)board\\.ya?ml$" flag "i")';
    PERFORM refuse_value('checks', format('must be given, since the repo %s has checks', p.name)) WHERE p.checked AND h.file_count > 0 AND h.checks = '[]';
    error := failed_check(h.checks);
    h.state := CASE WHEN error IS NULL THEN 'review' ELSE 'failed' END;
    IF h.file_count > 0 THEN
        PERFORM save_change(c, h, patch, round_patch);
    ELSE
        DELETE FROM card_patches s WHERE s.card_id = c.id AND (change_of(c.id)).state <> 'landed';
        DELETE FROM card_changes s WHERE s.card_id = c.id AND s.state <> 'landed';
    END IF;

    -- The agent has worked, so this is no failure for its breaker to count.
    r.metadata := nullif(q.metadata, 'null');
    r := closed_run(r, CASE WHEN error IS NULL THEN 'done' ELSE 'failed' END, q.result, error, 'change ' || head);
    r.breaker := false;
    PERFORM close_runs(ARRAY[r]);
    IF error IS NOT NULL THEN
        outcome := failure_change(c, error, false, who.name, 'finished', jsonb_build_object('run', r.id, 'outcome', 'failed'));
    ELSE
        PERFORM request_repo_reviews(who, c, p, h.needs_person) WHERE h.file_count > 0;
        outcome := finish_change(who, c, r, q, EXISTS (SELECT FROM reviews_of(c.id)));
    END IF;
    IF outcome.status IN ('done', 'blocked') AND h.file_count > 0 AND error IS NULL THEN
        UPDATE card_changes s SET state = CASE WHEN outcome.status = 'blocked' THEN 'returned' WHEN p.land = 'none' THEN 'kept' ELSE 'queued' END
        WHERE s.card_id = c.id RETURNING CASE s.state WHEN 'queued' THEN 'review' ELSE outcome.status END INTO outcome.status;
    END IF;
    c := (set_statuses(ARRAY[outcome]))[1];
    PERFORM update_streaks(ARRAY[r]);
    RETURN c;
END $$;
