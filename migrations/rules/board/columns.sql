-- Columns. Each belongs to one status, which goes on carrying the rules.
--
-- A card in the entry column of its status names no column, so a change of status has none to look up.

CREATE OR REPLACE FUNCTION add_default_columns() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO board_columns (board_slug, name, status, position, entry)
    SELECT NEW.slug, s.status, s.status, s.position, true FROM unnest(statuses()) WITH ORDINALITY s (status, position);
    RETURN NULL;
END $$;

-- "In progress", "in-progress" and "IN_PROGRESS" name one column.
CREATE OR REPLACE FUNCTION column_key(name text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT folded(regexp_replace(normalize(btrim(name), NFC) COLLATE "default", '[\s_-]+', '-', 'g'))
$$;

CREATE OR REPLACE FUNCTION entry_column(board text, status text) RETURNS board_columns
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
    RETURN (SELECT k FROM board_columns k WHERE k.board_slug = board AND k.status = status AND k.entry);
END $$;

CREATE OR REPLACE FUNCTION column_of(c cards) RETURNS board_columns
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.column_name IS NULL THEN
        RETURN entry_column(c.board_slug, c.status);
    END IF;
    RETURN (SELECT k FROM board_columns k WHERE k.board_slug = c.board_slug AND k.name = c.column_name);
END $$;

-- By its name. The name of a status also stands for its entry column, whatever that is called.
CREATE OR REPLACE FUNCTION find_column(board text, wanted text, code text DEFAULT 'INVALID') RETURNS board_columns
LANGUAGE plpgsql STABLE AS $$
DECLARE
    col board_columns;
BEGIN
    SELECT * INTO col FROM board_columns k
    WHERE k.board_slug = board AND (column_key(k.name) = column_key(wanted) OR k.entry AND k.status = column_key(wanted))
    ORDER BY column_key(k.name) = column_key(wanted) DESC LIMIT 1;
    IF NOT FOUND THEN
        PERFORM refuse(code, format('the board %s has no column %s; its columns are: %s', board, quoted(wanted),
            listed(ARRAY(SELECT k.name FROM board_columns k WHERE k.board_slug = board AND NOT k.hidden ORDER BY k.position))),
                'column');
    END IF;
    RETURN col;
END $$;

-- Locks the columns of a board that the caller manages, and returns its slug. Changes to its flows queue here too.
CREATE OR REPLACE FUNCTION lock_columns(who caller, board text) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    b boards := find_board(who, board);
BEGIN
    PERFORM require_board_manager(who, b);
    PERFORM FROM board_columns k WHERE k.board_slug = b.slug ORDER BY k.name FOR UPDATE;
    RETURN b.slug;
END $$;

-- Locks the cards that name a column, or all those of its status.
CREATE OR REPLACE FUNCTION lock_column_cards(col board_columns, whole_status boolean) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT lock_cards(ARRAY(
        SELECT s.id FROM cards s
        WHERE s.board_slug = col.board_slug AND s.status = col.status AND (whole_status OR s.column_name = col.name)))
$$;

CREATE OR REPLACE FUNCTION checked_column(col board_columns, name_was text) RETURNS board_columns
LANGUAGE plpgsql STABLE AS $$
BEGIN
    col.name := checked_caption('name: the column''s name', col.name);
    PERFORM checked_range('wip_limit: the WIP limit', col.wip_limit, 1, 1000);
    IF column_key(col.name) = ANY (statuses()) AND column_key(col.name) <> col.status THEN
        PERFORM refuse('INVALID', format('%s is the name of a status, so only a column of that status may have it', quoted(col.name)),
            'name');
    END IF;
    PERFORM refuse('CONFLICT', format('the board %s already has a column %s', col.board_slug, quoted(k.name)))
    FROM board_columns k
    WHERE k.board_slug = col.board_slug AND column_key(k.name) = column_key(col.name) AND k.name IS DISTINCT FROM name_was;
    RETURN col;
END $$;

-- Puts a column just before or after another, and numbers them all from 1 again.
CREATE OR REPLACE FUNCTION place_column(col board_columns, before text, after text) RETURNS board_columns
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    place numeric := col.position;
BEGIN
    IF before IS NOT NULL AND after IS NOT NULL THEN
        PERFORM refuse('INVALID', 'give only one of before and after', 'before');
    ELSIF coalesce(before, after) IS NOT NULL THEN
        place := (find_column(col.board_slug, coalesce(before, after))).position + CASE WHEN before IS NULL THEN 0.5 ELSE -0.5 END;
    END IF;
    UPDATE board_columns k SET position = ordered.position
    FROM (
        SELECT s.name, row_number() OVER (ORDER BY CASE s.name WHEN col.name THEN place ELSE s.position END, s.name = col.name)
        FROM board_columns s WHERE s.board_slug = col.board_slug) ordered (name, position)
    WHERE k.board_slug = col.board_slug AND k.name = ordered.name AND k.position <> ordered.position;
    RETURN (SELECT k FROM board_columns k WHERE k.board_slug = col.board_slug AND k.name = col.name);
END $$;

-- A new column follows the last of its status, or takes the place of the hidden one, with its cards.
CREATE OR REPLACE FUNCTION add_column(board text, name text, status text, wip_limit int) RETURNS board_columns
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    col board_columns := entry_column(board, checked_word('status', coalesce(status, ''), statuses()));
    replaced text := CASE WHEN col.hidden THEN col.name END;
BEGIN
    PERFORM checked_range('columns: the number of columns', count(*) + 1, 1, 40) FROM board_columns k WHERE k.board_slug = board;
    col.name := name;
    col.wip_limit := wip_limit;
    col := checked_column(col, replaced);
    UPDATE board_columns k SET name = col.name, wip_limit = col.wip_limit, hidden = false
    WHERE k.board_slug = board AND k.name = replaced;
    INSERT INTO board_columns (board_slug, name, status, wip_limit, position)
    SELECT board, col.name, col.status, col.wip_limit, max(k.position)
    FROM board_columns k WHERE k.board_slug = board AND k.status = col.status HAVING replaced IS NULL;
    RETURN find_column(board, col.name);
END $$;

-- Gives a new board these columns, in this order, in place of the nine.
CREATE OR REPLACE FUNCTION set_up_columns(board text, columns jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    spec jsonb;
    col board_columns;
    previous text;
BEGIN
    IF checked_list('columns', columns) = '[]' THEN
        RETURN;
    END IF;
    UPDATE board_columns k SET hidden = true WHERE k.board_slug = board;
    FOR spec IN SELECT checked_object('columns: a column', e, '{name,status,wip_limit}') FROM jsonb_array_elements(columns) e LOOP
        PERFORM refuse('INVALID', 'a WIP limit must be a whole number') WHERE spec ->> 'wip_limit' !~ '^-?\d{1,9}$';
        col := add_column(board, spec ->> 'name', spec ->> 'status', (spec ->> 'wip_limit')::int);
        previous := (place_column(col, NULL, previous)).name;
    END LOOP;
END $$;

-- Makes a column the one where cards enter its status. Every card stays in the column that it is in.
CREATE OR REPLACE FUNCTION set_entry_column(col board_columns) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was text := (entry_column(col.board_slug, col.status)).name;
BEGIN
    UPDATE cards s SET column_name = CASE WHEN s.column_name IS NULL THEN was END
    WHERE s.board_slug = col.board_slug AND s.status = col.status AND coalesce(s.column_name, col.name) = col.name;
    UPDATE board_columns k SET entry = false WHERE k.board_slug = col.board_slug AND k.name = was;
    UPDATE board_columns k SET entry = true WHERE k.board_slug = col.board_slug AND k.name = col.name;
END $$;

CREATE OR REPLACE FUNCTION column_create(
    who caller, board text, name text, status text, wip_limit int DEFAULT NULL, before text DEFAULT NULL, after text DEFAULT NULL
) RETURNS board_columns
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    col board_columns;
BEGIN
    board := lock_columns(who, board);
    col := add_column(board, name, status, wip_limit);
    col := place_column(col, before, after);
    PERFORM emit(board, NULL, 'column_created', who.name,
        jsonb_build_object('column', col.name, 'status', col.status, 'wip_limit', col.wip_limit));
    RETURN col;
END $$;
SELECT add_write('column_create', 'Adds a column to a board.');

CREATE OR REPLACE FUNCTION column_update(
    who caller, board text, "column" text, name text DEFAULT NULL, wip_limit int DEFAULT NULL, entry boolean DEFAULT NULL,
    before text DEFAULT NULL, after text DEFAULT NULL, clear text[] DEFAULT NULL
) RETURNS board_columns
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    fields jsonb := cleared_fields(clear, '{wip_limit}')
        || jsonb_strip_nulls(jsonb_build_object('name', name, 'wip_limit', wip_limit));
    was board_columns;
    col board_columns;
BEGIN
    was := find_column((find_board(who, board)).slug, "column", 'NOT_FOUND');
    PERFORM lock_column_cards(was, entry AND NOT was.entry) WHERE name <> was.name OR entry AND NOT was.entry;
    board := lock_columns(who, board);
    was := find_column(board, "column", 'NOT_FOUND');
    col := checked_column(jsonb_populate_record(was, fields), was.name);
    UPDATE board_columns k SET name = col.name, wip_limit = col.wip_limit, hidden = false
    WHERE k.board_slug = board AND k.name = was.name;
    IF entry AND NOT was.entry THEN
        PERFORM set_entry_column(col);
    ELSIF was.entry AND NOT entry THEN
        PERFORM refuse('INVALID',
            format('cards enter %s somewhere; make another of its columns the entry instead', was.status), 'entry');
    END IF;
    col := place_column(col, before, after);
    IF changed_fields(was, col) <> '{}' THEN
        PERFORM emit(board, NULL, 'column_updated', who.name, jsonb_build_object('column', col.name, 'wip_limit', col.wip_limit,
            'fields', changed_fields(was, col), 'previous_name', nullif(was.name, col.name)));
    END IF;
    RETURN col;
END $$;
SELECT add_write('column_update', 'Renames, moves or limits a column.');

-- The board may still settle a card into any status, so the last column of one is hidden and not removed.
CREATE OR REPLACE FUNCTION column_delete(who caller, board text, "column" text)
RETURNS board_columns
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    col board_columns;
    heir board_columns;
BEGIN
    col := find_column((find_board(who, board)).slug, "column", 'NOT_FOUND');
    PERFORM lock_column_cards(col, true) WHERE col.entry AND cards_in(col, 1) = 0;
    board := lock_columns(who, board);
    col := find_column(board, "column", 'NOT_FOUND');
    IF cards_in(col, 1) > 0 THEN
        PERFORM refuse('CONFLICT', format('the column %s holds cards; move them out first', quoted(col.name)));
    END IF;
    PERFORM refuse('CONFLICT',
        format('the column %s is in these flows, which would lose their way through it: %s; take it out of them first',
        quoted(col.name), listed(array_agg(DISTINCT m.flow))))
    FROM board_flow_moves m WHERE m.board_slug = board AND col.name IN (m.from_column, m.to_column) HAVING count(*) > 0;
    SELECT * INTO heir FROM board_columns k WHERE k.board_slug = board AND k.status = col.status AND k.name <> col.name
    ORDER BY k.position LIMIT 1;
    IF NOT FOUND THEN
        UPDATE board_columns k SET name = k.status, wip_limit = NULL, hidden = true WHERE k.board_slug = board AND k.name = col.name;
    ELSE
        DELETE FROM board_columns k WHERE k.board_slug = board AND k.name = col.name;
        PERFORM set_entry_column(heir) WHERE col.entry;
        PERFORM place_column(heir, NULL, NULL);
    END IF;
    PERFORM emit(board, NULL, 'column_deleted', who.name, jsonb_build_object('column', col.name)) WHERE NOT col.hidden;
    RETURN col;
END $$;
SELECT add_write('column_delete', 'Deletes a column that holds no cards.');

CREATE OR REPLACE TRIGGER boards_columns AFTER INSERT ON boards FOR EACH ROW EXECUTE FUNCTION add_default_columns();

CREATE OR REPLACE FUNCTION public.board_column(board text, "column" text) RETURNS board_columns
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT find_column((find_board(reader(), board)).slug, "column", 'NOT_FOUND')
$$;
COMMENT ON FUNCTION public.board_column IS 'A board''s column, by its name or its status.';

CREATE OR REPLACE FUNCTION public.board_column_counts(boards text[], only_limited boolean DEFAULT false)
RETURNS TABLE (board_slug text, name text, count int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT k.board_slug, k.name, cards_in(k, 1001) FROM board_columns k
    WHERE k.board_slug = ANY (boards) AND in_list(k.board_slug, (SELECT policy_boards()))
        AND (k.wip_limit IS NOT NULL OR NOT only_limited)
$$;
COMMENT ON FUNCTION public.board_column_counts IS
    'How many cards each column of these boards holds, up to 1,001, which is over every limit.';
