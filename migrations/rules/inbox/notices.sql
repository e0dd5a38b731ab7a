-- Notices: calls for attention that the board makes by itself.

-- Who cleared a call, or null if the board did.
CREATE OR REPLACE FUNCTION clearer_of(a card_attention) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN NOT a.cleared_by_board THEN a.cleared_by END
$$;

-- A notice is a call for attention that the board makes, on a locked card. With no member it is for any person.
CREATE OR REPLACE FUNCTION raise_notice(c cards, member text, topic text, reason text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    item card_attention;
BEGIN
    INSERT INTO card_attention (card_id, raised_by, raised_by_board, member, topic, reason)
    VALUES (c.id, coalesce(c.assignee, c.created_by), true, member, topic, reason) RETURNING * INTO item;
    PERFORM emit(c.board_slug, c.id, 'attention_raised', NULL,
        jsonb_build_object('attention_id', item.id, 'member', member, 'excerpt', clip(reason, 500)));
END $$;

-- Ends a locked card's notice on a topic, and clears it unless a person has.
CREATE OR REPLACE FUNCTION withdraw_notice(c cards, topic text, why text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    WITH cleared AS (
        UPDATE card_attention a SET cleared_at = now(), cleared_by = a.raised_by, cleared_by_board = true, resolution = why
        WHERE a.card_id = c.id AND a.topic = $2 AND a.cleared_at IS NULL RETURNING a.id)
    SELECT emit(c.board_slug, c.id, 'attention_cleared', NULL, jsonb_build_object('attention_id', a.id, 'resolution', why))
    FROM cleared a;
    UPDATE card_attention a SET topic = NULL WHERE a.card_id = c.id AND a.topic = $2
$$;
