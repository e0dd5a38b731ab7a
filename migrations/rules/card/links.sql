-- Adding and removing dependencies.

-- A link's event names the dependency only if all who see the event can see that card too.
CREATE OR REPLACE FUNCTION link_payload(c cards, dependency cards) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object('depends_on', CASE WHEN shares_audience(c.board_slug, dependency.board_slug) THEN dependency.id END)
$$;

CREATE OR REPLACE FUNCTION card_link(who caller, card text, depends_on text)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    dependency cards;
BEGIN
    c := find_card(who, card);
    dependency := find_card(who, depends_on, 'depends_on');
    -- One at a time: two opposite links would each pass the cycle check.
    PERFORM take_contended_lock('links', '30s');
    -- Before the cards are locked: a link that closes a cycle would lock them against the order.
    PERFORM require_no_cycle(who, c.id, dependency.id);
    PERFORM lock_cards(affected_cards(ARRAY[c.id]) || dependency.id);
    dependency := lock_card(dependency);
    c := lock_card(c);
    PERFORM require_assignee_or_editor(who, c, 'link');
    IF add_dependency(c, dependency.id) THEN
        IF c.kind = 'review' THEN
            PERFORM require_fit(c);
        END IF;
        PERFORM emit(c.board_slug, c.id, 'linked', who.name, link_payload(c, dependency));
        c := resettle(c);
        PERFORM resettle_above(c);
    END IF;
    RETURN c;
END $$;
SELECT add_write('card_link', 'Makes a card wait for another.', undoable => 'ARRAY[card]');

-- The caller need not see the dependency, but must then give its whole id.
CREATE OR REPLACE FUNCTION card_unlink(who caller, card text, depends_on text)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
    dependency cards;
BEGIN
    c := lock_card_to_move(find_card(who, card));
    PERFORM require_editor(who, c, 'unlink');
    SELECT s.* INTO dependency FROM card_deps d JOIN cards s ON s.id = d.depends_on
    WHERE d.card_id = c.id AND d.depends_on = depends_on;
    IF NOT FOUND THEN
        dependency := find_card(who, depends_on, 'depends_on');
    END IF;
    DELETE FROM card_deps d WHERE d.card_id = c.id AND d.depends_on = dependency.id;
    IF FOUND THEN
        PERFORM emit(c.board_slug, c.id, 'unlinked', who.name, link_payload(c, dependency));
        c := resettle(c);
        PERFORM resettle_above(c);
        IF c.kind = 'review' THEN
            PERFORM conclude_review(dependency);
        END IF;
    END IF;
    RETURN c;
END $$;
SELECT add_write('card_unlink', 'Stops a card waiting for another.', undoable => 'ARRAY[card]');
