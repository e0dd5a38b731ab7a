-- A person's own account: sign-in links, devices and password.

CREATE OR REPLACE FUNCTION public.board_login_link_create(member text DEFAULT NULL, OUT path text, OUT expires_at timestamptz)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := person_writer('make a sign-in link');
    secret text := new_secret('bl_');
BEGIN
    member := (find_member('member', coalesce(member, who.name))).name;
    IF member <> who.name THEN
        PERFORM owner_writer('make a sign-in link for someone else');
    END IF;
    IF NOT may_sign_in(member) THEN
        PERFORM refuse('INVALID',
            format('only a person who is not disabled can sign in, and %s is not one; an agent uses a token', member),
            'member');
    END IF;
    DELETE FROM login_links l WHERE l.member = member AND l.expires_at < now();
    path := '/login#' || secret;
    expires_at := now() + interval '15 minutes';
    -- A browser's link for its own person proves no more than that browser does.
    INSERT INTO login_links VALUES (hashed(secret), member, expires_at, who.session_id IS NULL OR member <> who.name);
END $$;
COMMENT ON FUNCTION public.board_login_link_create IS 'Makes a sign-in link that works once, for 15 minutes.';

CREATE OR REPLACE FUNCTION public.board_account() RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT account_of(who) FROM reader() who
$$;
COMMENT ON FUNCTION public.board_account IS 'Whether the caller has a password, and the browsers signed in as them.';

-- Ends a session of the caller's: by default the one that is calling, which "own" then reports.
CREATE OR REPLACE FUNCTION public.board_sign_out(device bigint DEFAULT NULL, OUT account jsonb, OUT own boolean)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := person_writer('sign out');
BEGIN
    device := coalesce(device, who.session_id);
    IF device IS NULL THEN
        PERFORM refuse('INVALID', 'a token has no session to end; name a device, or revoke the token');
    END IF;
    DELETE FROM sessions s WHERE s.id = device AND s.member = who.name;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no device %s', device));
    END IF;
    account := account_of(who);
    own := device IS NOT DISTINCT FROM who.session_id;
END $$;
COMMENT ON FUNCTION public.board_sign_out IS 'Ends this browser''s session, or another of the caller''s devices.';

-- Holds a TOTP secret for the caller until board_password_set confirms it, and returns their name.
CREATE OR REPLACE FUNCTION public.board_totp_enrol(secret text) RETURNS text
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := person_writer('enrol an authenticator');
BEGIN
    IF secret IS NULL OR secret !~ '^[A-Z2-7]{32}$' THEN
        PERFORM refuse('INVALID', 'a TOTP secret is 32 characters of base 32');
    END IF;
    INSERT INTO accounts (member, pending_secret) VALUES (who.name, secret)
    ON CONFLICT (member) DO UPDATE SET pending_secret = secret;
    RETURN who.name;
END $$;
COMMENT ON FUNCTION public.board_totp_enrol IS 'Holds a TOTP secret for the caller until board_password_set confirms it.';

CREATE OR REPLACE FUNCTION public.board_totp_pending() RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := person_writer('set a password');
    secret text := (SELECT a.pending_secret FROM accounts a WHERE a.member = who.name);
BEGIN
    IF secret IS NULL THEN
        PERFORM refuse('INVALID', 'a password needs an authenticator: call totpEnrol first');
    END IF;
    RETURN secret;
END $$;
COMMENT ON FUNCTION public.board_totp_pending IS 'The TOTP secret that the caller has yet to confirm.';

-- Sets the caller's password and confirms their pending secret. Whoever knew the old ones is signed out.
CREATE OR REPLACE FUNCTION public.board_password_set(password_hash text, totp_secret text, totp_step bigint) RETURNS jsonb
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := person_writer('set a password');
BEGIN
    PERFORM refuse('FORBIDDEN', 'give your present password, or sign in with a new link from `board login-link` or the owner',
        'present_password')
    WHERE needs_present_password(who);
    UPDATE accounts a
    SET password_hash = required_text('password_hash', password_hash, 200), totp_secret = totp_secret,
        totp_step = coalesce(totp_step, 0), pending_secret = NULL
    WHERE a.member = who.name AND a.pending_secret = totp_secret;
    IF NOT FOUND THEN
        PERFORM refuse('CONFLICT', 'another authenticator has been enrolled since; begin again with totpEnrol');
    END IF;
    DELETE FROM sessions s WHERE s.member = who.name AND s.id IS DISTINCT FROM who.session_id;
    DELETE FROM login_links l WHERE l.member = who.name;
    RETURN account_of(who);
END $$;
COMMENT ON FUNCTION public.board_password_set IS 'Sets the caller''s password hash, and confirms their pending TOTP secret.';
