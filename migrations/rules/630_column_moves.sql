-- What columns, flows and limits make of the moves by hand that the status table allows.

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
        FROM (SELECT * FROM open_moves(who, c) UNION ALL SELECT c.status, false WHERE may_link(who, c) AND NOT who.read_only) m
            JOIN board_columns k ON k.board_slug = c.board_slug AND k.status = m.status AND k.name <> source.name,
            coalesce(off_flow(scheme, source, k), CASE WHEN NOT closes_run(c, k) THEN no_room(k) END) bar (reason)
        WHERE bar.reason IS NULL OR who.is_person
        ORDER BY k.position;
END $$;

CREATE OR REPLACE FUNCTION moves_in_words(who caller, c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT listed(ARRAY(SELECT m.column_name || CASE WHEN m.force THEN ' (with force)' ELSE '' END FROM column_moves(who, c) m))
$$;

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
        PERFORM refuse('INVALID', format('the column %s has the status %s, not %s', quoted(col.name), col.status, status));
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
CREATE OR REPLACE FUNCTION require_passage(who caller, c cards, target board_columns, force boolean) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    source board_columns := column_of(c);
    by_flow text;
    by_limit text;
BEGIN
    IF target.name = source.name THEN
        RETURN '{}';
    END IF;
    by_flow := off_flow(flow_of(c), source, target);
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

-- Moves a locked card to another column of its status. Its run, block and time stay as they are.
CREATE OR REPLACE FUNCTION shift_column(who caller, c cards, target board_columns, force boolean, payload jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM require_tending(who, c, 'move');
    PERFORM require_person_to_force(who, force);
    payload := payload || require_passage(who, c, target, force)
        || jsonb_build_object('from_column', (column_of(c)).name, 'to_column', target.name);
    UPDATE cards s SET column_name = CASE WHEN NOT target.entry THEN target.name END, version = s.version + 1, updated_at = now()
    WHERE s.id = c.id RETURNING * INTO c;
    PERFORM emit(c.board_slug, c.id, 'moved', who.name, payload);
    RETURN c;
END $$;

-- What the caller can continue, and then what it can take: its own ready cards, and the unassigned ones that it fits.
CREATE OR REPLACE FUNCTION public.board_my_work(board text DEFAULT NULL, first int DEFAULT NULL) RETURNS SETOF cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    a org_agents := find_member('member', who.name);
    seen text[] := CASE WHEN board IS NULL THEN boards_seen(who.role, who.team_slug) ELSE ARRAY[(find_board(who, board)).slug] END;
    most int := checked_range('first', coalesce(first, 50), 0, 500);
BEGIN
    RETURN QUERY
        SELECT work.* FROM (
            SELECT s.* FROM card_runs r JOIN cards s ON s.id = r.card_id
            WHERE r.agent = who.name AND r.finished_at IS NULL AND holds(who, r) AND among(s.board_slug, seen)
            UNION ALL
            SELECT head.* FROM unnest(ARRAY[who.name, '']) queue, LATERAL (
                SELECT s.* FROM cards s
                WHERE s.status = 'ready' AND coalesce(s.assignee, '') BETWEEN queue AND queue AND among(s.board_slug, seen)
                    AND (queue <> '' OR unfit(a, s) IS NULL)
                ORDER BY coalesce(s.assignee, ''), s.priority, s.position LIMIT most) head
            WHERE who.run_id IS NULL
        ) work
        ORDER BY work.status <> 'running', work.assignee IS NULL, work.priority, work.position LIMIT most;
END $$;
