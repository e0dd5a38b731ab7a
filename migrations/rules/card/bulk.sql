-- One change to many cards, all or none.

-- The change, for one locked card. What is so already is left alone, so a mixed selection is no obstacle.
CREATE OR REPLACE FUNCTION update_one(who caller, c cards, change jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    assigning boolean := change ? 'assignee' AND given_to(c) IS DISTINCT FROM change ->> 'assignee';
BEGIN
    IF change ? 'priority' AND c.priority <> (change ->> 'priority')::int THEN
        PERFORM card_update(who, jsonb_build_object('priority', change -> 'priority'), c.id);
    END IF;
    IF change ? 'repo' AND c.repo IS DISTINCT FROM change ->> 'repo' THEN
        PERFORM card_update(who, jsonb_build_object('repo', change -> 'repo'), c.id,
            clear => CASE WHEN change -> 'repo' = 'null' THEN ARRAY['repo'] END);
    END IF;
    IF change ?| '{add_labels,remove_labels}' THEN
        PERFORM card_label(who, c.id, ARRAY(SELECT jsonb_array_elements_text(change -> 'add_labels')),
            ARRAY(SELECT jsonb_array_elements_text(change -> 'remove_labels')));
    END IF;
    -- A running card can change hands only once the move has ended its run.
    PERFORM card_assign(who, c.id, change ->> 'assignee') WHERE assigning AND c.status <> 'running';
    PERFORM card_move(who, c.id, change ->> 'status', change ->> 'note', (change ->> 'force')::boolean,
        change ->> 'block_kind', (change ->> 'scheduled_for')::timestamptz, "column" => change ->> 'column')
    WHERE NOT is_placed(c, change ->> 'status', change ->> 'column');
    PERFORM card_assign(who, c.id, change ->> 'assignee') WHERE assigning AND c.status = 'running';
END $$;

-- Changes the cards in the order given, and returns their ids. A refusal names every card that stood in the way, in
-- its message and as its hint, and has the code of the first.
CREATE OR REPLACE FUNCTION cards_update(who caller, names text[], expected_versions int[], change jsonb, clear text[]) RETURNS text[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    ids text[];
    versions int[];
    obstacles text[];
    reasons text[];
    states text[];
    codes text[];
    code text;
    i int;
BEGIN
    PERFORM checked_range('cards: the number of cards', coalesce(cardinality(names), 0), 1, 500),
        checked_range('priority', (change ->> 'priority')::int, 1, 5), optional_text('note', change ->> 'note', 8000);
    PERFORM refuse_value('expected_versions', 'must have one version for each card')
    WHERE cardinality(expected_versions) <> cardinality(names);
    change := cleared_fields(clear, '{assignee,repo}') || jsonb_strip_nulls(change || jsonb_build_object(
        'status', checked_word('status', change ->> 'status', statuses()),
        'assignee', CASE WHEN means_any_agent(change ->> 'assignee') THEN 'any'
            WHEN change ->> 'assignee' IS NOT NULL THEN (find_member('assignee', change ->> 'assignee')).name END));
    PERFORM refuse('INVALID', 'give a status, a column, an assignee, a priority, labels or a repo')
    WHERE change - '{note,force,block_kind,scheduled_for}'::text[] = '{}';

    -- A name that matches no one card is refused in its turn, with the other obstacles.
    ids := ARRAY(SELECT coalesce((SELECT min(id) FROM card_ids_with_prefix(who, given) id), given) FROM unnest(names) given);
    PERFORM refuse_value('cards', format('has %s twice', quoted(id))) FROM unnest(ids) id GROUP BY id HAVING count(*) > 1;
    PERFORM lock_affected(ARRAY(SELECT c.id FROM visible_cards(who, ids) c));
    -- Before any is changed, since one card's move may settle another.
    versions := ARRAY(SELECT (SELECT c.version FROM cards c WHERE c.id = given) FROM unnest(ids) given);

    -- A goal is archived before its cards, or it would be done as soon as the last open one was dropped.
    FOR i IN
        SELECT n.place FROM unnest(ids) WITH ORDINALITY n (id, place)
        ORDER BY NOT EXISTS (
            SELECT FROM cards g JOIN board_columns k ON k.board_slug = g.board_slug AND k.status = 'archived'
            WHERE g.id = n.id AND g.goal = g.id
                AND (k.status = change ->> 'status' OR column_key(k.name) = column_key(change ->> 'column'))), n.place
    LOOP
        BEGIN
            PERFORM require_card_version((find_card(who, names[i])).id, versions[i], expected_versions[i]);
            PERFORM update_one(who, find_card(who, ids[i]), change);
        EXCEPTION WHEN SQLSTATE 'KB000' THEN
            GET STACKED DIAGNOSTICS code = PG_EXCEPTION_DETAIL;
            obstacles := obstacles || left(ids[i], 80);
            reasons := reasons
                || CASE WHEN strpos(SQLERRM, ids[i]) > 0 THEN SQLERRM ELSE format('%s: %s', left(ids[i], 80), SQLERRM) END;
            states := states || SQLSTATE;
            codes := codes || code;
        END;
    END LOOP;
    IF obstacles IS NOT NULL THEN
        RAISE EXCEPTION USING ERRCODE = states[1], DETAIL = codes[1], COLUMN = 'cards', HINT = to_json(obstacles),
            MESSAGE = concat_ws(E'\n',
                format('nothing was changed, since %s of %s cards stood in the way:', cardinality(obstacles), cardinality(ids)),
                array_to_string(reasons[1:10], E'\n'),
                CASE WHEN cardinality(obstacles) > 10 THEN 'and: ' || array_to_string(obstacles[11:], ' ') END);
    END IF;
    RETURN ids;
END $$;

CREATE OR REPLACE FUNCTION public.board_cards_update(
    cards text[], status text DEFAULT NULL, "column" text DEFAULT NULL, note text DEFAULT NULL, force boolean DEFAULT NULL,
    assignee text DEFAULT NULL, priority int DEFAULT NULL, add_labels text[] DEFAULT NULL, remove_labels text[] DEFAULT NULL,
    clear text[] DEFAULT NULL, expected_versions int[] DEFAULT NULL, idempotency_key text DEFAULT NULL, repo text DEFAULT NULL,
    block_kind text DEFAULT NULL, scheduled_for timestamptz DEFAULT NULL
) RETURNS SETOF cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer();
    change jsonb := jsonb_strip_nulls(jsonb_build_object('status', status, 'column', "column", 'note', note, 'force', force,
        'assignee', assignee, 'priority', priority, 'add_labels', add_labels, 'remove_labels', remove_labels, 'repo', repo,
        'block_kind', block_kind, 'scheduled_for', scheduled_for));
    -- Only ids are saved, so a repeat shows the cards as they now stand.
    ids jsonb := answer_if_repeated(who, idempotency_key, jsonb_build_array('cards_update', cards, change, clear, expected_versions));
    earlier jsonb;
BEGIN
    IF ids IS NULL THEN
        earlier := cards_before_write(who, cards);
        ids := to_jsonb(cards_update(who, cards, expected_versions, change, clear));
        PERFORM save_undo(who, earlier);
        PERFORM save_answer(who, idempotency_key, ids, false);
    END IF;
    RETURN QUERY SELECT c.* FROM jsonb_array_elements_text(ids) given (name), find_card(who, given.name) c;
END $$;
COMMENT ON FUNCTION public.board_cards_update(text[], text, text, text, boolean, text, int, text[],
    text[], text[], int[], text, text, text, timestamptz) IS
    'Moves, assigns, labels and prioritises up to 500 cards, or sets their repo, all or none. The hint of a refusal lists the cards that stood in the way, as JSON.';
