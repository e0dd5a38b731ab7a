-- Trouble in a stack: a lower card is dropped, or two changes that one card builds on conflict.

-- The unfinished cards of a repo that have a change, and may be stacked.
CREATE OR REPLACE FUNCTION stacked_cards(repo text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT c.* FROM repos p JOIN card_changes h ON h.repo = p.name AND h.state NOT IN ('landed', 'kept'),
        LATERAL (SELECT * FROM cards s WHERE s.id = h.card_id OFFSET 0) c
    WHERE p.name = $1 AND c.status NOT IN ('done', 'archived')
        AND (h.stands_on <> '[]' OR p.stack AND EXISTS (SELECT FROM card_deps d WHERE d.card_id = c.id))
$$;

CREATE OR REPLACE FUNCTION dropped_notice(dropped text, repo text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('This is built on %s, which %s. So this change and any above it cannot land as they are. If they go on '
        'without it, its work is taken out of them and they are checked again. Or bring it back, and they go on by themselves.', dropped,
        coalesce((
            SELECT CASE WHEN u.repo IS DISTINCT FROM $2 THEN 'has left the repo' WHEN u.completed_at IS NOT NULL THEN 'is done, and did not land'
                WHEN u.status = 'archived' THEN 'was archived' ELSE 'it no longer waits for' END
            FROM cards u WHERE u.id = dropped), 'is gone'))
$$;

-- The cards that one "holdup dropped" is about, locked, the highest first.
CREATE OR REPLACE FUNCTION lock_stranded(who caller, a card_attention) RETURNS SETOF cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    ids text[] := ARRAY(
        SELECT s.id COLLATE "default" FROM stacked_cards((change_of(a.card_id)).repo) s WHERE a.topic = 'holdup dropped ' || dropped_below(s)
        UNION SELECT w.card_id FROM cards_after_dropped() w WHERE a.topic = 'holdup dropped ' || w.dropped);
BEGIN
    PERFORM lock_affected(ids);
    RETURN QUERY SELECT s.* FROM visible_cards(who, ids) s ORDER BY jsonb_array_length((change_of(s.id)).stands_on) DESC, s.id;
END $$;

-- Lets a locked card go on without a dropped one. It then waits for what that one did, and its lane takes the work out.
CREATE OR REPLACE FUNCTION go_on_without(who caller, c cards, dropped text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF EXISTS (SELECT FROM card_deps d WHERE d.card_id = c.id AND d.depends_on = dropped AND NOT d.waived) THEN
        PERFORM card_link(who, c.id, u.id) FROM open_dependencies(dropped, 'work') u WHERE shares_audience(c.board_slug, u.board_slug);
        PERFORM card_unlink(who, c.id, dropped);
    END IF;
    UPDATE card_changes h SET stands_on = (SELECT coalesce(jsonb_agg(e - 'head'), '[]') FROM jsonb_array_elements(h.stands_on) e)
    WHERE h.card_id = c.id;
    PERFORM emit(c.board_slug, c.id, 'revised', who.name, jsonb_build_object('summary', format('It goes on without %s.', dropped)));
    PERFORM resettle_above(c);
END $$;

-- A person's answer to a "holdup dropped": the cards above go on without the dropped one, or are archived.
CREATE OR REPLACE FUNCTION resolve_dropped(who caller, a card_attention, go_on boolean, note text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    FOR c IN SELECT * FROM lock_stranded(who, a) LOOP
        IF go_on THEN
            PERFORM go_on_without(who, c, split_part(a.topic, ' ', 3));
        ELSE
            PERFORM card_move(who, c.id, 'archived', note);
        END IF;
    END LOOP;
    PERFORM place_holdups();
END $$;

-- The author of a change that does not fit into a stack resolves that now, as it would have had to at landing. So that
-- its workspace holds the changes that it conflicts with, its card is stacked on theirs.
CREATE OR REPLACE FUNCTION change_conflict(who caller, card text, head text, text text, others text[] DEFAULT NULL) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards := find_card(who, card);
    h card_changes;
    other cards;
BEGIN
    PERFORM require_lane(who, 'sends a change back for a conflict');
    text := required_text('text', clip(text, 8000), 8000);
    PERFORM checked_range('others: the number of cards', cardinality(others), 0, 500);
    others := ARRAY(SELECT (find_card(who, id, 'others')).id FROM unnest(others) id);
    PERFORM take_contended_lock('links', '30s');
    -- Two lanes may meet one conflict from opposite sides. The second finds that the other change has gone back.
    PERFORM refuse('CONFLICT', format('%s has no passed change in the repo of %s', id, c.id))
    FROM unnest(others) id, change_of(id) o WHERE (o.repo = c.repo AND o.state NOT IN ('failed', 'waiting', 'returned')) IS NOT TRUE;
    PERFORM require_no_cycle(who, c.id, id) FROM unnest(others) id;
    PERFORM lock_cards(affected_cards(ARRAY[c.id]) || others);
    c := lock_card(c);
    h := change_of(c.id);
    PERFORM refuse('CONFLICT', format('%s has no open change at that commit', c.id))
    WHERE (h.head = head AND h.state IN ('review', 'queued', 'pull-request')) IS NOT TRUE;
    FOR other IN SELECT * FROM cards s WHERE s.id = ANY (others) AND s.id NOT IN (SELECT b.id FROM cards_below(c) b) LOOP
        PERFORM add_dependency(c, other.id), emit(c.board_slug, c.id, 'linked', who.name, link_payload(c, other));
    END LOOP;
    -- A new link is progress. Any other return counts as a failure, so that none repeats for ever.
    PERFORM return_change(c, text, '[]', other.id IS NULL);
    RETURN lock_card(c);
END $$;
SELECT add_write('change_conflict', 'For a lane: sends back a change that conflicts with the base, or with others in a stack.');
