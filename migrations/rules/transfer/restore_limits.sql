-- A restore keeps the limits that were set since the backup: lower roles, teams, caps and stopped recurring cards.
-- Throughout, "names" gives what each thing of the replaced database is called here, by its kind and its name there.

-- Asked of the database that is replaced.
CREATE OR REPLACE FUNCTION limits_to_carry() RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'teams', ARRAY(SELECT to_jsonb(t) FROM teams t),
        'members', ARRAY(SELECT to_jsonb(a) FROM org_agents a),
        'boards', ARRAY(SELECT to_jsonb(b) FROM boards b),
        'projects', ARRAY(SELECT to_jsonb(p) FROM projects p),
        'features', ARRAY(SELECT to_jsonb(f) FROM features f),
        'caps', ARRAY(SELECT to_jsonb(k) FROM caps k),
        'running_schedules', ARRAY(SELECT s.id::text FROM schedules s WHERE NOT s.paused),
        'purged', ARRAY(SELECT to_jsonb(p) FROM purged_cards p))
$$;

-- Adds the teams that were made since the backup, and returns their names. One whose slug is taken gets a suffix.
CREATE OR REPLACE FUNCTION add_later_teams(facts jsonb, names jsonb) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    t teams;
    added jsonb := '{}';
    free_slug text;
BEGIN
    FOR t IN SELECT * FROM jsonb_populate_recordset(NULL::teams, facts -> 'teams') s WHERE NOT names ? ('team ' || s.slug) LOOP
        free_slug := concat(t.slug, (SELECT '-' || left(md5(random()::text), 4) FROM teams s WHERE s.slug = t.slug));
        INSERT INTO teams (slug, name) VALUES (free_slug, t.name);
        added := added || jsonb_build_object('team ' || t.slug, free_slug);
    END LOOP;
    RETURN added;
END $$;

-- Adds the members, boards, projects and features that the backup lacks and that have spend or a cap, so that both keep
-- their names. Such a member has the lowest role and no credential. Returns "names" with them.
CREATE OR REPLACE FUNCTION add_later_spenders(facts jsonb, names jsonb) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    later jsonb := (
        SELECT coalesce(jsonb_object_agg(t.kind || ' ' || t.name, t.name), '{}')
        FROM (
            SELECT DISTINCT * FROM jsonb_to_recordset((facts -> 'spending') || (facts -> 'caps'))
                x (agent text, board_slug text, project_slug text, feature_slug text)) s,
            LATERAL (VALUES ('member', s.agent), ('board', s.board_slug), ('project', s.project_slug),
                ('feature', s.project_slug || '/' || s.feature_slug)) t (kind, name)
        WHERE NOT names ? (t.kind || ' ' || t.name));
BEGIN
    names := names || later;
    INSERT INTO org_agents (name, runtime, team_slug, capabilities, repos, max_runs, lease_minutes, disabled)
    SELECT a.name, a.runtime, names ->> ('team ' || a.team_slug), a.capabilities, a.repos, a.max_runs, a.lease_minutes, a.disabled
    FROM jsonb_populate_recordset(NULL::org_agents, facts -> 'members') a WHERE later ? ('member ' || a.name) ON CONFLICT DO NOTHING;
    INSERT INTO boards (slug, name, team_slug) SELECT b.slug, b.name, names ->> ('team ' || b.team_slug)
    FROM jsonb_populate_recordset(NULL::boards, facts -> 'boards') b WHERE later ? ('board ' || b.slug) ON CONFLICT DO NOTHING;
    INSERT INTO projects (slug, name, description) SELECT p.slug, p.name, p.description
    FROM jsonb_populate_recordset(NULL::projects, facts -> 'projects') p WHERE later ? ('project ' || p.slug) ON CONFLICT DO NOTHING;
    INSERT INTO features (project_slug, slug, name, description)
    SELECT names ->> ('project ' || f.project_slug), f.slug, f.name, f.description
    FROM jsonb_populate_recordset(NULL::features, facts -> 'features') f
    WHERE later ? format('feature %s/%s', f.project_slug, f.slug) ON CONFLICT DO NOTHING;
    RETURN names;
END $$;

