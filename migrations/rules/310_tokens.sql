-- Bearer tokens, and the first start.

CREATE OR REPLACE FUNCTION public.board_token_create(
    member text, label text DEFAULT NULL, expires_at timestamptz DEFAULT NULL, read_only boolean DEFAULT NULL,
    OUT id bigint, OUT secret text, OUT token_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM owner_writer('create a token');
    IF checked_time('the expiry', expires_at) <= now() THEN
        PERFORM refuse('INVALID', format('the expiry must be after now, %s', utc(now())));
    END IF;
    secret := new_secret('bt_');
    INSERT INTO board_tokens AS t (member, label, secret_hash, expires_at, read_only)
    VALUES ((find_member('member', member)).name, optional_text('label', label, 200), hashed(secret), expires_at,
        coalesce(read_only, false))
    RETURNING t.id, to_jsonb(t) - 'secret_hash' INTO id, token_row;
END $$;

CREATE OR REPLACE FUNCTION public.board_token_revoke(id bigint, OUT revoked_at timestamptz, OUT token_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
BEGIN
    IF who.run_id IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', 'a run token cannot revoke a token');
    END IF;
    UPDATE board_tokens t SET revoked_at = coalesce(t.revoked_at, now())
    WHERE t.id = id AND (who.role = 'owner' OR t.member = who.name)
    RETURNING t.revoked_at, to_jsonb(t) - 'secret_hash' INTO revoked_at, token_row;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no token %s', id));
    END IF;
    PERFORM revoke_runs(who, ARRAY(SELECT k.run_id FROM run_tokens k WHERE k.token_id = id), 'the token that claimed it was revoked');
END $$;

-- On an empty roster, creates the owner and the board main, and returns the owner's token. Otherwise returns null.
CREATE OR REPLACE FUNCTION bootstrap(owner text) RETURNS text
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    secret text := new_secret('bt_');
BEGIN
    PERFORM take_lock('roster');
    IF EXISTS (SELECT FROM org_agents) THEN
        RETURN NULL;
    END IF;
    owner := checked_name('the owner''s name', owner);
    INSERT INTO org_agents (name, runtime, role) VALUES (owner, 'human', 'owner');
    INSERT INTO board_tokens (member, label, secret_hash) VALUES (owner, 'first start', hashed(secret));
    INSERT INTO boards (slug, name) VALUES ('main', 'Main');
    RETURN secret;
END $$;

-- Keeps the server's default lease where a claim from SQL finds it too.
CREATE OR REPLACE FUNCTION set_default_lease(minutes int) RETURNS int
LANGUAGE sql VOLATILE SET search_path FROM CURRENT AS $$
    UPDATE settings SET lease_minutes = checked_range('the default lease in minutes', minutes, 0, 525600) RETURNING lease_minutes
$$;
