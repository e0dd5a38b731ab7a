-- The cards that a member can continue or take.

CREATE OR REPLACE FUNCTION public.board_my_work_after(place text[], board text DEFAULT NULL, first int DEFAULT NULL)
RETURNS SETOF cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    a org_agents := find_member('member', who.name);
    seen text[] := boards_asked_for(who, board);
    most int := checked_range('first', coalesce(first, 50), 0, 501);
    past_rank int := coalesce(place[1]::int, -1);
    past_priority int := place[2];
    past_position double precision := place[3];
BEGIN
    RETURN QUERY
        SELECT work.* FROM (
            SELECT s.* FROM card_runs r JOIN cards s ON s.id = r.card_id
            WHERE r.agent = who.name AND r.finished_at IS NULL AND holds_run(who, r) AND in_list(s.board_slug, seen)
                AND (0, s.priority, s.position, s.id) > (past_rank, past_priority, past_position, place[4])
            UNION ALL
            SELECT head.* FROM unnest(ARRAY[who.name, '']) WITH ORDINALITY queue (name, rank), LATERAL (
                SELECT s.* FROM cards s
                WHERE s.status = 'ready' AND coalesce(s.assignee, '') BETWEEN queue.name AND queue.name AND in_list(s.board_slug, seen)
                    AND (queue.name <> '' OR unfit_reason(a, NULL, s) IS NULL)
                    AND (queue.rank, s.priority, s.position, s.id) > (past_rank, past_priority, past_position, place[4])
                ORDER BY coalesce(s.assignee, ''), s.priority, s.position, s.id LIMIT most) head
            WHERE who.run_id IS NULL AND queue.rank >= past_rank
        ) work
        ORDER BY work.status <> 'running', work.assignee IS NULL, work.priority, work.position, work.id LIMIT most;
END $$;
COMMENT ON FUNCTION public.board_my_work_after IS
    'board_my_work, after a place: 0 for running, 1 for the caller''s own or 2 for unassigned, then a priority, a position and an id.';

CREATE OR REPLACE FUNCTION public.board_my_work(board text DEFAULT NULL, first int DEFAULT NULL) RETURNS SETOF cards
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT * FROM board_my_work_after(NULL, board, checked_range('first', first, 0, 500))
$$;
COMMENT ON FUNCTION public.board_my_work IS
    'What the caller can continue, and then what it can take: its own ready cards, and the unassigned ones that it fits.';
