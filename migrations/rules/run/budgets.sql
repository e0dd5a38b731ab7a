-- What a card may spend, and how often it may fail.

-- The runs that count against a card's budget. A goal's has those of all its cards.
CREATE OR REPLACE FUNCTION budgeted_runs(card text) RETURNS SETOF card_runs
LANGUAGE sql STABLE AS $$
    SELECT r.* FROM unnest(card || ARRAY(SELECT c.id FROM goal_cards(card) c)) spender JOIN card_runs r ON r.card_id = spender
$$;

CREATE OR REPLACE FUNCTION spent_since(card text, after_run bigint, with_imported boolean DEFAULT false)
RETURNS TABLE (turns bigint, tokens bigint, minutes double precision, wakes int, cost_usd double precision)
LANGUAGE sql STABLE AS $$
    SELECT coalesce(sum(r.turns), 0), coalesce(sum(r.tokens), 0)::bigint,
        coalesce(extract(epoch FROM sum(coalesce(r.finished_at, now()) - r.claimed_at))::double precision / 60, 0),
        (count(*) FILTER (WHERE r.costs_wake))::int, sum(r.cost_usd)
    FROM budgeted_runs(card) r WHERE r.id > after_run AND (with_imported OR NOT r.imported)
$$;

CREATE OR REPLACE FUNCTION cost_since(card text, after_run bigint, with_imported boolean DEFAULT false) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT cost_of(sum(r.cost_usd::numeric), bool_or(r.cost_usd IS NULL), bool_or(r.cost_estimated))
    FROM budgeted_runs(card) r WHERE r.id > after_run AND (with_imported OR NOT r.imported) AND counts_as_spending(r)
$$;

-- Each limit of a card's budget, with what was used of it.
CREATE OR REPLACE FUNCTION budget_lines(card text, after_run bigint, budget jsonb)
RETURNS TABLE (unit text, used numeric, allowed numeric)
LANGUAGE sql STABLE AS $$
    SELECT line.* FROM spent_since(card, after_run) s, LATERAL (VALUES
        ('tokens', s.tokens::numeric, (budget ->> 'tokens')::numeric),
        ('dollars', coalesce(s.cost_usd::numeric, 0), (budget ->> 'usd')::numeric),
        ('turns', s.turns, (budget ->> 'turns')::numeric),
        ('minutes', s.minutes::numeric, (budget ->> 'minutes')::numeric),
        ('runs', s.wakes, coalesce((budget ->> 'wakes')::numeric, 20))
    ) line (unit, used, allowed)
    WHERE line.allowed IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION usage_in_words(unit text, used numeric, allowed numeric) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('%s of %s %s', trim_scale(round(used, CASE unit WHEN 'dollars' THEN 2 ELSE 1 END)), allowed, unit)
$$;

