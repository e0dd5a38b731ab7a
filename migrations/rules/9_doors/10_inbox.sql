-- The doors to the inbox.

CREATE OR REPLACE FUNCTION public.board_inbox(board text DEFAULT NULL)
RETURNS TABLE (id text, kind text, rank int, since timestamptz, text text, card_id text, attention_id bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT n.id, n.kind, array_position('{question,attention,approval,review,gave-up,budget,blocked}', n.kind), n.since,
        CASE WHEN n.attention_id IS NULL THEN clip(n.words, 2000) ELSE n.words END, n.card_id, n.attention_id
    FROM reader() who, inbox_items(who, boards_asked_for(who, board)) n
$$;
COMMENT ON FUNCTION public.board_inbox IS 'What needs the caller now. Read it by rank, then since. A bot gets only what names it.';

CREATE OR REPLACE FUNCTION public.board_inbox_actions(items text[]) RETURNS TABLE (item text, action text, label text, needs_note boolean)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT n.id, o.action, o.label, o.needs_note
    FROM reader() who, inbox_items(who, boards_asked_for(who, NULL)) n,
        item_actions(who, n.kind, (SELECT c FROM cards c WHERE c.id = n.card_id), (SELECT a FROM card_attention a WHERE a.id = n.attention_id)) o
    WHERE n.id = ANY (items)
$$;
COMMENT ON FUNCTION public.board_inbox_actions IS 'What the caller can do about each of these items, the most usual first.';

SELECT add_write('inbox_resolve', 'Deals with an inbox item by one of its actions, unless someone else got there first.',
    key_after => 'note',
    undoable => $$ARRAY[split_part(item, ':', 2)]$$);

CREATE OR REPLACE FUNCTION public.board_inbox_outcomes(items text[]) RETURNS TABLE (item text, by text, did text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    still_open text[] := ARRAY(SELECT n.id FROM inbox_items(who, boards_asked_for(who, NULL)) n);
BEGIN
    PERFORM checked_range('items: the number of items', cardinality(items), 0, 500);
    RETURN QUERY
        SELECT given, o.actor, o.did
        FROM unnest(items) given, item_parts(given) parts, visible_cards(who, ARRAY[parts[2]]) c, item_outcome(who, c, parts[1], parts[3]::bigint) o
        WHERE given <> ALL (still_open);
END $$;
COMMENT ON FUNCTION public.board_inbox_outcomes IS 'Who dealt with each of these items that has left the inbox, and how.';
