-- The cards of a goal that wait for one which was archived unfinished. A person decides for them as for a stack's.

-- Each with the dropped card, and whether it waits for that directly or only through others.
CREATE OR REPLACE FUNCTION cards_after_dropped() RETURNS TABLE (card_id text, dropped text, direct boolean)
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off AS $$
    WITH RECURSIVE links AS (
        SELECT c.id, c.board_slug, d.depends_on FROM cards c JOIN card_deps d ON d.card_id = c.id AND NOT d.waived
        WHERE c.goal IS NOT NULL AND c.kind <> 'review' AND c.status IN ('todo', 'blocked')
            AND (c.status = 'todo' OR is_blocked_on_dependencies(c))
    ), stranded (id, board_slug, dropped, direct) AS (
        SELECT l.id, l.board_slug, u.id, true FROM links l, LATERAL (SELECT * FROM cards s WHERE s.id = l.depends_on OFFSET 0) u
        WHERE u.status = 'archived' AND u.completed_at IS NULL AND shares_audience(l.board_slug, u.board_slug)
        UNION
        SELECT l.id, l.board_slug, s.dropped, false FROM stranded s JOIN links l ON (l.depends_on, l.board_slug) = (s.id, s.board_slug))
    SELECT s.id, s.dropped, bool_or(s.direct) FROM stranded s GROUP BY s.id, s.dropped
$$;

CREATE OR REPLACE FUNCTION after_dropped_notice(dropped text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT format('This waits for %s, which was archived unfinished. So the cards above that one, which are this and all that wait '
        'for it, cannot start. If they go on without it, they wait for what it did. Or bring it back.', dropped)
$$;
