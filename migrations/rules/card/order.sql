-- Dispatch order.

-- New cards take whole numbers as their positions, and reordered ones the fractions between. These are the cards
-- between the two whole numbers on one side, -1 or 1, of a card.
CREATE OR REPLACE FUNCTION cards_around(mark cards, side int, OUT base double precision, OUT crowd cards[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    every_board text[] := ARRAY(SELECT b.slug FROM boards b); -- named so that cards_column serves
BEGIN
    base := CASE side WHEN 1 THEN floor(mark.position) ELSE ceil(mark.position) - 1 END;
    crowd := ARRAY(
        SELECT s FROM cards s
        WHERE s.board_slug = ANY (every_board) AND s.status = ANY ((statuses())[1:8]) AND s.priority = mark.priority
            AND s.position > base AND s.position < base + 1
        ORDER BY s.position, s.id);
END $$;

-- A free position right beside a card, or null if the fractions there have run out.
CREATE OR REPLACE FUNCTION position_beside(mark cards, side int) RETURNS double precision
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN abs(bound - mark.position) > 1e-6 THEN (bound + mark.position) / 2 END
    FROM cards_around(mark, side) a, LATERAL (
        SELECT CASE side WHEN 1 THEN coalesce(min(s.position), a.base + 1) ELSE coalesce(max(s.position), a.base) END
        FROM unnest(a.crowd) s WHERE sign(s.position - mark.position) = side) nearest (bound)
$$;

-- Locks the card that is to go beside a mark, and spreads the cards there out again if they leave no room.
CREATE OR REPLACE FUNCTION make_room_beside(mark cards, side int, card text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    around record := cards_around(mark, side);
    moved cards;
BEGIN
    IF position_beside(mark, side) IS NOT NULL THEN
        RETURN;
    END IF;
    PERFORM lock_cards(ARRAY(SELECT s.id FROM unnest(around.crowd) s) || card);
    FOR moved IN
        UPDATE cards s SET position = around.base + t.ordinality / (cardinality(around.crowd) + 1.0), version = s.version + 1
        FROM unnest(around.crowd) WITH ORDINALITY t WHERE s.id = t.id AND s.position = t.position RETURNING s.*
    LOOP
        PERFORM emit(moved.board_slug, moved.id, 'updated', NULL, '{"fields": ["position"]}');
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION card_reorder(who caller, card text, before text DEFAULT NULL, after text DEFAULT NULL) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    side int := CASE WHEN before IS NULL THEN 1 ELSE -1 END;
    was cards;
    c cards;
    mark cards;
BEGIN
    IF num_nonnulls(before, after) <> 1 THEN
        PERFORM refuse('INVALID', 'give exactly one of before and after', 'before');
    END IF;
    was := find_card(who, card);
    mark := find_card(who, coalesce(before, after), CASE side WHEN 1 THEN 'after' ELSE 'before' END);
    IF mark.id = was.id OR mark.status = 'archived' THEN
        PERFORM refuse('INVALID', 'a card goes before or after another card that is not archived',
            CASE side WHEN 1 THEN 'after' ELSE 'before' END);
    END IF;
    PERFORM make_room_beside(mark, side, was.id);
    was := lock_card(was);
    PERFORM require_editor(who, was, 'reorder');
    mark := find_card(who, mark.id);
    c := was;
    c.priority := mark.priority;
    c.position := coalesce(position_beside(mark, side), mark.position + side * 1e-7);
    RETURN save_card(who, c, was, 'updated');
END $$;
SELECT add_write('card_reorder', 'Puts a card just before or after another in dispatch order.', undoable => 'ARRAY[card]');
