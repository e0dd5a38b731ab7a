-- Finding the next cards.

-- A queue is an agent's name, or '' for the cards with no assignee. Only the index cards_queue has this expression,
-- so the planner never walks another agent's cards.
CREATE OR REPLACE FUNCTION is_in_queue(c cards, queue text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT c.status = 'ready' AND coalesce(c.assignee, '') = queue
$$;

-- Only a sieve: start_obstacles decides.
CREATE OR REPLACE FUNCTION is_worth_locking(
    c cards, a org_agents, open_boards text[], auto_boards text[], repo text, lacked text[], capped text[], passed text[]
) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT in_list(c.board_slug, open_boards)
        AND is_auto_dispatched(c.auto_dispatch, in_list(c.board_slug, auto_boards))
        AND (repo IS NULL OR c.repo = repo) AND (c.repo = ANY (lacked) AND needs_repo(c)) IS NOT TRUE
        AND (c.project_slug = ANY (capped)) IS NOT TRUE AND c.id <> ALL (passed) AND unfit_reason(a, NULL, c) IS NULL
$$;

-- The slugs of those of these boards that an agent sees, and of the ones among them that dispatch by themselves.
CREATE OR REPLACE FUNCTION board_slugs_for(a org_agents, usable boards[], OUT open_boards text[], OUT auto_boards text[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    b boards;
BEGIN
    FOREACH b IN ARRAY usable LOOP
        CONTINUE WHEN NOT sees_team(a.role, a.team_slug, b.team_slug);
        open_boards := open_boards || b.slug;
        auto_boards := CASE WHEN b.auto_dispatch THEN auto_boards || b.slug ELSE auto_boards END;
    END LOOP;
END $$;

-- Locks the first cards in dispatch order from these agents' queues, each with its taker set as its assignee. "seen"
-- also has those that another transaction has locked.
CREATE OR REPLACE FUNCTION lock_queue_heads(
    who caller, agents org_agents[], usable boards[], q claim_request, lacked text[], capped text[], passed text[], wanted int,
    OUT heads cards[], OUT seen text[])
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    a org_agents := agents[1];
    slugs record;
BEGIN
    -- Most claims have one queue, and so no heads to compare.
    IF cardinality(agents) = 1 AND NOT q.any_agent THEN
        slugs := board_slugs_for(a, usable);
        heads := ARRAY(
            SELECT s FROM cards s WHERE is_in_queue(s, a.name)
                AND is_worth_locking(s, a, slugs.open_boards, slugs.auto_boards, q.repo, lacked, capped, passed)
            ORDER BY s.priority, s.position LIMIT wanted FOR NO KEY UPDATE SKIP LOCKED);
        IF cardinality(heads) = 0 THEN
            SELECT array_agg(s.id) INTO seen FROM cards s WHERE is_in_queue(s, a.name)
                AND is_worth_locking(s, a, slugs.open_boards, slugs.auto_boards, q.repo, lacked, capped, passed);
        END IF;
        RETURN;
    END IF;
    SELECT array_agg(h.id), coalesce(array_agg(jsonb_populate_record(h.card, jsonb_build_object('assignee', h.taker)))
        FILTER (WHERE (h.card).id IS NOT NULL), '{}')
    INTO seen, heads
    FROM (
        SELECT first.id, first.taker, (
            SELECT s FROM cards s WHERE s.id = first.id AND s.version = first.version
            FOR NO KEY UPDATE SKIP LOCKED) AS card
        FROM (
            SELECT DISTINCT ON (head.priority, head.position, head.id) head.id, head.version, m.name AS taker
            FROM unnest(agents) m, board_slugs_for(m, usable) l, LATERAL (
                SELECT head.* FROM (SELECT m.name UNION ALL SELECT '' WHERE q.unassigned) queue (name), LATERAL (
                    SELECT s.id, s.version, s.priority, s.position FROM cards s
                    WHERE is_in_queue(s, queue.name) AND (queue.name <> '' OR NOT s.any_agent)
                        AND is_worth_locking(s, m, l.open_boards, l.auto_boards, q.repo, lacked, capped, passed)
                    ORDER BY s.priority, s.position LIMIT wanted) head
                UNION ALL (
                    SELECT s.id, s.version, s.priority, s.position FROM cards s
                    WHERE q.any_agent AND s.status = 'ready' AND s.any_agent AND is_offered_to(m, s)
                        AND is_worth_locking(s, m, l.open_boards, l.auto_boards, q.repo, lacked, capped, passed)
                    ORDER BY s.priority, s.position LIMIT wanted)) head
            ORDER BY head.priority, head.position, head.id, m.name = who.name, random() LIMIT wanted) first
        OFFSET 0) h;
END $$;

CREATE OR REPLACE FUNCTION agent_named(agents org_agents[], name text) RETURNS org_agents
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    a org_agents;
BEGIN
    FOREACH a IN ARRAY agents LOOP
        IF a.name = name THEN
            RETURN a;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- The short way for most claims: locks the first cards in the caller's own queue, if it can start them all. It gives none
-- if it meets an obstacle, a limit or a filter, or has another queue to compare with. next_cards() then searches.
CREATE OR REPLACE FUNCTION own_next_cards(who caller, q claim_request, most int) RETURNS cards[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents;
    b boards;
    running board_columns;
    any_cap boolean;
    heads cards[];
    c cards;
BEGIN
    IF who.role = 'dispatch' OR q.unassigned OR num_nonnulls(q.card, q.agent, q.board, q.repo) > 0 THEN
        RETURN '{}';
    ELSIF q.any_agent THEN
        PERFORM FROM cards s WHERE s.status = 'ready' AND s.any_agent ORDER BY s.priority, s.position LIMIT 1;
        IF FOUND THEN
            RETURN '{}';
        END IF;
    END IF;
    SELECT * INTO a FROM org_agents m WHERE m.name = who.name;
    IF a.name IS NULL OR a.max_runs IS NOT NULL OR is_paused(a) THEN
        RETURN '{}';
    END IF;
    heads := ARRAY(
        SELECT s FROM cards s WHERE is_in_queue(s, who.name)
        ORDER BY s.priority, s.position LIMIT most FOR NO KEY UPDATE SKIP LOCKED);
    FOREACH c IN ARRAY heads LOOP
        IF b.slug IS DISTINCT FROM c.board_slug THEN
            SELECT * INTO b FROM boards s WHERE s.slug = c.board_slug;
            running := entry_column(b.slug, 'running');
            any_cap := EXISTS (SELECT FROM reached_caps());
        END IF;
        IF running.wip_limit IS NOT NULL OR cardinality(start_obstacles(a, b, running, c, 0, 0, q.repos, any_cap)) > 0 THEN
            RETURN '{}';
        END IF;
    END LOOP;
    RETURN heads;
END $$;

-- Locks up to "most" cards that these agents can start now, in dispatch order, each with its taker set as its assignee.
-- If there is none, met_lock says whether another transaction had locked one that they could have started.
CREATE OR REPLACE FUNCTION next_cards(who caller, names text[], q claim_request, most int, OUT chosen cards[], OUT met_lock boolean)
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    agents org_agents[];
    usable boards[];
    columns board_columns[];
    slugs text[];
    lacked text[];
    capped text[];
    any_cap boolean;
    round record;
    c cards;
    a org_agents;
    running board_columns;
    stopped_by obstacle;
    takers text[] := '{}';
    places text[] := '{}';
    passed text[] := '{}';
    seen text[];
    limits_locked boolean := false;
    rounds int := 0;
BEGIN
    chosen := '{}';
    -- First the agents, boards, repos and projects that are ruled out as a whole, so that their cards are not locked.
    capped := ARRAY(SELECT p.project_slug FROM reached_caps() p);
    any_cap := cardinality(capped) > 0;
    lacked := ARRAY(SELECT p.name FROM repos p WHERE p.name <> ALL (coalesce(q.repos, '{}')));
    agents := ARRAY(
        SELECT m FROM org_agents m WHERE m.name = ANY (names) AND start_obstacles(m, NULL, NULL, NULL, any_cap => any_cap) = '{}');
    SELECT array_agg(b), array_agg(k), array_agg(b.slug) INTO usable, columns, slugs
    FROM boards b JOIN board_columns k ON k.board_slug = b.slug AND k.status = 'running' AND k.entry
    WHERE b.slug = coalesce(q.board, b.slug) AND sees_team(who.role, who.team_slug, b.team_slug)
        AND start_obstacles(NULL, b, k, NULL, any_cap => any_cap) = '{}';

    WHILE cardinality(chosen) < most AND cardinality(agents) > 0 AND cardinality(usable) > 0 LOOP
        round := lock_queue_heads(who, agents, usable, q, lacked, capped, passed, most - cardinality(chosen));
        EXIT WHEN cardinality(round.heads) = 0 AND round.seen IS NULL;
        rounds := rounds + 1;
        passed := passed || round.seen;
        seen := seen || round.seen;
        FOREACH c IN ARRAY round.heads LOOP
            a := agent_named(agents, c.assignee);
            running := columns[array_position(slugs, c.board_slug)];
            -- If its taker has filled up during this round, the next finds it another.
            passed := array_remove(passed, c.id);
            CONTINUE WHEN a.name IS NULL OR running.name IS NULL;
            IF NOT limits_locked AND coalesce(a.max_runs, running.wip_limit) IS NOT NULL THEN
                PERFORM lock_limits(agents, columns);
                limits_locked := true;
                any_cap := true; -- One may have been reached while this waited.
            END IF;
            stopped_by := (start_obstacles(a, usable[array_position(slugs, c.board_slug)], running, c,
                cardinality(array_positions(takers, a.name)), cardinality(array_positions(places, c.board_slug)),
                q.repos, any_cap))[1];
            CASE coalesce(stopped_by.kind, 'none')
                WHEN 'none' THEN
                    chosen := chosen || c;
                    takers := takers || a.name;
                    places := places || c.board_slug;
                    passed := passed || c.id;
                WHEN 'agent_limit' THEN
                    agents := array_remove(agents, a);
                WHEN 'column_limit' THEN
                    usable := array_remove(usable, usable[array_position(slugs, c.board_slug)]);
                    columns := array_remove(columns, running);
                    slugs := array_remove(slugs, c.board_slug);
                ELSE
                    PERFORM enforce_budget(lock_card(c)) WHERE stopped_by.kind = 'budget';
                    passed := passed || c.id;
            END CASE;
        END LOOP;
    END LOOP;
    -- With the limits locked, the other transaction may be a claim that waits for this one.
    met_lock := cardinality(chosen) = 0 AND seen IS NOT NULL AND NOT limits_locked;
    IF met_lock THEN
        met_lock := EXISTS (
            SELECT FROM cards s JOIN unnest(agents) m ON s.assignee = m.name OR s.assignee IS NULL OR s.any_agent
            WHERE s.id = ANY (seen) AND s.status = 'ready'
                AND start_obstacles(m, board_of(s), entry_column(s.board_slug, 'running'), s, available => q.repos) = '{}');
    END IF;
    IF rounds > 1 THEN
        chosen := ARRAY(SELECT s FROM unnest(chosen) s ORDER BY s.priority, s.position);
    END IF;
END $$;

-- For the server's waiting claims: the queues that hold a ready card and whose agent could take it, by the agent's
-- name and again by its id. '*' is that of the cards for any agent.
CREATE OR REPLACE FUNCTION ready_queues() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT unnest(q.names)
    FROM (
        SELECT a.name, ARRAY[a.name, 'member:' || a.id] FROM org_agents a WHERE cardinality(start_obstacles(a, NULL, NULL, NULL)) = 0
        UNION ALL SELECT '', ARRAY['']) q (queue, names),
        LATERAL (
            SELECT FROM cards c WHERE is_in_queue(c, q.queue) ORDER BY c.priority, c.position LIMIT 1
        ) head
    UNION ALL
    SELECT '*' WHERE EXISTS (
        SELECT FROM cards c WHERE c.status = 'ready' AND c.any_agent AND is_open_to_any_agent(c)
            AND EXISTS (SELECT FROM agents_for(c) a WHERE NOT EXISTS (SELECT FROM card_obstacles(a, c))))
$$;
