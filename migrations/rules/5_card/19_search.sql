-- The index for search.

-- A card's id is stored as # and its digits, which no word can collide with.
CREATE OR REPLACE FUNCTION card_vector(c cards) RETURNS tsvector
LANGUAGE sql STABLE AS $$
    SELECT array_to_tsvector(words_of(left(concat_ws(' ', c.title, c.body), 100000), true) || ('#' || substr(c.id, 3)))
$$;

CREATE OR REPLACE FUNCTION index_card() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' OR (NEW.title, NEW.body) IS DISTINCT FROM (OLD.title, OLD.body) THEN
        INSERT INTO card_words (card_id, words) VALUES (NEW.id, card_vector(NEW)) ON CONFLICT (card_id) DO UPDATE SET words = excluded.words;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER cards_words AFTER INSERT OR UPDATE OF title, body ON cards
FOR EACH ROW EXECUTE FUNCTION index_card();

-- Version 1 left capitals in the index of a database whose locale is C.
UPDATE card_words w SET words = (SELECT card_vector(c) FROM cards c WHERE c.id = w.card_id)
WHERE lower('Я') = 'Я' AND folded(w.words::text) <> w.words::text;
