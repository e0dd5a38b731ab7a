-- Claims.

CREATE OR REPLACE FUNCTION is_paused(a org_agents) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT a.paused OR coalesce(a.paused_until > now(), false)
$$;

CREATE OR REPLACE FUNCTION is_full(a org_agents) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF a.max_runs IS NULL THEN
        RETURN false;
    END IF;
    RETURN (SELECT count(*) FROM card_runs r WHERE r.agent = a.name AND r.finished_at IS NULL) >= a.max_runs;
END $$;

-- Whether the agent may open one more run. SKIP LOCKED alone enforces no limit, so limited agents claim in turn.
CREATE OR REPLACE FUNCTION reserve_run(a org_agents) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF a.max_runs IS NOT NULL THEN
        PERFORM take_lock('runs ' || a.name);
    END IF;
    RETURN NOT is_full(a);
END $$;

CREATE OR REPLACE FUNCTION claims_for(who caller, a org_agents) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT who.run_id IS NULL AND (a.name = who.name OR who.role = 'dispatch' AND a.runtime = who.runtime)
$$;

CREATE OR REPLACE FUNCTION require_claiming_for(who caller, a org_agents) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', format('%s may not claim for %s: a member claims for itself, and dispatch for the agents '
        'of its own runtime', who.name, a.name))
    WHERE NOT claims_for(who, a)
$$;

-- The checks of a claim by id, on a locked card.
CREATE OR REPLACE FUNCTION require_claimable(who caller, c cards, a org_agents) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    reason text := unfit(a, c);
BEGIN
    -- The status first: whoever loses a race for an unassigned card finds it another's.
    IF c.status <> 'ready' THEN
        PERFORM refuse('CONFLICT', format('%s is %s; only a ready card can be claimed', c.id, c.status));
    END IF;
    PERFORM require_claiming_for(who, a);
    IF c.assignee <> a.name THEN
        PERFORM refuse('FORBIDDEN', format('%s is assigned to %s, not to %s', c.id, c.assignee, a.name));
    ELSIF reason IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', reason);
    END IF;
    reason := CASE
        WHEN NOT reserve_run(a) THEN format('%s is at its limit of %s runs at once', a.name, a.max_runs)
        WHEN NOT is_lane(a.runtime) THEN NULL
        WHEN is_paused(a) THEN format('%s is paused%s', a.name, ' until ' || utc(a.paused_until))
        WHEN (find_board(who, c.board_slug)).paused THEN format('the board %s is paused', c.board_slug)
        ELSE budget_spent(c) END;
    IF reason IS NOT NULL THEN
        PERFORM refuse('CONFLICT', format('%s cannot be claimed now: %s', c.id, reason));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION start_run(
    who caller, c cards, a org_agents, seconds int, machine text, payload jsonb,
    counts_for_breaker boolean DEFAULT false, is_strict boolean DEFAULT false, OUT card cards, OUT run card_runs)
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    why text;
BEGIN
    DELETE FROM org_wakeups w WHERE w.card_id = c.id AND w.agent = a.name RETURNING w.reason INTO why;
    INSERT INTO card_runs (card_id, agent, runtime, claimed_by, host, wakeup, lease_seconds, lease_until, breaker, is_strict,
        last_comment_id)
    VALUES (c.id, a.name, a.runtime, who.name, machine, why, seconds, now() + make_interval(secs => seconds),
        counts_for_breaker, is_strict,
        (SELECT coalesce(max(m.id), 0) FROM card_comments m WHERE m.card_id = c.id))
    RETURNING * INTO run;
    c.assignee := a.name;
    card := enter(c, 'running', who.name, 'claimed', payload || jsonb_build_object('run', run.id, 'agent', a.name));
END $$;

-- The queues that a claim may draw from: each agent's own, and under '' the unassigned cards, with the boards that
-- are open to both the caller and that agent.
CREATE OR REPLACE FUNCTION claim_queues(who caller, agents text[], board text, unassigned boolean)
RETURNS TABLE (agent org_agents, queue text, open_boards text[], auto_boards text[])
LANGUAGE sql STABLE AS $$
    SELECT a, q.queue, seen.open_boards, seen.auto_boards
    FROM org_agents a,
        LATERAL (SELECT a.name UNION ALL SELECT '' WHERE unassigned) q (queue),
        LATERAL (
            SELECT array_agg(b.slug), array_agg(b.slug) FILTER (WHERE b.auto_dispatch) FROM boards b
            WHERE NOT b.paused AND b.slug = coalesce(board, b.slug) AND NOT among(b.slug, (SELECT full_boards()))
                AND sees(who.role, who.team_slug, b.team_slug) AND sees(a.role, a.team_slug, b.team_slug)
        ) seen (open_boards, auto_boards)
    WHERE a.name = ANY (agents) AND NOT a.disabled AND NOT is_paused(a) AND NOT is_full(a) AND seen.open_boards IS NOT NULL
