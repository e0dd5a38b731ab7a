-- How far a project or a feature has come.

-- The cards that count towards a project or one of its features: all but those that were archived unfinished.
CREATE OR REPLACE FUNCTION planned_cards(seen text[], project text, feature text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT * FROM cards c
    WHERE c.project_slug = project AND (feature IS NULL OR c.feature_slug = feature) AND in_list(c.board_slug, seen)
        AND (c.status <> 'archived' OR c.completed_at IS NOT NULL)
$$;

CREATE OR REPLACE FUNCTION public.board_progress(project text, feature text DEFAULT NULL, OUT done int, OUT total int)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    seen text[] := boards_asked_for(reader(), NULL);
BEGIN
    SELECT count(c.completed_at), count(*) INTO done, total FROM planned_cards(seen, lower(project), lower(feature)) c;
END $$;
COMMENT ON FUNCTION public.board_progress IS
    'How many cards of a project or a feature were completed, archived since or not, and of how many.';

CREATE OR REPLACE FUNCTION public.board_feature_cards(project text, feature text, first int DEFAULT NULL) RETURNS SETOF cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    seen text[] := boards_asked_for(reader(), NULL);
BEGIN
    RETURN QUERY SELECT * FROM planned_cards(seen, lower(project), lower(feature)) c
        ORDER BY c.position, c.id LIMIT checked_range('first', first, 0, 1e9);
END $$;
COMMENT ON FUNCTION public.board_feature_cards IS 'The cards that board_progress counts for a feature.';
