-- An import's third step: the writes. They take whole sets at once, and so pass by everything that wakes or mentions.

-- After a statement that writes the records up to a line has broken a constraint: finds the first line with which it does.
CREATE OR REPLACE FUNCTION import_refuse_bad_line(t record_type, statement text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    good bigint := 0;
    bad bigint := (SELECT max(i.line) FROM incoming i) + 1;
    tried bigint;
    fields text;
    rule text;
    problem text;
BEGIN
    WHILE bad - good > 1 LOOP
        tried := (good + bad) / 2;
        BEGIN
            EXECUTE statement USING t.name, tried;
            RAISE SQLSTATE 'KD001';
        EXCEPTION WHEN SQLSTATE 'KD001' THEN
            good := tried;
        WHEN integrity_constraint_violation OR cardinality_violation THEN
            bad := tried;
            GET STACKED DIAGNOSTICS fields = COLUMN_NAME, rule = CONSTRAINT_NAME;
            fields := coalesce(nullif(fields, ''), (
                SELECT string_agg(a.attname, ' and ')
                FROM pg_constraint k JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = ANY (k.conkey)
                WHERE k.conrelid = t.source AND k.conname = rule), 'key');
            problem := format(CASE SQLSTATE WHEN '23502' THEN 'has no %s'
                WHEN '23503' THEN 'has a value of %s that names nothing here or in the file'
                WHEN '23514' THEN 'has a value of %s that is not allowed' ELSE 'has the same %s as another' END, fields);
        END;
    END LOOP;
    PERFORM refuse_line(bad, format('the %s %s', t.name, problem)) WHERE problem IS NOT NULL;
END $$;

-- Writes the records of a type, and returns how many rows that made or changed. A field that a record lacks gets its
-- column's default, which is how an older export is read. Rows that are here stay as they are unless overwrite is set.
CREATE OR REPLACE FUNCTION import_load(t record_type, overwrite boolean) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    columns record;
    written bigint;
    statement text;
BEGIN
    SELECT string_agg(quote_ident(c.name), ', ') AS names,
        string_agg(CASE WHEN c.name = 'id' AND t.natural_key IS NOT NULL THEN 's.new'
            ELSE format('coalesce(r.%I, %s)', c.name, coalesce(c.fallback, 'NULL')) END, ', ') AS new_values,
        string_agg(quote_ident(c.name), ', ') FILTER (WHERE c.is_key) AS keys,
        string_agg(quote_ident(c.name), ', ') FILTER (WHERE NOT c.is_key) AS others,
        string_agg(format('old.%I', c.name), ', ') FILTER (WHERE NOT c.is_key) AS ours,
        string_agg(format('excluded.%I', c.name), ', ') FILTER (WHERE NOT c.is_key) AS theirs
    INTO columns FROM record_columns(t) c;
    -- A cursor below zero keeps imported history out of the feed, where it would pass for news.
    IF t.name = 'event' THEN
        columns.names := columns.names || ', cursor';
        columns.new_values := columns.new_values || ', -s.new';
    END IF;
    statement := format(
        'INSERT INTO %1$s AS old (%2$s) SELECT %3$s
        FROM incoming i LEFT JOIN serials s ON s.line = i.line AND s.type = $1, jsonb_populate_record(NULL::%1$s, i.data) r
        WHERE i.type = $1 AND ($2 IS NULL OR i.line <= $2) ON CONFLICT %4$s',
        t.source, columns.names, columns.new_values,
        CASE WHEN overwrite AND columns.others IS NOT NULL
            THEN format('(%s) DO UPDATE SET (%s) = ROW(%s) WHERE ROW(%s) IS DISTINCT FROM ROW(%3$s)',
                columns.keys, columns.others, columns.theirs, columns.ours)
            ELSE 'DO NOTHING' END);
    EXECUTE statement USING t.name, NULL::bigint;
    GET DIAGNOSTICS written = ROW_COUNT;
    -- Or the foreign keys of the next table would be checked by a plan that was made for an empty one.
    IF written > 500 THEN
        EXECUTE format('ANALYZE %s (%s)', t.source, columns.keys);
    END IF;
    RETURN written;
EXCEPTION WHEN integrity_constraint_violation OR cardinality_violation THEN
    PERFORM import_refuse_bad_line(t, statement);
    RAISE;
END $$;

-- Copies the fields that an update must keep from each existing card into its record. A partial record, from a source that has no
-- history, cannot know why a card is blocked or what it returned.
CREATE OR REPLACE FUNCTION import_carry_over(converted boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE incoming i SET data = jsonb_set(i.data, '{fields}', o.fields || coalesce(i.data -> 'fields', '{}'))
    FROM arrivals a JOIN card_originals o ON o.card_id = a.id
    WHERE i.type = 'original' AND a.card = i.card AND a.partial;

    UPDATE incoming i SET data = i.data || jsonb_strip_nulls(jsonb_build_object(
        'version', greatest(c.version + 1, (i.data ->> 'version')::int),
        'position', CASE WHEN converted THEN c.position END,
        'created_at', CASE WHEN NOT i.data ? 'created_at' THEN c.created_at END,
        'completed_at', CASE WHEN i.data ->> 'status' = 'done' AND NOT i.data ? 'completed_at' THEN c.completed_at END,
        'contract', CASE WHEN converted AND c.contract ? 'budget'
            THEN jsonb_set(coalesce(i.data -> 'contract', '{}'), '{budget}',
                (c.contract -> 'budget') || coalesce(i.data #> '{contract,budget}', '{}')) END,
        'result', CASE WHEN a.partial AND i.data ->> 'result' IS NULL THEN c.result END,
        'block_kind', CASE WHEN a.partial AND i.data ->> 'status' = c.status THEN c.block_kind END,
        'block_reason', CASE WHEN a.partial AND i.data ->> 'status' = c.status THEN c.block_reason END))
    FROM arrivals a JOIN cards c ON c.id = a.id
    WHERE i.type = 'card' AND a.card = i.card AND a.action = 'updated';

    IF converted THEN
        UPDATE incoming i SET data = i.data || jsonb_build_object('completed_at', now())
        WHERE i.type = 'card' AND i.data ->> 'status' = 'done' AND NOT i.data ? 'completed_at';
        UPDATE incoming i SET data = i.data || jsonb_build_object('position', p.position) FROM (
            SELECT o.card, nextval('card_position') AS position
            FROM (SELECT a.card FROM arrivals a WHERE a.action = 'created' ORDER BY a.rank DESC, a.place) o) p
        WHERE i.type = 'card' AND i.card = p.card;
    ELSE
        PERFORM setval('card_position', greatest(ceil(max((i.data ->> 'position')::float8))::bigint, nextval('card_position')))
        FROM incoming i WHERE i.type = 'card' HAVING count(*) > 0;
    END IF;
END $$;

-- Reorders a board's imported cards as in their source, reusing the positions that they already hold.
CREATE OR REPLACE FUNCTION import_keep_order(board text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    WITH pool AS MATERIALIZED (
        SELECT c.id, c.position, row_number() OVER (ORDER BY c.priority, c.position, c.id) AS has,
            row_number() OVER (ORDER BY c.priority, m.rank DESC, m.created_at, c.position, c.id) AS wants
        FROM import_marks m JOIN cards c ON c.id = m.card_id
        WHERE c.board_slug = board AND m.rank IS NOT NULL AND NOT changed_since(c.id, m.last_event))
    UPDATE cards c SET position = seat.position FROM pool p JOIN pool seat ON seat.has = p.wants
    WHERE c.id = p.id AND p.has <> p.wants
$$;

CREATE OR REPLACE FUNCTION closes_cycle(who caller, card text, dependency text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM require_no_cycle(who, card, dependency);
    RETURN false;
EXCEPTION WHEN SQLSTATE 'KB420' THEN
    RETURN true;
END $$;

-- Writes the dependencies, and returns how many. One that would close a cycle is treated like one that is missing.
CREATE OR REPLACE FUNCTION import_link(who caller) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    written bigint;
    link record;
BEGIN
    DELETE FROM card_deps d USING arrivals a
    WHERE d.card_id = a.id AND a.action = 'updated' AND NOT a.partial
        AND NOT EXISTS (SELECT FROM arriving_links l WHERE l.card = a.card AND l.far_id = d.depends_on);
    INSERT INTO import_notes (card, kind, text)
    SELECT l.card, 'repaired', format('its link to %s was left out, since that card is not here', quoted(l.far))
    FROM arriving_links l JOIN arrivals a ON a.card = l.card WHERE l.far_id IS NULL AND a.action IN ('created', 'updated');

    -- Links from a new card to an older one cannot make a cycle among themselves. Only the others are walked.
    INSERT INTO card_deps (card_id, depends_on, waived)
    SELECT a.id, l.far_id, l.waived FROM arriving_links l JOIN arrivals a ON a.card = l.card
        LEFT JOIN arrivals far ON far.id = l.far_id
    WHERE a.action = 'created' AND l.far_id IS NOT NULL AND coalesce(far.action <> 'created' OR far.place < a.place, true)
    ON CONFLICT DO NOTHING;
    GET DIAGNOSTICS written = ROW_COUNT;
    ANALYZE card_deps;
    CREATE INDEX ON arriving_links (card);
    FOR link IN
        SELECT l.*, a.id FROM arriving_links l JOIN arrivals a ON a.card = l.card
        WHERE a.action IN ('created', 'updated') AND l.far_id IS NOT NULL
            AND NOT EXISTS (SELECT FROM card_deps d WHERE (d.card_id, d.depends_on, d.waived) = (a.id, l.far_id, l.waived))
        ORDER BY a.place, l.far_id
    LOOP
        IF closes_cycle(who, link.id, link.far_id) THEN
            UPDATE arriving_links l SET far_id = NULL WHERE l.card = link.card AND l.far = link.far;
            INSERT INTO import_notes (card, kind, text)
            VALUES (link.card, 'repaired', format('its link to %s was left out, since it closes a cycle', link.far));
        ELSE
            INSERT INTO card_deps (card_id, depends_on, waived) VALUES (link.id, link.far_id, link.waived)
            ON CONFLICT (card_id, depends_on) DO UPDATE SET waived = excluded.waived;
            written := written + 1;
        END IF;
    END LOOP;
    RETURN written;
END $$;

-- Elsewhere a dependency that was archived unfinished counts as met. Here it would never be.
CREATE OR REPLACE FUNCTION import_waive_abandoned() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    WITH waived AS (
        UPDATE card_deps d SET waived = true FROM arrivals a, cards u
        WHERE d.card_id = a.id AND a.action <> 'kept' AND u.id = d.depends_on AND NOT d.waived
            AND u.status = 'archived' AND u.completed_at IS NULL
            AND u.id IN (SELECT m.card_id FROM import_marks m WHERE NOT changed_since(m.card_id, m.last_event))
            AND (a.action <> 'unchanged' OR u.id IN (SELECT p.id FROM arrivals p WHERE p.action = 'updated'))
        RETURNING a.card, u.id)
    INSERT INTO import_notes (card, kind, text)
    SELECT w.card, 'waived', format('its link to %s is waived, since that card was archived unfinished', w.id) FROM waived w;
END $$;

-- Holds each card that waits for something that we cannot see, and settles the others. A tracker's open cards all come as ready.
CREATE OR REPLACE FUNCTION import_settle(from_tracker boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    waiter cards;
BEGIN
    WITH held AS (
        UPDATE cards c SET status = 'blocked', block_kind = 'needs-owner', block_cause = 'board', column_name = NULL,
            block_reason = 'It waited for cards that the import could not link. Import them, or let it go.'
        FROM arrivals a JOIN cards was ON was.id = a.id
        WHERE c.id = a.id AND a.action IN ('created', 'updated')
            AND (c.status = 'todo' OR is_blocked_on_dependencies(c))
            AND (a.partial AND NOT is_waiting(c) OR a.card IN (SELECT l.card FROM arriving_links l WHERE l.far_id IS NULL))
        RETURNING a.card, a.id, emit(c.board_slug, c.id, 'blocked', NULL, jsonb_build_object(
            'from', was.status, 'to', c.status, 'block_kind', c.block_kind, 'block_reason', c.block_reason)))
    INSERT INTO import_notes (card, kind, text)
    SELECT h.card, 'held',
        format('it waits for cards that are not linked: import them with their links, or run `board move %s ready`', h.id)
    FROM held h;

    WITH settled AS (
        UPDATE cards c SET status = settled_status(c), column_name = NULL FROM arrivals a
        WHERE c.id = a.id AND a.action IN ('created', 'updated') AND c.status IN ('todo', 'ready') AND settled_status(c) <> c.status
        RETURNING a.card, c.status)
    INSERT INTO import_notes (card, kind, text)
    SELECT s.card, 'repaired', format('its dependencies make it %s', s.status) FROM settled s WHERE NOT from_tracker;

    -- A review card that a converter made has no record once its subject has left review.
    FOR waiter IN
        SELECT c.* FROM cards c
        WHERE c.id IN (SELECT d.card_id FROM card_deps d JOIN arrivals a ON a.id = d.depends_on WHERE a.action = 'updated')
            AND c.id NOT IN (SELECT a.id FROM arrivals a WHERE a.action IN ('created', 'updated'))
        ORDER BY c.id FOR NO KEY UPDATE
    LOOP
        IF waiter.kind = 'review' AND waiter.status = 'ready' AND (subject_of(waiter)).status <> 'review' AND EXISTS (
            SELECT FROM import_marks m
            WHERE m.card_id = waiter.id AND m.rank IS NOT NULL AND NOT changed_since(m.card_id, m.last_event))
        THEN
            PERFORM set_status(waiter, 'archived', NULL, 'moved', '{"note": "Its review has ended in the source."}');
        ELSE
            PERFORM resettle(waiter);
        END IF;
    END LOOP;

    PERFORM refuse('INVALID',
        format('%s is %s, but has %s open run', a.card, c.status, CASE WHEN r.id IS NULL THEN 'no' ELSE 'an' END))
    FROM arrivals a JOIN cards c ON c.id = a.id LEFT JOIN card_runs r ON r.card_id = c.id AND r.finished_at IS NULL
    WHERE (c.status = 'running') <> (r.id IS NOT NULL);
END $$;
