-- A plan: the cards that are proposed for a goal, which are held until a person approves them all at once.

-- Names all that a person reads of a plan. It is null unless the plan waits for approval.
CREATE OR REPLACE FUNCTION plan_version(g cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT left(md5(concat(g.id, g.version, string_agg(card_state(c)::text, '' ORDER BY c.id))), 12)
    FROM goal_parts(g.id) c HAVING g.kind = 'goal' AND g.status = 'review'
$$;

-- The version that an inbox item stands for, given the event that began it. After any edit it stands for none that is current.
CREATE OR REPLACE FUNCTION version_as_proposed(g cards, began bigint) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN EXISTS (
        SELECT FROM cards c JOIN card_events e ON e.card_id = c.id WHERE c.goal = g.id AND e.id > began AND e.kind <> 'commented')
    THEN 'edited' ELSE plan_version(g) END
$$;

-- Makes way for a new proposal. The locked cards of the last are archived, and are no longer the goal's.
CREATE OR REPLACE FUNCTION withdraw_proposal(who caller, g cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    FOR c IN
        UPDATE cards s SET goal = NULL, graph = NULL WHERE s.goal = g.id AND s.id <> g.id RETURNING *
    LOOP
        DELETE FROM card_relations r WHERE r.card_id = c.id AND r.other_id = g.id;
        DELETE FROM card_undos u WHERE u.card_id = c.id;
        PERFORM set_status(c, 'archived', who.name, 'moved', '{"note": "A new proposal replaced it."}') WHERE c.status <> 'archived';
    END LOOP;
END $$;

-- Where a planner's report of done takes its goal.
CREATE OR REPLACE FUNCTION planned_change(who caller, g cards, payload jsonb) RETURNS status_change
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF EXISTS (SELECT FROM goal_parts(g.id)) THEN
        RETURN (g, 'review', who.name, 'finished', payload)::status_change;
    END IF;
    PERFORM refuse('CONFLICT', format('the goal %s has no cards yet, and is done only when its cards are', g.id)) WHERE who.is_person;
    RETURN (with_block(g, 'other', concat('The planner proposed no cards.', ' It said: ' || g.result), 'worker'),
        'blocked', who.name, 'blocked', payload)::status_change;
END $$;

-- The cards that waited for a dropped one wait for what it waited for. A review is dropped with its subject.
CREATE OR REPLACE FUNCTION link_around_dropped(g cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    link card_deps;
BEGIN
    LOOP
        SELECT d.* INTO link FROM goal_parts(g.id) c JOIN card_deps d ON d.card_id = c.id JOIN goal_cards(g.id) u ON u.id = d.depends_on
        WHERE c.kind <> 'review' AND u.status = 'archived' LIMIT 1;
        EXIT WHEN NOT FOUND;
        DELETE FROM card_deps d WHERE (d.card_id, d.depends_on) = (link.card_id, link.depends_on);
        INSERT INTO card_deps (card_id, depends_on) SELECT link.card_id, d.depends_on FROM card_deps d WHERE d.card_id = link.depends_on
        ON CONFLICT DO NOTHING;
        PERFORM emit(g.board_slug, link.card_id, 'unlinked', NULL, jsonb_build_object('depends_on', link.depends_on));
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION plan_approve(who caller, card text, version text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    g cards;
    released cards[];
BEGIN
    PERFORM require_person(who, 'approve a plan');
    g := lock_card_to_move(find_card(who, card));
    IF plan_version(g) IS NULL THEN
        PERFORM refuse('CONFLICT', format(CASE WHEN g.planned_at IS NULL THEN '%s has no plan that waits for approval'
            ELSE 'the plan of %s is approved already' END, g.id));
    END IF;
    PERFORM require_head(g, required_text('version: the version of the plan that you read', version, 64));
    PERFORM refuse('CONFLICT', format('%s waits for %s. Approve it when that is done, or unlink it and link its first cards instead',
        g.id, coalesce((SELECT s.id FROM visible_cards(who, ARRAY[u.id]) s), 'a card that you cannot see')))
    FROM open_dependencies(g.id, g.kind) u;
    -- The approver now gives the cards, so reviews come to that person, and the planner has no more say over them.
    WITH given AS (
        UPDATE cards s SET created_by = who.name, approved_at = now() WHERE s.goal = g.id AND is_proposed(s) RETURNING s)
    SELECT array_agg(given.s ORDER BY (given.s).position) INTO released FROM given;
    PERFORM refuse('CONFLICT', format('every card of the plan of %s was dropped; ask for changes, or archive it', g.id))
    WHERE released IS NULL;
    UPDATE cards s SET planned_at = now() WHERE s.id = g.id RETURNING * INTO g;
    RETURN (set_statuses((g, 'todo', who.name, 'plan_approved', jsonb_build_object('version', version))::status_change
        || ARRAY(SELECT (c, settled_status(c), who.name, 'moved', '{}')::status_change FROM unnest(released) c)))[1];
END $$;
SELECT add_write('plan_approve', 'As a person: lets the cards of a goal''s plan start, if the plan is still at this version.');
