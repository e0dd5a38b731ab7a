-- The index for search.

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
