-- Whether a card can start, and starting it.

CREATE OR REPLACE FUNCTION is_auto_dispatched(card_says boolean, board_says boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(card_says, board_says)
$$;

-- Whether only a lane that has the card's repo may take it. A goal for any agent goes to a planner that can read the code.
CREATE OR REPLACE FUNCTION needs_repo(c cards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT c.kind NOT IN ('review', 'verify') AND (c.kind <> 'goal' OR c.any_agent)
$$;

-- Why this agent cannot start this ready card, whose board and running column these are. It is the one answer for a
-- claim by id, the next card, a move to running, waitingOn, the doctor and wakeups.
--
-- An agent, board or card that is null is not looked at, so the same question rules out a whole queue or board at once.
-- The counts are of the runs that the caller is about to open for the agent and on the board, and available are the
-- repos that it has. A caller that knows that no cap is reached says so with any_cap.
CREATE OR REPLACE FUNCTION start_obstacles(
    a org_agents, b boards, running board_columns, c cards,
    agent_starts int DEFAULT 0, board_starts int DEFAULT 0, available text[] DEFAULT NULL, any_cap boolean DEFAULT true
) RETURNS obstacle[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- People, and their own sessions, are not held back by what only steers lanes.
    lane boolean := a.name IS NULL OR is_lane(a.runtime);
    obstacles obstacle[] := '{}';
    reason text;
BEGIN
    IF a.name IS NOT NULL THEN
        reason := unfit_reason(a, b, c);
    ELSIF NOT c.any_agent THEN
        obstacles := obstacles || ('no_assignee', 'It has no assignee.')::obstacle;
    END IF;
    IF reason IS NOT NULL THEN
        obstacles := obstacles || (CASE WHEN a.disabled THEN 'agent_disabled' ELSE 'agent_unfit' END, reason || '.')::obstacle;
    END IF;
    IF c.repo IS NOT NULL AND c.repo <> ALL (coalesce(available, '{}')) AND needs_repo(c) AND is_registered(c.repo) THEN
        obstacles := obstacles || coalesce(repo_wait(c.repo), ('repo_absent',
            format('Only a lane that has the repo %s can run it, and %s has none that does.', c.repo,
                coalesce(a.name, 'the board')))::obstacle);
    END IF;
    IF lane AND b.paused THEN
        obstacles := obstacles || ('board_paused', format('The board %s is paused.', b.slug))::obstacle;
    END IF;
    IF lane AND is_paused(a) THEN
        obstacles := obstacles || ('agent_paused', format('%s is paused%s.%s', a.name,
            CASE WHEN NOT a.paused THEN ' until ' || utc(a.paused_until) END, ' ' || a.pause_reason))::obstacle;
    END IF;
    IF lane AND any_cap THEN
        reason := cap_reason(a.name, c.project_slug, b.slug);
        IF reason IS NOT NULL THEN
            obstacles := obstacles || ('cap', reason)::obstacle;
        END IF;
    END IF;
    IF a.max_runs IS NOT NULL AND is_full(a, agent_starts) THEN
        obstacles := obstacles || ('agent_limit', format('%s is at its limit of %s runs at once.', a.name, a.max_runs))::obstacle;
    END IF;
    IF running.wip_limit IS NOT NULL AND column_full_reason(running, board_starts) IS NOT NULL THEN
        obstacles := obstacles
            || ('column_limit', format('It cannot start: %s.', column_full_reason(running, board_starts)))::obstacle;
    END IF;
    IF lane AND c.id IS NOT NULL AND NOT is_auto_dispatched(c.auto_dispatch, b.auto_dispatch) THEN
        obstacles := obstacles || ('manual', 'Auto-dispatch is off, so it starts only when claimed by its id.')::obstacle;
    END IF;
    IF lane AND (c.started_at IS NOT NULL OR c.goal IS NOT NULL) AND budget_spent_reason(c) IS NOT NULL THEN
        obstacles := obstacles || ('budget', budget_spent_reason(c))::obstacle;
    END IF;
    RETURN obstacles;
END $$;

CREATE OR REPLACE FUNCTION card_obstacles(a org_agents, c cards) RETURNS SETOF obstacle
LANGUAGE sql STABLE AS $$
    SELECT * FROM unnest(start_obstacles(a, board_of(c), entry_column(c.board_slug, 'running'), c,
        available => CASE WHEN c.repo IS NOT NULL THEN available_repos(a) END))
$$;

-- SKIP LOCKED alone enforces no limit. So a claim locks each limited agent and column, and holds the lock until it commits.
CREATE OR REPLACE FUNCTION lock_limits(agents org_agents[], columns board_columns[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM take_lock('runs ' || limited.id)
    FROM (SELECT a.id FROM unnest(agents) a WHERE a.max_runs IS NOT NULL ORDER BY a.id) limited;
    PERFORM reserve_room(limited.k) FROM (SELECT k FROM unnest(columns) k WHERE k.wip_limit IS NOT NULL ORDER BY k.board_slug) limited;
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

-- For whom a claim by id is, if it names no agent.
CREATE OR REPLACE FUNCTION default_taker(who caller, c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN c.assignee IS NULL OR is_open_to_any_agent(c) THEN who.name ELSE c.assignee END
$$;

-- The checks of a claim by id, on a locked card. A move by hand names no column here, since a person may force that.
CREATE OR REPLACE FUNCTION require_claimable(who caller, c cards, a org_agents, running board_columns, available text[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    o obstacle;
BEGIN
    -- The status first: whoever loses a race for an unassigned card finds it another's.
    IF c.status <> 'ready' THEN
        PERFORM refuse('CONFLICT', format('%s is %s; only a ready card can be claimed', c.id, c.status));
    END IF;
    PERFORM require_claiming_for(who, a);
    IF c.assignee <> a.name AND NOT is_open_to_any_agent(c) THEN
        PERFORM refuse('FORBIDDEN', format('%s is assigned to %s, not to %s', c.id, c.assignee, a.name));
    END IF;
    PERFORM lock_limits(ARRAY[a], ARRAY[running]);
    FOREACH o IN ARRAY start_obstacles(a, board_of(c), running, c, available => available) LOOP
        CONTINUE WHEN o.kind = 'manual';
        IF o.kind = 'repo_absent' THEN
            o.text := format('Its work is checked and landed in the repo %s, so only a claim that has that repo takes it. '
                'Run its agent with `board up`, and list the repo in board.yaml.', c.repo);
        END IF;
        PERFORM refuse(CASE WHEN o.kind IN ('agent_disabled', 'agent_unfit') THEN 'FORBIDDEN' ELSE 'CONFLICT' END,
            format('%s cannot be claimed now. %s', c.id, o.text));
    END LOOP;
END $$;

-- The run to open on a card, for the agent set as its assignee, whose runtime is always the caller's.
-- A lease of 0 never ends, and a null one is the agent's, else the board's, else the server's.
CREATE OR REPLACE FUNCTION planned_run(who caller, c cards, q claim_request) RETURNS run_start
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (c.id, c.board_slug, c.assignee, who.runtime, who.name, q.host, q.lease_seconds, q.breaker IS TRUE, q.is_strict IS TRUE,
        c.repo IS NOT NULL AND is_gated(c))::run_start;
END $$;

-- Opens its planned_run on each of these locked cards.
CREATE OR REPLACE FUNCTION start_runs(starting cards[], starts run_start[], payload jsonb, OUT started cards[], OUT runs card_runs[])
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    changes status_change[];
    opened card_runs;
BEGIN
    WITH woken AS (
        DELETE FROM org_wakeups w USING unnest(starts) n WHERE w.card_id = n.card_id AND (w.agent = n.agent OR w.reason = 'task')
        RETURNING w.card_id, w.agent, w.reason
    ), inserted AS (
        INSERT INTO card_runs AS r (
            card_id, agent, runtime, claimed_by, host, wakeup, lease_seconds, lease_until, breaker, is_strict, gated, last_comment_id)
        SELECT n.card_id, n.agent, n.runtime, n.claimed_by, n.host,
            (SELECT w.reason FROM woken w WHERE w.card_id = n.card_id AND w.agent = n.agent),
            lease.seconds, now() + make_interval(secs => lease.seconds), n.breaker, n.is_strict, n.gated,
            coalesce((SELECT m.id FROM card_comments m WHERE m.card_id = n.card_id ORDER BY m.id DESC LIMIT 1), 0)
        FROM unnest(starts) n, LATERAL (
            SELECT nullif(coalesce(n.lease_seconds, 60 * coalesce(
                (SELECT a.lease_minutes FROM org_agents a WHERE a.name = n.agent),
                (SELECT b.lease_minutes FROM boards b WHERE b.slug = n.board),
                (SELECT s.lease_minutes FROM settings s))), 0) OFFSET 0
        ) lease (seconds)
        RETURNING r
    )
    SELECT array_agg(o.r) INTO runs FROM inserted o;
    FOR i IN 1 .. cardinality(starting) LOOP
        opened := runs[i];
        changes[i] := (starting[i], 'running', opened.claimed_by, 'claimed',
            payload || jsonb_build_object('run', opened.id, 'agent', opened.agent))::status_change;
    END LOOP;
    started := set_statuses(changes);
END $$;