$$;

-- Whether a card is in a queue and may be dispatched from it. BETWEEN stands for "=": with it, only the index
-- cards_queue gives the order of a claim, so the planner never walks another agent's cards.
CREATE OR REPLACE FUNCTION is_queued(c cards, a org_agents, queue text, open_boards text[], auto_boards text[], repo text)
RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT c.status = 'ready' AND coalesce(c.assignee, '') BETWEEN queue AND queue
        AND among(c.board_slug, open_boards) AND coalesce(c.auto_dispatch, among(c.board_slug, auto_boards))
        AND (repo IS NULL OR c.repo = repo) AND (queue <> '' OR unfit(a, c) IS NULL)
$$;

-- Locks the first card of a queue that its agent can start now, and sets its assignee. Null if there is none.
CREATE OR REPLACE FUNCTION first_of_queue(a org_agents, queue text, open_boards text[], auto_boards text[], repo text)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
BEGIN
    WHILE open_boards <> '{}' LOOP
        SELECT * INTO c FROM cards s WHERE is_queued(s, a, queue, open_boards, auto_boards, repo)
        ORDER BY coalesce(s.assignee, ''), s.priority, s.position LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
        EXIT WHEN NOT FOUND;
        CONTINUE WHEN enforce_budget(c) IS NOT NULL;
        EXIT WHEN NOT reserve_run(a);
        IF reserve_room(entry_column(c.board_slug, 'running')) IS NULL THEN
            c.assignee := a.name;
            RETURN c;
        END IF;
        open_boards := array_remove(open_boards, c.board_slug);
    END LOOP;
    RETURN NULL;
END $$;

-- first_of_queue for the queue whose head is first in dispatch order. Most claims have one queue, and so no heads
-- to compare. The settings keep to plans that read only a head; planning afresh would take a third of a claim.
CREATE OR REPLACE FUNCTION next_card(who caller, agents text[], board text, repo text, unassigned boolean) RETURNS cards
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_bitmapscan = off AS $$
#variable_conflict use_variable
DECLARE
    q record;
    c cards;
BEGIN
    IF cardinality(agents) = 1 AND NOT unassigned THEN
        SELECT * INTO q FROM claim_queues(who, agents, board, false);
        RETURN first_of_queue(q.agent, q.queue, q.open_boards, q.auto_boards, repo);
    END IF;
    FOR q IN
        SELECT l.* FROM claim_queues(who, agents, board, unassigned) l, LATERAL (
            SELECT s.priority, s.position FROM cards s WHERE is_queued(s, l.agent, l.queue, l.open_boards, l.auto_boards, repo)
            ORDER BY coalesce(s.assignee, ''), s.priority, s.position LIMIT 1
        ) head
        ORDER BY head.priority, head.position, (l.agent).name = who.name, random()
    LOOP
        c := first_of_queue(q.agent, q.queue, q.open_boards, q.auto_boards, repo);
        EXIT WHEN c.id IS NOT NULL;
    END LOOP;
    RETURN c;
END $$;

-- Locks the card that a claim gets, and sets its assignee. Null if there is none.
CREATE OR REPLACE FUNCTION card_to_claim(who caller, agent text, card text, board text, repo text, unassigned boolean)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    a org_agents;
    agents text[] := ARRAY[who.name];
