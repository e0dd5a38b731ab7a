-- Giving a card back.

-- A release for trouble, on a locked card.
CREATE OR REPLACE FUNCTION release_for_trouble(
    who caller, c cards, run bigint, trouble text, note text, retry_at timestamptz, q run_report
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs;
BEGIN
    IF who.run_id IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', 'only its lane reports trouble for a run; release with a retry time instead');
    ELSIF retry_at IS NOT NULL AND trouble <> 'usage-limit' OR retry_at > now() + interval '35 days' THEN
        PERFORM refuse('INVALID', 'with trouble, a retry time goes only with a usage limit, and is at most 35 days ahead', 'retry_at');
    END IF;
    r := named_run(who, c, run);
    IF trouble = 'asleep' AND r.finished_at IS NULL AND r.lease_until < now() THEN
        c := apply_expiry(c);
        r := named_run(who, c, r.id);
    END IF;
    IF trouble = 'asleep' AND r.outcome = 'lost' THEN
        RETURN excuse_run(c, r, trouble, note);
    END IF;

    r := with_usage(held_run(who, c, run), q.tokens, q.turns, q.cost_usd, q.lane_run_id);
    r.trouble := trouble;
    r.costs_wake := false;
    PERFORM close_run(r, 'released', note, NULL, 'release');
    IF trouble IN ('usage-limit', 'outage') THEN
        PERFORM pause_for_trouble(c.id, r.agent, trouble, CASE WHEN retry_at > now() THEN retry_at END);
    ELSIF trouble NOT IN ('asleep', 'repo') THEN
        PERFORM stop_for_trouble(c, r.agent, trouble, note);
    END IF;
    RETURN settle(c, who.name, 'released', jsonb_build_object(
        'run', r.id, 'outcome', 'released', 'trouble', trouble, 'summary', clip(note, 500), 'retry_at', retry_at));
END $$;

CREATE OR REPLACE FUNCTION card_release(
    who caller, fields jsonb, card text, note text DEFAULT NULL, retry_at timestamptz DEFAULT NULL, run bigint DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    lane_run_id text DEFAULT NULL, trouble text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    free_in_a_row CONSTANT int := 10;
    c cards;
    r card_runs;
BEGIN
    c := lock_card(find_card(who, card));
    note := clip(nullif(note, ''), 8000);
    IF trouble IS NOT NULL THEN
        trouble := checked_word('trouble', trouble, '{usage-limit,outage,credentials,billing,program,asleep,repo}');
        RETURN release_for_trouble(who, c, run, trouble, note, retry_at, jsonb_populate_record(NULL::run_report, fields));
    END IF;
    r := with_usage(held_run(who, c, run), tokens, turns, cost_usd, lane_run_id);
    IF retry_at IS NOT NULL THEN
        IF retry_at <= now() OR retry_at > now() + interval '24 hours' THEN
            PERFORM refuse('INVALID',
                format('the retry time must be from 1 second to 24 hours after now, %s', utc(now())), 'retry_at');
        END IF;
        retry_at := greatest(retry_at, now() + interval '1 second');
        PERFORM pause_for_trouble(c.id, r.agent, 'usage-limit', retry_at);
        -- A rate limit is not the card's fault, but one that never ends must not retry for ever.
        r.costs_wake := free_in_a_row <= (
            SELECT count(*) FILTER (WHERE last.outcome = 'released') FROM (
                SELECT s.outcome FROM card_runs s
                WHERE s.card_id = c.id AND s.id > c.budget_after AND s.id < r.id AND s.trouble IS NULL
                ORDER BY s.id DESC LIMIT free_in_a_row) last);
    END IF;
    PERFORM close_run(r, 'released', note, NULL, 'release');
    RETURN settle(c, who.name, 'released',
        jsonb_build_object('run', r.id, 'outcome', 'released', 'summary', clip(note, 500), 'retry_at', retry_at));
END $$;
SELECT add_write('card_release', 'Gives a running card back without counting a failure.', reporting => true);
