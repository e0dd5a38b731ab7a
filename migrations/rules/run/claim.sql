-- Claims. One card is a set of one, and one caller's claim is a group of one.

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

-- The agents from whose queues a claim takes.
CREATE OR REPLACE FUNCTION agents_to_claim_for(who caller, q claim_request) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents;
BEGIN
    IF q.agent IS NOT NULL THEN
        a := find_member('agent', q.agent);
        PERFORM require_claiming_for(who, a);
        RETURN ARRAY[a.name];
    ELSIF who.role = 'dispatch' THEN
        RETURN ARRAY(SELECT s.name FROM org_agents s WHERE claims_for(who, s));
    END IF;
    RETURN ARRAY[who.name];
END $$;

-- A comment, an edit or the board's own upkeep locks a ready card for a moment, and leaves it ready. So a claim that finds
-- only locked cards looks again for about a second, before it says that there is nothing. It sleeps and takes no place in
-- the line for the lock, which could deadlock. In a group that would hold up the others, so there it fails, to be sent alone.
CREATE OR REPLACE FUNCTION cards_to_claim(asked claim_call, grouped boolean) RETURNS cards[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    agents text[];
    search record;
BEGIN
    IF (asked.request).card IS NOT NULL THEN
        RETURN ARRAY[card_by_id(asked.who, asked.request)];
    END IF;
    agents := agents_to_claim_for(asked.who, asked.request);
    search := next_cards(asked.who, agents, asked.request, asked.most);
    IF cardinality(search.chosen) = 0 AND reclaim(check_minutes => false) > 0 THEN
        search := next_cards(asked.who, agents, asked.request, asked.most);
    END IF;
    FOR try IN 1 .. 45 LOOP
        EXIT WHEN cardinality(search.chosen) > 0 OR NOT search.met_lock OR asked.skip_locked IS TRUE;
        IF grouped THEN
            RAISE lock_not_available;
        END IF;
        PERFORM pg_sleep(try / 1000.0);
        search := next_cards(asked.who, agents, asked.request, asked.most);
    END LOOP;
    RETURN search.chosen;
END $$;

CREATE OR REPLACE FUNCTION checked_claim(who caller, q claim_request) RETURNS claim_request
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF num_nonnulls(q.lease_seconds, q.host, q.board) > 0 THEN
        q.lease_seconds := checked_range('lease_seconds: the lease in seconds', q.lease_seconds, 1, 31536000);
        q.host := optional_text('host', q.host, 200);
        q.board := CASE WHEN q.board IS NOT NULL THEN (find_board(who, q.board)).slug END;
    END IF;
    IF q.card IS NULL AND NOT is_lane(who.runtime) THEN
        PERFORM refuse('FORBIDDEN', format('only a lane claims the next card, and the runtime of %s is %s; '
            'name a card, or use the lane''s own token', who.name, who.runtime));
    END IF;
    q.any_agent := coalesce(q.any_agent OR q.unassigned, false);
    RETURN q;
END $$;

-- Records that a member has asked for work, and which repos it has.
CREATE OR REPLACE FUNCTION note_claim(who caller, q claim_request) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM note_presence(who.name, true, CASE WHEN q.card IS NULL THEN q.any_agent END);
    IF q.repos <> '{}' THEN
        PERFORM note_repos(who, q.repos);
    END IF;
END $$;

-- Gives each run a token, and builds its answer. The three lists go together.
CREATE OR REPLACE FUNCTION claim_answers(calls claim_call[], started cards[], runs card_runs[]) RETURNS claim_answer[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    asked claim_call;
    c cards;
    answer claim_answer;
    answers claim_answer[];
    tokens run_tokens[];
BEGIN
    FOR i IN 1 .. cardinality(calls) LOOP
        asked := calls[i];
        c := started[i];
        answer := (asked.place, c.id, (runs[i]).id, new_secret('br_'), NULL, NULL, NULL)::claim_answer;
        IF asked.brief IS NOT FALSE THEN
            answer.context := context_of(c, asked.who);
        END IF;
        IF asked.with_rows IS NOT FALSE THEN
            answer.card_row := to_json(c);
            answer.run_row := to_json(runs[i]);
        END IF;
        answers[i] := answer;
        tokens[i] := (hashed(answer.run_token), answer.run_id, (asked.who).token_id, now())::run_tokens;
    END LOOP;
    INSERT INTO run_tokens SELECT * FROM unnest(tokens);
    RETURN answers;
END $$;

-- Only the runs' ids are saved with a key, and no secret. So a repeat shows cards and runs as they now stand, with further tokens.
CREATE OR REPLACE FUNCTION repeat_claim(asked claim_call, saved jsonb) RETURNS claim_answer[]
LANGUAGE sql VOLATILE AS $$
    SELECT claim_answers(array_agg(asked), array_agg(c ORDER BY r.id), array_agg(r ORDER BY r.id))
    FROM jsonb_array_elements(saved) run JOIN card_runs r ON r.id = run::bigint, find_card(asked.who, r.card_id) c
    HAVING count(*) > 0
$$;

-- Starts locked cards, each for the call in the same place of its list. One call's cards are side by side.
CREATE OR REPLACE FUNCTION grant_claims(calls claim_call[], chosen cards[]) RETURNS claim_answer[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    asked claim_call;
    starts run_start[];
    won record;
    run_ids bigint[];
BEGIN
    FOR i IN 1 .. cardinality(calls) LOOP
        starts[i] := planned_run((calls[i]).who, chosen[i], (calls[i]).request);
    END LOOP;
    won := start_runs(chosen, starts, '{}');
    FOR i IN 1 .. cardinality(calls) LOOP
        run_ids := run_ids || (won.runs[i]).id;
        CONTINUE WHEN (calls[i + 1]).place = (calls[i]).place;
        asked := calls[i];
        PERFORM save_answer(asked.who, asked.idempotency_key, to_jsonb(run_ids), has_text => false);
        run_ids := NULL;
    END LOOP;
    RETURN claim_answers(calls, won.started, won.runs);
END $$;

-- Answers claims. Those that agents' own queues can fill are started together, since they cannot get in each other's way.
-- The others then search one at a time, and last come those of members who had a call already.
CREATE OR REPLACE FUNCTION claim(calls claim_call[], grouped boolean DEFAULT false) RETURNS claim_answer[]
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    asked claim_call;
    who caller;
    members bigint[] := '{}';
    saved jsonb;
    heads cards[];
    chosen cards[];
    takers claim_call[];
    searching claim_call[] := '{}';
    later claim_call[];
    answers claim_answer[];
BEGIN
    FOREACH asked IN ARRAY calls LOOP
        who := asked.who;
        IF who.run_id IS NOT NULL THEN
            PERFORM refuse('FORBIDDEN', 'a run token cannot claim');
        ELSIF lower(asked.runtime) <> who.runtime THEN
            PERFORM refuse('FORBIDDEN', format('the runtime of %s is %s, not %s; use a token of a member of that runtime',
                who.name, who.runtime, quoted(asked.runtime)), 'runtime');
        ELSIF who.id = ANY (members) THEN
            later := later || asked;
            CONTINUE;
        END IF;
        members := members || who.id;
        saved := answer_if_repeated(who, asked.idempotency_key, jsonb_build_array('claim', asked.most, asked.request::text));
        IF saved IS NOT NULL THEN
            answers := answers || repeat_claim(asked, saved);
            CONTINUE;
        END IF;
        asked.request := checked_claim(who, asked.request);
        heads := own_next_cards(who, asked.request, asked.most);
        IF cardinality(heads) = 0 THEN
            searching := searching || asked;
            CONTINUE;
        END IF;
        PERFORM note_claim(who, asked.request);
        chosen := chosen || heads;
        takers := takers || array_fill(asked, ARRAY[cardinality(heads)]);
    END LOOP;
    IF chosen IS NOT NULL THEN
        answers := answers || grant_claims(takers, chosen);
    END IF;

    FOREACH asked IN ARRAY searching LOOP
        chosen := cards_to_claim(asked, grouped);
        PERFORM note_claim(asked.who, asked.request);
        IF cardinality(chosen) = 0 THEN
            PERFORM save_answer(asked.who, asked.idempotency_key, NULL);
        ELSE
            answers := answers || grant_claims(array_fill(asked, ARRAY[cardinality(chosen)]), chosen);
        END IF;
    END LOOP;
    RETURN CASE WHEN later IS NULL THEN answers ELSE answers || claim(later, grouped) END;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_claim(
    runtime text DEFAULT NULL, agent text DEFAULT NULL, card text DEFAULT NULL, board text DEFAULT NULL,
    repo text DEFAULT NULL, unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL,
    idempotency_key text DEFAULT NULL, breaker boolean DEFAULT NULL, "strict" boolean DEFAULT NULL, brief boolean DEFAULT NULL,
    repos text[] DEFAULT NULL, any_agent boolean DEFAULT NULL, with_rows boolean DEFAULT NULL, skip_locked boolean DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row jsonb, run_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    q claim_request := (agent, card, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos, any_agent)::claim_request;
    won claim_answer[] := claim(ARRAY[(1, writer(), runtime, q, 1, idempotency_key, brief, with_rows, skip_locked)::claim_call]);
BEGIN
    RETURN QUERY SELECT a.card_id, a.run_id, a.run_token, a.context, a.card_row::jsonb, a.run_row::jsonb FROM unnest(won) a;
END $$;
COMMENT ON FUNCTION public.board_card_claim(text, text, text, text, text, boolean, int, text, text,
    boolean, boolean, boolean, text[], boolean, boolean, boolean) IS
    'Takes the next ready card, or the one named, and opens a run. No row: nothing to claim. '
    'A false brief or with_rows saves building the context or the rows. '
    'If every card that it could take is locked, it waits up to a second for one, unless skip_locked.';

CREATE OR REPLACE FUNCTION public.board_cards_claim(
    first int, runtime text DEFAULT NULL, agent text DEFAULT NULL, board text DEFAULT NULL, repo text DEFAULT NULL,
    unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL, breaker boolean DEFAULT NULL,
    "strict" boolean DEFAULT NULL, brief boolean DEFAULT NULL, repos text[] DEFAULT NULL, idempotency_key text DEFAULT NULL,
    any_agent boolean DEFAULT NULL, with_rows boolean DEFAULT NULL, skip_locked boolean DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row json, run_row json)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer();
    q claim_request := (agent, NULL, board, repo, unassigned, lease_seconds, host, breaker, "strict", repos, any_agent)::claim_request;
    most int := checked_range('first', coalesce(first, 0), 1, 500);
    won claim_answer[] := claim(ARRAY[(1, who, runtime, q, most, idempotency_key, brief, with_rows, skip_locked)::claim_call]);
BEGIN
    RETURN QUERY SELECT a.card_id, a.run_id, a.run_token, a.context, a.card_row, a.run_row FROM unnest(won) a;
END $$;
COMMENT ON FUNCTION public.board_cards_claim(int, text, text, text, text, boolean, int, text,
    boolean, boolean, boolean, text[], text, boolean, boolean, boolean) IS
    'Claims up to "first" cards, in dispatch order. The other arguments are those of board_card_claim.';

-- For the server: many calls of board_card_claim, each an object of its arguments, with its caller's secret.
CREATE OR REPLACE FUNCTION claim_group(secrets text[], arguments jsonb[]) RETURNS TABLE (place int, answer json)
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    given jsonb;
    q claim_request;
    calls claim_call[];
BEGIN
    FOR i IN 1 .. cardinality(secrets) LOOP
        given := arguments[i];
        q := jsonb_populate_record(NULL::claim_request, given);
        q.is_strict := (given -> 'strict')::boolean;
        calls[i] := (i, writer(secret => secrets[i]), given ->> 'runtime', q, 1, given ->> 'idempotency_key',
            (given -> 'brief')::boolean, (given -> 'with_rows')::boolean, (given -> 'skip_locked')::boolean)::claim_call;
    END LOOP;
    RETURN QUERY SELECT a.place, to_json(a) FROM unnest(claim(calls, grouped => true)) a;
END $$;
