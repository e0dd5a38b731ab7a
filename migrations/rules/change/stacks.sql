-- Stacks: a card is built on the checked changes of its dependencies, before those have landed.
--
-- The links say what a change should stand on, and its column stands_on says what it does. Whether it is outdated, or
-- has lost a card below it, is worked out from those two at each read. So no move, undo or import has to know of stacks.

-- The most cards that may be in one chain, none of them landed. A whole chain then fits in one batch of the lander's.
CREATE OR REPLACE FUNCTION stack_limit() RETURNS int
LANGUAGE sql IMMUTABLE AS $$
    SELECT 30
$$;

-- The cards of its repo that an unfinished card waits for, directly or through others, each with the length of the longest
-- path to it. Where nothing lands, a card that is done stays among them. A stack that has begun outlasts the repo's key.
CREATE OR REPLACE FUNCTION cards_below(c cards) RETURNS TABLE (id text, depth int, status text)
LANGUAGE plpgsql STABLE ROWS 5 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    p repos;
BEGIN
    IF c.completed_at IS NOT NULL OR NOT is_gated(c) THEN
        RETURN;
    END IF;
    SELECT * INTO p FROM repos s WHERE s.name = c.repo;
    IF p.stack OR EXISTS (SELECT FROM card_changes h WHERE h.card_id = c.id AND h.repo = p.name AND h.stands_on <> '[]') THEN
        RETURN QUERY
        WITH RECURSIVE below (id, depth, status) AS (
            SELECT c.id COLLATE "C", 0, NULL COLLATE "C"
            UNION
            SELECT u.id, b.depth + 1, CASE WHEN u.completed_at IS NULL THEN u.status ELSE 'done' END
            FROM below b JOIN card_deps d ON d.card_id = b.id AND NOT d.waived,
                LATERAL (SELECT * FROM cards s WHERE s.id = d.depends_on OFFSET 0) u
            WHERE u.repo = c.repo AND is_gated(u)
                AND (u.board_slug = c.board_slug OR shares_audience(c.board_slug, u.board_slug))
                AND (u.completed_at IS NULL OR p.land = 'none' AND EXISTS (
                    SELECT FROM card_changes h WHERE h.card_id = u.id AND h.state = 'kept' AND h.note IS NULL)))
        SELECT b.id COLLATE "default", max(b.depth), b.status COLLATE "default" FROM below b WHERE b.depth > 0 GROUP BY b.id, b.status;
    END IF;
END $$;

-- Those of them whose work must land before this card's does.
CREATE OR REPLACE FUNCTION lands_after(c cards) RETURNS text[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT b.id FROM cards_below(c) b, change_of(b.id) h
        WHERE b.status <> 'done' AND (h.state = 'queued' AND h.file_count = 0) IS NOT TRUE ORDER BY b.depth DESC, b.id);
END $$;

-- The highest card under this one whose work will not land before it, or null if there is none.
CREATE OR REPLACE FUNCTION dropped_below(c cards) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN (
        SELECT coalesce(e.card, b.id)
        FROM ROWS FROM (jsonb_to_recordset((change_of(c.id)).stands_on) AS (card text, head text)) WITH ORDINALITY e (card, head, place)
            FULL JOIN cards_below(c) b ON b.id = e.card
        WHERE c.completed_at IS NULL AND coalesce((change_of(c.id)).repo, c.repo) = c.repo
            AND (b.status = 'archived' OR b.id IS NULL AND e.head IS NOT NULL AND NOT EXISTS (
                SELECT FROM cards u, change_of(u.id) l
                WHERE u.id = e.card AND (l.state = 'landed' AND l.repo = c.repo OR u.changed_nothing AND u.repo = c.repo)))
        ORDER BY e.place DESC, b.depth, b.id LIMIT 1);
END $$;

-- Whether a card's change is built on anything but the present heads of those below it. A pull request must also follow
-- each of them that lands, since its host measures it from the base.
CREATE OR REPLACE FUNCTION is_outdated(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM change_of(c.id) h, LATERAL (
            SELECT FROM jsonb_to_recordset(h.stands_on) e (card text, head text) FULL JOIN cards_below(c) b ON b.id = e.card,
                change_of(coalesce(e.card, b.id)) l
            WHERE CASE WHEN e.card IS NULL THEN b.status <> 'done' AND l.file_count > 0
                ELSE (e.head = l.head) IS NOT TRUE OR l.state = 'landed' AND (find_repo(h.repo)).land = 'pull-request' END) differing
        WHERE h.file_count > 0 AND h.repo = c.repo AND c.completed_at IS NULL);
END $$;

