-- Teams.

CREATE OR REPLACE FUNCTION find_team(team text, code text DEFAULT 'INVALID') RETURNS teams
LANGUAGE plpgsql STABLE AS $$
DECLARE
    t teams;
BEGIN
    SELECT * INTO t FROM teams s WHERE s.slug = lower(team) OR s.id = id_in('team', team);
    IF NOT FOUND THEN
        PERFORM refuse(code, format('there is no team %s; the teams are: %s', quoted(team),
            listed(ARRAY(SELECT s.slug FROM teams s ORDER BY s.slug))), 'team');
    END IF;
    RETURN t;
END $$;

CREATE OR REPLACE FUNCTION team_create(who caller, slug text, name text) RETURNS teams
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    t teams;
BEGIN
    PERFORM require_owner(who, 'create a team');
    INSERT INTO teams (slug, name) VALUES (checked_slug('slug', slug), required_text('name', name, 200))
    ON CONFLICT DO NOTHING RETURNING * INTO t;
    PERFORM require_unused('team', slug, NOT FOUND);
    RETURN t;
END $$;
SELECT add_write('team_create', 'Creates a team, with its channel.');

CREATE OR REPLACE FUNCTION team_update(who caller, team text, slug text DEFAULT NULL, name text DEFAULT NULL,
    expected_version int DEFAULT NULL)
RETURNS teams
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    t teams;
BEGIN
    PERFORM require_owner(who, 'change a team');
    t := find_team(team, 'NOT_FOUND');
    PERFORM required_text('name', coalesce(name, t.name), 200);
    PERFORM lock_version('the team ' || t.slug, 'teams', t.id, expected_version,
        rename_row('team', 'teams', 'slug', t.id, t.slug, checked_slug('slug', coalesce(slug, t.slug)), expected_version));
    UPDATE teams s SET name = coalesce(name, s.name) WHERE s.id = t.id RETURNING * INTO t;
    RETURN t;
END $$;
SELECT add_write('team_update', 'Renames a team.');

CREATE OR REPLACE FUNCTION team_delete(who caller, team text) RETURNS teams
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    t teams;
    users text[];
BEGIN
    PERFORM require_owner(who, 'delete a team');
    t := find_team(team, 'NOT_FOUND');
    users := ARRAY(SELECT 'member ' || a.name FROM org_agents a WHERE a.team_slug = t.slug
        UNION ALL SELECT 'board ' || b.slug FROM boards b WHERE b.team_slug = t.slug);
    IF users <> '{}' THEN
        PERFORM refuse('CONFLICT', format('the team %s still has: %s; move them out first', t.slug, listed(users)));
    END IF;
    DELETE FROM teams s WHERE s.slug = t.slug;
    -- No team has the empty slug, so only the owner still sees the events of the team's deleted boards.
    UPDATE card_events e SET team_slug = '' WHERE e.team_slug = t.slug;
    RETURN t;
END $$;
SELECT add_write('team_delete', 'Deletes a team that has no members and no boards, with its channel.');
