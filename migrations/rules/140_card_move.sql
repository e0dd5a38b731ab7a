-- Moves by hand.

-- The status table: where this caller may ask to move this card. 'todo' and 'ready' both mean "settle".
CREATE OR REPLACE FUNCTION move_targets(who caller, c cards) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    manager boolean := manages(who, c);
    by_hand boolean := NOT is_lane(who.runtime) AND who.run_id IS NULL AND coalesce(c.assignee = who.name, true);
BEGIN
    RETURN ARRAY(
        SELECT target FROM unnest(statuses()) target
        WHERE EXISTS (
            SELECT FROM (VALUES
                ('{triage}'::text[],        '{todo,ready}'::text[],                  manager),
                ('{todo,scheduled,ready}',  '{triage,todo,scheduled,ready,blocked}', manager),
                ('{ready}',                 '{running}',                             by_hand),
                ('{running}',               '{todo,ready,blocked}',                  manager),
                ('{review,blocked,done}',   '{todo,ready}',                          who.is_person),
                ((statuses())[1:7],         '{done}',                                who.is_person),
                ((statuses())[1:8],         '{archived}',                            who.is_person OR is_unstarted_creation(who, c)),
                ('{archived}',              '{done}',                                who.is_person AND c.completed_at IS NOT NULL),
                ('{archived}',              '{triage}',                              who.is_person AND c.completed_at IS NULL)
            ) rule (sources, targets, allowed)
            WHERE rule.allowed AND c.status = ANY (rule.sources) AND target = ANY (rule.targets)));
END $$;

-- The moves worth offering: those that change the status, with a settle shown where it would land.
CREATE OR REPLACE FUNCTION open_moves(who caller, c cards) RETURNS TABLE (status text, force boolean)
LANGUAGE sql STABLE AS $$
    SELECT target, target = 'ready' AND lands <> 'ready' OR target = 'archived' AND c.status = 'running'
    FROM unnest(move_targets(who, c)) target, settled_status(c) lands
    WHERE target <> c.status AND NOT who.read_only AND CASE target
        WHEN 'todo' THEN lands NOT IN ('ready', c.status)
        WHEN 'ready' THEN lands = 'ready' OR who.is_person
        ELSE true END
$$;

CREATE OR REPLACE FUNCTION require_move(who caller, c cards, target text, force boolean) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    person caller := who;
BEGIN
    IF target <> ALL (move_targets(who, c)) THEN
        person.is_person := true;
        person.runtime := 'human';
        person.run_id := NULL;
        PERFORM refuse(CASE WHEN target = ANY (move_targets(person, c)) THEN 'FORBIDDEN' ELSE 'CONFLICT' END,
            format('%s is %s, and %s may not move it to %s; the moves open to %3$s are: %5$s%6$s',
                c.id, c.status, who.name, target, moves_in_words(who, c),
                CASE WHEN c.status = 'running' AND (c.assignee = who.name OR target = 'review')
                        THEN '. Its holder ends a run with finish or release'
                    WHEN c.status = 'ready' AND target = 'running' THEN '. Only its assignee starts it, and a lane by a claim'
                END));
    END IF;
    PERFORM require_person_to_force(who, force);
    IF c.status = 'running' AND target = 'archived' AND NOT force THEN
        PERFORM refuse('CONFLICT', format('%s is running; force the move to end its run and archive it', c.id));
    END IF;
END $$;

-- A person's lift is a fresh start, and an approval.
CREATE OR REPLACE FUNCTION lifted(c cards) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.block_kind = 'budget' OR budget_spent(c) IS NOT NULL THEN
        c.budget_after := (SELECT coalesce(max(r.id), 0) FROM card_runs r WHERE r.card_id = c.id);
    END IF;
    c.failures := 0;
    c.rounds := 0;
    c.chain_root := NULL;
    c.chain_depth := 0;
    c.approved_at := now();
    RETURN c;
END $$;

