-- Relations and placements. Neither holds a card back, and neither shows it to anyone new.

CREATE OR REPLACE FUNCTION reverse_relation(kind text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE kind WHEN 'parent' THEN 'child' WHEN 'child' THEN 'parent'
        WHEN 'duplicates' THEN 'duplicated-by' WHEN 'duplicated-by' THEN 'duplicates' ELSE kind END
$$;

-- The row for "other is the card's parent", "... its child", and so on.
CREATE OR REPLACE FUNCTION relation_row(card text, kind text, other text) RETURNS card_relations
LANGUAGE plpgsql STABLE AS $$
BEGIN
    kind := checked_word('kind: the relation', coalesce(kind, ''), '{parent,child,relates,duplicates,duplicated-by}');
    IF card = other THEN
        PERFORM refuse('INVALID', 'a card cannot be related to itself', 'other');
    ELSIF kind IN ('child', 'duplicated-by') OR kind = 'relates' AND other < card COLLATE "C" THEN
        RETURN (other, reverse_relation(kind), card)::card_relations;
    END IF;
    RETURN (card, kind, other)::card_relations;
END $$;

-- Each end records the change, and names the other only if all who see the event can see that card too. Between a
-- team's board and everyone's, only the team's end does.
CREATE OR REPLACE FUNCTION emit_relation(who caller, r card_relations, event text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM emit(near.board_slug, near.id, event, who.name, jsonb_build_object('relation', side.kind,
        'other', CASE WHEN shares_audience(near.board_slug, far.board_slug) THEN far.id END))
    FROM (VALUES (r.card_id, r.kind, r.other_id), (r.other_id, reverse_relation(r.kind), r.card_id)) side (near_id, kind, far_id)
        JOIN cards near ON near.id = side.near_id JOIN cards far ON far.id = side.far_id
    WHERE shares_audience(near.board_slug, far.board_slug) OR NOT shares_audience(far.board_slug, near.board_slug);
END $$;

-- A card has one parent, so a new one takes the place of the old.
CREATE OR REPLACE FUNCTION add_relation(who caller, r card_relations) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    old card_relations;
BEGIN
    DELETE FROM card_relations s WHERE r.kind = 'parent' AND s.card_id = r.card_id AND s.kind = r.kind AND s.other_id <> r.other_id
    RETURNING * INTO old;
    IF FOUND THEN
        PERFORM emit_relation(who, old, 'unrelated');
    END IF;
    INSERT INTO card_relations VALUES (r.*) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        PERFORM refuse('CONFLICT', format('%s already has 1,000 relations, which is the most', card))
        FROM unnest(ARRAY[r.card_id, r.other_id]) card
        WHERE (SELECT count(*) FROM card_relations s WHERE s.card_id = card OR s.other_id = card) > 1000;
        PERFORM emit_relation(who, r, 'related');
    END IF;
END $$;

-- A parent or a duplicate is a statement about the child or the copy, so that is the card whose rule applies.
CREATE OR REPLACE FUNCTION named_relation(who caller, card text, kind text, other text) RETURNS card_relations
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := find_card(who, card);
    r card_relations := relation_row(c.id, kind, (find_card(who, other, 'other')).id);
BEGIN
    -- One at a time: two opposite relations would each pass the cycle check.
    PERFORM take_contended_lock('links', '30s');
    PERFORM lock_affected(ARRAY[r.card_id, r.other_id])
    WHERE r.kind = 'parent' AND EXISTS (SELECT FROM cards s WHERE s.id IN (r.card_id, r.other_id) AND s.goal IS NOT NULL);
    PERFORM require_assignee_or_editor(who, lock_card(CASE r.kind WHEN 'relates' THEN c ELSE find_card(who, r.card_id) END), 'relate');
    RETURN r;
END $$;

CREATE OR REPLACE FUNCTION require_no_relation_cycle(r card_relations) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF r.kind <> 'relates' AND EXISTS (
        WITH RECURSIVE reach (id) AS (
            SELECT r.other_id COLLATE "C"
            UNION SELECT s.other_id FROM reach JOIN card_relations s ON s.card_id = reach.id AND s.kind = r.kind)
        SELECT FROM reach WHERE reach.id = r.card_id)
    THEN
        PERFORM refuse('CYCLE', format('that would make a cycle: %s is already %s %s', r.other_id,
            CASE r.kind WHEN 'parent' THEN 'beneath' ELSE 'a duplicate of' END, r.card_id));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION card_relate(who caller, card text, kind text, other text)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    r card_relations;
BEGIN
    r := named_relation(who, card, kind, other);
    PERFORM require_no_relation_cycle(r);
    PERFORM add_relation(who, r);
    PERFORM follow_parent(who, r.card_id, r.other_id) WHERE r.kind = 'parent';
    RETURN find_card(who, card);
END $$;
SELECT add_write('card_relate', 'Relates two cards, which holds neither back.', undoable => 'ARRAY[card, other]');

CREATE OR REPLACE FUNCTION card_unrelate(who caller, card text, kind text, other text)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    r card_relations;
BEGIN
    r := named_relation(who, card, kind, other);
    DELETE FROM card_relations s WHERE s.card_id = r.card_id AND s.kind = r.kind AND s.other_id = r.other_id;
    IF FOUND THEN
        PERFORM emit_relation(who, r, 'unrelated');
        PERFORM follow_parent(who, r.card_id, NULL) WHERE r.kind = 'parent';
    END IF;
    RETURN find_card(who, card);
END $$;
SELECT add_write('card_unrelate', 'Ends a relation.', undoable => 'ARRAY[card, other]');

-- Whoever manages the other board may also take a card off it. Each board's event is left out if it would tell of
-- what some of its readers cannot see.
CREATE OR REPLACE FUNCTION change_placement(who caller, card text, board text, event text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    b boards;
BEGIN
    c := lock_card(find_card(who, card));
    b := find_board(who, board);
    IF event = 'placed' OR NOT manages_board(who, b) THEN
        PERFORM require_assignee_or_editor(who, c, 'place');
    END IF;
    IF b.slug = c.board_slug THEN
        PERFORM refuse('INVALID', format('%s is the home board of %s; a placement is on another', b.slug, c.id), 'board');
    ELSIF event = 'placed' THEN
        INSERT INTO card_placements VALUES (c.id, b.slug) ON CONFLICT DO NOTHING;
    ELSE
        DELETE FROM card_placements p WHERE p.card_id = c.id AND p.board_slug = b.slug;
    END IF;
    IF FOUND THEN
        PERFORM emit(c.board_slug, c.id, event, who.name,
            jsonb_build_object('board', CASE WHEN shares_audience(c.board_slug, b.slug) THEN b.slug END));
        PERFORM emit(b.slug, NULL, event, who.name, jsonb_build_object('card', c.id)) WHERE shares_audience(b.slug, c.board_slug);
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION card_place(who caller, card text, board text) RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT change_placement(who, card, board, 'placed')
$$;
SELECT add_write('card_place', 'Also shows a card on another board.', undoable => 'ARRAY[card]');

CREATE OR REPLACE FUNCTION card_unplace(who caller, card text, board text) RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT change_placement(who, card, board, 'unplaced')
$$;
SELECT add_write('card_unplace', 'Stops showing a card on another board.', undoable => 'ARRAY[card]');
