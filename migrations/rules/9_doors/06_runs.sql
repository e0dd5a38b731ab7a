-- The doors to one run.

CREATE OR REPLACE FUNCTION public.board_card_claim(
    runtime text DEFAULT NULL, agent text DEFAULT NULL, card text DEFAULT NULL, board text DEFAULT NULL,
    repo text DEFAULT NULL, unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL,
    idempotency_key text DEFAULT NULL, breaker boolean DEFAULT NULL, "strict" boolean DEFAULT NULL, brief boolean DEFAULT NULL,
    repos text[] DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row jsonb, run_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN QUERY SELECT (c.card).id COLLATE "default", (c.run).id, c.run_token, c.context, to_jsonb(c.card), to_jsonb(c.run)
    FROM claim(writer(), runtime, (agent, card, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos),
        1, coalesce(brief, true), idempotency_key,
        jsonb_build_array('card_claim', agent, card, board, repo, unassigned, lease_seconds, host)
            || later_arguments(jsonb_build_object('breaker', breaker, 'strict', "strict", 'repos', repos))) c;
END $$;
COMMENT ON FUNCTION public.board_card_claim(text, text, text, text, text, boolean, int, text, text, boolean, boolean, boolean, text[]) IS
    'Takes the next ready card, or the one named, and opens a run. No row: nothing to claim. With brief false, the context is not built.';

CREATE OR REPLACE FUNCTION public.board_card_heartbeat(
    card text, tokens bigint DEFAULT NULL, turns int DEFAULT NULL, run bigint DEFAULT NULL,
    cost_usd double precision DEFAULT NULL, lane_run_id text DEFAULT NULL, comments_after bigint DEFAULT NULL,
    OUT stop boolean, OUT reason text, OUT lease_until timestamptz, OUT comments jsonb, OUT run_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
BEGIN
    SELECT b.reason IS NOT NULL, b.reason, (b.run).lease_until, b.comments, to_jsonb(b.run)
    INTO stop, reason, lease_until, comments, run_row
    FROM heartbeat_runs(writer(reporting => true), ARRAY[(card, run, tokens, turns, cost_usd, lane_run_id, comments_after,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL)::run_report]) b;
END $$;
COMMENT ON FUNCTION public.board_card_heartbeat(text, bigint, int, bigint, double precision, text, bigint) IS
    'Renews a run''s lease and reports its totals.';

SELECT add_write('card_finish', 'Closes a run with its outcome.',
    reporting => true,
    request => $$jsonb_build_array('card_finish', card, run, report_hash(jsonb_populate_record(NULL::run_report, fields)),
        jsonb_build_array(tokens, turns, cost_usd, lane_run_id))$$);

SELECT add_write('card_release', 'Gives a running card back without counting a failure.',
    reporting => true,
    key_after => 'lane_run_id',
    request => $$jsonb_build_array('card_release', card, note, retry_at, run, jsonb_build_array(tokens, turns, cost_usd, lane_run_id))$$);

SELECT add_write('card_redo', 'Sends a card that is in review into a new round, with notes, and returns it.',
    key_after => 'run',
    reporting => true);

CREATE OR REPLACE FUNCTION public.board_run_log_append(
    run bigint, text text, "offset" bigint DEFAULT NULL, final boolean DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    steps jsonb DEFAULT NULL, model text DEFAULT NULL, cost_estimated boolean DEFAULT NULL
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN (append_logs(writer(reporting => true), ARRAY[(run, text, "offset", final, tokens, turns, cost_usd, steps, model, cost_estimated)::log_report]))[1];
END $$;
COMMENT ON FUNCTION public.board_run_log_append(bigint, text, bigint, boolean, bigint, int, double precision, jsonb, text, boolean) IS
    'Adds a worker''s output to its run''s log.';

-- A closed run's lane may still be flushing, so its log ends when the lane says so, or a few seconds later.
CREATE OR REPLACE FUNCTION public.board_run_log(
    run bigint, after bigint DEFAULT NULL, OUT text text, OUT next bigint, OUT ended boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    r card_runs := find_run(reader(), run);
BEGIN
    after := checked_range('after', coalesce(after, 0), 0, 1e15);
    SELECT coalesce(string_agg(
        CASE WHEN l.start > l.expected THEN format(E'\n[… %s bytes cut …]\n', l.start - l.expected) ELSE '' END
            || after_bytes(l.text, after - l.start),
        '' ORDER BY l.start), '')
    INTO text
    FROM (
        SELECT s.start, s.text, lag(s.start + octet_length(s.text), 1, after) OVER (ORDER BY s.start) AS expected
        FROM (
            SELECT p.start, p.text FROM card_logs p
            WHERE p.run_id = run AND p.start > after - 4 * 4096 AND p.start + octet_length(p.text) > after
            UNION ALL SELECT r.log_size, '') s) l;
    "next" := greatest(r.log_size, after);
    ended := r.finished_at IS NOT NULL AND (r.log_ended OR r.finished_at < now() - interval '5 seconds');
END $$;
COMMENT ON FUNCTION public.board_run_log IS 'A run''s output after an offset, and whether it has ended.';

CREATE OR REPLACE FUNCTION public.board_card_context(card text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
BEGIN
    RETURN context_of(find_card(who, card), who);
END $$;
COMMENT ON FUNCTION public.board_card_context IS 'The Markdown brief for a card''s next run.';

CREATE OR REPLACE FUNCTION public.board_reclaim() RETURNS int
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM writer(), place_holdups();
    RETURN reclaim();
END $$;
COMMENT ON FUNCTION public.board_reclaim IS
    'Closes the runs whose lease or minutes ran out, and settles the cards whose time has come. Returns how many.';

CREATE OR REPLACE FUNCTION public.board_sweep() RETURNS int
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM writer();
    RETURN sweep();
END $$;
COMMENT ON FUNCTION public.board_sweep IS
    'Archives old cards, reports stalled ones, and drops what has expired. Call it until it returns 0.';
