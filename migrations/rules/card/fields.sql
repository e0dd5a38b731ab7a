-- Creating and editing a card. A new field needs no other file of the rules.

-- A registered repo's name is spelt as it was registered, so that a slip of case cannot let a card past its gate.
CREATE OR REPLACE FUNCTION checked_repo(repo text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    repo := optional_text('repo', repo, 200);
    RETURN coalesce((SELECT p.name FROM repos p WHERE folded(p.name) = folded(btrim(repo)) ORDER BY p.name <> repo LIMIT 1), repo);
END $$;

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
    c.kind := checked_word('kind', coalesce(c.kind, 'work'), '{work,spec,build,review,verify,doc,status,improve,revert,goal}');
    c.work_type := checked_word('work', c.work_type, '{research,coding,design,media,writing,sales,education,ops}');
    c.needs := CASE WHEN c.needs <> '' THEN checked_name('needs', c.needs) END;
    IF c.repo IS DISTINCT FROM was.repo THEN
        c.repo := checked_repo(c.repo);
    END IF;
    c.model := checked_model(nullif(btrim(c.model), ''));
    c.priority := checked_range('priority', coalesce(c.priority, 3), 1, 5);
    c.failure_limit := checked_range('failure limit', c.failure_limit, 1, 1000);
    c.scheduled_for := checked_time('scheduled_for: the scheduled time', c.scheduled_for);
    IF c.feature_slug IS NOT NULL THEN
        f := find_feature(c.project_slug, c.feature_slug);
        c.project_slug := f.project_slug;
        c.feature_slug := f.slug;
    ELSIF c.project_slug IS NOT NULL THEN
        c.project_slug := (find_project(c.project_slug)).slug;
    END IF;
    RETURN c;
END $$;

-- A different project drops the feature, unless one is given with it.
CREATE OR REPLACE FUNCTION with_project(c cards, project text, feature text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (CASE WHEN id_in('project', project) IS NULL THEN lower(project) ELSE (find_project(project)).slug END) <> c.project_slug THEN
        c.feature_slug := NULL;
    END IF;
    c.project_slug := coalesce(project, c.project_slug);
    c.feature_slug := coalesce(feature, c.feature_slug);
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION new_card_id() RETURNS text
LANGUAGE sql VOLATILE AS $$
    SELECT 't_' || left(replace(gen_random_uuid()::text, '-', ''), 12)
$$;

-- Stores a checked card with its links to locked cards, and tells its assignee. A null status settles.
CREATE OR REPLACE FUNCTION insert_card(who caller, c cards, deps text[]) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    dep text;
BEGIN
    c.id := new_card_id();
    c.goal := CASE c.kind WHEN 'goal' THEN c.id ELSE c.goal END;
    IF c.status = 'blocked' THEN
        c := with_block(c, 'needs-owner', coalesce(c.block_reason, 'Held for a person''s approval.'),
            CASE WHEN is_proposed(c) THEN 'plan' WHEN c.block_reason IS NOT NULL THEN 'board'
                WHEN who.is_person THEN 'person' ELSE 'manager' END);
    END IF;
    INSERT INTO cards (id, board_slug, title, body, contract, status, priority, assignee, created_by, project_slug,
        feature_slug, kind, work_type, needs, ship_now, repo, graph, node, failure_limit, auto_dispatch, chain, chain_root,
        chain_depth, flow, ext, model, scheduled_for, block_kind, block_reason, block_cause, any_agent, goal)
    VALUES (c.id, c.board_slug, c.title, c.body, c.contract, coalesce(c.status, settled_status(c)), c.priority,
        c.assignee, who.name, c.project_slug, c.feature_slug, c.kind, c.work_type, c.needs, coalesce(c.ship_now, false),
        c.repo, c.graph, c.node, c.failure_limit, c.auto_dispatch, c.chain, c.chain_root, coalesce(c.chain_depth, 0),
        c.flow, c.ext, c.model, c.scheduled_for, c.block_kind, c.block_reason, c.block_cause, c.any_agent IS TRUE, c.goal);
    FOREACH dep IN ARRAY deps LOOP
        PERFORM add_dependency(c, dep);
    END LOOP;
    IF c.status IS NULL AND deps <> '{}' THEN
        UPDATE cards s SET status = settled_status(c) WHERE s.id = c.id;
    END IF;
    SELECT * INTO c FROM cards s WHERE s.id = c.id;
    PERFORM require_fit(c);
    PERFORM emit(c.board_slug, c.id, 'created', who.name,
        jsonb_build_object('to', c.status, 'title', c.title, 'assignee', given_to(c)));
    IF NOT is_proposed(c) THEN
        PERFORM tell_assignee(c, who.name);
    END IF;
    RETURN c;
END $$;

-- Everything that a caller's own new card goes through, alone or as a node of a graph.
CREATE OR REPLACE FUNCTION create_card(who caller, c cards, deps text[], parent text DEFAULT NULL) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    capped boolean;
    above cards;
BEGIN
    IF parent IS NOT NULL THEN
        above := find_card(who, parent, 'parent');
        c.goal := above.goal;
    END IF;
    c := with_run_defaults(who, c);
    c.board_slug := (find_board(who, c.board_slug)).slug;
    c := checked_card(c, NULL);
    c.status := checked_word('status: a new card''s status', c.status, '{triage,todo,scheduled,ready,blocked}');
    IF c.status IN ('todo', 'ready') OR c.status = 'scheduled' AND c.scheduled_for IS NOT NULL THEN
        c.status := NULL;
    END IF;
    PERFORM checked_range('deps: the number of dependencies', cardinality(deps), 0, 500);
    IF c.ship_now THEN
        PERFORM require_person_to_ship(who);
    END IF;
    IF c.flow IS NOT NULL THEN
        c.flow := chosen_flow(who, c.board_slug, c.flow);
    END IF;
    IF c.ext IS NOT NULL THEN
        c.ext := patched_ext(NULL, c.ext);
    END IF;
    deps := CASE WHEN deps <> '{}' THEN ARRAY(SELECT DISTINCT unnest(card_ids(who, deps, 'deps')) ORDER BY 1) ELSE '{}' END;
    -- Locked, so that none finishes unaware of this card.
    PERFORM lock_cards(deps || c.goal) WHERE deps <> '{}' OR c.goal IS NOT NULL;
    IF c.goal IS NOT NULL OR c.kind = 'goal' THEN
        c := with_goal(c);
    END IF;
    IF c.assignee IS NOT NULL THEN
        c := with_assignee(who, c, c.assignee);
    END IF;
    IF is_lane(who.runtime) AND NOT is_proposed(c) THEN
        c := with_run_chain(who, c);
    END IF;
    capped := c.block_reason IS NOT NULL;
    c := insert_card(who, c, deps);
    IF c.goal <> c.id THEN
        PERFORM require_no_cycle(who, c.goal, u.id) FROM cards u WHERE u.id = ANY (deps) AND u.goal IS DISTINCT FROM c.goal;
    END IF;
    IF capped THEN
        PERFORM report_chain(c);
    END IF;
    IF coalesce(above.id, c.goal) <> c.id THEN
        PERFORM add_relation(who, relation_row(c.id, 'parent', coalesce(above.id, c.goal)));
        PERFORM settle_goals(ARRAY[c.goal]) WHERE c.goal <> c.id AND NOT is_proposed(c);
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION card_create(
    who caller, fields jsonb, board text DEFAULT NULL, title text DEFAULT NULL, body text DEFAULT NULL,
    contract jsonb DEFAULT NULL, assignee text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL,
    kind text DEFAULT NULL, work text DEFAULT NULL, needs text DEFAULT NULL, repo text DEFAULT NULL,
    priority int DEFAULT NULL, deps text[] DEFAULT NULL, status text DEFAULT NULL, scheduled_for timestamptz DEFAULT NULL,
    ship_now boolean DEFAULT NULL, failure_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL,
    labels text[] DEFAULT NULL, parent text DEFAULT NULL, flow text DEFAULT NULL, ext jsonb DEFAULT NULL,
    model text DEFAULT NULL, uploads text[] DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE SET enable_seqscan = off AS $$
DECLARE
    c cards := create_card(who, jsonb_populate_record(NULL::cards, fields), deps, parent);
BEGIN
    IF labels <> '{}' THEN
        PERFORM relabel(who, c, labels, NULL, 'labels');
    END IF;
    IF uploads <> '{}' THEN
        PERFORM attach_uploads(who, c, uploads);
    END IF;
    RETURN c;
END $$;
SELECT add_write('card_create', 'Gives work.');

-- The arguments by which a caller sets a card's fields, in a create and in a node of a graph.
CREATE OR REPLACE FUNCTION card_arguments() RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT name FROM pg_proc p, unnest(p.proargnames) name
        WHERE p.oid = 'board_private.card_create'::regproc AND name <> ALL ('{who,fields,board,deps,labels,parent,flow,ext,uploads}'))
$$;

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
    IF c.project_slug IS DISTINCT FROM was.project_slug THEN
        PERFORM require_free_of_project_cap(who, was);
    END IF;
    IF fields && '{assignee,needs,repo,work_type}' THEN
        PERFORM require_fit(c);
    END IF;
    IF 'repo' = ANY (fields) OR 'kind' = ANY (fields) AND NOT is_gated(c) THEN
        PERFORM refuse('CONFLICT', format('%s is taken over in %s on %s, and that would leave the work there behind; hand it back first',
            c.id, t.path, t.host)) FROM takeover_of(was) t WHERE t.card_id IS NOT NULL AND c.status NOT IN ('done', 'archived');
    END IF;
    IF 'kind' = ANY (fields) AND 'goal' IN (c.kind, was.kind) THEN
        PERFORM refuse('CONFLICT', format('the kind of %s cannot change to or from goal; make a new card', c.id), 'kind');
    ELSIF 'kind' = ANY (fields) AND 'review' IN (c.kind, was.kind) AND EXISTS (SELECT FROM card_deps d WHERE d.card_id = c.id)
    THEN
        PERFORM refuse('CONFLICT', format('the kind of %s cannot change to or from review while it has a dependency; '
            'unlink it first', c.id));
    END IF;
    UPDATE cards s SET
        title = c.title, body = c.body, contract = c.contract, priority = c.priority, position = c.position,
        assignee = c.assignee, project_slug = c.project_slug, feature_slug = c.feature_slug, kind = c.kind,
        work_type = c.work_type, needs = c.needs, repo = c.repo, ship_now = c.ship_now, flow = c.flow, ext = c.ext,
        model = c.model, scheduled_for = c.scheduled_for, failure_limit = c.failure_limit, auto_dispatch = c.auto_dispatch,
        any_agent = c.any_agent, stall_reported = s.stall_reported AND 'assignee' <> ALL (fields),
        version = s.version + 1, updated_at = now()
    WHERE s.id = c.id RETURNING * INTO c;
    PERFORM emit(c.board_slug, c.id, event, who.name, payload || jsonb_build_object('fields', fields));
    RETURN CASE WHEN fields && '{repo,kind}' THEN resettle_in_stack(who, c) ELSE c END;
END $$;

CREATE OR REPLACE FUNCTION card_update(
    who caller, fields jsonb, card text, title text DEFAULT NULL, body text DEFAULT NULL, priority int DEFAULT NULL,
    contract jsonb DEFAULT NULL, kind text DEFAULT NULL, work text DEFAULT NULL, needs text DEFAULT NULL,
    repo text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL, scheduled_for timestamptz DEFAULT NULL,
    failure_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL, clear text[] DEFAULT NULL,
    expected_version int DEFAULT NULL, model text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was cards := lock_card(find_card(who, card));
    cleared jsonb;
    c cards;
BEGIN
    PERFORM require_editor(who, was, 'edit');
    PERFORM require_card_version(was.id, was.version, expected_version);
    cleared := cleared_fields(clear, '{body,work,needs,repo,project,feature,scheduled_for,failure_limit,auto_dispatch,model}');
    IF cleared ? 'project_slug' THEN
        cleared := cleared || '{"feature_slug": null}';
    END IF;
    c := jsonb_populate_record(was, cleared || (jsonb_strip_nulls(fields) - '{project_slug,feature_slug}'::text[]));
    c := save_card(who, with_project(c, project, feature), was, 'updated');
    IF c.planned_at IS NOT NULL THEN -- Its budget may have changed.
        PERFORM settle_goals(ARRAY[c.id]);
        RETURN find_goal(c.id);
    ELSIF c.status = 'scheduled' AND c.scheduled_for IS NULL AND was.scheduled_for IS NOT NULL THEN
        RETURN settle(c, who.name, 'moved');
    END IF;
    RETURN CASE WHEN c.scheduled_for IS DISTINCT FROM was.scheduled_for THEN resettle(c) ELSE c END;
END $$;
SELECT add_write('card_update', 'Edits a card.', undoable => 'ARRAY[card]');

CREATE OR REPLACE FUNCTION refuse_card_id() RETURNS trigger
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE check_violation USING MESSAGE = format('%s is not a card''s id', NEW.id), COLUMN = 'id';
END $$;

-- This is no CHECK, which every update of a card would parse and run.
CREATE OR REPLACE TRIGGER id_check BEFORE INSERT ON cards FOR EACH ROW WHEN (NEW.id !~ '^t_[0-9a-f]{6,32}$')
EXECUTE FUNCTION refuse_card_id();
