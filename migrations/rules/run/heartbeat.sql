-- Heartbeats. One run is a set of one.

-- Renews leases, takes totals, and brings each worker the comments that it lacks. A reason says why a run has ended.
CREATE OR REPLACE FUNCTION heartbeat_runs(who caller, reports run_report[]) RETURNS TABLE (run card_runs, reason text, comments jsonb)
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    ids text[] := reported_cards(who, reports);
    x record;
    q run_report;
    c cards;
    r card_runs;
    runs card_runs[];
    news jsonb[];
    held cards[];
    any_cap boolean;
BEGIN
    PERFORM lock_cards(ids);
    FOR x IN
        SELECT *, (SELECT m.id FROM card_comments m WHERE m.card_id = s.card_id ORDER BY m.id DESC LIMIT 1) AS last_comment
        FROM read_reported(array_fill(who, ARRAY[cardinality(ids)]), reports, ids) s
    LOOP
        q := reports[x.place];
        c := require_found(x.card, q.card);
        r := with_usage(require_open(who, c, q.run, named_run(who, c, q.run, x.run), false), q.tokens,
            q.turns, q.cost_usd, q.lane_run_id);
        comments := '[]';
        IF x.last_comment > coalesce(q.comments_after, r.last_comment_id) THEN
            SELECT jsonb_agg(m ORDER BY m.id), greatest(max(m.id), r.last_comment_id) INTO comments, r.last_comment_id
            FROM (
                SELECT * FROM card_comments m WHERE m.card_id = c.id AND m.id > coalesce(q.comments_after, r.last_comment_id)
                ORDER BY m.id LIMIT 50) m;
        END IF;
        IF coalesce(r.announced_at <= now() - interval '1 minute', true) THEN
            r.announced_at := now();
            PERFORM emit(c.board_slug, c.id, 'heartbeat', who.name,
                jsonb_build_object('run', r.id, 'tokens', r.tokens, 'turns', r.turns));
        END IF;
        r.heartbeat_at := now();
        r.lease_until := greatest(r.lease_until, now() + make_interval(secs => r.lease_seconds));
        runs[x.place] := r;
        news[x.place] := comments;
        held[x.place] := c;
    END LOOP;

    UPDATE card_runs s SET
        heartbeat_at = t.heartbeat_at, lease_until = t.lease_until, announced_at = t.announced_at, tokens = t.tokens,
        turns = t.turns, cost_usd = t.cost_usd, run_id = t.run_id, last_comment_id = t.last_comment_id
    FROM unnest(runs) t WHERE s.id = t.id;
    PERFORM note_presence(claimer, true) FROM (SELECT DISTINCT t.claimed_by FROM unnest(runs) t) claimers (claimer);

    any_cap := EXISTS (SELECT FROM reached_caps());
    FOR i IN 1 .. cardinality(runs) LOOP
        run := runs[i];
        comments := news[i];
        reason := coalesce(CASE WHEN (held[i]).contract ? 'budget' OR (held[i]).goal IS NOT NULL THEN enforce_budget(held[i]) END,
            CASE WHEN any_cap THEN enforce_caps(held[i], run) END);
        IF reason IS NOT NULL THEN
            run := (SELECT s FROM card_runs s WHERE s.id = (runs[i]).id);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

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

CREATE OR REPLACE FUNCTION public.board_cards_heartbeat(runs jsonb)
RETURNS TABLE (stop boolean, reason text, lease_until timestamptz, comments jsonb, run_row json, error_code text, error_message text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer(reporting => true);
BEGIN
    RETURN QUERY
        SELECT coalesce(a.code = 'LEASE_LOST', a.reason IS NOT NULL),
            coalesce(a.reason, CASE a.code WHEN 'LEASE_LOST' THEN a.message END),
            (a.run).lease_until, coalesce(a.comments, '[]'), CASE WHEN a.code IS NULL THEN to_json(a.run) END, a.code, a.message
        FROM answer_promptly(who, 'heartbeat', runs) a;
END $$;
COMMENT ON FUNCTION public.board_cards_heartbeat IS
    'Renews many leases. Each of "runs" is an object of the arguments of board_card_heartbeat, and gets a row in the same order.';
