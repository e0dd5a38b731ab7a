-- The checks that arguments go through.

-- Blank text becomes null.
CREATE OR REPLACE FUNCTION optional_text(field text, value text, max int) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF length(value) > max THEN
        PERFORM refuse_value(field, format('is %s characters long; shorten it to %s', length(value), max));
    END IF;
    RETURN CASE WHEN value ~ '[^\s\u00a0\u200b\u3000]' THEN value END;
END $$;

CREATE OR REPLACE FUNCTION required_text(field text, value text, max int) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF optional_text(field, value, max) IS NULL THEN
        PERFORM refuse_value(field, 'must not be blank');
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
        PERFORM refuse_value(field, format('%s is not one of: %s', quoted(value), listed(choices)));
    END IF;
    RETURN word;
END $$;

CREATE OR REPLACE FUNCTION checked_slug(field text, value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value IS NULL OR value !~ '^[a-z0-9][a-z0-9_-]*$' OR length(value) > 64 THEN
        PERFORM refuse_value(field, format('%s must be 1 to 64 of a-z, 0-9, - and _, starting with a letter or digit',
            quoted(value)));
    END IF;
    RETURN value;
END $$;

-- The name of a member, a runtime or a capability, which is kept in lower case.
CREATE OR REPLACE FUNCTION checked_name(field text, value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value IS NULL OR value !~ '^[A-Za-z0-9][A-Za-z0-9._-]*$' OR length(value) > 64 THEN
        PERFORM refuse_value(field, format('%s must be 1 to 64 of a-z, 0-9, ., - and _, starting with a letter or digit',
            quoted(value)));
    END IF;
    RETURN lower(value COLLATE "C");
END $$;

-- The name of a column or a label.
CREATE OR REPLACE FUNCTION checked_caption(field text, value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    value := required_text(field, btrim(value), 50);
    IF value ~ '[\u0001-\u001f\u007f-\u009f,]' OR value = '*' THEN
        PERFORM refuse_value(field, format('%s must be one line with no comma, and not just *', quoted(value)));
    END IF;
    RETURN normalize(value, NFC);
END $$;

CREATE OR REPLACE FUNCTION checked_range(field text, value anyelement, low numeric, high numeric) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value::numeric NOT BETWEEN low AND high THEN
        PERFORM refuse_value(field, format('is %s; it must be from %s to %s', value, low, high));
    END IF;
    RETURN value;
END $$;

CREATE OR REPLACE FUNCTION checked_time(field text, value timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value NOT BETWEEN '1970-01-01Z' AND '9000-01-01Z' THEN
        PERFORM refuse_value(field, 'must be a time between the years 1970 and 9000');
    END IF;
    RETURN value;
END $$;

-- Only a place's name will do: PostgreSQL reads "+02:00" as two hours west, and "IST" has three meanings.
CREATE OR REPLACE FUNCTION checked_zone(zone text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF zone !~* '^(UTC|GMT|[a-z]+(/[a-z_-]+)+|Etc/GMT[+-]\d+)$'
        AND NOT (length(zone) > 3 AND zone IN (SELECT z.name FROM pg_timezone_names z))
    THEN
        RAISE invalid_parameter_value;
    END IF;
    PERFORM now() AT TIME ZONE zone;
    RETURN coalesce(zone, 'UTC');
EXCEPTION WHEN invalid_parameter_value THEN
    PERFORM refuse_value('time zone', format('%s is unknown; give a name such as Europe/Berlin, or UTC', quoted(zone)));
END $$;

-- The fields that an update is to empty, named in snake_case or camelCase.
CREATE OR REPLACE FUNCTION checked_clear(clear text[], choices text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    fields text[] := ARRAY(SELECT lower(regexp_replace(f, '([a-z])([A-Z])', '\1_\2', 'g')) FROM unnest(clear) f);
BEGIN
    IF NOT fields <@ choices THEN
        PERFORM refuse('INVALID', format('clear has %s, but may name only: %s',
            quoted(array_to_string(clear, ', ')), listed(choices)), 'clear');
    END IF;
    RETURN fields;
END $$;

-- A JSON object with only the given keys, less its nulls.
CREATE OR REPLACE FUNCTION checked_object(field text, value jsonb, keys text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF jsonb_typeof(value) <> 'object' THEN
        PERFORM refuse_value(field, format('must be an object with any of: %s', listed(keys)));
    END IF;
    IF value - keys <> '{}' THEN
        PERFORM refuse_value(field, format('has the unknown key %s; it may have: %s',
            quoted((SELECT min(k) FROM jsonb_object_keys(value - keys) k)), listed(keys)));
    END IF;
    RETURN jsonb_strip_nulls(value);
END $$;

-- A JSON list. Null is an empty one.
CREATE OR REPLACE FUNCTION checked_list(field text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF jsonb_typeof(value) NOT IN ('array', 'null') THEN
        PERFORM refuse_value(field, 'must be a list');
    END IF;
    RETURN coalesce(nullif(value, 'null'), '[]');
END $$;

-- The column that an argument sets.
CREATE OR REPLACE FUNCTION column_for(argument text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN argument IN ('board', 'team', 'project', 'feature') THEN argument || '_slug'
        WHEN argument = 'work' THEN 'work_type' ELSE argument END
$$;

-- The fields that "clear" names, as the nulls to lay over a row.
CREATE OR REPLACE FUNCTION cleared_fields(clear text[], choices text[]) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_object_agg(column_for(f), NULL::text), '{}') FROM unnest(checked_clear(clear, choices)) f
$$;

-- The names of the fields that differ between two versions of a row.
CREATE OR REPLACE FUNCTION changed_fields(old anyelement, new anyelement) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT n.key FROM jsonb_each(to_jsonb(new)) n JOIN jsonb_each(to_jsonb(old)) o USING (key)
        WHERE n.value <> o.value ORDER BY n.key)
$$;

-- The number in an id such as member:12, or null if the value is no id of that kind. No name has a colon.
CREATE OR REPLACE FUNCTION id_in(kind text, value text) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN starts_with(value, kind || ':') THEN substring(value FROM ':(\d{1,18})$')::bigint END
$$;
