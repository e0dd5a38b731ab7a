-- Why a card is not running.

-- Why a ready card is not running.
CREATE OR REPLACE FUNCTION dispatch_waits(c cards) RETURNS SETOF obstacle
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents := (SELECT s FROM org_agents s WHERE s.name = c.assignee);
BEGIN
    IF is_open_to_any_agent(c) THEN
        RETURN QUERY SELECT * FROM any_agent_waits(c);
        RETURN;
    END IF;
    RETURN QUERY SELECT * FROM card_obstacles(a, c);
    IF NOT a.disabled AND is_absent(a) THEN
        RETURN NEXT ('agent_absent', format('%s has %s.', a.name,
            coalesce('not asked for work since ' || utc(a.asked_at),
                CASE WHEN a.takes_any_agent THEN 'stopped its lane' ELSE 'never asked for work' END)))::obstacle;
    END IF;
END $$;

-- What a card in review waits for, once no review card holds it.
CREATE OR REPLACE FUNCTION landing_wait(c cards) RETURNS obstacle
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN waits_to_land(h.state) IS NOT TRUE THEN ('review', 'Waits for a person''s review.')::obstacle
        WHEN (board_of(c)).paused THEN ('board_paused', format('The board %s is paused.', c.board_slug))::obstacle
        WHEN h.repo <> ALL (available_repos(NULL))
            THEN coalesce(repo_wait(h.repo), ('repo_absent', format('Waits to land, and no lane has the repo %s.', h.repo))::obstacle)
        WHEN is_outdated(c) THEN ('stack', 'Waits to be brought up to date with the changes below it, and checked again.')::obstacle
        WHEN h.hold <> 'held' THEN ('landing_stuck', concat('It cannot land yet.', ' ' || clip(h.note, 500)))::obstacle
        WHEN h.state = 'pull-request'
            THEN ('landing', concat('Waits for its pull request, ', h.pull_request, '.',
                CASE WHEN h.hold = 'held' THEN ' ' || clip(h.note, 500) END))::obstacle
        WHEN h.hold = 'held' THEN ('landing_held', 'It cannot land yet. ' || clip(h.note, 500))::obstacle
        ELSE ('landing', 'Waits to land.')::obstacle END
    FROM change_of(c.id) h
$$;

-- What a card waits for in its stack, if anything: to land if it is in review, and otherwise to start.
CREATE OR REPLACE FUNCTION stack_waits(c cards) RETURNS TABLE (kind text, text text, other_id text)
LANGUAGE sql STABLE AS $$
    SELECT * FROM (
        SELECT 'stack_dropped', format('It is built on %s, which will not land before it. A person must decide.', u), u
        FROM dropped_below(c) u WHERE c.status = 'review' AND u IS NOT NULL
        UNION ALL
        SELECT 'stack', concat('It is approved, and lands after ', after[1], ' and ' || nullif(cardinality(after) - 1, 0) || ' more', '.'),
            after[1]
        FROM lands_after(c) after WHERE waits_to_land((change_of(c.id)).state) AND after <> '{}'
        UNION ALL
        SELECT 'stack_depth', format('A stack is at most %s cards deep, so it waits until the lowest has landed.', stack_limit()), NULL
        WHERE c.status <> 'review' AND is_too_deep(c)
        UNION ALL
        SELECT 'stack', format('Waits until %s, which is below it in its stack, can be built on again.', u), u
        FROM unsound_below(c) u WHERE c.status <> 'review' AND u IS NOT NULL) reasons
    LIMIT 1
$$;