-- A board that was opened since stays closed. A member that had no team joins only one that is new, since that team's
-- boards are closing here too.
CREATE OR REPLACE FUNCTION carry_teams(facts jsonb, names jsonb, later_teams jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE org_agents a SET team_slug = names ->> ('team ' || theirs.team_slug)
    FROM jsonb_populate_recordset(NULL::org_agents, facts -> 'members') theirs
    WHERE a.name = names ->> ('member ' || theirs.name) AND a.team_slug IS DISTINCT FROM names ->> ('team ' || theirs.team_slug)
        AND (a.team_slug IS NOT NULL OR later_teams ? ('team ' || theirs.team_slug));
    UPDATE boards b SET team_slug = names ->> ('team ' || theirs.team_slug)
    FROM jsonb_populate_recordset(NULL::boards, facts -> 'boards') theirs
    WHERE b.slug = names ->> ('board ' || theirs.slug) AND theirs.team_slug IS NOT NULL
        AND b.team_slug IS DISTINCT FROM names ->> ('team ' || theirs.team_slug);
    IF FOUND THEN
        PERFORM hide_chain_roots(cards_with_hidden_roots(NULL, NULL));
    END IF;
END $$;

-- Lowers the roles that were lowered, and makes a bot of a person who became one. The keeper is left an owner.
CREATE OR REPLACE FUNCTION carry_roles(facts jsonb, names jsonb, keeper text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE org_agents a SET role = CASE WHEN a.role = 'member' THEN a.role ELSE theirs.role END,
        runtime = CASE WHEN a.runtime = 'human' THEN theirs.runtime ELSE a.runtime END
    FROM jsonb_populate_recordset(NULL::org_agents, facts -> 'members') theirs
    WHERE a.name = names ->> ('member ' || theirs.name) AND a.name IS DISTINCT FROM keeper AND theirs.role <> 'owner'
        AND (a.role NOT IN ('member', theirs.role) OR a.runtime = 'human' AND theirs.runtime <> 'human');
END $$;

-- Of a cap that both have, the lower holds.
CREATE OR REPLACE FUNCTION carry_caps(facts jsonb, names jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    k caps;
BEGIN
    FOR k IN SELECT * FROM jsonb_populate_recordset(NULL::caps, facts -> 'caps') LOOP
        INSERT INTO caps AS ours (agent, project_slug, board_slug, per, usd, time_zone)
        VALUES (names ->> ('member ' || k.agent), names ->> ('project ' || k.project_slug),
            names ->> ('board ' || k.board_slug), k.per, k.usd, k.time_zone)
        ON CONFLICT (agent, project_slug, board_slug, per)
        DO UPDATE SET usd = excluded.usd, time_zone = excluded.time_zone WHERE excluded.usd < ours.usd;
    END LOOP;
END $$;

-- Pauses the recurring cards that were removed or paused since, and says so if there were any.
CREATE OR REPLACE FUNCTION carry_schedules(facts jsonb, names jsonb) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE schedules s SET paused = true
    WHERE NOT s.paused AND NOT (names ? ('schedule ' || s.id) AND facts -> 'running_schedules' ? s.id::text);
    RETURN CASE WHEN FOUND THEN 'The recurring cards that were removed or paused since are here, paused; see `board repeat list`.' END;
END $$;

-- Names the cards that were purged since, or is null.
CREATE OR REPLACE FUNCTION purged_cards_notice(facts jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT format('These cards were purged since, and are back with their text: %s.', string_agg(DISTINCT c.id, ', '))
        FROM jsonb_populate_recordset(NULL::purged_cards, facts -> 'purged') p
            JOIN cards c ON (c.id, c.created_at) = (p.source_id, p.created_at)
        HAVING count(*) > 0);
END $$;

-- Names the boards, projects and features that were deleted since, or is null.
CREATE OR REPLACE FUNCTION deleted_things_notice(facts jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT format('These were deleted since, and are back: %s.',
            string_agg(format('the %s %s', ours.kind, ours.name), ', ' ORDER BY ours.kind, ours.name))
        FROM stable_keys() ours
        WHERE ours.kind IN ('board', 'project', 'feature')
            AND ours.key NOT IN (SELECT n ->> 'key' FROM jsonb_array_elements(facts -> 'names') n)
        HAVING count(*) > 0);
END $$;
