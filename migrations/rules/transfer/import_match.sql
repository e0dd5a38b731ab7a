-- An import's second step: which of the file's cards and rows are here already, and the id that each will have.

-- The time of creation by which a card's record is known again. It is null where the id in its source is enough.
CREATE OR REPLACE FUNCTION identifying_time(card jsonb) RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN NOT card @> '{"import": {"timeless": true}}' THEN (card ->> 'created_at')::timestamptz END
$$;

-- A converter lists in the header the times that gave no zone, and the zone that it read them in. If the source was
-- imported before, they are read again in the zone of that import, so that a file means the same from anywhere.
-- Returns the zone that holds, or null if no time needs one.
CREATE OR REPLACE FUNCTION import_settle_zone(header jsonb) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    given CONSTANT text := header ->> 'zone';
    earlier text;
    moved jsonb;
BEGIN
    IF given IS NULL THEN
        RETURN NULL;
    END IF;
    SELECT m.zone INTO earlier
    FROM incoming i JOIN import_marks m ON m.source_id = i.data #>> '{import,source_id}'
        JOIN cards c ON c.id = m.card_id AND c.board_slug = i.data ->> 'board_slug'
    WHERE i.type = 'card' AND m.zone IS NOT NULL AND (m.created_at IS NOT DISTINCT FROM identifying_time(i.data)
        OR m.created_at AT TIME ZONE m.zone = identifying_time(i.data) AT TIME ZONE given)
    ORDER BY i.line LIMIT 1;
    IF earlier <> given THEN
        -- Spelled as the converter spells them, since a card's digest is of the text.
        SELECT jsonb_object_agg(t,
            (to_jsonb(t::timestamptz AT TIME ZONE given AT TIME ZONE earlier AT TIME ZONE 'UTC') #>> '{}') || 'Z')
        INTO moved FROM jsonb_array_elements_text(header -> 'local_times') t;
        UPDATE incoming i SET data = i.data || coalesce((
            SELECT jsonb_object_agg(f.key, moved -> f.value) FROM jsonb_each_text(i.data) f
            WHERE f.key ~ '_at$|^scheduled_for$' AND moved ? f.value), '{}');
    END IF;
    INSERT INTO import_notes (kind, text)
    VALUES ('assumed', format('times with no zone were read in %s%s', coalesce(earlier, given),
        CASE WHEN earlier IS NULL THEN '; --zone names another' ELSE ', as when this source was first imported' END));
    RETURN coalesce(earlier, given);
END $$;

-- Leaves out the cards that were purged from their board, and the links to them.
CREATE OR REPLACE FUNCTION import_drop_purged() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    gone text[] := ARRAY(
        SELECT i.card FROM incoming i JOIN boards b ON b.slug = i.data ->> 'board_slug'
            JOIN purged_cards p ON p.board_id = b.id AND p.source_id = coalesce(i.data #>> '{import,source_id}', i.card)
        WHERE i.type = 'card' AND p.created_at IS NOT DISTINCT FROM identifying_time(i.data));
BEGIN
    IF gone <> '{}' THEN
        -- Their reviews quote them.
        gone := gone || ARRAY(
            SELECT i.card FROM incoming i JOIN incoming r ON r.type = 'card' AND r.card = i.card AND r.data ->> 'kind' = 'review'
            WHERE i.type = 'dependency' AND i.data ->> 'depends_on' = ANY (gone));
        DELETE FROM incoming i WHERE i.card = ANY (gone) OR i.data ->> 'depends_on' = ANY (gone)
            OR i.type = 'message' AND i.data ->> 'card_id' = ANY (gone);
        INSERT INTO import_notes (kind, text)
        SELECT DISTINCT 'purged', format('%s was left out, since it, or the card that it reviews, was purged here', quoted(id))
        FROM unnest(gone) id;
    END IF;
END $$;

-- A card is one that is here if it is on the same board, and has the same id in its source and the same time of
-- creation. Any other card whose id is taken gets a new one.
CREATE OR REPLACE FUNCTION import_match_cards() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM refuse_line(max(i.line),
        CASE WHEN i.card IS NULL THEN 'the card has no id' ELSE format('the card %s comes twice', i.card) END)
    FROM incoming i WHERE i.type = 'card' GROUP BY i.card HAVING count(*) > 1 OR i.card IS NULL;
    INSERT INTO arrivals
    SELECT f.card, coalesce(here.id, CASE WHEN taken.id IS NULL THEN f.card ELSE new_card_id() END),
        f.board, f.source_id, f.created_at, f.updated_at, f.rank, f.partial,
        row_number() OVER (ORDER BY f.born, f.line), NULL, CASE WHEN here.id IS NULL THEN 'created' END
    FROM (
        SELECT i.line, i.card, i.data ->> 'board_slug' AS board, coalesce(i.data #>> '{import,source_id}', i.card) AS source_id,
            identifying_time(i.data) AS created_at, (i.data ->> 'created_at')::timestamptz AS born,
            (i.data ->> 'updated_at')::timestamptz AS updated_at,
            (i.data #>> '{import,rank}')::float8 AS rank, i.data @> '{"import": {"partial": true}}' AS partial
        FROM incoming i WHERE i.type = 'card') f
        LEFT JOIN cards taken ON taken.id = f.card
        CROSS JOIN LATERAL (SELECT coalesce(
            (SELECT m.card_id FROM import_marks m JOIN cards c ON c.id = m.card_id
                WHERE m.source_id = f.source_id AND m.created_at IS NOT DISTINCT FROM f.created_at AND c.board_slug = f.board
                LIMIT 1),
            -- `board list --csv` has whole seconds.
            CASE WHEN taken.board_slug = f.board
                AND f.created_at IN (taken.created_at, date_trunc('second', taken.created_at)) THEN taken.id END) OFFSET 0) here (id);
    CREATE INDEX ON arrivals (id);
    ANALYZE arrivals;
    IF EXISTS (SELECT FROM arrivals a WHERE a.action IS NULL) THEN
        PERFORM take_contended_lock('links', '30s');
        PERFORM lock_affected(ARRAY(SELECT a.id FROM arrivals a WHERE a.action IS NULL));
    END IF;
END $$;

-- A dependency that is not in the file may be here already: from an earlier import, or under its own id.
CREATE OR REPLACE FUNCTION import_match_links(converted boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO arriving_links
    SELECT a.card, coalesce(far.source_id, l.name), coalesce(far.id,
            (SELECT m.card_id FROM import_marks m JOIN cards c ON c.id = m.card_id
                WHERE m.source_id = l.name AND c.board_slug = a.board AND NOT EXISTS (
                    SELECT FROM card_originals o WHERE o.card_id = c.id
                        AND strpos(lower(o.fields ->> 'url'), i.data #>> '{depends_on,url_part}') = 0)
                LIMIT 1),
            (SELECT c.id FROM cards c WHERE c.id = l.name AND (NOT converted OR c.board_slug = a.board))),
        i.data @> '{"waived": true}'
    FROM incoming i JOIN arrivals a ON a.card = i.card
        -- A converter writes {"source_id": ...} for a card that it has not seen. With "url_part", a card whose
        -- original has a URL without that part is of another repository.
        CROSS JOIN coalesce(i.data #>> '{depends_on,source_id}', i.data ->> 'depends_on') l (name)
        LEFT JOIN arrivals far ON far.card = i.data ->> 'depends_on'
    WHERE i.type = 'dependency';
    ANALYZE arriving_links;
END $$;

-- Gives a record that hangs off another, as a log does off its run, that record's card.
CREATE OR REPLACE FUNCTION import_trace_cards() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r record;
BEGIN
    FOR r IN SELECT * FROM record_references() s WHERE s.required AND s.target <> 'card' LOOP
        UPDATE incoming i SET card = parent.card FROM incoming parent
        WHERE i.type = r.type AND i.card IS NULL AND parent.type = r.target AND parent.data -> 'id' = i.data #> r.path;
    END LOOP;
END $$;

-- Whether someone has acted on a card since an event. What the board did by itself does not count, nor a comment,
-- which an update leaves in place.
CREATE OR REPLACE FUNCTION changed_since(card text, event bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM card_events e WHERE e.card_id = card AND e.id > event AND e.actor IS NOT NULL AND e.kind <> 'commented')
$$;

-- Decides what becomes of each card that is here.
CREATE OR REPLACE FUNCTION import_decide() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    -- A sum, so that the order of the lines does not matter, and without the ids, which depend on what else the file
    -- holds. A dependency that has arrived since changes it too.
    UPDATE arrivals a SET digest = d.total FROM (
        SELECT h.card, sum(h.hash) AS total FROM (
            SELECT i.card, jsonb_hash_extended(i.data - '{id,card_id,run_id,attachment_id,depends_on,board_slug}'::text[], 0) AS hash
            FROM incoming i
            UNION ALL SELECT l.card, jsonb_hash_extended(jsonb_build_array(l.far, l.far_id IS NULL), 0) FROM arriving_links l) h
        GROUP BY h.card) d
    WHERE d.card = a.card;

    WITH verdicts AS (
        SELECT a.card, CASE
            WHEN m.digest = a.digest OR m.card_id IS NULL AND c.updated_at = a.updated_at THEN 'unchanged'
            WHEN m.card_id IS NULL THEN 'it is here already and differs, so it was left alone'
            WHEN changed_since(a.id, m.last_event) THEN 'it was changed here, so it was left alone'
            WHEN a.updated_at < m.updated_at AND NOT a.partial THEN 'a newer copy was imported before, so it was left alone'
            ELSE 'updated' END AS verdict
        FROM arrivals a JOIN cards c ON c.id = a.id
            -- Only a converter gives a rank, and what it left says nothing about an export's copy of the card.
            LEFT JOIN import_marks m ON m.card_id = a.id AND (m.rank IS NULL) = (a.rank IS NULL)
        WHERE a.action IS NULL
    ), decided AS (
        UPDATE arrivals a SET action = CASE WHEN v.verdict IN ('unchanged', 'updated') THEN v.verdict ELSE 'kept' END
        FROM verdicts v WHERE v.card = a.card RETURNING a.card, a.action, v.verdict
    )
    INSERT INTO import_notes (card, kind, text) SELECT d.card, 'kept', d.verdict FROM decided d WHERE d.action = 'kept';
    ANALYZE arrivals;
END $$;

-- Projects number their items alike, so an id with no time of creation, or with only a date, may be another project's.
-- The file is taken for another project if it would overwrite a card that shares neither title nor body with it, or if
-- half of the cards that it meets by such ids are so.
CREATE OR REPLACE FUNCTION import_check_project(zone text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    PERFORM refuse('CONFLICT', format('this looks like another project than the one on the board %s: %s of the %s ids that they share '
        'are of other cards, such as %s, which would replace %s. Import it into another board with --board, '
        'or give --same-project if its items were rewritten',
        met.board, count(*) FILTER (WHERE met.differs), count(*),
        quoted((array_agg(met.theirs ORDER BY NOT met.overwritten, met.place) FILTER (WHERE met.differs))[1]),
        quoted((array_agg(met.ours ORDER BY NOT met.overwritten, met.place) FILTER (WHERE met.differs))[1])), 'same_project')
    FROM (
        SELECT a.board, a.place, c.title AS ours, i.data ->> 'title' AS theirs, a.action = 'updated' AS overwritten,
            a.action <> 'unchanged' AND c.title <> i.data ->> 'title' AND (c.body = i.data ->> 'body') IS NOT TRUE AS differs
        FROM arrivals a JOIN cards c ON c.id = a.id JOIN incoming i ON i.type = 'card' AND i.card = a.card
        WHERE a.action <> 'created'
            AND (a.created_at IS NULL OR time '00:00' IN (a.created_at::time, (a.created_at AT TIME ZONE zone)::time))) met
    GROUP BY met.board HAVING bool_or(met.differs AND met.overwritten) OR 2 * count(*) FILTER (WHERE met.differs) >= count(*);
END $$;

-- Drops the records of the cards that are left alone, and takes the converter's notes on the others.
CREATE OR REPLACE FUNCTION import_drop_settled(from_tracker boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    DELETE FROM incoming i USING arrivals a WHERE a.card = i.card AND a.action IN ('unchanged', 'kept');
    INSERT INTO import_notes (card, kind, text)
    SELECT a.card, 'renamed', format('its id in the source is %s', quoted(a.source_id))
    FROM arrivals a WHERE a.action = 'created' AND a.id <> a.source_id AND NOT from_tracker
    UNION ALL
    (SELECT i.card, i.data ->> 'kind', i.data ->> 'text' FROM incoming i WHERE i.type = 'note' ORDER BY i.line);
END $$;

-- Rewrites the references to cards, or with false those to serial ids.
CREATE OR REPLACE FUNCTION import_redirect(to_cards boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r record;
BEGIN
    FOR r IN SELECT * FROM record_references() s WHERE (s.target = 'card') = to_cards AND s.type <> 'dependency' LOOP
        IF to_cards THEN
            UPDATE incoming i SET data = jsonb_set(i.data, r.path, to_jsonb(a.id)) FROM arrivals a
            WHERE i.type = r.type AND a.card = i.data #>> r.path AND a.id <> a.card;
        ELSE
            UPDATE incoming i SET data = jsonb_set(i.data, r.path, to_jsonb(s.new)) FROM serials s
            WHERE i.type = r.type AND s.type = r.target AND s.old = i.data #>> r.path AND s.old <> s.new::text;
        END IF;
        -- A record's own card is in the file. Only a second one, or an optional one, can be missing.
        CONTINUE WHEN NOT to_cards OR NOT r.is_foreign OR r.required AND r.path[1] = (record_type_named(r.type)).card_column;
        WITH astray AS (
            DELETE FROM incoming i
            WHERE i.type = r.type AND i.data #>> r.path IS NOT NULL
                AND NOT EXISTS (SELECT FROM arrivals a WHERE a.id = i.data #>> r.path)
                AND NOT EXISTS (SELECT FROM cards c WHERE c.id = i.data #>> r.path)
            RETURNING i.*
        ), emptied AS (
            INSERT INTO incoming SELECT s.line, s.type, s.card, s.data #- r.path FROM astray s WHERE NOT r.required
        )
        INSERT INTO import_notes (card, kind, text)
        SELECT s.card, 'repaired', format('its %s with %s was left out, since that card is not here', s.type, s.data #>> r.path)
        FROM astray s WHERE r.required;
    END LOOP;
END $$;

-- Gives each record of a type its serial id: that of the same row if it is here, else its own if the table is empty,
-- else the next. Rows that are alike are paired in their order.
CREATE OR REPLACE FUNCTION import_number(t record_type) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    counter regclass := pg_get_serial_sequence(t.source::text, 'id');
    natural_key text := format('md5(ROW(%s)::text)', (SELECT string_agg(format('r.%I', c), ', ') FROM unnest(t.natural_key) c));
    own_ids boolean;
BEGIN
    EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s)', t.source) INTO own_ids;
    IF own_ids THEN
        PERFORM setval(counter, greatest(max((i.data ->> 'id')::bigint), nextval(counter)))
        FROM incoming i WHERE i.type = t.name HAVING count(i.data -> 'id') > 0;
    END IF;
    EXECUTE format($q$
        WITH theirs AS (
            SELECT i.line, %2$s AS natural_key, row_number() OVER (PARTITION BY %2$s ORDER BY i.line) AS nth
            FROM incoming i, jsonb_populate_record(NULL::%1$s, i.data) r
            WHERE i.type = $1 AND NOT EXISTS (SELECT FROM arrivals a WHERE a.card = i.card AND a.action = 'created')
        ), pairs AS MATERIALIZED (
            SELECT theirs.line, ours.id FROM theirs JOIN (
                SELECT r.id, %2$s AS natural_key, row_number() OVER (PARTITION BY %2$s ORDER BY r.id) AS nth FROM %1$s r
                WHERE EXISTS (SELECT FROM theirs) AND %2$s IN (SELECT natural_key FROM theirs)) ours USING (natural_key, nth)
        )
        INSERT INTO serials
        SELECT o.line, $1, o.old, coalesce(o.id, CASE WHEN $2 THEN o.old::bigint END, nextval($3))
        FROM (
            SELECT i.line, i.data ->> 'id' AS old, p.id FROM incoming i LEFT JOIN pairs p ON p.line = i.line
            WHERE i.type = $1 ORDER BY i.line) o$q$, t.source, natural_key)
    USING t.name, own_ids, counter;
END $$;
