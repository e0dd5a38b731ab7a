-- Flows: named schemes that narrow the moves by hand between a board's columns.

CREATE OR REPLACE FUNCTION flow_of(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(c.flow, (SELECT b.flow FROM boards b WHERE b.slug = c.board_slug));
END $$;

-- Says that a flow does not allow a move, or null if it does.
CREATE OR REPLACE FUNCTION flow_violation(flow text, source board_columns, target board_columns) RETURNS text
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
    IF flow = 'free-roam' THEN
        RETURN NULL;
    END IF;
    RETURN CASE WHEN NOT EXISTS (
        SELECT FROM board_flow_moves m
        WHERE m.board_slug = source.board_slug AND m.flow = flow
            AND coalesce(m.from_column = source.name, true) AND coalesce(m.to_column = target.name, true))
    THEN format('the flow %s has no move from %s to %s', flow, quoted(source.name), quoted(target.name)) END;
END $$;

-- The name of one of a board's flows, which no load can remove before the caller commits.
CREATE OR REPLACE FUNCTION find_flow(board text, flow text) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM FROM board_flows f WHERE f.board_slug = board AND f.name = lower(flow) FOR KEY SHARE;
    IF NOT FOUND AND lower(flow) IS DISTINCT FROM 'free-roam' THEN
        PERFORM refuse('INVALID', format('the board %s has no flow %s; its flows are: %s', board, quoted(flow),
            listed('free-roam'::text || ARRAY(SELECT f.name FROM board_flows f WHERE f.board_slug = board ORDER BY f.name))), 'flow');
    END IF;
    RETURN lower(flow);
END $$;

-- Whoever picks a card's flow can pick free-roam, so that is for those who could force a move or rewrite the flow.
CREATE OR REPLACE FUNCTION chosen_flow(who caller, board text, flow text) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF NOT (who.is_person OR manages_board(who, find_board(who, board))) THEN
        PERFORM refuse('FORBIDDEN', 'only a person, or the lead of the board''s team, chooses a card''s flow');
    END IF;
    RETURN CASE WHEN flow IS NOT NULL THEN find_flow(board, flow) END;
END $$;

CREATE OR REPLACE FUNCTION flow_end(board text, wanted text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN wanted IS DISTINCT FROM '*' THEN (find_column(board, wanted)).name END
$$;

-- Stores the flows in place of the board's present ones. A refusal begins with the "line" of the part at fault.
CREATE OR REPLACE FUNCTION store_flows(board text, flows jsonb) RETURNS text[]
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    spec jsonb;
    step jsonb;
    line text;
    flow text;
    source text;
    names text[] := '{}';
    detail text;
BEGIN
    PERFORM checked_range('flows: the number of flows', jsonb_array_length(checked_list('flows', flows)), 0, 50);
    DELETE FROM board_flow_moves m WHERE m.board_slug = board;
    FOR spec IN SELECT * FROM jsonb_array_elements(checked_list('flows', flows)) LOOP
        line := spec ->> 'line';
        flow := NULL;
        spec := checked_object('flows: a flow', spec, '{name,description,moves,line}');
        flow := checked_slug('the flow''s name', spec ->> 'name');
        PERFORM refuse('INVALID', 'it is built in, and allows every move; choose another name') WHERE flow = 'free-roam';
        PERFORM refuse('INVALID', 'it appears twice') WHERE flow = ANY (names);
        names := names || flow;
        INSERT INTO board_flows VALUES (board, flow, optional_text('description', spec ->> 'description', 500))
        ON CONFLICT ON CONSTRAINT board_flows_pkey DO UPDATE SET description = excluded.description;
        FOR step IN SELECT * FROM jsonb_array_elements(checked_list('moves', spec -> 'moves')) LOOP
            line := coalesce(step ->> 'line', spec ->> 'line');
            step := checked_object('flows: a move', step, '{from,to,line}');
            source := flow_end(board, step ->> 'from');
            INSERT INTO board_flow_moves
            SELECT board, flow, source, flow_end(board, t) FROM jsonb_array_elements_text(checked_list('to', step -> 'to')) t
            ON CONFLICT DO NOTHING;
        END LOOP;
    END LOOP;
    RETURN names;
EXCEPTION WHEN SQLSTATE 'KB000' THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    PERFORM refuse(detail, concat('line ' || left(line, 10) || ': ', 'flow ' || flow || ': ', SQLERRM));
END $$;

-- Each flow is {name, description, moves: [{from, to: []}]}, where * is any column. A null default keeps the board's.
CREATE OR REPLACE FUNCTION flows_load(
    who caller, board text, flows jsonb, default_flow text DEFAULT NULL, default_line int DEFAULT NULL
) RETURNS boards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    b boards;
    kept text[];
    dropped text;
BEGIN
    b := find_board(who, board);
    PERFORM lock_cards(ARRAY(SELECT s.id FROM cards s WHERE s.board_slug = b.slug AND s.flow IS NOT NULL));
    board := lock_columns(who, board);
    kept := store_flows(board, flows) || 'free-roam'::text;
    IF lower(default_flow) <> ALL (kept) THEN
        PERFORM refuse('INVALID', concat('line ' || default_line || ': ',
            format('the default flow %s is not one of: %s', quoted(default_flow), listed(kept))));
    END IF;
    UPDATE boards s SET flow = coalesce(lower(default_flow), s.flow) WHERE s.slug = board RETURNING * INTO b;
    IF b.flow <> ALL (kept) THEN
        PERFORM refuse('CONFLICT', format('the flow %s is the board''s default; keep it, or name another default', b.flow));
    END IF;
    FOR dropped IN DELETE FROM board_flows f WHERE f.board_slug = board AND f.name <> ALL (kept) RETURNING f.name LOOP
        PERFORM refuse('CONFLICT', format('the flow %s is missing, and %s still follows it; keep it, or give that card another',
            dropped, s.id))
        FROM cards s WHERE s.board_slug = board AND s.flow = dropped AND s.status NOT IN ('done', 'archived') LIMIT 1;
        UPDATE cards s SET flow = NULL, version = s.version + 1 WHERE s.board_slug = board AND s.flow = dropped;
    END LOOP;
    PERFORM emit(board, NULL, 'flows_loaded', who.name, jsonb_build_object('flows', kept, 'flow', b.flow));
    RETURN b;
END $$;
SELECT add_write('flows_load',
    'Replaces a board''s flows. Each is {name, description, moves: [{from, to: []}]}, where * is any column.');

CREATE OR REPLACE FUNCTION board_flow_set(who caller, board text, flow text) RETURNS boards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    board := lock_columns(who, board);
    flow := find_flow(board, flow);
    UPDATE boards s SET flow = flow WHERE s.slug = board AND s.flow <> flow;
    IF FOUND THEN
        PERFORM emit(board, NULL, 'board_updated', who.name, jsonb_build_object('fields', ARRAY['flow'], 'flow', flow));
    END IF;
    RETURN find_board(who, board);
END $$;
SELECT add_write('board_flow_set', 'Chooses the flow for cards that name none.');

CREATE OR REPLACE FUNCTION public.board_flows_list(boards text[])
RETURNS TABLE (board_slug text, name text, description text, moves jsonb)
LANGUAGE sql STABLE SET search_path = public, pg_temp AS $$
    SELECT * FROM (
        SELECT b.slug, 'free-roam', 'Adds no restriction.', '[{"from": "*", "to": ["*"]}]'::jsonb FROM boards b WHERE b.slug = ANY ($1)
        UNION ALL
        SELECT f.board_slug, f.name, f.description, (
            SELECT coalesce(jsonb_agg(step.move ORDER BY step.position), '[]') FROM (
                SELECT source.position, jsonb_build_object(
                    'from', coalesce(source.name, '*'), 'to', jsonb_agg(coalesce(target.name, '*') ORDER BY target.position)) AS move
                FROM board_flow_moves m
                    LEFT JOIN board_columns source ON source.board_slug = m.board_slug AND source.name = m.from_column
                    LEFT JOIN board_columns target ON target.board_slug = m.board_slug AND target.name = m.to_column
                WHERE m.board_slug = f.board_slug AND m.flow = f.name GROUP BY source.position, source.name) step)
        FROM board_flows f WHERE f.board_slug = ANY ($1)
    ) flow (board_slug, name) ORDER BY flow.name <> 'free-roam', flow.name
$$;
COMMENT ON FUNCTION public.board_flows_list IS
    'The flows of these boards, free-roam first, with their moves in the order of the columns.';