CREATE OR REPLACE FUNCTION wait_reasons(c cards, seen text[]) RETURNS TABLE (kind text, text text, other_id text)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    IF c.goal IS NOT NULL THEN
        RETURN QUERY SELECT * FROM goal_waits(c, seen);
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;
    CASE c.status
        WHEN 'running', 'done', 'archived' THEN
            RETURN;
        WHEN 'ready' THEN
            RETURN QUERY SELECT w.*, NULL FROM dispatch_waits(c) w;
            RETURN;
        WHEN 'review' THEN
            RETURN QUERY SELECT 'review', CASE WHEN in_list(s.board_slug, seen)
                    THEN format('Waits for review by %s in %s.', CASE WHEN lacks_agent(s) THEN 'a person'
                        WHEN is_open_to_any_agent(s) THEN 'any agent' ELSE coalesce(s.assignee, 'anyone') END, s.id)
                    ELSE 'Waits for a review that you cannot see.' END,
                CASE WHEN in_list(s.board_slug, seen) THEN s.id COLLATE "default" END
            FROM reviews_of(c.id) s WHERE s.status <> 'done';
            IF NOT FOUND AND c.repo IS NOT NULL THEN
                RETURN QUERY SELECT * FROM stack_waits(c);
            END IF;
            IF NOT FOUND THEN
                RETURN QUERY SELECT w.*, NULL FROM landing_wait(c) w;
            END IF;
            RETURN;
        WHEN 'triage' THEN
            RETURN QUERY SELECT 'triage', 'Waits for a manager to accept it.', NULL;
        WHEN 'blocked' THEN
            IF c.block_cause = 'base-fails' THEN
                RETURN QUERY SELECT 'base_fails', c.block_reason, NULL;
            ELSIF c.block_cause = 'unchecked' AND c.repo <> ALL (available_repos(NULL)) THEN
                RETURN QUERY SELECT w.*, NULL FROM coalesce(repo_wait(c.repo),
                    ('repo_absent', format('Waits to be checked, and no lane has the repo %s.', c.repo))::obstacle) w;
            ELSIF c.block_cause IN ('taken', 'returning', 'unchecked', 'reverted') THEN
                RETURN QUERY SELECT CASE c.block_cause WHEN 'taken' THEN 'taken_over' WHEN 'returning' THEN 'handing_back'
                    ELSE c.block_cause END, c.block_reason, NULL;
            ELSE
                RETURN QUERY SELECT 'blocked', concat('Blocked (', c.block_kind, ')', ': ' || clip(c.block_reason, 300)), NULL;
            END IF;
        ELSE
            IF c.status = 'scheduled' AND c.scheduled_for IS NULL THEN
                RETURN QUERY SELECT 'parked', 'Parked until someone moves it.', NULL;
            END IF;
    END CASE;

    IF c.repo IS NOT NULL AND is_waiting(c) AND NOT EXISTS (SELECT FROM unstackable_dependencies(c)) THEN
        RETURN QUERY SELECT * FROM stack_waits(c);
    END IF;
    RETURN QUERY
        (SELECT CASE u.status WHEN 'archived' THEN 'abandoned_dependency' ELSE 'dependency' END,
            format('Waits for %s (%s): %s', u.id, CASE u.status WHEN 'archived' THEN 'archived unfinished' ELSE u.status END,
                one_line(u.title)), u.id COLLATE "default"
        FROM unstackable_dependencies(c) u WHERE in_list(u.board_slug, seen) ORDER BY u.status <> 'archived', u.position LIMIT 50)
        UNION ALL
        SELECT 'hidden_dependency',
            format('Waits for %s that you cannot see.', CASE count(*) WHEN 1 THEN 'a card' ELSE count(*) || ' cards' END), NULL
        FROM open_dependencies(c.id, c.kind) u WHERE NOT in_list(u.board_slug, seen) HAVING count(*) > 0
        UNION ALL
        SELECT 'time',
            format(CASE WHEN c.failures > 0 THEN 'Backs off until %s.' ELSE 'Scheduled for %s.' END, utc(c.scheduled_for)), NULL
        WHERE c.scheduled_for > now();
END $$;

-- The blocked card that a waiting one was made to free, if it waits for that very card: the block's reason names it, or
-- a bot made it during the run in which it then stopped for want of something. Any other wait on a blocked card is ordinary.
CREATE OR REPLACE FUNCTION deadlocked_dependency(c cards, seen text[]) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT min(u.id) FROM open_dependencies(c.id, c.kind) u
    WHERE c.kind <> 'review' AND u.status = 'blocked' AND in_list(u.board_slug, seen) AND c.graph IS NULL
        AND (strpos(u.block_reason, c.id) > 0 OR u.block_cause = 'worker'
            AND u.block_kind IN ('missing-input', 'tool-error', 'other') AND EXISTS (
            SELECT FROM card_runs r
            WHERE r.card_id = u.id AND r.outcome = 'blocked' AND r.agent = c.created_by AND r.finished_at >= u.status_at
                AND c.created_at BETWEEN r.claimed_at AND r.finished_at))
$$;

CREATE OR REPLACE FUNCTION public.board_card_waits(ids text[])
RETURNS TABLE (card_id text, kind text, text text, other_id text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, w.*
    FROM current_caller() who, boards_seen(who.role, who.team_slug) seen, visible_cards(who, ids) c, wait_reasons(c, seen) w
$$;
COMMENT ON FUNCTION public.board_card_waits IS 'Why each of these cards is not running.';
