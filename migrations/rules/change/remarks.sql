-- What a lander has heard on a pull request. The lander decides who may be heard, since only it can ask the host.

-- Records remarks on a locked card's change, each once for its key. One with a body is a comment too, and one with a file
-- is on that file as it stood at its head.
CREATE OR REPLACE FUNCTION take_remarks(who caller, c cards, remarks jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    m record;
    place card_comments;
BEGIN
    FOR m IN
        SELECT * FROM jsonb_to_recordset(checked_list('remarks', remarks))
            AS (key text, body text, file text, line int, removed_line boolean, head text)
    LOOP
        m.key := required_text('remarks: a remark''s key', m.key, 200);
        UPDATE card_changes h SET heard = h.heard || to_jsonb(m.key) WHERE h.card_id = c.id AND NOT h.heard ? m.key;
        CONTINUE WHEN NOT FOUND OR m.body IS NULL;
        place := NULL;
        IF m.file IS NOT NULL THEN
            place.file := left(m.file, 4096);
            place.line := checked_range('remarks: a line', m.line, 1, 1e9);
            place.removed_line := m.removed_line;
            place.head := checked_commit('remarks: a head', coalesce(m.head, (change_of(c.id)).head));
        END IF;
        PERFORM add_comment(who, c, required_text('remarks: a body', clip(m.body, 8000), 8000), place);
    END LOOP;
END $$;
