-- What is worked out about cards when they are read. Each function takes many ids, and passes over hidden ones.

CREATE OR REPLACE FUNCTION public.board_card(card text) RETURNS cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN find_card(reader(), card);
END $$;
COMMENT ON FUNCTION public.board_card IS 'The card with this id, or with this unique beginning of one.';

CREATE OR REPLACE FUNCTION public.board_card_waits(ids text[])
RETURNS TABLE (card_id text, kind text, text text, other_id text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, w.* FROM current_caller() who, boards_seen(who.role, who.team_slug) seen, visible_cards(who, ids) c, wait_reasons(c, seen) w
$$;
COMMENT ON FUNCTION public.board_card_waits IS 'Why each of these cards is not running.';

CREATE OR REPLACE FUNCTION public.board_card_moves(ids text[])
RETURNS TABLE (card_id text, status text, force boolean, column_name text, obstacle text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, m.* FROM current_caller() who, visible_cards(who, ids) c, column_moves(who, c) m WHERE NOT who.run_closed
$$;
COMMENT ON FUNCTION public.board_card_moves IS 'The moves that the caller may make on each of these cards.';

CREATE OR REPLACE FUNCTION public.board_card_verbs(ids text[]) RETURNS TABLE (card_id text, verb text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, v.verb
    FROM current_caller() who, visible_cards(who, ids) c, may_edit(who, c) steers, holds_run(who, open_run(c.id)) holder, LATERAL (VALUES
        ('update', steers),
        ('assign', steers AND c.status <> 'running'),
        ('link', is_assignee_or_editor(who, c)),
        ('unlink', steers),
        ('flags', steers),
        ('comment', true),
        ('claim', c.status = 'ready' AND claims_for(who, find_member('agent', coalesce(c.assignee, who.name)))),
        ('finish', may_finish(who, c)),
        ('release', holder),
        ('purge', c.status = 'archived' AND who.role = 'owner'),
        ('undo', who.is_person AND undo_obstacle(who, c) IS NULL),
        ('withdraw', may_withdraw(who, c)),
        ('redo', c.status = 'review' AND (who.is_person OR (own_review(who, c)).id IS NOT NULL))
    ) v (verb, allowed)
    WHERE v.allowed AND NOT who.read_only AND NOT who.run_closed
$$;
COMMENT ON FUNCTION public.board_card_verbs IS 'The verbs that the caller may use on each of these cards.';

CREATE OR REPLACE FUNCTION public.board_card_spent(ids text[])
RETURNS TABLE (card_id text, turns bigint, tokens bigint, minutes double precision, wakes int, cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.turns, s.tokens, s.minutes, s.wakes, coalesce(s.cost_usd, 0) FROM visible_cards(current_caller(), ids) c, spent_since(c.id, c.budget_after) s
$$;
COMMENT ON FUNCTION public.board_card_spent IS 'What each of these cards has spent of its present budget.';

CREATE OR REPLACE FUNCTION public.board_card_costs(ids text[]) RETURNS TABLE (card_id text, known_cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.cost_usd FROM visible_cards(current_caller(), ids) c, spent_since(c.id, c.budget_after) s
$$;
COMMENT ON FUNCTION public.board_card_costs IS 'The cost in board_card_spent, but null where no run reported one.';

CREATE OR REPLACE FUNCTION public.board_card_spent_total(ids text[])
RETURNS TABLE (card_id text, turns bigint, tokens bigint, minutes double precision, wakes int, cost_usd double precision, known_cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.turns, s.tokens, s.minutes, s.wakes, coalesce(s.cost_usd, 0), s.cost_usd
    FROM visible_cards(current_caller(), ids) c, spent_since(c.id, 0, with_imported => true) s
$$;
COMMENT ON FUNCTION public.board_card_spent_total IS 'What all the runs of each of these cards have spent.';

CREATE OR REPLACE FUNCTION public.board_card_cost(ids text[], in_all boolean DEFAULT false) RETURNS TABLE (card_id text, cost jsonb)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, cost_since(c.id, CASE WHEN in_all THEN 0 ELSE c.budget_after END, in_all) FROM visible_cards(current_caller(), ids) c
$$;
COMMENT ON FUNCTION public.board_card_cost IS 'What each of these cards has cost under its present budget, or in all, as {usd, partial, estimated}.';

CREATE OR REPLACE FUNCTION public.board_card_hidden_dependencies(ids text[]) RETURNS TABLE (card_id text, count int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, (
        SELECT count(*)::int FROM card_deps d JOIN cards u ON u.id = d.depends_on
        WHERE d.card_id = c.id AND NOT among(u.board_slug, seen))
    FROM current_caller() who, boards_seen(who.role, who.team_slug) seen, visible_cards(who, ids) c
$$;
COMMENT ON FUNCTION public.board_card_hidden_dependencies IS 'How many of each card''s dependencies the caller cannot see.';

CREATE OR REPLACE FUNCTION public.board_card_summaries(ids text[]) RETURNS TABLE (card_id text, summary text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, coalesce(
        (SELECT r.summary FROM card_runs r WHERE r.card_id = c.id AND r.summary IS NOT NULL ORDER BY r.id DESC LIMIT 1),
        (SELECT m.body FROM card_comments m WHERE m.card_id = c.id AND m.author = c.assignee ORDER BY m.id DESC LIMIT 1))
    FROM visible_cards(current_caller(), ids) c
$$;
COMMENT ON FUNCTION public.board_card_summaries IS 'Each card''s latest summary.';

CREATE OR REPLACE FUNCTION public.board_card_reports(ids text[]) RETURNS TABLE (place bigint, entry card_report_entries)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT row_number() OVER (ORDER BY array_position(report_sections(), e.section), e.id), e
    FROM visible_cards(current_caller(), ids) c JOIN card_report_entries e ON e.card_id = c.id
$$;
COMMENT ON FUNCTION public.board_card_reports IS 'The reports of the cards that the caller sees. Read each by place.';

CREATE OR REPLACE FUNCTION public.board_attachment(id bigint) RETURNS card_attachments
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT find_attachment(reader(), id)
$$;
COMMENT ON FUNCTION public.board_attachment IS 'The attachment with this id.';

CREATE OR REPLACE FUNCTION public.board_attention_blocking(ids bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := current_caller();
BEGIN
    RETURN QUERY SELECT a.id FROM card_attention a, visible_cards(who, ARRAY[a.card_id]) c WHERE a.id = ANY (ids) AND a.blocking;
END $$;
COMMENT ON FUNCTION public.board_attention_blocking IS 'Those of these questions that hold their card''s block.';
