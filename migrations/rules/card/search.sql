-- Search, and its index.

-- A card's id is stored as # and its digits, which no word can collide with.
CREATE OR REPLACE FUNCTION card_vector(c cards) RETURNS tsvector
LANGUAGE sql STABLE AS $$
    SELECT array_to_tsvector(words_of(left(concat_ws(' ', c.title, c.body), 100000), true) || ('#' || substr(c.id, 3)))
$$;

CREATE OR REPLACE FUNCTION index_card() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' OR (NEW.title, NEW.body) IS DISTINCT FROM (OLD.title, OLD.body) THEN
        INSERT INTO card_words (card_id, words) VALUES (NEW.id,
            card_vector(NEW)) ON CONFLICT (card_id) DO UPDATE SET words = excluded.words;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER cards_words AFTER INSERT OR UPDATE OF title, body ON cards
FOR EACH ROW EXECUTE FUNCTION index_card();

CREATE OR REPLACE FUNCTION public.board_search_query(q text) RETURNS tsquery
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT nullif(concat_ws(' | ',
        (SELECT string_agg(format('''%s'':*', w), ' & ') FROM unnest(words_of(optional_text('q: the search', q, 500), false)) w),
        (SELECT format('''#%s'':*', coalesce(m[1], m[2]))
            FROM regexp_matches(lower(btrim(q)), '^(?:t_([0-9a-f]+)|([0-9a-f]{6,}))$') m)), '')::tsquery
$$;
COMMENT ON FUNCTION public.board_search_query IS
    'What was typed, as a query over card_words: every word must begin a word of the card, or the whole its id.';

-- The ids of the caller's cards that match. "@@" is not leakproof, so under row security it could not use its index.
CREATE OR REPLACE FUNCTION public.board_search(q text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off ROWS 50 AS $$
DECLARE
    who caller := reader();
    seen text[] := boards_seen(who.role, who.team_slug);
    query tsquery := board_search_query(q);
BEGIN
    RETURN QUERY SELECT w.card_id FROM card_words w
    WHERE w.words @@ query AND (SELECT in_list(c.board_slug, seen) FROM cards c WHERE c.id = w.card_id);
END $$;
COMMENT ON FUNCTION public.board_search IS 'The ids of the caller''s cards that match these words.';

CREATE OR REPLACE FUNCTION public.board_search_is_common(q text) RETURNS boolean
LANGUAGE sql STABLE SET search_path = public, pg_temp AS $$
    SELECT count(*) >= 3 FROM (SELECT w.words FROM card_words w ORDER BY w.card_id LIMIT 300) sample
    WHERE sample.words @@ (SELECT board_search_query(q))
$$;
COMMENT ON FUNCTION public.board_search_is_common IS
    'Whether so many cards match that walking them in order fills a page sooner than collecting every match. Ids are random, so the first 300 are a fair sample.';
