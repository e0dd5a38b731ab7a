-- An import's first step: from the parts of a file to a table of checked records.

-- The import's working tables. CREATE fails if the caller has made one of these names, so none can be the caller's.
CREATE OR REPLACE FUNCTION import_begin() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    -- card is the card that the record belongs to, by its id in the file.
    CREATE TEMP TABLE incoming (line bigint, type text COLLATE "C", card text COLLATE "C", data jsonb);
    -- The file's cards. The action is one of: created, updated, unchanged, kept.
    -- was has the import_outline() of a card that is about to be updated.
    CREATE TEMP TABLE arrivals (
        card text COLLATE "C" PRIMARY KEY, id text COLLATE "C", board text COLLATE "C", source_id text COLLATE "C",
        created_at timestamptz, updated_at timestamptz, rank double precision, partial boolean, place bigint,
        digest numeric, action text, was jsonb);
    -- The file's dependencies. far is the other card's id in the file, and far_id its id here.
    CREATE TEMP TABLE arriving_links (card text COLLATE "C", far text COLLATE "C", far_id text COLLATE "C", waived boolean);
    -- The id here of each record that has a serial one.
    CREATE TEMP TABLE serials (line bigint, type text COLLATE "C", old text COLLATE "C", new bigint);
    CREATE TEMP TABLE import_notes (place bigint GENERATED ALWAYS AS IDENTITY, card text COLLATE "C", kind text, text text);
END $$;

CREATE OR REPLACE FUNCTION import_end() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    DROP TABLE pg_temp.incoming, pg_temp.arrivals, pg_temp.arriving_links, pg_temp.serials, pg_temp.import_notes;
END $$;

