-- Idempotency keys, and the one door that every keyed write goes through.

-- The answer to an earlier call with this key, or null if this call is the first. While the first is still in
-- flight, a repeat waits here on its row.
CREATE OR REPLACE FUNCTION saved_answer(who caller, idempotency_key text, request jsonb) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    earlier idempotency;
BEGIN
    IF idempotency_key IS NULL THEN
        RETURN NULL;
    END IF;
    INSERT INTO idempotency AS i (member_id, key, fingerprint)
    VALUES (who.id, required_text('idempotency key', idempotency_key, 200), hashed(request::text))
    ON CONFLICT (member_id, key) DO UPDATE SET fingerprint = excluded.fingerprint, answer = NULL, created_at = now()
        WHERE i.created_at < now() - interval '24 hours';
    IF FOUND THEN
        RETURN NULL;
    END IF;
    SELECT * INTO earlier FROM idempotency i WHERE i.member_id = who.id AND i.key = idempotency_key;
    IF earlier.fingerprint <> hashed(request::text) THEN
        PERFORM refuse('CONFLICT', format('the idempotency key %s was used for a different request; use a new key',
            quoted(idempotency_key)), 'idempotency_key');
    ELSIF earlier.answer = '{"erased": true}' THEN
        PERFORM refuse('CONFLICT', 'this request was carried out, but its answer was erased with something that was removed');
    END IF;
    RETURN earlier.answer;
END $$;

-- What a fingerprint gains for the arguments that a function got after its release: nothing, unless one is given.
CREATE OR REPLACE FUNCTION later_arguments(arguments jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(nullif(jsonb_strip_nulls(arguments), '{}'), '[]')
$$;

-- A null answer frees the key again. One that may hold a card's text notes whose, so that a removal can find it.
CREATE OR REPLACE FUNCTION save_answer(who caller, idempotency_key text, result jsonb, has_text boolean DEFAULT true) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF idempotency_key IS NOT NULL AND result IS NOT NULL THEN
        UPDATE idempotency i SET answer = result, about = CASE WHEN has_text THEN coalesce(result ->> 'card_id',
            CASE WHEN starts_with(result ->> 'id', 't_') THEN result ->> 'id' WHEN result::text ~ 't_[0-9a-f]{6}' THEN '*' END) END
        WHERE i.member_id = who.id AND i.key = idempotency_key;
    ELSIF idempotency_key IS NOT NULL THEN
        DELETE FROM idempotency i WHERE i.member_id = who.id AND i.key = idempotency_key;
    END IF;
END $$;

-- Makes public.board_VERB, the door to the rule VERB(who, ...). It has the rule's arguments and an idempotency key:
-- it finds the caller, answers a repeat with the saved answer, and otherwise calls the rule.
--
-- A rule whose second argument is "fields" gets all the others in it too, as an object keyed by their columns.
--
--   key_after  the last argument of the verb's first release. Later ones follow the key, so no call by position breaks
--   request    what tells a repeat from another request, where that is not simply the verb with those arguments
--   reporting  as for writer()
--   undoable   for a write that card_undo can take back: the cards that it names, as an array
CREATE OR REPLACE FUNCTION add_write(
    verb text, description text, key_after text DEFAULT NULL, request text DEFAULT NULL, reporting boolean DEFAULT false,
    undoable text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql VOLATILE AS $make$
DECLARE
    rule pg_proc := (SELECT p FROM pg_proc p WHERE p.oid = ('board_private.' || verb)::regproc);
    result regtype := rule.prorettype;
    takes_fields boolean := coalesce(rule.proargnames[2] = 'fields', false);
    key_place int := coalesce(array_position(rule.proargnames, key_after), rule.pronargs);
    arguments record;
BEGIN
    SELECT string_agg(a.declared, ', ') FILTER (WHERE a.n <= key_place) || ', idempotency_key text DEFAULT NULL'
            || coalesce(', ' || string_agg(a.declared, ', ') FILTER (WHERE a.n > key_place), '') AS declared,
        string_agg(quote_ident(a.name), ', ') AS passed,
        string_agg(format('%L, %I', column_for(a.name), a.name), ', ') AS fields,
        string_agg(quote_ident(a.name), ', ') FILTER (WHERE a.n <= key_place) AS first,
        string_agg(format('%L, %I', a.name, a.name), ', ') FILTER (WHERE a.n > key_place) AS later
    INTO arguments
    FROM (
        SELECT n, rule.proargnames[n] AS name, format('%I %s%s', rule.proargnames[n], rule.proargtypes[n - 1]::regtype,
            CASE WHEN n > rule.pronargs - rule.pronargdefaults THEN ' DEFAULT NULL' END) AS declared
        FROM generate_series(2 + takes_fields::int, rule.pronargs) n ORDER BY n) a;

    EXECUTE format($door$
CREATE OR REPLACE FUNCTION public.board_%1$s(%2$s) RETURNS %3$s
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(%4$L);
    fields jsonb := %5$s;
    saved jsonb := CASE WHEN idempotency_key IS NOT NULL THEN saved_answer(who, idempotency_key, %6$s) END;
    returned %3$s;%11$s
BEGIN
    IF saved IS NOT NULL THEN
        RETURN %7$s;
    END IF;
    %12$sreturned := %1$s(who, %8$s);%13$s
    IF idempotency_key IS NOT NULL THEN
        PERFORM save_answer(who, idempotency_key, to_jsonb(returned));
    END IF;
    RETURN returned;
END $$;
COMMENT ON FUNCTION public.board_%1$s(%9$s) IS %10$L$door$,
        verb, arguments.declared, result, reporting,
        CASE WHEN takes_fields THEN format('jsonb_build_object(%s)', arguments.fields) ELSE 'NULL' END,
        concat(coalesce(request, format('jsonb_build_array(%L, %s)', verb, arguments.first)),
            ' || later_arguments(jsonb_build_object(' || arguments.later || '))'),
        CASE result WHEN 'jsonb'::regtype THEN 'saved' WHEN 'text'::regtype THEN $$saved #>> '{}'$$
            ELSE format('jsonb_populate_record(NULL::%s, saved)', result) END,
        concat(CASE WHEN takes_fields THEN 'fields, ' END, arguments.passed),
        replace(arguments.declared, ' DEFAULT NULL', ''), description,
        CASE WHEN undoable IS NOT NULL THEN E'\n    earlier jsonb;' END,
        'earlier := cards_before_write(who, ' || undoable || E');\n    ',
        CASE WHEN undoable IS NOT NULL THEN E'\n    PERFORM save_undo(who, earlier);' END);
END $make$;
