-- The doors to boards and projects.

SELECT add_write('board_create', 'Creates a board.',
    request => $$jsonb_build_array('board_create', jsonb_strip_nulls(fields - '{columns,labels}'::text[]), columns, labels)$$);

SELECT add_write('board_update', 'Changes a board''s name, team or defaults.',
    key_after => 'clear',
    request => $$jsonb_build_array('board_updated', board,
        cleared_fields(clear, '{team,lease_minutes}') || jsonb_strip_nulls(fields - '{board_slug,clear}'::text[]))$$);

SELECT add_write('board_pause', 'Stops lanes from claiming on a board.',
    request => $$jsonb_build_array('board_paused', board, '{"paused": true}'::jsonb)$$);

SELECT add_write('board_resume', 'Lets lanes claim on a paused board again.',
    request => $$jsonb_build_array('board_resumed', board, '{"paused": false}'::jsonb)$$);

SELECT add_write('board_delete', 'Deletes a board whose cards are all archived, and purges them.');

SELECT add_write('column_create', 'Adds a column to a board.');

SELECT add_write('column_update', 'Renames, moves or limits a column.',
    request => $$jsonb_build_array('column_update', board, "column",
        cleared_fields(clear, '{wip_limit}') || jsonb_strip_nulls(jsonb_build_object('name', name, 'wip_limit', wip_limit)), entry, before, after)$$);

SELECT add_write('column_delete', 'Deletes a column that holds no cards.');

CREATE OR REPLACE FUNCTION public.board_column(board text, "column" text) RETURNS board_columns
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT find_column((find_board(reader(), board)).slug, "column", 'NOT_FOUND')
$$;
COMMENT ON FUNCTION public.board_column IS 'A board''s column, by its name or its status.';

CREATE OR REPLACE FUNCTION public.board_column_counts(boards text[], only_limited boolean DEFAULT false)
RETURNS TABLE (board_slug text, name text, count int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT k.board_slug, k.name, cards_in(k, 1001) FROM board_columns k
    WHERE k.board_slug = ANY (boards) AND among(k.board_slug, (SELECT policy_boards()))
        AND (k.wip_limit IS NOT NULL OR NOT only_limited)
$$;
COMMENT ON FUNCTION public.board_column_counts IS
    'How many cards each column of these boards holds, up to 1,001, which is over every limit.';

SELECT add_write('flows_load', 'Replaces a board''s flows. Each is {name, description, moves: [{from, to: []}]}, where * is any column.',
    request => $$jsonb_build_array('flows_load', board, flows, default_flow)$$);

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

SELECT add_write('label_create', 'Adds a label to a board''s registry.');

SELECT add_write('label_update', 'Renames or recolours a label, on every card that has it.');

SELECT add_write('label_delete', 'Deletes a label, and takes it off every card.');

SELECT add_write('project_create', 'Creates a project.');

SELECT add_write('project_update', 'Changes a project.',
    key_after => 'description');

SELECT add_write('project_delete', 'Deletes a project and its features, and leaves its cards.');

SELECT add_write('feature_create', 'Adds a feature to a project.');

SELECT add_write('feature_update', 'Changes a feature.',
    key_after => 'stage');

SELECT add_write('feature_delete', 'Deletes a feature and its verifications, and leaves its cards.');

SELECT add_write('feature_verify', 'Records a person''s own check of a feature.');
