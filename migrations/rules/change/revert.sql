-- Reverting. A person's asking makes a card of kind revert, whose change a lane makes with no agent. When that has
-- landed, each card that it reverts is open again, and blocked until a person has it tried again or archives it.

CREATE OR REPLACE FUNCTION is_revert(card text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM card_reverts v WHERE v.revert_id = card)
$$;

-- The reverts of a card that have landed or still may.
CREATE OR REPLACE FUNCTION reverts_of(card text) RETURNS SETOF card_reverts
LANGUAGE sql STABLE AS $$
    SELECT v.* FROM card_reverts v JOIN cards r ON r.id = v.revert_id
    WHERE v.card_id = card AND (v.reverted_at IS NOT NULL OR r.status NOT IN ('done', 'archived'))
$$;

-- The commits with which a card has landed, and which nobody has asked to revert. A card that was reopened may have several.
CREATE OR REPLACE FUNCTION standing_landings(card text) RETURNS TABLE (commit text, repo text, at timestamptz, event bigint)
LANGUAGE sql STABLE AS $$
    SELECT l.commit, h.repo COLLATE "default", max(l.at), max(l.id)
    FROM change_of(card) h, LATERAL (
        SELECT e.payload ->> 'commit', e.at, e.id FROM card_events e WHERE e.card_id = card AND e.kind = 'landed'
        UNION ALL SELECT h.landed_commit, h.landed_at, NULL WHERE h.state = 'landed') l (commit, at, id)
    WHERE h.repo IS NOT NULL AND l.commit IS NOT NULL AND NOT is_revert(card)
        AND NOT EXISTS (SELECT FROM reverts_of(card) v WHERE v.commit = l.commit)
    GROUP BY l.commit, h.repo
$$;

-- The cards that a revert of this one is about.
CREATE OR REPLACE FUNCTION revert_scope(c cards) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT c.id COLLATE "default" UNION SELECT s.id COLLATE "default" FROM goal_cards(c.id) s WHERE c.kind = 'goal')
$$;

CREATE OR REPLACE FUNCTION cards_in_base(ids text[]) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT id FROM unnest(ids) id WHERE EXISTS (SELECT FROM standing_landings(id)) ORDER BY 1)
$$;

