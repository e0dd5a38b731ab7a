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
CREATE OR REPLACE FUNCTION pause_for_trouble(card text, member text, trouble text, until timestamptz) RETURNS void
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
    PERFORM note_pause(member, card) WHERE FOUND;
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
        PERFORM note_pause(member, c.id);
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

-- Stops a closed run from counting against its locked card's failures and budget of runs, and ends the back-off or the block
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
    RETURN set_status(c, c.status, NULL, 'excused', payload);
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

-- A worker that has handed its work in has shown that its program runs, whatever then becomes of that work.
CREATE OR REPLACE FUNCTION is_quick_failure(r card_runs) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT r.breaker AND r.outcome = 'failed' AND r.held_report IS NULL AND now() <= r.claimed_at + interval '10 seconds'
$$;

-- Quick failures of three different cards in a row stop the agent, and are excused. A card that is among the three a
-- second time keeps its failures, and after that counts for nothing. Says whether this run tripped the breaker.
CREATE OR REPLACE FUNCTION count_quick_failure(r card_runs) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    streak bigint[];
BEGIN
    IF EXISTS (SELECT FROM breaker_trips t WHERE t.card_id = r.card_id AND t.trips > 1) THEN
        RETURN false;
    END IF;
    INSERT INTO streaks AS s (agent, quick_failures) VALUES (r.agent, ARRAY[r.id])
    ON CONFLICT (agent) DO UPDATE SET quick_failures = s.quick_failures || r.id RETURNING s.quick_failures INTO streak;
    -- A run that was in flight when its agent was stopped met the same trouble.
    IF (SELECT count(DISTINCT s.card_id) < 3 FROM card_runs s WHERE s.id = ANY (streak))
        AND NOT (SELECT is_stopped_by_trouble(a) FROM org_agents a WHERE a.name = r.agent) THEN
        RETURN false;
    END IF;

    DELETE FROM streaks s WHERE s.agent = r.agent;
    INSERT INTO breaker_trips AS t SELECT s.card_id, 1, array_agg(s.id) FROM card_runs s
    WHERE s.id = ANY (streak) GROUP BY 1 ORDER BY 1
    ON CONFLICT (card_id) DO UPDATE SET trips = t.trips + 1;
    PERFORM stop_for_trouble(c, r.agent, 'breaker', E'Check that its program works on its machine. The last error:\n' || r.error)
    FROM cards c WHERE c.id = r.card_id;
    PERFORM excuse_tripped_runs();
    RETURN true;
END $$;

-- Follows runs that their holders ended. Any ending but a quick failure ends its agent's streak. Says whether a
-- breaker has changed any card.
CREATE OR REPLACE FUNCTION update_streaks(runs card_runs[]) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs;
    agents text[];
    any_failed boolean := false;
    tripped boolean := false;
BEGIN
    FOREACH r IN ARRAY runs LOOP
        agents := agents || r.agent;
        any_failed := any_failed OR r.outcome = 'failed';
    END LOOP;
    IF NOT any_failed AND NOT EXISTS (SELECT FROM streaks s WHERE s.agent = ANY (agents)) THEN
        RETURN false;
    END IF;
    FOR r IN SELECT t.* FROM unnest(runs) t ORDER BY t.agent, t.id LOOP
        IF is_quick_failure(r) THEN
            tripped := count_quick_failure(r) OR tripped;
        ELSE
            DELETE FROM streaks s WHERE s.agent = r.agent;
        END IF;
    END LOOP;
    RETURN tripped;
END $$;
