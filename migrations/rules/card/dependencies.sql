-- What a card waits for. A card of kind review has at most one dependency, its subject.

-- The dependencies that a card still waits for. One is met once it was completed, archived since or not; a review
-- card's subject is met as soon as it is in review.
CREATE OR REPLACE FUNCTION open_dependencies(card text, kind text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT u.* FROM card_deps d JOIN cards u ON u.id = d.depends_on
    WHERE d.card_id = card AND NOT d.waived AND u.completed_at IS NULL AND NOT ($2 = 'review' AND u.status = 'review')
$$;

CREATE OR REPLACE FUNCTION is_waiting(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM open_dependencies(c.id, c.kind)) THEN
        RETURN false;
    END IF;
    RETURN c.repo IS NULL OR NOT may_stack(c);
END $$;

CREATE OR REPLACE FUNCTION subject_of(review cards) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT s FROM card_deps d JOIN cards s ON s.id = d.depends_on WHERE d.card_id = review.id LIMIT 1);
END $$;

-- A card's review cards. One that was archived counts for nothing, whatever it had found.
CREATE OR REPLACE FUNCTION reviews_of(subject text) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT s.* FROM card_deps d JOIN cards s ON s.id = d.card_id
    WHERE d.depends_on = subject AND s.kind = 'review' AND s.status <> 'archived'
$$;

CREATE OR REPLACE FUNCTION has_reviews(subject text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM reviews_of(subject));
END $$;

-- Whose work a card holds. Runs in a repo, and those of a card for any agent, build on each other however they ended.
CREATE OR REPLACE FUNCTION authors_of(c cards) RETURNS SETOF text
LANGUAGE sql STABLE AS $$
    SELECT c.assignee WHERE c.assignee IS NOT NULL
    UNION SELECT r.agent FROM card_runs r WHERE r.card_id = c.id AND (r.outcome IN ('done', 'partial') OR r.gated OR c.any_agent)
$$;

CREATE OR REPLACE FUNCTION reviews_work_of(c cards, member text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.kind IS DISTINCT FROM 'review' THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM subject_of(c) s, authors_of(s) author WHERE author = member);
END $$;

-- Where both are for any agent, the reviewer may go on with the work, and the review then passes to another.
CREATE OR REPLACE FUNCTION is_reviewed_by(c cards, member text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM reviews_of(c.id) s WHERE s.assignee = member AND NOT (s.any_agent AND c.any_agent));
END $$;

-- Refuses a link that would close a cycle, and shows the path with its hidden cards counted. A goal waits for each of its cards.
CREATE OR REPLACE FUNCTION require_no_cycle(who caller, card text, dependency text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    reached_from jsonb;
    most_steps int;
    seen text[] := boards_seen(who.role, who.team_slug);
    step text := card;
    path text[];
    hidden int := 0;
BEGIN
    WITH RECURSIVE reach (id, via) AS (
        SELECT dependency COLLATE "C", NULL COLLATE "C"
        UNION
        SELECT far.id, r.id FROM reach r, LATERAL (
            SELECT d.depends_on FROM card_deps d WHERE d.card_id = r.id UNION ALL SELECT s.id FROM goal_cards(r.id) s) far (id)
        WHERE r.id <> card
    )
    SELECT jsonb_object_agg(r.id, r.via), count(*) INTO reached_from, most_steps FROM reach r HAVING bool_or(r.id = card);
    IF reached_from IS NULL THEN
        RETURN;
    END IF;
    FOR i IN 1 .. most_steps LOOP
        EXIT WHEN step IS NULL;
        IF (SELECT in_list(s.board_slug, seen) FROM cards s WHERE s.id = step) THEN
            path := step || CASE WHEN hidden > 0 THEN ARRAY[format('(%s hidden)', hidden)] END || path;
            hidden := 0;
        ELSE
            hidden := hidden + 1;
        END IF;
        step := reached_from ->> step;
    END LOOP;
    PERFORM refuse('CYCLE', format('that link would make a cycle, where each card waits for the next: %s',
        clip(array_to_string(card || path, ' → '), 2000)));
END $$;

-- Whether the link is new, or was waived and now counts again.
CREATE OR REPLACE FUNCTION add_dependency(c cards, dependency text) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF c.kind = 'review' AND (subject_of(c)).id <> dependency THEN
        PERFORM refuse('INVALID', 'a review card has only one dependency, the card that it reviews', 'depends_on');
    ELSIF c.kind = 'review' AND (find_goal(dependency)).kind = 'goal' THEN
        PERFORM refuse('INVALID', 'a goal takes no review card: a person approves its plan', 'depends_on');
    ELSIF c.goal IS NOT NULL THEN
        PERFORM require_linkable(c, (SELECT u FROM cards u WHERE u.id = dependency));
    END IF;
    INSERT INTO card_deps AS d (card_id, depends_on) VALUES (c.id, dependency)
    ON CONFLICT (card_id, depends_on) DO UPDATE SET waived = false WHERE d.waived;
    RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_hidden_dependencies(ids text[]) RETURNS TABLE (card_id text, count int)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, (
        SELECT count(*)::int FROM card_deps d JOIN cards u ON u.id = d.depends_on
        WHERE d.card_id = c.id AND NOT in_list(u.board_slug, seen))
    FROM current_caller() who, boards_seen(who.role, who.team_slug) seen, visible_cards(who, ids) c
$$;
COMMENT ON FUNCTION public.board_card_hidden_dependencies IS 'How many of each card''s dependencies the caller cannot see.';
