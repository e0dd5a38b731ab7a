-- Landing: one lease for each repo, which any lane that has the repo may take. A card stays in review until it has landed.

-- The cards whose changes are next to land, in dispatch order, and each after all that are below it in its stack. One that
-- a lander had begun to push comes first, whatever has happened since, so that the next finds out whether it got through.
CREATE OR REPLACE FUNCTION landing_queue(who caller, repo text) RETURNS text[]
LANGUAGE sql STABLE AS $$
    WITH approved AS MATERIALIZED (
        SELECT c.id, c.priority, c.position, h.state, lands_after(c) AS after
        FROM card_changes h JOIN cards c ON c.id = h.card_id JOIN boards b ON b.slug = c.board_slug
        WHERE h.repo = $2 AND waits_to_land(h.state) AND sees_team(who.role, who.team_slug, b.team_slug)
            AND (h.state = 'landing' OR NOT b.paused AND NOT EXISTS (SELECT FROM reviews_of(c.id) s WHERE s.status <> 'done')
                AND fits_its_stack(c)))
    SELECT ARRAY(
        SELECT a.id FROM approved a WHERE a.state = 'landing' OR a.after <@ ARRAY(SELECT s.id::text COLLATE "default" FROM approved s)
        ORDER BY a.state <> 'landing', cardinality(a.after), a.priority, a.position)
$$;

