-- The doors to sets of runs.

CREATE OR REPLACE FUNCTION public.board_cards_claim(
    first int, runtime text DEFAULT NULL, agent text DEFAULT NULL, board text DEFAULT NULL, repo text DEFAULT NULL,
    unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL, breaker boolean DEFAULT NULL,
    "strict" boolean DEFAULT NULL, brief boolean DEFAULT NULL, repos text[] DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row json, run_row json)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    q claim_request := (agent, NULL, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos);
BEGIN
    RETURN QUERY SELECT (c.card).id COLLATE "default", (c.run).id, c.run_token, c.context, to_json(c.card), to_json(c.run)
    FROM claim(writer(), runtime, q, checked_range('first', coalesce(first, 0), 1, 500), coalesce(brief, true), idempotency_key,
        jsonb_build_array('cards_claim', first, jsonb_strip_nulls(to_jsonb(q)))) c;
END $$;
COMMENT ON FUNCTION public.board_cards_claim IS
    'Claims up to "first" cards, in dispatch order. With brief false, no context is built.';

-- Checks a list of reports, and locks all their cards at once, since answer_each may take them in parts.
CREATE OR REPLACE FUNCTION lock_reported(who caller, verb text, items jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    seen text[] := boards_seen(who.role, who.team_slug);
    ids text[];
BEGIN
    PERFORM checked_range('runs: the number of runs', jsonb_array_length(checked_list('runs', items)), 0, 500);
    IF verb = 'log' THEN
        ids := ARRAY(
            SELECT r.card_id FROM jsonb_array_elements(items) item
                JOIN card_runs r ON r.id = substring(item ->> 'run' FROM '^\d{1,18}$')::bigint AND holds_run(who, r));
    ELSE
        ids := ARRAY(
            SELECT coalesce((SELECT s.id FROM cards s WHERE s.id = item ->> 'card' AND among(s.board_slug, seen)),
                (SELECT min(id) FROM cards_beginning(who, item ->> 'card') id) COLLATE "C")
            FROM jsonb_array_elements(items) item);
    END IF;
    IF verb = 'finish' THEN
        PERFORM lock_affected(array_remove(ids, NULL));
    ELSE
        PERFORM lock_cards(ids);
    END IF;
END $$;

-- Runs a verb over a list of reports, and returns an answer for each. If one is refused, all is undone, and the two
-- halves are tried apart, until the report at fault stands alone and gets the refusal as its answer.
CREATE OR REPLACE FUNCTION answer_each(who caller, verb text, items jsonb) RETURNS TABLE (card cards, run card_runs, reason text, comments jsonb, log_end bigint, code text, message text)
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
            RETURN QUERY SELECT NULL::cards, NULL::card_runs, NULL, NULL::jsonb, NULL::bigint, 'UNAVAILABLE', 'another transaction holds this card; try again';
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
    RETURN QUERY SELECT * FROM answer_each(who, verb, jsonb_path_query_array(items, '$[0 to $half - 1]', jsonb_build_object('half', size / 2)));
    RETURN QUERY SELECT * FROM answer_each(who, verb, jsonb_path_query_array(items, '$[$half to last]', jsonb_build_object('half', size / 2)));
END $$;

CREATE OR REPLACE FUNCTION lock_reported_promptly(who caller, verb text, items jsonb) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET lock_timeout = '500ms' AS $$
BEGIN
    PERFORM lock_reported(who, verb, items);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- For what a lane repeats anyway. A card that someone holds fails alone, so that the lane's other runs keep their leases.
CREATE OR REPLACE FUNCTION answer_promptly(who caller, verb text, items jsonb) RETURNS TABLE (card cards, run card_runs, reason text, comments jsonb, log_end bigint, code text, message text)
LANGUAGE plpgsql VOLATILE SET lock_timeout = '2s' AS $$
BEGIN
    PERFORM set_config('lock_timeout', '10ms', true) WHERE NOT lock_reported_promptly(who, verb, items);
    RETURN QUERY SELECT * FROM answer_each(who, verb, items) WHERE checked_list('runs', items) <> '[]';
END $$;

CREATE OR REPLACE FUNCTION public.board_cards_heartbeat(runs jsonb)
RETURNS TABLE (stop boolean, reason text, lease_until timestamptz, comments jsonb, run_row json, error_code text, error_message text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
BEGIN
    RETURN QUERY
        SELECT coalesce(a.code = 'LEASE_LOST', a.reason IS NOT NULL), coalesce(a.reason, CASE a.code WHEN 'LEASE_LOST' THEN a.message END),
            (a.run).lease_until, coalesce(a.comments, '[]'), CASE WHEN a.code IS NULL THEN to_json(a.run) END, a.code, a.message
        FROM answer_promptly(who, 'heartbeat', runs) a;
END $$;
COMMENT ON FUNCTION public.board_cards_heartbeat IS
    'Renews many leases. Each of "runs" is an object of the arguments of board_card_heartbeat, and gets a row in the same order.';

CREATE OR REPLACE FUNCTION public.board_run_logs_append(runs jsonb) RETURNS TABLE (next bigint, error_code text, error_message text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
BEGIN
    RETURN QUERY SELECT a.log_end, a.code, a.message FROM answer_promptly(who, 'log', runs) a;
END $$;
COMMENT ON FUNCTION public.board_run_logs_append IS
    'Adds to many logs. Each of "runs" is an object of the arguments of board_run_log_append, and gets a row in the same order.';

CREATE OR REPLACE FUNCTION public.board_cards_finish(runs jsonb, idempotency_key text DEFAULT NULL)
RETURNS TABLE (card_id text, status text, card_row json, error_code text, error_message text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
    answer jsonb := saved_answer(who, idempotency_key, jsonb_build_array('cards_finish', runs));
    saved jsonb[] := '{}';
BEGIN
    -- Only ids and refusals are saved, so a repeat shows the cards as they now stand.
    IF answer IS NOT NULL THEN
        RETURN QUERY
            SELECT (a.card).id COLLATE "default", (a.card).status COLLATE "default", to_json(a.card), a.item ->> 1, a.item ->> 2
            FROM (SELECT item, CASE WHEN item ->> 0 IS NOT NULL THEN find_card(who, item ->> 0) END AS card FROM jsonb_array_elements(answer) item OFFSET 0) a;
        RETURN;
    END IF;
    PERFORM lock_reported(who, 'finish', runs);
    FOR card_id, status, card_row, error_code, error_message IN
        SELECT (a.card).id, (a.card).status, CASE WHEN a.code IS NULL THEN to_json(a.card) END, a.code, a.message
        FROM answer_each(who, 'finish', runs) a WHERE checked_list('runs', runs) <> '[]'
    LOOP
        saved := saved || jsonb_build_array(card_id, error_code, error_message);
        RETURN NEXT;
    END LOOP;
    PERFORM save_answer(who, idempotency_key, to_jsonb(saved), false);
END $$;
COMMENT ON FUNCTION public.board_cards_finish IS
    'Closes many runs. Each of "runs" is an object of the arguments of board_card_finish, and gets a row in the same order.';
