-- Claims. One card is a set of one.

-- Locks the card that a claim names, and sets its taker as its assignee.
CREATE OR REPLACE FUNCTION card_by_id(who caller, q claim_request) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := apply_expiry(lock_card(find_card(who, q.card)));
    a org_agents;
BEGIN
    IF c.board_slug <> q.board OR q.repo IS NOT NULL AND c.repo IS DISTINCT FROM q.repo THEN
        PERFORM refuse('CONFLICT', format('%s is not on the board, or in the repo, that the claim names', c.id));
    END IF;
    a := find_member('agent', coalesce(q.agent, default_taker(who, c)));
    PERFORM require_claimable(who, c, a, entry_column(c.board_slug, 'running'), q.repos);
    c.assignee := a.name;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION cards_to_claim(who caller, q claim_request, most int) RETURNS cards[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents;
    agents text[] := ARRAY[who.name];
    chosen cards[];
BEGIN
    IF q.card IS NOT NULL THEN
        RETURN ARRAY[card_by_id(who, q)];
    ELSIF NOT is_lane(who.runtime) THEN
        PERFORM refuse('FORBIDDEN', format('only a lane claims the next card, and the runtime of %s is %s; '
            'name a card, or use the lane''s own token', who.name, who.runtime));
    ELSIF q.agent IS NOT NULL THEN
        a := find_member('agent', q.agent);
        PERFORM require_claiming_for(who, a);
        agents := ARRAY[a.name];
    ELSIF who.role = 'dispatch' THEN
        agents := ARRAY(SELECT s.name FROM org_agents s WHERE claims_for(who, s));
    ELSE
        chosen := own_next_cards(who.name, q, most);
    END IF;
    IF chosen IS NULL THEN
        chosen := next_cards(who, agents, q, most);
    END IF;
    IF cardinality(chosen) = 0 AND reclaim(check_minutes => false) > 0 THEN
        chosen := next_cards(who, agents, q, most);
    END IF;
    RETURN chosen;
END $$;

-- What a claim's saved answer stands for. Only the runs' ids are saved, so a repeat shows cards and runs as they now stand.
CREATE OR REPLACE FUNCTION claimed_before(who caller, answer jsonb, OUT started cards[], OUT runs card_runs[])
LANGUAGE sql STABLE AS $$
    SELECT array_agg(c ORDER BY r.id), array_agg(r ORDER BY r.id)
    FROM jsonb_array_elements(answer) run JOIN card_runs r ON r.id = run::bigint, find_card(who, r.card_id) c
$$;

-- Claims up to "most" cards, and returns each with its run and its run's token. No secret is stored, so a repeat gets
-- the same runs with further tokens.
CREATE OR REPLACE FUNCTION claim(
    who caller, runtime text, q claim_request, most int, idempotency_key text, OUT started cards[],
    OUT runs card_runs[], OUT tokens text[])
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    answer jsonb;
    won record;
    r card_runs;
    run_ids bigint[];
BEGIN
    IF who.run_id IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', 'a run token cannot claim');
    ELSIF lower(runtime) <> who.runtime THEN
        PERFORM refuse('FORBIDDEN', format('the runtime of %s is %s, not %s; use a token of a member of that runtime',
            who.name, who.runtime, quoted(runtime)), 'runtime');
    END IF;
    answer := answer_if_repeated(who, idempotency_key, jsonb_build_array('claim', most, q::text));
    IF answer IS NOT NULL THEN
        won := claimed_before(who, answer);
    ELSE
        IF num_nonnulls(q.lease_seconds, q.host, q.board) > 0 THEN
            q.lease_seconds := checked_range('lease_seconds: the lease in seconds', q.lease_seconds, 1, 31536000);
            q.host := optional_text('host', q.host, 200);
            q.board := CASE WHEN q.board IS NOT NULL THEN (find_board(who, q.board)).slug END;
        END IF;
        q.any_agent := coalesce(q.any_agent OR q.unassigned, false);
        started := cards_to_claim(who, q, most);
        PERFORM note_presence(who.name, true, CASE WHEN q.card IS NULL THEN q.any_agent END);
        IF q.repos <> '{}' THEN
            PERFORM note_repos(who, q.repos);
        END IF;
        IF cardinality(started) = 0 THEN
            PERFORM save_answer(who, idempotency_key, NULL);
            RETURN;
        END IF;
        won := start_runs(who, started, q, '{}');
    END IF;

    started := coalesce(won.started, '{}');
    runs := won.runs;
    FOREACH r IN ARRAY coalesce(runs, '{}') LOOP
        run_ids := run_ids || r.id;
        tokens := tokens || new_secret('br_');
    END LOOP;
    INSERT INTO run_tokens (secret_hash, run_id, token_id)
    SELECT hashed(tokens[i]), run_ids[i], who.token_id FROM generate_subscripts(run_ids, 1) i;
    IF answer IS NULL THEN
        PERFORM save_answer(who, idempotency_key, to_jsonb(run_ids), has_text => false);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_claim(
    runtime text DEFAULT NULL, agent text DEFAULT NULL, card text DEFAULT NULL, board text DEFAULT NULL,
    repo text DEFAULT NULL, unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL,
    idempotency_key text DEFAULT NULL, breaker boolean DEFAULT NULL, "strict" boolean DEFAULT NULL, brief boolean DEFAULT NULL,
    repos text[] DEFAULT NULL, any_agent boolean DEFAULT NULL, with_rows boolean DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row json, run_row json)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer();
    q claim_request := (agent, card, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos, any_agent);
    won record := claim(who, runtime, q, 1, idempotency_key);
BEGIN
    FOR i IN 1 .. cardinality(won.started) LOOP
        card_id := (won.started[i]).id;
        run_id := (won.runs[i]).id;
        run_token := won.tokens[i];
        context := CASE WHEN brief IS NOT FALSE THEN context_of(won.started[i], who) END;
        IF with_rows IS NOT FALSE THEN
            card_row := to_json(won.started[i]);
            run_row := to_json(won.runs[i]);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;
COMMENT ON FUNCTION public.board_card_claim(text, text, text, text, text, boolean, int, text, text,
    boolean, boolean, boolean, text[], boolean, boolean) IS
    'Takes the next ready card, or the one named, and opens a run. No row: nothing to claim. '
    'With brief false the context is not built, and with with_rows false neither are the rows.';

CREATE OR REPLACE FUNCTION public.board_cards_claim(
    first int, runtime text DEFAULT NULL, agent text DEFAULT NULL, board text DEFAULT NULL, repo text DEFAULT NULL,
    unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL, breaker boolean DEFAULT NULL,
    "strict" boolean DEFAULT NULL, brief boolean DEFAULT NULL, repos text[] DEFAULT NULL, any_agent boolean DEFAULT NULL,
    with_rows boolean DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row json, run_row json)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer();
    q claim_request := (agent, NULL, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos, any_agent);
    won record := claim(who, runtime, q, checked_range('first', coalesce(first, 0), 1, 500), idempotency_key);
BEGIN
    FOR i IN 1 .. cardinality(won.started) LOOP
        card_id := (won.started[i]).id;
        run_id := (won.runs[i]).id;
        run_token := won.tokens[i];
        context := CASE WHEN brief IS NOT FALSE THEN context_of(won.started[i], who) END;
        IF with_rows IS NOT FALSE THEN
            card_row := to_json(won.started[i]);
            run_row := to_json(won.runs[i]);
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;
COMMENT ON FUNCTION public.board_cards_claim IS
    'Claims up to "first" cards, in dispatch order. brief and with_rows are as for board_card_claim.';
