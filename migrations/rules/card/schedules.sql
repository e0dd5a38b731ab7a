-- Recurring cards. A server works out the times from the cron expression, and these rules use each time once.

CREATE OR REPLACE FUNCTION lock_schedule(who caller, schedule bigint) RETURNS schedules
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    s schedules;
BEGIN
    SELECT * INTO s FROM schedules t WHERE t.id = schedule AND in_list(t.board_slug, boards_seen(who.role, who.team_slug)) FOR UPDATE;
    PERFORM refuse('NOT_FOUND', format('there is no recurring card %s', schedule), 'schedule') WHERE s.id IS NULL;
    PERFORM refuse('FORBIDDEN', format('only a person, or %s who set it up, may change this recurring card', s.created_by))
    WHERE NOT who.is_person AND (who.name <> s.created_by OR who.run_id IS NOT NULL);
    RETURN s;
END $$;

-- The arguments of board_card_create for a schedule's cards.
CREATE OR REPLACE FUNCTION schedule_card(s schedules) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT s.card || jsonb_strip_nulls(jsonb_build_object('board', s.board_slug, 'title', s.title,
        'assignee', s.assignee, 'project', s.project_slug,
        'feature', CASE WHEN s.project_slug IS NOT NULL THEN s.feature_slug END))
$$;

-- A recurring card is the same each time, so it takes nothing from a run that whoever set it up may have open.
CREATE OR REPLACE FUNCTION create_scheduled_card(who caller, card jsonb) RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT card_create(who, '{"board_slug": "main", "project_slug": "", "repo": "", "goal": ""}'
            || (SELECT coalesce(jsonb_object_agg(column_for(f.key), f.value), '{}') FROM jsonb_each(card) f WHERE f.value <> 'null'),
        labels => ARRAY(SELECT jsonb_array_elements_text(checked_list('card.labels', card -> 'labels'))))
$$;

-- Sets the card that a schedule makes, with the caller as its creator. The card is created once and rolled back, so that
-- a mistake is refused now and not when the schedule runs.
CREATE OR REPLACE FUNCTION with_card(who caller, s schedules, card jsonb) RETURNS schedules
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    card := coalesce(card, '{}');
    PERFORM refuse_value('card', 'recurs, so it takes no dependencies, parent or time') WHERE card ?| '{deps,parent,scheduled_for}';
    card := checked_object('card', card, card_arguments() || '{board,labels,flow,ext,idempotency_key}') - 'idempotency_key';
    BEGIN
        c := create_scheduled_card(who, card || jsonb_build_object('title', card -> 'title'));
        RAISE SQLSTATE 'KD001';
    EXCEPTION WHEN SQLSTATE 'KD001' THEN
        RETURN jsonb_populate_record(s,
            jsonb_build_object('board_slug', c.board_slug, 'title', c.title, 'assignee', c.assignee, 'created_by', who.name,
            'project_slug', c.project_slug, 'feature_slug', c.feature_slug, 'card',
            card - '{board,title,assignee,project,feature}'::text[]
                || CASE WHEN c.any_agent THEN '{"assignee": "any"}' ELSE '{}' END::jsonb));
    END;
END $$;

CREATE OR REPLACE FUNCTION schedule_create(who caller, cron text, card jsonb, time_zone text DEFAULT NULL) RETURNS schedules
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    most CONSTANT int := 1000;
    s schedules;
BEGIN
    -- A recurring card would go on after the run, and escape the limit on chains.
    PERFORM refuse('FORBIDDEN', 'a run may not set up a recurring card; ask a person') WHERE who.run_id IS NOT NULL;
    PERFORM refuse('CONFLICT', format('%s has set up %s recurring cards, which is the limit', who.name, most))
    WHERE most <= (SELECT count(*) FROM schedules t WHERE t.created_by = who.name);
    s := with_card(who, s, card);
    INSERT INTO schedules (cron, time_zone, board_slug, title, assignee, project_slug, feature_slug, card, created_by)
    VALUES (required_text('cron', btrim(cron), 200), checked_zone(time_zone), s.board_slug, s.title,
        s.assignee, s.project_slug, s.feature_slug, s.card, s.created_by)
    RETURNING * INTO s;
    RETURN s;
END $$;
SELECT add_write('schedule_create',
    'Sets up a recurring card. "card" is an object of the arguments of board_card_create. A server reads the cron expression.');

CREATE OR REPLACE FUNCTION schedule_update(
    who caller, schedule bigint, cron text DEFAULT NULL, time_zone text DEFAULT NULL, paused boolean DEFAULT NULL,
    card jsonb DEFAULT NULL
) RETURNS schedules
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    was schedules := lock_schedule(who, schedule);
    s schedules := CASE WHEN card IS NULL THEN was ELSE with_card(who, was, card) END;
