-- The doors to the feed.

CREATE OR REPLACE FUNCTION public.board_cursor() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM reader();
    RETURN publish();
END $$;
COMMENT ON FUNCTION public.board_cursor IS
    'Where the feed stands now. It publishes first, so it works with no server; commit soon after calling it.';

CREATE OR REPLACE FUNCTION public.board_changes(since bigint, board text DEFAULT NULL, first int DEFAULT 100)
RETURNS SETOF card_events
LANGUAGE sql VOLATILE SET search_path = public, pg_temp AS $$
    SELECT board_cursor(), board_names_check(board);
    SELECT * FROM card_events e WHERE e.cursor > since AND (board IS NULL OR e.board_slug = (SELECT b.slug FROM boards b WHERE lower(board) IN (b.slug, 'board:' || b.id)))
    ORDER BY e.cursor LIMIT greatest(first, 0)
$$;
COMMENT ON FUNCTION public.board_changes IS 'The caller''s next events after a cursor, in the feed''s order.';
