-- Projects, features and verifications.

CREATE OR REPLACE FUNCTION planner() RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller := writer();
BEGIN
    IF NOT who.is_person AND who.role NOT IN ('lead', 'dispatch') THEN
        PERFORM refuse('FORBIDDEN', 'only people, leads and dispatch change projects and features');
    END IF;
    RETURN who;
END $$;

CREATE OR REPLACE FUNCTION person_writer(action text) RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller := writer();
BEGIN
    IF NOT who.is_person THEN
        PERFORM refuse('FORBIDDEN', format('only a person may %s', action));
    END IF;
    RETURN who;
END $$;

CREATE OR REPLACE FUNCTION public.board_project_create(
    slug text, name text, description text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS projects
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := planner();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('project_create', slug, name, description));
    p projects;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::projects, answer);
    END IF;
    INSERT INTO projects (slug, name, description)
    VALUES (checked_slug('slug', slug), required_text('name', name, 200), optional_text('description', description, 20000))
    ON CONFLICT DO NOTHING RETURNING * INTO p;
    PERFORM require_unused('project', slug, NOT FOUND);
    RETURN remember(who, idempotency_key, p);
END $$;

CREATE OR REPLACE FUNCTION public.board_project_update(
    project text, slug text DEFAULT NULL, name text DEFAULT NULL, description text DEFAULT NULL,
    idempotency_key text DEFAULT NULL
) RETURNS projects
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := planner();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('project_update', project, slug, name, description));
    p projects;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::projects, answer);
    END IF;
    project := (find_project(project, 'NOT_FOUND')).slug;
    PERFORM require_unused('project', slug, EXISTS (SELECT FROM projects s WHERE s.slug = slug AND s.slug <> project));
    UPDATE projects s SET slug = checked_slug('slug', coalesce(slug, project)),
        name = required_text('name', coalesce(name, s.name), 200),
        description = optional_text('description', coalesce(description, s.description), 20000)
    WHERE s.slug = project RETURNING * INTO p;
    RETURN remember(who, idempotency_key, p);
END $$;

CREATE OR REPLACE FUNCTION public.board_project_delete(project text, idempotency_key text DEFAULT NULL) RETURNS projects
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := person_writer('delete a project');
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('project_delete', project));
    p projects;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::projects, answer);
    END IF;
    p := find_project(project, 'NOT_FOUND');
    -- Features first: once a card has lost its project, its key to the feature no longer matches.
    DELETE FROM features f WHERE f.project_slug = p.slug;
    DELETE FROM projects s WHERE s.slug = p.slug;
    RETURN remember(who, idempotency_key, p);
END $$;

CREATE OR REPLACE FUNCTION checked_stage(f features, stage text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    stage := checked_word('stage', coalesce(stage, f.stage, 'idea'), '{idea,spec,build,review,live,dropped}');
    IF stage = 'live' AND NOT EXISTS (
        SELECT FROM verifications v WHERE v.project_slug = f.project_slug AND v.feature_slug = f.slug AND v.passed)
    THEN
        PERFORM refuse('CONFLICT', 'a feature goes live only after a recorded pass; finish a verify card for it first');
    END IF;
    RETURN stage;
END $$;

CREATE OR REPLACE FUNCTION public.board_feature_create(
    project text, slug text, name text, description text DEFAULT NULL, stage text DEFAULT NULL,
    idempotency_key text DEFAULT NULL
) RETURNS features
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := planner();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('feature_create', project, slug, name, description, stage));
    f features;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::features, answer);
    END IF;
    INSERT INTO features (project_slug, slug, name, description, stage)
    VALUES ((find_project(project)).slug, checked_slug('slug', slug), required_text('name', name, 200),
        optional_text('description', description, 20000), checked_stage(f, stage))
    ON CONFLICT DO NOTHING RETURNING * INTO f;
    PERFORM require_unused('feature', slug, NOT FOUND);
    RETURN remember(who, idempotency_key, f);
END $$;

CREATE OR REPLACE FUNCTION public.board_feature_update(
    project text, feature text, slug text DEFAULT NULL, name text DEFAULT NULL, description text DEFAULT NULL,
    stage text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS features
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := planner();
    answer jsonb := recall(who, idempotency_key,
        jsonb_build_array('feature_update', project, feature, slug, name, description, stage));
    f features;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::features, answer);
    END IF;
    f := find_feature(project, feature, 'NOT_FOUND');
    PERFORM require_unused('feature', slug,
        EXISTS (SELECT FROM features s WHERE s.project_slug = f.project_slug AND s.slug = slug AND s.slug <> f.slug));
    UPDATE features s SET slug = checked_slug('slug', coalesce(slug, s.slug)),
        name = required_text('name', coalesce(name, s.name), 200),
        description = optional_text('description', coalesce(description, s.description), 20000),
        stage = checked_stage(s, stage)
    WHERE s.project_slug = f.project_slug AND s.slug = f.slug RETURNING * INTO f;
    RETURN remember(who, idempotency_key, f);
END $$;

CREATE OR REPLACE FUNCTION public.board_feature_delete(project text, feature text, idempotency_key text DEFAULT NULL)
RETURNS features
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := person_writer('delete a feature');
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('feature_delete', project, feature));
    f features;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::features, answer);
    END IF;
    f := find_feature(project, feature, 'NOT_FOUND');
    DELETE FROM features s WHERE s.project_slug = f.project_slug AND s.slug = f.slug;
    RETURN remember(who, idempotency_key, f);
END $$;

CREATE OR REPLACE FUNCTION public.board_feature_verify(
    project text, feature text, passed boolean, evidence text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS features
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := person_writer('record a verification without a verify card');
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('feature_verify', project, feature, passed, evidence));
    f features;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::features, answer);
    END IF;
    f := find_feature(project, feature, 'NOT_FOUND');
    PERFORM refuse('INVALID', 'passed must be true or false') WHERE passed IS NULL;
    INSERT INTO verifications (project_slug, feature_slug, passed, evidence, verified_by)
    VALUES (f.project_slug, f.slug, passed, optional_text('evidence', evidence, 8000), who.name);
    RETURN remember(who, idempotency_key, f);
END $$;
