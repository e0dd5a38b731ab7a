-- Figures: what was finished, and what was spent.

CREATE OR REPLACE FUNCTION public.board_spending(
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, board text DEFAULT NULL, time_zone text DEFAULT NULL,
    group_by text DEFAULT NULL
) RETURNS TABLE (key text, runs int, tokens bigint, cost_usd double precision, runs_without_cost int, cost jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    who caller := reader();
    looked_at text[] := boards_asked_for(who, board);
BEGIN
    group_by := checked_word('group_by', coalesce(group_by, 'total'), '{total,day,agent,project,model,feature}');
    time_zone := checked_zone(time_zone);
    since := coalesce(since, coalesce(until, now()) - interval '30 days');
    PERFORM refuse_value('until', 'must not be before since') WHERE until < since;
    until := coalesce(until, 'infinity');
    RETURN QUERY
    SELECT r.key, count(*)::int, least(coalesce(sum(r.tokens), 0), 9e18)::bigint, coalesce(sum(r.usd), 0)::double precision,
        (count(*) - count(r.usd))::int, cost_of(sum(r.usd), bool_or(r.usd IS NULL), bool_or(r.estimated))
    FROM (
        SELECT CASE group_by WHEN 'day' THEN day_in(time_zone, s.at) WHEN 'agent' THEN s.agent WHEN 'project' THEN s.project_slug
                WHEN 'model' THEN s.model WHEN 'feature' THEN s.project_slug || '/' || s.feature_slug END COLLATE "default",
            sum(s.tokens), sum(s.usd), bool_or(s.estimated)
        FROM spending(since, until) s WHERE may_see_spend(s.board_slug, looked_at, who.role = 'owner' AND board IS NULL)
        GROUP BY 1, s.run, s.claimed_at) r (key, tokens, usd, estimated)
    GROUP BY 1 ORDER BY 1;
    IF NOT FOUND AND group_by = 'total' THEN
        RETURN QUERY SELECT NULL, 0, 0::bigint, 0::double precision, 0, cost_of(0, false, false);
    END IF;
END $$;
COMMENT ON FUNCTION public.board_spending IS
    'Adds up what runs reported in a period, whatever became of their cards. "cost" is {usd, partial, estimated}.';

CREATE OR REPLACE FUNCTION public.board_spend(
    since timestamptz DEFAULT NULL, until timestamptz DEFAULT NULL, board text DEFAULT NULL, time_zone text DEFAULT NULL,
    group_by text DEFAULT NULL
) RETURNS TABLE (key text, runs int, tokens bigint, cost_usd double precision, runs_without_cost int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT s.key, s.runs, s.tokens, s.cost_usd, s.runs_without_cost FROM board_spending(since, until, board, time_zone, group_by) s
$$;
COMMENT ON FUNCTION public.board_spend IS 'board_spending without its last column.';

-- By agent, each has its own runs' share of a card's cost, and the card counts as finished for the one who finished it.
CREATE OR REPLACE FUNCTION public.board_figures(
    time_zone text, board text DEFAULT NULL, since timestamptz DEFAULT NULL, group_by text DEFAULT NULL
) RETURNS TABLE (
    key text, finished int, median_cycle_seconds double precision, first_run_rate double precision,
    tokens_per_card double precision, cost_usd_per_card double precision, cost_per_card jsonb, spent jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    looked_at text[] := boards_asked_for(reader(), board);
BEGIN
    group_by := checked_word('group_by', coalesce(group_by, 'total'), '{total,day,agent,project}');
    time_zone := checked_zone(time_zone);
    since := coalesce(since, now() - interval '30 days');
    RETURN QUERY
    WITH completed AS (
        SELECT CASE group_by WHEN 'day' THEN day_in(time_zone, c.completed_at) WHEN 'agent' THEN share.agent
                WHEN 'project' THEN c.project_slug END COLLATE "default" AS name,
            (count(*) FILTER (WHERE share.finished))::int AS cards,
            percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM c.completed_at - c.started_at))
                FILTER (WHERE share.finished) AS cycle,
            avg((used.runs = 1)::int) FILTER (WHERE used.runs > 0 AND share.finished)::double precision AS first_run,
            avg(share.tokens)::double precision AS tokens, avg(share.cost) AS usd,
            -- A card with no known cost counts as nothing here, so that a partial mean is never above the true one.
            cost_of(sum(share.cost)::numeric / nullif(count(share.partial), 0), bool_or(share.partial),
                bool_or(share.estimated)) AS cost
        FROM cards c, LATERAL (
            SELECT count(*) FILTER (WHERE r.costs_wake) AS runs, sum(r.tokens) AS tokens, sum(r.cost_usd) AS cost,
                bool_or(r.cost_usd IS NULL) FILTER (WHERE counts_as_spending(r)) AS partial, bool_or(r.cost_estimated) AS estimated,
                coalesce((array_agg(r.agent ORDER BY r.id DESC) FILTER (WHERE r.outcome = 'done'))[1], c.assignee) AS finisher
            FROM card_runs r WHERE r.card_id = c.id
        ) used, LATERAL (
            SELECT NULL, true, used.tokens, used.cost, used.partial, used.estimated WHERE group_by <> 'agent'
            UNION ALL
            SELECT part.agent, part.agent IS NOT DISTINCT FROM used.finisher, sum(part.tokens),
                sum(part.cost_usd), bool_or(part.partial), bool_or(part.cost_estimated)
            FROM (
                SELECT r.agent, r.tokens, r.cost_usd, CASE WHEN counts_as_spending(r) THEN r.cost_usd IS NULL END AS partial,
                    r.cost_estimated
                FROM card_runs r WHERE r.card_id = c.id
                UNION ALL SELECT used.finisher, NULL, NULL, NULL, NULL) part
            WHERE group_by = 'agent' GROUP BY part.agent
        ) share (agent, finished, tokens, cost, partial, estimated)
        WHERE c.board_slug = ANY (looked_at) AND c.status IN ('done', 'archived') AND c.completed_at >= since
            AND (c.kind <> 'revert' OR NOT is_revert(c.id))
        GROUP BY 1
    ), groups AS (
        SELECT * FROM completed
        UNION ALL
        SELECT NULL, 0, NULL, NULL, NULL, NULL, cost_of(0, false, false)
        WHERE group_by = 'total' AND NOT EXISTS (SELECT FROM completed))
    SELECT g.*, coalesce(s.cost, cost_of(0, false, false))
    FROM groups g LEFT JOIN board_spending(since, NULL, board, time_zone, group_by) s ON s.key IS NOT DISTINCT FROM g.name ORDER BY 1;
END $$;
COMMENT ON FUNCTION public.board_figures IS
    'Figures for completed cards, with days as they fall in a time zone, and what each group spent in the period.';

CREATE OR REPLACE FUNCTION public.board_stats_in(
    time_zone text, board text DEFAULT NULL, since timestamptz DEFAULT NULL, group_by text DEFAULT NULL
) RETURNS TABLE (
    key text, finished int, median_cycle_seconds double precision, first_run_rate double precision,
    tokens_per_card double precision, cost_usd_per_card double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT f.key, f.finished, f.median_cycle_seconds, f.first_run_rate, f.tokens_per_card, f.cost_usd_per_card
    FROM board_figures(time_zone, board, since, group_by) f
$$;
COMMENT ON FUNCTION public.board_stats_in IS 'board_figures without its last two columns.';

CREATE OR REPLACE FUNCTION public.board_stats(
    board text DEFAULT NULL, since timestamptz DEFAULT NULL, group_by text DEFAULT NULL
) RETURNS TABLE (
    key text, finished int, median_cycle_seconds double precision, first_run_rate double precision,
    tokens_per_card double precision, cost_usd_per_card double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT * FROM board_stats_in('UTC', board, since, group_by)
$$;
COMMENT ON FUNCTION public.board_stats IS 'board_stats_in for UTC.';
