-- Refusals. store/fault maps each SQLSTATE to the other doors.
--
-- How to read the rules: a function named public.* is part of the API, and any other is private. Under
-- "#variable_conflict use_variable" a bare name is an argument or a variable, and a column always has its table's alias.
-- Functions over sets turn off sequential scans and custom plans. Without that, the planner would plan again for every
-- array, and would keep a plan that it made while the table was small.

-- The field is the argument at fault, if one is. It goes out as the error's column name.
CREATE OR REPLACE FUNCTION refuse(code text, message text, field text DEFAULT '') RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = message, DETAIL = code, COLUMN = field, ERRCODE = CASE code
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

-- Refuses a value. The field is an argument's name, with spaces for underscores if that reads better, or the name and
-- the words for it: 'lease_minutes: the lease in minutes'. The message is those words, and then the problem.
CREATE OR REPLACE FUNCTION refuse_value(field text, problem text, code text DEFAULT 'INVALID') RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse(code, regexp_replace(field, '^\w+: ', '') || ' ' || problem, replace(split_part(field, ': ', 1), ' ', '_'))
$$;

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

CREATE OR REPLACE FUNCTION require_unused(what text, name text, taken boolean) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', format('there is already a %s %s; choose another name', what, quoted(name)),
        CASE WHEN what IN ('member', 'column', 'label') THEN 'name' ELSE 'slug' END)
    WHERE taken
$$;

CREATE OR REPLACE FUNCTION require_version(what text, version int, expected int) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', format('%s was changed after you read it, so nothing was done; read it again', what), 'expected_version')
    WHERE expected <> version
$$;
