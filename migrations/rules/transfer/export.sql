-- Exports, and the parts in which a file travels.

CREATE OR REPLACE FUNCTION public.board_export(board text DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET timezone = 'UTC' SET bytea_output = 'hex' SET extra_float_digits = 1 AS $$
DECLARE
    who caller := export_reader();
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
COMMENT ON FUNCTION public.board_export IS
    'The lines of an export. The function is stable, so all its statements share the caller''s one snapshot.';

-- Sets an export aside in parts of whole lines, for a client that reads it in several requests.
CREATE OR REPLACE FUNCTION public.board_export_create(
    board text DEFAULT NULL, idempotency_key text DEFAULT NULL, OUT transfer text, OUT parts int)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := export_reader();
    answer jsonb := answer_if_repeated(who, idempotency_key, jsonb_build_array('export_create', board));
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
    PERFORM save_answer(who, idempotency_key, jsonb_build_array(transfer, parts));
END $$;
COMMENT ON FUNCTION public.board_export_create IS
    'Sets aside an export of everything but secrets, from one snapshot, to be read with exportPart.';

CREATE OR REPLACE FUNCTION public.board_export_part(transfer text, part int) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    content text;
BEGIN
    PERFORM export_reader();
    SELECT p.text INTO content FROM transfer_parts p WHERE p.transfer = transfer AND p.part = part;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('the transfer %s has no part %s; start the export again', quoted(transfer), part));
    END IF;
    RETURN content;
END $$;
COMMENT ON FUNCTION public.board_export_part IS 'One part of an export that board_export_create set aside.';

-- Drops the parts of an export that was read, or of an import that was given up. The sweep does so after a day.
CREATE OR REPLACE FUNCTION public.board_transfer_discard(transfer text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM export_reader();
    DELETE FROM transfer_parts p WHERE p.transfer = transfer;
    RETURN FOUND;
END $$;
COMMENT ON FUNCTION public.board_transfer_discard IS
    'Drops the parts of an export or of an unfinished import, which otherwise go after a day.';
