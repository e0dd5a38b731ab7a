-- WIP limits. They hold for claims and for moves by hand. Where none is set, nothing is locked or counted.

-- How many cards a column holds, counting no further than most.
CREATE OR REPLACE FUNCTION cards_in(col board_columns, most int) RETURNS int
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF col.entry THEN
        RETURN (SELECT count(*) FROM (
            SELECT FROM cards s WHERE s.board_slug = col.board_slug AND s.status = col.status AND s.column_name IS NULL
            ORDER BY s.priority, s.position, s.id LIMIT most) head);
    END IF;
    RETURN (SELECT count(*) FROM (
        SELECT FROM cards s WHERE s.board_slug = col.board_slug AND s.column_name = col.name
        ORDER BY s.priority, s.position, s.id LIMIT most) head);
END $$;

-- Says that a column has no room, or null if it has.
CREATE OR REPLACE FUNCTION no_room(col board_columns) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF col.wip_limit IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN CASE WHEN cards_in(col, col.wip_limit) = col.wip_limit
        THEN format('the column %s is at its WIP limit of %s', quoted(col.name), col.wip_limit) END;
END $$;

-- no_room for a card that is about to enter the column. Those who enter a limited one go in turn, until they commit.
CREATE OR REPLACE FUNCTION reserve_room(col board_columns) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF col.wip_limit IS NOT NULL THEN
        SELECT * INTO col FROM board_columns k WHERE k.board_slug = col.board_slug AND k.name = col.name FOR NO KEY UPDATE;
        PERFORM refuse('CONFLICT', 'the board''s columns changed just now; try again') WHERE NOT FOUND;
    END IF;
    RETURN no_room(col);
END $$;

-- The boards on which a claim would find no room. A hint: only reserve_room decides.
CREATE OR REPLACE FUNCTION full_boards() RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT k.board_slug FROM board_columns k
        WHERE k.status = 'running' AND k.wip_limit IS NOT NULL AND k.entry AND no_room(k) IS NOT NULL);
END $$;

-- How many cards each column of these boards holds, up to 1,001, which is over every limit.
CREATE OR REPLACE FUNCTION public.board_column_counts(boards text[], only_limited boolean DEFAULT false)
RETURNS TABLE (board_slug text, name text, count int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT k.board_slug, k.name, cards_in(k, 1001) FROM board_columns k
    WHERE k.board_slug = ANY (boards) AND among(k.board_slug, (SELECT policy_boards()))
        AND (k.wip_limit IS NOT NULL OR NOT only_limited)
$$;
