-- Finding a board, and who manages it. A hidden one and a missing one get the same refusal.

CREATE OR REPLACE FUNCTION find_board(who caller, board text) RETURNS boards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    b boards;
BEGIN
    SELECT * INTO b FROM boards s
    WHERE (s.slug = lower(board) OR s.id = id_in('board', board)) AND sees_team(who.role, who.team_slug, s.team_slug);
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no board %s; the boards are: %s',
            quoted(board), listed(boards_seen(who.role, who.team_slug))), 'board');
    END IF;
    RETURN b;
END $$;

-- The slug of the board that a read names, or with none, of all that the caller sees.
CREATE OR REPLACE FUNCTION boards_asked_for(who caller, board text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN board IS NULL THEN boards_seen(who.role, who.team_slug) ELSE ARRAY[(find_board(who, board)).slug] END;
END $$;

CREATE OR REPLACE FUNCTION board_of(c cards) RETURNS boards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT b FROM boards b WHERE b.slug = c.board_slug);
END $$;

CREATE OR REPLACE FUNCTION manages_board(who caller, b boards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT who.role = 'owner' OR who.role = 'lead' AND coalesce(b.team_slug = who.team_slug, false)
$$;

CREATE OR REPLACE FUNCTION require_board_manager(who caller, b boards) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only the owner manages boards, and a lead those of its own team') WHERE NOT manages_board(who, b)
$$;

CREATE OR REPLACE FUNCTION statuses() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{triage,todo,scheduled,ready,running,review,blocked,done,archived}'::text[]
$$;
