-- Upkeep: expired leases, due cards and old rows. Every server runs these on timers, so none of them waits for a locked card.

-- A locked card as it stands once a lease that ran out, or a time that has come, is dealt with.
CREATE OR REPLACE FUNCTION apply_expiry(c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs := open_run(c.id);
    lost CONSTANT text := 'The lease ran out with no heartbeat.';
BEGIN
    IF r.lease_until < now() THEN
        PERFORM close_run(r, 'lost', NULL, lost, NULL);
        RETURN (set_statuses(ARRAY[failure_change(c, lost, false, NULL, 'reclaimed',
            jsonb_build_object('run', r.id, 'outcome', 'lost'))]))[1];
    END IF;
    RETURN resettle(c);
END $$;

-- Closes runs whose lease or minutes ran out, and settles cards whose time has come. Returns how many it changed.
-- Checking minutes reads the card of every open run, so a claim that finds nothing leaves that to the server.
CREATE OR REPLACE FUNCTION reclaim(check_minutes boolean DEFAULT true) RETURNS int
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    card text;
    c cards;
    changed int := 0;
BEGIN
    FOR card IN
        SELECT o.card_id FROM card_runs o
        WHERE o.finished_at IS NULL AND (o.lease_until < now() OR check_minutes AND o.runtime <> 'human' AND (
            SELECT s.contract -> 'budget' ? 'minutes' AND budget_spent_reason(s) IS NOT NULL FROM cards s WHERE s.id = o.card_id))
        ORDER BY o.card_id
    LOOP
        SELECT * INTO c FROM cards s WHERE s.id = card AND s.status = 'running' FOR NO KEY UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        IF (apply_expiry(c)).status <> 'running' THEN
            changed := changed + 1;
        ELSIF enforce_budget(c) IS NOT NULL THEN
            changed := changed + 1;
        END IF;
    END LOOP;

    FOR c IN
        SELECT * FROM cards s WHERE s.status = 'scheduled' AND s.scheduled_for <= now()
        ORDER BY s.scheduled_for LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        PERFORM settle(c, NULL, 'moved');
        changed := changed + 1;
    END LOOP;
    RETURN changed + excuse_tripped_runs();
END $$;

-- Archives what has been done for 30 days, reports each card whose agent stays away once, and drops what has
-- expired. Returns how many cards it touched; it takes a bounded number at a time, so call it until that is 0.
CREATE OR REPLACE FUNCTION sweep() RETURNS int
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    c cards;
    changed int := 0;
    old CONSTANT timestamptz := now() - interval '30 days';
BEGIN
    FOR c IN
        SELECT * FROM cards s
        WHERE s.board_slug = ANY (ARRAY(SELECT b.slug FROM boards b WHERE NOT b.paused))
            AND s.status = 'done' AND s.completed_at < old
            -- An approval stays until its subject is finished, and a card that was brought back gets its 30 days again.
            AND NOT (s.kind = 'review' AND coalesce((subject_of(s)).status NOT IN ('done', 'archived'), false))
            AND NOT EXISTS (
                SELECT FROM card_events e WHERE e.card_id = s.id AND e.at > old AND e.payload ->> 'from' = 'archived')
        LIMIT 500 FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        PERFORM set_status(c, 'archived', NULL, 'moved', '{"note": "Done for 30 days."}');
        changed := changed + 1;
    END LOOP;

    FOR c IN
        SELECT * FROM cards s
        WHERE s.assignee = ANY (ARRAY(SELECT a.name FROM org_agents a WHERE NOT is_paused(a) AND is_absent(a)))
            AND s.status = 'ready' AND NOT s.stall_reported AND s.status_at < now() - absence_limit()
            AND NOT in_list(s.board_slug, ARRAY(SELECT b.slug FROM boards b WHERE b.paused))
        LIMIT 500 FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        UPDATE cards s SET stall_reported = true WHERE s.id = c.id;
        PERFORM emit(c.board_slug, c.id, 'stalled', NULL, jsonb_build_object('assignee', c.assignee));
        changed := changed + 1;
    END LOOP;

    DELETE FROM idempotency i WHERE i.created_at < now() - interval '24 hours';
    DELETE FROM card_undos u WHERE u.card_id IN (
        SELECT s.card_id FROM card_undos s WHERE s.written_at < now() - interval '24 hours' FOR UPDATE SKIP LOCKED);
    DELETE FROM uploads u WHERE u.created_at < now() - interval '7 days';
    DELETE FROM transfer_parts p WHERE p.created_at < now() - interval '24 hours';
    DELETE FROM org_wakeups w WHERE w.id IN (
        SELECT s.id FROM org_wakeups s WHERE s.created_at < now() - interval '7 days' FOR UPDATE SKIP LOCKED);
    -- The newest stays, since the next cursor follows from it.
    DELETE FROM org_events e WHERE e.cursor < (
        SELECT coalesce((
            SELECT s.cursor FROM org_events s WHERE s.at > now() - interval '7 days' ORDER BY s.cursor LIMIT 1), max(l.cursor))
                FROM org_events l);
    DELETE FROM sessions s WHERE s.expires_at < now();
    DELETE FROM receivers r WHERE r.seen_at < old;
    DELETE FROM pauses p WHERE p.ends_at < now() - interval '1 year';
    -- Checking the token's age first saves reading the run of every recent token.
    DELETE FROM run_tokens k WHERE k.created_at < now() - interval '1 hour'
        AND (SELECT r.finished_at < now() - interval '1 hour' FROM card_runs r WHERE r.id = k.run_id);
    RETURN changed;
END $$;

CREATE OR REPLACE FUNCTION note_lanes() RETURNS int
LANGUAGE sql VOLATILE SET search_path FROM CURRENT AS $$
    UPDATE org_agents a SET has_lane = NOT a.has_lane
    WHERE a.id IN (
        SELECT s.id FROM org_agents s WHERE s.has_lane <> (is_lane(s.runtime) AND NOT is_absent(s)) FOR NO KEY UPDATE SKIP LOCKED);
    SELECT 0
$$;

CREATE OR REPLACE FUNCTION public.board_reclaim() RETURNS int
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM writer();
    PERFORM place_holdups();
    RETURN reclaim();
END $$;
COMMENT ON FUNCTION public.board_reclaim IS
    'Closes the runs whose lease or minutes ran out, and settles the cards whose time has come. Returns how many.';

CREATE OR REPLACE FUNCTION public.board_sweep() RETURNS int
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM writer();
    RETURN sweep();
END $$;
COMMENT ON FUNCTION public.board_sweep IS
    'Archives old cards, reports stalled ones, and drops what has expired. Call it until it returns 0.';
