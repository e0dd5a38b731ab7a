-- Landing: one lease for each repo, which any lane that has the repo may take. A card stays in review until it has landed.

-- The cards whose changes are next to land, in dispatch order. One that a lander had begun to push comes first,
-- whatever has happened since, so that the next finds out whether it got through.
CREATE OR REPLACE FUNCTION landing_queue(who caller, repo text) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT c.id FROM card_changes h JOIN cards c ON c.id = h.card_id JOIN boards b ON b.slug = c.board_slug
        WHERE h.repo = $2 AND waits_to_land(h.state) AND sees_team(who.role, who.team_slug, b.team_slug)
            AND (h.state = 'landing' OR NOT b.paused AND NOT EXISTS (SELECT FROM reviews_of(c.id) s WHERE s.status <> 'done'))
        ORDER BY h.state <> 'landing', c.priority, c.position LIMIT 200)
$$;

-- No fence: there is nothing to land, or another lane is at it.
CREATE OR REPLACE FUNCTION landing_claim(who caller, repo text, lease_seconds int, OUT fence uuid, OUT cards text[])
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    PERFORM refuse('FORBIDDEN', 'only a lane lands changes') WHERE who.run_id IS NOT NULL OR NOT is_lane(who.runtime);
    repo := (find_repo(repo)).name;
    lease_seconds := checked_range('lease_seconds: the lease in seconds', coalesce(lease_seconds, 60), 1, 3600);
    cards := landing_queue(who, repo);
    IF cards <> '{}' THEN
        INSERT INTO landings AS l (repo, fence, holder, lease_seconds, lease_until)
        VALUES (repo, gen_random_uuid(), who.id, lease_seconds, now() + make_interval(secs => lease_seconds))
        ON CONFLICT ON CONSTRAINT landings_pkey DO UPDATE
            SET fence = excluded.fence, holder = who.id, lease_seconds = excluded.lease_seconds, lease_until = excluded.lease_until
            WHERE l.lease_until <= now()
        RETURNING l.fence INTO fence;
    END IF;
    cards := CASE WHEN fence IS NULL THEN '{}' ELSE landing_queue(who, repo) END;
    PERFORM note_repos(who, ARRAY[repo]);
END $$;

