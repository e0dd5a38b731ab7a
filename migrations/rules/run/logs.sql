-- Runs' output. A log keeps its first 256 KiB and its last 768 KiB, and a transcript its first 500 steps and last 1,500.

-- Texts are cut and not refused, so that a long one costs no step. A number that is here already is a repeat.
CREATE OR REPLACE FUNCTION add_steps(run bigint, steps jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM checked_range('steps: the number of steps', jsonb_array_length(checked_list('steps', steps)), 0, 200);
    INSERT INTO card_steps (run_id, number, kind, text, tool, call, failed, files)
    SELECT run, checked_range('steps: a step''s number', coalesce(s.number, 0), 1, 1e9),
        checked_word('steps: a step''s kind', coalesce(s.kind, ''), '{said,tool-call,tool-result,files-changed,heard,note}'),
        coalesce(clip(s.text, 8000), ''), left(s.tool, 200), left(s.call, 200), coalesce(s.failed, false),
        ARRAY(SELECT clip(f, 400) FROM unnest(s.files[1:200]) f WHERE f IS NOT NULL)
    FROM jsonb_to_recordset(checked_list('steps', steps)) s (number int, kind text, text text, tool text,
        call text, failed boolean, files text[])
    ON CONFLICT DO NOTHING;
    DELETE FROM card_steps s
    WHERE s.run_id = run AND s.number > 500 AND s.number <= (SELECT max(l.number) - 1500 FROM card_steps l WHERE l.run_id = run);
END $$;

-- Adds to runs' logs, and returns where each now ends. The offset makes a repeat harmless, and lets a lane skip output
-- that it could not send. It takes totals too, because a tool may print its own only after it has reported.
CREATE OR REPLACE FUNCTION append_logs(who caller, reports log_report[]) RETURNS bigint[]
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    head CONSTANT int := 256 * 1024;
    tail CONSTANT int := 768 * 1024;
    ids bigint[] := ARRAY(SELECT t.run FROM unnest(reports) t);
    seen text[] := boards_seen(who.role, who.team_slug);
    x record;
    q log_report;
    r card_runs;
    at bigint;
    runs card_runs[];
    piece text;
    pieces card_logs[];
    ends bigint[];
BEGIN
    PERFORM lock_cards(ARRAY(SELECT s.card_id FROM card_runs s WHERE s.id = ANY (ids) AND holds_run(who, s)));
    FOR x IN
        SELECT t.place, (
            SELECT s FROM card_runs s
            WHERE s.id = t.id AND in_list((SELECT c.board_slug FROM cards c WHERE c.id = s.card_id), seen)
                AND holds_run(who, s)) AS run
        FROM unnest(ids) WITH ORDINALITY t (id, place)
    LOOP
        q := reports[x.place];
        r := x.run;
        IF r.id IS NULL THEN
            PERFORM retry_if_renamed(who);
            PERFORM find_run(who, q.run);
            PERFORM refuse('FORBIDDEN', format('%s may write only its own run''s log', who.name));
        ELSIF array_position(ids, r.id) < x.place THEN
            PERFORM refuse('INVALID', format('run %s comes twice', r.id), 'runs');
        ELSIF octet_length(q.text) > 256 * 1024 THEN
            PERFORM refuse('TOO_LARGE', format('the text is %s bytes; send at most 256 KiB at a time', octet_length(q.text)));
        END IF;
        at := checked_range('offset', coalesce(q.offset, r.log_size), 0, 1e15);
        IF at < r.log_size THEN
            q.text := after_bytes(coalesce(q.text, ''), r.log_size - at);
            at := r.log_size;
        END IF;
        r.log_size := at + coalesce(octet_length(q.text), 0);
        r.quiet_since := CASE WHEN r.held_report IS NOT NULL AND q.text <> '' THEN now() ELSE r.quiet_since END;
        -- In small pieces, so that a log's cap holds to the byte by dropping whole rows.
        WHILE q.text <> '' LOOP
            piece := CASE WHEN octet_length(q.text) > 4096 THEN left(q.text, 4096) ELSE q.text END;
            pieces := array_append(pieces, (r.id, at, piece)::card_logs);
            at := at + octet_length(piece);
            q.text := CASE WHEN at < r.log_size THEN substr(q.text, 4097) END;
        END LOOP;
        IF q.steps IS NOT NULL THEN
            PERFORM add_steps(r.id, q.steps);
        END IF;
        -- The one total that may fall: an estimate gives way to the program's own figure.
        IF r.cost_estimated AND NOT q.cost_estimated AND q.cost_usd IS NOT NULL THEN
            r.cost_usd := NULL;
            r.cost_estimated := false;
        END IF;
        r.cost_estimated := r.cost_estimated OR q.cost_estimated IS TRUE;
        r := with_usage(r, q.tokens, q.turns, q.cost_usd, NULL);
        r.model := coalesce(left(nullif(q.model, ''), 200), r.model);
        r.log_ended := r.log_ended OR coalesce(q.final, false);
        runs[x.place] := r;
        ends[x.place] := r.log_size;
    END LOOP;

    INSERT INTO card_logs SELECT * FROM unnest(pieces);
    UPDATE card_runs s SET model = t.model, log_size = t.log_size, log_ended = t.log_ended, tokens = t.tokens, turns = t.turns,
        cost_usd = t.cost_usd, cost_estimated = t.cost_estimated, quiet_since = t.quiet_since
    FROM unnest(runs) t WHERE s.id = t.id;
    DELETE FROM card_logs l USING unnest(runs) t
    WHERE t.log_size > tail AND l.run_id = t.id AND l.start > head - 4 * 4096 AND l.start < t.log_size - tail
        AND l.start + octet_length(l.text) > head;
    RETURN ends;
END $$;

CREATE OR REPLACE FUNCTION public.board_run_log_append(
    run bigint, text text, "offset" bigint DEFAULT NULL, final boolean DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    steps jsonb DEFAULT NULL, model text DEFAULT NULL, cost_estimated boolean DEFAULT NULL
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
BEGIN
    RETURN (append_logs(writer(reporting => true),
        ARRAY[(run, text, "offset", final, tokens, turns, cost_usd, steps, model, cost_estimated)::log_report]))[1];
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

CREATE OR REPLACE FUNCTION public.board_run_logs_append(runs jsonb) RETURNS TABLE (next bigint, error_code text, error_message text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
BEGIN
    RETURN QUERY SELECT a.log_end, a.code, a.message FROM answer_promptly(who, 'log', runs) a;
END $$;
COMMENT ON FUNCTION public.board_run_logs_append IS
    'Adds to many logs. Each of "runs" is an object of the arguments of board_run_log_append, and gets a row in the same order.';
