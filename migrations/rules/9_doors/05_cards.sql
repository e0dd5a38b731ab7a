-- The doors that change cards.

SELECT add_write('card_create', 'Gives work.',
    key_after => 'ext',
    request => $$jsonb_build_array('card_create', jsonb_strip_nulls(fields - '{deps,labels,parent}'::text[]), deps, labels, parent)$$);

SELECT add_write('card_update', 'Edits a card.',
    key_after => 'expected_version',
    request => $$jsonb_build_array('card_update', card,
        jsonb_strip_nulls(fields - '{card,project_slug,feature_slug,clear,expected_version}'::text[]), project, feature, clear, expected_version)$$,
    undoable => 'ARRAY[card]');

SELECT add_write('card_assign', 'Gives a card that is not running to another member, or to nobody.',
    key_after => 'feature',
    undoable => 'ARRAY[card]');

SELECT add_write('card_flags', 'Sets ship_now, which only a person may, and the capability that the card needs.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_reorder', 'Puts a card just before or after another in dispatch order.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_move', 'Changes a card''s status or column.',
    key_after => 'column',
    undoable => 'ARRAY[card]');

SELECT add_write('card_undo', 'As a person: puts back exactly what the caller''s last write to a card changed, or refuses.');

SELECT add_write('approval_withdraw', 'As a person: takes an approved change out of the queue before it lands.');

SELECT add_write('card_conclude', 'Completes or blocks a card: by a finish if the caller holds its run, and otherwise by a move.',
    reporting => true);

SELECT add_write('card_comment', 'Comments as the caller, on a card or on a line of its change.',
    key_after => 'body');

SELECT add_write('comment_delete', 'Deletes a comment, erases its text from the history, and returns its card.');

SELECT add_write('card_link', 'Makes a card wait for another.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_unlink', 'Stops a card waiting for another.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_label', 'Puts labels on a card and takes others off.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_ext_set', 'Writes a client''s own data on a card, key by key.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_flow_set', 'Chooses the flow that a card follows.',
    undoable => 'ARRAY[card]');

SELECT add_write('card_relate', 'Relates two cards, which holds neither back.',
    undoable => 'ARRAY[card, other]');

SELECT add_write('card_unrelate', 'Ends a relation.',
    undoable => 'ARRAY[card, other]');

SELECT add_write('card_place', 'Also shows a card on another board.',
    request => $$jsonb_build_array('placed', card, board)$$,
    undoable => 'ARRAY[card]');

SELECT add_write('card_unplace', 'Stops showing a card on another board.',
    request => $$jsonb_build_array('unplaced', card, board)$$,
    undoable => 'ARRAY[card]');

SELECT add_write('card_report', 'Writes entries of a work report. Each is an object: section, and any of item_id, text, state and remove.');

SELECT add_write('attachment_create', 'Attaches a file to a card.',
    request => $$jsonb_build_array('attachment_create', card, name, encode(sha256(content), 'hex'))$$);

SELECT add_write('attachment_delete', 'Deletes a file.');

SELECT add_write('card_purge', 'Deletes an archived card for good, and erases its text everywhere.');

SELECT add_write('card_ask', 'Puts a question in a member''s inbox, or in every person''s, and can block the card until it is answered.',
    reporting => true);

SELECT add_write('card_answer', 'Answers a question, posts the answer as a comment, and lets the card go if nothing else holds it.');

SELECT add_write('attention_raise', 'Puts a card in a member''s inbox, or in every person''s, with a reason.');

SELECT add_write('attention_clear', 'Closes a call for attention, or withdraws a question.');

CREATE OR REPLACE FUNCTION public.board_graph_apply(
    name text, nodes jsonb, board text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL,
    dry_run boolean DEFAULT NULL, idempotency_key text DEFAULT NULL, repo text DEFAULT NULL
) RETURNS TABLE (node text, created boolean, status text, card_id text)
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := saved_answer(who, idempotency_key, jsonb_build_array('graph_apply', name, nodes, board, project, feature, dry_run)
        || later_arguments(jsonb_build_object('repo', repo)));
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

CREATE OR REPLACE FUNCTION public.board_cards_update(
    cards text[], status text DEFAULT NULL, "column" text DEFAULT NULL, note text DEFAULT NULL, force boolean DEFAULT NULL,
    assignee text DEFAULT NULL, priority int DEFAULT NULL, add_labels text[] DEFAULT NULL, remove_labels text[] DEFAULT NULL,
    clear text[] DEFAULT NULL, expected_versions int[] DEFAULT NULL, idempotency_key text DEFAULT NULL, repo text DEFAULT NULL
) RETURNS SETOF cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    who caller := writer();
    change jsonb := jsonb_strip_nulls(jsonb_build_object('status', status, 'column', "column", 'note', note, 'force', force,
        'assignee', assignee, 'priority', priority, 'add_labels', add_labels, 'remove_labels', remove_labels, 'repo', repo));
    -- Only ids are saved, so a repeat shows the cards as they now stand.
    ids jsonb := saved_answer(who, idempotency_key, jsonb_build_array('cards_update', cards, change, clear, expected_versions));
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
COMMENT ON FUNCTION public.board_cards_update(text[], text, text, text, boolean, text, int, text[], text[], text[], int[], text, text) IS
    'Moves, assigns, labels and prioritises up to 500 cards, or sets their repo, all or none. The hint of a refusal lists the cards that stood in the way, as JSON.';
