-- The doors that find cards: by words, by label, and for the caller.

CREATE OR REPLACE FUNCTION public.board_search_query(q text) RETURNS tsquery
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT nullif(concat_ws(' | ',
        (SELECT string_agg(format('''%s'':*', w), ' & ') FROM unnest(words_of(optional_text('q: the search', q, 500), false)) w),
        (SELECT format('''#%s'':*', coalesce(m[1], m[2]))
            FROM regexp_matches(lower(btrim(q)), '^(?:t_([0-9a-f]+)|([0-9a-f]{6,}))$') m)), '')::tsquery
$$;
COMMENT ON FUNCTION public.board_search_query IS
    'What was typed, as a query over card_words: every word must begin a word of the card, or the whole its id.';

-- The ids of the caller's cards that match. "@@" is not leakproof, so under row security it could not use its index.
CREATE OR REPLACE FUNCTION public.board_search(q text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off ROWS 50 AS $$
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    query tsquery := board_search_query(q);
BEGIN
    RETURN QUERY SELECT w.card_id FROM card_words w
    WHERE w.words @@ query AND (SELECT among(c.board_slug, seen) FROM cards c WHERE c.id = w.card_id);
END $$;
COMMENT ON FUNCTION public.board_search IS 'The ids of the caller''s cards that match these words.';

CREATE OR REPLACE FUNCTION public.board_search_is_common(q text) RETURNS boolean
LANGUAGE sql STABLE SET search_path = public, pg_temp AS $$
    SELECT count(*) >= 3 FROM (SELECT w.words FROM card_words w ORDER BY w.card_id LIMIT 300) sample
    WHERE sample.words @@ (SELECT board_search_query(q))
$$;
COMMENT ON FUNCTION public.board_search_is_common IS
    'Whether so many cards match that walking them in order fills a page sooner than collecting every match. Ids are random, so the first 300 are a fair sample.';

CREATE OR REPLACE FUNCTION public.board_labeled(label text) RETURNS SETOF text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT ROWS 50 AS $$
    SELECT c.card_id FROM labels_named(reader(), $1) l,
        LATERAL (SELECT s.card_id FROM card_labels s WHERE s.board_slug = l.board_slug AND s.label = l.name OFFSET 0) c
$$;
COMMENT ON FUNCTION public.board_labeled IS 'The ids of the caller''s cards that have a label, on any board.';

CREATE OR REPLACE FUNCTION public.board_label_is_common(label text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT coalesce(sum(head.size), 0) >= 1000 FROM labels_named(reader(), $1) l, LATERAL (
        SELECT count(*) FROM (SELECT FROM card_labels s WHERE s.board_slug = l.board_slug AND s.label = l.name LIMIT 1000) found
    ) head (size)
$$;
COMMENT ON FUNCTION public.board_label_is_common IS
    'Whether so many cards have a label that walking them in order fills a page sooner than collecting them all.';

CREATE OR REPLACE FUNCTION public.board_label_names(labels text[]) RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT ARRAY(SELECT DISTINCT l.name FROM unnest(labels) given, labels_named(who, given) l) FROM reader() who
$$;
COMMENT ON FUNCTION public.board_label_names IS 'These labels, as the caller''s boards spell them.';

CREATE OR REPLACE FUNCTION public.board_my_work_after(place text[], board text DEFAULT NULL, first int DEFAULT NULL) RETURNS SETOF cards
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
            WHERE r.agent = who.name AND r.finished_at IS NULL AND holds_run(who, r) AND among(s.board_slug, seen)
                AND (0, s.priority, s.position, s.id) > (past_rank, past_priority, past_position, place[4])
            UNION ALL
            SELECT head.* FROM unnest(ARRAY[who.name, '']) WITH ORDINALITY queue (name, rank), LATERAL (
                SELECT s.* FROM cards s
                WHERE s.status = 'ready' AND coalesce(s.assignee, '') BETWEEN queue.name AND queue.name AND among(s.board_slug, seen)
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
