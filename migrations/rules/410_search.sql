-- Search. PostgreSQL's parser keeps a path or a Japanese sentence as one word, so the text is split here.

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
        content := lower(normalize(regexp_replace(normalize(content, NFKD), '[\u0300-\u036f]', '', 'g'), NFC) COLLATE "default");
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

-- A card's id is stored as # and its digits, which no word can collide with.
CREATE OR REPLACE FUNCTION index_card() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' OR (NEW.title, NEW.body) IS DISTINCT FROM (OLD.title, OLD.body) THEN
        INSERT INTO card_words (card_id, words)
        VALUES (NEW.id, array_to_tsvector(
            words_of(left(concat_ws(' ', NEW.title, NEW.body), 100000), true) || ('#' || substr(NEW.id, 3))))
        ON CONFLICT (card_id) DO UPDATE SET words = excluded.words;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER cards_words AFTER INSERT OR UPDATE OF title, body ON cards
FOR EACH ROW EXECUTE FUNCTION index_card();

-- What was typed, as a query over card_words: every word must begin a word of the card, or the whole its id.
CREATE OR REPLACE FUNCTION public.board_search_query(q text) RETURNS tsquery
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT nullif(concat_ws(' | ',
        (SELECT string_agg(format('''%s'':*', w), ' & ') FROM unnest(words_of(optional_text('the search', q, 500), false)) w),
        (SELECT format('''#%s'':*', coalesce(m[1], m[2]))
            FROM regexp_matches(lower(btrim(q)), '^(?:t_([0-9a-f]+)|([0-9a-f]{6,}))$') m)), '')::tsquery
$$;

-- The ids of the caller's cards that match. "@@" is not leakproof, so under row security it could not use its index.
CREATE OR REPLACE FUNCTION public.board_search(q text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off ROWS 50 AS $$
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    query tsquery := board_search_query(q);
BEGIN
    RETURN QUERY SELECT w.card_id FROM card_words w
    WHERE w.words @@ query AND (SELECT among(c.board_slug, seen) FROM cards c WHERE c.id = w.card_id);
END $$;

-- Whether so many cards match that walking them in order fills a page sooner than collecting every match.
-- Ids are random, so the first 300 are a fair sample.
CREATE OR REPLACE FUNCTION public.board_search_is_common(q text) RETURNS boolean
LANGUAGE sql STABLE SET search_path = public, pg_temp AS $$
    SELECT count(*) >= 3 FROM (SELECT w.words FROM card_words w ORDER BY w.card_id LIMIT 300) sample
    WHERE sample.words @@ (SELECT board_search_query(q))
$$;
