-- Changing what a card says, and who has it.

-- Checks and writes the chosen fields of a locked card. An edit that changes nothing records nothing.
CREATE OR REPLACE FUNCTION save_card(who caller, c cards, was cards, event text, payload jsonb DEFAULT '{}')
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    fields text[];
BEGIN
    c := checked_card(c, was);
    fields := changed_fields(was, c);
    IF fields = '{}' THEN
        RETURN c;
    END IF;
    IF fields && '{assignee,needs,repo,work_type}' THEN
        PERFORM require_fit(c);
    END IF;
    IF 'kind' = ANY (fields) AND 'review' IN (c.kind, was.kind) AND EXISTS (SELECT FROM card_deps d WHERE d.card_id = c.id)
    THEN
        PERFORM refuse('CONFLICT', format('the kind of %s cannot change to or from review while it has a dependency; '
            'unlink it first', c.id));
    END IF;
    UPDATE cards s SET
        title = c.title, body = c.body, contract = c.contract, priority = c.priority, position = c.position,
        assignee = c.assignee, project_slug = c.project_slug, feature_slug = c.feature_slug, kind = c.kind,
        work_type = c.work_type, needs = c.needs, repo = c.repo, ship_now = c.ship_now, flow = c.flow, ext = c.ext,
        model = c.model, scheduled_for = c.scheduled_for, failure_limit = c.failure_limit, auto_dispatch = c.auto_dispatch,
        stall_reported = s.stall_reported AND 'assignee' <> ALL (fields), version = s.version + 1, updated_at = now()
    WHERE s.id = c.id RETURNING * INTO c;
    PERFORM emit(c.board_slug, c.id, event, who.name, payload || jsonb_build_object('fields', fields));
    RETURN c;
END $$;

