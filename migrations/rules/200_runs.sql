-- Runs: whose they are, how they close, and what they may spend.

CREATE OR REPLACE FUNCTION open_run(card text) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT r FROM card_runs r WHERE r.card_id = card AND r.finished_at IS NULL);
END $$;

CREATE OR REPLACE FUNCTION holds(who caller, r card_runs) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(CASE WHEN who.run_id IS NOT NULL THEN r.id = who.run_id ELSE who.name IN (r.agent, r.claimed_by) END, false)
$$;

-- Fencing: the run that this caller speaks for, open or closed. After a run was taken away, its process may live on
-- under the same name as the next one, so from then on a caller must say which run it is.
CREATE OR REPLACE FUNCTION named_run(who caller, c cards, run bigint) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r card_runs;
BEGIN
    IF coalesce(run, who.run_id) IS NOT NULL THEN
        SELECT * INTO r FROM card_runs s WHERE s.id = coalesce(run, who.run_id) AND s.card_id = c.id;
        IF NOT FOUND AND who.run_id IS NULL THEN
            PERFORM refuse('NOT_FOUND', format('%s has no run %s', c.id, run));
        ELSIF NOT holds(who, r) THEN
            PERFORM refuse('FORBIDDEN', format('%s may report only on its own run', who.name));
        END IF;
        RETURN r;
    END IF;
    SELECT * INTO r FROM card_runs s WHERE s.card_id = c.id AND NOT s.imported AND holds(who, s) ORDER BY s.id DESC LIMIT 1;
    IF EXISTS (
        SELECT FROM card_runs s
        WHERE s.card_id = c.id AND s.id < r.id AND NOT s.imported AND s.report_hash IS NULL AND (s.agent = r.agent OR holds(who, s)))
    THEN
        PERFORM refuse('RUN_REQUIRED', format('an earlier run on %s was taken away, so say which run you are: '
            'pass the run from your claim (--run, or BOARD_RUN), or use its run token', c.id));
    END IF;
    RETURN r;
END $$;

-- The caller's open run on a locked card, with the totals that it reports. With "unclaimed", the assignee of a
-- ready card that was never claimed gets a new run, to close at once.
CREATE OR REPLACE FUNCTION held_run(
    who caller, c cards, run bigint, unclaimed boolean DEFAULT false, usage jsonb DEFAULT NULL
) RETURNS card_runs
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs := named_run(who, c, run);
BEGIN
    IF unclaimed AND c.status = 'ready' AND c.assignee = who.name AND (r.id IS NULL OR who.is_person AND run IS NULL) THEN
        INSERT INTO card_runs (card_id, agent, runtime, claimed_by) VALUES (c.id, who.name, who.runtime, who.name)
        RETURNING * INTO r;
    ELSIF r.id IS NULL THEN
        PERFORM refuse(CASE WHEN c.assignee = who.name THEN 'CONFLICT' ELSE 'FORBIDDEN' END,
            format('%s is %s, and %s holds no run on it; claim it first', c.id, c.status, who.name));
    ELSIF r.finished_at IS NOT NULL OR r.lease_until < now() THEN
        PERFORM refuse('LEASE_LOST', format('run %s on %s has ended (%s); stop working, and claim again for more',
            r.id, c.id, concat_ws(': ', coalesce(r.outcome, 'its lease ran out'), left(r.error, 200))));
    END IF;
    -- Totals never fall, so a report that arrives late does no harm.
    r.tokens := greatest(r.tokens, checked_range('tokens', (usage ->> 0)::bigint, 0, 1e15));
    r.turns := greatest(r.turns, checked_range('turns', (usage ->> 1)::int, 0, 1e9));
    r.cost_usd := greatest(r.cost_usd, checked_range('cost', (usage ->> 2)::double precision, 0, 1e9));
    r.run_id := coalesce(optional_text('the lane''s run id', usage ->> 3, 200), r.run_id);
    RETURN r;
END $$;

