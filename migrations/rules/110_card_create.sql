-- Creating a card.

-- Checks and normalises the fields that a caller may choose, where they differ from the card as it was.
-- An imported card thus keeps a text that is over the limit until someone edits that text.
CREATE OR REPLACE FUNCTION checked_card(c cards, was cards) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    f features;
BEGIN
    IF was.id IS NULL OR c.title <> was.title THEN
        c.title := required_text('title', c.title, 200);
    END IF;
    IF c.body IS DISTINCT FROM was.body THEN
        c.body := optional_text('body', c.body, 20000);
    END IF;
    IF was.id IS NULL OR c.contract <> was.contract THEN
        c.contract := checked_contract(c.contract);
    END IF;
    c.kind := checked_word('kind', coalesce(c.kind, 'work'), '{work,spec,build,review,verify,doc,status,improve,revert}');
    c.work_type := checked_word('work', c.work_type, '{research,coding,design,media,writing,sales,education,ops}');
    c.needs := CASE WHEN c.needs <> '' THEN checked_name('needs', c.needs) END;
    c.repo := optional_text('repo', c.repo, 200);
    c.model := checked_model(nullif(btrim(c.model), ''));
    c.priority := checked_range('priority', coalesce(c.priority, 3), 1, 5);
    c.failure_limit := checked_range('failure limit', c.failure_limit, 1, 1000);
    c.scheduled_for := checked_time('the scheduled time', c.scheduled_for);
    IF c.feature_slug IS NOT NULL THEN
        f := find_feature(c.project_slug, c.feature_slug);
        c.project_slug := f.project_slug;
        c.feature_slug := f.slug;
    ELSIF c.project_slug IS NOT NULL THEN
        c.project_slug := (find_project(c.project_slug)).slug;
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION require_person_to_ship(who caller) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only a person sets ship-now') WHERE NOT who.is_person
$$;

