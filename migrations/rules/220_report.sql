-- What a run's holder reports: heartbeat, finish and release.

CREATE OR REPLACE FUNCTION public.board_card_heartbeat(
    card text, tokens bigint DEFAULT NULL, turns int DEFAULT NULL, run bigint DEFAULT NULL,
    cost_usd double precision DEFAULT NULL, lane_run_id text DEFAULT NULL, comments_after bigint DEFAULT NULL,
    OUT stop boolean, OUT reason text, OUT lease_until timestamptz, OUT comments jsonb, OUT run_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer(reporting => true);
    c cards := lock_card(find_card(who, card));
    r card_runs := held_run(who, c, run, usage => jsonb_build_array(tokens, turns, cost_usd, lane_run_id));
BEGIN
    SELECT coalesce(jsonb_agg(m ORDER BY m.id), '[]'), greatest(max(m.id), r.last_comment_id)
    INTO comments, r.last_comment_id
    FROM (
        SELECT * FROM card_comments m WHERE m.card_id = c.id AND m.id > coalesce(comments_after, r.last_comment_id)
        ORDER BY m.id LIMIT 50) m;

    IF coalesce(r.announced_at <= now() - interval '1 minute', true) THEN
        r.announced_at := now();
        PERFORM emit(c.board_slug, c.id, 'heartbeat', who.name,
            jsonb_build_object('run', r.id, 'tokens', r.tokens, 'turns', r.turns));
    END IF;
    UPDATE card_runs s SET
        heartbeat_at = now(), lease_until = now() + make_interval(secs => s.lease_seconds), announced_at = r.announced_at,
        tokens = r.tokens, turns = r.turns, cost_usd = r.cost_usd, run_id = r.run_id, last_comment_id = r.last_comment_id
    WHERE s.id = r.id;

    reason := enforce_budget(c);
    stop := reason IS NOT NULL;
    SELECT s.lease_until, to_jsonb(s) INTO lease_until, run_row FROM card_runs s WHERE s.id = r.id;
    PERFORM note_presence(r.claimed_by, true);
END $$;

-- The verification that a finish records, if any. A verify card that is done and says nothing more has passed,
-- unless its run is strict.
CREATE OR REPLACE FUNCTION checked_verification(c cards, r card_runs, outcome text, verification jsonb, result text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF nullif(verification, 'null') IS NULL THEN
        PERFORM refuse('INVALID', 'say whether the verification passed: give a verification, or --verified pass or fail')
        WHERE r.is_strict AND c.kind = 'verify' AND outcome = 'done';
        RETURN CASE WHEN c.kind = 'verify' AND outcome = 'done' THEN jsonb_build_object('passed', true, 'evidence', result) END;
    END IF;
    verification := checked_object('verification', verification, '{passed,evidence}');
    IF outcome <> 'done' OR c.kind <> 'verify' AND NOT c.contract ? 'verification' THEN
        PERFORM refuse('INVALID', 'a verification goes only with the outcome done, on a verify card or one whose contract has a verification');
    ELSIF jsonb_typeof(verification -> 'passed') IS DISTINCT FROM 'boolean' THEN
        PERFORM refuse('INVALID', 'verification.passed must be true or false');
    END IF;
    RETURN verification || jsonb_build_object('evidence', clip(coalesce(verification ->> 'evidence', result), 8000));
END $$;

CREATE OR REPLACE FUNCTION finish_done(who caller, c cards, result text, verification jsonb, reviewer text, payload jsonb)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    passed boolean := verification ->> 'passed';
BEGIN
    c.result := result;
    c.failures := 0;
    payload := payload || jsonb_build_object('verified', passed);
    IF passed IS NOT NULL AND c.feature_slug IS NOT NULL THEN
        INSERT INTO verifications (project_slug, feature_slug, card_id, passed, evidence, verified_by)
        VALUES (c.project_slug, c.feature_slug, c.id, passed, verification ->> 'evidence', c.assignee);
    END IF;
    IF NOT passed THEN
        RETURN enter(with_block(c, 'other', concat('The verification failed', ': ' || (verification ->> 'evidence'))),
            'blocked', who.name, 'finished', payload);
    END IF;
    IF reviewer IS NOT NULL THEN
        PERFORM request_review(who, c, reviewer);
    END IF;
    RETURN enter(c, CASE WHEN EXISTS (SELECT FROM reviews_of(c.id)) THEN 'review' ELSE 'done' END, who.name, 'finished', payload);
END $$;

-- Whether this very report closed the caller's run, so that the call is a repeat.
CREATE OR REPLACE FUNCTION is_repeat(who caller, c cards, run bigint, report text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.status = 'running' AND run IS NULL AND who.run_id IS NULL AND holds(who, open_run(c.id)) THEN
        RETURN false;
    END IF;
    RETURN coalesce((named_run(who, c, run)).report_hash = report, false)
        AND NOT (who.is_person AND c.status = 'ready' AND run IS NULL);
END $$;

CREATE OR REPLACE FUNCTION public.board_card_finish(
    card text, outcome text, result text DEFAULT NULL, verification jsonb DEFAULT NULL, run bigint DEFAULT NULL,
    block_kind text DEFAULT NULL, metadata jsonb DEFAULT NULL, reviewer text DEFAULT NULL, fatal boolean DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    lane_run_id text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
    report text := encode(hashed(
        jsonb_build_array(lower(outcome), result, verification, lower(block_kind), metadata, reviewer, fatal)::text), 'base64');
    usage jsonb := jsonb_build_array(tokens, turns, cost_usd, lane_run_id);
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_finish', card, run, report, usage));
    c cards;
    r card_runs;
    payload jsonb;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    outcome := checked_word('outcome', coalesce(outcome, ''), '{done,blocked,budget,partial,failed,released}');
    IF block_kind IS NOT NULL AND outcome NOT IN ('blocked', 'budget') OR reviewer IS NOT NULL AND outcome <> 'done'
        OR fatal AND outcome <> 'failed' THEN
        PERFORM refuse('INVALID', 'a block kind goes only with the outcome blocked, a reviewer with done, and fatal with failed');
    ELSIF jsonb_typeof(metadata) NOT IN ('object', 'null') OR octet_length(metadata::text) > 16384 THEN
        PERFORM refuse('INVALID', 'metadata must be a JSON object of at most 16 KB');
    END IF;
    c := lock_card(find_card(who, card));
    IF is_repeat(who, c, run, report) THEN
        RETURN remember(who, idempotency_key, c);
    END IF;

    r := held_run(who, c, run, unclaimed => true, usage => usage);
    r.metadata := nullif(metadata, 'null');
    c.started_at := coalesce(c.started_at, now());
    -- Cut and not refused, so that a run can always close.
    result := clip(nullif(result, ''), 20000);
    verification := checked_verification(c, r, outcome, verification, result);
    IF outcome = 'failed' THEN
        result := coalesce(result, 'The run failed and gave no reason.');
        PERFORM close_run(r, outcome, NULL, result, report);
    ELSE
        PERFORM close_run(r, outcome, result, NULL, report);
    END IF;

    payload := jsonb_build_object('run', r.id, 'outcome', outcome, 'summary', clip(result, 500));
    c := CASE outcome
        WHEN 'done' THEN finish_done(who, c, result, verification, reviewer, payload)
        WHEN 'blocked' THEN enter(with_block(c, block_kind, result), 'blocked', who.name, 'blocked', payload)
        WHEN 'budget' THEN
            enter(with_block(c, 'budget', coalesce(result, 'The budget is spent.')), 'blocked', who.name, 'blocked', payload)
        WHEN 'failed' THEN count_failure(c, result, coalesce(fatal, false), who.name, 'finished', payload - 'summary')
        WHEN 'partial' THEN settle(c, who.name, 'finished', payload)
        WHEN 'released' THEN settle(c, who.name, 'released', payload)
    END;
    RETURN remember(who, idempotency_key, note_ending(c, r, outcome, result));
END $$;

CREATE OR REPLACE FUNCTION public.board_card_release(
    card text, note text DEFAULT NULL, retry_at timestamptz DEFAULT NULL, run bigint DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    lane_run_id text DEFAULT NULL, idempotency_key text DEFAULT NULL, trouble text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer(reporting => true);
    usage jsonb := jsonb_build_array(tokens, turns, cost_usd, lane_run_id);
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_release', card, note, retry_at, run, usage)
        || later_arguments(jsonb_build_object('trouble', trouble)));
    free_in_a_row CONSTANT int := 10;
    c cards;
    r card_runs;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    c := lock_card(find_card(who, card));
    note := clip(nullif(note, ''), 8000);
    IF trouble IS NOT NULL THEN
        trouble := checked_word('trouble', trouble, '{usage-limit,outage,credentials,billing,program,asleep}');
        RETURN remember(who, idempotency_key, release_for_trouble(who, c, run, trouble, note, retry_at, usage));
    END IF;
    r := held_run(who, c, run, usage => usage);
    IF retry_at IS NOT NULL THEN
        IF retry_at <= now() OR retry_at > now() + interval '24 hours' THEN
            PERFORM refuse('INVALID', format('the retry time must be from 1 second to 24 hours after now, %s', utc(now())));
        END IF;
        retry_at := greatest(retry_at, now() + interval '1 second');
        PERFORM pause_for_trouble(r.agent, 'usage-limit', retry_at);
        -- A rate limit is not the card's fault, but one that never ends must not retry for ever.
        r.costs_wake := free_in_a_row <= (
            SELECT count(*) FILTER (WHERE last.outcome = 'released') FROM (
                SELECT s.outcome FROM card_runs s WHERE s.card_id = c.id AND s.id > c.budget_after AND s.id < r.id AND s.trouble IS NULL
                ORDER BY s.id DESC LIMIT free_in_a_row) last);
    END IF;
    PERFORM close_run(r, 'released', note, NULL, 'release');
    RETURN remember(who, idempotency_key, settle(c, who.name, 'released',
        jsonb_build_object('run', r.id, 'outcome', 'released', 'summary', clip(note, 500), 'retry_at', retry_at)));
END $$;
