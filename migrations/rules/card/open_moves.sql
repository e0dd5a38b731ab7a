-- Which moves by hand are open: by the status table, and then by columns, flows and limits.

-- The status table: where this caller may ask to move this card. 'todo' and 'ready' both mean "settle".
CREATE OR REPLACE FUNCTION move_targets(who caller, c cards) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    manager boolean := manages(who, c);
    by_hand boolean := NOT is_lane(who.runtime) AND who.run_id IS NULL AND coalesce(c.assignee = who.name, true);
BEGIN
    RETURN ARRAY(
        SELECT target FROM unnest(statuses()) target
        WHERE EXISTS (
            SELECT FROM (VALUES
                ('{triage}'::text[],        '{todo,ready}'::text[],                  manager),
                ('{todo,scheduled,ready}',  '{triage,todo,scheduled,ready,blocked}', manager),
                ('{ready}',                 '{running}',                             by_hand),
                ('{running}',               '{todo,ready,blocked}',                  manager),
                ('{review,blocked,done}',   '{todo,ready}',                          who.is_person),
                ((statuses())[1:7],         '{done}',                                who.is_person),
                ((statuses())[1:8],         '{archived}',                            who.is_person OR is_unstarted_creation(who, c)),
                ('{archived}',              '{done}',                                who.is_person AND c.completed_at IS NOT NULL),
                ('{archived}',              '{triage}',                              who.is_person AND c.completed_at IS NULL)
            ) rule (sources, targets, allowed)
            WHERE rule.allowed AND c.status = ANY (rule.sources) AND target = ANY (rule.targets))
            AND (c.goal IS NULL OR goal_move_obstacle(c, target) IS NULL));
END $$;

-- The moves worth offering: those that change the status, with a settle shown where it would land.
CREATE OR REPLACE FUNCTION open_moves(who caller, c cards) RETURNS TABLE (status text, force boolean)
LANGUAGE sql STABLE AS $$
    SELECT target, target = 'ready' AND lands <> 'ready' OR target = 'archived' AND c.status = 'running'
    FROM unnest(move_targets(who, c)) target, settled_status(c) lands
    WHERE target <> c.status AND NOT who.read_only AND CASE target
        WHEN 'todo' THEN lands NOT IN ('ready', c.status)
        WHEN 'ready' THEN lands = 'ready' OR who.is_person
        ELSE true END
$$;

-- A limit never stops a run from closing.
CREATE OR REPLACE FUNCTION closes_run(c cards, target board_columns) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT c.status = 'running' AND target.status <> 'running'
$$;

-- The columns that this caller may move this card to. What a flow or a limit bars is open only to a person's force.
CREATE OR REPLACE FUNCTION column_moves(who caller, c cards)
RETURNS TABLE (status text, force boolean, column_name text, obstacle text)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
    source board_columns := column_of(c);
    scheme text := flow_of(c);
BEGIN
    RETURN QUERY
        SELECT m.status COLLATE "default", m.force OR bar.reason IS NOT NULL, k.name COLLATE "default", bar.reason COLLATE "default"
        FROM (
            SELECT * FROM open_moves(who, c)
            UNION ALL SELECT c.status, false WHERE is_assignee_or_editor(who, c) AND NOT who.read_only) m
            JOIN board_columns k ON k.board_slug = c.board_slug AND k.status = m.status AND k.name <> source.name,
            coalesce(CASE m.status WHEN 'done' THEN unlanded_reason(c) END, flow_violation(scheme, source, k),
                CASE WHEN NOT closes_run(c, k) THEN column_full_reason(k) END) bar (reason)
        WHERE bar.reason IS NULL OR who.is_person
        ORDER BY k.position;
END $$;

