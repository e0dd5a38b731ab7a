-- Exports, and the parts in which a file travels.

-- A read-only token will do, so that a nightly export needs no more.
CREATE OR REPLACE FUNCTION exporter() RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller := reader();
BEGIN
    PERFORM refuse('FORBIDDEN', 'only the owner may export') WHERE who.role <> 'owner';
    RETURN who;
END $$;

-- The lines of an export. The function is stable, so all its statements share the caller's one snapshot.
CREATE OR REPLACE FUNCTION public.board_export(board text DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET timezone = 'UTC' SET bytea_output = 'hex' SET extra_float_digits = 1 AS $$
DECLARE
    who caller := exporter();
    t record_type;
    written bigint;
    records bigint := 0;
BEGIN
    IF board IS NOT NULL THEN
        board := (find_board(who, board)).slug;
    END IF;
    RETURN NEXT format('{"format": "board-export", "version": %s}', export_version());
    FOR t IN SELECT * FROM record_types() LOOP
        RETURN QUERY EXECUTE format(
            $q$SELECT '{"type": "%s", "data": ' || (to_jsonb(r) - $2)::text || '}' FROM %s r WHERE (%s) AND %s ORDER BY %s$q$,
            t.name, t.source,
            CASE WHEN board IS NULL THEN 'true'
                WHEN t.scope IS NOT NULL THEN t.scope
                WHEN t.card_column IS NULL THEN 'true'
                ELSE format('r.%I IN (SELECT c.id FROM cards c WHERE c.board_slug = $1)', t.card_column) END,
            CASE t.name WHEN 'event' THEN 'r.kind <> ALL (transfer_events())' ELSE 'true' END,
            (SELECT string_agg(format('r.%I', c.name), ', ') FROM record_columns(t) c WHERE c.is_key))
        USING board, t.left_out;
        GET DIAGNOSTICS written = ROW_COUNT;
        records := records + written;
    END LOOP;
    RETURN NEXT format('{"type": "end", "data": {"records": %s}}', records);
END $$;

-- Sets an export aside in parts of whole lines, for a client that reads it in several requests.
CREATE OR REPLACE FUNCTION public.board_export_create(
    board text DEFAULT NULL, idempotency_key text DEFAULT NULL, OUT transfer text, OUT parts int)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := exporter();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('export_create', board));
    line text;
    lines text[] := '{}';
    size bigint := 0;
BEGIN
    IF answer IS NOT NULL THEN
        transfer := answer ->> 0;
        parts := answer -> 1;
        RETURN;
    END IF;
    transfer := gen_random_uuid();
    parts := 0;
    FOR line IN SELECT * FROM board_export(board) LOOP
        IF size > 1000000 THEN
            INSERT INTO transfer_parts VALUES (transfer, parts, array_to_string(lines, E'\n') || E'\n');
            parts := parts + 1;
            lines := '{}';
            size := 0;
        END IF;
        lines := lines || line;
        size := size + octet_length(line);
    END LOOP;
    INSERT INTO transfer_parts VALUES (transfer, parts, array_to_string(lines, E'\n') || E'\n');
    parts := parts + 1;
    PERFORM remember(who, idempotency_key, jsonb_build_array(transfer, parts));
END $$;

CREATE OR REPLACE FUNCTION public.board_export_part(transfer text, part int) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    content text;
BEGIN
    PERFORM exporter();
    SELECT p.text INTO content FROM transfer_parts p WHERE p.transfer = transfer AND p.part = part;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('the transfer %s has no part %s; start the export again', quoted(transfer), part));
    END IF;
    RETURN content;
END $$;

-- Drops the parts of an export that was read, or of an import that was given up. The sweep does so after a day.
CREATE OR REPLACE FUNCTION public.board_transfer_discard(transfer text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM exporter();
    DELETE FROM transfer_parts p WHERE p.transfer = transfer;
    RETURN FOUND;
END $$;

-- Readies a restored backup to take the place of a database whose feed had reached head. Cursors go on from there,
-- so that no follower skips what happens next. Returns a new token of the owner's, unless secret still is one.
CREATE OR REPLACE FUNCTION take_over(head bigint, secret text) RETURNS text
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    head := greatest(head, publish());
    INSERT INTO card_events (cursor, board_slug, kind)
    SELECT head + row_number() OVER (ORDER BY b.slug), b.slug, 'board_restored' FROM boards b;
    IF (caller_of(secret)).role = 'owner' THEN
        RETURN NULL;
    END IF;
    secret := new_secret('bt_');
    INSERT INTO board_tokens (member, label, secret_hash)
    SELECT a.name, 'restore', hashed(secret) FROM org_agents a WHERE a.role = 'owner' AND NOT a.disabled ORDER BY a.id LIMIT 1;
    RETURN CASE WHEN FOUND THEN secret END;
END $$;