CREATE OR REPLACE FUNCTION may_revert(who caller, c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT who.is_person OR c.repo IS NULL AND c.kind <> 'goal' THEN
        RETURN false;
    END IF;
    RETURN cards_in_base(revert_scope(c)) <> '{}';
END $$;

-- The other landed cards that waited for these, directly or through others. To wait for a goal is to wait for each of its
-- cards, and a goal's cards have waited for all that it did.
CREATE OR REPLACE FUNCTION built_on(who caller, ids text[]) RETURNS text[]
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE above (id, waited) AS (
        SELECT id COLLATE "C", false FROM unnest(ids) id
        UNION
        SELECT next.* FROM above a, LATERAL (
            SELECT d.card_id, true FROM card_deps d WHERE d.depends_on = a.id AND NOT d.waived
            UNION ALL SELECT s.goal, false FROM cards s WHERE s.id = a.id AND s.goal <> s.id
            UNION ALL SELECT s.id, true FROM goal_cards(a.id) s WHERE a.waited) next)
    SELECT cards_in_base(exact_card_ids(who, ARRAY(SELECT DISTINCT a.id FROM above a WHERE a.id <> ALL (ids))))
$$;

CREATE OR REPLACE FUNCTION changed_paths(h card_changes) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(
        SELECT p FROM jsonb_array_elements(h.files) f, unnest(ARRAY[f ->> 'path', f ->> 'old_path']) p WHERE p IS NOT NULL)
$$;

CREATE OR REPLACE FUNCTION public.board_revert_plan(card text, OUT cards text[], OUT built_on text[], OUT same_files text[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    ids text[] := cards_in_base(revert_scope(find_card(who, card)));
    above text[] := built_on(who, ids);
BEGIN
    cards := ids;
    built_on := above;
    same_files := (cards_in_base(exact_card_ids(who, ARRAY(
        SELECT later.card_id FROM card_changes h JOIN card_changes later ON later.repo = h.repo AND later.landed_at >= h.landed_at
        WHERE h.card_id = ANY (ids) AND later.card_id <> ALL (ids || above) AND changed_paths(later) && changed_paths(h)))))[1:50];
END $$;
COMMENT ON FUNCTION public.board_revert_plan IS
    'The cards that a revert would take out, the landed ones that were built on them, and up to 50 that have changed their files since.';

-- Makes the card that reverts what some locked cards have landed in one repo. It is in no project, since it is no progress.
CREATE OR REPLACE FUNCTION create_revert(who caller, subject cards, ids text[], repo text, note text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    landings card_reverts[] := ARRAY(
        SELECT (NULL, row_number() OVER (ORDER BY l.at DESC, l.event DESC), id, l.commit, NULL)::card_reverts
        FROM unnest(ids) id, standing_landings(id) l WHERE l.repo = repo);
    last cards := (SELECT s FROM unnest(landings) v JOIN cards s ON s.id = v.card_id WHERE v.place = 1);
    c cards;
BEGIN
    c.board_slug := subject.board_slug;
    c.title := left('Revert: ' || subject.title, 200);
    c.body := clip(concat_ws(E'\n\n', note, 'Undo what these cards did, and keep working all that has landed since.', (
        SELECT string_agg(format('- %s, which landed in %s: %s', s.id, v.commit, one_line(s.title)), E'\n' ORDER BY v.place)
        FROM unnest(landings) v JOIN cards s ON s.id = v.card_id)), 19000);
    c.kind := 'revert';
    c.repo := (find_repo(repo)).name;
    c.priority := 1;
    -- The author knows the code best. No conversation is carried over, so another agent may stand in.
    c.assignee := (
        SELECT a.name FROM org_agents a WHERE a.name = last.assignee AND unfit_reason(a, board_of(c), NULL) IS NULL);
    c.any_agent := c.assignee IS NULL OR last.any_agent;
    c.status := 'blocked';
    c := insert_card(who, checked_card(c, NULL), '{}');
    INSERT INTO card_reverts (revert_id, place, card_id, commit) SELECT c.id, v.place, v.card_id, v.commit FROM unnest(landings) v;
    PERFORM emit(s.board_slug, s.id, 'reverting', who.name, jsonb_build_object('card', c.id, 'summary', clip(note, 500)))
    FROM cards s WHERE s.id IN (SELECT v.card_id FROM unnest(landings) v);
    RETURN set_status(with_block(c, 'needs-owner', 'A lane makes and checks this change, with no agent.', 'unchecked'),
        'blocked', who.name, 'approved');
END $$;

-- Returns the card that reverts. A goal that has landed in several repos gets one for each, and this is the first.
CREATE OR REPLACE FUNCTION card_revert(
    who caller, card text, note text DEFAULT NULL, force boolean DEFAULT NULL, expected_cards text[] DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    ids text[];
    above text[];
    earlier cards;
BEGIN
    PERFORM require_person(who, 'revert a card');
    note := optional_text('note', note, 4000);
    c := find_card(who, card);
    PERFORM lock_cards(revert_scope(c));
    ids := cards_in_base(revert_scope(c));
    IF ids = '{}' THEN
        earlier := (
            SELECT r FROM unnest(revert_scope(c)) id, change_of(id) h, reverts_of(id) v JOIN cards r ON r.id = v.revert_id
            WHERE v.commit = h.landed_commit OR v.reverted_at IS NULL ORDER BY r.created_at DESC, r.repo LIMIT 1);
        PERFORM refuse('CONFLICT', format(CASE
            WHEN is_revert(c.id) THEN '%s is a revert itself; to have that work again, unblock the card that it reverts'
            ELSE '%s has no change that has landed, so there is nothing to revert' END, c.id))
        WHERE earlier.id IS NULL;
        RETURN earlier;
    END IF;
    PERFORM refuse('CONFLICT', format('nothing was reverted, since nothing lands in the repo %s: its `land` is none. '
        'Change that, or revert the commit %s yourself', p.name, left(h.landed_commit, 12)))
    FROM card_changes h JOIN repos p ON p.name = h.repo WHERE h.card_id = ANY (ids) AND p.land = 'none';
    above := built_on(who, ids);
    IF NOT (ids || above) <@ expected_cards THEN
        PERFORM refuse('CONFLICT', 'nothing was reverted, since more has landed meanwhile; look again', 'expected_cards');
    ELSIF above <> '{}' AND force IS NOT TRUE THEN
        PERFORM refuse('CONFLICT', format('nothing was reverted, since these landed cards were built on %s: %s. '
            'Revert them first, or use force to go on without that', c.id, listed(above)), 'force');
    END IF;
    RETURN (ARRAY(
        SELECT create_revert(who, c, ids, p.repo, note)
        FROM (SELECT DISTINCT h.repo FROM card_changes h WHERE h.card_id = ANY (ids) ORDER BY 1) p))[1];
END $$;
SELECT add_write('card_revert', 'As a person: has what a card or a goal landed taken out of the base, and returns the card that does so.');

-- After a revert is done. It counts if it has landed, or if its lane found that the base has none of that work any longer.
-- A card that has been reopened meanwhile stays where it is. A finished goal comes back from the archive with its card.
CREATE OR REPLACE FUNCTION mark_reverted(r cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    ids text[] := ARRAY(SELECT DISTINCT v.card_id FROM card_reverts v WHERE v.revert_id = r.id AND v.reverted_at IS NULL);
    card text;
    c cards;
    payload jsonb;
BEGIN
    IF ((change_of(r.id)).state = 'landed' OR r.changed_nothing AND (last_submission(r.id)).id IS NULL) IS NOT TRUE THEN
        PERFORM raise_notice(r, person_to_review(r), 'revert kept',
            'Nothing is reverted yet. This revert is only on its branch, since landing was turned off in its repo.')
        WHERE (change_of(r.id)).state = 'kept';
        RETURN;
    END IF;
    PERFORM lock_affected(ids);
    UPDATE card_reverts v SET reverted_at = now() WHERE v.revert_id = r.id AND v.reverted_at IS NULL;
    FOREACH card IN ARRAY ids LOOP
        c := (SELECT s FROM cards s WHERE s.id = card);
        payload := jsonb_build_object('card', r.id, 'note', concat(
            format('Its work, which landed in %s, was reverted by %s.', (
                SELECT string_agg(left(v.commit, 12), ' and ') FROM card_reverts v WHERE (v.revert_id, v.card_id) = (r.id, c.id)), r.id),
            ' ' || (
                SELECT e.payload ->> 'summary' FROM card_events e WHERE e.card_id = c.id AND e.kind = 'reverting'
                ORDER BY e.id DESC LIMIT 1)));
        IF c.completed_at IS NULL THEN
            PERFORM emit(c.board_slug, c.id, 'reverted', r.created_by, payload);
        ELSE
            c.result := NULL;
            c := with_block(c, 'other', format('It was reverted by %s. Unblock it to have it tried again, or archive it.', r.id), 'reverted');
            PERFORM set_statuses((c, 'blocked', r.created_by, 'reverted', payload)::status_change || ARRAY(
                SELECT (g, 'todo', NULL, 'moved', jsonb_build_object('note', format('Its card %s was reverted.', c.id)))::status_change
                FROM find_goal(c.goal) g WHERE g.status = 'archived' AND g.completed_at IS NOT NULL));
        END IF;
    END LOOP;
END $$;