-- Takes from a queue the changes that move no base: those that are empty, and all where nothing lands. They are in it for the
-- sake of their stack, or from before landing was turned off, and their cards are done once those below are. Returns the others.
CREATE OR REPLACE FUNCTION finish_unlanding(p repos, queue text[]) RETURNS text[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    ids text[] := ARRAY(SELECT id FROM unnest(queue) id WHERE p.land = 'none' OR (change_of(id)).file_count = 0);
    card text;
    c cards;
BEGIN
    PERFORM lock_affected(ids) WHERE ids <> '{}';
    FOREACH card IN ARRAY ids LOOP
        queue := array_remove(queue, card);
        c := (SELECT s FROM cards s WHERE s.id = card);
        CONTINUE WHEN (change_of(card)).state IS DISTINCT FROM 'queued' OR lands_after(c) <> '{}' OR NOT fits_its_stack(c);
        DELETE FROM card_changes h WHERE h.card_id = card AND h.file_count = 0;
        UPDATE card_changes h SET state = 'kept', note = NULL, hold = NULL, hold_reason = NULL, updated_at = now() WHERE h.card_id = card;
        PERFORM set_status(c, 'done', NULL, 'moved', jsonb_build_object('note',
            CASE WHEN FOUND THEN 'Nothing lands in its repo, so its branch is kept.' ELSE 'The cards below it are done.' END));
    END LOOP;
    RETURN queue;
END $$;

-- No fence: there is nothing to land, or another lane is at it.
CREATE OR REPLACE FUNCTION landing_claim(who caller, repo text, lease_seconds int, OUT fence uuid, OUT cards text[])
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    PERFORM require_lane(who, 'lands changes');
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
    cards := CASE WHEN fence IS NULL THEN '{}' ELSE finish_unlanding(find_repo(repo), landing_queue(who, repo)) END;
    -- A lane still lands changes while the base's setup fails. So this only renews what it has said of the repo, by a report
    -- or a claim, and while the repo is unusable somewhere, only its own report that it is not.
    PERFORM note_repos(who, ARRAY[repo]) FROM repo_lanes l JOIN repos p ON p.name = l.repo
    WHERE l.repo = repo AND l.member_id = who.id AND (l.reported_usable OR p.state <> 'unusable');
END $$;

-- Sends a locked card's change back to its author, and past the card's failure limit, to a person. A person's wish for more
-- work is no failure.
CREATE OR REPLACE FUNCTION return_change(c cards, why text, checks jsonb, is_failure boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    times int;
BEGIN
    why := concat_ws(E'\n', why, failed_check(checks));
    UPDATE card_changes h SET state = 'returned', note = why, hold = NULL, hold_reason = NULL,
        returns = h.returns + is_failure::int, updated_at = now(),
        checks = CASE WHEN $3 = '[]' THEN h.checks ELSE $3 END
    WHERE h.card_id = c.id RETURNING h.returns INTO times;
    IF is_failure AND times >= coalesce(c.failure_limit, (board_of(c)).failure_limit) THEN
        PERFORM hold_for_person(c, format(E'It has failed to land %s times. The last time:\n%s', times, clip(why, 2000)));
    ELSE
        PERFORM settle(c, NULL, 'returned', jsonb_build_object('summary', clip(why, 500)));
    END IF;
END $$;

-- Takes a locked card's change out of the queue, since it passes only with its own protected files. Its reviews begin again.
CREATE OR REPLACE FUNCTION reopen_for_person(who caller, c cards, why text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    UPDATE card_changes h SET state = 'review', note = why, needs_person = true, passes_only_with_own = true,
        hold = NULL, hold_reason = NULL, landed_commit = NULL, updated_at = now()
    WHERE h.card_id = c.id;
    SELECT request_repo_reviews(who, c, find_repo((change_of(c.id)).repo), true);
    SELECT set_status(c, 'review', NULL, 'revised', jsonb_build_object('from', 'review', 'to', 'review', 'summary', clip(why, 500)))
$$;

-- Says what keeps a locked card's change from landing, or with no "why" that nothing does. A passive wait does not end
-- one that needs a person.
CREATE OR REPLACE FUNCTION hold_change(c cards, hold text, why text, checks jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    h card_changes := change_of(c.id);
    failed jsonb := first_failed(checks);
    reason text := concat_ws(E'\n\n', why, 'The check "' || (failed ->> 'name') || '" failed.',
        code_block(right(failed ->> 'output', 5000)));
BEGIN
    IF why IS NULL THEN
        hold := NULL;
    ELSIF hold = 'held' AND h.hold <> 'held' THEN
        hold := h.hold;
        reason := h.hold_reason;
    END IF;
    UPDATE card_changes s SET hold = hold, hold_reason = CASE WHEN hold <> 'held' THEN reason END,
        note = CASE WHEN coalesce(hold, h.hold) IS NULL THEN s.note ELSE why END
    WHERE s.card_id = c.id;
    PERFORM emit(c.board_slug, c.id, 'landing_held', NULL, jsonb_build_object('summary', clip(why, 500)))
    WHERE why IS DISTINCT FROM CASE WHEN h.hold IS NOT NULL THEN h.note END;
END $$;

-- The changes that a step bears on besides those that it names: a cause that is the repo's holds them all, and a
-- landing shows that it has gone.
CREATE OR REPLACE FUNCTION also_affected(who caller, repo text, step text) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT CASE step
        WHEN 'repo-stuck' THEN landing_queue(who, repo)
        WHEN 'landed' THEN ARRAY(
            SELECT h.card_id FROM card_changes h
            WHERE h.repo = $2 AND h.hold IN ('repo-stuck', 'base-fails') AND waits_to_land(h.state))
        ELSE '{}' END
$$;

-- One step of a landing, which also renews its lease. "changes" are objects of a card and its head.
--   pushing     the base is about to move to "commit". Refused unless each change still waits at that head, and comes with all below it
--   landed      they are in the base
--   returned    they go back to their authors, for the reason in "text" and "checks"
--   held        they must wait, for the reason in "text". With none, they need no longer
--   stuck       they must wait for a person; repo-stuck: as must all the others; base-fails: since the base fails "checks" itself
--   own-files   once merged they pass only with their own protected files, as "text" tells, so a person must review them
--   opened      "text" is their pull request; closed: it was closed and not merged
--   renew, rest, end  the last two end the lease, and after a rest nobody tries for a while
-- Any step may bring "remarks" from their pull request.
CREATE OR REPLACE FUNCTION landing_report(who caller, repo text, fence text, step text, changes jsonb,
    commit text, text text, checks jsonb, remarks jsonb)
RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    l landings;
    x record;
    c cards;
    h card_changes;
    why text := clip(nullif(text, ''), 8000);
    named text[];
    others text[];
    queue text[];
BEGIN
    step := checked_word('step', coalesce(step, ''),
        '{renew,pushing,landed,returned,held,stuck,repo-stuck,base-fails,own-files,opened,closed,rest,end}');
    checks := checked_checks(checks);
    PERFORM checked_commit('commit', commit) WHERE step IN ('pushing', 'landed');
    PERFORM required_text('text', why, 8000) WHERE step IN ('returned', 'own-files', 'opened', 'stuck', 'repo-stuck');
    why := coalesce(why, CASE step WHEN 'base-fails' THEN 'The base fails its checks.' END);
    UPDATE landings s SET fence = CASE WHEN step NOT IN ('rest', 'end') THEN s.fence END,
        lease_until = now() + make_interval(secs => CASE step WHEN 'end' THEN 0
            WHEN 'rest' THEN least(15, s.lease_seconds / 4.0) ELSE s.lease_seconds END)
    WHERE s.repo = repo AND s.fence::text = fence AND s.holder = who.id AND who.run_id IS NULL AND s.lease_until >= now()
    RETURNING * INTO l;
    PERFORM refuse('LEASE_LOST', 'that lease on landing has ended; stop, and claim again') WHERE l.repo IS NULL;
    IF step = 'pushing' AND (find_repo(repo)).checked AND (checks = '[]' OR failed_check(checks) IS NOT NULL) THEN
        PERFORM refuse_value('checks', 'must be given, and have passed, before the base moves');
    END IF;

    named := ARRAY(
        SELECT s.id FROM visible_cards(who, ARRAY(
            SELECT k ->> 'card' FROM jsonb_array_elements(checked_list('changes', changes)) k)) s);
    others := also_affected(who, repo, step);
    PERFORM lock_affected(named || others);
    queue := CASE step WHEN 'pushing' THEN landing_queue(who, repo) END;
    -- The changes were checked together, so a flaky check counts once.
    PERFORM note_flaky_checks(s, checks) FROM cards s WHERE s.id = (SELECT min(id) FROM unnest(named) id);
    FOR x IN SELECT * FROM jsonb_to_recordset(checked_list('changes', changes)) AS (card text, head text) LOOP
        c := (SELECT s FROM visible_cards(who, ARRAY[x.card]) s);
        h := change_of(c.id);
        IF (h.repo = repo AND h.head = x.head AND waits_to_land(h.state)) IS NOT TRUE
            OR step = 'pushing' AND NOT (c.id = ANY (queue) AND lands_after(c) <@ named AND fits_its_stack(c)) THEN
            PERFORM refuse('CONFLICT', format('%s no longer waits to land at that commit', quoted(x.card))) WHERE step = 'pushing';
            CONTINUE;
        END IF;
        PERFORM take_remarks(who, c, remarks) WHERE remarks IS NOT NULL;
        PERFORM withdraw_notice(c, 'pull request', 'It is approved again.') WHERE step IN ('opened', 'landed');
        CASE step
            WHEN 'pushing' THEN
                UPDATE card_changes s SET state = 'landing', landed_commit = commit, updated_at = now() WHERE s.card_id = c.id;
            WHEN 'landed' THEN
                UPDATE card_changes s SET state = 'landed', note = CASE WHEN s.hold IS NULL THEN s.note END,
                    hold = NULL, hold_reason = NULL,
                    returns = 0, landed_commit = commit, landed_at = now(), updated_at = now()
                WHERE s.card_id = c.id;
                PERFORM set_status(c, 'done', NULL, 'landed', jsonb_build_object('commit', commit));
            WHEN 'returned' THEN
                PERFORM return_change(c, why, checks, NOT coalesce(remarks @> '[{"by_person": true}]', false));
            WHEN 'own-files' THEN
                PERFORM reopen_for_person(who, c, why);
            WHEN 'closed' THEN
                PERFORM hold_for_person(c, format('Its pull request, %s, was closed and not merged.', h.pull_request));
            WHEN 'opened' THEN
                UPDATE card_changes s SET state = 'pull-request', pull_request = why, note = CASE WHEN s.hold IS NULL THEN s.note END,
                    hold = NULL, hold_reason = NULL, updated_at = now()
                WHERE s.card_id = c.id;
                PERFORM emit(c.board_slug, c.id, 'pull_request', NULL, jsonb_build_object('url', why));
            WHEN 'held', 'stuck', 'repo-stuck', 'base-fails' THEN
                UPDATE card_changes s SET state = CASE s.state WHEN 'landing' THEN 'queued' ELSE s.state END, landed_commit = NULL
                WHERE s.card_id = c.id;
                PERFORM hold_change(c, step, why, checks);
            ELSE NULL;
        END CASE;
    END LOOP;
    PERFORM hold_change(s, step, CASE step WHEN 'repo-stuck' THEN why END, checks)
    FROM cards s, change_of(s.id) o
    WHERE s.id = ANY (others) AND s.id <> ALL (named) AND waits_to_land(o.state) AND o.hold IS DISTINCT FROM 'stuck';
    PERFORM place_holdups() WHERE step NOT IN ('renew', 'pushing', 'rest', 'end');
END $$;

CREATE OR REPLACE FUNCTION public.board_landing_claim(repo text, lease_seconds int DEFAULT NULL)
RETURNS TABLE (fence uuid, cards text[])
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT * FROM landing_claim(writer(), repo, lease_seconds) l WHERE l.fence IS NOT NULL
$$;
COMMENT ON FUNCTION public.board_landing_claim IS
    'For a lane: takes the lease on landing a repo''s changes. No row: there are none, or another lane has it.';

CREATE OR REPLACE FUNCTION public.board_landing_report(
    repo text, fence text, step text, changes jsonb DEFAULT NULL, commit text DEFAULT NULL,
    text text DEFAULT NULL, checks jsonb DEFAULT NULL, remarks jsonb DEFAULT NULL
) RETURNS boolean
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT true FROM landing_report(writer(), repo, fence, step, changes, commit, text, checks, remarks)
$$;
COMMENT ON FUNCTION public.board_landing_report(text, text, text, jsonb, text, text, jsonb, jsonb) IS
    'For the holder of that lease: records one step of a landing.';
