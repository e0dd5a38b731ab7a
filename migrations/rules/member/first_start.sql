-- The first start.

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

-- Makes a new token for the owner, for whoever owns the database. Null if there is no owner yet.
CREATE OR REPLACE FUNCTION new_owner_token(label text) RETURNS text
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    secret text := new_secret('bt_');
BEGIN
    INSERT INTO board_tokens (member, label, secret_hash)
    SELECT a.name, $1, hashed(secret) FROM org_agents a WHERE a.role = 'owner' AND NOT a.disabled ORDER BY a.id LIMIT 1;
    RETURN CASE WHEN FOUND THEN secret END;
END $$;