BEGIN
    IF card IS NOT NULL THEN
        c := caught_up(lock_card(find_card(who, card)));
        IF c.board_slug <> board OR repo IS NOT NULL AND c.repo IS DISTINCT FROM repo THEN
            PERFORM refuse('CONFLICT', format('%s is not on the board, or in the repo, that the claim names', c.id));
        END IF;
        a := find_member('agent', coalesce(agent, c.assignee, who.name));
        PERFORM require_claimable(who, c, a);
        PERFORM refuse('CONFLICT', format('%s cannot be claimed now: %s', c.id, reason))
        FROM reserve_room(entry_column(c.board_slug, 'running')) reason WHERE reason IS NOT NULL;
        c.assignee := a.name;
        RETURN c;
    END IF;

    IF NOT is_lane(who.runtime) THEN
        PERFORM refuse('FORBIDDEN', format('only a lane claims the next card, and the runtime of %s is %s; '
            'name a card, or use the lane''s own token', who.name, who.runtime));
    ELSIF agent IS NOT NULL THEN
        a := find_member('agent', agent);
        PERFORM require_claiming_for(who, a);
        agents := ARRAY[a.name];
    ELSIF who.role = 'dispatch' THEN
        agents := ARRAY(SELECT s.name FROM org_agents s WHERE claims_for(who, s));
    END IF;
    c := next_card(who, agents, board, repo, unassigned);
    IF c.id IS NULL AND reclaim() > 0 THEN
        c := next_card(who, agents, board, repo, unassigned);
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION default_lease_seconds(a org_agents, board text) RETURNS int
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN 60 * nullif(coalesce(a.lease_minutes,
        (SELECT b.lease_minutes FROM boards b WHERE b.slug = board), (SELECT s.lease_minutes FROM settings s)), 0);
END $$;

-- No row: nothing to claim. No secret is stored, so a repeat gets the same run with a further token.
-- Here, in the reports and in a create, every row is found by a key, but left alone the planner scans small tables.
CREATE OR REPLACE FUNCTION public.board_card_claim(
    runtime text DEFAULT NULL, agent text DEFAULT NULL, card text DEFAULT NULL, board text DEFAULT NULL,
    repo text DEFAULT NULL, unassigned boolean DEFAULT NULL, lease_seconds int DEFAULT NULL, host text DEFAULT NULL,
    idempotency_key text DEFAULT NULL, breaker boolean DEFAULT NULL, "strict" boolean DEFAULT NULL
) RETURNS TABLE (card_id text, run_id bigint, run_token text, context text, card_row jsonb, run_row jsonb)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    answer jsonb;
    c cards;
    a org_agents;
    started record;
BEGIN
    IF who.run_id IS NOT NULL THEN
        PERFORM refuse('FORBIDDEN', 'a run token cannot claim');
    ELSIF lower(runtime) <> who.runtime THEN
        PERFORM refuse('FORBIDDEN', format('the runtime of %s is %s, not %s; use a token of a member of that runtime',
            who.name, who.runtime, quoted(runtime)));
    END IF;
    answer := recall(who, idempotency_key,
        jsonb_build_array('card_claim', agent, card, board, repo, unassigned, lease_seconds, host)
            || later_arguments(jsonb_build_object('breaker', breaker, 'strict', "strict")));
    IF answer IS NULL THEN
        lease_seconds := checked_range('the lease in seconds', lease_seconds, 1, 31536000);
        host := optional_text('host', host, 200);
        board := CASE WHEN board IS NOT NULL THEN (find_board(who, board)).slug END;
        c := card_to_claim(who, agent, card, board, repo, coalesce(unassigned, false));
        IF c.id IS NOT NULL THEN
            a := find_member('agent', c.assignee);
            started := start_run(who, c, a, coalesce(lease_seconds, default_lease_seconds(a, c.board_slug)), host, '{}',
                coalesce(breaker, false), coalesce("strict", false));
            answer := remember(who, idempotency_key, jsonb_build_object('card', started.card, 'run', started.run,
                'context', context_of(started.card, who)));
        END IF;
        PERFORM note_presence(who.name, true);
    END IF;
    IF answer IS NULL THEN
        DELETE FROM idempotency i WHERE i.member = who.name AND i.key = idempotency_key;
        RETURN;
    END IF;

    card_row := answer -> 'card';
    run_row := answer -> 'run';
    context := answer ->> 'context';
    card_id := card_row ->> 'id';
    run_id := run_row ->> 'id';
    run_token := new_secret('br_');
    INSERT INTO run_tokens (secret_hash, run_id, token_id) VALUES (hashed(run_token), run_id, who.token_id);
    RETURN NEXT;
END $$;

-- For the server's waiting claims: the queues that hold a ready card and whose agent could take it.
CREATE OR REPLACE FUNCTION ready_queues() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT q.queue
    FROM (SELECT a.name FROM org_agents a WHERE NOT a.disabled AND NOT is_paused(a) AND NOT is_full(a) UNION ALL SELECT '') q (queue),
        LATERAL (
            SELECT FROM cards c WHERE c.status = 'ready' AND coalesce(c.assignee, '') BETWEEN q.queue AND q.queue
            ORDER BY coalesce(c.assignee, ''), c.priority, c.position LIMIT 1
        ) head
$$;
