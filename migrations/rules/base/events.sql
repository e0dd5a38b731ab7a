-- Events, and the feed.
--
-- An event's id is no cursor: a transaction with a smaller id can commit later, and a reader would pass it by.
-- So writers only append, and publish() numbers what has committed, one publisher at a time. Imported history
-- has cursors below zero, and so is never in the feed.

-- Any login can listen, so a notification names a card only on a board that everyone sees.
CREATE OR REPLACE FUNCTION notify_payload(board text, card text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT card FROM boards b WHERE b.slug = board AND b.team_slug IS NULL), '');
END $$;

-- NOTIFY takes a cluster-wide lock at commit, so the server sets board.publishes and notifies for many writes at
-- once, from publish().
CREATE OR REPLACE FUNCTION must_notify() RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT current_setting('board.publishes', true) IS DISTINCT FROM 'on'
$$;

CREATE OR REPLACE FUNCTION emit(board text, card text, kind text, actor text, payload jsonb DEFAULT '{}') RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO card_events (board_slug, card_id, kind, actor, payload)
    VALUES (board, card, kind, actor, jsonb_strip_nulls(payload));
    IF must_notify() THEN
        PERFORM pg_notify('board', notify_payload(board, card));
    END IF;
END $$;

-- What an event did to its card, as words that follow its actor's name.
CREATE OR REPLACE FUNCTION event_in_words(e card_events) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE e.kind
        WHEN 'assigned' THEN 'gave it to ' || coalesce(e.payload ->> 'assignee', 'nobody')
        WHEN 'claimed' THEN 'started it'
        WHEN 'queued' THEN 'approved it'
        WHEN 'withdrawn' THEN 'withdrew its approval'
        WHEN 'redo' THEN 'asked for changes'
        WHEN 'revised' THEN 'brought a new commit'
        WHEN 'landed' THEN 'landed it'
        WHEN 'taken_over' THEN 'took it over'
        WHEN 'handing_back' THEN 'handed it back'
        WHEN 'approved' THEN 'approved it'
        WHEN 'undone' THEN 'undid a change'
        ELSE coalesce(
            'moved it to ' || coalesce(e.payload ->> 'to_column', e.payload ->> 'to'),
            'changed its ' || (
                SELECT string_agg(replace(regexp_replace(field, '_(slug|type)$', ''), '_', ' '), ', ')
                FROM jsonb_array_elements_text(e.payload -> 'fields') field),
            e.kind || ' it')
    END
$$;

-- Who last changed a card after a time, and how, or null.
CREATE OR REPLACE FUNCTION last_change_in_words(card text, after timestamptz DEFAULT '-infinity') RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce(e.actor, 'the board') || ' ' || event_in_words(e) FROM card_events e
    WHERE e.card_id BETWEEN card AND card AND e.at > after AND (e.payload ?| '{to,to_column,fields}' OR e.kind = 'queued')
    ORDER BY e.card_id DESC, e.id DESC LIMIT 1
$$;

CREATE OR REPLACE FUNCTION require_card_version(card text, version int, expected int) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', concat(card, ' changed after you read it, so nothing was done', ': ' || last_change_in_words(card)),
        'expected_version')
    WHERE expected <> version
$$;

-- Numbers the committed events that have no cursor yet, notifies, and returns the newest cursor.
CREATE OR REPLACE FUNCTION publish() RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    head bigint;
    payloads text[];
BEGIN
    PERFORM FROM card_events e WHERE e.cursor IS NULL ORDER BY e.id LIMIT 1;
    IF FOUND THEN
        PERFORM take_contended_lock('feed', '2s');
        head := (SELECT greatest(max(e.cursor), 0) FROM card_events e);
        WITH numbered AS (
            UPDATE card_events e SET cursor = head + fresh.place
            FROM unnest(ARRAY(SELECT s.id FROM card_events s WHERE s.cursor IS NULL ORDER BY s.id)) WITH ORDINALITY fresh (id, place)
            WHERE e.id = fresh.id
            RETURNING e.board_slug, e.card_id)
        SELECT array_agg(DISTINCT notify_payload(n.board_slug, n.card_id)) INTO payloads
        FROM (SELECT * FROM numbered LIMIT 100) n;
        PERFORM pg_notify('board', payload) FROM unnest(payloads) payload;
    END IF;
    RETURN (SELECT greatest(max(e.cursor), 0) FROM card_events e);
END $$;

-- For the server's fan-out: events with their cards, and the ids of the members who see each, or null for everyone.
-- An event that raced a renaming may name no board. The empty slug, which no team has, keeps it to the owner.
CREATE OR REPLACE FUNCTION feed_after(since bigint, first int) RETURNS TABLE (event card_events, card cards, audience bigint[])
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT e, (SELECT c FROM cards c WHERE c.id = e.card_id AND c.board_slug = e.board_slug AND NOT e.board_gone),
        CASE WHEN team IS NOT NULL THEN ARRAY(SELECT a.id FROM org_agents a WHERE sees_team(a.role, a.team_slug, team)) END
    FROM card_events e LEFT JOIN LATERAL (SELECT s.slug, s.team_slug FROM boards s WHERE s.slug = e.board_slug LIMIT 1) b ON true,
        coalesce(CASE WHEN e.board_gone THEN e.team_slug WHEN b.slug IS NULL THEN '' ELSE b.team_slug END) team
    WHERE e.cursor > since ORDER BY e.cursor LIMIT first
$$;
