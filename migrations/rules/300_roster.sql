-- Teams and members.

CREATE OR REPLACE FUNCTION require_unused(what text, name text, taken boolean) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', format('there is already a %s %s; choose another name', what, quoted(name))) WHERE taken
$$;

CREATE OR REPLACE FUNCTION public.board_team_create(slug text, name text, idempotency_key text DEFAULT NULL) RETURNS teams
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := owner_writer('create a team');
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('team_create', slug, name));
    t teams;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::teams, answer);
    END IF;
    INSERT INTO teams (slug, name) VALUES (checked_slug('slug', slug), required_text('name', name, 200))
    ON CONFLICT DO NOTHING RETURNING * INTO t;
    PERFORM require_unused('team', slug, NOT FOUND);
    RETURN remember(who, idempotency_key, t);
END $$;

CREATE OR REPLACE FUNCTION public.board_team_update(
    team text, slug text DEFAULT NULL, name text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS teams
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := owner_writer('change a team');
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('team_update', team, slug, name));
    t teams;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::teams, answer);
    END IF;
    team := (find_team(team, 'NOT_FOUND')).slug;
    PERFORM require_unused('team', slug, EXISTS (SELECT FROM teams s WHERE s.slug = slug AND s.slug <> team));
    UPDATE teams s SET slug = checked_slug('slug', coalesce(slug, team)), name = required_text('name', coalesce(name, s.name), 200)
    WHERE s.slug = team RETURNING * INTO t;
    UPDATE card_events e SET team_slug = t.slug WHERE t.slug <> team AND e.team_slug = team;
    RETURN remember(who, idempotency_key, t);
END $$;

CREATE OR REPLACE FUNCTION public.board_team_delete(team text, idempotency_key text DEFAULT NULL) RETURNS teams
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := owner_writer('delete a team');
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('team_delete', team));
    t teams;
    users text[];
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::teams, answer);
    END IF;
    t := find_team(team, 'NOT_FOUND');
    users := ARRAY(SELECT 'member ' || a.name FROM org_agents a WHERE a.team_slug = t.slug
        UNION ALL SELECT 'board ' || b.slug FROM boards b WHERE b.team_slug = t.slug);
    IF users <> '{}' THEN
        PERFORM refuse('CONFLICT', format('the team %s still has: %s; move them out first', t.slug, listed(users)));
    END IF;
    DELETE FROM teams s WHERE s.slug = t.slug;
    -- No team has the empty slug, so only the owner still sees the events of the team's deleted boards.
    UPDATE card_events e SET team_slug = '' WHERE e.team_slug = t.slug;
    RETURN remember(who, idempotency_key, t);
END $$;

CREATE OR REPLACE FUNCTION checked_member(a org_agents) RETURNS org_agents
LANGUAGE plpgsql STABLE AS $$
BEGIN
    a.name := checked_name('name', a.name);
    a.runtime := checked_name('runtime', a.runtime);
    a.role := checked_word('role', coalesce(a.role, 'member'), '{owner,dispatch,lead,member}');
    a.team_slug := CASE WHEN a.team_slug IS NOT NULL THEN (find_team(a.team_slug)).slug END;
    a.capabilities := ARRAY(SELECT DISTINCT checked_name('a capability', s) FROM unnest(a.capabilities) s ORDER BY 1);
    a.repos := ARRAY(SELECT DISTINCT required_text('a repo', s, 200) FROM unnest(a.repos) s ORDER BY 1);
    PERFORM checked_range('the most runs at once', a.max_runs, 1, 100000),
        checked_range('the lease in minutes', a.lease_minutes, 0, 525600);
    IF a.role = 'owner' AND a.runtime <> 'human' THEN
        PERFORM refuse('INVALID', 'an owner is a person: its runtime must be human');
    ELSIF a.role = 'dispatch' AND a.runtime = 'human' THEN
        PERFORM refuse('INVALID', 'dispatch is a role for bots: its runtime cannot be human');
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION public.board_member_create(
    name text, runtime text, role text DEFAULT NULL, team text DEFAULT NULL, max_runs int DEFAULT NULL,
    capabilities text[] DEFAULT NULL, repos text[] DEFAULT NULL, lease_minutes int DEFAULT NULL,
    idempotency_key text DEFAULT NULL
) RETURNS org_agents
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := owner_writer('add a member');
    fields jsonb := jsonb_strip_nulls(jsonb_build_object('name', name, 'runtime', runtime, 'role', role, 'team_slug', team,
        'max_runs', max_runs, 'capabilities', capabilities, 'repos', repos, 'lease_minutes', lease_minutes));
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('member_create', fields));
    a org_agents;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::org_agents, answer);
    END IF;
    a := checked_member(jsonb_populate_record(a, fields));
    INSERT INTO org_agents (name, runtime, role, team_slug, max_runs, capabilities, repos, lease_minutes)
    VALUES (a.name, a.runtime, a.role, a.team_slug, a.max_runs, a.capabilities, a.repos, a.lease_minutes)
    ON CONFLICT DO NOTHING RETURNING * INTO a;
    PERFORM require_unused('member', name, NOT FOUND);
    RETURN remember(who, idempotency_key, a);
