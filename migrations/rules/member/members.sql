-- Members, and whether each can take work.

-- The code is NOT_FOUND for the thing that a verb acts on, and INVALID for a value in one of its fields.
CREATE OR REPLACE FUNCTION find_member(field text, member text, code text DEFAULT 'INVALID') RETURNS org_agents
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents;
BEGIN
    SELECT * INTO a FROM org_agents s WHERE s.name = lower(btrim(member));
    IF NOT FOUND THEN
        SELECT * INTO a FROM org_agents s WHERE s.id = id_in('member', member);
    END IF;
    IF NOT FOUND THEN
        PERFORM refuse_value(field, format('%s is not on the roster; the members are: %s', quoted(member),
            listed(ARRAY(SELECT s.name FROM org_agents s WHERE NOT s.disabled ORDER BY s.name))), code);
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION manages_member(who caller, member text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF who.is_person THEN
        RETURN true;
    END IF;
    RETURN member IS DISTINCT FROM who.name AND (who.role = 'dispatch' OR who.role = 'lead'
        AND EXISTS (SELECT FROM org_agents a WHERE a.name = member AND a.team_slug = who.team_slug));
END $$;

-- The agents whose wakeups the caller reads and dismisses: itself and those it manages.
CREATE OR REPLACE FUNCTION self_and_managed(who caller) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT a.name FROM org_agents a WHERE NOT who.run_closed AND (a.name = who.name OR manages_member(who, a.name)))
$$;

-- Refuses unless the caller may assign work to this member.
CREATE OR REPLACE FUNCTION require_giving(who caller, a org_agents) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT (who.is_person OR a.name = who.name
        OR who.role = 'dispatch' AND a.runtime <> 'human'
        OR who.role = 'lead' AND coalesce(a.team_slug = who.team_slug, false)) THEN
        PERFORM refuse('FORBIDDEN', format('%s may not give work to %s: %s', who.name, a.name, CASE who.role
            WHEN 'dispatch' THEN 'dispatch gives only to bots'
            WHEN 'lead' THEN 'a lead gives only to its own team'
            ELSE 'a member gives only to itself' END || '; give it to any, leave it unassigned, or ask a person'), 'assignee');
    END IF;
END $$;

CREATE OR REPLACE FUNCTION is_paused(a org_agents) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT a.paused OR coalesce(a.paused_until > now(), false)
$$;

-- "starting" are the runs that the caller is about to open.
CREATE OR REPLACE FUNCTION is_full(a org_agents, starting int DEFAULT 0) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF a.max_runs IS NULL THEN
        RETURN false;
    END IF;
    RETURN starting + (SELECT count(*) FROM card_runs r WHERE r.agent = a.name AND r.finished_at IS NULL) >= a.max_runs;
END $$;

CREATE OR REPLACE FUNCTION absence_limit() RETURNS interval
LANGUAGE sql IMMUTABLE AS $$
    SELECT interval '5 minutes'
$$;

CREATE OR REPLACE FUNCTION has_open_run(a org_agents) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM card_runs r WHERE r.agent = a.name AND r.finished_at IS NULL)
$$;

-- Whether a lane agent has no run open, and neither it nor a dispatcher of its runtime asked for work lately.
CREATE OR REPLACE FUNCTION is_absent(a org_agents, within interval DEFAULT absence_limit()) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN is_lane(a.runtime)
        AND NOT coalesce(a.asked_at > now() - within, false)
        AND NOT has_open_run(a)
        AND NOT EXISTS (SELECT FROM org_agents d WHERE d.role = 'dispatch' AND d.runtime = a.runtime AND d.asked_at > now() - within);
END $$;

CREATE OR REPLACE FUNCTION checked_member(a org_agents) RETURNS org_agents
LANGUAGE plpgsql STABLE AS $$
BEGIN
    a.name := checked_name('name', a.name);
    PERFORM refuse('INVALID', 'the name any stands for any agent; choose another', 'name') WHERE means_any_agent(a.name);
    a.runtime := checked_name('runtime', a.runtime);
    a.role := checked_word('role', coalesce(a.role, 'member'), '{owner,dispatch,lead,member}');
    a.team_slug := CASE WHEN a.team_slug IS NOT NULL THEN (find_team(a.team_slug)).slug END;
    a.capabilities := ARRAY(SELECT DISTINCT checked_name('capabilities: a capability', s) FROM unnest(a.capabilities) s ORDER BY 1);
    a.repos := ARRAY(SELECT DISTINCT required_text('repos: a repo', s, 200) FROM unnest(a.repos) s ORDER BY 1);
    PERFORM checked_range('max_runs: the most runs at once', a.max_runs, 1, 100000),
        checked_range('lease_minutes: the lease in minutes', a.lease_minutes, 0, 525600);
    IF a.role = 'owner' AND a.runtime <> 'human' THEN
        PERFORM refuse('INVALID', 'an owner is a person: its runtime must be human', 'runtime');
    ELSIF a.role = 'dispatch' AND a.runtime = 'human' THEN
        PERFORM refuse('INVALID', 'dispatch is a role for bots: its runtime cannot be human', 'runtime');
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION member_create(
    who caller, fields jsonb, name text, runtime text, role text DEFAULT NULL, team text DEFAULT NULL, max_runs int DEFAULT NULL,
    capabilities text[] DEFAULT NULL, repos text[] DEFAULT NULL, lease_minutes int DEFAULT NULL
) RETURNS org_agents
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    a org_agents;
BEGIN
    PERFORM require_owner(who, 'add a member');
    a := checked_member(jsonb_populate_record(a, fields));
    INSERT INTO org_agents (name, runtime, role, team_slug, max_runs, capabilities, repos, lease_minutes)
    VALUES (a.name, a.runtime, a.role, a.team_slug, a.max_runs, a.capabilities, a.repos, a.lease_minutes)
    ON CONFLICT DO NOTHING RETURNING * INTO a;
    PERFORM require_unused('member', name, NOT FOUND);
    RETURN a;
END $$;
SELECT add_write('member_create', 'Adds a person or a bot to the roster.');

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
    PERFORM take_lock('roster');
    was := find_member('member', member, 'NOT_FOUND');
    fields := cleared_fields(clear, '{team,max_runs,lease_minutes}') || jsonb_strip_nulls(fields);
    a := checked_member(jsonb_populate_record(was, fields));
    renamed := rename_row('member', 'org_agents', 'name', was.id, was.name, a.name, expected_version);
    IF who.id = was.id THEN
        who.name := a.name;
    END IF;

    a := checked_member(jsonb_populate_record(find_member('member', a.name), fields));
    IF a.disabled THEN
        UPDATE board_tokens t SET revoked_at = now() WHERE t.member = a.name AND t.revoked_at IS NULL;
        DELETE FROM sessions s WHERE s.member = a.name;
        DELETE FROM login_links l WHERE l.member = a.name;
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
SELECT add_write('member_update', 'Changes, renames or disables a member.');
