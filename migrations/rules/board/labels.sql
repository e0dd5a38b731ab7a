-- Labels, from a registry that each board keeps.

-- A colour by its name or as #rrggbb. With none, labels take the named ones in turn.
CREATE OR REPLACE FUNCTION checked_color(color text, turn int DEFAULT 0) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    names CONSTANT text[] := '{red,orange,yellow,green,teal,blue,purple,pink,gray}';
    codes CONSTANT text[] := '{#e5484d,#f76b15,#d6a100,#30a46c,#12a594,#3e63dd,#8e4ec6,#d6409f,#8b8d98}';
    word text := replace(lower(btrim(color)), 'grey', 'gray');
BEGIN
    IF color IS NULL THEN
        RETURN codes[1 + turn * 5 % 8];
    ELSIF word = ANY (names) THEN
        RETURN codes[array_position(names, word)];
    ELSIF word !~ '^#?([0-9a-f]{3}){1,2}$' THEN
        PERFORM refuse('INVALID', format('color %s is neither like #3e63dd nor one of: %s', quoted(color), listed(names)), 'color');
    END IF;
    RETURN '#' || regexp_replace(ltrim(word, '#'), '^(.)(.)(.)$', '\1\1\2\2\3\3');
END $$;

-- By its name in any letter case. It cannot be renamed or deleted before the caller commits.
CREATE OR REPLACE FUNCTION find_label(board text, label text, code text DEFAULT 'INVALID', field text DEFAULT 'label')
RETURNS board_labels
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    l board_labels;
BEGIN
    SELECT * INTO l FROM board_labels s
    WHERE s.board_slug = board AND folded(s.name) = folded(normalize(btrim(label), NFC)) FOR KEY SHARE;
    IF NOT FOUND THEN
        PERFORM refuse(code, format('the board %s has no label %s; create it first, or use one of: %s', board, quoted(label),
            listed(ARRAY(SELECT s.name FROM board_labels s WHERE s.board_slug = board ORDER BY s.name))), field);
    END IF;
    RETURN l;
END $$;

-- The labels of one name on the boards that the caller sees. There must be one, or a typing slip would pass for an
-- empty list.
CREATE OR REPLACE FUNCTION labels_named(who caller, label text) RETURNS SETOF board_labels
LANGUAGE plpgsql STABLE ROWS 1 AS $$
DECLARE
    seen text[] := boards_seen(who.role, who.team_slug);
BEGIN
    RETURN QUERY SELECT * FROM board_labels s WHERE s.board_slug = ANY (seen) AND folded(s.name) = folded(label);
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no label %s; the labels are: %s', quoted(label),
            listed(ARRAY(SELECT DISTINCT s.name FROM board_labels s WHERE s.board_slug = ANY (seen) ORDER BY 1))), 'label');
    END IF;
END $$;

-- Locks a board's labels for a change, and returns the board's slug.
CREATE OR REPLACE FUNCTION lock_labels(who caller, board text) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    b boards := find_board(who, board);
BEGIN
    IF NOT (who.is_person OR manages_board(who, b)) THEN
        PERFORM refuse('FORBIDDEN', 'only a person, or the lead of the board''s team, changes which labels it has');
    END IF;
    PERFORM FROM boards s WHERE s.slug = b.slug FOR NO KEY UPDATE;
    RETURN b.slug;
END $$;

CREATE OR REPLACE FUNCTION checked_label_name(board text, wanted text, name_was text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    wanted := checked_caption('name: the label''s name', wanted);
    PERFORM refuse('CONFLICT', format('the board %s already has a label %s', board, quoted(s.name)))
    FROM board_labels s
    WHERE s.board_slug = board AND folded(s.name) = folded(wanted) AND s.name IS DISTINCT FROM name_was;
    RETURN wanted;
END $$;

CREATE OR REPLACE FUNCTION add_label(board text, wanted text, colour text) RETURNS board_labels
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    l board_labels;
    known int := (SELECT count(*) FROM board_labels s WHERE s.board_slug = board);
BEGIN
    PERFORM checked_range('labels: the number of labels', known + 1, 1, 500);
    wanted := checked_label_name(board, wanted, NULL);
    INSERT INTO board_labels VALUES (board, wanted, checked_color(colour, known)) RETURNING * INTO l;
    RETURN l;
END $$;

CREATE OR REPLACE FUNCTION set_up_labels(board text, labels jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM add_label(board, spec ->> 'name', spec ->> 'color')
    FROM jsonb_array_elements(checked_list('labels', labels)) e, checked_object('labels: a label', e, '{name,color}') spec;
END $$;

CREATE OR REPLACE FUNCTION label_create(
    who caller, board text, name text, color text DEFAULT NULL
) RETURNS board_labels
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    l board_labels;
BEGIN
    l := add_label(lock_labels(who, board), name, color);
    PERFORM emit(l.board_slug, NULL, 'label_created', who.name, jsonb_build_object('label', l.name, 'color', l.color));
    RETURN l;
END $$;
SELECT add_write('label_create', 'Adds a label to a board''s registry.');

CREATE OR REPLACE FUNCTION label_update(
    who caller, board text, label text, name text DEFAULT NULL, color text DEFAULT NULL
) RETURNS board_labels
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    was board_labels;
    l board_labels;
BEGIN
    board := lock_labels(who, board);
    was := find_label(board, label, 'NOT_FOUND');
    name := CASE WHEN name IS NULL THEN was.name ELSE checked_label_name(board, name, was.name) END;
    UPDATE board_labels s SET name = name, color = checked_color(coalesce(color, was.color)),
        former_names = array_remove(was.former_names[cardinality(was.former_names) - 18:] || was.name, name)
    WHERE s.board_slug = board AND s.name = was.name RETURNING * INTO l;
    IF l <> was THEN
        PERFORM emit(board, NULL, 'label_updated', who.name,
            jsonb_build_object('label', l.name, 'color', l.color, 'previous_name', nullif(was.name, l.name)));
    END IF;
    RETURN l;
END $$;
SELECT add_write('label_update', 'Renames or recolours a label, on every card that has it.');

-- It also comes off the cards that have it.
CREATE OR REPLACE FUNCTION label_delete(who caller, board text, label text)
RETURNS board_labels
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    l board_labels;
BEGIN
    l := find_label(lock_labels(who, board), label, 'NOT_FOUND');
    DELETE FROM board_labels s WHERE s.board_slug = l.board_slug AND s.name = l.name;
    PERFORM emit(l.board_slug, NULL, 'label_deleted', who.name, jsonb_build_object('label', l.name));
    RETURN l;
END $$;
SELECT add_write('label_delete', 'Deletes a label, and takes it off every card.');
