-- Refusals, and the checks that arguments go through.
--
-- How to read these files: a function named public.* is part of the API and runs as its definer; any other is
-- private. Under "#variable_conflict use_variable" a bare name is an argument or a variable, and a column always
-- has its table's alias. store/fault maps each SQLSTATE to the other doors.

CREATE OR REPLACE FUNCTION refuse(code text, message text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = message, DETAIL = code, ERRCODE = CASE code
        WHEN 'INVALID'         THEN 'KB400'
        WHEN 'UNAUTHENTICATED' THEN 'KB401'
        WHEN 'FORBIDDEN'       THEN 'KB403'
        WHEN 'NOT_FOUND'       THEN 'KB404'
        WHEN 'CONFLICT'        THEN 'KB409'
        WHEN 'LEASE_LOST'      THEN 'KB410'
        WHEN 'TOO_LARGE'       THEN 'KB413'
        WHEN 'CYCLE'           THEN 'KB420'
        WHEN 'RUN_REQUIRED'    THEN 'KB421'
        WHEN 'RATE_LIMITED'    THEN 'KB429'
        WHEN 'UNAVAILABLE'     THEN 'KB503'
    END;
END $$;

-- What a caller typed, short enough to repeat in a message.
CREATE OR REPLACE FUNCTION quoted(value text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce(to_json(CASE WHEN length(value) > 80 THEN left(value, 80) || '…' ELSE value END)::text, '""')
$$;

CREATE OR REPLACE FUNCTION listed(choices text[]) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN coalesce(cardinality(choices), 0) = 0 THEN 'none'
        ELSE array_to_string(choices[1:20], ', ') || CASE WHEN cardinality(choices) > 20 THEN ', …' ELSE '' END END
$$;

-- Keeps the beginning and the end of a long text within max characters, and marks the cut.
CREATE OR REPLACE FUNCTION clip(value text, max int) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN length(value) > max
        THEN left(value, max / 2 - 20)
            || format(E'\n[… %s characters cut …]\n', length(value) - 2 * (max / 2 - 20))
            || right(value, max / 2 - 20)
        ELSE value END
$$;

CREATE OR REPLACE FUNCTION utc(at timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"')
$$;

-- Blank text becomes null.
CREATE OR REPLACE FUNCTION optional_text(field text, value text, max int) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF length(value) > max THEN
        PERFORM refuse('INVALID', format('%s is %s characters long; shorten it to %s', field, length(value), max));
    END IF;
    RETURN CASE WHEN value ~ '[^\s\u00a0\u200b\u3000]' THEN value END;
END $$;

CREATE OR REPLACE FUNCTION required_text(field text, value text, max int) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF optional_text(field, value, max) IS NULL THEN
        PERFORM refuse('INVALID', format('%s must not be blank', field));
    END IF;
    RETURN value;
END $$;

-- One of a fixed set of words, in any letter case and with _ for -. Null passes.
CREATE OR REPLACE FUNCTION checked_word(field text, value text, choices text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    word text := replace(lower(btrim(value)), '_', '-');
BEGIN
    IF word <> ALL (choices) THEN
        PERFORM refuse('INVALID', format('%s %s is not one of: %s', field, quoted(value), listed(choices)));
    END IF;
    RETURN word;
END $$;

CREATE OR REPLACE FUNCTION checked_slug(field text, value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value IS NULL OR value !~ '^[a-z0-9][a-z0-9_-]*$' OR length(value) > 64 THEN
        PERFORM refuse('INVALID', format('%s %s must be 1 to 64 of a-z, 0-9, - and _, starting with a letter or digit',
            field, quoted(value)));
    END IF;
    RETURN value;
END $$;

-- The name of a member, a runtime or a capability, which is kept in lower case.
CREATE OR REPLACE FUNCTION checked_name(field text, value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value IS NULL OR value !~ '^[A-Za-z0-9][A-Za-z0-9._-]*$' OR length(value) > 64 THEN
        PERFORM refuse('INVALID', format('%s %s must be 1 to 64 of a-z, 0-9, ., - and _, starting with a letter or digit',
            field, quoted(value)));
    END IF;
    RETURN lower(value COLLATE "C");
END $$;

CREATE OR REPLACE FUNCTION checked_range(field text, value anyelement, low numeric, high numeric) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value::numeric NOT BETWEEN low AND high THEN
        PERFORM refuse('INVALID', format('%s is %s; it must be from %s to %s', field, value, low, high));
    END IF;
    RETURN value;
END $$;

CREATE OR REPLACE FUNCTION checked_time(field text, value timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value NOT BETWEEN '1970-01-01Z' AND '9000-01-01Z' THEN
        PERFORM refuse('INVALID', format('%s must be a time between the years 1970 and 9000', field));
    END IF;
    RETURN value;
END $$;

-- The fields that an update is to empty, named in snake_case or camelCase.
CREATE OR REPLACE FUNCTION checked_clear(clear text[], choices text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    fields text[] := ARRAY(SELECT lower(regexp_replace(f, '([a-z])([A-Z])', '\1_\2', 'g')) FROM unnest(clear) f);
BEGIN
    IF NOT fields <@ choices THEN
        PERFORM refuse('INVALID', format('clear has %s, but may name only: %s',
            quoted(array_to_string(clear, ', ')), listed(choices)));
    END IF;
    RETURN fields;
END $$;

-- A JSON object with only the given keys, less its nulls.
CREATE OR REPLACE FUNCTION checked_object(field text, value jsonb, keys text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF jsonb_typeof(value) <> 'object' THEN
        PERFORM refuse('INVALID', format('%s must be an object with any of: %s', field, listed(keys)));
    END IF;
    IF value - keys <> '{}' THEN
        PERFORM refuse('INVALID', format('%s has the unknown key %s; it may have: %s',
            field, quoted((SELECT min(k) FROM jsonb_object_keys(value - keys) k)), listed(keys)));
    END IF;
    RETURN jsonb_strip_nulls(value);
END $$;

-- A JSON list. Null is an empty one.
CREATE OR REPLACE FUNCTION checked_list(field text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF jsonb_typeof(value) NOT IN ('array', 'null') THEN
        PERFORM refuse('INVALID', format('%s must be a list', field));
    END IF;
    RETURN coalesce(nullif(value, 'null'), '[]');
END $$;

CREATE OR REPLACE FUNCTION checked_contract(contract jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    key text;
    value jsonb;
BEGIN
    IF contract IS NULL OR contract IN ('null', '{}') THEN
        RETURN '{}';
    END IF;
    contract := checked_object('contract', contract, '{objective,returns,budget,scope,verification}');
    PERFORM optional_text('contract', contract::text, 20000);
    FOR key, value IN SELECT * FROM jsonb_each(contract - 'budget') LOOP
        IF key IN ('objective', 'verification') AND jsonb_typeof(value) <> 'string' THEN
            PERFORM refuse('INVALID', format('contract.%s must be text', key));
        ELSIF key IN ('returns', 'scope')
            AND (jsonb_typeof(value) <> 'array' OR value @? 'strict $[*] ? (@.type() != "string")') THEN
            PERFORM refuse('INVALID', format('contract.%s must be a list of texts', key));
        END IF;
    END LOOP;
    FOR key, value IN
        SELECT * FROM jsonb_each(checked_object('contract.budget', contract -> 'budget', '{turns,tokens,minutes,wakes}'))
    LOOP
        IF value::text !~ '^-?\d+$' THEN
            PERFORM refuse('INVALID', format('contract.budget.%s is %s; it must be a whole number', key, value));
        END IF;
        PERFORM checked_range('contract.budget.' || key, value::numeric, 1, CASE key WHEN 'tokens' THEN 1e15 ELSE 1e9 END);
    END LOOP;
    RETURN contract;
END $$;

CREATE OR REPLACE FUNCTION checked_model(value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value !~ '^[A-Za-z0-9][][A-Za-z0-9._:/@-]*$' OR length(value) > 200 THEN
        PERFORM refuse('INVALID', format('model %s must be up to 200 letters, digits and . _ : / @ [ ] -, '
            'starting with a letter or digit', quoted(value)));
    END IF;
    RETURN value;
END $$;
