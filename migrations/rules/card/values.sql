-- The checks of a card's larger values.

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
            PERFORM refuse('INVALID', format('contract.%s must be text', key), 'contract.' || key);
        ELSIF key IN ('returns', 'scope')
            AND (jsonb_typeof(value) <> 'array' OR value @? 'strict $[*] ? (@.type() != "string")') THEN
            PERFORM refuse('INVALID', format('contract.%s must be a list of texts', key), 'contract.' || key);
        END IF;
    END LOOP;
    FOR key, value IN
        SELECT * FROM jsonb_each(checked_object('contract.budget', contract -> 'budget', '{turns,tokens,minutes,wakes,usd}'))
    LOOP
        IF jsonb_typeof(value) <> 'number' OR key <> 'usd' AND value::text !~ '^-?\d+$' THEN
            PERFORM refuse('INVALID', format('contract.budget.%s is %s; it must be a %s', key, value,
                CASE key WHEN 'usd' THEN 'number' ELSE 'whole number' END),
                'contract.budget.' || key);
        END IF;
        PERFORM checked_range('contract.budget.' || key, value::numeric, CASE key WHEN 'usd' THEN 0.01 ELSE 1 END,
            CASE key WHEN 'tokens' THEN 1e15 ELSE 1e9 END);
    END LOOP;
    RETURN contract;
END $$;

CREATE OR REPLACE FUNCTION checked_model(value text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value !~ '^[A-Za-z0-9][][A-Za-z0-9._:/@-]*$' OR length(value) > 200 THEN
        PERFORM refuse('INVALID', format('model %s must be up to 200 letters, digits and . _ : / @ [ ] -, '
            'starting with a letter or digit', quoted(value)), 'model');
    END IF;
    RETURN value;
END $$;

-- Lays a patch over ext, key by key, so that clients with keys of their own never undo each other. Null removes a key.
CREATE OR REPLACE FUNCTION patched_ext(ext jsonb, patch jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF jsonb_typeof(patch) IS DISTINCT FROM 'object' THEN
        PERFORM refuse('INVALID', 'ext must be a JSON object', 'ext');
    END IF;
    ext := (coalesce(ext, '{}') || patch) - ARRAY(SELECT p.key FROM jsonb_each(patch) p WHERE p.value = 'null');
    IF octet_length(ext::text) > 16384 THEN
        PERFORM refuse('INVALID', format('ext would be %s bytes; it may be at most 16 KB', octet_length(ext::text)), 'ext');
    END IF;
    RETURN nullif(ext, '{}');
END $$;
