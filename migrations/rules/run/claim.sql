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
    a := find_member('agent', coalesce(q.agent, c.assignee, who.name));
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
    END IF;
    chosen := next_cards(who, agents, q, most);
    IF cardinality(chosen) = 0 AND reclaim() > 0 THEN
        chosen := next_cards(who, agents, q, most);
    END IF;
    RETURN chosen;
END $$;

-- What a claim's saved answer stands for. Only ids are saved, so a repeat shows the cards and runs as they now stand.
CREATE OR REPLACE FUNCTION claimed_before(who caller, answer jsonb, OUT started cards[], OUT runs card_runs[])
LANGUAGE sql STABLE AS $$
    SELECT array_agg(c ORDER BY r.id), array_agg(r ORDER BY r.id)
    FROM jsonb_path_query(answer, '$[*].run.id') run JOIN card_runs r ON r.id = run::bigint, find_card(who, r.card_id) c
$$;

-- Claims up to "most" cards. No secret is stored, so a repeat gets the same runs with further tokens.
CREATE OR REPLACE FUNCTION claim(who caller, runtime text, q claim_request, most int, brief boolean, idempotency_key text, request jsonb)
RETURNS TABLE (card cards, run card_runs, run_token text, context text)
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    answer jsonb;
    chosen cards[];
    won record;
    secrets text[];
BEGIN
    IF who.run_id IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', 'a run token cannot claim');
    ELSIF lower(runtime) <> who.runtime THEN
        PERFORM refuse('FORBIDDEN', format('the runtime of %s is %s, not %s; use a token of a member of that runtime',
            who.name, who.runtime, quoted(runtime)), 'runtime');
    END IF;
    answer := answer_if_repeated(who, idempotency_key, request);
    IF answer IS NOT NULL THEN
        won := claimed_before(who, answer);
    ELSE
        q.lease_seconds := checked_range('lease_seconds: the lease in seconds', q.lease_seconds, 1, 31536000);
        q.host := optional_text('host', q.host, 200);
        q.board := CASE WHEN q.board IS NOT NULL THEN (find_board(who, q.board)).slug END;
        chosen := cards_to_claim(who, q, most);
        PERFORM note_presence(who.name, true);
        IF q.repos <> '{}' THEN
            PERFORM note_repos(who, q.repos);
        END IF;
        IF cardinality(chosen) = 0 THEN
            PERFORM save_answer(who, idempotency_key, NULL);
            RETURN;
        END IF;
        won := start_runs(who, chosen, q, '{}');
        IF idempotency_key IS NOT NULL THEN
            PERFORM save_answer(who, idempotency_key,
                (SELECT jsonb_agg(jsonb_build_object('card', r.card_id, 'run', jsonb_build_object('id', r.id))) FROM unnest(won.runs) r), false);
        END IF;
    END IF;

    FOR i IN 1 .. coalesce(cardinality(won.runs), 0) LOOP
        card := (won.started)[i];
        run := (won.runs)[i];
        run_token := new_secret('br_');
        secrets[i] := run_token;
        context := CASE WHEN brief THEN context_of(card, who) END;
        RETURN NEXT;
    END LOOP;
    INSERT INTO run_tokens (secret_hash, run_id, token_id)
    SELECT hashed(secrets[r.ordinality]), r.id, who.token_id FROM unnest(won.runs) WITH ORDINALITY r;
END $$;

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
        jsonb_build_array('card_claim', agent, card, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos)) c;
END $$;
COMMENT ON FUNCTION public.board_card_claim(text, text, text, text, text, boolean, int, text, text, boolean, boolean, boolean, text[]) IS
    'Takes the next ready card, or the one named, and opens a run. No row: nothing to claim. With brief false, the context is not built.';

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
