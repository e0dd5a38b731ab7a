-- What is worked out about cards when they are read. Each function takes many ids, and passes over hidden ones.

-- The token of a closed run still sees its own card, for the answer to a repeated finish.
CREATE OR REPLACE FUNCTION visible_cards(who caller, ids text[]) RETURNS SETOF cards
LANGUAGE plpgsql STABLE ROWS 10 AS $$
DECLARE
    seen text[] := boards_seen(who.role, who.team_slug);
BEGIN
    IF who.run_closed THEN
        ids := ARRAY(SELECT r.card_id FROM card_runs r WHERE r.id = who.run_id AND r.card_id = ANY (ids));
    END IF;
    RETURN QUERY SELECT * FROM cards c WHERE c.id = ANY (ids) AND among(c.board_slug, seen);
END $$;

-- Why a ready card is not running.
CREATE OR REPLACE FUNCTION dispatch_waits(c cards) RETURNS TABLE (kind text, text text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents := (SELECT s FROM org_agents s WHERE s.name = c.assignee);
    b boards := (SELECT s FROM boards s WHERE s.slug = c.board_slug);
    lane boolean := coalesce(is_lane(a.runtime), true);
BEGIN
    RETURN QUERY SELECT * FROM (VALUES
        ('no_assignee', CASE WHEN a.name IS NULL THEN 'It has no assignee.' END),
        ('agent_disabled', CASE WHEN a.disabled THEN format('%s is disabled.', a.name) END),
        ('agent_unfit', CASE WHEN NOT a.disabled AND NOT sees(a.role, a.team_slug, b.team_slug) THEN unfit(a, c) || '.' END),
        ('board_paused', CASE WHEN lane AND b.paused THEN format('The board %s is paused.', b.slug) END),
        ('agent_paused', CASE WHEN lane AND is_paused(a)
            THEN format('%s is paused%s.%s', a.name, CASE WHEN NOT a.paused THEN ' until ' || utc(a.paused_until) END,
                ' ' || a.pause_reason) END),
        ('agent_limit', CASE WHEN is_full(a) THEN format('%s is at its limit of %s runs at once.', a.name, a.max_runs) END),
        ('column_limit', 'It cannot start: ' || no_room(entry_column(c.board_slug, 'running')) || '.'),
        ('manual', CASE WHEN lane AND NOT coalesce(c.auto_dispatch, b.auto_dispatch)
            THEN 'Auto-dispatch is off, so it starts only when claimed by its id.' END),
        ('budget', CASE WHEN lane THEN budget_spent(c) END),
        ('agent_absent', CASE WHEN NOT a.disabled AND is_absent(a) THEN format('%s has %s.', a.name,
            coalesce('not asked for work since ' || utc(a.asked_at), 'never asked for work')) END)
    ) wait (kind, text) WHERE wait.text IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION waits(c cards, seen text[]) RETURNS TABLE (kind text, text text, other_id text)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
    CASE c.status
        WHEN 'running', 'done', 'archived' THEN
            RETURN;
        WHEN 'ready' THEN
            RETURN QUERY SELECT w.*, NULL FROM dispatch_waits(c) w;
            RETURN;
        WHEN 'review' THEN
            RETURN QUERY SELECT 'review', CASE WHEN among(s.board_slug, seen)
                    THEN format('Waits for review by %s in %s.', coalesce(s.assignee, 'anyone'), s.id)
                    ELSE 'Waits for a review that you cannot see.' END,
                CASE WHEN among(s.board_slug, seen) THEN s.id COLLATE "default" END
            FROM reviews_of(c.id) s WHERE s.status <> 'done';
            IF NOT FOUND THEN
                RETURN QUERY SELECT 'review', 'Waits for a person''s review.', NULL;
            END IF;
            RETURN;
        WHEN 'triage' THEN
            RETURN QUERY SELECT 'triage', 'Waits for a manager to accept it.', NULL;
        WHEN 'blocked' THEN
            RETURN QUERY SELECT 'blocked', concat('Blocked (', c.block_kind, ')', ': ' || clip(c.block_reason, 300)), NULL;
        ELSE
            IF c.status = 'scheduled' AND c.scheduled_for IS NULL THEN
                RETURN QUERY SELECT 'parked', 'Parked until someone moves it.', NULL;
            END IF;
    END CASE;

    RETURN QUERY
        (SELECT CASE u.status WHEN 'archived' THEN 'abandoned_dependency' ELSE 'dependency' END,
            format('Waits for %s (%s): %s', u.id, CASE u.status WHEN 'archived' THEN 'archived unfinished' ELSE u.status END,
                one_line(u.title)), u.id COLLATE "default"
        FROM open_dependencies(c.id, c.kind) u WHERE among(u.board_slug, seen) ORDER BY u.status <> 'archived', u.position LIMIT 50)
        UNION ALL
        SELECT 'hidden_dependency', format('Waits for %s that you cannot see.', CASE count(*) WHEN 1 THEN 'a card' ELSE count(*) || ' cards' END), NULL
        FROM open_dependencies(c.id, c.kind) u WHERE NOT among(u.board_slug, seen) HAVING count(*) > 0
        UNION ALL
        SELECT 'time', format(CASE WHEN c.failures > 0 THEN 'Backs off until %s.' ELSE 'Scheduled for %s.' END, utc(c.scheduled_for)), NULL
        WHERE c.scheduled_for > now();
END $$;

CREATE OR REPLACE FUNCTION public.board_card_waits(ids text[])
RETURNS TABLE (card_id text, kind text, text text, other_id text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, w.* FROM me() who, boards_seen(who.role, who.team_slug) seen, visible_cards(who, ids) c, waits(c, seen) w
$$;

CREATE OR REPLACE FUNCTION public.board_card_moves(ids text[])
RETURNS TABLE (card_id text, status text, force boolean, column_name text, obstacle text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, m.* FROM me() who, visible_cards(who, ids) c, column_moves(who, c) m WHERE NOT who.run_closed
$$;

CREATE OR REPLACE FUNCTION public.board_card_verbs(ids text[]) RETURNS TABLE (card_id text, verb text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, v.verb
    FROM me() who, visible_cards(who, ids) c, may_steer(who, c) steers, holds(who, open_run(c.id)) holder, LATERAL (VALUES
        ('update', steers),
        ('assign', steers AND c.status <> 'running'),
        ('link', may_link(who, c)),
        ('unlink', steers),
        ('flags', steers),
        ('comment', true),
        ('claim', c.status = 'ready' AND claims_for(who, find_member('agent', coalesce(c.assignee, who.name)))),
        ('finish', holder OR c.status = 'ready' AND c.assignee = who.name AND (who.is_person OR c.started_at IS NULL)),
        ('release', holder),
        ('purge', c.status = 'archived' AND who.role = 'owner'),
        ('redo', c.status = 'review' AND (who.is_person OR (own_review(who, c)).id IS NOT NULL))
    ) v (verb, allowed)
    WHERE v.allowed AND NOT who.read_only AND NOT who.run_closed
$$;

CREATE OR REPLACE FUNCTION public.board_card_spent(ids text[])
RETURNS TABLE (card_id text, turns bigint, tokens bigint, minutes double precision, wakes int, cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.turns, s.tokens, s.minutes, s.wakes, coalesce(s.cost_usd, 0) FROM visible_cards(me(), ids) c, spent(c.id, c.budget_after) s
$$;

-- The cost in board_card_spent, but null where no run reported one.
CREATE OR REPLACE FUNCTION public.board_card_costs(ids text[]) RETURNS TABLE (card_id text, known_cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.cost_usd FROM visible_cards(me(), ids) c, spent(c.id, c.budget_after) s
$$;

CREATE OR REPLACE FUNCTION public.board_card_hidden_dependencies(ids text[]) RETURNS TABLE (card_id text, count int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, (
        SELECT count(*)::int FROM card_deps d JOIN cards u ON u.id = d.depends_on
        WHERE d.card_id = c.id AND NOT among(u.board_slug, seen))
    FROM me() who, boards_seen(who.role, who.team_slug) seen, visible_cards(who, ids) c
$$;

CREATE OR REPLACE FUNCTION public.board_card_summaries(ids text[]) RETURNS TABLE (card_id text, summary text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, coalesce(
        (SELECT r.summary FROM card_runs r WHERE r.card_id = c.id AND r.summary IS NOT NULL ORDER BY r.id DESC LIMIT 1),
        (SELECT m.body FROM card_comments m WHERE m.card_id = c.id AND m.author = c.assignee ORDER BY m.id DESC LIMIT 1))
    FROM visible_cards(me(), ids) c
$$;
