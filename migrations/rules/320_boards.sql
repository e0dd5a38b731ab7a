-- Boards.

CREATE OR REPLACE FUNCTION manages_board(who caller, b boards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT who.role = 'owner' OR who.role = 'lead' AND coalesce(b.team_slug = who.team_slug, false)
$$;

CREATE OR REPLACE FUNCTION require_board_manager(who caller, b boards) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only the owner manages boards, and a lead those of its own team') WHERE NOT manages_board(who, b)
$$;

CREATE OR REPLACE FUNCTION checked_board(who caller, b boards) RETURNS boards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    b.team_slug := CASE WHEN b.team_slug IS NOT NULL THEN (find_team(b.team_slug)).slug END;
    PERFORM require_board_manager(who, b);
    PERFORM checked_slug('slug', b.slug), required_text('name', b.name, 200),
        checked_range('the lease in minutes', b.lease_minutes, 0, 525600),
        checked_range('failure limit', b.failure_limit, 1, 1000),
        checked_range('the back-off in seconds', b.backoff_seconds, 0, 3600),
        checked_range('chain limit', b.chain_limit, 0, 1000);
    RETURN b;
END $$;

CREATE OR REPLACE FUNCTION save_board(b boards, slug_was text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    UPDATE boards s SET slug = b.slug, name = b.name, team_slug = b.team_slug, lease_minutes = b.lease_minutes,
        failure_limit = b.failure_limit, backoff_seconds = b.backoff_seconds, chain_limit = b.chain_limit,
        auto_dispatch = b.auto_dispatch, paused = b.paused
    WHERE s.slug = slug_was
$$;

CREATE OR REPLACE FUNCTION public.board_board_create(
    slug text, name text, team text DEFAULT NULL, lease_minutes int DEFAULT NULL, failure_limit int DEFAULT NULL,
    backoff_seconds int DEFAULT NULL, chain_limit int DEFAULT NULL, auto_dispatch boolean DEFAULT NULL,
    columns jsonb DEFAULT NULL, labels jsonb DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS boards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    fields jsonb := jsonb_strip_nulls(jsonb_build_object('slug', slug, 'name', name, 'team_slug', team,
        'lease_minutes', lease_minutes, 'failure_limit', failure_limit, 'backoff_seconds', backoff_seconds,
        'chain_limit', chain_limit, 'auto_dispatch', auto_dispatch));
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('board_create', fields, columns, labels));
    b boards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::boards, answer);
    END IF;
    b := checked_board(who, jsonb_populate_record(b, fields));
    INSERT INTO boards (slug, name, team_slug) VALUES (b.slug, b.name, b.team_slug) ON CONFLICT DO NOTHING RETURNING * INTO b;
    PERFORM require_unused('board', slug, NOT FOUND);
    b := jsonb_populate_record(b, fields - 'team_slug');
    PERFORM save_board(b, slug);
    PERFORM set_up_columns(slug, columns), set_up_labels(slug, labels);
    PERFORM emit(b.slug, NULL, 'board_created', who.name, jsonb_build_object('name', b.name));
    RETURN remember(who, idempotency_key, b);
END $$;

-- Lays fields over a board, for an update, a pause or a resume.
CREATE OR REPLACE FUNCTION change_board(board text, fields jsonb, event text, idempotency_key text) RETURNS boards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array(event, board, fields));
    was boards;
    b boards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::boards, answer);
    END IF;
    SELECT * INTO was FROM boards s WHERE s.slug = (SELECT (find_board(who, board)).slug) FOR NO KEY UPDATE;
    PERFORM require_board_manager(who, was);
    b := checked_board(who, jsonb_populate_record(was, fields));
    IF changed_fields(was, b) <> '{}' THEN
        PERFORM require_unused('board', b.slug, EXISTS (SELECT FROM boards s WHERE s.slug = b.slug AND s.slug <> was.slug));
        PERFORM save_board(b, was.slug);
        UPDATE card_events e SET board_slug = b.slug WHERE b.slug <> was.slug AND e.board_slug = was.slug AND NOT e.board_gone;
        PERFORM emit(b.slug, NULL, event, who.name,
            jsonb_build_object('fields', changed_fields(was, b), 'previous_slug', nullif(was.slug, b.slug)));
    END IF;
    RETURN remember(who, idempotency_key, b);
END $$;

CREATE OR REPLACE FUNCTION public.board_board_update(
    board text, slug text DEFAULT NULL, name text DEFAULT NULL, team text DEFAULT NULL, lease_minutes int DEFAULT NULL,
    failure_limit int DEFAULT NULL, backoff_seconds int DEFAULT NULL, chain_limit int DEFAULT NULL,
    auto_dispatch boolean DEFAULT NULL, clear text[] DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS boards
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT change_board(board, emptied(clear, '{team,lease_minutes}') || jsonb_strip_nulls(jsonb_build_object(
        'slug', slug, 'name', name, 'team_slug', team, 'lease_minutes', lease_minutes, 'failure_limit', failure_limit,
        'backoff_seconds', backoff_seconds, 'chain_limit', chain_limit, 'auto_dispatch', auto_dispatch)),
        'board_updated', idempotency_key)
$$;

CREATE OR REPLACE FUNCTION public.board_board_pause(board text, idempotency_key text DEFAULT NULL) RETURNS boards
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT change_board(board, '{"paused": true}', 'board_paused', idempotency_key)
$$;

CREATE OR REPLACE FUNCTION public.board_board_resume(board text, idempotency_key text DEFAULT NULL) RETURNS boards
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT change_board(board, '{"paused": false}', 'board_resumed', idempotency_key)
$$;
