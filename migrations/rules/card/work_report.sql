-- The work report: a card's present state, in sections. A list is written an item at a time, so writers of
-- different items never overwrite each other; a single section is replaced whole.

CREATE OR REPLACE FUNCTION report_sections() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{about,plan,findings,questions,needs,checks,analysis-log,handoff,verdict}'::text[]
$$;

CREATE OR REPLACE FUNCTION is_list(section text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT section NOT IN ('about', 'handoff', 'verdict')
$$;

CREATE OR REPLACE FUNCTION checked_entry(entry jsonb) RETURNS card_report_entries
LANGUAGE plpgsql STABLE AS $$
DECLARE
    e card_report_entries;
BEGIN
    entry := checked_object('entries: an entry', entry, '{section,item_id,text,state,remove}');
    e.section := checked_word('entries: section', coalesce(entry ->> 'section', ''), report_sections());
    e.state := checked_word('entries: state', entry ->> 'state', '{open,active,done,failed}');
    e.item_id := CASE WHEN entry ? 'item_id' THEN checked_name('entries: item id', entry ->> 'item_id') END;
    e.text := CASE WHEN entry ? 'text'
        THEN required_text('entries: the text of ' || e.section, entry ->> 'text',
            CASE WHEN is_list(e.section) THEN 2000 ELSE 8000 END) END;
    IF NOT is_list(e.section) AND e.item_id IS NOT NULL THEN
        PERFORM refuse('INVALID', format('%s is a single section, so it takes no item id', e.section), 'entries');
    ELSIF jsonb_typeof(entry -> 'remove') <> 'boolean' THEN
        PERFORM refuse('INVALID', 'remove must be true or false', 'entries');
    ELSIF entry -> 'remove' = 'true' AND (num_nonnulls(e.text, e.state) > 0 OR is_list(e.section) AND e.item_id IS NULL) THEN
        PERFORM refuse('INVALID', 'remove goes with no text and no state, and in a list it needs the item id', 'entries');
    END IF;
    RETURN e;
END $$;

-- Writes one entry of a locked card's report, and says whether that changed it.
CREATE OR REPLACE FUNCTION write_entry(who caller, c cards, e card_report_entries, remove boolean) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    most_items CONSTANT int := 200;
    was card_report_entries;
BEGIN
    IF is_list(e.section) AND e.item_id IS NULL THEN
        SELECT coalesce(max(s.item_id::numeric), 0) + 1 INTO e.item_id
        FROM card_report_entries s WHERE s.card_id = c.id AND s.section = e.section AND s.item_id ~ '^[0-9]+$';
    END IF;
    SELECT * INTO was FROM card_report_entries s
    WHERE s.card_id = c.id AND s.section = e.section AND s.item_id IS NOT DISTINCT FROM e.item_id;
    IF remove THEN
        DELETE FROM card_report_entries s WHERE s.id = was.id;
    ELSIF was.id IS NOT NULL THEN
        e.state := CASE WHEN is_list(e.section) THEN coalesce(e.state, was.state) ELSE e.state END;
        e.text := coalesce(e.text, was.text);
        UPDATE card_report_entries s SET text = e.text, state = e.state, author = who.name, updated_at = now()
        WHERE s.id = was.id AND (s.text, s.state) IS DISTINCT FROM (e.text, e.state);
    ELSIF e.text IS NULL THEN
        PERFORM refuse('INVALID', format('%s is new, so it needs a text', concat(e.section, ' item ' || e.item_id)), 'entries');
    ELSIF most_items <= (SELECT count(*) FROM card_report_entries s WHERE s.card_id = c.id AND s.section = e.section) THEN
        PERFORM refuse('CONFLICT', format('%s has %s items, which is the most; remove or rewrite one', e.section, most_items));
    ELSE
        INSERT INTO card_report_entries (card_id, section, item_id, text, state, author)
        VALUES (c.id, e.section, e.item_id, e.text, e.state, who.name);
    END IF;
    RETURN FOUND;
END $$;

-- Each entry is an object: section, and any of item_id, text, state and remove.
CREATE OR REPLACE FUNCTION card_report(who caller, card text, entries jsonb)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    entry jsonb;
    e card_report_entries;
    changed text[] := '{}';
BEGIN
    IF jsonb_typeof(entries) IS DISTINCT FROM 'array' THEN
        PERFORM refuse('INVALID', 'entries must be a list', 'entries');
    END IF;
    PERFORM checked_range('entries: the number of entries', jsonb_array_length(entries), 1, 200);
    c := lock_card(find_card(who, card));
    IF is_held_for_approval(c) THEN
        PERFORM require_editor(who, c, 'write the report of');
    END IF;
    FOR entry IN SELECT * FROM jsonb_array_elements(entries) LOOP
        e := checked_entry(entry);
        IF write_entry(who, c, e, coalesce(entry -> 'remove' = 'true', false)) THEN
            changed := array_remove(changed, e.section) || e.section;
        END IF;
    END LOOP;
    IF changed <> '{}' THEN
        PERFORM emit(c.board_slug, c.id, 'reported', who.name, jsonb_build_object('sections', changed));
    END IF;
    RETURN c;
END $$;
SELECT add_write('card_report',
    'Writes entries of a work report. Each is an object: section, and any of item_id, text, state and remove.');

CREATE OR REPLACE FUNCTION public.board_card_reports(ids text[]) RETURNS TABLE (place bigint, entry card_report_entries)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT row_number() OVER (ORDER BY array_position(report_sections(), e.section), e.id), e
    FROM visible_cards(current_caller(), ids) c JOIN card_report_entries e ON e.card_id = c.id
$$;
COMMENT ON FUNCTION public.board_card_reports IS 'The reports of the cards that the caller sees. Read each by place.';
