-- The feed.
--
-- An event's id is no cursor: a transaction with a smaller id can commit later, and a reader would pass it by.
-- So writers only append, and publish() numbers what has committed, one publisher at a time. Imported history
-- has cursors below zero, and so is never in the feed.

-- Numbers the committed events that have no cursor yet, notifies, and returns the newest cursor.
CREATE OR REPLACE FUNCTION publish() RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    head bigint;
    payloads text[];
BEGIN
    PERFORM FROM card_events e WHERE e.cursor IS NULL ORDER BY e.id LIMIT 1;
    IF FOUND THEN
        PERFORM take_shared_turn('feed', '2s');
        head := (SELECT greatest(max(e.cursor), 0) FROM card_events e);
        WITH numbered AS (
            UPDATE card_events e SET cursor = head + fresh.place
            FROM (
                SELECT s.id, row_number() OVER (ORDER BY s.id) AS place FROM card_events s WHERE s.cursor IS NULL) fresh
            WHERE e.id = fresh.id AND e.cursor IS NULL
            RETURNING e.board_slug, e.card_id)
        SELECT array_agg(DISTINCT notify_payload(n.board_slug, n.card_id)) INTO payloads
        FROM (SELECT * FROM numbered LIMIT 100) n;
        PERFORM pg_notify('board', payload) FROM unnest(payloads) payload;
    END IF;
    RETURN (SELECT greatest(max(e.cursor), 0) FROM card_events e);
END $$;

-- Where the feed stands now. It publishes first, so it works with no server; commit soon after calling it.
CREATE OR REPLACE FUNCTION public.board_cursor() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM reader();
    RETURN publish();
END $$;

-- The caller's next events after a cursor, in the feed's order.
CREATE OR REPLACE FUNCTION public.board_changes(since bigint, board text DEFAULT NULL, first int DEFAULT 100)
RETURNS SETOF card_events
LANGUAGE sql VOLATILE SET search_path = public, pg_temp AS $$
    SELECT board_cursor(), board_names_check(board);
    SELECT * FROM card_events e WHERE e.cursor > since AND (board IS NULL OR e.board_slug = lower(board))
    ORDER BY e.cursor LIMIT greatest(first, 0)
$$;

-- For the server's fan-out: events with their cards, and the ids of the members who see each, or null for everyone.
-- An event that raced a renaming may name no board. The empty slug, which no team has, keeps it to the owner.
CREATE OR REPLACE FUNCTION feed_after(since bigint, first int) RETURNS TABLE (event card_events, card cards, audience bigint[])
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT e, (SELECT c FROM cards c WHERE c.id = e.card_id AND c.board_slug = e.board_slug AND NOT e.board_gone),
        CASE WHEN team IS NOT NULL THEN ARRAY(SELECT a.id FROM org_agents a WHERE sees(a.role, a.team_slug, team)) END
    FROM card_events e LEFT JOIN LATERAL (SELECT s.slug, s.team_slug FROM boards s WHERE s.slug = e.board_slug LIMIT 1) b ON true,
        coalesce(CASE WHEN e.board_gone THEN e.team_slug WHEN b.slug IS NULL THEN '' ELSE b.team_slug END) team
    WHERE e.cursor > since ORDER BY e.cursor LIMIT first
$$;
