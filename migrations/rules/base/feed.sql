-- Reading the feeds.

-- A publisher holds the feed's lock until its transaction ends, and a client's may never end. So while a server is alive, a
-- client's own login leaves publishing to it, and only waits a moment for that. Returns whether it did.
CREATE OR REPLACE FUNCTION wait_for_server_to_publish() RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    card_event bigint;
    org_event bigint;
BEGIN
    IF NOT must_notify() AND pg_has_role(session_user, current_user, 'MEMBER')
        OR NOT EXISTS (SELECT FROM settings s WHERE s.pulse_at > clock_timestamp() - interval '5 seconds')
    THEN
        RETURN false;
    END IF;
    card_event := (SELECT max(e.id) FROM card_events e WHERE e.cursor IS NULL);
    org_event := (SELECT max(e.id) FROM org_events e WHERE e.cursor IS NULL);
    FOR try IN 1 .. 150 LOOP
        -- A transaction that has written would wait for its own events.
        EXIT WHEN pg_current_xact_id_if_assigned() IS NOT NULL
            OR NOT EXISTS (SELECT FROM card_events e WHERE e.id = card_event AND e.cursor IS NULL)
            AND NOT EXISTS (SELECT FROM org_events e WHERE e.id = org_event AND e.cursor IS NULL);
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION public.board_cursor() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM reader();
    RETURN CASE WHEN wait_for_server_to_publish() THEN (SELECT greatest(max(e.cursor), 0) FROM card_events e) ELSE publish() END;
END $$;
COMMENT ON FUNCTION public.board_cursor IS
    'Where the feed stands now. With no server running it publishes first; then commit soon after calling it.';

CREATE OR REPLACE FUNCTION public.board_changes(since bigint, board text DEFAULT NULL, first int DEFAULT 100)
RETURNS SETOF card_events
LANGUAGE sql VOLATILE SET search_path = public, pg_temp AS $$
    SELECT board_cursor(), board_names_check(board);
    SELECT * FROM card_events e WHERE e.cursor > since
        AND (board IS NULL OR e.board_slug = (SELECT b.slug FROM boards b WHERE lower(board) IN (b.slug, 'board:' || b.id)))
    ORDER BY e.cursor LIMIT greatest(first, 0)
$$;
COMMENT ON FUNCTION public.board_changes IS 'The caller''s next events after a cursor, in the feed''s order.';

CREATE OR REPLACE FUNCTION public.board_org_cursor() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM reader();
    RETURN CASE WHEN wait_for_server_to_publish() THEN (SELECT coalesce(max(e.cursor), 0) FROM org_events e) ELSE publish_org() END;
END $$;
COMMENT ON FUNCTION public.board_org_cursor IS 'board_cursor, for the feed of board_org_changes.';

CREATE OR REPLACE FUNCTION public.board_org_changes(since bigint, first int DEFAULT 100)
RETURNS TABLE (cursor bigint, kind text, action text, subject_id bigint, at timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    head bigint := (SELECT coalesce(max(e.cursor), 0) FROM org_events e);
BEGIN
    -- What followed this cursor was swept away, or a restore went back before it. So the caller must read all again.
    IF since > head OR since + 1 < (SELECT min(e.cursor) FROM org_events e) THEN
        RETURN QUERY SELECT head, 'access', 'updated', who.id, now();
        RETURN;
    END IF;
    RETURN QUERY
        SELECT e.cursor, e.kind, e.action, e.subject_id, e.at FROM org_events e
        WHERE e.cursor > since
            AND (e.team_id IS NULL
                OR sees_team(who.role, who.team_slug, coalesce((SELECT t.slug FROM teams t WHERE t.id = e.team_id), '')))
            AND CASE e.kind
                WHEN 'access' THEN e.subject_id = who.id
                WHEN 'board' THEN coalesce((SELECT in_list(b.slug, seen) FROM boards b WHERE b.id = e.subject_id), true)
                WHEN 'cap' THEN coalesce((
                    SELECT in_list(k.board_slug, seen) FROM caps k WHERE k.id = e.subject_id AND k.board_slug IS NOT NULL), true)
                WHEN 'schedule' THEN coalesce((SELECT in_list(s.board_slug, seen) FROM schedules s WHERE s.id = e.subject_id), true)
                WHEN 'message' THEN coalesce((
                    SELECT in_list(c.board_slug, seen) FROM org_messages m JOIN cards c ON c.id = m.card_id
                    WHERE m.id = e.subject_id), true)
                ELSE true END
        ORDER BY e.cursor LIMIT greatest(first, 0);
END $$;
COMMENT ON FUNCTION public.board_org_changes IS
    'The caller''s next changes to members, teams, boards, projects, features and channels. Call board_org_cursor first, to publish them.';