BEGIN
    s.cron := required_text('cron', btrim(coalesce(cron, s.cron)), 200);
    s.time_zone := checked_zone(coalesce(time_zone, s.time_zone));
    s.paused := coalesce(paused, s.paused);
    -- The times that passed meanwhile are not made up for.
    IF (s.cron, s.time_zone, s.paused) <> (was.cron, was.time_zone, was.paused) THEN
        s.used_until := greatest(now(), s.used_until);
        s.next_at := NULL;
    END IF;
    UPDATE schedules t SET cron = s.cron, time_zone = s.time_zone, paused = s.paused, used_until = s.used_until, next_at = s.next_at,
        board_slug = s.board_slug, title = s.title, assignee = s.assignee, project_slug = s.project_slug,
        feature_slug = s.feature_slug,
        card = s.card, created_by = s.created_by, problem = CASE WHEN s IS NOT DISTINCT FROM was THEN t.problem END
    WHERE t.id = s.id RETURNING * INTO s;
    RETURN s;
END $$;
SELECT add_write('schedule_update', 'Changes, pauses or resumes a recurring card.');

CREATE OR REPLACE FUNCTION schedule_delete(who caller, schedule bigint) RETURNS schedules
LANGUAGE sql VOLATILE AS $$
    DELETE FROM schedules t WHERE t.id = (SELECT (lock_schedule(who, schedule)).id) RETURNING *
$$;
SELECT add_write('schedule_delete', 'Ends a recurring card. The cards that it made stay.');

CREATE OR REPLACE FUNCTION last_is_open(s schedules) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM cards c WHERE c.id = s.last_card_id AND c.status NOT IN ('done', 'archived'))
$$;

-- Makes a locked schedule's card, as whoever set it up and with the rights that they have now.
CREATE OR REPLACE FUNCTION create_recurring_card(s schedules) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    setter caller := caller_named(s.created_by);
    c cards;
BEGIN
    PERFORM refuse('FORBIDDEN', format('%s, who set it up, is disabled', s.created_by)) WHERE setter.name IS NULL;
    c := create_scheduled_card(setter, schedule_card(s));
    UPDATE schedules t SET last_card_id = c.id, problem = NULL WHERE t.id = s.id;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION schedule_run(who caller, schedule bigint) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    s schedules := lock_schedule(who, schedule);
BEGIN
    PERFORM refuse('CONFLICT', format('its last card, %s, is still open', s.last_card_id)) WHERE last_is_open(s);
    RETURN create_recurring_card(s);
END $$;
SELECT add_write('schedule_run', 'Makes a recurring card''s next card now.');

-- For a server: the schedules whose time has come, or has yet to be worked out. Each then needs the first time after "after".
CREATE OR REPLACE FUNCTION due_schedules()
RETURNS TABLE (id bigint, cron text, time_zone text, used_until timestamptz, after timestamptz)
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT s.id, s.cron, s.time_zone, s.used_until, CASE WHEN s.next_at IS NULL THEN s.used_until ELSE now() END
    FROM schedules s WHERE NOT s.paused AND coalesce(s.next_at <= now(), true) ORDER BY s.next_at, s.id
$$;

-- Stores the next time that a server worked out, unless another server already has. However many times have passed,
-- they make one card.
-- "trouble" says why the server cannot read the expression.
CREATE OR REPLACE FUNCTION advance_schedule(schedule bigint, used_until timestamptz, after timestamptz,
    next_at timestamptz, trouble text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT SET lock_timeout = '3s' AS $$
#variable_conflict use_variable
DECLARE
    s schedules;
BEGIN
    SELECT * INTO s FROM schedules t
    WHERE t.id = schedule AND t.used_until = used_until AND NOT t.paused AND coalesce(t.next_at <= after, after = t.used_until)
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE schedules t SET used_until = after, next_at = next_at, paused = trouble IS NOT NULL, problem = coalesce(trouble, t.problem)
    WHERE t.id = s.id;
    BEGIN
        PERFORM create_recurring_card(s) WHERE s.next_at IS NOT NULL AND NOT last_is_open(s);
    EXCEPTION WHEN SQLSTATE 'KB000' OR data_exception THEN
        UPDATE schedules t SET problem = SQLERRM WHERE t.id = s.id;
    END;
    RETURN true;
END $$;

CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON schedules FOR EACH ROW EXECUTE FUNCTION announce_change('schedule');