CREATE OR REPLACE FUNCTION moves_in_words(who caller, c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT listed(ARRAY(SELECT m.column_name || CASE WHEN m.force THEN ' (with force)' ELSE '' END FROM column_moves(who, c) m))
$$;

CREATE OR REPLACE FUNCTION require_move(who caller, c cards, target text, force boolean) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    person caller := who;
BEGIN
    IF c.goal IS NOT NULL AND goal_move_obstacle(c, target) IS NOT NULL THEN
        PERFORM refuse('CONFLICT', format('%s cannot move to %s: %s', c.id, target, goal_move_obstacle(c, target)));
    ELSIF target <> ALL (move_targets(who, c)) THEN
        person.is_person := true;
        person.runtime := 'human';
        person.run_id := NULL;
        PERFORM refuse(CASE WHEN target = ANY (move_targets(person, c)) THEN 'FORBIDDEN' ELSE 'CONFLICT' END,
            format('%s is %s, and %s may not move it to %s; the moves open to %3$s are: %5$s%6$s',
                c.id, c.status, who.name, target, moves_in_words(who, c),
                CASE WHEN c.status = 'running' AND (c.assignee = who.name OR target = 'review')
                        THEN '. Its holder ends a run with finish or release'
                    WHEN c.status = 'ready' AND target = 'running' THEN '. Only its assignee starts it, and a lane by a claim'
                END));
    END IF;
    PERFORM require_person_to_force(who, force);
    IF c.status = 'running' AND target = 'archived' AND NOT force THEN
        PERFORM refuse('CONFLICT', format('%s is running; force the move to end its run and archive it', c.id));
    END IF;
END $$;

-- The column that a move names, which cannot be deleted or become the entry before the caller commits.
CREATE OR REPLACE FUNCTION named_column(c cards, wanted text, status text) RETURNS board_columns
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    col board_columns := find_column(c.board_slug, wanted);
BEGIN
    IF NOT col.entry THEN
        PERFORM FROM board_columns k WHERE k.board_slug = col.board_slug AND k.name = col.name FOR KEY SHARE;
        col := find_column(c.board_slug, wanted);
    END IF;
    IF col.status <> status THEN
        PERFORM refuse('INVALID', format('the column %s has the status %s, not %s', quoted(col.name), col.status, status), 'column');
    END IF;
    RETURN col;
END $$;

-- Where a move ends: in the column that it names, unless the card settles into another status.
CREATE OR REPLACE FUNCTION landing_column(c cards, named board_columns, status text, force boolean) RETURNS board_columns
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF status = 'todo' OR status = 'ready' AND NOT force THEN
        status := settled_status(c);
    END IF;
    RETURN CASE status WHEN named.status THEN named WHEN c.status THEN column_of(c) ELSE entry_column(c.board_slug, status) END;
END $$;

-- Refuses a move that the card's flow or the column's limit bars, unless it is forced. Returns what its event adds.
CREATE OR REPLACE FUNCTION require_flow_and_room(who caller, c cards, target board_columns, force boolean) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    source board_columns := column_of(c);
    by_flow text;
    by_limit text;
BEGIN
    IF target.name = source.name THEN
        RETURN '{}';
    END IF;
    by_flow := flow_violation(flow_of(c), source, target);
    IF NOT closes_run(c, target) THEN
        by_limit := reserve_room(target);
    END IF;
    IF coalesce(by_flow, by_limit) IS NOT NULL AND NOT force THEN
        PERFORM refuse('CONFLICT', format('%s cannot move: %s; the moves open to %s are: %s',
            c.id, coalesce(by_flow, by_limit), who.name, moves_in_words(who, c)));
    END IF;
    RETURN jsonb_build_object('from_column', nullif(source.name, source.status), 'to_column', nullif(target.name, target.status),
        'forced_past', nullif(array_remove(ARRAY[
            CASE WHEN by_flow IS NOT NULL THEN 'flow' END, CASE WHEN by_limit IS NOT NULL THEN 'limit' END], NULL), '{}'));
END $$;

CREATE OR REPLACE FUNCTION public.board_card_moves(ids text[])
RETURNS TABLE (card_id text, status text, force boolean, column_name text, obstacle text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, m.* FROM current_caller() who, visible_cards(who, ids) c, column_moves(who, c) m WHERE NOT who.run_closed
$$;
COMMENT ON FUNCTION public.board_card_moves IS 'The moves that the caller may make on each of these cards.';
