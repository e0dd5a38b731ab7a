-- Comments on cards.

-- Comments on a locked card. The lock makes ids commit in order, which heartbeats rely on.
CREATE OR REPLACE FUNCTION add_comment(who caller, c cards, text text, place card_comments DEFAULT NULL) RETURNS card_comments
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    added card_comments;
BEGIN
    INSERT INTO card_comments (card_id, author, body, file, line, removed_line, head)
    VALUES (c.id, who.name, text, place.file, place.line, place.removed_line, place.head) RETURNING * INTO added;
    PERFORM emit(c.board_slug, c.id, 'commented', who.name,
        jsonb_build_object('comment_id', added.id, 'excerpt', clip(text, 500)));
    PERFORM wake(a.name, 'mention', c.id, NULL) FROM mentioned(text) a
    WHERE a.name <> who.name AND in_list(c.board_slug, boards_seen(a.role, a.team_slug));
    RETURN added;
END $$;

-- A comment with a file is on that file of the card's change, as it stands at one head.
CREATE OR REPLACE FUNCTION card_comment(
    who caller, card text, body text, file text DEFAULT NULL, line int DEFAULT NULL,
    removed_line boolean DEFAULT NULL, head text DEFAULT NULL, uploads text[] DEFAULT NULL
) RETURNS card_comments
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := lock_card(find_card(who, card));
    change card_changes;
    place card_comments;
    added card_comments;
BEGIN
    IF num_nonnulls(file, line, removed_line, head) > 0 THEN
        change := change_of(c.id);
        PERFORM refuse_value('file', format('%s is not among those that %s changes', quoted(file), c.id))
        WHERE NOT coalesce(change.files @> jsonb_build_array(jsonb_build_object('path', file)), false);
        PERFORM refuse('CONFLICT', 'the change has a new commit since you read it; look again', 'head')
        WHERE head IS NOT NULL AND NOT has_diff_of(change, head);
        place.file := file;
        place.line := checked_range('line', line, 1, 1e9);
        place.removed_line := removed_line;
        place.head := change.head;
    END IF;
    IF uploads <> '{}' THEN
        PERFORM require_attaching(who, c);
        body := coalesce(nullif(btrim(body, E' \n'), ''), 'See what is attached.');
    END IF;
    added := add_comment(who, c, required_text('body: the comment''s body', body, 8000), place);
    PERFORM attach_uploads(who, c, uploads, added.id);
    RETURN added;
END $$;
SELECT add_write('card_comment', 'Comments as the caller, on a card or on a line of its change.');

-- Returns the comment's card. An answer goes with the comment that it was posted as, and so do its files.
CREATE OR REPLACE FUNCTION comment_delete(who caller, id bigint) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
    m card_comments;
BEGIN
    SELECT * INTO c FROM visible_cards(who, ARRAY(SELECT s.card_id FROM card_comments s WHERE s.id = id));
    IF FOUND THEN
        c := lock_card(c);
        SELECT * INTO m FROM card_comments s WHERE s.id = id;
    END IF;
    IF m.id IS NULL THEN
        PERFORM refuse('NOT_FOUND', format('there is no comment %s', id));
    ELSIF m.author <> who.name AND who.role <> 'owner' THEN
        PERFORM refuse('FORBIDDEN', format('only %s, who wrote it, or the owner may delete comment %s', m.author, m.id));
    END IF;
    UPDATE card_attention a SET resolution = NULL WHERE a.comment_id = m.id;
    UPDATE card_events e SET payload = without_text(e.payload) WHERE e.card_id = c.id AND e.payload -> 'comment_id' = to_jsonb(m.id);
    UPDATE idempotency i SET answer = '{"erased": true}'
    WHERE i.about IN (c.id, '*') AND (i.answer @> jsonb_build_object('card_id', c.id, 'body', m.body, 'id', m.id)
        OR i.answer @> jsonb_build_object('card_id', c.id, 'comment_id', m.id));
    DELETE FROM transfer_parts p WHERE p.transfer IN (
        SELECT s.transfer FROM transfer_parts s WHERE strpos(s.text, to_json(m.body)::text) > 0 AND strpos(s.text, c.id) > 0);
    DELETE FROM card_comments s WHERE s.id = m.id;
    PERFORM emit(c.board_slug, c.id, 'comment_deleted', who.name, jsonb_build_object('comment_id', m.id));
    RETURN c;
END $$;
SELECT add_write('comment_delete', 'Deletes a comment, erases its text from the history, and returns its card.');
