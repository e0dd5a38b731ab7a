-- Figures: what was finished, what was spent, and how far a plan has come.

CREATE OR REPLACE FUNCTION day_in(zone text, at timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT to_char(at AT TIME ZONE zone, 'YYYY-MM-DD')
$$;

-- By agent, each has its own runs' share of a card's cost, and the card counts as finished for the one who finished it.
CREATE OR REPLACE FUNCTION public.board_stats_in(
    time_zone text, board text DEFAULT NULL, since timestamptz DEFAULT NULL, group_by text DEFAULT NULL
) RETURNS TABLE (
    key text, finished int, median_cycle_seconds double precision, first_run_rate double precision,
    tokens_per_card double precision, cost_usd_per_card double precision)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    looked_at text[] := boards_asked_for(reader(), board);
BEGIN
    group_by := checked_word('group_by', coalesce(group_by, 'total'), '{total,day,agent,project}');
    time_zone := checked_zone(time_zone);
    RETURN QUERY
    SELECT CASE group_by WHEN 'day' THEN day_in(time_zone, c.completed_at) WHEN 'agent' THEN share.agent
            WHEN 'project' THEN c.project_slug END COLLATE "default",
        (count(*) FILTER (WHERE share.finished))::int,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM c.completed_at - c.started_at)) FILTER (WHERE share.finished),
        avg((used.runs = 1)::int) FILTER (WHERE used.runs > 0 AND share.finished)::double precision,
        avg(share.tokens)::double precision, avg(share.cost)
    FROM cards c, LATERAL (
        SELECT count(*) FILTER (WHERE r.costs_wake) AS runs, sum(r.tokens) AS tokens, sum(r.cost_usd) AS cost,
            coalesce((array_agg(r.agent ORDER BY r.id DESC) FILTER (WHERE r.outcome = 'done'))[1], c.assignee) AS finisher
        FROM card_runs r WHERE r.card_id = c.id
    ) used, LATERAL (
        SELECT NULL, true, used.tokens, used.cost WHERE group_by <> 'agent'
        UNION ALL
        SELECT part.agent, part.agent IS NOT DISTINCT FROM used.finisher, sum(part.tokens), sum(part.cost_usd)
        FROM (SELECT r.agent, r.tokens, r.cost_usd FROM card_runs r WHERE r.card_id = c.id UNION ALL SELECT used.finisher, NULL, NULL) part
        WHERE group_by = 'agent' GROUP BY part.agent
    ) share (agent, finished, tokens, cost)
    WHERE c.board_slug = ANY (looked_at) AND c.status IN ('done', 'archived')
        AND c.completed_at >= coalesce(since, now() - interval '30 days')
    GROUP BY 1 ORDER BY 1;
    IF NOT FOUND AND group_by = 'total' THEN
        finished := 0;
        RETURN NEXT;
    END IF;
END $$;
COMMENT ON FUNCTION public.board_stats_in IS 'Figures for completed cards, with days as they fall in a time zone.';

CREATE OR REPLACE FUNCTION public.board_stats(
    board text DEFAULT NULL, since timestamptz DEFAULT NULL, group_by text DEFAULT NULL
) RETURNS TABLE (
    key text, finished int, median_cycle_seconds double precision, first_run_rate double precision,
    tokens_per_card double precision, cost_usd_per_card double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT * FROM board_stats_in('UTC', board, since, group_by)
$$;
COMMENT ON FUNCTION public.board_stats IS 'board_stats_in for UTC.';

CREATE OR REPLACE FUNCTION public.board_spend(
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, board text DEFAULT NULL, time_zone text DEFAULT NULL,
    group_by text DEFAULT NULL
) RETURNS TABLE (key text, runs int, tokens bigint, cost_usd double precision, runs_without_cost int)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    looked_at text[] := boards_asked_for(reader(), board);
BEGIN
    group_by := checked_word('group_by', coalesce(group_by, 'total'), '{total,day,agent,project,model,feature}');
    time_zone := checked_zone(time_zone);
    since := coalesce(since, coalesce(until, now()) - interval '30 days');
    PERFORM refuse_value('until', 'must not be before since') WHERE until < since;
    RETURN QUERY
    SELECT CASE group_by WHEN 'day' THEN day_in(time_zone, r.claimed_at) WHEN 'agent' THEN r.agent WHEN 'project' THEN r.project_slug
            WHEN 'model' THEN r.model WHEN 'feature' THEN r.project_slug || '/' || r.feature_slug END COLLATE "default",
        count(*)::int, least(coalesce(sum(r.tokens), 0), 9e18)::bigint, coalesce(sum(r.cost_usd::numeric), 0)::double precision,
        (count(*) - count(r.cost_usd))::int
    FROM (
        SELECT c.board_slug, c.project_slug, c.feature_slug, s.agent, s.model, s.claimed_at, s.tokens, s.cost_usd
        FROM card_runs s JOIN cards c ON c.id = s.card_id WHERE counts_as_spending(s)
        UNION ALL
        SELECT p.board_slug, p.project_slug, NULL, p.agent, p.model, p.claimed_at, p.tokens, p.cost_usd FROM purged_runs p) r
    WHERE r.claimed_at >= since AND r.claimed_at < coalesce(until, 'infinity') AND among(r.board_slug, looked_at)
    GROUP BY 1 ORDER BY 1;
    IF NOT FOUND AND group_by = 'total' THEN
        RETURN QUERY SELECT NULL, 0, 0::bigint, 0::double precision, 0;
    END IF;
END $$;
COMMENT ON FUNCTION public.board_spend IS 'Adds up the runs that began in a period, whatever became of their cards.';

-- The cards that count towards a project or one of its features: all but those that were archived unfinished.
CREATE OR REPLACE FUNCTION planned_cards(seen text[], project text, feature text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT * FROM cards c
    WHERE c.project_slug = project AND (feature IS NULL OR c.feature_slug = feature) AND among(c.board_slug, seen)
        AND (c.status <> 'archived' OR c.completed_at IS NOT NULL)
$$;

CREATE OR REPLACE FUNCTION public.board_progress(project text, feature text DEFAULT NULL, OUT done int, OUT total int)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    seen text[] := boards_asked_for(reader(), NULL);
BEGIN
    SELECT count(c.completed_at), count(*) INTO done, total FROM planned_cards(seen, lower(project), lower(feature)) c;
END $$;
COMMENT ON FUNCTION public.board_progress IS 'How many cards of a project or a feature were completed, archived since or not, and of how many.';

CREATE OR REPLACE FUNCTION public.board_feature_cards(project text, feature text, first int DEFAULT NULL) RETURNS SETOF cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    seen text[] := boards_asked_for(reader(), NULL);
BEGIN
    RETURN QUERY SELECT * FROM planned_cards(seen, lower(project), lower(feature)) c ORDER BY c.position, c.id LIMIT checked_range('first', first, 0, 1e9);
END $$;
COMMENT ON FUNCTION public.board_feature_cards IS 'The cards that board_progress counts for a feature.';
