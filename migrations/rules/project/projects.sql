-- Projects.

CREATE OR REPLACE FUNCTION require_planner(who caller) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only people, leads and dispatch change projects and features')
    WHERE NOT who.is_person AND who.role NOT IN ('lead', 'dispatch')
$$;

CREATE OR REPLACE FUNCTION find_project(project text, code text DEFAULT 'INVALID') RETURNS projects
LANGUAGE plpgsql STABLE AS $$
DECLARE
    p projects;
BEGIN
    SELECT * INTO p FROM projects s WHERE s.slug = lower(project) OR s.id = id_in('project', project);
    IF NOT FOUND THEN
        PERFORM refuse(code, format('there is no project %s; the projects are: %s', quoted(project),
            listed(ARRAY(SELECT s.slug FROM projects s ORDER BY s.slug))), 'project');
    END IF;
    RETURN p;
END $$;

CREATE OR REPLACE FUNCTION project_create(
    who caller, slug text, name text, description text DEFAULT NULL
) RETURNS projects
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    p projects;
BEGIN
    PERFORM require_planner(who);
    INSERT INTO projects (slug, name, description)
    VALUES (checked_slug('slug', slug), required_text('name', name, 200), optional_text('description', description, 20000))
    ON CONFLICT DO NOTHING RETURNING * INTO p;
    PERFORM require_unused('project', slug, NOT FOUND);
    RETURN p;
END $$;
SELECT add_write('project_create', 'Creates a project.');

CREATE OR REPLACE FUNCTION project_update(
    who caller, project text, slug text DEFAULT NULL, name text DEFAULT NULL, description text DEFAULT NULL,
    expected_version int DEFAULT NULL
) RETURNS projects
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    p projects;
BEGIN
    PERFORM require_planner(who);
    p := find_project(project, 'NOT_FOUND');
    PERFORM lock_version('the project ' || p.slug, 'projects', p.id, expected_version,
        rename_row('project', 'projects', 'slug', p.id, p.slug, checked_slug('slug', coalesce(slug, p.slug)), expected_version));
    UPDATE projects s SET name = required_text('name', coalesce(name, s.name), 200),
        description = optional_text('description', coalesce(description, s.description), 20000)
    WHERE s.id = p.id RETURNING * INTO p;
    RETURN p;
END $$;
SELECT add_write('project_update', 'Changes a project.');

-- Deletes a project, or one feature of it, and leaves the cards.
CREATE OR REPLACE FUNCTION delete_from_plan(project text, feature text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM lock_cards(ARRAY(
        SELECT c.id FROM cards c WHERE c.project_slug = project AND (feature IS NULL OR c.feature_slug = feature)));
    IF feature IS NOT NULL THEN
        DELETE FROM features f WHERE f.project_slug = project AND f.slug = feature;
        RETURN;
    END IF;
    -- Once a card's project is null, the foreign key of its feature no longer finds it.
    PERFORM FROM projects p WHERE p.slug = project FOR UPDATE;
    UPDATE cards c SET feature_slug = NULL WHERE c.project_slug = project AND c.feature_slug IS NOT NULL;
    DELETE FROM projects p WHERE p.slug = project;
END $$;

CREATE OR REPLACE FUNCTION project_delete(who caller, project text) RETURNS projects
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    p projects;
BEGIN
    PERFORM require_person(who, 'delete a project');
    p := find_project(project, 'NOT_FOUND');
    PERFORM delete_from_plan(p.slug, NULL);
    RETURN p;
END $$;
SELECT add_write('project_delete', 'Deletes a project and its features, and leaves its cards.');
