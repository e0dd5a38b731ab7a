-- What a planner is told, and what the workers on a goal's cards are.

CREATE OR REPLACE FUNCTION planning_advice() RETURNS text
LANGUAGE sql IMMUTABLE AS $function$
    SELECT $$This card is a goal. Do not build it: propose the cards that will. A person reads your plan, and nothing starts until
they approve it. Other agents then build the cards, often overnight, and each sees only its own card and the goal.

Read what is there first. If the goal leaves open a choice that would change the plan, ask, with `board ask --block`.

A good card:
- is small: one change that a person can review in a few minutes.
- can be checked alone: with it and the cards that it comes after, everything still works and the checks pass. It brings its own tests.
- says in its body what to change, where, and its acceptance criteria.
- comes `after` each card whose work it needs, or that would touch the same code. Other cards run side by side.

Propose the whole plan at once, with the tool `graph_apply`, or with `board graph apply -` and this on its standard input:

    {"name": "plan", "nodes": [
      {"node": "store", "title": "...", "body": "..."},
      {"node": "page", "title": "...", "body": "...", "after": ["store"]}]}

Each proposal replaces the last. Its cards take the goal's repo and project, and are for any agent unless they name an `assignee`.
Then report this card as done, with a few sentences on your approach and on what you left out.$$
$function$;

-- The proposed cards as nodes of a graph, so that the planner can change them and propose them again.
CREATE OR REPLACE FUNCTION proposal_brief(g cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat_ws(E'\n\n', 'A person may have edited, added, reordered or dropped cards. Keep what they did, unless they ask otherwise.',
        (SELECT code_block(clip(string_agg(json_strip_nulls(json_build_object(
            'node', coalesce(c.node, c.id), 'title', c.title, 'body', c.body, 'contract', nullif(c.contract, '{}'),
            'after', (SELECT json_agg(coalesce(CASE u.goal WHEN g.id THEN u.node END, u.id)) FROM open_dependencies(c.id, 'work') u
                WHERE shares_audience(g.board_slug, u.board_slug)),
            'assignee', c.assignee, 'kind', nullif(c.kind, 'work'), 'priority', nullif(c.priority, g.priority), 'model', c.model,
            'repo', nullif(c.repo, g.repo), 'needs', c.needs,
            'labels', (SELECT json_agg(l.label) FROM card_labels l WHERE l.card_id = c.id)))::text, E'\n' ORDER BY o.place), 60000))
            FROM goal_order(g.id) o JOIN cards c ON c.id = o.card_id),
        E'Dropped:\n' || clip(string_agg('- ' || one_line(s.title), E'\n' ORDER BY s.position) FILTER (WHERE s.status = 'archived'), 4000),
        (SELECT E'Comments on its cards:\n\n' || clip(string_agg(
                format('%s, on %s:%s', m.author, coalesce(c.node, c.id), blockquote(m.body, 1200)), E'\n\n' ORDER BY m.id), 8000)
            FROM goal_cards(g.id) c JOIN card_comments m ON m.card_id = c.id))
    FROM goal_cards(g.id) s HAVING count(*) > 0
$$;

-- The first, which may have come with the approval, and the latest nine.
CREATE OR REPLACE FUNCTION goal_comments_brief(g cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT string_agg(m.author || ':' || blockquote(m.body, 2000), E'\n\n' ORDER BY m.id)
    FROM (
        SELECT s.id, s.author, s.body, row_number() OVER (ORDER BY s.id) AS place, count(*) OVER () AS total
        FROM card_comments s JOIN org_agents a ON a.name = s.author AND a.runtime = 'human'
        WHERE s.card_id = g.id AND s.created_at >= g.planned_at AND s.body <> '') m
    WHERE m.place = 1 OR m.place > m.total - 9
$$;

CREATE OR REPLACE FUNCTION goal_brief(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN c.kind <> 'goal' THEN section('The goal', (
            SELECT concat(format('This card is one part of %s: %s', g.id, one_line(g.title)), blockquote(g.body, 4000),
                E'\n\nOther cards do the other parts. A card that you create joins the goal, and the goal waits for it.',
                E'\n\nWhat people have said on the goal, in approving its plan and since:\n\n' || goal_comments_brief(g),
                E'\n\nThe goal''s files:\n\n' || attachments_brief(g))
            FROM find_goal(c.goal) g WHERE g.id IS NOT NULL))
        WHEN c.planned_at IS NULL THEN section('How to plan', planning_advice()) || section('The plan as it stands', proposal_brief(c))
        ELSE '' END
$$;
