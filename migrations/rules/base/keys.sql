-- Idempotency keys, and the one door that every keyed write goes through.

-- The answer to an earlier call with this key, or null if this call is the first. While the first is still in
-- flight, a repeat waits here on its row. A caller that already knows what to save passes it, and needs no save_answer.
CREATE OR REPLACE FUNCTION answer_if_repeated(who caller, idempotency_key text, request jsonb, known_answer jsonb DEFAULT NULL)
RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    earlier idempotency;
BEGIN
    IF idempotency_key IS NULL THEN
        RETURN NULL;
    END IF;
    INSERT INTO idempotency (member_id, key, fingerprint, answer)
    VALUES (who.id, required_text('idempotency key', idempotency_key, 200), hashed(request::text), known_answer)
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN NULL;
    END IF;
    DELETE FROM idempotency i WHERE i.member_id = who.id AND i.key = idempotency_key AND i.created_at < now() - interval '24 hours';
    SELECT * INTO earlier FROM idempotency i WHERE i.member_id = who.id AND i.key = idempotency_key;
    IF NOT FOUND THEN
        RETURN answer_if_repeated(who, idempotency_key, request, known_answer);
    ELSIF earlier.fingerprint <> hashed(request::text) THEN
        PERFORM refuse('CONFLICT', format('the idempotency key %s was used for a different request; use a new key',
            quoted(idempotency_key)), 'idempotency_key');
    ELSIF earlier.answer = '{"erased": true}' THEN
        PERFORM refuse('CONFLICT', 'this request was carried out, but its answer was erased with something that was removed');
    END IF;
    RETURN earlier.answer;
END $$;

-- A null answer frees the key again. One that may hold a card's text notes whose, so that a removal can find it.
CREATE OR REPLACE FUNCTION save_answer(who caller, idempotency_key text, result jsonb, has_text boolean DEFAULT true) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    card text;
BEGIN
    IF idempotency_key IS NULL THEN
        RETURN;
    ELSIF result IS NULL THEN
        DELETE FROM idempotency i WHERE i.member_id = who.id AND i.key = idempotency_key;
        RETURN;
    ELSIF has_text THEN
        card := CASE
            WHEN result ->> 'card_id' IS NOT NULL THEN result ->> 'card_id'
            WHEN starts_with(result ->> 'id', 't_') THEN result ->> 'id'
            WHEN result::text ~ 't_[0-9a-f]{6}' THEN '*' END;
    END IF;
    UPDATE idempotency i SET answer = result, about = card WHERE i.member_id = who.id AND i.key = idempotency_key;
END $$;

-- Makes public.board_VERB out of the rule VERB(who, ...). It has the rule's arguments, and then an idempotency key. It finds
-- the caller, answers a repeat with the saved answer, and otherwise calls the rule. migrations/signatures.txt lists the results.
--
-- A rule whose second argument is "fields" gets all the others in it too, as an object keyed by their columns.
--
--   reporting  as for writer()
--   undoable   for a write that card_undo can take back: the cards that it names, as an array
CREATE OR REPLACE FUNCTION add_write(verb text, description text, reporting boolean DEFAULT false, undoable text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql VOLATILE AS $make$
DECLARE
    rule pg_proc := (SELECT p FROM pg_proc p WHERE p.oid = ('board_private.' || verb)::regproc);
    result regtype := rule.prorettype;
    takes_fields boolean := coalesce(rule.proargnames[2] = 'fields', false);
    arguments record;
    call text;
BEGIN
    SELECT string_agg(format('%I %s%s', a.name, a.type, CASE WHEN a.optional THEN ' DEFAULT NULL' END), ', ') AS declared,
        string_agg(a.type::text, ', ') AS types,
        string_agg(quote_ident(a.name), ', ') AS passed,
        string_agg(format(CASE a.type WHEN 'bytea'::regtype THEN 'sha256(%I)' ELSE '%I' END, a.name), ', ') AS request,
        string_agg(format('%L, %I', column_for(a.name), a.name), ', ') AS fields
    INTO arguments
    FROM (
        SELECT rule.proargnames[n] AS name, rule.proargtypes[n - 1]::regtype AS type,
            n > rule.pronargs - rule.pronargdefaults AS optional
        FROM generate_series(2 + takes_fields::int, rule.pronargs) n ORDER BY n) a;

    call := format('returned := %s(who, %s%s);', verb,
        CASE WHEN takes_fields THEN format('jsonb_build_object(%s), ', arguments.fields) END, arguments.passed);
    IF undoable IS NOT NULL THEN
        call := format(E'earlier := cards_before_write(who, %s);\n    %s\n    PERFORM save_undo(who, earlier);', undoable, call);
    END IF;

    EXECUTE format($door$
CREATE OR REPLACE FUNCTION public.board_%1$s(%2$s, idempotency_key text DEFAULT NULL) RETURNS %3$s
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(%4$L);
    saved jsonb := CASE WHEN idempotency_key IS NOT NULL
        THEN answer_if_repeated(who, idempotency_key, jsonb_build_array(%1$L, %5$s)) END;
    earlier jsonb;
    returned %3$s;
BEGIN
    IF saved IS NOT NULL THEN
        RETURN %6$s;
    END IF;
    %7$s
    IF idempotency_key IS NOT NULL THEN
        PERFORM save_answer(who, idempotency_key, to_jsonb(returned));
    END IF;
    RETURN returned;
END $$;
$door$,
        verb, arguments.declared, result, reporting, arguments.request,
        CASE result
            WHEN 'jsonb'::regtype THEN 'saved'
            WHEN 'text'::regtype THEN $$saved #>> '{}'$$
            ELSE format('jsonb_populate_record(NULL::%s, saved)', result) END,
        call);
    EXECUTE format('COMMENT ON FUNCTION public.board_%s(%s, text) IS %L', verb, arguments.types, description);
END $make$;
