-- Deleting a board.

-- Deletes a board's locked cards. A card elsewhere must not start because what it waited for has vanished, so it is
-- held for a person; and one that was reviewed here goes by the reviews that remain.
CREATE OR REPLACE FUNCTION erase_board_cards(ids text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    waiters text[] := ARRAY(
        SELECT w.id FROM waiting_for(ids) w
        UNION SELECT r.id FROM unnest(ids) subject, reviews_of(subject) r WHERE r.status = 'ready');
    subjects cards[] := ARRAY(SELECT subject_of(s) FROM cards s WHERE s.id = ANY (ids) AND s.kind = 'review');
    c cards;
BEGIN
    PERFORM erase_cards(ids);
    FOR c IN SELECT * FROM cards s WHERE s.id = ANY (waiters) ORDER BY s.id FOR NO KEY UPDATE LOOP
        PERFORM emit(c.board_slug, c.id, 'unlinked', NULL);
        IF c.status = 'todo' OR c.status = 'ready' AND c.kind = 'review' OR c.block_kind IN ('dependency', 'review-changes') THEN
            PERFORM hold_for_person(c, 'A card that it waited for was deleted with its board.');
        END IF;
    END LOOP;
    PERFORM conclude_review(s) FROM unnest(subjects) s;
END $$;

-- Returns the board's slug.
CREATE OR REPLACE FUNCTION board_delete(who caller, board text, force boolean DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    b boards;
    ids text[];
    live int;
BEGIN
    PERFORM require_owner(who, 'force a board''s deletion') WHERE force;
    b := find_board(who, board);
    PERFORM require_board_manager(who, b);
    PERFORM lock_affected(ARRAY(SELECT s.id FROM cards s WHERE s.board_slug = b.slug ORDER BY s.id));
    -- This lock also keeps new cards out, by their foreign key.
    PERFORM FROM boards s WHERE s.id = b.id FOR UPDATE;
    b := find_board(who, board);
    SELECT coalesce(array_agg(c.id), '{}'), count(*) FILTER (WHERE c.status <> 'archived') INTO ids, live
    FROM (SELECT s.id, s.status FROM cards s WHERE s.board_slug = b.slug ORDER BY s.id FOR UPDATE) c;
    IF force IS NOT TRUE THEN
        PERFORM refuse('CONFLICT', format('the board %s has cards that are not archived (%s); archive them, '
            'or have the owner force the deletion', b.slug, live)) WHERE live > 0;
        PERFORM require_none_waiting(who, ids, 'cards of ' || b.slug);
    END IF;
    PERFORM erase_board_cards(ids);
    PERFORM emit(b.slug, NULL, 'board_deleted', who.name,
        jsonb_build_object('cards', cardinality(ids), 'forced', nullif(force, false)));
    UPDATE card_events e SET board_gone = true, team_slug = b.team_slug,
        payload = CASE WHEN e.card_id IS NULL AND e.kind <> 'board_deleted' THEN without_text(e.payload) ELSE e.payload END
    WHERE e.board_slug = b.slug AND NOT e.board_gone;
    DELETE FROM boards s WHERE s.slug = b.slug;
    RETURN b.slug;
END $$;
SELECT add_write('board_delete', 'Deletes a board whose cards are all archived, and purges them.');
