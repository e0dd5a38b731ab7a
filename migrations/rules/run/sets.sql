-- Heartbeats, finishes and output for many runs at once, where each report gets its own answer.

-- Checks a list of reports, and locks all their cards at once, since answer_each may take them in parts. It cannot be left
-- until a part fails: whoever waits for a lock that a nested block gives back may go on waiting for the whole transaction.
CREATE OR REPLACE FUNCTION lock_reported(who caller, verb text, items jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    names text[];
    ids text[];
BEGIN
    PERFORM checked_range('runs: the number of runs', jsonb_array_length(checked_list('runs', items)), 0, 500);
    IF verb = 'log' THEN
        ids := ARRAY(
            SELECT r.card_id FROM jsonb_array_elements(items) item
                JOIN card_runs r ON r.id = substring(item ->> 'run' FROM '^\d{1,18}$')::bigint AND holds_run(who, r));
    ELSE
        names := ARRAY(SELECT item ->> 'card' FROM jsonb_array_elements(items) item);
        ids := exact_card_ids(who, names);
        IF cardinality(ids) < cardinality(names) THEN
            ids := ids || ARRAY(
                SELECT (SELECT min(id) FROM card_ids_with_prefix(who, given) id) FROM unnest(names) given WHERE given <> ALL (ids));
        END IF;
    END IF;
    IF verb = 'finish' THEN
        PERFORM lock_affected(array_remove(ids, NULL));
    ELSE
        PERFORM lock_cards(ids);
    END IF;
END $$;

-- Runs a verb over a list of reports, and returns an answer for each. If one is refused, all is undone, and the two
-- halves are tried apart, until the report at fault stands alone and gets the refusal as its answer.
CREATE OR REPLACE FUNCTION answer_each(who caller, verb text, items jsonb)
RETURNS TABLE (card cards, run card_runs, reason text, comments jsonb, log_end bigint, code text, message text)
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    size int := jsonb_array_length(items);
    reports run_report[];
    finished cards[];
    beats record;
    ends bigint[];
BEGIN
    BEGIN
        IF verb = 'log' THEN
            ends := append_logs(who, ARRAY(SELECT jsonb_populate_recordset(NULL::log_report, items)));
            RETURN QUERY SELECT NULL::cards, NULL::card_runs, NULL, NULL::jsonb, unnest(ends), NULL, NULL;
            RETURN;
        END IF;
        reports := ARRAY(SELECT jsonb_populate_recordset(NULL::run_report, items));
        IF verb = 'heartbeat' THEN
            RETURN QUERY SELECT NULL::cards, b.*, NULL::bigint, NULL, NULL FROM heartbeat_runs(who, reports) b;
            RETURN;
        ELSIF NOT items @? '$[*].idempotency_key ? (@ != null)' THEN
            finished := finish_runs(who, reports);
        ELSIF size = 1 THEN
            SELECT ARRAY[board_card_finish(q.card, q.outcome, q.result, q.verification, q.run, q.block_kind, q.metadata, q.reviewer,
                q.fatal, q.tokens, q.turns, q.cost_usd, q.lane_run_id, items -> 0 ->> 'idempotency_key')]
            INTO finished FROM unnest(reports) q;
        END IF;
        IF finished IS NOT NULL THEN
            RETURN QUERY SELECT c, NULL::card_runs, NULL, NULL::jsonb, NULL::bigint, NULL, NULL FROM unnest(finished) c;
            RETURN;
        END IF;
    EXCEPTION WHEN lock_not_available THEN
        IF size = 1 THEN
            RETURN QUERY SELECT NULL::cards, NULL::card_runs, NULL, NULL::jsonb, NULL::bigint,
                'UNAVAILABLE', 'another transaction holds this card; try again';
            RETURN;
        END IF;
    WHEN SQLSTATE 'KB000' OR data_exception THEN
        IF size = 1 THEN
            GET STACKED DIAGNOSTICS code = PG_EXCEPTION_DETAIL, message = MESSAGE_TEXT;
            code := CASE WHEN starts_with(SQLSTATE, 'KB') THEN code ELSE 'INVALID' END;
            RETURN NEXT;
            RETURN;
        END IF;
    END;
    RETURN QUERY SELECT *
        FROM answer_each(who, verb, jsonb_path_query_array(items, '$[0 to $half - 1]', jsonb_build_object('half', size / 2)));
    RETURN QUERY SELECT *
        FROM answer_each(who, verb, jsonb_path_query_array(items, '$[$half to last]', jsonb_build_object('half', size / 2)));
END $$;

CREATE OR REPLACE FUNCTION lock_reported_promptly(who caller, verb text, items jsonb) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET lock_timeout = '500ms' AS $$
BEGIN
    PERFORM lock_reported(who, verb, items);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- answer_each for heartbeats and output, which a lane sends again anyway. It hardly waits for locks: the report for a
-- locked card fails by itself, and the lane's other runs keep their leases.
CREATE OR REPLACE FUNCTION answer_promptly(who caller, verb text, items jsonb)
RETURNS TABLE (card cards, run card_runs, reason text, comments jsonb, log_end bigint, code text, message text)
LANGUAGE plpgsql VOLATILE SET lock_timeout = '2s' AS $$
BEGIN
    PERFORM set_config('lock_timeout', '10ms', true) WHERE NOT lock_reported_promptly(who, verb, items);
    RETURN QUERY SELECT * FROM answer_each(who, verb, items) WHERE checked_list('runs', items) <> '[]';
END $$;
