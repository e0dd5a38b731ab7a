-- Browser sessions, and the two ways to start one.
--
-- PostgreSQL has neither Argon2 nor SHA-1, so the server checks a password and a code itself, between
-- sign_in_begin and sign_in_finish. Those are private: a client role that could call them could be anyone.

CREATE OR REPLACE FUNCTION may_sign_in(member text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM org_agents a WHERE a.name = member AND a.runtime = 'human' AND NOT a.disabled)
$$;

-- A browser sends a cookie to every port of a host. So the pages also give a key, which they keep where only their own origin
-- reads it. The credential is then the cookie's secret, which begins "bs_k", followed by that key.
CREATE OR REPLACE FUNCTION start_session(member text, user_agent text, key text, vouched boolean,
    OUT secret text, OUT expires_at timestamptz)
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    secret := new_secret(CASE WHEN key <> '' THEN 'bs_k' ELSE 'bs_' END);
    expires_at := now() + interval '30 days';
    INSERT INTO sessions (member, secret_hash, user_agent, expires_at, vouched_until)
    VALUES (member, hashed(concat(secret, key)), nullif(left(user_agent, 300), ''), expires_at,
        CASE WHEN vouched THEN now() + interval '15 minutes' END);
END $$;

CREATE OR REPLACE FUNCTION sign_in_with_link(link text, user_agent text, key text DEFAULT NULL,
    OUT secret text, OUT expires_at timestamptz)
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    member text;
    vouched boolean;
BEGIN
    DELETE FROM login_links l WHERE l.secret_hash = hashed(link) AND l.expires_at > now()
    RETURNING l.member, l.vouches INTO member, vouched;
    IF NOT may_sign_in(member) THEN
        PERFORM refuse('UNAUTHENTICATED', 'this link has been used or has expired; make another with `board login-link`');
    END IF;
    SELECT * INTO secret, expires_at FROM start_session(member, user_agent, key, vouched);
END $$;

-- Counts a try as failed before it is checked, so that tries made side by side gain nothing. Past the free ones,
-- each must wait twice as long as the last.
CREATE OR REPLACE FUNCTION count_sign_in_attempt(subject text, free int) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    tried sign_in_failures;
    wait numeric;
BEGIN
    INSERT INTO sign_in_failures AS f (subject_hash) VALUES (hashed(subject))
    ON CONFLICT (subject_hash) DO UPDATE SET failures = f.failures RETURNING * INTO tried;
    wait := least(15 * 2 ^ least(tried.failures - free, 6), 900) - extract(epoch FROM now() - tried.last_at);
    IF tried.failures >= free AND wait > 0 THEN
        PERFORM refuse('RATE_LIMITED', format('too many failed sign-ins; try again in %s seconds, or use a sign-in link', ceil(wait)));
    END IF;
    UPDATE sign_in_failures f SET failures = f.failures + 1, last_at = now() WHERE f.subject_hash = tried.subject_hash;
END $$;

-- What to check a try against: nulls, for a name that cannot sign in. Commit before checking.
CREATE OR REPLACE FUNCTION sign_in_begin(name text, address text, OUT password_hash text, OUT totp_secret text)
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    name := lower(btrim(name));
    DELETE FROM sign_in_failures f WHERE f.last_at < now() - interval '1 day';
    PERFORM count_sign_in_attempt('address ' || address, 20);
    PERFORM count_sign_in_attempt('name ' || name, 5);
    SELECT a.password_hash, a.totp_secret INTO password_hash, totp_secret
    FROM accounts a WHERE a.member = name AND may_sign_in(name);
END $$;

-- Starts a session for a try that matched this password hash, with the code of this step. A stronger hash replaces it.
CREATE OR REPLACE FUNCTION sign_in_finish(
    name text, address text, password_hash text, totp_step bigint, user_agent text, key text DEFAULT NULL,
    stronger_hash text DEFAULT NULL,
    OUT secret text, OUT expires_at timestamptz)
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    name := lower(btrim(name));
    UPDATE accounts a SET totp_step = totp_step, password_hash = coalesce(nullif(stronger_hash, ''), password_hash)
    WHERE a.member = name AND a.password_hash = password_hash AND a.totp_step < totp_step;
    IF NOT FOUND THEN
        PERFORM refuse('UNAUTHENTICATED', 'that code has been used; wait for the next one');
    END IF;
    UPDATE sign_in_failures f SET failures = f.failures - 1 WHERE f.subject_hash = hashed('address ' || address);
    DELETE FROM sign_in_failures f WHERE f.subject_hash = hashed('name ' || name);
    SELECT * INTO secret, expires_at FROM start_session(name, user_agent, key, false);
END $$;

-- After sign_in_begin: the holder of this session has given their present password.
CREATE OR REPLACE FUNCTION vouch_for_session(secret text) RETURNS boolean
LANGUAGE sql VOLATILE SET search_path FROM CURRENT AS $$
    DELETE FROM sign_in_failures f WHERE f.subject_hash = hashed('name ' || (caller_of(secret)).name);
    UPDATE sessions s SET vouched_until = now() + interval '10 seconds' WHERE s.secret_hash = hashed(secret);
    SELECT true
$$;

-- Whether the caller must give their password to change it. Otherwise anyone at a signed-in browser could take the account.
CREATE OR REPLACE FUNCTION needs_present_password(who caller) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM sessions s JOIN accounts a ON a.member = s.member
        WHERE s.id = who.session_id AND a.password_hash IS NOT NULL AND NOT coalesce(s.vouched_until > now(), false))
$$;

CREATE OR REPLACE FUNCTION account_of(who caller) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'has_password', EXISTS (SELECT FROM accounts a WHERE a.member = who.name AND a.password_hash IS NOT NULL),
        'needs_present_password', needs_present_password(who),
        'devices', ARRAY(
            SELECT to_jsonb(s) - '{member,secret_hash,vouched_until}'::text[]
                || jsonb_build_object('current', s.id IS NOT DISTINCT FROM who.session_id)
            FROM sessions s WHERE s.member = who.name AND s.expires_at > now()
            ORDER BY s.last_seen_at DESC, s.id DESC))
$$;
