-- Moves by hand, which may start or end a run.

-- When a person unblocks a card, that approves it and resets its counts.
CREATE OR REPLACE FUNCTION with_fresh_start(c cards) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.block_kind = 'budget' OR budget_spent_reason(c) IS NOT NULL THEN
        c.budget_after := (SELECT coalesce(max(r.id), 0) FROM budgeted_runs(c.id) r);
    END IF;
    c.failures := 0;
    c.rounds := 0;
    c.chain := NULL;
    c.chain_root := NULL;
    c.chain_depth := 0;
    c.approved_at := now();
    RETURN c;
END $$;

-- Moves a card to todo, scheduled or ready, whichever applies. With force it is ready at once: its open dependencies
-- are waived and its time dropped.
CREATE OR REPLACE FUNCTION settle_by_hand(who caller, c cards, payload jsonb, force boolean) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    waived_count int;
BEGIN
    IF (takeover_of(c)).card_id IS NOT NULL THEN
        RETURN request_hand_back(who, c, payload ->> 'note');
    END IF;
    IF force THEN
        UPDATE card_deps d SET waived = true
        WHERE d.card_id = c.id AND d.depends_on IN (SELECT u.id FROM open_dependencies(c.id, c.kind) u);
        GET DIAGNOSTICS waived_count = ROW_COUNT;
        c.scheduled_for := NULL;
        payload := payload || jsonb_build_object('forced', true, 'waived', waived_count);
    END IF;
    CASE c.status
        WHEN 'review' THEN RETURN new_round(who, c, payload);
        WHEN 'blocked' THEN
            -- A goal's new budget counts only later runs, so those that the last one has yet to stop begin again.
            PERFORM enforce_budget(s) FROM goal_cards(c.id) s WHERE s.status = 'running';
            c := with_fresh_start(c);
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

