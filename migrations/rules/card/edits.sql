-- Smaller edits: who has a card, its flags, its flow and a client's own data.

CREATE OR REPLACE FUNCTION card_assign(
    who caller, card text, assignee text DEFAULT NULL, project text DEFAULT NULL, feature text DEFAULT NULL,
    expected_version int DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    was cards;
    c cards;
BEGIN
    was := lock_card(find_card(who, card));
    PERFORM require_editor(who, was, 'assign');
    PERFORM require_card_version(was.id, was.version, expected_version);
    IF was.status = 'running' THEN
        PERFORM refuse('CONFLICT', format('%s is running; move it to ready first, which ends the run', was.id));
    END IF;
    c := with_project(with_assignee(who, was, assignee), project, feature);
    c := save_card(who, c, was, 'assigned', jsonb_build_object('assignee', given_to(c), 'previous', coalesce(was.assignee, given_to(was))));
    IF c.assignee IS DISTINCT FROM was.assignee THEN
        DELETE FROM org_wakeups w WHERE w.card_id = c.id AND w.agent = was.assignee;
        PERFORM tell_assignee(c, who.name);
    END IF;
    RETURN c;
END $$;
SELECT add_write('card_assign', 'Gives a card that is not running to another member, to any agent or to nobody.', undoable => 'ARRAY[card]');

CREATE OR REPLACE FUNCTION card_flags(
    who caller, card text, ship_now boolean DEFAULT NULL, needs text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was cards;
    c cards;
BEGIN
    was := lock_card(find_card(who, card));
    PERFORM require_editor(who, was, 'flag');
    IF ship_now <> was.ship_now THEN
        PERFORM require_person_to_ship(who);
    END IF;
    c := was;
    c.ship_now := coalesce(ship_now, c.ship_now);
    c.needs := coalesce(needs, c.needs);
    RETURN save_card(who, c, was, 'flagged', jsonb_build_object('ship_now', ship_now, 'needs', needs));
END $$;
SELECT add_write('card_flags', 'Sets ship_now, which only a person may, and the capability that the card needs.',
    undoable => 'ARRAY[card]');

-- With no flow, the card follows its board's again.
CREATE OR REPLACE FUNCTION card_flow_set(who caller, card text, flow text DEFAULT NULL)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was cards;
    c cards;
BEGIN
    was := lock_card(find_card(who, card));
    PERFORM require_editor(who, was, 'choose the flow of');
    c := was;
    c.flow := chosen_flow(who, c.board_slug, flow);
    RETURN save_card(who, c, was, 'updated', jsonb_build_object('flow', c.flow));
END $$;
SELECT add_write('card_flow_set', 'Chooses the flow that a card follows.', undoable => 'ARRAY[card]');

CREATE OR REPLACE FUNCTION card_ext_set(who caller, card text, ext jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was cards;
    c cards;
BEGIN
    was := lock_card(find_card(who, card));
    PERFORM require_assignee_or_editor(who, was, 'set ext on');
    c := was;
    c.ext := patched_ext(c.ext, ext);
    RETURN save_card(who, c, was, 'updated');
END $$;
SELECT add_write('card_ext_set', 'Writes a client''s own data on a card, key by key.', undoable => 'ARRAY[card]');
