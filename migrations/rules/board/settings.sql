-- Creating and changing boards.

CREATE OR REPLACE FUNCTION checked_board(who caller, b boards) RETURNS boards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    b.team_slug := CASE WHEN b.team_slug IS NOT NULL THEN (find_team(b.team_slug)).slug END;
    PERFORM require_board_manager(who, b);
    PERFORM checked_slug('slug', b.slug), required_text('name', b.name, 200),
        checked_range('lease_minutes: the lease in minutes', b.lease_minutes, 0, 525600),
        checked_range('failure limit', b.failure_limit, 1, 1000),
        checked_range('backoff_seconds: the back-off in seconds', b.backoff_seconds, 0, 3600),
        checked_range('chain limit', b.chain_limit, 0, 1000);
    RETURN b;
END $$;

CREATE OR REPLACE FUNCTION save_board(b boards) RETURNS boards
LANGUAGE sql VOLATILE AS $$
    UPDATE boards s SET name = b.name, team_slug = b.team_slug, lease_minutes = b.lease_minutes,
        failure_limit = b.failure_limit, backoff_seconds = b.backoff_seconds, chain_limit = b.chain_limit,
        auto_dispatch = b.auto_dispatch, paused = b.paused
    WHERE s.id = b.id RETURNING *
$$;

CREATE OR REPLACE FUNCTION board_create(
    who caller, fields jsonb, slug text, name text, team text DEFAULT NULL, lease_minutes int DEFAULT NULL,
    failure_limit int DEFAULT NULL,
    backoff_seconds int DEFAULT NULL, chain_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL,
    columns jsonb DEFAULT NULL, labels jsonb DEFAULT NULL
) RETURNS boards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    b boards;
BEGIN
    b := checked_board(who, jsonb_populate_record(b, fields));
    INSERT INTO boards (slug, name, team_slug) VALUES (b.slug, b.name, b.team_slug) ON CONFLICT DO NOTHING RETURNING * INTO b;
    PERFORM require_unused('board', slug, NOT FOUND);
    b := jsonb_populate_record(b, jsonb_strip_nulls(fields) - 'team_slug');
    b := save_board(b);
    PERFORM set_up_columns(slug, columns);
    PERFORM set_up_labels(slug, labels);
    PERFORM emit(b.slug, NULL, 'board_created', who.name, jsonb_build_object('name', b.name));
    RETURN b;
END $$;
SELECT add_write('board_create', 'Creates a board.');

-- A card may name the root of its chain only if all who see the card can see the root too. Returns the cards that
-- would break that rule if this board belonged to this team.
CREATE OR REPLACE FUNCTION cards_with_hidden_roots(board text, team text) RETURNS text[]
LANGUAGE sql STABLE AS $$
    WITH audience AS (SELECT b.slug, CASE b.slug WHEN board THEN team ELSE b.team_slug END AS team_slug FROM boards b)
    SELECT ARRAY(
        SELECT c.id FROM cards c JOIN cards root ON root.id = c.chain_root
            JOIN audience near ON near.slug = c.board_slug JOIN audience far ON far.slug = root.board_slug
        WHERE NOT sees_team('member', near.team_slug, far.team_slug))
$$;

CREATE OR REPLACE FUNCTION hide_chain_roots(ids text[]) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT lock_cards(ids);
    UPDATE cards c SET chain_root = NULL WHERE c.id = ANY (ids)
$$;

-- Changes some of a board's fields, for an update, a pause or a resume.
CREATE OR REPLACE FUNCTION change_board(who caller, board text, fields jsonb, event text, expected_version int DEFAULT NULL)
RETURNS boards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was boards := find_board(who, board);
    slug_was text := was.slug;
    renamed boolean;
    b boards;
BEGIN
    PERFORM require_board_manager(who, was);
    b := checked_board(who, jsonb_populate_record(was, fields));
    renamed := rename_row('board', 'boards', 'slug', was.id, was.slug, b.slug, expected_version);
    IF b.team_slug IS DISTINCT FROM was.team_slug THEN
        PERFORM hide_chain_roots(cards_with_hidden_roots(b.slug, b.team_slug));
    END IF;

    PERFORM lock_version('the board ' || slug_was, 'boards', b.id, expected_version, renamed);
    was := find_board(who, 'board:' || b.id);
    PERFORM require_board_manager(who, was);
    was.slug := slug_was;
    b := checked_board(who, jsonb_populate_record(was, fields));
    IF changed_fields(was, b) <> '{}' THEN
        PERFORM emit(b.slug, NULL, event, who.name,
            jsonb_build_object('fields', changed_fields(was, b), 'previous_slug', nullif(was.slug, b.slug)));
        b := save_board(b);
    END IF;
    RETURN b;
END $$;

CREATE OR REPLACE FUNCTION board_update(
    who caller, fields jsonb, board text, slug text DEFAULT NULL, name text DEFAULT NULL, team text DEFAULT NULL,
    lease_minutes int DEFAULT NULL, failure_limit int DEFAULT NULL, backoff_seconds int DEFAULT NULL,
    chain_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL, clear text[] DEFAULT NULL, expected_version int DEFAULT NULL
) RETURNS boards
LANGUAGE sql VOLATILE AS $$
    SELECT change_board(who, board, cleared_fields(clear, '{team,lease_minutes}') || jsonb_strip_nulls(fields),
        'board_updated', expected_version)
$$;
SELECT add_write('board_update', 'Changes a board''s name, team or defaults.');

CREATE OR REPLACE FUNCTION board_pause(who caller, board text) RETURNS boards
LANGUAGE sql VOLATILE AS $$
    SELECT change_board(who, board, '{"paused": true}', 'board_paused')
$$;
SELECT add_write('board_pause', 'Stops lanes from claiming on a board.');

CREATE OR REPLACE FUNCTION board_resume(who caller, board text) RETURNS boards
LANGUAGE sql VOLATILE AS $$
    SELECT change_board(who, board, '{"paused": false}', 'board_resumed')
$$;
SELECT add_write('board_resume', 'Lets lanes claim on a paused board again.');