END $$;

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

CREATE OR REPLACE FUNCTION public.board_member_update(
    member text, name text DEFAULT NULL, runtime text DEFAULT NULL, role text DEFAULT NULL, team text DEFAULT NULL,
    max_runs int DEFAULT NULL, capabilities text[] DEFAULT NULL, repos text[] DEFAULT NULL,
    lease_minutes int DEFAULT NULL, disabled boolean DEFAULT NULL, clear text[] DEFAULT NULL,
    idempotency_key text DEFAULT NULL
) RETURNS org_agents
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := owner_writer('change a member');
    fields jsonb := jsonb_strip_nulls(jsonb_build_object('name', name, 'runtime', runtime, 'role', role, 'team_slug', team,
        'max_runs', max_runs, 'capabilities', capabilities, 'repos', repos, 'lease_minutes', lease_minutes, 'disabled', disabled));
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('member_update', member, fields, clear));
    a org_agents;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::org_agents, answer);
    END IF;
    PERFORM take_lock('roster');
    a := find_member('member', member, 'NOT_FOUND');
    member := a.name;
    a := checked_member(jsonb_populate_record(a, emptied(clear, '{team,max_runs,lease_minutes}') || fields));
    PERFORM require_unused('member', a.name, EXISTS (SELECT FROM org_agents s WHERE s.name = a.name AND s.name <> member));
    IF a.disabled THEN
        PERFORM revoke_runs(who, ARRAY(SELECT r.id FROM card_runs r WHERE r.finished_at IS NULL AND member IN (r.agent, r.claimed_by)),
            format('%s was disabled', member));
    END IF;
    UPDATE org_agents s SET name = a.name, runtime = a.runtime, role = a.role, team_slug = a.team_slug, max_runs = a.max_runs,
        capabilities = a.capabilities, repos = a.repos, lease_minutes = a.lease_minutes, disabled = a.disabled
    WHERE s.name = member;
    IF NOT EXISTS (SELECT FROM org_agents s WHERE s.role = 'owner' AND NOT s.disabled) THEN
        PERFORM refuse('CONFLICT', format('%s is the only owner; make another owner first', member));
    END IF;
    IF a.name <> member THEN
        UPDATE card_events e SET actor = a.name WHERE e.actor = member;
        UPDATE idempotency i SET member = a.name WHERE i.member = member;
        who.name := CASE who.name WHEN member THEN a.name ELSE who.name END;
    END IF;
    RETURN remember(who, idempotency_key, a);
END $$;

-- The fields that "clear" names, as the nulls to lay over a row.
CREATE OR REPLACE FUNCTION emptied(clear text[], choices text[]) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_object_agg(CASE f WHEN 'team' THEN 'team_slug' ELSE f END, NULL::text), '{}')
    FROM unnest(checked_clear(clear, choices)) f
$$;

CREATE OR REPLACE FUNCTION set_member_pause(member text, pause boolean, until timestamptz, idempotency_key text)
RETURNS org_agents
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('member_pause', member, pause, until));
    a org_agents;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::org_agents, answer);
    END IF;
    a := find_member('member', member, 'NOT_FOUND');
    IF NOT manages_member(who, a.name) THEN
        PERFORM refuse('FORBIDDEN', format('only a person, dispatch or its team''s lead may pause or resume %s', a.name));
    ELSIF checked_time('until', until) <= now() THEN
        PERFORM refuse('INVALID', format('until must be after now, %s', utc(now())));
    END IF;
    UPDATE org_agents s SET paused = pause AND until IS NULL, paused_until = until, pause_reason = NULL
    WHERE s.name = a.name RETURNING * INTO a;
    PERFORM clear_stop(who, a.name);
    RETURN remember(who, idempotency_key, a);
END $$;

CREATE OR REPLACE FUNCTION public.board_member_pause(
    member text, until timestamptz DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS org_agents
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT set_member_pause(member, true, until, idempotency_key)
$$;

CREATE OR REPLACE FUNCTION public.board_member_resume(member text, idempotency_key text DEFAULT NULL) RETURNS org_agents
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT set_member_pause(member, false, NULL, idempotency_key)
$$;
