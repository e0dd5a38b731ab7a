-- Finishing. One run is a set of one.

-- What a repeat of a finish must match.
CREATE OR REPLACE FUNCTION report_hash(q run_report) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT encode(hashed(
        jsonb_build_array(lower(q.outcome), q.result, q.verification, lower(q.block_kind), q.metadata, q.reviewer, q.fatal)::text),
            'base64')
$$;

CREATE OR REPLACE FUNCTION checked_report(q run_report) RETURNS run_report
LANGUAGE plpgsql STABLE AS $$
BEGIN
    q.outcome := checked_word('outcome', coalesce(q.outcome, ''), '{done,blocked,budget,partial,failed,released}');
    IF q.block_kind IS NOT NULL AND q.outcome NOT IN ('blocked', 'budget') OR q.reviewer IS NOT NULL AND q.outcome <> 'done'
        OR q.fatal AND q.outcome <> 'failed' THEN
        PERFORM refuse('INVALID', 'a block kind goes only with the outcome blocked, a reviewer with done, and fatal with failed',
            'outcome');
    ELSIF jsonb_typeof(q.metadata) NOT IN ('object', 'null') OR octet_length(q.metadata::text) > 16384 THEN
        PERFORM refuse('INVALID', 'metadata must be a JSON object of at most 16 KB', 'metadata');
    END IF;
    -- Cut and not refused, so that a run can always close.
    q.result := coalesce(clip(nullif(q.result, ''), 20000),
        CASE q.outcome WHEN 'failed' THEN 'The run failed and gave no reason.' END);
    RETURN q;
END $$;

