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

-- Says that a column has no room, or null if it has. "entering" are the cards that the caller is about to put there.
CREATE OR REPLACE FUNCTION column_full_reason(col board_columns, entering int DEFAULT 0) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF col.wip_limit IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN CASE WHEN entering + cards_in(col, col.wip_limit) >= col.wip_limit
        THEN format('the column %s is at its WIP limit of %s', quoted(col.name), col.wip_limit) END;
END $$;

-- column_full_reason for a card that is about to enter the column. A limited column stays locked until the commit.
CREATE OR REPLACE FUNCTION reserve_room(col board_columns) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF col.wip_limit IS NOT NULL THEN
        SELECT * INTO col FROM board_columns k WHERE k.board_slug = col.board_slug AND k.name = col.name FOR NO KEY UPDATE;
        PERFORM refuse('CONFLICT', 'the board''s columns changed just now; try again') WHERE NOT FOUND;
    END IF;
    RETURN column_full_reason(col);
END $$;
