-- Text: cutting it, quoting it, and finding its words.

-- Keeps the beginning and the end of a long text within max characters, and marks the cut.
CREATE OR REPLACE FUNCTION clip(value text, max int) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN length(value) > max
        THEN left(value, max / 2 - 20)
            || format(E'\n[… %s characters cut …]\n', length(value) - 2 * (max / 2 - 20))
            || right(value, max / 2 - 20)
        ELSE value END
$$;

CREATE OR REPLACE FUNCTION utc(at timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"')
$$;

CREATE OR REPLACE FUNCTION one_line(title text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT regexp_replace(clip(title, 200), '[\r\n]+', ' ', 'g')
$$;

-- Someone's words, cut to size and set off so that they cannot pass for a part of the brief.
CREATE OR REPLACE FUNCTION blockquote(words text, max int) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT E'\n> ' || regexp_replace(clip(words, max), '\r\n?|\n', E'\n> ', 'g')
$$;

-- A program's output less the sequences that colour a terminal or move its cursor.
CREATE OR REPLACE FUNCTION without_colours(output text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(output, '\u001b\[[0-9;:?]*[A-Za-z]', '', 'g')
$$;

-- A program's output, which Markdown must show as it is.
CREATE OR REPLACE FUNCTION code_block(output text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT f.fence || E'\n' || nullif(btrim(output, E'\r\n'), '') || E'\n' || f.fence
    FROM (SELECT repeat('`', greatest(max(length(m[1])) + 1, 3)) FROM regexp_matches(output, '`+', 'g') m) f (fence)
$$;

CREATE OR REPLACE FUNCTION section(heading text, content text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(E'\n\n## ' || heading || E'\n\n' || nullif(content, ''), '')
$$;

CREATE OR REPLACE FUNCTION left_out(total bigint, shown bigint, what text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN total > shown THEN format('[… %s %s left out …]', total - shown, what) END
$$;

-- What follows the first bytes of a text, less a character that the cut would split.
CREATE OR REPLACE FUNCTION after_bytes(content text, skip bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    bytes bytea := convert_to(content, 'UTF8');
BEGIN
    FOR i IN least(greatest(skip, 0), length(bytes)) .. length(bytes) - 1 LOOP
        IF get_byte(bytes, i) >> 6 <> 2 THEN
            RETURN convert_from(substr(bytes, i + 1), 'UTF8');
        END IF;
    END LOOP;
    RETURN '';
END $$;

-- lower() knows only ASCII in a database whose locale is C, so folded() then borrows a collation that knows more.
DO $make$
BEGIN
    EXECUTE format($f$
CREATE OR REPLACE FUNCTION folded(value text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT lower(value COLLATE %I) COLLATE "default"
$$ $f$, coalesce((
        SELECT name FROM unnest('{pg_c_utf8,und-x-icu,C.utf8,en_US.utf8,en_US.UTF-8}'::text[]) WITH ORDINALITY known (name, place)
        WHERE lower('Я') = 'Я' AND EXISTS (SELECT FROM pg_collation c WHERE c.collname = known.name)
        ORDER BY place LIMIT 1), 'default'));
END $make$;

-- PostgreSQL's parser keeps a path or a Japanese sentence as one word, so the text is split here.
-- The words of a text, without case or accents. Scripts written without spaces become overlapping pairs, and in a
-- document also their last character, so that a search for one character finds it anywhere.
CREATE OR REPLACE FUNCTION words_of(content text, document boolean) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    unspaced CONSTANT text :=
        '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+';
    separators CONSTANT text :=
        '[\u0001-/:-`{-\u00bf\u060c\u061b\u061f\u0964\u0965\u2000-\u2bff\u3000-\u303f\u30fb\ufe00-\ufe0f\ufeff\U0001f000-\U0001faff]+';
    words text[];
BEGIN
    IF octet_length(content) = length(content) THEN
        content := lower(content COLLATE "C");
    ELSE
        content := folded(normalize(regexp_replace(normalize(content, NFKD), '[\u0300-\u036f]', '', 'g'), NFC));
        content := replace(replace(replace(translate(content, 'øłđıς', 'oldiσ'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe');
        words := ARRAY(
            SELECT c.letter || coalesce(c.following, '')
            FROM regexp_matches(content, unspaced, 'g') run, string_to_array(run[1], NULL) letters,
                unnest(letters, letters[2:]) c (letter, following)
            WHERE document OR c.following IS NOT NULL OR cardinality(letters) = 1);
        content := regexp_replace(content, unspaced, ' ', 'g');
    END IF;
    RETURN words || ARRAY(SELECT left(w, 64) FROM regexp_split_to_table(content, separators) w WHERE w <> '');
END $$;

CREATE OR REPLACE FUNCTION day_in(zone text, at timestamptz) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT to_char(at AT TIME ZONE zone, 'YYYY-MM-DD')
$$;