-- Lets a card go. With force it is ready at once: its open dependencies are waived and its time dropped.
CREATE OR REPLACE FUNCTION let_go(who caller, c cards, payload jsonb, force boolean) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    waived_count int;
BEGIN
    IF force THEN
        UPDATE card_deps d SET waived = true
        WHERE d.card_id = c.id AND d.depends_on IN (SELECT u.id FROM open_dependencies(c.id, c.kind) u);
        GET DIAGNOSTICS waived_count = ROW_COUNT;
        c.scheduled_for := NULL;
        payload := payload || jsonb_build_object('forced', true, 'waived', waived_count);
    END IF;
    CASE c.status
        WHEN 'review' THEN RETURN new_round(who, c, payload);
        WHEN 'blocked' THEN c := lifted(c);
        WHEN 'triage' THEN c.approved_at := now();
        WHEN 'done' THEN
            c.rounds := 0;
            c.failures := 0;
        ELSE NULL;
    END CASE;
    IF settled_status(c) = c.status AND payload ->> 'note' IS NULL THEN
        RETURN c;
    END IF;
    RETURN settle(c, who.name, 'moved', payload);
END $$;

-- Takes a status, a column, or both.
CREATE OR REPLACE FUNCTION public.board_card_move(
    card text, status text DEFAULT NULL, note text DEFAULT NULL, force boolean DEFAULT NULL, block_kind text DEFAULT NULL,
    scheduled_for timestamptz DEFAULT NULL, "column" text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key,
        jsonb_build_array('card_move', card, status, note, force, block_kind, scheduled_for, "column"));
    c cards;
    target board_columns;
    payload jsonb;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    status := checked_word('status', coalesce(status, CASE WHEN "column" IS NULL THEN '' END), statuses());
    note := optional_text('note', note, 8000);
    force := coalesce(force, false);
    c := lock_card(find_card(who, card));
    IF "column" IS NOT NULL THEN
        target := named_column(c, "column", status);
        status := target.status;
    END IF;
    IF block_kind IS NOT NULL AND status <> 'blocked' OR scheduled_for IS NOT NULL AND status <> 'scheduled' THEN
        PERFORM refuse('INVALID', 'a block kind goes only with a move to blocked, and a time only with one to scheduled');
    END IF;
    payload := jsonb_build_object('note', note, 'forced', nullif(force, false));
    IF target.status = c.status AND target.name <> (column_of(c)).name AND num_nonnulls(block_kind, scheduled_for) = 0 THEN
        RETURN remember(who, idempotency_key, shift_column(who, c, target, force, payload));
    END IF;
    PERFORM require_move(who, c, status, force);
    IF status = 'running' THEN
        PERFORM require_claimable(who, c, find_member('agent', who.name));
    END IF;
    target := landing_column(c, target, status, force);
    payload := payload || require_passage(who, c, target, force);
    c.column_name := CASE WHEN NOT target.entry THEN target.name END;

    -- A person who ends their own run leaves no process behind to fence off.
    IF c.status = 'running' AND c.assignee = who.name THEN
        PERFORM close_run(open_run(c.id), CASE status WHEN 'done' THEN 'done' ELSE 'cancelled' END, note, NULL, 'moved');
    ELSE
        PERFORM cancel_run(c, concat(who.name, ' moved the card to ', status, ': ' || note));
    END IF;
    CASE status
        WHEN 'todo', 'ready' THEN
            c := let_go(who, c, payload, force AND status = 'ready');
        WHEN 'running' THEN
            c := (start_run(who, c, find_member('agent', who.name), NULL, NULL, payload)).card;
        WHEN 'blocked' THEN
            c := enter(with_block(c, block_kind, note), status, who.name, 'blocked', payload);
        WHEN 'scheduled' THEN
            c.scheduled_for := checked_time('the scheduled time', scheduled_for);
            c := resettle(enter(c, status, who.name, 'moved', payload || jsonb_build_object('scheduled_for', scheduled_for)));
        ELSE
            c.result := CASE WHEN status = 'done' AND c.completed_at IS NULL THEN coalesce(note, c.result) ELSE c.result END;
            c := enter(c, status, who.name, 'moved', payload);
    END CASE;
    RETURN remember(who, idempotency_key, c);
END $$;