CREATE OR REPLACE FUNCTION refuse_line(line bigint, message text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('INVALID', format('line %s: %s', line, message))
$$;

CREATE OR REPLACE FUNCTION import_stage(transfer text, parts int) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    card_columns CONSTANT jsonb :=
        (SELECT jsonb_object_agg(t.name, t.card_column) FROM record_types() t) || '{"note": "card_id"}';
    piece text;
    pending text[] := '{}';
    lines text[];
    seen bigint := 0;
BEGIN
    FOR part IN 0 .. parts - 1 LOOP
        SELECT p.text INTO piece FROM transfer_parts p WHERE p.transfer = transfer AND p.part = part;
        IF NOT FOUND THEN
            PERFORM refuse('CONFLICT', format('part %s of the file is not here; start the import again', part));
        END IF;
        pending := pending || piece;
        CONTINUE WHEN strpos(piece, E'\n') = 0 AND part < parts - 1;
        lines := string_to_array(array_to_string(pending, '') || CASE part WHEN parts - 1 THEN E'\n' ELSE '' END, E'\n');
        pending := lines[cardinality(lines):];
        INSERT INTO incoming
        SELECT seen + r.place, coalesce(r.record ->> 'type', 'header'),
            r.record -> 'data' ->> (card_columns ->> (r.record ->> 'type')), coalesce(r.record -> 'data', r.record)
        FROM (
            SELECT l.place, l.text::jsonb AS record FROM unnest(trim_array(lines, 1)) WITH ORDINALITY l (text, place)
            WHERE l.text NOT IN ('', E'\r') OFFSET 0) r;
        seen := seen + cardinality(lines) - 1;
    END LOOP;
    CREATE INDEX ON incoming (type);
    ANALYZE incoming (line, type, card);
END $$;

-- Checks that the file is whole and of a version that we read. Returns its header.
CREATE OR REPLACE FUNCTION import_check_file() RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    header jsonb := (SELECT i.data FROM incoming i WHERE i.type = 'header' ORDER BY i.line LIMIT 1);
    promised jsonb := (SELECT i.data -> 'records' FROM incoming i WHERE i.type = 'end' LIMIT 1);
    records bigint := (SELECT count(*) - 2 FROM incoming);
    known jsonb := '{"note": ["card_id", "kind", "text"]}' || (
        SELECT jsonb_object_agg(t.name,
            ARRAY(SELECT c.name FROM record_columns(t) c) || CASE t.name WHEN 'card' THEN '{import}'::text[] END)
        FROM record_types() t);
    record_name text;
    keys text[];
BEGIN
    IF header ->> 'format' IS DISTINCT FROM 'board-export' THEN
        PERFORM refuse('INVALID', 'this is not a board export: it has no line with "format": "board-export"');
    ELSIF NOT coalesce(header -> 'version' BETWEEN '1' AND to_jsonb(export_version()), false) THEN
        PERFORM refuse('INVALID', format('the export is of version %s, and this board reads up to %s; upgrade board',
            header -> 'version', export_version()));
    ELSIF promised IS NULL THEN
        PERFORM refuse('INVALID', 'the export is cut short: it has no record of the type "end"');
    ELSIF promised <> to_jsonb(records) THEN
        PERFORM refuse('INVALID', format('the export has %s records, but its last line counts %s', records, promised));
    END IF;
    DELETE FROM incoming i WHERE i.type = 'end' OR i.type = 'header' AND i.data = header;
    PERFORM refuse_line(i.line, format('this board knows no record of the type %s; upgrade board', quoted(i.type)))
    FROM incoming i WHERE NOT known ? i.type;
    FOR record_name, keys IN SELECT k.key, ARRAY(SELECT jsonb_array_elements_text(k.value)) FROM jsonb_each(known) k LOOP
        PERFORM refuse_line(i.line, 'data must be an object') FROM incoming i
        WHERE i.type = record_name AND jsonb_typeof(i.data) <> 'object';
        PERFORM refuse_line(i.line, format('this board knows no field %s of a %s; upgrade board',
            quoted((SELECT min(k) FROM jsonb_object_keys(i.data - keys) k)), i.type))
        FROM incoming i WHERE i.type = record_name AND i.data - keys <> '{}';
    END LOOP;
    RETURN header;
END $$;

-- Sends the file's one board to another slug, which is also its name if the board has to be made.
CREATE OR REPLACE FUNCTION import_retarget(board text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    slugs text[] := ARRAY(SELECT i.data ->> 'slug' FROM incoming i WHERE i.type = 'board' ORDER BY 1);
BEGIN
    IF cardinality(slugs) > 1 THEN
        PERFORM refuse('INVALID', format('the source has several boards (%s), so it cannot go to the one board %s; '
            'name no board, or import one at a time', listed(slugs), board));
    END IF;
    UPDATE incoming i SET data = i.data || CASE i.type
        WHEN 'board' THEN jsonb_build_object('slug', board, 'name', board) ELSE jsonb_build_object('board_slug', board) END
    WHERE i.data ->> CASE i.type WHEN 'board' THEN 'slug' ELSE 'board_slug' END = slugs[1] AND board <> slugs[1];
END $$;

-- A file may have been edited, so what the rules take for granted is checked. Lengths are not: long text is kept.
CREATE OR REPLACE FUNCTION import_check_values() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r record;
    c cards;
BEGIN
    FOR r IN
        SELECT min(i.line) AS line, i.type, CASE i.type
            WHEN 'card' THEN jsonb_build_object('kind', i.data -> 'kind', 'work_type', i.data -> 'work_type',
                'priority', i.data -> 'priority', 'failure_limit', i.data -> 'failure_limit', 'block_kind', i.data -> 'block_kind',
                'contract', i.data -> 'contract', 'model', i.data -> 'model', 'block_cause', i.data -> 'block_cause')
            WHEN 'run' THEN jsonb_build_object('outcome', i.data -> 'outcome', 'trouble', i.data -> 'trouble')
            ELSE i.data END AS data
        FROM incoming i WHERE i.type IN ('team', 'member', 'project', 'feature', 'board', 'card', 'run') GROUP BY 2, 3
    LOOP
        CASE r.type
            WHEN 'member' THEN
                PERFORM checked_name('name', r.data ->> 'name');
                PERFORM checked_name('runtime', r.data ->> 'runtime');
            WHEN 'run' THEN
                PERFORM checked_word('outcome', r.data ->> 'outcome', '{done,blocked,budget,partial,released,failed,lost,cancelled}'),
                    checked_word('trouble', r.data ->> 'trouble',
                        '{usage-limit,outage,credentials,billing,program,asleep,repo,breaker,cap}');
            WHEN 'card' THEN
                c := jsonb_populate_record(NULL::cards, r.data || '{"title": "any"}');
                PERFORM checked_card(c, NULL), checked_word('block kind', c.block_kind, block_kinds()),
                    checked_word('block cause', c.block_cause, block_causes());
            ELSE
                PERFORM checked_slug('slug', r.data ->> 'slug');
        END CASE;
    END LOOP;
EXCEPTION WHEN SQLSTATE 'KB400' OR data_exception THEN
    PERFORM refuse_line(r.line, SQLERRM);
END $$;

-- After PostgreSQL has refused some value: names the first that its column cannot hold. It is too slow to do beforehand.
CREATE OR REPLACE FUNCTION import_find_bad_value() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r record;
    field record;
    reading text;
BEGIN
    FOR r IN SELECT i.line, i.type, i.data, t.source FROM incoming i JOIN record_types() t ON t.name = i.type ORDER BY i.line LOOP
        reading := format('SELECT jsonb_populate_record(NULL::%s, $1)', r.source);
        BEGIN
            EXECUTE reading USING r.data;
        EXCEPTION WHEN data_exception THEN
            FOR field IN SELECT * FROM jsonb_each(r.data) LOOP
                BEGIN
                    EXECUTE reading USING jsonb_build_object(field.key, field.value);
                EXCEPTION WHEN data_exception THEN
                    PERFORM refuse_line(r.line,
                        format('the %s has %s as its %s, which must be of the type %s', r.type, left(field.value::text, 80), field.key,
                        (SELECT a.atttypid::regtype FROM pg_attribute a WHERE a.attrelid = r.source AND a.attname = field.key)));
                END;
            END LOOP;
        END;
    END LOOP;
END $$;
