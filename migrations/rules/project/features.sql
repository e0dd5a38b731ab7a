-- Features, and their verifications.

-- With no project, the feature's slug must belong to only one.
CREATE OR REPLACE FUNCTION find_feature(project text, feature text, code text DEFAULT 'INVALID') RETURNS features
LANGUAGE plpgsql STABLE AS $$
DECLARE
    within text := CASE WHEN project IS NOT NULL THEN (find_project(project, code)).slug END;
    matches features[] := ARRAY(
        SELECT f FROM features f
        WHERE (f.slug = lower(feature) OR f.id = id_in('feature', feature)) AND f.project_slug = coalesce(within, f.project_slug));
BEGIN
    IF cardinality(matches) = 0 THEN
        PERFORM refuse(code, format('there is no feature %s%s; the features are: %s',
            quoted(feature), ' in project ' || within,
            listed(ARRAY(SELECT f.slug FROM features f WHERE f.project_slug = coalesce(within, f.project_slug) ORDER BY 1))),
                'feature');
    ELSIF cardinality(matches) > 1 THEN
        PERFORM refuse('INVALID', format('several projects have a feature %s; name one of: %s',
            quoted(feature), listed(ARRAY(SELECT m.project_slug FROM unnest(matches) m ORDER BY 1))), 'project');
    END IF;
    RETURN matches[1];
END $$;

CREATE OR REPLACE FUNCTION checked_stage(f features, stage text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    stage := checked_word('stage', coalesce(stage, f.stage, 'idea'), '{idea,spec,build,review,live,dropped}');
    IF stage = 'live' AND f.stage IS DISTINCT FROM 'live' THEN
        CASE (SELECT v.passed FROM verifications v WHERE v.project_slug = f.project_slug AND v.feature_slug = f.slug
            ORDER BY v.created_at DESC, v.id DESC LIMIT 1)
            WHEN true THEN NULL;
            WHEN false THEN
                PERFORM refuse('CONFLICT',
                    'a feature goes live only after a recorded pass, and its latest check failed; check it again', 'stage');
            ELSE
                PERFORM refuse('CONFLICT',
                    'a feature goes live only after a recorded pass; finish a verify card for it first', 'stage');
        END CASE;
    END IF;
    RETURN stage;
END $$;

CREATE OR REPLACE FUNCTION feature_create(
    who caller, project text, slug text, name text, description text DEFAULT NULL, stage text DEFAULT NULL
) RETURNS features
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    f features;
BEGIN
    PERFORM require_planner(who);
    INSERT INTO features (project_slug, slug, name, description, stage)
    VALUES ((find_project(project)).slug, checked_slug('slug', slug), required_text('name', name, 200),
        optional_text('description', description, 20000), checked_stage(f, stage))
    ON CONFLICT DO NOTHING RETURNING * INTO f;
    PERFORM require_unused('feature', slug, NOT FOUND);
    RETURN f;
END $$;
SELECT add_write('feature_create', 'Adds a feature to a project.');

CREATE OR REPLACE FUNCTION feature_update(
    who caller, project text, feature text, slug text DEFAULT NULL, name text DEFAULT NULL, description text DEFAULT NULL,
    stage text DEFAULT NULL, expected_version int DEFAULT NULL
) RETURNS features
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    f features;
BEGIN
    PERFORM require_planner(who);
    f := find_feature(project, feature, 'NOT_FOUND');
    PERFORM lock_version('the feature ' || f.slug, 'features', f.id, expected_version,
        rename_row('feature', 'features', 'slug', f.id, f.slug, checked_slug('slug', coalesce(slug, f.slug)), expected_version));
    UPDATE features s SET name = required_text('name', coalesce(name, s.name), 200),
        description = optional_text('description', coalesce(description, s.description), 20000),
        stage = checked_stage(s, stage)
    WHERE s.id = f.id RETURNING * INTO f;
    RETURN f;
END $$;
SELECT add_write('feature_update', 'Changes a feature.');

CREATE OR REPLACE FUNCTION feature_delete(who caller, project text, feature text)
RETURNS features
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    f features;
BEGIN
    PERFORM require_person(who, 'delete a feature');
    f := find_feature(project, feature, 'NOT_FOUND');
    PERFORM delete_from_plan(f.project_slug, f.slug);
    RETURN f;
END $$;
SELECT add_write('feature_delete', 'Deletes a feature and its verifications, and leaves its cards.');

CREATE OR REPLACE FUNCTION feature_verify(
    who caller, project text, feature text, passed boolean, evidence text DEFAULT NULL
) RETURNS features
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    f features;
BEGIN
    PERFORM require_person(who, 'record a verification without a verify card');
    f := find_feature(project, feature, 'NOT_FOUND');
    PERFORM refuse('INVALID', 'passed must be true or false', 'passed') WHERE passed IS NULL;
    INSERT INTO verifications (project_slug, feature_slug, passed, evidence, verified_by)
    VALUES (f.project_slug, f.slug, passed, optional_text('evidence', evidence, 8000), who.name);
    RETURN f;
END $$;
SELECT add_write('feature_verify', 'Records a person''s own check of a feature.');

-- A person's check changes what a feature shows. One by a card is in the feed of cards.
CREATE OR REPLACE FUNCTION announce_verification() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM emit_org('feature', 'updated', f.id, NULL) FROM features f
    WHERE f.project_slug = NEW.project_slug AND f.slug = NEW.feature_slug;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER news AFTER INSERT ON verifications FOR EACH ROW WHEN (NEW.card_id IS NULL)
EXECUTE FUNCTION announce_verification();