-- A card that a bot creates during a run continues that run's chain.
CREATE OR REPLACE FUNCTION chained(who caller, c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    parent cards;
BEGIN
    SELECT s.* INTO parent FROM card_runs r JOIN cards s ON s.id = r.card_id
    WHERE r.agent = who.name AND r.finished_at IS NULL AND r.id = coalesce(who.run_id, r.id)
    ORDER BY s.chain_depth DESC LIMIT 1;
    RETURN CASE WHEN FOUND THEN chained_to(who, c, parent) ELSE c END;
END $$;

-- Past the board's cap, in depth or in cards that bots could take for themselves, a new card is held for a person.
CREATE OR REPLACE FUNCTION chained_to(who caller, c cards, parent cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    cap int := (find_board(who, c.board_slug)).chain_limit;
BEGIN
    c.chain_root := coalesce(parent.chain_root, parent.id);
    c.chain_depth := parent.chain_depth + 1;
    PERFORM take_lock('chain ' || who.name);
    IF c.chain_depth > cap OR coalesce(c.assignee, who.name) = who.name AND cap <= (
        SELECT count(*) FROM cards s WHERE s.chain_root = c.chain_root AND coalesce(s.assignee, s.created_by) = s.created_by)
    THEN
        c.status := 'blocked';
        c.block_reason := format('Bots have made a chain of %s cards for themselves. A person must approve more.', cap);
    END IF;
    RETURN c;
END $$;

-- Tells people of the first card that a chain's cap holds, and of no later one.
CREATE OR REPLACE FUNCTION report_chain(c cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM cards s JOIN card_events e ON e.card_id = s.id WHERE s.chain_root = c.chain_root AND e.kind = 'chain_capped')
    THEN
        PERFORM emit(c.board_slug, c.id, 'chain_capped', NULL, jsonb_build_object('reason', c.block_reason));
        PERFORM tell_leaders(c, c.block_reason);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION new_card_id() RETURNS text
LANGUAGE sql VOLATILE AS $$
    SELECT 't_' || left(replace(gen_random_uuid()::text, '-', ''), 12)
$$;

-- Stores a checked card with its links, and tells its assignee. A null status settles.
CREATE OR REPLACE FUNCTION insert_card(who caller, c cards, deps text[]) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    dep text;
BEGIN
    c.id := new_card_id();
    deps := ARRAY(SELECT DISTINCT (find_card(who, d)).id FROM unnest(deps) d ORDER BY 1);
    -- Locked, so that none finishes unaware of this card.
    PERFORM FROM cards s WHERE s.id = ANY (deps) ORDER BY s.id FOR NO KEY UPDATE;

    INSERT INTO cards (id, board_slug, title, body, contract, status, priority, assignee, created_by, project_slug,
        feature_slug, kind, work_type, needs, ship_now, repo, graph, node, failure_limit, auto_dispatch, chain_root,
        chain_depth, flow, ext, model, scheduled_for, block_kind, block_reason)
    VALUES (c.id, c.board_slug, c.title, c.body, c.contract, coalesce(c.status, settled_status(c)), c.priority,
        c.assignee, who.name, c.project_slug, c.feature_slug, c.kind, c.work_type, c.needs, coalesce(c.ship_now, false),
        c.repo, c.graph, c.node, c.failure_limit, c.auto_dispatch, c.chain_root, coalesce(c.chain_depth, 0),
        c.flow, c.ext, c.model, c.scheduled_for, CASE c.status WHEN 'blocked' THEN 'needs-owner' END,
        CASE c.status WHEN 'blocked' THEN coalesce(c.block_reason, 'Held for a person''s approval.') END);
    FOREACH dep IN ARRAY deps LOOP
        PERFORM add_dependency(c, dep);
    END LOOP;
    IF c.status IS NULL AND deps <> '{}' THEN
        UPDATE cards s SET status = settled_status(c) WHERE s.id = c.id;
    END IF;

    SELECT * INTO c FROM cards s WHERE s.id = c.id;
    PERFORM require_fit(c);
    PERFORM emit(c.board_slug, c.id, 'created', who.name,
        jsonb_build_object('to', c.status, 'title', c.title, 'assignee', c.assignee));
    PERFORM tell_assignee(c, who.name);
    RETURN c;
END $$;

-- Everything that a caller's own new card goes through, alone or as a node of a graph.
CREATE OR REPLACE FUNCTION create_card(who caller, c cards, deps text[]) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents;
    capped boolean;
BEGIN
    c.board_slug := (find_board(who, coalesce(c.board_slug, 'main'))).slug;
    c := checked_card(c, NULL);
    c.status := checked_word('a new card''s status', c.status, '{triage,todo,scheduled,ready,blocked}');
    IF c.status IN ('todo', 'ready') OR c.status = 'scheduled' AND c.scheduled_for IS NOT NULL THEN
        c.status := NULL;
    END IF;
    PERFORM checked_range('the number of dependencies', cardinality(deps), 0, 500);
    IF c.ship_now THEN
        PERFORM require_person_to_ship(who);
    END IF;
    IF c.flow IS NOT NULL THEN
        c.flow := chosen_flow(who, c.board_slug, c.flow);
    END IF;
    IF c.ext IS NOT NULL THEN
        c.ext := patched_ext(NULL, c.ext);
    END IF;
    IF c.assignee IS NOT NULL THEN
        a := find_member('assignee', c.assignee);
        PERFORM require_giving(who, a);
        c.assignee := a.name;
    END IF;
    IF is_lane(who.runtime) THEN
        c := chained(who, c);
    END IF;
    capped := c.block_reason IS NOT NULL;
    c := insert_card(who, c, deps);
    IF capped THEN
        PERFORM report_chain(c);
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_create(
    board text DEFAULT NULL, title text DEFAULT NULL, body text DEFAULT NULL, contract jsonb DEFAULT NULL,
    assignee text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL, kind text DEFAULT NULL,
    work text DEFAULT NULL, needs text DEFAULT NULL, repo text DEFAULT NULL, priority int DEFAULT NULL,
    deps text[] DEFAULT NULL, status text DEFAULT NULL, scheduled_for timestamptz DEFAULT NULL,
    ship_now boolean DEFAULT NULL, failure_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL,
    labels text[] DEFAULT NULL, parent text DEFAULT NULL, flow text DEFAULT NULL, ext jsonb DEFAULT NULL,
    idempotency_key text DEFAULT NULL, model text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
DECLARE
    who caller := writer();
    fields jsonb := jsonb_build_object('board_slug', board, 'title', title, 'body', body, 'contract', contract,
        'assignee', assignee, 'project_slug', project, 'feature_slug', feature, 'kind', kind, 'work_type', work,
        'needs', needs, 'repo', repo, 'priority', priority, 'status', status, 'scheduled_for', scheduled_for,
        'ship_now', ship_now, 'failure_limit', failure_limit, 'auto_dispatch', auto_dispatch, 'flow', flow, 'ext', ext,
        'model', model);
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_create', jsonb_strip_nulls(fields), deps, labels, parent));
    c cards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    c := create_card(who, jsonb_populate_record(NULL::cards, fields), deps);
    IF labels <> '{}' THEN
        PERFORM relabel(who, c, labels, NULL);
    END IF;
    IF parent IS NOT NULL THEN
        PERFORM add_relation(who, relation_row(c.id, 'parent', (find_card(who, parent)).id));
    END IF;
    RETURN remember(who, idempotency_key, c);
END $$;