-- A different project drops the feature, unless one is given with it.
CREATE OR REPLACE FUNCTION with_project(c cards, project text, feature text) RETURNS cards
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF lower(project) <> c.project_slug THEN
        c.feature_slug := NULL;
    END IF;
    c.project_slug := coalesce(project, c.project_slug);
    c.feature_slug := coalesce(feature, c.feature_slug);
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_update(
    card text, title text DEFAULT NULL, body text DEFAULT NULL, priority int DEFAULT NULL, contract jsonb DEFAULT NULL,
    kind text DEFAULT NULL, work text DEFAULT NULL, needs text DEFAULT NULL, repo text DEFAULT NULL,
    project text DEFAULT NULL, feature text DEFAULT NULL, scheduled_for timestamptz DEFAULT NULL,
    failure_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL, clear text[] DEFAULT NULL,
    expected_version int DEFAULT NULL, idempotency_key text DEFAULT NULL, model text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    fields jsonb := jsonb_strip_nulls(jsonb_build_object('title', title, 'body', body, 'priority', priority,
        'contract', contract, 'kind', kind, 'work_type', work, 'needs', needs, 'repo', repo,
        'scheduled_for', scheduled_for, 'failure_limit', failure_limit, 'auto_dispatch', auto_dispatch, 'model', model));
    answer jsonb := recall(who, idempotency_key,
        jsonb_build_array('card_update', card, fields, project, feature, clear, expected_version));
    was cards;
    c cards;
    field text;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    was := lock_card(find_card(who, card));
    PERFORM require_steering(who, was, 'edit');
    IF expected_version <> was.version THEN
        PERFORM refuse('CONFLICT', format('%s is at version %s, not %s: it changed while you edited; read it again',
            was.id, was.version, expected_version));
    END IF;
    FOREACH field IN ARRAY
        checked_clear(clear, '{body,work,needs,repo,project,feature,scheduled_for,failure_limit,auto_dispatch,model}')
    LOOP
        fields := CASE field
            WHEN 'work' THEN '{"work_type": null}'
            WHEN 'project' THEN '{"project_slug": null, "feature_slug": null}'
            WHEN 'feature' THEN '{"feature_slug": null}'
            ELSE jsonb_build_object(field, NULL) END || fields;
    END LOOP;

    c := save_card(who, with_project(jsonb_populate_record(was, fields), project, feature), was, 'updated');
    IF c.status = 'scheduled' AND c.scheduled_for IS NULL AND was.scheduled_for IS NOT NULL THEN
        c := settle(c, who.name, 'moved');
    ELSIF c.scheduled_for IS DISTINCT FROM was.scheduled_for THEN
        c := resettle(c);
    END IF;
    RETURN remember(who, idempotency_key, c);
END $$;

CREATE OR REPLACE FUNCTION public.board_card_assign(
    card text, assignee text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL,
    idempotency_key text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_assign', card, assignee, project, feature));
    was cards;
    c cards;
    a org_agents;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    was := lock_card(find_card(who, card));
    PERFORM require_steering(who, was, 'assign');
    IF was.status = 'running' THEN
        PERFORM refuse('CONFLICT', format('%s is running; move it to ready first, which ends the run', was.id));
    END IF;
    IF assignee IS NOT NULL THEN
        a := find_member('assignee', assignee);
        PERFORM require_giving(who, a);
    END IF;
    c := with_project(was, project, feature);
    c.assignee := a.name;
    c := save_card(who, c, was, 'assigned', jsonb_build_object('assignee', a.name, 'previous', was.assignee));
    IF c.assignee IS DISTINCT FROM was.assignee THEN
        DELETE FROM org_wakeups w WHERE w.card_id = c.id AND w.agent = was.assignee;
        PERFORM tell_assignee(c, who.name);
    END IF;
    RETURN remember(who, idempotency_key, c);
END $$;

CREATE OR REPLACE FUNCTION public.board_card_flags(
    card text, ship_now boolean DEFAULT NULL, needs text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_flags', card, ship_now, needs));
    was cards;
    c cards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    was := lock_card(find_card(who, card));
    PERFORM require_steering(who, was, 'flag');
    IF ship_now <> was.ship_now THEN
        PERFORM require_person_to_ship(who);
    END IF;
    c := was;
    c.ship_now := coalesce(ship_now, c.ship_now);
    c.needs := coalesce(needs, c.needs);
    RETURN remember(who, idempotency_key,
        save_card(who, c, was, 'flagged', jsonb_build_object('ship_now', ship_now, 'needs', needs)));
END $$;

-- A free position right beside a card, on the side -1 or 1. New cards take whole numbers, and reordered ones the
-- fractions between; when those run out, the crowded stretch is spread out again.
CREATE OR REPLACE FUNCTION position_beside(mark cards, side int) RETURNS double precision
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    base double precision := CASE side WHEN 1 THEN floor(mark.position) ELSE ceil(mark.position) - 1 END;
    bound double precision;
    every_board text[] := ARRAY(SELECT b.slug FROM boards b); -- named so that cards_column serves
BEGIN
    SELECT CASE side WHEN 1 THEN coalesce(min(s.position), base + 1) ELSE coalesce(max(s.position), base) END INTO bound
    FROM cards s
    WHERE s.board_slug = ANY (every_board) AND s.status = ANY ((statuses())[1:8]) AND s.priority = mark.priority
        AND s.position BETWEEN base AND base + 1 AND sign(s.position - mark.position) = side;
    IF abs(bound - mark.position) > 1e-6 THEN
        RETURN (bound + mark.position) / 2;
    END IF;
    UPDATE cards s SET position = base + crowd.place / (crowd.size + 1.0)
    FROM (
        SELECT t.id, row_number() OVER (ORDER BY t.position, t.id) AS place, count(*) OVER () AS size FROM cards t
        WHERE t.board_slug = ANY (every_board) AND t.status = ANY ((statuses())[1:8]) AND t.priority = mark.priority
            AND t.position > base AND t.position < base + 1
    ) crowd
    WHERE s.id = crowd.id;
    RETURN position_beside((SELECT s FROM cards s WHERE s.id = mark.id), side);
END $$;

CREATE OR REPLACE FUNCTION public.board_card_reorder(
    card text, before text DEFAULT NULL, after text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_reorder', card, before, after));
    was cards;
    c cards;
    mark cards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    IF num_nonnulls(before, after) <> 1 THEN
        PERFORM refuse('INVALID', 'give exactly one of before and after');
    END IF;
    was := lock_card(find_card(who, card));
    PERFORM require_steering(who, was, 'reorder');
    mark := find_card(who, coalesce(before, after));
    IF mark.id = was.id OR mark.status = 'archived' THEN
        PERFORM refuse('INVALID', 'a card goes before or after another card that is not archived');
    END IF;
    c := was;
    c.priority := mark.priority;
    c.position := position_beside(mark, CASE WHEN before IS NULL THEN 1 ELSE -1 END);
    RETURN remember(who, idempotency_key, save_card(who, c, was, 'updated'));
END $$;