-- The verification that a finish records, if any. A verify card that is done and says nothing more has passed,
-- unless its run is strict.
CREATE OR REPLACE FUNCTION checked_verification(c cards, r card_runs, outcome text, verification jsonb, result text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF nullif(verification, 'null') IS NULL THEN
        PERFORM refuse('INVALID', 'say whether the verification passed: give a verification, or --verified pass or fail',
            'verification')
        WHERE r.is_strict AND c.kind = 'verify' AND outcome = 'done';
        RETURN CASE WHEN c.kind = 'verify' AND outcome = 'done' THEN jsonb_build_object('passed', true, 'evidence', result) END;
    END IF;
    verification := checked_object('verification', verification, '{passed,evidence}');
    IF outcome <> 'done' OR c.kind <> 'verify' AND NOT c.contract ? 'verification' THEN
        PERFORM refuse('INVALID',
            'a verification goes only with the outcome done, on a verify card or one whose contract has a verification',
            'verification');
    ELSIF jsonb_typeof(verification -> 'passed') IS DISTINCT FROM 'boolean' THEN
        PERFORM refuse('INVALID', 'verification.passed must be true or false', 'verification.passed');
    END IF;
    RETURN verification || jsonb_build_object('evidence', clip(coalesce(verification ->> 'evidence', result), 8000));
END $$;

CREATE OR REPLACE FUNCTION done_change(who caller, c cards, q run_report, has_reviews boolean, payload jsonb) RETURNS status_change
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    passed boolean := q.verification ->> 'passed';
BEGIN
    c.result := q.result;
    c.failures := 0;
    IF c.kind = 'goal' THEN
        RETURN planned_change(who, c, payload);
    ELSIF passed IS NOT NULL THEN
        payload := payload || jsonb_build_object('verified', passed);
        INSERT INTO verifications (project_slug, feature_slug, card_id, passed, evidence, verified_by)
        SELECT c.project_slug, c.feature_slug, c.id, passed, q.verification ->> 'evidence', c.assignee
        WHERE c.feature_slug IS NOT NULL;
    END IF;
    IF NOT passed THEN
        c := with_block(c, 'other', concat('The verification failed', ': ' || (q.verification ->> 'evidence')), reporter_cause(who));
    ELSIF q.reviewer IS NOT NULL THEN
        PERFORM request_review(who, c, q.reviewer);
    END IF;
    RETURN (c, CASE WHEN NOT passed THEN 'blocked' WHEN has_reviews OR q.reviewer IS NOT NULL THEN 'review' ELSE 'done' END,
        who.name, 'finished', payload)::status_change;
END $$;

-- Where a report takes its card.
CREATE OR REPLACE FUNCTION finish_change(who caller, c cards, r card_runs, q run_report, has_reviews boolean) RETURNS status_change
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    payload jsonb := jsonb_build_object('run', r.id, 'outcome', q.outcome, 'summary', clip(q.result, 500));
BEGIN
    c.started_at := coalesce(c.started_at, now());
    IF q.verification IS NOT NULL OR c.kind = 'verify' THEN
        q.verification := checked_verification(c, r, q.outcome, q.verification, q.result);
    END IF;
    CASE q.outcome
        WHEN 'done' THEN
            RETURN done_change(who, c, q, has_reviews, payload);
        WHEN 'failed' THEN
            RETURN failure_change(c, q.result, coalesce(q.fatal, false), who.name, 'finished', payload - 'summary');
        WHEN 'blocked' THEN
            c := with_block(c, q.block_kind, q.result, reporter_cause(who));
        WHEN 'budget' THEN
            c := with_block(c, 'budget', coalesce(q.result, 'The budget is spent.'), reporter_cause(who));
        ELSE
            RETURN (c, settled_status(c), who.name, CASE q.outcome WHEN 'partial' THEN 'finished' ELSE 'released' END,
                payload)::status_change;
    END CASE;
    RETURN (c, 'blocked', who.name, 'blocked', payload)::status_change;
END $$;

-- A worker's report of done does not close a gated run. The report is stored, and the run stays open until its lane
-- submits the change.
CREATE OR REPLACE FUNCTION hold_report(who caller, c cards, r card_runs, q run_report) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM checked_verification(c, r, q.outcome, q.verification, q.result);
    IF q.reviewer IS NOT NULL AND NOT means_any_agent(q.reviewer) THEN
        PERFORM refuse('INVALID', format('%s would review its own work', r.agent), 'reviewer')
        WHERE (find_member('reviewer', q.reviewer)).name = r.agent;
    END IF;
    UPDATE card_runs s SET tokens = r.tokens, turns = r.turns, cost_usd = r.cost_usd, run_id = r.run_id, quiet_since = now(),
        held_report = jsonb_strip_nulls(jsonb_build_object('result', q.result, 'verification', q.verification, 'reviewer', q.reviewer))
            || jsonb_build_object('metadata', q.metadata)
    WHERE s.id = r.id;
    PERFORM emit(c.board_slug, c.id, 'handed_in', who.name, jsonb_build_object('run', r.id, 'summary', clip(q.result, 500)))
    WHERE r.held_report IS NULL;
END $$;

-- Closes runs, and returns their cards in the order given. Each report has its caller and its card's id in the same place
-- of their lists. A report that closed its run already does nothing.
CREATE OR REPLACE FUNCTION apply_reports(callers caller[], reports run_report[], ids text[]) RETURNS cards[]
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    linked boolean := lock_affected(ids);
    x record;
    who caller;
    q run_report;
    hash text;
    c cards;
    r card_runs;
    answers cards[];
    places int[] := '{}';
    closing card_runs[];
    changes status_change[];
    written cards[];
BEGIN
    FOR x IN SELECT * FROM read_reported(callers, reports, ids) LOOP
        who := callers[x.place];
        hash := report_hash(reports[x.place]);
        q := checked_report(reports[x.place]);
        c := require_found(x.card, q.card);
        r := named_run(who, c, q.run, x.run);
        answers[x.place] := c;
        CONTINUE WHEN r.report_hash = hash AND NOT (who.is_person AND c.status = 'ready' AND q.run IS NULL);

        r := require_open(who, c, q.run, r, unclaimed => true);
        r := with_usage(r, q.tokens, q.turns, q.cost_usd, q.lane_run_id);
        IF r.gated AND q.outcome = 'done' THEN
            PERFORM hold_report(who, c, r, q);
            CONTINUE;
        ELSIF q.outcome = 'done' AND c.status = 'ready' AND is_gated(c)
            AND (NOT who.is_person OR (change_of(c.id)).card_id IS NOT NULL) THEN
            PERFORM refuse('CONFLICT',
                format('%s is in the repo %s, so it is done only when a lane has checked and landed its work', c.id, c.repo));
        END IF;
        r.metadata := nullif(q.metadata, 'null');
        places := places || x.place;
        changes := changes || finish_change(who, c, r, q, linked AND has_reviews(c.id));
        closing := closing || closed_run(r, q.outcome,
            CASE WHEN q.outcome <> 'failed' THEN q.result END, CASE q.outcome WHEN 'failed' THEN q.result END, hash);
    END LOOP;
    IF places = '{}' THEN
        RETURN answers;
    END IF;

    PERFORM close_runs(closing);
    written := set_statuses(changes);
    IF update_streaks(closing) THEN
        written := ARRAY(SELECT (SELECT s FROM cards s WHERE s.id = t.card_id) FROM unnest(closing) t);
    END IF;
    FOR i IN 1 .. cardinality(places) LOOP
        answers[places[i]] := written[i];
    END LOOP;
    RETURN answers;
END $$;

CREATE OR REPLACE FUNCTION finish_runs(who caller, reports run_report[]) RETURNS cards[]
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN apply_reports(array_fill(who, ARRAY[cardinality(reports)]), reports, reported_cards(who, reports));
END $$;

-- The card is not saved with the key, so a repeat shows it as it now stands.
CREATE OR REPLACE FUNCTION is_repeated_finish(who caller, q run_report, idempotency_key text) RETURNS boolean
LANGUAGE sql VOLATILE AS $$
    SELECT answer_if_repeated(who, idempotency_key, jsonb_build_array('card_finish', q::text), known_answer => 'true') IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION public.board_card_finish(
    card text, outcome text, result text DEFAULT NULL, verification jsonb DEFAULT NULL, run bigint DEFAULT NULL,
    block_kind text DEFAULT NULL, metadata jsonb DEFAULT NULL, reviewer text DEFAULT NULL, fatal boolean DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL, lane_run_id text DEFAULT NULL,
    idempotency_key text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
    q run_report := (card, run, tokens, turns, cost_usd, lane_run_id, NULL, outcome, result, verification,
        block_kind, metadata, reviewer, fatal)::run_report;
BEGIN
    IF is_repeated_finish(who, q, idempotency_key) THEN
        RETURN find_card(who, card);
    END IF;
    RETURN (finish_runs(who, ARRAY[q]))[1];
END $$;
COMMENT ON FUNCTION public.board_card_finish IS 'Closes a run with its outcome.';

CREATE OR REPLACE FUNCTION public.board_cards_finish(runs jsonb, idempotency_key text DEFAULT NULL, with_rows boolean DEFAULT NULL)
RETURNS TABLE (card_id text, status text, card_row json, error_code text, error_message text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
    answer jsonb := answer_if_repeated(who, idempotency_key, jsonb_build_array('cards_finish', runs));
    saved jsonb[] := '{}';
BEGIN
    -- Only ids and refusals are saved, so a repeat shows the cards as they now stand.
    IF answer IS NOT NULL THEN
        RETURN QUERY
            SELECT (a.card).id COLLATE "default", (a.card).status COLLATE "default", to_json(a.card), a.item ->> 1, a.item ->> 2
            FROM (
                SELECT item, CASE WHEN item ->> 0 IS NOT NULL THEN find_card(who, item ->> 0) END AS card
                FROM jsonb_array_elements(answer) item OFFSET 0) a;
        RETURN;
    END IF;
    PERFORM lock_reported(who, 'finish', runs);
    FOR card_id, status, card_row, error_code, error_message IN
        SELECT (a.card).id, (a.card).status, CASE WHEN a.code IS NULL AND with_rows IS NOT FALSE THEN to_json(a.card) END,
            a.code, a.message
        FROM answer_each(who, 'finish', runs) a WHERE checked_list('runs', runs) <> '[]'
    LOOP
        saved := saved || jsonb_build_array(card_id, error_code, error_message);
        RETURN NEXT;
    END LOOP;
    PERFORM save_answer(who, idempotency_key, to_jsonb(saved), false);
END $$;
COMMENT ON FUNCTION public.board_cards_finish(jsonb, text, boolean) IS
    'Closes many runs. Each of "runs" is an object of the arguments of board_card_finish, and gets a row in the same order. '
    'A false with_rows saves building card_row.';

-- For the server: many calls of board_card_finish, each an object of its arguments, with its caller's secret. It refuses
-- them all if one is a repeat or two are for one card, and the server then sends each alone.
CREATE OR REPLACE FUNCTION finish_group(secrets text[], arguments jsonb[]) RETURNS TABLE (place int, answer json)
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    who caller;
    q run_report;
    id text;
    callers caller[];
    reports run_report[];
    ids text[];
    c cards;
BEGIN
    FOR i IN 1 .. cardinality(secrets) LOOP
        who := writer(reporting => true, secret => secrets[i]);
        q := jsonb_populate_record(NULL::run_report, arguments[i]);
        id := (reported_cards(who, ARRAY[q]))[1];
        IF is_repeated_finish(who, q, arguments[i] ->> 'idempotency_key') OR id = ANY (ids) THEN
            PERFORM refuse('CONFLICT', 'these finishes cannot go together');
        END IF;
        callers[i] := who;
        reports[i] := q;
        ids[i] := id;
    END LOOP;
    place := 0;
    FOREACH c IN ARRAY apply_reports(callers, reports, ids) LOOP
        place := place + 1;
        answer := CASE WHEN arguments[place] -> 'with_rows' = 'false' THEN json_build_object('id', c.id, 'status', c.status)
            ELSE to_json(c) END;
        RETURN NEXT;
    END LOOP;
END $$;
