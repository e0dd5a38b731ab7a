-- Changes to a member that reach its runs.

-- Ends these runs' tokens, takes away those that are open, and lets their cards settle.
CREATE OR REPLACE FUNCTION revoke_runs(who caller, runs bigint[], why text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    r card_runs;
BEGIN
    FOR c IN
        SELECT * FROM cards s WHERE s.id IN (SELECT o.card_id FROM card_runs o WHERE o.id = ANY (runs) AND o.finished_at IS NULL)
        ORDER BY s.id FOR NO KEY UPDATE
    LOOP
        r := open_run(c.id);
        CONTINUE WHEN NOT coalesce(r.id = ANY (runs), false);
        PERFORM cancel_run(c, why);
        PERFORM settle(c, who.name, 'released', jsonb_build_object('run', r.id, 'outcome', 'cancelled', 'summary', why));
    END LOOP;
    DELETE FROM run_tokens k WHERE k.run_id = ANY (runs);
END $$;

CREATE OR REPLACE FUNCTION member_update(
    who caller, fields jsonb, member text, name text DEFAULT NULL, runtime text DEFAULT NULL, role text DEFAULT NULL,
    team text DEFAULT NULL, max_runs int DEFAULT NULL, capabilities text[] DEFAULT NULL, repos text[] DEFAULT NULL,
    lease_minutes int DEFAULT NULL, disabled boolean DEFAULT NULL, clear text[] DEFAULT NULL, expected_version int DEFAULT NULL
) RETURNS org_agents
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    was org_agents;
    a org_agents;
    renamed boolean;
BEGIN
    PERFORM require_owner(who, 'change a member');
    was := find_member('member', member, 'NOT_FOUND');
    fields := cleared_fields(clear, '{team,max_runs,lease_minutes}') || jsonb_strip_nulls(fields);
    a := checked_member(jsonb_populate_record(was, fields));
    renamed := rename_thing('member', 'org_agents', 'name', was.id, was.name, a.name);
    IF who.id = was.id THEN
        who.name := a.name;
    END IF;

    PERFORM take_lock('roster');
    a := checked_member(jsonb_populate_record(find_member('member', a.name), fields));
    -- Version 1 left a disabled member's credentials in place, so they also go when one is enabled.
    IF a.disabled OR was.disabled THEN
        UPDATE board_tokens t SET revoked_at = now() WHERE t.member = a.name AND t.revoked_at IS NULL;
        DELETE FROM sessions s WHERE s.member = a.name;
        DELETE FROM login_links l WHERE l.member = a.name;
    END IF;
    IF a.disabled THEN
        PERFORM revoke_runs(who, ARRAY(SELECT r.id FROM card_runs r WHERE r.finished_at IS NULL AND a.name IN (r.agent, r.claimed_by)),
            format('%s was disabled', a.name));
    END IF;
    PERFORM lock_version('the member ' || was.name, 'org_agents', a.id, expected_version, renamed);
    UPDATE org_agents s SET runtime = a.runtime, role = a.role, team_slug = a.team_slug, max_runs = a.max_runs,
        capabilities = a.capabilities, repos = a.repos, lease_minutes = a.lease_minutes, disabled = a.disabled
    WHERE s.id = a.id RETURNING * INTO a;
    IF NOT EXISTS (SELECT FROM org_agents s WHERE s.role = 'owner' AND NOT s.disabled) THEN
        PERFORM refuse('CONFLICT', format('%s is the only owner; make another owner first', was.name));
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION set_member_pause(who caller, member text, pause boolean, until timestamptz)
RETURNS org_agents
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents;
BEGIN
    a := find_member('member', member, 'NOT_FOUND');
    IF NOT manages_member(who, a.name) THEN
        PERFORM refuse('FORBIDDEN', format('only a person, dispatch or its team''s lead may pause or resume %s', a.name));
    ELSIF checked_time('until', until) <= now() THEN
        PERFORM refuse('INVALID', format('until must be after now, %s', utc(now())), 'until');
    END IF;
    UPDATE org_agents s SET paused = pause AND until IS NULL, paused_until = until, pause_reason = NULL
    WHERE s.name = a.name RETURNING * INTO a;
    PERFORM clear_stop(who, a.name), note_pause(a.name, NULL);
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION member_pause(who caller, member text, until timestamptz DEFAULT NULL) RETURNS org_agents
LANGUAGE sql VOLATILE AS $$
    SELECT set_member_pause(who, member, true, until)
$$;

CREATE OR REPLACE FUNCTION member_resume(who caller, member text) RETURNS org_agents
LANGUAGE sql VOLATILE AS $$
    SELECT set_member_pause(who, member, false, NULL)
$$;
