-- The inbox. It is worked out from the cards at each read, so an item leaves it however it was dealt with.

CREATE OR REPLACE FUNCTION public.board_inbox(board text DEFAULT NULL)
RETURNS TABLE (id text, kind text, rank int, since timestamptz, text text, card_id text, attention_id bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    looked_at text[] := CASE WHEN board IS NULL THEN seen ELSE ARRAY[(find_board(who, board)).slug] END;
BEGIN
    RETURN QUERY
    SELECT concat_ws(':', n.kind, n.card, coalesce(n.call, (extract(epoch FROM n.since) * 1000)::bigint)) COLLATE "default",
        n.kind, array_position('{question,attention,approval,review,gave-up,budget,blocked}', n.kind), n.since,
        clip(n.words, 2000), n.card COLLATE "default", n.call
    FROM (
        SELECT CASE WHEN a.is_question THEN 'question' ELSE 'attention' END, a.created_at, a.reason, a.card_id, a.id
        FROM card_attention a JOIN cards c ON c.id = a.card_id LEFT JOIN org_agents m ON m.name = a.member
        WHERE a.cleared_at IS NULL AND c.status <> 'archived' AND among(c.board_slug, looked_at)
            -- A call for a member who can no longer answer it falls to every person.
            AND (a.member = who.name OR who.is_person AND (a.member IS NULL OR NOT can_answer_on(m, c)))
        UNION ALL
        SELECT need_of_block(c), c.status_at, c.block_reason, c.id, NULL
        FROM cards c WHERE who.is_person AND c.board_slug = ANY (looked_at) AND c.status = 'blocked'
        UNION ALL
        SELECT 'review', c.status_at, c.result, c.id, NULL
        FROM cards c
        WHERE who.is_person AND c.board_slug = ANY (looked_at) AND c.status = 'review'
            AND NOT EXISTS (SELECT FROM reviews_of(c.id) s WHERE s.status <> 'done')
        UNION ALL
        SELECT 'review', c.status_at, CASE WHEN among(s.board_slug, seen) THEN s.result END, c.id, NULL
        FROM cards s, reviews_of(s.id) c
        WHERE s.board_slug = ANY (ARRAY(SELECT b.slug FROM boards b)) AND s.status = 'review'
            AND among(c.board_slug, looked_at) AND c.status IN ('ready', 'running')
            AND coalesce(c.assignee = who.name, who.is_person AND NOT reviews_work_of(c, who.name))
    ) n (kind, since, words, card, call)
    WHERE n.kind IS NOT NULL;
END $$;
COMMENT ON FUNCTION public.board_inbox IS 'What needs the caller now. Read it by rank, then since. A bot gets only what names it.';
