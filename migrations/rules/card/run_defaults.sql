-- What a new card takes from the run during which it is made.

-- Fills in the board, project, feature and repo that a new card leaves null. An empty text asks for none.
-- A card that is made during a goal's work joins that goal, at its priority. Any other that is given a goal takes after the goal instead.
-- With an empty goal, the card takes nothing from any run.
-- A run's token says which run is meant. A bot that calls with its own token passes on what all its open runs share.
-- A person's runs pass nothing on, since people make cards about other things while they hold one.
CREATE OR REPLACE FUNCTION with_run_defaults(who caller, c cards) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    run cards;
BEGIN
    IF NOT who.is_person AND c.goal IS DISTINCT FROM '' THEN
        SELECT CASE WHEN count(DISTINCT s.board_slug) = 1 THEN min(s.board_slug) END,
            CASE WHEN count(DISTINCT coalesce(s.project_slug, '')) = 1 THEN min(s.project_slug) END,
            CASE WHEN count(DISTINCT coalesce(s.feature_slug, '')) = 1 THEN min(s.feature_slug) END,
            CASE WHEN count(DISTINCT coalesce(s.repo, '')) = 1 THEN min(s.repo) END,
            CASE WHEN count(DISTINCT coalesce(s.goal, '')) = 1 THEN min(s.goal) END
        INTO run.board_slug, run.project_slug, run.feature_slug, run.repo, run.goal
        FROM card_runs r JOIN cards s ON s.id = r.card_id
        WHERE r.agent = who.name AND r.finished_at IS NULL AND r.id = coalesce(who.run_id, r.id);
    END IF;
    IF run.goal IS NULL AND c.goal <> '' THEN
        run := find_goal(c.goal);
    END IF;
    c.goal := run.goal;
    IF c.goal IS NOT NULL THEN
        c.priority := coalesce(c.priority, (find_goal(c.goal)).priority);
    END IF;
    c.board_slug := coalesce(c.board_slug, run.board_slug, 'main');
    c.repo := coalesce(c.repo, run.repo);

    IF run.project_slug IS NOT NULL THEN
        -- A feature that the run's project lacks belongs to another project, and brings that one with it.
        IF c.project_slug IS NULL AND (coalesce(c.feature_slug, '') = ''
            OR EXISTS (SELECT FROM features f WHERE f.project_slug = run.project_slug AND f.slug = lower(c.feature_slug)))
        THEN
            c.project_slug := run.project_slug;
        END IF;
        IF c.feature_slug IS NULL AND c.project_slug <> '' THEN
            c.feature_slug := CASE WHEN (find_project(c.project_slug)).slug = run.project_slug THEN run.feature_slug END;
        END IF;
    END IF;
    c.project_slug := nullif(c.project_slug, '');
    c.feature_slug := nullif(c.feature_slug, '');
    RETURN c;
END $$;
