-- The one place where a card's status changes, and what follows from it.
--
-- These functions take a locked card whose state fields the caller may have changed, and write it once.

CREATE OR REPLACE FUNCTION statuses() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{triage,todo,scheduled,ready,running,review,blocked,done,archived}'::text[]
$$;

-- The dependencies that a card still waits for. One is met once it was completed, archived since or not; a review
-- card's subject is met as soon as it is in review.
CREATE OR REPLACE FUNCTION open_dependencies(card text, kind text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT u.* FROM card_deps d JOIN cards u ON u.id = d.depends_on
    WHERE d.card_id = card AND NOT d.waived AND u.completed_at IS NULL AND NOT ($2 = 'review' AND u.status = 'review')
$$;

CREATE OR REPLACE FUNCTION is_waiting(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM open_dependencies(c.id, c.kind));
END $$;

CREATE OR REPLACE FUNCTION settled_status(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN is_waiting(c) THEN 'todo' WHEN c.scheduled_for > now() THEN 'scheduled' ELSE 'ready' END
$$;

-- Writes the card in a status, records the event, and lets the cards around it follow.
CREATE OR REPLACE FUNCTION enter(c cards, status text, actor text, event text, payload jsonb DEFAULT '{}') RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    was text := c.status;
    was_completed boolean := c.completed_at IS NOT NULL;
BEGIN
    IF c.column_name IS NOT NULL AND (column_of(c)).status <> status THEN
        c.column_name := NULL;
    END IF;
    UPDATE cards s SET
        status = status, column_name = c.column_name,
        status_at = CASE WHEN status = was THEN s.status_at ELSE now() END,
        stall_reported = s.stall_reported AND status = was,
        block_kind = CASE WHEN status = 'blocked' THEN c.block_kind END,
        block_reason = CASE WHEN status = 'blocked' THEN c.block_reason END,
        started_at = CASE WHEN status = 'running' THEN coalesce(c.started_at, now()) ELSE c.started_at END,
        completed_at = CASE status WHEN 'done' THEN coalesce(s.completed_at, clock_timestamp())
            WHEN 'archived' THEN s.completed_at END,
        assignee = c.assignee, result = c.result, scheduled_for = c.scheduled_for, approved_at = c.approved_at,
        failures = c.failures, rounds = c.rounds, budget_after = c.budget_after,
        chain_root = c.chain_root, chain_depth = c.chain_depth,
        version = s.version + 1, updated_at = now()
    WHERE s.id = c.id RETURNING * INTO c;

    IF status <> was THEN
        payload := payload || jsonb_build_object('from', was, 'to', status,
            'block_kind', c.block_kind, 'block_reason', clip(c.block_reason, 500));
    END IF;
    PERFORM emit(c.board_slug, c.id, event, actor, payload);

    IF status = 'ready' THEN
        PERFORM wake(c.assignee, 'task', c.id, NULL);
    ELSIF status IN ('done', 'archived') THEN
        DELETE FROM org_wakeups w WHERE w.card_id = c.id AND w.reason = 'task';
    END IF;
    IF was_completed <> (c.completed_at IS NOT NULL) OR 'review' IN (status, was) THEN
        PERFORM settle_dependents(c);
    END IF;
    IF c.kind = 'review' AND status IN ('done', 'archived') THEN
        PERFORM conclude_review(subject_of(c));
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION settle(c cards, actor text, event text, payload jsonb DEFAULT '{}') RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT enter(c, settled_status(c), actor, event, payload)
$$;

-- Settles a card again after its dependencies or its time changed, if it is the board's to move.
CREATE OR REPLACE FUNCTION resettle(c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF (c.status IN ('todo', 'ready') OR c.status = 'scheduled' AND c.scheduled_for IS NOT NULL)
            AND settled_status(c) <> c.status
        OR c.block_kind IN ('dependency', 'review-changes') AND NOT is_waiting(c) AND NOT is_imported_block(c) THEN
        RETURN settle(c, NULL, 'moved');
    END IF;
    RETURN c;
END $$;

-- Two dependencies that finish together would each see the other open. So every dependent is locked first,
-- whatever its status, and only then looked at.
CREATE OR REPLACE FUNCTION settle_dependents(c cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    card text;
    waiter cards;
BEGIN
    FOR card IN SELECT d.card_id FROM card_deps d WHERE d.depends_on = c.id ORDER BY d.card_id LOOP
        SELECT * INTO waiter FROM cards s WHERE s.id = card FOR NO KEY UPDATE;
        IF c.status = 'review' AND waiter.kind = 'review' AND waiter.status IN ('running', 'review', 'done') THEN
            PERFORM cancel_run(waiter, 'its subject came back for a new review');
            PERFORM settle(waiter, NULL, 'moved', '{"note": "Its subject came back for a new review."}');
        ELSE
            PERFORM resettle(waiter);
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION block_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{dependency,needs-owner,missing-input,tool-error,budget,review-changes,other}'::text[]
$$;

-- Sets the fields of a block. A block that the board lifts needs something to wait for, or the card would spin.
CREATE OR REPLACE FUNCTION with_block(c cards, kind text, reason text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    c.block_kind := checked_word('block kind', coalesce(kind, 'other'), block_kinds());
    c.block_reason := reason;
    IF c.block_kind IN ('dependency', 'review-changes') AND NOT is_waiting(c) THEN
        PERFORM refuse('INVALID', format(
            'a block of kind %s needs an open dependency, and %s has none; link one first, or use another kind',
            c.block_kind, c.id));
    END IF;
    RETURN c;
END $$;
