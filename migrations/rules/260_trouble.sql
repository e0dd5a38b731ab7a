-- Trouble that is the agent's and not the card's. It pauses or stops the agent, and costs the card nothing.

-- Everyone sees the roster, so a pause's reason holds no word from a card.
CREATE OR REPLACE FUNCTION trouble_in_words(trouble text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE trouble
        WHEN 'usage-limit' THEN 'Its account has reached a usage limit.'
        WHEN 'outage'      THEN 'Its model''s service is overloaded or down.'
        WHEN 'credentials' THEN 'Its credentials do not work.'
        WHEN 'billing'     THEN 'Its account cannot pay.'
        WHEN 'program'     THEN 'Its program cannot run.'
        WHEN 'breaker'     THEN 'Three cards in a row failed within 10 seconds of starting.'
    END
$$;

CREATE OR REPLACE FUNCTION is_stopped_by_trouble(a org_agents) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT a.paused AND a.pause_reason IS NOT NULL
$$;

-- With no time given, the pause doubles each time. Runs that meet one outage together count once.
CREATE OR REPLACE FUNCTION pause_for_trouble(member text, trouble text, until timestamptz) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    count int;
BEGIN
    IF until IS NULL THEN
        INSERT INTO streaks AS s (agent) VALUES (member) ON CONFLICT (agent) DO UPDATE SET outages = s.outages;
        UPDATE streaks s SET outages = s.outages + 1
        WHERE s.agent = member AND NOT (SELECT is_paused(a) FROM org_agents a WHERE a.name = member) RETURNING s.outages INTO count;
        until := now() + make_interval(secs => least(5 * 2 ^ least(coalesce(count, 1) - 1, 10), 900));
    END IF;
    UPDATE org_agents a SET paused_until = until, pause_reason = CASE WHEN NOT a.paused THEN trouble_in_words(trouble) END
    WHERE a.name = member AND coalesce(a.paused_until < until, true) AND NOT is_stopped_by_trouble(a);
END $$;

-- Stops a run's agent until someone resumes it, and tells people once, on that run's locked card.
CREATE OR REPLACE FUNCTION stop_for_trouble(c cards, member text, trouble text, detail text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    item card_attention;
BEGIN
    UPDATE org_agents a SET paused = true, paused_until = NULL, pause_reason = trouble_in_words(trouble)
    WHERE a.name = member AND NOT is_stopped_by_trouble(a);
    IF FOUND THEN
        INSERT INTO card_attention (card_id, raised_by, stopped_agent, reason)
        VALUES (c.id, member, member, concat(member, ' is stopped. ', trouble_in_words(trouble), E'\n' || blockquote(detail, 1200),
            format(E'\n\nWhen that is mended, resume it: `board resume --agent %s`', member)))
        RETURNING * INTO item;
        PERFORM emit(c.board_slug, c.id, 'attention_raised', member,
            jsonb_build_object('attention_id', item.id, 'excerpt', clip(item.reason, 500)));
    END IF;
END $$;

-- A pause or a resume by hand ends the board's own, and deals with its inbox item.
CREATE OR REPLACE FUNCTION clear_stop(who caller, member text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    item card_attention;
BEGIN
    FOR item IN
        UPDATE card_attention a SET cleared_at = now(), cleared_by = who.name, resolution = format('%s is no longer stopped.', member)
        WHERE a.cleared_at IS NULL AND a.stopped_agent = member RETURNING *
    LOOP
        PERFORM emit(c.board_slug, c.id, 'attention_cleared', who.name,
            jsonb_build_object('attention_id', item.id, 'resolution', item.resolution))
        FROM cards c WHERE c.id = item.card_id;
    END LOOP;
END $$;

-- Gives a locked card back the failure and the wake that a closed run cost it, and ends the back-off or the block
-- that the failure led to.
CREATE OR REPLACE FUNCTION excuse_run(c cards, r card_runs, why text, note text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    payload jsonb := jsonb_build_object('run', r.id, 'trouble', why, 'summary', clip(note, 500));
    last_move card_events;
BEGIN
    UPDATE card_runs s SET trouble = why, costs_wake = false, summary = note WHERE s.id = r.id AND s.trouble IS NULL;
    IF NOT FOUND THEN
        RETURN c;
    ELSIF c.failures = 0 OR c.approved_at > r.finished_at OR c.status IN ('review', 'done', 'archived') THEN
        PERFORM emit(c.board_slug, c.id, 'excused', NULL, payload);
        RETURN c;
    END IF;
    c.failures := c.failures - 1;
    SELECT * INTO last_move FROM card_events e WHERE e.card_id = c.id AND e.payload ? 'to' ORDER BY e.id DESC LIMIT 1;
    IF c.status IN ('scheduled', 'blocked') AND last_move.payload -> 'run' = to_jsonb(r.id) THEN
        c.scheduled_for := NULL;
        RETURN settle(c, NULL, 'excused', payload);
    END IF;
    RETURN enter(c, c.status, NULL, 'excused', payload);
END $$;

-- Excuses the runs that tripped a breaker. It waits for no card: reclaim() gets to those that are locked now.
CREATE OR REPLACE FUNCTION excuse_tripped_runs() RETURNS int
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    r card_runs;
    excused int := 0;
BEGIN
    FOR c IN
        SELECT * FROM cards s WHERE s.id IN (SELECT t.card_id FROM breaker_trips t WHERE t.unexcused IS NOT NULL)
        FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        FOR r IN SELECT s.* FROM breaker_trips t JOIN card_runs s ON s.id = ANY (t.unexcused) WHERE t.card_id = c.id ORDER BY s.id LOOP
            c := excuse_run(c, r, 'breaker', NULL);
            excused := excused + 1;
        END LOOP;
        UPDATE breaker_trips t SET unexcused = NULL WHERE t.card_id = c.id;
    END LOOP;
    RETURN excused;
END $$;

-- Follows a run that its holder ended. Quick failures of three different cards in a row stop the agent, and are
-- excused. A card that is among the three a second time keeps its failures, and after that counts for nothing.
CREATE OR REPLACE FUNCTION note_ending(c cards, r card_runs, outcome text, error text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    streak bigint[];
BEGIN
    IF NOT (r.breaker AND outcome = 'failed' AND now() <= r.claimed_at + interval '10 seconds') THEN
        DELETE FROM streaks s WHERE s.agent = r.agent;
        RETURN c;
    ELSIF EXISTS (SELECT FROM breaker_trips t WHERE t.card_id = c.id AND t.trips > 1) THEN
        RETURN c;
    END IF;
    INSERT INTO streaks AS s (agent, quick_failures) VALUES (r.agent, ARRAY[r.id])
    ON CONFLICT (agent) DO UPDATE SET quick_failures = s.quick_failures || r.id RETURNING s.quick_failures INTO streak;
    -- A run that was in flight when its agent was stopped met the same trouble.
    IF (SELECT count(DISTINCT s.card_id) < 3 FROM card_runs s WHERE s.id = ANY (streak))
        AND NOT (SELECT is_stopped_by_trouble(a) FROM org_agents a WHERE a.name = r.agent) THEN
        RETURN c;
    END IF;
    DELETE FROM streaks s WHERE s.agent = r.agent;
    INSERT INTO breaker_trips AS t SELECT s.card_id, 1, array_agg(s.id) FROM card_runs s WHERE s.id = ANY (streak) GROUP BY 1 ORDER BY 1
    ON CONFLICT (card_id) DO UPDATE SET trips = t.trips + 1;
    PERFORM stop_for_trouble(c, r.agent, 'breaker', E'Check that its program works on its machine. The last error:\n' || error);
    PERFORM excuse_tripped_runs();
    RETURN (SELECT s FROM cards s WHERE s.id = c.id);
END $$;

-- A release for trouble, on a locked card.
CREATE OR REPLACE FUNCTION release_for_trouble(
    who caller, c cards, run bigint, trouble text, note text, retry_at timestamptz, usage jsonb
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs;
BEGIN
    IF who.run_id IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', 'only its lane reports trouble for a run; release with a retry time instead');
    ELSIF retry_at IS NOT NULL AND trouble <> 'usage-limit' OR retry_at > now() + interval '35 days' THEN
        PERFORM refuse('INVALID', 'with trouble, a retry time goes only with a usage limit, and is at most 35 days ahead');
    END IF;
    r := named_run(who, c, run);
    IF trouble = 'asleep' AND r.finished_at IS NULL AND r.lease_until < now() THEN
        c := caught_up(c);
        r := named_run(who, c, r.id);
    END IF;
    IF trouble = 'asleep' AND r.outcome = 'lost' THEN
        RETURN excuse_run(c, r, trouble, note);
    END IF;

    r := held_run(who, c, run, usage => usage);
    r.trouble := trouble;
    r.costs_wake := false;
    PERFORM close_run(r, 'released', note, NULL, 'release');
    IF trouble IN ('usage-limit', 'outage') THEN
        PERFORM pause_for_trouble(r.agent, trouble, CASE WHEN retry_at > now() THEN retry_at END);
    ELSIF trouble <> 'asleep' THEN
        PERFORM stop_for_trouble(c, r.agent, trouble, note);
    END IF;
    RETURN settle(c, who.name, 'released', jsonb_build_object(
        'run', r.id, 'outcome', 'released', 'trouble', trouble, 'summary', clip(note, 500), 'retry_at', retry_at));
END $$;
