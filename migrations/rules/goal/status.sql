-- A goal's status, which follows its cards'. It is ready or running for its planner, in review while its plan waits for
-- approval, in todo while its cards are under way, and done when they are.

-- Why a goal, or a card of one, cannot be moved to a status by hand, or null. Force does not help.
CREATE OR REPLACE FUNCTION goal_move_obstacle(c cards, target text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN target = 'archived' OR c.status = 'archived' AND (c.kind = 'goal' OR target = 'done') THEN NULL
        WHEN is_proposed(c) THEN format('it starts only when its whole plan is approved: board approve %s', c.goal)
        WHEN c.kind <> 'goal' THEN (
            SELECT format('its goal is archived; bring %s back first', g.id) FROM find_goal(c.goal) g WHERE g.status = 'archived')
        WHEN target = 'done' THEN concat('a goal is done by itself, when its cards are',
            CASE c.status WHEN 'review' THEN '. To approve its plan: board approve ' || c.id END)
        WHEN c.planned_at IS NOT NULL AND NOT (c.status = 'blocked' AND target IN ('todo', 'ready'))
            THEN 'a goal follows its cards; move those, or archive it to stop them' END
$$;

-- Each open card keeps in its event the block that it had, for when it is brought back.
CREATE OR REPLACE FUNCTION archived_with_goal(g cards) RETURNS status_change[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    why CONSTANT text := 'Its goal was archived.';
    c cards;
    changes status_change[] := '{}';
BEGIN
    FOR c IN SELECT * FROM cards s WHERE s.goal = g.id AND s.status NOT IN ('done', 'archived') ORDER BY s.id FOR NO KEY UPDATE LOOP
        PERFORM require_not_landing(c), cancel_run(c, why);
        changes := changes || (c, 'archived', NULL, 'moved', jsonb_build_object('note', why, 'with_goal', jsonb_build_object(
            'block_kind', c.block_kind, 'block_reason', c.block_reason, 'block_cause', c.block_cause)))::status_change;
    END LOOP;
    RETURN changes;
END $$;

-- A change that was approved and had not landed is reviewed again. A block that the board would lift is not put back.
CREATE OR REPLACE FUNCTION restored_with_goal(g cards) RETURNS status_change[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    archiving jsonb;
    status text;
    changes status_change[] := '{}';
BEGIN
    FOR c IN SELECT * FROM goal_cards(g.id) s WHERE s.status = 'archived' ORDER BY s.position LOOP
        archiving := (
            SELECT e.payload FROM card_events e WHERE e.card_id = c.id AND e.kind = 'moved' AND e.payload ->> 'to' = 'archived'
            ORDER BY e.id DESC LIMIT 1);
        CONTINUE WHEN NOT coalesce(archiving ? 'with_goal', false);
        c := jsonb_populate_record(lock_card(c), archiving -> 'with_goal');
        status := archiving ->> 'from';
        IF status = 'review' THEN
            UPDATE card_changes h SET state = 'review', updated_at = now() WHERE h.card_id = c.id AND h.state = 'returned';
        ELSIF status NOT IN ('triage', 'blocked') AND (status <> 'scheduled' OR c.scheduled_for IS NOT NULL)
            OR is_blocked_on_dependencies(c) OR c.block_cause IN ('question', 'base-fails') THEN
            status := settled_status(c);
        END IF;
        changes := changes || (c, status, NULL, 'moved', '{"note": "Its goal came back."}')::status_change;
    END LOOP;
    RETURN changes;
END $$;

-- Holds the cards that no approval covers. One that comes to a plan after its approval is held by itself.
CREATE OR REPLACE FUNCTION held_for_goal(g cards) RETURNS status_change[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT (with_block(c, 'needs-owner', 'Held for a person''s approval.', CASE WHEN is_proposed(c) THEN 'board' ELSE 'plan' END),
            'blocked', NULL, 'blocked', '{}')::status_change
        FROM goal_cards(g.id) c WHERE c.status <> 'archived' AND is_proposed(c) = (g.planned_at IS NOT NULL))
$$;

-- Moves a locked goal whose plan is approved to where its cards put it. A spent budget blocks it only while that holds a card back.
CREATE OR REPLACE FUNCTION follow_cards(g cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    spent text := goal_budget_reason(g);
    status text := CASE
        WHEN (SELECT bool_and(c.completed_at IS NOT NULL) FROM goal_parts(g.id) c) THEN 'done'
        WHEN spent IS NOT NULL AND EXISTS (
            SELECT FROM goal_cards(g.id) c LEFT JOIN org_agents a ON a.name = c.assignee
            WHERE c.status = 'ready' AND (c.any_agent OR is_lane(a.runtime))) THEN 'blocked'
        ELSE 'todo' END;
BEGIN
    PERFORM set_status(with_block(g, 'budget', spent, 'board'), status, NULL, CASE status WHEN 'blocked' THEN status ELSE 'moved' END)
    WHERE status <> g.status;
END $$;

-- Brings goals and their cards into line, after any change to either. It takes one step, whose change of status calls it
-- again. A write that may finish or reopen a card has locked its goal already, with lock_affected. Any other can only have met
-- the goal's budget, and passes over a goal that is locked: the next claim that meets the budget comes here too.
CREATE OR REPLACE FUNCTION settle_goals(ids text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    g cards;
    changes status_change[];
BEGIN
    FOR g IN SELECT * FROM cards s WHERE s.id = ANY (ids) ORDER BY s.id FOR NO KEY UPDATE SKIP LOCKED LOOP
        g := find_goal(g.id); -- The step for an earlier goal may have moved it.
        changes := CASE g.status WHEN 'archived' THEN archived_with_goal(g)
            ELSE coalesce(nullif(restored_with_goal(g), '{}'), held_for_goal(g)) END;
        IF changes <> '{}' THEN
            -- A plan that comes back from the archive waits for approval again.
            PERFORM set_statuses(changes || ARRAY(
                SELECT (g, 'review', NULL, 'moved', '{}')::status_change
                WHERE g.status = 'triage' AND g.planned_at IS NULL AND (last_move(g.id, 'archived')).payload ->> 'from' = 'review'));
        ELSIF g.status <> 'archived' AND g.planned_at IS NULL THEN
            PERFORM link_around_dropped(g);
        ELSIF g.status <> 'archived' THEN
            PERFORM follow_cards(g);
        END IF;
    END LOOP;
END $$;

-- What a goal or a proposed card waits for. A goal names each open card that no other of its cards holds back.
CREATE OR REPLACE FUNCTION goal_waits(g cards, seen text[]) RETURNS TABLE (kind text, text text, other_id text)
LANGUAGE sql STABLE AS $$
    SELECT 'plan', format('Waits for a person to approve the plan of %s.', g.goal), g.goal COLLATE "default" WHERE is_proposed(g)
    UNION ALL
    SELECT 'plan', 'Its plan waits for a person''s approval.', NULL WHERE g.kind = 'goal' AND g.status = 'review'
    UNION ALL
    SELECT 'empty_goal', 'All its cards were dropped.', NULL
    WHERE g.planned_at IS NOT NULL AND g.status = 'todo' AND NOT EXISTS (SELECT FROM goal_parts(g.id))
    UNION ALL (
        SELECT 'goal_card', concat(format('%s (%s): %s', c.id, c.status, one_line(c.title)),
            ' — ' || (SELECT w.text FROM wait_reasons(c, seen) w LIMIT 1)), c.id COLLATE "default"
        FROM goal_order(g.id) o JOIN cards c ON c.id = o.card_id
        WHERE g.planned_at IS NOT NULL AND g.status = 'todo' AND c.completed_at IS NULL
            AND NOT (c.status = 'todo' AND EXISTS (SELECT FROM open_dependencies(c.id, c.kind) u WHERE o.after ? u.id))
        ORDER BY o.place LIMIT 50)
$$;
