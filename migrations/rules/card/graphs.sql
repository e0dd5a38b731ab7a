-- Graphs: a set of cards and their dependencies, created in one transaction.

CREATE OR REPLACE FUNCTION checked_nodes(nodes jsonb) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    keys CONSTANT text[] := '{node,after,labels}' || card_arguments();
    node jsonb;
    name text;
    names text[] := '{}';
    checked jsonb[];
BEGIN
    IF jsonb_typeof(nodes) IS DISTINCT FROM 'array' THEN
        PERFORM refuse('INVALID', 'nodes must be a list', 'nodes');
    END IF;
    PERFORM checked_range('nodes: the number of nodes', jsonb_array_length(nodes), 1, 500);
    FOR node IN SELECT * FROM jsonb_array_elements(nodes) LOOP
        name := required_text(format('the name of node %s', cardinality(names) + 1), node ->> 'node', 64);
        PERFORM refuse('INVALID', format('node %s appears twice', quoted(name)), 'nodes') WHERE name = ANY (names);
        checked := checked || checked_object(format('node %s', quoted(name)), node, keys);
        PERFORM refuse('INVALID', format('node %s: after must be a list', quoted(name)), 'nodes')
        WHERE jsonb_typeof(node -> 'after') NOT IN ('array', 'null');
        names := names || name;
    END LOOP;
    RETURN checked;
END $$;

-- The nodes, each after those that it waits for, and otherwise as given: as if the list were read again and again,
-- taking each node whose turn has come. "pass" is the reading in which a node is taken.
CREATE OR REPLACE FUNCTION ordered_nodes(nodes jsonb[]) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    waiters jsonb;
    unmet int[];
    pass int[] := array_fill(0, ARRAY[cardinality(nodes)]);
    taken int[];
    done int := 0;
    waiter int;
BEGIN
    WITH listed AS (SELECT n.node, n.place FROM unnest(nodes) WITH ORDINALITY n (node, place)),
        links AS (
            SELECT DISTINCT near.place AS waiter, far.place AS awaited
            FROM listed near, jsonb_array_elements_text(near.node -> 'after') name JOIN listed far ON far.node ->> 'node' = name)
    SELECT (SELECT jsonb_object_agg(w.awaited, w.list) FROM (SELECT l.awaited, jsonb_agg(l.waiter) AS list FROM links l GROUP BY 1) w),
        ARRAY(SELECT count(l.waiter) FROM listed n LEFT JOIN links l ON l.waiter = n.place GROUP BY n.place ORDER BY n.place)
    INTO waiters, unmet;

    taken := array_positions(unmet, 0);
    WHILE done < cardinality(taken) LOOP
        done := done + 1;
        FOR waiter IN SELECT * FROM jsonb_array_elements(waiters -> taken[done]::text) LOOP
            pass[waiter] := greatest(pass[waiter], pass[taken[done]] + (taken[done] > waiter)::int);
            unmet[waiter] := unmet[waiter] - 1;
            IF unmet[waiter] = 0 THEN
                taken := taken || waiter;
            END IF;
        END LOOP;
    END LOOP;
    IF done < cardinality(nodes) THEN
        PERFORM refuse('CYCLE', format('these nodes wait for each other, or for nodes that do: %s',
            listed(ARRAY(SELECT n.node ->> 'node' FROM unnest(nodes, unmet) n (node, open) WHERE n.open > 0))));
    END IF;
    RETURN ARRAY(SELECT n.node FROM unnest(nodes, pass) WITH ORDINALITY n (node, reading, place) ORDER BY n.reading, n.place);
END $$;