-- Moves a locked card to another column of its status. Its run, block and time stay as they are.
CREATE OR REPLACE FUNCTION shift_column(who caller, c cards, target board_columns, force boolean, payload jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM require_assignee_or_editor(who, c, 'move');
    PERFORM require_person_to_force(who, force);
    payload := payload || require_flow_and_room(who, c, target, force)
        || jsonb_build_object('from_column', (column_of(c)).name, 'to_column', target.name);
    UPDATE cards s SET column_name = CASE WHEN NOT target.entry THEN target.name END, version = s.version + 1, updated_at = now()
    WHERE s.id = c.id RETURNING * INTO c;
    PERFORM emit(c.board_slug, c.id, 'moved', who.name, payload);
    RETURN c;
END $$;

-- Moves a locked card to a status, a column, or both. The cause is for a block.
CREATE OR REPLACE FUNCTION move_card(
    who caller, c cards, status text, note text, force boolean, block_kind text, scheduled_for timestamptz, "column" text, cause text
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    target board_columns;
    payload jsonb := jsonb_build_object('note', note, 'forced', nullif(force, false));
    no_lease claim_request;
    review cards;
    was cards := c;
BEGIN
    IF "column" IS NOT NULL THEN
        target := named_column(c, "column", status);
        status := target.status;
    END IF;
    IF block_kind IS NOT NULL AND status <> 'blocked' OR scheduled_for IS NOT NULL AND status <> 'scheduled' THEN
        PERFORM refuse('INVALID', 'a block kind goes only with a move to blocked, and a time only with one to scheduled',
            CASE WHEN block_kind IS NULL THEN 'scheduled_for' ELSE 'block_kind' END);
    END IF;
    IF target.status = c.status AND target.name <> (column_of(c)).name AND num_nonnulls(block_kind, scheduled_for) = 0 THEN
        RETURN shift_column(who, c, target, force, payload);
    END IF;

    PERFORM require_move(who, c, status, force);
    PERFORM require_not_landing(c) WHERE NOT force;
    IF status IN ('done', 'archived') AND c.block_cause IN ('taken', 'returning', 'unchecked') THEN
        payload := payload || jsonb_build_object('summary', checkout_notice(c));
    END IF;
    -- A reviewer who moves the card to done finishes only their own review. It takes force to skip the other reviews.
    IF c.status = 'review' AND status = 'done' AND NOT force THEN
        review := own_review(who, c);
        IF review.id IS NOT NULL THEN
            PERFORM move_card(who, lock_card(review), 'done', note, false, NULL, NULL, NULL, cause);
            RETURN lock_card(c);
        END IF;
    ELSIF status = 'running' THEN
        PERFORM require_claimable(who, c, find_member('agent', who.name), NULL);
    END IF;
    IF status = 'done' AND NOT force THEN
        PERFORM refuse('CONFLICT', format('%s cannot be done: %s', c.id, unlanded_reason(c)), 'force')
        WHERE unlanded_reason(c) IS NOT NULL;
        IF awaits_approval(c) THEN
            c := accept(c, who.name, payload);
            PERFORM close_reviews(who, c);
            RETURN c;
        END IF;
    ELSIF status = 'done' AND c.completed_at IS NULL THEN
        UPDATE card_changes h SET state = 'kept', hold = NULL, hold_reason = NULL, updated_at = now(),
            note = format('%s forced the card to done, so this did not land.', who.name)
        WHERE h.card_id = c.id AND h.state NOT IN ('landed', 'kept');
    END IF;
    target := landing_column(c, target, status, force);
    payload := payload || require_flow_and_room(who, c, target, force);
    c.column_name := CASE WHEN NOT target.entry THEN target.name END;

    -- A person's own run has no worker process, so it is closed as reported and not as taken away.
    IF c.status = 'running' AND c.assignee = who.name THEN
        PERFORM close_run(open_run(c.id), CASE status WHEN 'done' THEN 'done' ELSE 'cancelled' END, note, NULL, 'moved');
    ELSE
        PERFORM cancel_run(c, concat(who.name, ' moved the card to ', status, ': ' || note));
    END IF;
    CASE status
        WHEN 'todo', 'ready' THEN
            RETURN settle_by_hand(who, c, payload, force AND status = 'ready');
        WHEN 'running' THEN
            c.assignee := who.name;
            no_lease.lease_seconds := 0;
            RETURN (start_runs(ARRAY[c], ARRAY[planned_run(who, c, no_lease)], payload)).started[1];
        WHEN 'blocked' THEN
            RETURN set_status(with_block(c, block_kind, note, cause), status, who.name, 'blocked', payload);
        WHEN 'scheduled' THEN
            c.scheduled_for := checked_time('scheduled_for: the scheduled time', scheduled_for);
            RETURN resettle(set_status(c, status, who.name, 'moved', payload || jsonb_build_object('scheduled_for', scheduled_for)));
        ELSE
            c.result := CASE WHEN status = 'done' AND c.completed_at IS NULL THEN coalesce(note, c.result) ELSE c.result END;
            c := set_status(c, status, who.name, 'moved', payload);
            IF status = 'archived' AND c.completed_at IS NULL OR was.status = 'review'
                OR was.block_cause IN ('unreviewed', 'rejected') THEN
                PERFORM close_reviews(who, c);
            ELSIF was.status = 'archived' THEN
                PERFORM reopen_reviews(c);
            END IF;
            RETURN c;
    END CASE;
END $$;

-- Whether a card is already where a move would take it.
CREATE OR REPLACE FUNCTION is_placed(c cards, status text, "column" text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(c.status = status, true) AND ("column" IS NULL OR column_key("column") = column_key((column_of(c)).name))
$$;

CREATE OR REPLACE FUNCTION card_move(
    who caller, card text, status text DEFAULT NULL, note text DEFAULT NULL, force boolean DEFAULT NULL,
    block_kind text DEFAULT NULL, scheduled_for timestamptz DEFAULT NULL, "column" text DEFAULT NULL,
    expected_version int DEFAULT NULL, before text DEFAULT NULL, after text DEFAULT NULL, via text[] DEFAULT NULL,
    head text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    ordering boolean := num_nonnulls(before, after) > 0;
    cause text := CASE WHEN who.is_person THEN 'person' ELSE 'manager' END;
    c cards;
    step text;
BEGIN
    PERFORM checked_range('via: the number of statuses', cardinality(via), 0, 3);
    status := checked_word('status', coalesce(status, CASE WHEN "column" IS NULL AND NOT ordering THEN '' END), statuses());
    note := optional_text('note', note, 8000);
    c := lock_card_to_move(find_card(who, card));
    PERFORM require_head(c, head);
    PERFORM require_card_version(c.id, c.version, expected_version);
    FOREACH step IN ARRAY coalesce(via, '{}') LOOP
        c := move_card(who, c, checked_word('via', coalesce(step, ''), statuses()), NULL, false, NULL, NULL, NULL, cause);
    END LOOP;
    IF NOT (ordering AND is_placed(c, status, "column")) THEN
        c := move_card(who, c, status, note, coalesce(force, false), block_kind, scheduled_for, "column", cause);
    END IF;
    RETURN CASE WHEN ordering THEN card_reorder(who, c.id, before, after) ELSE c END;
END $$;
SELECT add_write('card_move', 'Changes a card''s status or column.', undoable => 'ARRAY[card]');

-- Completes or blocks a card for a caller who need not know which verb applies: a finish if it holds the run, or gives
-- what only a run takes, and otherwise the move that is open to it.
CREATE OR REPLACE FUNCTION card_conclude(
    who caller, fields jsonb, card text, outcome text, result text DEFAULT NULL, verification jsonb DEFAULT NULL,
    run bigint DEFAULT NULL, block_kind text DEFAULT NULL, metadata jsonb DEFAULT NULL, reviewer text DEFAULT NULL,
    fatal boolean DEFAULT NULL, tokens bigint DEFAULT NULL, turns int DEFAULT NULL, cost_usd double precision DEFAULT NULL,
    lane_run_id text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    target text := checked_word('outcome', coalesce(outcome, ''), '{done,blocked}');
    c cards := lock_card_to_move(find_card(who, card));
BEGIN
    IF num_nonnulls(run, reviewer, verification, metadata) = 0 AND NOT who.run_closed AND NOT may_finish(who, c)
        AND EXISTS (SELECT FROM column_moves(who, c) m WHERE m.status = target)
    THEN
        RETURN card_move(who, c.id, target, result, block_kind => block_kind);
    END IF;
    RETURN (finish_runs(who, ARRAY[jsonb_populate_record(NULL::run_report, fields)]))[1];
END $$;
SELECT add_write('card_conclude', 'Completes or blocks a card: by a finish if the caller holds its run, and otherwise by a move.',
    reporting => true);
