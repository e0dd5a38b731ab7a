-- How the board is doing: stuck cards, and figures.

CREATE OR REPLACE FUNCTION public.board_stuck_cards(board text DEFAULT NULL, first int DEFAULT 100)
RETURNS TABLE (card_id text, kind text, problem text, advice text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    looked_at text[] := CASE WHEN board IS NULL THEN seen ELSE ARRAY[(find_board(who, board)).slug] END;
BEGIN
    RETURN QUERY
    WITH waiting AS (
        -- The head of each column is enough to show what is wrong, and keeps this quick on a huge board.
        SELECT head.c FROM unnest(looked_at) b, unnest('{blocked,todo,ready,review}'::text[]) st, LATERAL (
            SELECT c FROM cards c WHERE c.board_slug = b AND c.status = st ORDER BY c.priority, c.position LIMIT 2000) head
    ), trouble AS (
        SELECT l.c, 0 AS rank, 'deadlock' AS kind,
            format('It waits for %s, the blocked card that it seems meant to free.', other) AS problem,
            format('Turn the link round: board unlink %1$s --after %2$s, then board link %2$s --after %1$s', (l.c).id, other) AS advice
        FROM waiting l, deadlocked_dependency(l.c, seen) other WHERE (l.c).status = 'todo' AND other IS NOT NULL
        UNION ALL
        SELECT l.c, cure.rank, w.kind, w.text, format(
            CASE WHEN w.kind = 'blocked' AND EXISTS (SELECT FROM blocking_questions(l.c))
                THEN 'Answer its question: board answer %1$s ANSWER' ELSE cure.advice END,
            (l.c).id, w.other_id, (l.c).assignee, (l.c).board_slug)
        FROM waiting l, wait_reasons(l.c, seen) w JOIN (VALUES
            (1, 'abandoned_dependency', 'Drop the link: board unlink %1$s --after %2$s'),
            (2, 'blocked',        'Deal with the cause, then let it go: board unblock %1$s'),
            (3, 'budget',         'Raise the budget in its contract: board edit %1$s --contract FILE'),
            (4, 'agent_disabled', 'Give it to another member: board assign %1$s MEMBER'),
            (4, 'agent_unfit',    'Give it to another member: board assign %1$s MEMBER'),
            (5, 'board_paused',   'Resume the board: board resume --board %4$s'),
            (6, 'agent_paused',   'Wait, or mend the cause and end the pause: board resume --agent %3$s'),
            (7, 'agent_absent',   'Start its lane: board up, or with a token of %3$s, board lane'),
            (8, 'no_assignee',    'Give it to someone: board assign %1$s MEMBER')
        ) cure (rank, kind, advice) ON cure.kind = w.kind
        WHERE NOT (w.kind = 'blocked' AND (l.c).block_kind IN ('dependency', 'review-changes'))
    )
    SELECT (worst.c).id COLLATE "default", worst.kind, worst.problem, worst.advice
    FROM (SELECT DISTINCT ON ((t.c).id) t.* FROM trouble t ORDER BY (t.c).id, t.rank) worst
    ORDER BY worst.rank, (worst.c).priority, (worst.c).position LIMIT checked_range('first', coalesce(first, 100), 0, 500);
END $$;
COMMENT ON FUNCTION public.board_stuck_cards IS 'The cards that will not move unless someone acts, with what to do.';

CREATE OR REPLACE FUNCTION public.board_stats(
    board text DEFAULT NULL, since timestamptz DEFAULT NULL, group_by text DEFAULT NULL
) RETURNS TABLE (
    key text, finished int, median_cycle_seconds double precision, first_run_rate double precision,
    tokens_per_card double precision, cost_usd_per_card double precision)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := reader();
    looked_at text[] := CASE WHEN board IS NULL THEN boards_seen(who.role, who.team_slug) ELSE ARRAY[(find_board(who, board)).slug] END;
BEGIN
    group_by := checked_word('group_by', coalesce(group_by, 'total'), '{total,day,agent,project}');
    RETURN QUERY
    SELECT CASE group_by WHEN 'day' THEN left(utc(c.completed_at), 10) WHEN 'agent' THEN c.assignee
            WHEN 'project' THEN c.project_slug END COLLATE "default",
        count(*)::int,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM c.completed_at - c.started_at)),
        avg((used.runs = 1)::int) FILTER (WHERE used.runs > 0)::double precision,
        avg(used.tokens)::double precision, avg(used.cost)
    FROM cards c, LATERAL (
        SELECT count(*) FILTER (WHERE r.costs_wake) AS runs, sum(r.tokens) AS tokens, sum(r.cost_usd) AS cost
        FROM card_runs r WHERE r.card_id = c.id) used
    WHERE c.board_slug = ANY (looked_at) AND c.status IN ('done', 'archived')
        AND c.completed_at >= coalesce(since, now() - interval '30 days')
    GROUP BY 1 ORDER BY 1;
    IF NOT FOUND AND group_by = 'total' THEN
        finished := 0;
        RETURN NEXT;
    END IF;
END $$;
COMMENT ON FUNCTION public.board_stats IS 'Figures for completed cards.';
