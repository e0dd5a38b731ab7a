-- The one place where a card's status changes, and what follows from it.
--
-- These functions take a locked card whose state fields the caller may have changed, and write it once.

-- A goal whose plan is approved never runs again, and waits in todo for its cards.
CREATE OR REPLACE FUNCTION settled_status(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN c.planned_at IS NOT NULL OR is_waiting(c) THEN 'todo'
        WHEN c.scheduled_for > now() THEN 'scheduled' ELSE 'ready' END
$$;

-- Whether the board should move the card, now that its dependencies or its time have changed.
CREATE OR REPLACE FUNCTION is_unsettled(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.status IN ('todo', 'ready') OR c.status = 'scheduled' AND c.scheduled_for IS NOT NULL THEN
        RETURN settled_status(c) <> c.status;
    END IF;
    RETURN is_blocked_on_dependencies(c) AND NOT is_waiting(c);
END $$;

-- The event by which a card last came into a status.
CREATE OR REPLACE FUNCTION last_move(card text, status text) RETURNS card_events
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT e FROM card_events e WHERE e.card_id BETWEEN card AND card AND e.payload ->> 'to' = status
        ORDER BY e.card_id DESC, e.id DESC LIMIT 1);
END $$;

-- Writes cards in their new statuses with their events, and returns them in the same order.
CREATE OR REPLACE FUNCTION write_statuses(changes status_change[]) RETURNS cards[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    written cards[];
BEGIN
    WITH moved AS (
        UPDATE cards s SET
            status = w.status,
            column_name = CASE WHEN (w.card).column_name IS NOT NULL
                AND (column_of(w.card)).status = w.status THEN (w.card).column_name END,
            status_at = CASE w.status WHEN s.status THEN s.status_at ELSE now() END,
            stall_reported = s.stall_reported AND w.status = s.status,
            block_kind = CASE w.status WHEN 'blocked' THEN (w.card).block_kind END,
            block_reason = CASE w.status WHEN 'blocked' THEN (w.card).block_reason END,
            block_cause = CASE w.status WHEN 'blocked' THEN (w.card).block_cause END,
            started_at = coalesce((w.card).started_at, CASE w.status WHEN 'running' THEN now() END),
            completed_at = CASE w.status WHEN 'done' THEN coalesce(s.completed_at, clock_timestamp())
                WHEN 'archived' THEN s.completed_at END,
            changed_nothing = CASE WHEN w.status IN ('review', 'done', 'archived') THEN (w.card).changed_nothing END,
            assignee = (w.card).assignee, result = (w.card).result, scheduled_for = (w.card).scheduled_for,
            approved_at = (w.card).approved_at, failures = (w.card).failures, rounds = (w.card).rounds,
            budget_after = (w.card).budget_after, chain = (w.card).chain, chain_root = (w.card).chain_root,
            chain_depth = (w.card).chain_depth, version = s.version + 1, updated_at = now()
        FROM unnest(changes) WITH ORDINALITY w (card, status, actor, event, payload, place)
        WHERE s.id = (w.card).id
        RETURNING s AS card, w.place, s.board_slug, s.id, w.event, w.actor,
            jsonb_strip_nulls(CASE (w.card).status WHEN s.status THEN w.payload ELSE w.payload || jsonb_build_object(
                'from', (w.card).status, 'to', s.status, 'block_kind', s.block_kind, 'block_reason',
                clip(s.block_reason, 500)) END) AS payload
    ), events AS (
        INSERT INTO card_events (board_slug, card_id, kind, actor, payload)
        SELECT m.board_slug, m.id, m.event, m.actor, m.payload FROM moved m
    )
    SELECT array_agg(m.card ORDER BY m.place) INTO written FROM moved m;
    IF must_notify() THEN
        PERFORM pg_notify('board', notify_payload(c.board_slug, c.id)) FROM unnest(written) c;
    END IF;
    RETURN written;
END $$;

-- write_statuses, after which the wakeups, questions and cards around those follow.
CREATE OR REPLACE FUNCTION set_statuses(changes status_change[]) RETURNS cards[]
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    written cards[] := write_statuses(changes);
    was cards;
    c cards;
    closed text[];
    awaited text[];
    goals text[];
    reviews cards[] := '{}';
BEGIN
    FOR i IN 1 .. cardinality(changes) LOOP
        c := written[i];
        CONTINUE WHEN c.status = 'running' AND (changes[i]).card.status = 'ready';
        was := (changes[i]).card;
        IF c.goal IS NOT NULL THEN
            goals := goals || c.goal;
        END IF;
        IF c.status = 'ready' THEN
            PERFORM wake(c.assignee, 'task', c.id, NULL);
        ELSIF c.status IN ('done', 'archived') THEN
            closed := closed || c.id;
            IF c.kind = 'revert' AND c.status = 'done' AND was.completed_at IS NULL THEN
                PERFORM mark_reverted(c);
            END IF;
            IF c.kind = 'review' THEN
                reviews := reviews || c;
            END IF;
        END IF;
        IF (was.completed_at IS NULL) <> (c.completed_at IS NULL) OR 'review' IN (c.status, was.status) THEN
            awaited := awaited || c.id;
        END IF;
        IF was.status = 'review' AND c.status <> 'review' THEN
            UPDATE card_changes h SET state = 'returned', note = NULL, hold = NULL, hold_reason = NULL, updated_at = now()
            WHERE h.card_id = c.id AND (h.state = 'review' OR waits_to_land(h.state));
        ELSIF was.block_cause = 'base-fails' AND c.status <> 'blocked' THEN
            UPDATE card_changes h SET state = 'failed', hold = NULL, hold_reason = NULL, updated_at = now()
            WHERE h.card_id = c.id AND h.state = 'waiting';
        END IF;
        IF was.changed_nothing AND c.changed_nothing IS NULL THEN
            PERFORM withdraw_notice(c, 'changed-nothing', 'The card is open again.');
        END IF;
        IF was.block_cause = 'question' AND c.status <> 'blocked' THEN
            UPDATE card_attention a SET blocking = false WHERE a.card_id = c.id AND a.blocking;
        END IF;
    END LOOP;
    IF closed IS NOT NULL THEN
        DELETE FROM org_wakeups w WHERE w.card_id = ANY (closed) AND w.reason = 'task';
    END IF;
    IF awaited IS NOT NULL THEN
        PERFORM settle_dependents(awaited) WHERE EXISTS (SELECT FROM card_deps d WHERE d.depends_on = ANY (awaited));
    END IF;
    FOREACH c IN ARRAY reviews LOOP
        PERFORM conclude_review(subject_of(c));
    END LOOP;
    IF goals IS NOT NULL THEN
        PERFORM settle_goals(goals);
        RETURN ARRAY(SELECT CASE w.kind WHEN 'goal' THEN find_goal(w.id) ELSE w END FROM unnest(written) w);
    END IF;
    RETURN written;
END $$;

CREATE OR REPLACE FUNCTION set_status(c cards, status text, actor text, event text, payload jsonb DEFAULT '{}') RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT (set_statuses(ARRAY[(c, status, actor, event, payload)::status_change]))[1]
$$;

CREATE OR REPLACE FUNCTION settle(c cards, actor text, event text, payload jsonb DEFAULT '{}') RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT set_status(c, settled_status(c), actor, event, payload)
$$;

CREATE OR REPLACE FUNCTION resettle(c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN CASE WHEN is_unsettled(c) THEN settle(c, NULL, 'moved') ELSE c END;
END $$;

-- Two dependencies that finish together would each see the other open. So every dependent is locked first,
-- whatever its status, and only then looked at.
CREATE OR REPLACE FUNCTION settle_dependents(ids text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    waiters text[] := waiters_of(ids);
    waiter cards;
    changes status_change[] := '{}';
BEGIN
    PERFORM lock_cards(waiters);
    FOR waiter IN SELECT * FROM cards s WHERE s.id = ANY (waiters) ORDER BY s.id LOOP
        IF waiter.any_agent AND reviews_work_of(waiter, waiter.assignee) THEN
            waiter.assignee := NULL;
        END IF;
        IF waiter.kind = 'review' AND waiter.status IN ('running', 'review', 'done') AND (subject_of(waiter)).status = 'review' THEN
            PERFORM cancel_run(waiter, 'its subject came back for a new review');
            changes := changes || (waiter, settled_status(waiter), NULL, 'moved',
                '{"note": "Its subject came back for a new review."}')::status_change;
        ELSIF is_unsettled(waiter) THEN
            changes := changes || (waiter, settled_status(waiter), NULL, 'moved', '{}')::status_change;
        END IF;
    END LOOP;
    PERFORM set_statuses(changes) WHERE changes <> '{}';
END $$;

CREATE OR REPLACE FUNCTION hold_for_person(c cards, reason text, cause text DEFAULT 'board') RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    c := set_status(with_block(c, 'needs-owner', reason, cause), 'blocked', NULL, 'blocked');
    PERFORM tell_leaders(c, reason);
    RETURN c;
END $$;

-- Approves a locked card's work. The card is done, unless it has a change to land: then it stays in review, in the queue.
CREATE OR REPLACE FUNCTION accept(c cards, actor text, payload jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    outcome text;
BEGIN
    UPDATE card_changes h SET state = approved_state(c, p), updated_at = now(),
        note = CASE WHEN h.state = 'review' AND p.land <> 'none' THEN h.note END
    FROM repos p WHERE p.name = h.repo AND h.card_id = c.id AND h.state IN ('review', 'returned') RETURNING h.state INTO outcome;
    IF outcome IS DISTINCT FROM 'queued' THEN
        RETURN set_status(c, 'done', actor, 'moved', payload);
    ELSIF c.status <> 'review' THEN
        RETURN set_status(c, 'review', actor, 'queued', payload);
    END IF;
    -- This does not call set_status, which would start the card's reviews again.
    UPDATE cards s SET version = s.version + 1, updated_at = now() WHERE s.id = c.id RETURNING * INTO c;
    PERFORM emit(c.board_slug, c.id, 'queued', actor, payload);
    RETURN c;
END $$;

-- After one of its review cards was done, archived or unlinked: the subject is accepted when all that remain are done.
CREATE OR REPLACE FUNCTION conclude_review(subject cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    change card_changes;
    approved boolean;
    by_person boolean;
BEGIN
    SELECT * INTO subject FROM cards s WHERE s.id = subject.id AND s.status = 'review' FOR NO KEY UPDATE;
    change := change_of(subject.id);
    IF subject.id IS NULL OR waits_to_land(change.state) THEN
        RETURN;
    END IF;
    SELECT bool_and(s.status = 'done'), bool_or(a.runtime = 'human') INTO approved, by_person
    FROM reviews_of(subject.id) s LEFT JOIN org_agents a ON a.name = s.assignee;
    IF approved AND change.needs_person AND change.state = 'review' AND by_person IS NOT TRUE THEN
        PERFORM hold_for_person(subject,
            concat('Only bots have reviewed it, and a person must accept it or send it back.', ' ' || clip(change.note, 1000)),
            'unreviewed');
    ELSIF approved THEN
        PERFORM accept(subject, NULL, '{"note": "Every review passed."}');
    ELSIF approved IS NULL THEN
        PERFORM hold_for_person(subject, 'Its last review card is gone. A person must accept it or send it back.', 'unreviewed');
    END IF;
END $$;
