-- Uploads. A file is sent first, and the write that it belongs to then names it. So a card never starts without its
-- files, and a diff never shows another commit's images. Nobody can read an upload, and the sweep drops it after a week.

CREATE OR REPLACE FUNCTION upload_create(who caller, id text, name text, content bytea) RETURNS text
LANGUAGE sql VOLATILE AS $$
    INSERT INTO uploads (member_id, id, name, content)
    VALUES (who.id, required_text('id', $2, 255), checked_file_name($3), checked_content($4))
    ON CONFLICT (member_id, id) DO UPDATE SET name = excluded.name, content = excluded.content, created_at = now()
    RETURNING id
$$;
SELECT add_write('upload_create', 'Keeps a file, under an id of the caller''s choice, for a new card or comment that will name it.');

-- An upload that is missing has no name, so "which" says in the refusal which one it was.
CREATE OR REPLACE FUNCTION take_upload(who caller, upload text, which text) RETURNS uploads
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    taken uploads;
BEGIN
    DELETE FROM uploads u WHERE u.member_id = who.id AND u.id = upload RETURNING * INTO taken;
    PERFORM refuse('NOT_FOUND', which || ' never arrived, or was sent over a week ago; attach it again', 'uploads')
    WHERE taken.id IS NULL;
    RETURN taken;
END $$;

CREATE OR REPLACE FUNCTION attach_uploads(who caller, c cards, ids text[], comment_id bigint DEFAULT NULL) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT attach(who, c, u.name, u.content, comment_id)
    FROM unnest(ids) WITH ORDINALITY named (id, place), take_upload(who, named.id, format('file %s of %s', named.place, cardinality(ids))) u
$$;

-- Replaces the images of a locked card's change with the uploads that its list of files names.
CREATE OR REPLACE FUNCTION replace_change_images(card text, files jsonb) RETURNS void
LANGUAGE sql VOLATILE AS $$
    DELETE FROM card_attachments a WHERE a.card_id = card AND a.change_side IS NOT NULL;
    SELECT store_file(reader(), card, left(f.path, 4096), u.content, NULL, image.side)
    FROM jsonb_to_recordset(checked_list('files', files)) f (path text, old_image text, new_image text),
        LATERAL (SELECT * FROM (VALUES ('old', f.old_image), ('new', f.new_image)) v (side, id) WHERE v.id IS NOT NULL OFFSET 0) image,
        take_upload(reader(), image.id, 'the image ' || quoted(f.path)) u
$$;
