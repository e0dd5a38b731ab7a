-- Whose a run is, and what its reports say.

CREATE OR REPLACE FUNCTION find_run(who caller, run bigint) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r card_runs := (SELECT s FROM card_runs s WHERE s.id = run);
BEGIN
    IF NOT EXISTS (SELECT FROM visible_cards(who, ARRAY[r.card_id])) THEN
        PERFORM refuse('NOT_FOUND', format('there is no run %s', run));
    END IF;
    RETURN r;
END $$;

-- Fencing: the run that this caller speaks for, open or closed. After a run was taken away, its process may live on
-- under the same name as the next one, so from then on a caller must say which run it is. A caller that has read
-- that run already passes it as r.
CREATE OR REPLACE FUNCTION named_run(who caller, c cards, run bigint, r card_runs DEFAULT NULL) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF coalesce(run, who.run_id) IS NOT NULL THEN
        IF r.id IS NULL THEN
            SELECT * INTO r FROM card_runs s WHERE s.id = coalesce(run, who.run_id) AND s.card_id = c.id;
        END IF;
        IF r.id IS NULL AND who.run_id IS NULL THEN
            PERFORM refuse('NOT_FOUND', format('%s has no run %s', c.id, run), 'run');
        ELSIF NOT holds_run(who, r) THEN
            PERFORM retry_if_renamed(who);
            PERFORM refuse('FORBIDDEN', format('%s may report only on its own run', who.name));
        END IF;
        RETURN r;
    END IF;

    SELECT * INTO r FROM card_runs s WHERE s.card_id = c.id AND NOT s.imported AND holds_run(who, s) ORDER BY s.id DESC LIMIT 1;
    IF EXISTS (
        SELECT FROM card_runs s
        WHERE s.card_id = c.id AND s.id < r.id AND NOT s.imported AND s.report_hash IS NULL
            AND (s.agent = r.agent OR holds_run(who, s)))
    THEN
        PERFORM refuse('RUN_REQUIRED', format('an earlier run on %s was taken away, so say which run you are: '
            'pass the run from your claim (--run, or BOARD_RUN), or use its run token', c.id));
    END IF;
    RETURN r;
END $$;

-- A named_run of a locked card, which must still be open. With "unclaimed", the assignee of a ready card that was
-- never claimed gets a new run, to close at once.
CREATE OR REPLACE FUNCTION require_open(who caller, c cards, run bigint, r card_runs, unclaimed boolean) RETURNS card_runs
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF r.id IS NOT NULL AND r.finished_at IS NULL AND coalesce(r.lease_until >= now(), true) THEN
        RETURN r;
    ELSIF unclaimed AND c.status = 'ready' AND c.assignee = who.name AND (r.id IS NULL OR who.is_person AND run IS NULL) THEN
        INSERT INTO card_runs (card_id, agent, runtime, claimed_by) VALUES (c.id, who.name, who.runtime, who.name)
        RETURNING * INTO r;
    ELSIF r.id IS NULL THEN
        PERFORM retry_if_renamed(who);
        PERFORM refuse(CASE WHEN c.assignee = who.name THEN 'CONFLICT' ELSE 'FORBIDDEN' END,
            format('%s is %s, and %s holds no run on it; claim it first', c.id, c.status, who.name));
    ELSE
        PERFORM refuse('LEASE_LOST', format('run %s on %s has ended (%s); stop working, and claim again for more',
            r.id, c.id, concat_ws(': ', coalesce(r.outcome, 'its lease ran out'), left(r.error, 200))));
    END IF;
    RETURN r;
END $$;

CREATE OR REPLACE FUNCTION held_run(who caller, c cards, run bigint, unclaimed boolean DEFAULT false) RETURNS card_runs
LANGUAGE sql VOLATILE AS $$
    SELECT require_open(who, c, run, named_run(who, c, run), unclaimed)
$$;

CREATE OR REPLACE FUNCTION may_finish(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT holds_run(who, open_run(c.id))
        OR coalesce(c.status = 'ready' AND c.assignee = who.name AND (who.is_person OR c.started_at IS NULL), false)
$$;

-- Totals never fall, so a report that arrives late does no harm.
CREATE OR REPLACE FUNCTION with_usage(r card_runs, tokens bigint, turns int, cost_usd double precision, lane_run_id text)
RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF num_nonnulls(tokens, turns, cost_usd, lane_run_id) = 0 THEN
        RETURN r;
    END IF;
    IF tokens IS NOT NULL THEN
        r.tokens := greatest(r.tokens, checked_range('tokens', tokens, 0, 1e15));
    END IF;
    IF turns IS NOT NULL THEN
        r.turns := greatest(r.turns, checked_range('turns', turns, 0, 1e9));
    END IF;
    IF cost_usd IS NOT NULL THEN
        r.cost_usd := greatest(r.cost_usd, checked_range('cost_usd: cost', cost_usd, 0, 1e9));
    END IF;
    IF lane_run_id IS NOT NULL THEN
        r.run_id := coalesce(optional_text('lane_run_id: the lane''s run id', lane_run_id, 200), r.run_id);
    END IF;
    RETURN r;
END $$;

-- The ids of the cards that reports name, in their order. One set speaks of each card once.
CREATE OR REPLACE FUNCTION reported_cards(who caller, reports run_report[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    q run_report;
    ids text[];
BEGIN
    FOREACH q IN ARRAY reports LOOP
        ids := ids || q.card;
    END LOOP;
    IF cardinality(exact_card_ids(who, ids)) < cardinality(ids) THEN
        ids := card_ids(who, ids);
        PERFORM refuse('INVALID', format('%s comes twice', id), 'runs') FROM unnest(ids) id GROUP BY id HAVING count(*) > 1;
    END IF;
    RETURN ids;
END $$;

-- Each report's card as it now stands, with the run that it names, if it names one.
CREATE OR REPLACE FUNCTION read_reported(callers caller[], reports run_report[], ids text[])
RETURNS TABLE (place int, card_id text, card cards, run card_runs)
LANGUAGE sql STABLE AS $$
    SELECT q.place::int, q.id, (SELECT c FROM cards c WHERE c.id = q.id),
        (SELECT r FROM card_runs r WHERE r.id = coalesce((reports[q.place]).run, (callers[q.place]).run_id) AND r.card_id = q.id)
    FROM unnest(ids) WITH ORDINALITY q (id, place)
$$;
