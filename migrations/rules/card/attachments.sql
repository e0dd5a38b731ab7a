-- Files on a card. No media type is kept: a file is only ever handed over as bytes to save.

CREATE OR REPLACE FUNCTION checked_file_name(name text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF required_text('name: the file''s name', name, 200) ~ '[/\\\x01-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]'
        OR name IN ('.', '..') THEN
        PERFORM refuse('INVALID', format('the file''s name %s must have no folder and no control character', quoted(name)), 'name');
    END IF;
    RETURN name;
END $$;

CREATE OR REPLACE FUNCTION checked_content(content bytea) RETURNS bytea
LANGUAGE sql STABLE AS $$
    SELECT refuse('INVALID', 'content must not be null') WHERE content IS NULL;
    SELECT refuse('TOO_LARGE', 'the file is larger than 25 MB; compress it, or link to it in a comment') WHERE length(content) > 25 << 20;
    SELECT content
$$;

CREATE OR REPLACE FUNCTION find_attachment(who caller, id bigint) RETURNS card_attachments
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    a card_attachments := (SELECT s FROM card_attachments s WHERE s.id = id);
BEGIN
    IF NOT EXISTS (SELECT FROM visible_cards(who, ARRAY[a.card_id])) THEN
        PERFORM refuse('NOT_FOUND', format('there is no attachment %s', id));
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION store_file(who caller, card text, name text, content bytea, comment_id bigint, change_side text)
RETURNS card_attachments
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    piece CONSTANT int := 1 << 20;
    a card_attachments;
BEGIN
    INSERT INTO card_attachments (card_id, name, size, sha256, uploaded_by, comment_id, change_side)
    VALUES (card, name, length(content), encode(sha256(content), 'hex'), who.name, comment_id, change_side) RETURNING * INTO a;
    INSERT INTO card_attachment_pieces (attachment_id, start, bytes)
    SELECT a.id, at, substr(content, at + 1, piece) FROM generate_series(0, length(content) - 1, piece) at;
    RETURN a;
END $$;

-- Puts a checked file on a locked card.
CREATE OR REPLACE FUNCTION attach(who caller, c cards, name text, content bytea, comment_id bigint) RETURNS card_attachments
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    most_files CONSTANT int := 100;
    a card_attachments;
BEGIN
    IF most_files <= (SELECT count(*) FROM card_attachments s WHERE s.card_id = c.id AND s.change_side IS NULL) THEN
        PERFORM refuse('CONFLICT', format('%s has %s attachments, which is the most; delete one first', c.id, most_files));
    END IF;
    a := store_file(who, c.id, name, content, comment_id, NULL);
    PERFORM emit(c.board_slug, c.id, 'attached', who.name, jsonb_build_object('attachment_id', a.id, 'name', a.name, 'size', a.size));
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION require_attaching(who caller, c cards) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT require_editor(who, c, 'attach a file to') WHERE is_held_for_approval(c)
$$;

CREATE OR REPLACE FUNCTION attachment_create(who caller, card text, name text, content bytea) RETURNS card_attachments
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := lock_card(find_card(who, card));
BEGIN
    PERFORM require_attaching(who, c);
    RETURN attach(who, c, checked_file_name(name), checked_content(content), NULL);
END $$;
SELECT add_write('attachment_create', 'Attaches a file to a card.');

CREATE OR REPLACE FUNCTION attachment_delete(who caller, id bigint)
RETURNS card_attachments
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
    a card_attachments;
BEGIN
    c := lock_card(find_card(who, (SELECT s.card_id FROM find_attachment(who, id) s)));
    a := find_attachment(who, id);
    IF a.change_side IS NOT NULL THEN
        PERFORM refuse('CONFLICT', format('attachment %s is an image of the change of %s, and goes when that does', a.id, c.id));
    ELSIF is_held_for_approval(c) THEN
        PERFORM require_editor(who, c, 'delete a file of');
    ELSIF NOT (who.is_person OR a.uploaded_by = who.name) THEN
        PERFORM refuse('FORBIDDEN', format('only %s, who attached it, or a person may delete attachment %s', a.uploaded_by, a.id));
    ELSIF NOT who.is_person AND a.created_at < c.approved_at THEN
        PERFORM refuse('FORBIDDEN', format('%s was approved with attachment %s, so only a person deletes it', c.id, a.id));
    END IF;
    DELETE FROM card_attachments s WHERE s.id = a.id;
    PERFORM emit(c.board_slug, c.id, 'attachment_deleted', who.name, jsonb_build_object('attachment_id', a.id, 'name', a.name));
    RETURN a;
END $$;
SELECT add_write('attachment_delete', 'Deletes a file.');

CREATE OR REPLACE FUNCTION public.board_attachment(id bigint) RETURNS card_attachments
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT find_attachment(reader(), id)
$$;
COMMENT ON FUNCTION public.board_attachment IS 'The attachment with this id.';