CREATE OR REPLACE FUNCTION create_node(who caller, defaults cards, node jsonb, made jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    deps text[] := ARRAY(SELECT coalesce(made ->> d, d) FROM jsonb_array_elements_text(node -> 'after') d);
    c cards := jsonb_populate_record(defaults, node || jsonb_build_object('work_type', node -> 'work'));
BEGIN
    PERFORM refuse('INVALID', format('it comes after %s, which is neither a node nor a card''s id', quoted(d)))
    FROM unnest(deps) d WHERE NOT starts_with(d, 't_');
    c.repo := coalesce(c.repo, defaults.repo);
    c := create_card(who, with_project(c, node ->> 'project', node ->> 'feature'), deps);
    PERFORM relabel(who, c, ARRAY(SELECT jsonb_array_elements_text(checked_list('labels', node -> 'labels'))), NULL)
    WHERE node ? 'labels';
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION create_nodes(who caller, defaults cards, nodes jsonb[]) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    spec jsonb;
    c cards;
    created boolean;
    made jsonb := '{}';
    outcome jsonb[];
    detail text;
BEGIN
    FOREACH spec IN ARRAY nodes LOOP
        SELECT * INTO c FROM cards s
        WHERE s.board_slug = defaults.board_slug AND s.graph = defaults.graph AND s.node = spec ->> 'node';
        created := NOT FOUND;
        IF created THEN
            c := create_node(who, defaults, spec, made);
        END IF;
        made := made || jsonb_build_object(c.node, c.id);
        outcome := outcome || jsonb_build_object('node', c.node, 'created', created, 'status', c.status, 'card_id', c.id);
    END LOOP;
    RETURN to_jsonb(outcome);
EXCEPTION WHEN SQLSTATE 'KB000' OR data_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    PERFORM refuse(CASE WHEN starts_with(SQLSTATE, 'KB') THEN detail ELSE 'INVALID' END,
        format('node %s: %s', quoted(spec ->> 'node'), SQLERRM), 'nodes');
END $$;

-- Returns each node's name, card and status, and whether it is new. From a goal's planner, it is a proposal.
CREATE OR REPLACE FUNCTION graph_apply(
    who caller, name text, nodes jsonb, board text, project text, feature text, repo text, dry_run boolean
) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    run cards := with_run_defaults(who, NULL);
    defaults cards;
    ordered jsonb[];
    outcome jsonb;
BEGIN
    defaults.board_slug := (find_board(who, coalesce(board, run.board_slug))).slug;
    defaults.repo := repo;
    defaults.graph := concat(run.goal || '/', required_text('name: the graph''s name', name, 200));
    defaults := with_project(defaults, project, feature);
    ordered := ordered_nodes(checked_nodes(nodes));
    PERFORM take_contended_lock('links', '30s');
    -- Together, all the cards that are here already and that a new one may come to wait for.
    PERFORM lock_cards(ARRAY(
        SELECT s.id FROM cards s WHERE s.board_slug = defaults.board_slug AND s.graph = defaults.graph
        UNION SELECT s.id FROM cards s WHERE s.goal = run.goal
        UNION SELECT near.id
            FROM unnest(ordered) node, jsonb_array_elements_text(node -> 'after') dep, card_ids_with_prefix(who, dep) near (id)
        WHERE starts_with(dep, 't_')));
    PERFORM withdraw_proposal(who, g) FROM find_goal(run.goal) g WHERE g.id IS NOT NULL AND g.planned_at IS NULL;
    -- A dry run does the real work, so that it meets every rule, and then undoes it.
    outcome := create_nodes(who, defaults, ordered);
    IF dry_run THEN
        RAISE SQLSTATE 'KD001';
    END IF;
    RETURN outcome;
EXCEPTION WHEN SQLSTATE 'KD001' THEN
    RETURN outcome;
END $$;

CREATE OR REPLACE FUNCTION public.board_graph_apply(
    name text, nodes jsonb, board text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL,
    dry_run boolean DEFAULT NULL, idempotency_key text DEFAULT NULL, repo text DEFAULT NULL
) RETURNS TABLE (node text, created boolean, status text, card_id text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := answer_if_repeated(who, idempotency_key,
        jsonb_build_array('graph_apply', name, nodes, board, project, feature, dry_run, repo));
BEGIN
    IF answer IS NULL THEN
        answer := graph_apply(who, name, nodes, board, project, feature, repo, dry_run);
        PERFORM save_answer(who, idempotency_key, answer);
    END IF;
    RETURN QUERY
        SELECT n.node, n.created, n.status, CASE WHEN dry_run AND n.created THEN NULL ELSE n.card_id END
        FROM jsonb_to_recordset(answer) n (node text, created boolean, status text, card_id text);
END $$;
COMMENT ON FUNCTION public.board_graph_apply(text, jsonb, text, text, text, boolean, text, text) IS
    'Creates cards and their dependencies at once. Each node is an object of the arguments of board_card_create, with "node" for its name and "after" for deps.';
