-- The cards that are stuck.

CREATE OR REPLACE FUNCTION public.board_stuck(board text DEFAULT NULL)
RETURNS TABLE (card_id text, kind text, problem text, advice text, rank int, priority int, "position" double precision)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    looked_at text[] := boards_asked_for(who, board);
BEGIN
    RETURN QUERY
    WITH waiting AS (
        -- The head of each column is enough to show what is wrong, and keeps this quick on a huge board.
        SELECT head.c FROM unnest(looked_at) b, unnest('{blocked,todo,ready,review,triage,scheduled}'::text[]) st, LATERAL (
            SELECT c FROM cards c WHERE c.board_slug = b AND c.status = st ORDER BY c.priority, c.position LIMIT 2000) head
    ), trouble AS (
        SELECT l.c, 0 AS rank, 'deadlock' AS kind,
            format('It waits for %s, the blocked card that it seems meant to free.', other) AS problem,
            format('Turn the link round: board unlink %1$s --after %2$s, then board link %2$s --after %1$s', (l.c).id, other) AS advice
        FROM waiting l, deadlocked_dependency(l.c, seen) other WHERE (l.c).status = 'todo' AND other IS NOT NULL
        UNION ALL
        SELECT c, 2, 'silent_check', format('Its work was handed in, and its checks have printed nothing since %s.', utc(r.quiet_since)),
            format('See where they hang: board log %1$s. To end them: board move %1$s blocked', c.id)
        FROM card_runs r JOIN cards c ON c.id = r.card_id
        WHERE r.finished_at IS NULL AND r.quiet_since < now() - interval '10 minutes' AND in_list(c.board_slug, looked_at)
        UNION ALL
        SELECT l.c, cure.rank, cure.kind, w.text, format(
            CASE WHEN w.kind = 'blocked' AND EXISTS (SELECT FROM blocking_questions(l.c))
                THEN 'Answer its question: board answer %1$s ANSWER' ELSE cure.advice END,
            (l.c).id, w.other_id, coalesce((l.c).assignee, 'AGENT'), (l.c).board_slug)
        FROM waiting l CROSS JOIN wait_reasons(l.c, seen) w JOIN (VALUES
            (1, 'abandoned_dependency', 'Drop the link: board unlink %1$s --after %2$s'),
            (1, 'empty_goal',     'Add a card with --parent %1$s, or archive it: board archive %1$s'),
            (2, 'blocked',        'Deal with the cause, then let it go: board unblock %1$s'),
            (2, 'reverted',       'Have it tried again: board unblock %1$s. Or drop it: board archive %1$s'),
            (2, 'repo_unusable',  'Mend the cause, which board inbox shows with the output. It then goes on by itself.'),
            (2, 'base_fails',     'Mend the base or the check''s command. Or give its worker another run: board unblock %1$s'),
            (2, 'stack_dropped',  'Choose in board inbox whether it goes on without %2$s, or bring that card back.'),
            (2, 'landing_stuck',  'Mend the cause. It then lands by itself.'),
            (3, 'budget',         'Raise the budget in its contract: board edit %1$s --contract FILE'),
            (4, 'agent_disabled', 'Give it to another member: board assign %1$s MEMBER'),
            (4, 'agent_unfit',    'Give it to another member: board assign %1$s MEMBER'),
            (5, 'board_paused',   'Resume the board: board resume --board %4$s'),
            (6, 'agent_paused',   'Wait, or mend the cause and end the pause: board resume --agent %3$s'),
            (6, 'cap',            'Wait, or raise the cap: board cap list, then board cap set'),
            (7, 'agent_absent',   'Start its lane: board up, or with a token of %3$s, board lane'),
            (7, 'no_agent',       'Start a coding agent that fits it: board up. Or give it to someone: board assign %1$s MEMBER'),
            (7, 'repo_absent',    'List the repo in board.yaml, and start its lanes: board up'),
            (7, 'handing_back',   'On that machine, run board up, or: board unblock %1$s'),
            (7, 'landing_held',   'Mend the cause. It then lands by itself.'),
            (8, 'no_assignee',    'Give it to someone, or to any agent: board assign %1$s any'),
            (9, 'manual',         'Start it by hand, or let its lane take it: board edit %1$s --auto-dispatch'),
            (10, 'triage',        'Accept it: board move %1$s ready'),
            (11, 'parked',        'Let it go: board move %1$s ready')
        ) cure (rank, kind, advice) ON cure.kind = CASE
            -- Merely to drop the link would let a goal's card start before all that the dropped one waited for.
            WHEN w.kind = 'abandoned_dependency' AND (l.c).id IN (SELECT d.card_id FROM cards_after_dropped() d) THEN 'stack_dropped'
            ELSE w.kind END
        WHERE NOT (w.kind = 'blocked' AND (l.c).block_kind IN ('dependency', 'review-changes'))
            AND NOT (w.kind = 'budget' AND goal_budget_reason(find_goal((l.c).goal)) IS NOT NULL) -- Its goal is listed.
    )
    SELECT DISTINCT ON (1) (t.c).id COLLATE "default", t.kind, t.problem, t.advice, t.rank, (t.c).priority::int, (t.c).position
    FROM trouble t ORDER BY 1, t.rank;
END $$;
COMMENT ON FUNCTION public.board_stuck IS
    'The cards that will not move unless someone acts, with what to do. Read it by rank, priority and position. It looks at the first 2,000 of each status on each board.';

CREATE OR REPLACE FUNCTION public.board_stuck_cards(board text DEFAULT NULL, first int DEFAULT 100)
RETURNS TABLE (card_id text, kind text, problem text, advice text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT reader();
    SELECT s.card_id, s.kind, s.problem, s.advice FROM board_stuck(board) s
    ORDER BY s.rank, s.priority, s.position LIMIT checked_range('first', coalesce(first, 100), 0, 500)
$$;
COMMENT ON FUNCTION public.board_stuck_cards IS 'The worst of board_stuck.';
