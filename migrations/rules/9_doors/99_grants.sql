-- What the client roles may touch, worked out from the catalog so that nothing new is left open by mistake:
-- they read each table that has a policy, and call the public board_* functions and those that policies use.

DO $$
DECLARE
    t regclass;
    f record;
BEGIN
    FOR t IN
        SELECT DISTINCT p.polrelid FROM pg_policy p JOIN pg_class c ON c.oid = p.polrelid
        WHERE c.relnamespace = 'public'::regnamespace AND p.xmin = pg_current_xact_id()::xid
    LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t);
        EXECUTE format('REVOKE ALL ON %s FROM PUBLIC, board_agent, sb_org', t);
        EXECUTE format('GRANT SELECT ON %s TO board_agent, sb_org', t);
    END LOOP;

    FOR f IN
        SELECT p.oid::regprocedure AS signature, p.pronamespace = 'public'::regnamespace OR p.proname LIKE 'policy\_%' AS callable
        FROM pg_proc p
        WHERE p.pronamespace = 'board_private'::regnamespace
            OR p.pronamespace = 'public'::regnamespace AND p.proname ~ '^(board_|org_me$)' AND p.xmin = pg_current_xact_id()::xid
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', f.signature);
        IF f.callable THEN
            EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO board_agent, sb_org', f.signature);
        END IF;
    END LOOP;
END $$;

REVOKE SELECT ON board_tokens FROM board_agent, sb_org;
GRANT SELECT (id, member, label, read_only, created_at, last_seen_at, expires_at, revoked_at) ON board_tokens
TO board_agent, sb_org;

REVOKE ALL ON SCHEMA board_private FROM PUBLIC, board_agent, sb_org;
GRANT USAGE ON SCHEMA public TO board_agent, sb_org;