-- Sends a locked card's change back to its author, and past the card's failure limit, to a person.
CREATE OR REPLACE FUNCTION return_change(c cards, why text, checks jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    times int;
BEGIN
    why := concat_ws(E'\n', why, failed_check(checks));
    UPDATE card_changes h SET note = why, returns = h.returns + 1, checks = CASE WHEN $3 = '[]' THEN h.checks ELSE $3 END
    WHERE h.card_id = c.id RETURNING h.returns INTO times;
    IF times >= coalesce(c.failure_limit, (board_of(c)).failure_limit) THEN
        PERFORM hold_for_person(c, format(E'It has failed to land %s times. The last time:\n%s', times, clip(why, 2000)));
    ELSE
        PERFORM settle(c, NULL, 'returned', jsonb_build_object('summary', clip(why, 500)));
    END IF;
END $$;

-- Tells people once that a repo's base fails its own checks. A landing shows that it no longer does.
CREATE OR REPLACE FUNCTION report_base(who caller, l landings, c cards, trouble text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    call bigint;
BEGIN
    IF trouble IS NULL THEN
        UPDATE landings s SET base_call = NULL WHERE s.repo = l.repo;
        UPDATE card_attention a SET cleared_at = now(), cleared_by = who.name, resolution = 'The base passes again.'
        WHERE a.id = l.base_call AND a.cleared_at IS NULL;
    ELSIF (SELECT s.base_call IS NULL FROM landings s WHERE s.repo = l.repo) THEN
        INSERT INTO card_attention (card_id, raised_by, reason, is_question) VALUES (c.id, who.name, clip(trouble, 2000), false) RETURNING id INTO call;
        UPDATE landings s SET base_call = call WHERE s.repo = l.repo;
        PERFORM emit(c.board_slug, c.id, 'attention_raised', who.name, jsonb_build_object('attention_id', call, 'excerpt', clip(trouble, 500)));
    END IF;
END $$;

-- One step of a landing, which also renews its lease. "changes" are objects of a card and its head.
--   pushing     the base is about to move to "commit". Refused unless every change still waits, at that head
--   landed      they are in the base
--   returned    they go back to their authors, for the reason in "text" and "checks"
--   held        they must wait, for the reason in "text"; base-fails: because the base fails "checks" itself
--   opened      "text" is their pull request; closed: it was closed and not merged
--   renew, rest, end  the last two end the lease, and after a rest nobody tries for a while
CREATE OR REPLACE FUNCTION landing_report(who caller, repo text, fence text, step text, changes jsonb, commit text, text text, checks jsonb)
RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    l landings;
    x record;
    c cards;
    h card_changes;
    why text := clip(nullif(text, ''), 8000);
BEGIN
    step := checked_word('step', coalesce(step, ''), '{renew,pushing,landed,returned,held,base-fails,opened,closed,rest,end}');
    checks := checked_checks(checks);
    PERFORM checked_commit('commit', commit) WHERE step IN ('pushing', 'landed');
    PERFORM required_text('text', why, 8000) WHERE step IN ('returned', 'opened');
    UPDATE landings s SET fence = CASE WHEN step NOT IN ('rest', 'end') THEN s.fence END,
        lease_until = now() + make_interval(secs => CASE step WHEN 'end' THEN 0 WHEN 'rest' THEN least(15, s.lease_seconds / 4.0) ELSE s.lease_seconds END)
    WHERE s.repo = repo AND s.fence::text = fence AND s.holder = who.id AND who.run_id IS NULL AND s.lease_until >= now() RETURNING * INTO l;
    PERFORM refuse('LEASE_LOST', 'that lease on landing has ended; stop, and claim again') WHERE l.repo IS NULL;
    IF step = 'pushing' AND (find_repo(repo)).checked AND (checks = '[]' OR failed_check(checks) IS NOT NULL) THEN
        PERFORM refuse_value('checks', 'must be given, and have passed, before the base moves');
    END IF;

    PERFORM lock_affected(ARRAY(SELECT s.id FROM visible_cards(who, ARRAY(SELECT k ->> 'card' FROM jsonb_array_elements(checked_list('changes', changes)) k)) s));
    FOR x IN SELECT * FROM jsonb_to_recordset(checked_list('changes', changes)) AS (card text, head text) LOOP
        c := (SELECT s FROM visible_cards(who, ARRAY[x.card]) s);
        h := change_of(c.id);
        IF (h.repo = repo AND h.head = x.head AND waits_to_land(h.state)) IS NOT TRUE OR step = 'pushing' AND c.id <> ALL (landing_queue(who, repo)) THEN
            PERFORM refuse('CONFLICT', format('%s no longer waits to land at that commit', quoted(x.card))) WHERE step = 'pushing';
            CONTINUE;
        END IF;
        CASE step
            WHEN 'pushing' THEN
                UPDATE card_changes s SET state = 'landing', landed_commit = commit, updated_at = now() WHERE s.card_id = c.id;
            WHEN 'landed' THEN
                UPDATE card_changes s SET state = 'landed', note = NULL, returns = 0, landed_commit = commit, landed_at = now(), updated_at = now()
                WHERE s.card_id = c.id;
                PERFORM report_base(who, l, c, NULL);
                PERFORM set_status(c, 'done', NULL, 'landed', jsonb_build_object('commit', commit));
            WHEN 'returned' THEN
                PERFORM return_change(c, why, checks);
            WHEN 'closed' THEN
                PERFORM hold_for_person(c, format('Its pull request, %s, was closed and not merged.', h.pull_request));
            WHEN 'opened' THEN
                UPDATE card_changes s SET state = 'pull-request', pull_request = why, note = NULL, updated_at = now() WHERE s.card_id = c.id;
                PERFORM emit(c.board_slug, c.id, 'pull_request', NULL, jsonb_build_object('url', why));
            WHEN 'held', 'base-fails' THEN
                UPDATE card_changes s SET state = CASE s.state WHEN 'landing' THEN 'queued' ELSE s.state END, note = why, landed_commit = NULL
                WHERE s.card_id = c.id;
                PERFORM emit(c.board_slug, c.id, 'landing_held', NULL, jsonb_build_object('summary', clip(why, 500))) WHERE why IS DISTINCT FROM h.note;
                PERFORM report_base(who, l, c, concat_ws(E'\n', why, failed_check(checks))) WHERE step = 'base-fails';
            ELSE NULL;
        END CASE;
    END LOOP;
END $$;