-- Says which limit of an approved goal is spent, or null. The limit on runs is only its planner's.
CREATE OR REPLACE FUNCTION goal_budget_reason(g cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('The budget of the goal %s is spent: %s.', g.id, usage_in_words(l.unit, l.used, l.allowed))
    FROM budget_lines(g.id, g.budget_after, g.contract -> 'budget') l
    WHERE g.planned_at IS NOT NULL AND g.contract ? 'budget' AND l.unit <> 'runs' AND l.used >= l.allowed LIMIT 1
$$;

-- Says which limit is spent, or null. A running card may use its budget to the last unit; no run starts with none left.
-- A run that is handed in has only its checks left, and they cost nothing.
CREATE OR REPLACE FUNCTION budget_spent_reason(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    goal_spent text := CASE WHEN c.goal IS NOT NULL THEN goal_budget_reason(find_goal(c.goal)) END;
BEGIN
    IF c.status = 'running' AND c.repo IS NOT NULL AND (open_run(c.id)).held_report IS NOT NULL THEN
        RETURN NULL;
    ELSIF goal_spent IS NOT NULL OR c.started_at IS NULL OR c.planned_at IS NOT NULL THEN
        RETURN goal_spent;
    END IF;
    RETURN (
        SELECT format('The budget is spent: %s.', usage_in_words(l.unit, l.used, l.allowed))
        FROM budget_lines(c.id, c.budget_after, c.contract -> 'budget') l
        WHERE CASE WHEN c.status = 'running' THEN l.used > l.allowed AND l.unit <> 'runs' ELSE l.used >= l.allowed END
        LIMIT 1);
END $$;

-- Blocks a locked card whose budget is spent, and closes its run. Returns the reason, or null if there is budget left.
-- Where the budget is its goal's, the card goes back to its queue as at a cap, and the goal is blocked instead.
CREATE OR REPLACE FUNCTION enforce_budget(c cards) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    reason text := budget_spent_reason(c);
    r card_runs;
BEGIN
    IF reason IS NULL THEN
        RETURN NULL;
    END IF;
    r := open_run(c.id);
    IF goal_budget_reason(find_goal(c.goal)) IS NULL THEN
        PERFORM close_run(r, 'budget', NULL, reason, NULL);
        PERFORM set_status(with_block(c, 'budget', reason, 'board'), 'blocked', NULL, 'blocked', jsonb_build_object('run', r.id));
    ELSIF r.id IS NULL THEN
        PERFORM settle_goals(ARRAY[c.goal]);
    ELSIF is_lane(r.runtime) THEN
        PERFORM release_at_cap(c, r, reason);
    ELSE
        RETURN NULL;
    END IF;
    RETURN reason;
END $$;

-- Counts a failure. Below the limit the card settles, after a back-off if its worker reported the failure.
CREATE OR REPLACE FUNCTION failure_change(c cards, error text, fatal boolean, actor text, event text, payload jsonb)
RETURNS status_change
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    b boards := board_of(c);
    most int := coalesce(c.failure_limit, b.failure_limit);
BEGIN
    c.failures := c.failures + 1;
    payload := payload || jsonb_build_object('failures', c.failures, 'error', clip(error, 500));
    IF fatal OR c.failures >= most THEN
        PERFORM emit(c.board_slug, c.id, event, actor, payload);
        RETURN (with_block(c, 'tool-error', error, 'failures'), 'blocked', NULL, 'gave_up', payload || jsonb_build_object(
            'limit', most, 'limit_source', CASE WHEN c.failure_limit IS NULL THEN 'board' ELSE 'card' END,
            'fatal', fatal))::status_change;
    END IF;
    IF actor IS NOT NULL THEN
        c.scheduled_for := now() + make_interval(secs => least(b.backoff_seconds * 2 ^ least(c.failures - 1, 12), 3600));
    END IF;
    RETURN (c, settled_status(c), actor, event, payload)::status_change;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_spent(ids text[])
RETURNS TABLE (card_id text, turns bigint, tokens bigint, minutes double precision, wakes int, cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.turns, s.tokens, s.minutes, s.wakes, coalesce(s.cost_usd, 0)
    FROM visible_cards(current_caller(), ids) c, spent_since(c.id, c.budget_after) s
$$;
COMMENT ON FUNCTION public.board_card_spent IS 'What each of these cards has spent of its present budget.';

CREATE OR REPLACE FUNCTION public.board_card_costs(ids text[]) RETURNS TABLE (card_id text, known_cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.cost_usd FROM visible_cards(current_caller(), ids) c, spent_since(c.id, c.budget_after) s
$$;
COMMENT ON FUNCTION public.board_card_costs IS 'The cost in board_card_spent, but null where no run reported one.';

CREATE OR REPLACE FUNCTION public.board_card_spent_total(ids text[])
RETURNS TABLE (card_id text, turns bigint, tokens bigint, minutes double precision, wakes int,
    cost_usd double precision, known_cost_usd double precision)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, s.turns, s.tokens, s.minutes, s.wakes, coalesce(s.cost_usd, 0), s.cost_usd
    FROM visible_cards(current_caller(), ids) c, spent_since(c.id, 0, with_imported => true) s
$$;
COMMENT ON FUNCTION public.board_card_spent_total IS 'What all the runs of each of these cards have spent.';

CREATE OR REPLACE FUNCTION public.board_card_cost(ids text[], in_all boolean DEFAULT false) RETURNS TABLE (card_id text, cost jsonb)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, cost_since(c.id, CASE WHEN in_all THEN 0 ELSE c.budget_after END, in_all) FROM visible_cards(current_caller(), ids) c
$$;
COMMENT ON FUNCTION public.board_card_cost IS
    'What each of these cards has cost under its present budget, or in all, as {usd, partial, estimated}.';
