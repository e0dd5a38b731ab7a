-- Run logs. Each keeps its first 256 KiB and its last 768 KiB.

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

-- What follows the first bytes of a text, less a character that the cut would split.
CREATE OR REPLACE FUNCTION after_bytes(content text, skip bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    bytes bytea := convert_to(content, 'UTF8');
BEGIN
    FOR i IN least(greatest(skip, 0), length(bytes)) .. length(bytes) - 1 LOOP
        IF get_byte(bytes, i) >> 6 <> 2 THEN
            RETURN convert_from(substr(bytes, i + 1), 'UTF8');
        END IF;
    END LOOP;
    RETURN '';
END $$;

-- The offset makes a repeat harmless, and lets a lane skip output that it could not send. Returns the log's new end.
-- It takes totals too, because a tool may print its own only after it has reported.
CREATE OR REPLACE FUNCTION public.board_run_log_append(
    run bigint, text text, "offset" bigint DEFAULT NULL, final boolean DEFAULT NULL,
    tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    steps jsonb DEFAULT NULL, model text DEFAULT NULL
) RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer(reporting => true);
    head CONSTANT int := 256 * 1024;
    tail CONSTANT int := 768 * 1024;
    size bigint;
    at bigint;
    piece text;
BEGIN
    IF NOT holds(who, find_run(who, run)) THEN
        PERFORM refuse('FORBIDDEN', format('%s may write only its own run''s log', who.name));
    ELSIF octet_length(text) > 256 * 1024 THEN
        PERFORM refuse('TOO_LARGE', format('the text is %s bytes; send at most 256 KiB at a time', octet_length(text)));
    END IF;
    SELECT r.log_size INTO size FROM card_runs r WHERE r.id = run FOR NO KEY UPDATE;
    at := checked_range('offset', coalesce("offset", size), 0, 1e15);
    IF at < size THEN
        text := after_bytes(coalesce(text, ''), size - at);
        at := size;
    END IF;
    -- In small pieces, so that the cap holds to the byte by dropping whole rows.
    WHILE text <> '' LOOP
        piece := left(text, 4096);
        text := substr(text, 4097);
        INSERT INTO card_logs (run_id, start, text) VALUES (run, at, piece);
        at := at + octet_length(piece);
    END LOOP;
    DELETE FROM card_logs l
    WHERE l.run_id = run AND l.start > head - 4 * 4096 AND l.start < at - tail AND l.start + octet_length(l.text) > head;
    PERFORM add_steps(run, steps) WHERE steps IS NOT NULL;
    UPDATE card_runs r SET
        model = coalesce(left(nullif(model, ''), 200), r.model),
        log_size = at, log_ended = r.log_ended OR coalesce(final, false),
        tokens = greatest(r.tokens, checked_range('tokens', tokens, 0, 1e15)),
        turns = greatest(r.turns, checked_range('turns', turns, 0, 1e9)),
        cost_usd = greatest(r.cost_usd, checked_range('cost', cost_usd, 0, 1e9))
    WHERE r.id = run;
    RETURN at;
END $$;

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
