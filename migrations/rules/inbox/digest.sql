-- The digest: what happened since a time, worked out from the record.

CREATE OR REPLACE FUNCTION length_in_words(seconds numeric) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN seconds < 60 THEN ceil(seconds) || ' s'
        ELSE concat_ws(' ', nullif(div(seconds, 3600), 0) || ' h', nullif(div(seconds, 60) % 60, 0) || ' min') END
$$;

-- Whether a card in review needs no person: only agents review it, or it waits to land and nothing holds it up.
CREATE OR REPLACE FUNCTION leaves_review_unaided(c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT c.status = 'review' AND coalesce(
        (SELECT bool_and(CASE WHEN s.any_agent THEN NOT lacks_agent(s) ELSE is_lane(a.runtime) END)
            FROM reviews_of(c.id) s LEFT JOIN org_agents a ON a.name = s.assignee WHERE s.status <> 'done'),
        (SELECT waits_to_land(h.state) AND coalesce(h.hold, 'held') = 'held' AND lands_after(c) = '{}'
            FROM card_changes h WHERE h.card_id = c.id),
        false)
$$;

-- The cards that run, or will with nobody's help.
CREATE OR REPLACE FUNCTION coming_cards(seen text[]) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE free AS (
        SELECT DISTINCT ON (c.id) c.* FROM cards c JOIN boards b ON b.slug = c.board_slug,
            LATERAL (SELECT * FROM org_agents m WHERE m.name = c.assignee UNION ALL SELECT * FROM agents_for(c) WHERE c.any_agent) a
        WHERE c.board_slug = ANY (seen) AND c.status IN ('running', 'ready', 'todo', 'scheduled') AND c.kind <> 'review'
            AND c.planned_at IS NULL
            AND (c.status = 'running' OR NOT b.paused AND (c.status <> 'scheduled' OR c.scheduled_for IS NOT NULL)
                AND (c.goal IS NULL OR c.goal NOT IN (SELECT g.id FROM cards g WHERE g.goal = g.id AND g.block_kind = 'budget'))
                AND c.id NOT IN (SELECT u.card_id FROM held_up_cards() u WHERE u.subject LIKE 'repo %')
                AND (NOT is_lane(a.runtime) OR NOT a.paused AND is_auto_dispatched(c.auto_dispatch, b.auto_dispatch)
                    AND NOT EXISTS (SELECT FROM reached_caps() k WHERE covers(k, a.name, c.project_slug, c.board_slug))))
    ), waiting_for_help (id) AS (
        SELECT f.id FROM free f JOIN cards c ON c.id = f.id, unstackable_dependencies(c) u
        WHERE f.status <> 'running' AND u.id NOT IN (SELECT s.id FROM free s) AND NOT leaves_review_unaided(u)
        UNION
        SELECT d.card_id FROM waiting_for_help w JOIN card_deps d ON d.depends_on = w.id AND NOT d.waived
    )
    SELECT * FROM free f WHERE f.id NOT IN (SELECT w.id FROM waiting_for_help w)
$$;

-- Every line of a digest. "place" orders those of a section.
CREATE OR REPLACE FUNCTION digest_lines(board text, seen text[], since timestamptz)
RETURNS TABLE (section text, card_id text, words text, place bigint)
LANGUAGE sql STABLE AS $$
    SELECT 'needs-you', n.card_id, concat(upper(left(n.kind, 1)), replace(substr(n.kind, 2), '-', ' '), ': ' || n.text),
        row_number() OVER (ORDER BY n.group_since DESC, n.goal, n.place, n.id)
    FROM board_inbox_by_goal(board) n
    UNION ALL
    SELECT 'stuck', c.id COLLATE "default", (SELECT w.text FROM wait_reasons(c, seen) w ORDER BY w.kind <> 'repo_unusable' LIMIT 1),
        row_number() OVER (ORDER BY c.priority, c.position)
    FROM cards c WHERE c.id = ANY (ARRAY(SELECT u.card_id FROM held_up_cards() u WHERE u.subject ~ '^(repo|card) '))
        AND in_list(c.board_slug, seen)
    UNION ALL
    SELECT 'stuck', NULL, cap_notice(k), 0 FROM reached_caps() k WHERE k.board_slug IS NULL OR in_list(k.board_slug, seen)
    UNION ALL
    SELECT 'stuck', NULL, format('The board %s has been paused since a backup was restored.', r.board_slug), 0
    FROM restored_boards r WHERE in_list(r.board_slug, seen)
    UNION ALL
    SELECT CASE WHEN h.landed_at IS NULL OR c.changed_nothing THEN 'finished' ELSE 'landed' END, c.id COLLATE "default",
        CASE WHEN c.changed_nothing THEN concat('It changed nothing.', ' ' || c.result) ELSE c.result END,
        row_number() OVER (ORDER BY c.completed_at DESC, c.id)
    FROM cards c LEFT JOIN card_changes h ON h.card_id = c.id AND h.state = 'landed'
    WHERE c.board_slug = ANY (seen) AND c.status IN ('done', 'archived') AND c.completed_at >= since AND c.kind <> 'review'
        AND NOT EXISTS (SELECT FROM card_originals o WHERE o.card_id = c.id AND o.status_at >= c.completed_at) -- It came finished.
    UNION ALL
    SELECT 'failed', c.id COLLATE "default",
        concat(nullif(count(*), 1) || ' times. ', CASE WHEN c.completed_at IS NOT NULL THEN 'It was finished later. ' END,
            (array_agg(r.error ORDER BY r.id DESC))[1]),
        row_number() OVER (ORDER BY c.completed_at IS NOT NULL, max(r.id) DESC)
    FROM card_runs r JOIN cards c ON c.id = r.card_id
    WHERE r.finished_at >= since AND r.outcome IN ('failed', 'lost') AND r.trouble IS NULL
        AND in_list(c.board_slug, seen) GROUP BY c.id
    UNION ALL
    SELECT 'failed', NULL, format('The recurring card %s made none: %s', quoted(s.title), s.problem), 0
    FROM schedules s WHERE s.problem IS NOT NULL AND s.used_until >= since AND in_list(s.board_slug, seen)
    UNION ALL
    SELECT 'flaky', c.id COLLATE "default", format('The check "%s" failed, and then passed.', e.payload ->> 'check'),
        row_number() OVER (ORDER BY e.id DESC)
    FROM card_events e JOIN cards c ON c.id = e.card_id WHERE e.kind = 'flaky' AND e.at >= since AND in_list(c.board_slug, seen)
    UNION ALL
    SELECT 'paused', (array_agg(c.id ORDER BY c.id IS NULL, p.began_at DESC))[1] COLLATE "default",
        format('%s %s paused for %s.%s', coalesce(a.name, 'Work'), CASE WHEN max(p.ends_at) > now() THEN 'has been' ELSE 'was' END,
            length_in_words(extract(epoch FROM sum(least(p.ends_at, now()) - greatest(p.began_at, since)))), ' ' || p.reason),
        row_number() OVER (ORDER BY min(p.began_at))
    FROM pauses p LEFT JOIN org_agents a ON a.id = p.member_id LEFT JOIN cards c ON c.id = p.card_id AND in_list(c.board_slug, seen)
    WHERE p.ends_at > since AND (a.id IS NOT NULL OR c.id IS NOT NULL
        OR p.cap_id IN (SELECT k.id FROM caps k WHERE k.board_slug IS NULL OR in_list(k.board_slug, seen)))
    GROUP BY a.name, p.reason
    UNION ALL
    SELECT 'next', c.id COLLATE "default",
        concat(CASE c.status WHEN 'running' THEN 'Running' WHEN 'ready' THEN 'Ready' ELSE 'Waiting' END, ', with ' || c.assignee),
        row_number() OVER (ORDER BY array_position('{running,ready}', c.status), c.priority, c.position)
    FROM coming_cards(seen) c
    UNION ALL
    SELECT 'next', NULL, format('The recurring card %s comes at %s.', quoted(s.title), utc(s.next_at)),
        extract(epoch FROM s.next_at)::bigint
    FROM schedules s WHERE NOT s.paused AND s.next_at < now() + interval '1 day' AND in_list(s.board_slug, seen)
        AND NOT last_is_open(s) AND s.created_by IN (SELECT a.name FROM org_agents a WHERE NOT a.disabled)
$$;

-- Every section, with the first of these lines. Line n = 1 of each goal's section says how many that has in all.
CREATE OR REPLACE FUNCTION digest_sections(lines jsonb, first int) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_agg(jsonb_build_object('kind', s.kind, 'title', s.title, 'count', own.count, 'lines', own.lines) ORDER BY s.place)
    FROM (VALUES (1, 'needs-you', 'Needs you'), (2, 'stuck', 'Stuck'), (3, 'landed', 'Landed'), (4, 'finished', 'Finished'),
        (5, 'failed', 'Failed'), (6, 'flaky', 'Flaky checks'), (7, 'paused', 'Paused'), (8, 'next', 'Next')) s (place, kind, title),
        LATERAL (
            SELECT coalesce(sum(l.total) FILTER (WHERE l.n = 1), 0), coalesce(
                (array_agg(jsonb_build_object('card_id', l.card_id, 'text', one_line(l.words)) ORDER BY l.place))[:first], '{}')
            FROM jsonb_to_recordset(lines) l (section text, card_id text, words text, place bigint, n int, total bigint)
            WHERE l.section = s.kind) own (count, lines)
$$;

CREATE OR REPLACE FUNCTION public.board_digest(since timestamptz DEFAULT NULL, board text DEFAULT NULL, first int DEFAULT NULL)
RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    seen text[] := boards_asked_for(reader(), board);
BEGIN
    since := coalesce(checked_time('since', since), now() - interval '12 hours');
    first := checked_range('first', coalesce(first, 5), 0, 500);
    PERFORM refuse_value('since', 'must not be in the future') WHERE since > now() + interval '1 minute';
    RETURN (
        WITH spend AS MATERIALIZED (
            SELECT * FROM board_spending(since, board => board)
        ), lines AS (
            SELECT l.*, c.goal, row_number() OVER (PARTITION BY l.section, c.goal ORDER BY l.place) AS n,
                count(*) OVER (PARTITION BY l.section, c.goal) AS total
            FROM digest_lines(board, seen, since) l LEFT JOIN cards c ON c.id = l.card_id AND c.goal IS NOT NULL
        ), groups AS (
            SELECT l.goal, jsonb_agg(l) AS lines FROM lines l WHERE l.n <= greatest(first, 1) GROUP BY l.goal)
        SELECT jsonb_build_object('since', since, 'until', now(),
            'sections', digest_sections((SELECT jsonb_agg(line) FROM groups g, jsonb_array_elements(g.lines) line), first),
            'groups', ARRAY(
                SELECT jsonb_build_object('goal', g.goal,
                    'sections', jsonb_path_query_array(digest_sections(g.lines, first), '$[*] ? (@.count > 0)'))
                FROM groups g LEFT JOIN cards c ON c.id = g.goal ORDER BY c.priority, c.position),
            'spend', (SELECT to_jsonb(t) FROM spend t), 'cost_estimated', (SELECT t.cost -> 'estimated' FROM spend t)));
END $$;
COMMENT ON FUNCTION public.board_digest IS
    'What happened since a time, by default 12 hours ago. Each section has its whole count, and its first lines.';
