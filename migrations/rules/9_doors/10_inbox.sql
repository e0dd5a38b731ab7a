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

SELECT add_write('inbox_resolve', 'Deals with an inbox item by one of its actions, unless someone else got there first.');
