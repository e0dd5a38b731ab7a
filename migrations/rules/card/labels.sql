-- The labels on cards.

-- Takes labels off a locked card and puts others on. A call that changes nothing records nothing.
CREATE OR REPLACE FUNCTION relabel(who caller, c cards, adding text[], removing text[], field text DEFAULT 'add') RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    adding := ARRAY(SELECT (find_label(c.board_slug, l, field => field)).name FROM unnest(adding) l);
    removing := ARRAY(SELECT (find_label(c.board_slug, l, field => 'remove')).name FROM unnest(removing) l);
    PERFORM refuse('INVALID', 'a label cannot be both added and removed', 'remove') WHERE adding && removing;
    WITH gone AS (DELETE FROM card_labels s WHERE s.card_id = c.id AND s.label = ANY (removing) RETURNING s.label),
        fresh AS (INSERT INTO card_labels SELECT c.id, c.board_slug, l FROM unnest(adding) l ON CONFLICT DO NOTHING RETURNING label)
    SELECT (SELECT array_agg(f.label) FROM fresh f), (SELECT array_agg(g.label) FROM gone g) INTO adding, removing;
    PERFORM checked_range(field || ': the number of labels on a card', count(*), 0, 20) FROM card_labels s WHERE s.card_id = c.id;
    IF coalesce(adding, removing) IS NOT NULL THEN
        PERFORM emit(c.board_slug, c.id, 'labeled', who.name, jsonb_build_object('added', adding, 'removed', removing));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION card_label(
    who caller, card text, add text[] DEFAULT NULL, remove text[] DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    c := lock_card(find_card(who, card));
    PERFORM require_assignee_or_editor(who, c, 'label');
    PERFORM relabel(who, c, add, remove);
    RETURN c;
END $$;
SELECT add_write('card_label', 'Puts labels on a card and takes others off.', undoable => 'ARRAY[card]');

CREATE OR REPLACE FUNCTION public.board_labeled(label text) RETURNS SETOF text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT ROWS 50 AS $$
    SELECT c.card_id FROM labels_named(reader(), $1) l,
        LATERAL (SELECT s.card_id FROM card_labels s WHERE s.board_slug = l.board_slug AND s.label = l.name OFFSET 0) c
$$;
COMMENT ON FUNCTION public.board_labeled IS 'The ids of the caller''s cards that have a label, on any board.';

CREATE OR REPLACE FUNCTION public.board_label_is_common(label text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT coalesce(sum(head.size), 0) >= 1000 FROM labels_named(reader(), $1) l, LATERAL (
        SELECT count(*) FROM (SELECT FROM card_labels s WHERE s.board_slug = l.board_slug AND s.label = l.name LIMIT 1000) found
    ) head (size)
$$;
COMMENT ON FUNCTION public.board_label_is_common IS
    'Whether so many cards have a label that walking them in order fills a page sooner than collecting them all.';

CREATE OR REPLACE FUNCTION public.board_label_names(labels text[]) RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT ARRAY(SELECT DISTINCT l.name FROM unnest(labels) given, labels_named(who, given) l) FROM reader() who
$$;
COMMENT ON FUNCTION public.board_label_names IS 'These labels, as the caller''s boards spell them.';
