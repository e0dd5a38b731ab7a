-- Bearer tokens.

CREATE OR REPLACE FUNCTION public.board_authenticate(OUT member_id bigint, OUT name text, OUT role text, OUT run_id bigint)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := current_caller();
    stale timestamptz := now() - interval '30 seconds';
BEGIN
    PERFORM note_presence(who.name, false);
    IF who.token_id IS NOT NULL THEN
        UPDATE board_tokens t SET last_seen_at = now() WHERE t.id = (
            SELECT s.id FROM board_tokens s WHERE s.id = who.token_id AND coalesce(s.last_seen_at < stale, true)
            FOR NO KEY UPDATE SKIP LOCKED);
    ELSIF who.session_id IS NOT NULL THEN
        UPDATE sessions t SET last_seen_at = now() WHERE t.id = (
            SELECT s.id FROM sessions s WHERE s.id = who.session_id AND s.last_seen_at < stale
            FOR NO KEY UPDATE SKIP LOCKED);
    END IF;
    name := who.name;
    member_id := who.id;
    role := who.role;
    run_id := who.run_id;
END $$;
COMMENT ON FUNCTION public.board_authenticate IS 'Checks the credential at the door, and notes that it was used.';

CREATE OR REPLACE FUNCTION public.board_token_create(
    member text, label text DEFAULT NULL, expires_at timestamptz DEFAULT NULL, read_only boolean DEFAULT NULL,
    OUT id bigint, OUT secret text, OUT token_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM owner_writer('create a token');
    IF checked_time('expires_at: the expiry', expires_at) <= now() THEN
        PERFORM refuse('INVALID', format('the expiry must be after now, %s', utc(now())), 'expires_at');
    END IF;
    secret := new_secret('bt_');
    INSERT INTO board_tokens AS t (member, label, secret_hash, expires_at, read_only)
    VALUES ((find_member('member', member)).name, optional_text('label', label, 200), hashed(secret), expires_at,
        coalesce(read_only, false))
    RETURNING t.id, to_jsonb(t) - 'secret_hash' INTO id, token_row;
END $$;
COMMENT ON FUNCTION public.board_token_create IS 'Makes a bearer token, whose secret is shown only in this answer.';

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
COMMENT ON FUNCTION public.board_token_revoke IS 'Ends a token at once, with its streams and the runs that it claimed.';
