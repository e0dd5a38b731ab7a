-- The cards of a goal: those of its plan, the follow-ups that join later, and the reviews of both.

CREATE OR REPLACE FUNCTION find_goal(goal text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT g FROM cards g WHERE g.id = $1);
END $$;

CREATE OR REPLACE FUNCTION goal_cards(goal text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT * FROM cards c WHERE c.goal = $1 AND c.id <> $1
$$;

CREATE OR REPLACE FUNCTION is_proposed(c cards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT c.block_cause IS NOT DISTINCT FROM 'plan'
$$;

-- The cards that a goal is made of. One that was archived unfinished is dropped, and a review that was only asked for, and so
-- has no parent, is left out.
CREATE OR REPLACE FUNCTION goal_parts(goal text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT * FROM goal_cards($1) c
    WHERE (c.status <> 'archived' OR c.completed_at IS NOT NULL)
        AND (c.kind <> 'review' OR EXISTS (SELECT FROM card_relations r WHERE r.card_id = c.id AND r.kind = 'parent'))
$$;

-- A goal's parts, each after those that it waits for, and otherwise in dispatch order.
CREATE OR REPLACE FUNCTION goal_order(goal text) RETURNS TABLE (card_id text, place int, after jsonb)
LANGUAGE sql STABLE AS $$
    WITH parts AS (SELECT c.id, c.priority, c.position FROM goal_parts($1) c)
    SELECT n.node ->> 'node', n.place::int, n.node -> 'after'
    FROM unnest(ordered_nodes(ARRAY(
        SELECT jsonb_build_object('node', p.id, 'after', ARRAY(
            SELECT u.id FROM card_deps d JOIN parts u ON u.id = d.depends_on WHERE d.card_id = p.id ORDER BY u.position))
        FROM parts p ORDER BY p.priority, p.position))) WITH ORDINALITY n (node, place)
$$;

CREATE OR REPLACE FUNCTION require_joinable(c cards, g cards) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.kind = 'goal' THEN
        PERFORM refuse('INVALID', format('a goal cannot be a part of the goal %s; make ordinary cards', g.id), 'kind');
    ELSIF c.board_slug <> g.board_slug THEN
        PERFORM refuse('INVALID', format('the cards of the goal %s are on its board, %s', g.id, g.board_slug), 'board');
    ELSIF g.status = 'archived' THEN
        PERFORM refuse('CONFLICT', format('the goal %s is archived; bring it back first', g.id));
    END IF;
END $$;

-- Refuses a link from a goal, or from a card of one, that would never be met or would hold nothing back.
CREATE OR REPLACE FUNCTION require_linkable(c cards, dependency cards) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF dependency.id = c.goal THEN
        PERFORM refuse('CYCLE', format('a card cannot wait for its own goal, %s, which waits for it', c.goal), 'depends_on');
    ELSIF c.planned_at IS NOT NULL THEN
        PERFORM refuse('CONFLICT', format('the plan of %s is approved, so a link would hold nothing back; link its cards instead', c.id));
    ELSIF dependency.goal = c.id THEN
        PERFORM refuse('CYCLE', format('%s starts only once the plan of %s is reported as done and a person approves it, '
            'so that goal cannot wait for it', dependency.id, c.id), 'depends_on');
    ELSIF is_proposed(c) AND dependency.status = 'archived' AND dependency.completed_at IS NULL THEN
        PERFORM refuse('INVALID', format('%s is archived, or is in the proposal that this one replaces; propose the whole plan at once',
            dependency.id), 'depends_on');
    END IF;
END $$;

-- A new goal, or a new card of one. Until the plan is approved, a card joins it as one more proposal.
CREATE OR REPLACE FUNCTION with_goal(c cards) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    g cards := find_goal(c.goal);
BEGIN
    c.any_agent := c.assignee IS NULL;
    IF g.id IS NULL THEN
        RETURN c;
    END IF;
    PERFORM require_joinable(c, g);
    IF g.planned_at IS NULL THEN
        c.status := 'blocked';
        c.block_cause := 'plan';
    END IF;
    RETURN c;
END $$;

-- A card that is given another parent, or none, goes with its reviews to that parent's goal.
CREATE OR REPLACE FUNCTION follow_parent(who caller, card text, parent text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := find_card(who, card);
    g cards := find_goal((SELECT p.goal FROM cards p WHERE p.id = parent));
BEGIN
    IF c.goal IS NOT DISTINCT FROM g.id AND c.kind <> 'goal' OR c.kind = 'goal' AND g.id IS NULL THEN
        RETURN;
    END IF;
    PERFORM require_joinable(c, g) WHERE g.id IS NOT NULL;
    PERFORM require_person(who, format('take %s out of its goal', c.id)) WHERE c.goal IS NOT NULL;
    IF is_proposed(c) THEN
        PERFORM refuse('CONFLICT', format('%s is only proposed; to drop it from the plan, archive it', c.id));
    ELSIF g.id IS NOT NULL AND g.planned_at IS NULL THEN
        PERFORM refuse('CONFLICT', format('until the plan of %s is approved, only a new card can join it', g.id));
    END IF;
    PERFORM require_no_cycle(who, g.id, c.id) WHERE g.id IS NOT NULL;
    UPDATE cards s SET goal = g.id, version = s.version + 1, updated_at = now()
    WHERE s.id = ANY (c.id || ARRAY(SELECT r.id FROM reviews_of(c.id) r));
    PERFORM settle_goals(ARRAY[c.goal, g.id]);
END $$;

CREATE OR REPLACE FUNCTION public.board_goals(ids text[])
RETURNS TABLE (card_id text, plan_version text, approved_at timestamptz, progress jsonb)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT g.id, plan_version(g), g.planned_at,
        (SELECT jsonb_build_object('done', count(c.completed_at), 'total', count(*)) FROM goal_parts(g.id) c)
    FROM visible_cards(current_caller(), ids) g WHERE g.kind = 'goal'
$$;
COMMENT ON FUNCTION public.board_goals IS 'How far each of these goals has come, and the version of a plan that waits for approval.';

CREATE OR REPLACE FUNCTION public.board_goal_cards(ids text[]) RETURNS TABLE (goal text, card_id text, place int, after jsonb)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT g.id, o.* FROM visible_cards(current_caller(), ids) g, goal_order(g.id) o
$$;
COMMENT ON FUNCTION public.board_goal_cards IS 'The cards of each of these goals in order, each with the others that it waits for.';
