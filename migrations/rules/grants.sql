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

-- Default privileges may have given more, to a client's login or to a role that the client roles are in. Row security does not
-- stop TRUNCATE, and does not cover what is private.
DO $$
DECLARE
    g record;
BEGIN
    FOR g IN
        SELECT DISTINCT c.oid::regclass AS source, c.relnamespace = 'public'::regnamespace AND c.relkind = 'r' AS is_read,
            CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee,
            a.grantee = 0 OR EXISTS (
                SELECT FROM unnest('{board_agent,sb_org}'::text[]) client
                WHERE pg_has_role(client, a.grantee, 'MEMBER') OR pg_has_role(a.grantee, client, 'MEMBER')) AS is_client
        FROM pg_class c, aclexplode(c.relacl) a
        WHERE a.grantee <> c.relowner AND (c.relnamespace = 'board_private'::regnamespace OR c.oid IN (
            SELECT p.polrelid FROM pg_policy p WHERE p.xmin = pg_current_xact_id()::xid
            UNION ALL SELECT d.objid
                FROM pg_depend d JOIN pg_policy p ON p.polrelid = d.refobjid AND p.xmin = pg_current_xact_id()::xid
            WHERE d.classid = 'pg_class'::regclass
            UNION ALL SELECT 'card_position'::regclass))
    LOOP
        IF g.is_read THEN
            EXECUTE format('REVOKE TRUNCATE, TRIGGER, REFERENCES ON %s FROM %s', g.source, g.grantee);
        ELSIF g.is_client THEN
            EXECUTE format('REVOKE ALL ON %s FROM %s', g.source, g.grantee);
        END IF;
    END LOOP;
END $$;
