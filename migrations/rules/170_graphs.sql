-- Graphs: a set of cards and their dependencies, created in one transaction.

-- The nodes, each after those that it waits for.
CREATE OR REPLACE FUNCTION ordered_nodes(nodes jsonb) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    node jsonb;
    name text;
    names text[] := '{}';
    pending text[];
    ordered jsonb[] := '{}';
    before int;
BEGIN
    IF jsonb_typeof(nodes) IS DISTINCT FROM 'array' THEN
        PERFORM refuse('INVALID', 'nodes must be a list');
    END IF;
    PERFORM checked_range('the number of nodes', jsonb_array_length(nodes), 1, 500);
    FOR node IN SELECT * FROM jsonb_array_elements(nodes) LOOP
        name := required_text(format('the name of node %s', cardinality(names) + 1), node ->> 'node', 64);
        PERFORM refuse('INVALID', format('node %s appears twice', quoted(name))) WHERE name = ANY (names);
        PERFORM checked_object(format('node %s', quoted(name)), node, '{node,title,after,body,contract,assignee,project,'
            'feature,kind,work,needs,repo,priority,status,scheduled_for,ship_now,failure_limit,auto_dispatch,model}');
        PERFORM refuse('INVALID', format('node %s: after must be a list', quoted(name)))
        WHERE jsonb_typeof(node -> 'after') NOT IN ('array', 'null');
        names := names || name;
    END LOOP;

    pending := names;
    WHILE pending <> '{}' LOOP
        before := cardinality(pending);
        FOREACH name IN ARRAY pending LOOP
            node := jsonb_strip_nulls(nodes -> (array_position(names, name) - 1));
            CONTINUE WHEN node -> 'after' ?| pending;
            ordered := ordered || node;
            pending := array_remove(pending, name);
        END LOOP;
        IF cardinality(pending) = before THEN
            PERFORM refuse('CYCLE', format('these nodes wait for each other, or for nodes that do: %s', listed(pending)));
        END IF;
    END LOOP;
    RETURN ordered;
END $$;

CREATE OR REPLACE FUNCTION create_node(who caller, defaults cards, node jsonb, made jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    deps text[] := ARRAY(SELECT coalesce(made ->> d, d) FROM jsonb_array_elements_text(node -> 'after') d);
    c cards := jsonb_populate_record(defaults, node || jsonb_build_object('work_type', node -> 'work'));
BEGIN
    PERFORM refuse('INVALID', format('it comes after %s, which is neither a node nor a card''s id', quoted(d)))
    FROM unnest(deps) d WHERE NOT starts_with(d, 't_');
    RETURN create_card(who, with_project(c, node ->> 'project', node ->> 'feature'), deps);
END $$;

CREATE OR REPLACE FUNCTION apply_graph(who caller, defaults cards, nodes jsonb[]) RETURNS jsonb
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
        format('node %s: %s', quoted(spec ->> 'node'), SQLERRM));
END $$;

-- Each node is an object with the arguments of board_card_create, "node" for its name, and "after" for deps.
CREATE OR REPLACE FUNCTION public.board_graph_apply(
    name text, nodes jsonb, board text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL,
    dry_run boolean DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS TABLE (node text, created boolean, status text, card_id text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('graph_apply', name, nodes, board, project, feature, dry_run));
    defaults cards;
BEGIN
    IF answer IS NULL THEN
        defaults.board_slug := (find_board(who, coalesce(board, 'main'))).slug;
        defaults.graph := required_text('the graph''s name', name, 200);
        defaults := with_project(defaults, project, feature);
        PERFORM take_shared_turn('links', '30s');
        -- A dry run does the real work, so that it meets every rule, and then undoes it.
        BEGIN
            answer := apply_graph(who, defaults, ordered_nodes(nodes));
            IF dry_run THEN
                RAISE SQLSTATE 'KD001';
            END IF;
        EXCEPTION WHEN SQLSTATE 'KD001' THEN
            NULL;
        END;
        PERFORM remember(who, idempotency_key, answer);
    END IF;
    RETURN QUERY
        SELECT n.node, n.created, n.status, CASE WHEN dry_run AND n.created THEN NULL ELSE n.card_id END
        FROM jsonb_to_recordset(answer) n (node text, created boolean, status text, card_id text);
END $$;