-- Whether a card's change is built on what will land before it, as that now is.
CREATE OR REPLACE FUNCTION fits_its_stack(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT is_outdated(c) AND dropped_below(c) IS NULL;
END $$;

-- Whether a card's change has passed its checks, and is on its way to the base.
CREATE OR REPLACE FUNCTION has_passed_change(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN (
        SELECT coalesce(c.status = 'review' AND h.repo = c.repo AND (h.state = 'review' OR waits_to_land(h.state)), false)
        FROM change_of(c.id) h);
END $$;

-- The lowest card under this one that cannot be built on as it is, or null if all of them can.
CREATE OR REPLACE FUNCTION unsound_below(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    u cards;
BEGIN
    FOR u IN SELECT s.* FROM cards_below(c) b JOIN cards s ON s.id = b.id WHERE b.status <> 'done' ORDER BY b.depth DESC, b.id LOOP
        IF NOT (has_passed_change(u) AND fits_its_stack(u)) THEN
            RETURN u.id;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION is_too_deep(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN EXISTS (SELECT FROM cards_below(c) b WHERE b.status <> 'done' AND b.depth >= stack_limit());
END $$;

-- The open dependencies that keep a card from starting, since it cannot be stacked on them.
CREATE OR REPLACE FUNCTION unstackable_dependencies(c cards) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT u.* FROM open_dependencies(c.id, c.kind) u
    WHERE u.status <> 'review' OR c.block_cause = 'unlanded' OR NOT EXISTS (SELECT FROM repos p WHERE p.name = c.repo AND p.stack)
        OR NOT has_passed_change(u) OR u.id NOT IN (SELECT b.id FROM cards_below(c) b)
$$;

-- Whether a card may start though it has open dependencies.
CREATE OR REPLACE FUNCTION may_stack(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM unstackable_dependencies(c)) THEN
        RETURN false;
    END IF;
    RETURN NOT is_too_deep(c) AND unsound_below(c) IS NULL;
END $$;

-- The cards that wait for these, and those further up whose start depends on them.
CREATE OR REPLACE FUNCTION waiters_of(ids text[]) RETURNS text[]
LANGUAGE sql STABLE SET enable_seqscan = off AS $$
    WITH RECURSIVE above (id) AS (
        SELECT d.card_id FROM card_deps d WHERE d.depends_on = ANY (ids)
        UNION
        SELECT w.id FROM above a JOIN cards s ON s.id = a.id AND s.status = 'review'
            JOIN card_deps d ON d.depends_on = s.id JOIN cards w ON w.id = d.card_id AND w.kind <> 'review' AND w.repo = s.repo)
    SELECT ARRAY(SELECT a.id FROM above a)
$$;

CREATE OR REPLACE FUNCTION resettle_cards(ids text[]) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT lock_cards(ids);
    SELECT resettle(s) FROM cards s WHERE s.id = ANY (ids) AND s.kind <> 'review'
$$;

-- After a change in review has become fit or unfit to build on, with no move of its card.
CREATE OR REPLACE FUNCTION resettle_above(c cards) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT resettle_cards(waiters_of(ARRAY[c.id])) WHERE c.status = 'review' AND (change_of(c.id)).card_id IS NOT NULL
$$;

-- After an edit by which a locked card may have joined or left a stack. If it has left a repo that stacks, its open change
-- there must not land, and so the card needs a new run.
CREATE OR REPLACE FUNCTION resettle_in_stack(who caller, c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF EXISTS (
        SELECT FROM change_of(c.id) h JOIN repos p ON p.name = h.repo
        WHERE p.stack AND p.name IS DISTINCT FROM c.repo AND (h.state IN ('review', 'waiting') OR waits_to_land(h.state)))
    THEN
        PERFORM require_not_landing(c);
        RETURN settle(c, who.name, 'moved', '{"note": "It has left the repo of its change, so that does not land."}');
    END IF;
    PERFORM resettle_above(c);
    RETURN resettle(c);
END $$;

-- The cards whose start may depend on whether their repo stacks.
CREATE OR REPLACE FUNCTION repo_waiters(repo text) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT waiters_of(ARRAY(SELECT h.card_id FROM card_changes h WHERE h.repo = $1 AND h.state NOT IN ('landed', 'kept')))
$$;

-- The state of a change that is approved. Where nothing lands it is kept at once, unless its stack makes it wait.
-- So is one whose card has left a repo that stacks.
CREATE OR REPLACE FUNCTION approved_state(c cards, p repos) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN p.land = 'none' AND lands_after(c) = '{}' AND fits_its_stack(c) OR p.stack AND p.name IS DISTINCT FROM c.repo
        THEN 'kept' ELSE 'queued' END
$$;

CREATE OR REPLACE FUNCTION checked_stands_on(changes jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_agg(jsonb_build_object('card', required_text('stands_on: a card', e.card, 40),
        'head', checked_commit('stands_on', e.head))), '[]')
    FROM jsonb_to_recordset(checked_list('stands_on', changes)) e (card text, head text)
$$;

CREATE OR REPLACE FUNCTION public.board_card_stacks(ids text[])
RETURNS TABLE (card_id text, below text[], above text[], ready boolean)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, k.below, k.above,
        CASE c.status WHEN 'running' THEN NOT is_waiting(c) ELSE unsound_below(c) IS NULL AND dropped_below(c) IS NULL END
    FROM reader() who, visible_cards(who, ids) c, LATERAL (
        SELECT ARRAY(SELECT b.id FROM cards_below(c) b ORDER BY b.depth DESC, b.id), ARRAY(
            SELECT h.card_id FROM card_changes h, visible_cards(who, ARRAY[h.card_id]) s
            WHERE h.repo = c.repo AND h.state NOT IN ('landed', 'kept') AND s.status <> 'archived'
                AND h.stands_on @> jsonb_build_array(jsonb_build_object('card', c.id))
            ORDER BY jsonb_array_length(h.stands_on), s.position)
        WHERE c.repo IS NOT NULL AND c.completed_at IS NULL OFFSET 0) k (below, above)
    WHERE k.below <> '{}' OR k.above <> '{}' OR dropped_below(c) IS NOT NULL
$$;
COMMENT ON FUNCTION public.board_card_stacks IS
    'For each of these cards that is in a stack: those below and above it, the lowest first, and whether it can be built now.';

CREATE OR REPLACE FUNCTION public.board_outdated_changes(cards text[]) RETURNS TABLE (card_id text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id FROM reader() who, visible_cards(who, $1) c
    WHERE CASE WHEN c.completed_at IS NULL AND is_outdated(c) THEN dropped_below(c) IS NULL END
$$;
COMMENT ON FUNCTION public.board_outdated_changes IS 'Those of these cards whose changes must be brought up to date with the ones below them.';