-- The report is what a repeat must match. A null one says that the run was taken away from its holder.
CREATE OR REPLACE FUNCTION close_run(r card_runs, outcome text, summary text, error text, report text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    UPDATE card_runs s SET
        finished_at = greatest(s.claimed_at, least(now(), s.lease_until)), outcome = outcome, summary = summary,
        error = error, report_hash = report, metadata = r.metadata, costs_wake = r.costs_wake, trouble = r.trouble,
        tokens = r.tokens, turns = r.turns, cost_usd = r.cost_usd, run_id = r.run_id
    WHERE s.id = r.id;
END $$;

-- Takes away a locked card's open run, if it has one. The caller then moves the card.
CREATE OR REPLACE FUNCTION cancel_run(c cards, why text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF c.status = 'running' THEN
        PERFORM close_run(open_run(c.id), 'cancelled', NULL, why, NULL);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION spent(card text, after_run bigint)
RETURNS TABLE (turns bigint, tokens bigint, minutes double precision, wakes int, cost_usd double precision)
LANGUAGE sql STABLE AS $$
    SELECT coalesce(sum(r.turns), 0), coalesce(sum(r.tokens), 0)::bigint,
        coalesce(extract(epoch FROM sum(coalesce(r.finished_at, now()) - r.claimed_at))::double precision / 60, 0),
        (count(*) FILTER (WHERE r.costs_wake))::int, sum(r.cost_usd)
    FROM card_runs r WHERE r.card_id = card AND r.id > after_run AND NOT r.imported
$$;

-- Each limit of a card's budget, with what was used of it.
CREATE OR REPLACE FUNCTION budget_lines(card text, after_run bigint, budget jsonb)
RETURNS TABLE (unit text, used numeric, allowed numeric)
LANGUAGE sql STABLE AS $$
    SELECT line.* FROM spent(card, after_run) s, LATERAL (VALUES
        ('tokens', s.tokens::numeric, (budget ->> 'tokens')::numeric),
        ('turns', s.turns, (budget ->> 'turns')::numeric),
        ('minutes', s.minutes::numeric, (budget ->> 'minutes')::numeric),
        ('runs', s.wakes, coalesce((budget ->> 'wakes')::numeric, 20))
    ) line (unit, used, allowed)
    WHERE line.allowed IS NOT NULL
$$;

-- Says which limit is spent, or null. A running card may use its budget to the last unit; no run starts with none left.
CREATE OR REPLACE FUNCTION budget_spent(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.started_at IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT format('The budget is spent: %s of %s %s.', trim_scale(round(l.used, 1)), l.allowed, l.unit)
        FROM budget_lines(c.id, c.budget_after, c.contract -> 'budget') l
        WHERE CASE WHEN c.status = 'running' THEN l.used > l.allowed AND l.unit <> 'runs' ELSE l.used >= l.allowed END
        LIMIT 1);
END $$;

-- Blocks a locked card whose budget is spent, and closes its run. Returns the reason, or null if there is budget left.
CREATE OR REPLACE FUNCTION enforce_budget(c cards) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    reason text := budget_spent(c);
    r card_runs;
BEGIN
    IF reason IS NOT NULL THEN
        r := open_run(c.id);
        PERFORM close_run(r, 'budget', NULL, reason, NULL);
        PERFORM enter(with_block(c, 'budget', reason), 'blocked', NULL, 'blocked', jsonb_build_object('run', r.id));
    END IF;
    RETURN reason;
END $$;

-- Counts a failure. Below the limit the card settles, after a back-off if its worker reported the failure.
CREATE OR REPLACE FUNCTION count_failure(c cards, error text, fatal boolean, actor text, event text, payload jsonb)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    b boards := (SELECT s FROM boards s WHERE s.slug = c.board_slug);
    most int := coalesce(c.failure_limit, b.failure_limit);
BEGIN
    c.failures := c.failures + 1;
    payload := payload || jsonb_build_object('failures', c.failures, 'error', clip(error, 500));
    IF fatal OR c.failures >= most THEN
        PERFORM emit(c.board_slug, c.id, event, actor, payload);
        RETURN enter(with_block(c, 'tool-error', error), 'blocked', NULL, 'gave_up', payload || jsonb_build_object(
            'limit', most, 'limit_source', CASE WHEN c.failure_limit IS NULL THEN 'board' ELSE 'card' END, 'fatal', fatal));
    END IF;
    IF actor IS NOT NULL THEN
        c.scheduled_for := now() + make_interval(secs => least(b.backoff_seconds * 2 ^ least(c.failures - 1, 12), 3600));
    END IF;
    RETURN settle(c, actor, event, payload);
END $$;
