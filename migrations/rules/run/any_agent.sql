-- Cards for any agent. The agent that takes one becomes its assignee, and keeps it for later rounds because it has the
-- conversation. While that agent cannot go on, the card is open to the others. Nothing is written to say so, and an agent
-- that comes back before another has taken the card still has it.

-- A member that had this name before it was reserved keeps it.
CREATE OR REPLACE FUNCTION means_any_agent(name text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(lower(btrim(name)) = 'any', false) AND NOT EXISTS (SELECT FROM org_agents a WHERE a.name = 'any')
$$;

-- Gives a card to a member, to "any", or with null to nobody.
CREATE OR REPLACE FUNCTION with_assignee(who caller, c cards, name text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents;
BEGIN
    c.any_agent := means_any_agent(name);
    IF name IS NOT NULL AND NOT c.any_agent THEN
        a := find_member('assignee', name);
        PERFORM require_giving(who, a) WHERE NOT is_proposed(c); -- The person who approves a plan gives its cards.
    END IF;
    c.assignee := a.name;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION given_to(c cards) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN c.any_agent THEN 'any' ELSE c.assignee END
$$;

-- The agents whose lane, or whose dispatcher's, is running and takes cards for any agent.
CREATE OR REPLACE FUNCTION any_agent_takers() RETURNS SETOF org_agents
LANGUAGE sql STABLE AS $$
    SELECT * FROM org_agents a
    WHERE (a.takes_any_agent OR a.runtime IN (SELECT d.runtime FROM org_agents d WHERE d.role = 'dispatch' AND d.takes_any_agent))
        AND NOT a.disabled AND NOT is_absent(a)
$$;

-- Those of them that fit this card, though they may be paused or busy.
CREATE OR REPLACE FUNCTION agents_for(c cards) RETURNS SETOF org_agents
LANGUAGE sql STABLE AS $$
    SELECT * FROM any_agent_takers() a WHERE unfit_reason(a, board_of(c), c) IS NULL
$$;

-- Whether the board has only just come back from an outage, so that a lane's silence says nothing yet.
CREATE OR REPLACE FUNCTION lanes_are_reconnecting() RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(s.back_at > now() - interval '20 seconds', false) FROM settings s
$$;

-- Whether this agent will start the card as soon as it has room. A lane that is free asks for work at least once a
-- minute. One that is busy does not, and so has not said lately which repos it has.
CREATE OR REPLACE FUNCTION can_go_on(a org_agents, c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    kinds text[] := ARRAY(SELECT o.kind FROM card_obstacles(a, c) o);
BEGIN
    IF kinds && '{agent_disabled,agent_unfit,agent_paused,cap}' THEN
        RETURN false;
    END IF;
    RETURN lanes_are_reconnecting() OR has_open_run(a) OR NOT is_absent(a, '90 seconds') AND 'repo_absent' <> ALL (kinds);
END $$;

-- Work that was taken by hand and given back has no lane to wait for. A review stays with the person who began it.
CREATE OR REPLACE FUNCTION is_open_to_any_agent(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents;
BEGIN
    IF NOT c.any_agent OR c.assignee IS NULL THEN
        RETURN c.any_agent;
    END IF;
    SELECT * INTO a FROM org_agents m WHERE m.name = c.assignee;
    RETURN NOT is_lane(a.runtime) AND c.kind <> 'review' OR NOT can_go_on(a, c);
END $$;

-- Whether an agent that shares its program with an author leaves this review to an agent that does not.
CREATE OR REPLACE FUNCTION leaves_review_to_another(a org_agents, c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    programs text[] := ARRAY(SELECT m.runtime FROM subject_of(c) s, authors_of(s) author JOIN org_agents m ON m.name = author);
BEGIN
    RETURN a.runtime = ANY (programs)
        AND EXISTS (SELECT FROM any_agent_takers() other WHERE other.runtime <> ALL (programs) AND can_go_on(other, c));
END $$;

-- Whether the claims of an agent that takes cards for any agent may find this one.
CREATE OR REPLACE FUNCTION is_offered_to(a org_agents, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT is_open_to_any_agent(c) AND NOT (c.kind = 'review' AND leaves_review_to_another(a, c))
$$;

-- Whether a card is ready for any agent and none that is running fits it.
CREATE OR REPLACE FUNCTION lacks_agent(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.status <> 'ready' OR NOT is_open_to_any_agent(c) THEN
        RETURN false;
    END IF;
    RETURN NOT EXISTS (SELECT FROM agents_for(c));
END $$;

CREATE OR REPLACE FUNCTION no_agent_reason(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT 'It is for any agent, and ' || coalesce(
        'none that is running fits it: ' || string_agg(unfit_reason(a, board_of(c), c), '. ') || '.',
        'no coding agent is running.')
    FROM (SELECT * FROM any_agent_takers() t ORDER BY t.name LIMIT 3) a
$$;

-- Why no agent starts a ready card that is open to any. If one of them can, there is no reason.
CREATE OR REPLACE FUNCTION any_agent_waits(c cards) RETURNS SETOF obstacle
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF lacks_agent(c) THEN
        RETURN NEXT ('no_agent', no_agent_reason(c))::obstacle;
        RETURN QUERY SELECT * FROM card_obstacles(NULL, c) o WHERE o.kind <> 'repo_absent';
    ELSIF NOT EXISTS (SELECT FROM agents_for(c) a WHERE NOT EXISTS (SELECT FROM card_obstacles(a, c))) THEN
        RETURN QUERY SELECT DISTINCT o.* FROM agents_for(c) a, card_obstacles(a, c) o ORDER BY 1, 2 LIMIT 10;
    END IF;
END $$;

-- For held_up_cards(): those at the head of the queue that no agent takes. A review is left out, since people are then
-- asked for it. Just after an outage, only a card that has its inbox item already counts.
CREATE OR REPLACE FUNCTION cards_lacking_agent() RETURNS TABLE (card_id text, board text, reason text)
LANGUAGE sql STABLE AS $$
    SELECT c.id, c.board_slug, no_agent_reason(c) || E'\n\nStart one that fits with `board up`, or give the card to someone: '
        || format('`board assign %s MEMBER`', c.id)
    FROM (SELECT * FROM cards s WHERE s.status = 'ready' AND s.any_agent ORDER BY s.priority, s.position LIMIT 50) c
    WHERE c.kind <> 'review' AND lacks_agent(c) AND (NOT lanes_are_reconnecting()
        OR EXISTS (SELECT FROM card_attention a WHERE a.card_id = c.id AND a.topic = 'holdup no-agent'))
$$;

-- For the brief: the last run of another agent that has worked on the card since its assignee last did, and its last steps.
CREATE OR REPLACE FUNCTION handover_brief(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat(
        format('%s worked on this card before you, and could not go on. Look at what it has left before you start. ', r.agent),
        'In a repo, `git status` and `git log` show that.',
        E'\n\nIts last steps:' || (
            SELECT blockquote(string_agg(concat_ws(': ', s.tool, clip(concat_ws(' ', s.text, array_to_string(s.files, ' ')), 400)),
                E'\n' ORDER BY s.run_id, s.number), 9000)
            FROM (
                SELECT t.* FROM card_runs own JOIN card_steps t ON t.run_id = own.id
                WHERE own.card_id = c.id AND own.agent = r.agent AND t.kind IN ('said', 'tool-call', 'files-changed')
                ORDER BY t.run_id DESC, t.number DESC LIMIT 20) s))
    FROM (SELECT * FROM card_runs s WHERE s.card_id = c.id AND s.finished_at IS NOT NULL ORDER BY s.id DESC LIMIT 1) r
    WHERE r.agent <> c.assignee
$$;

-- A lane's last word, so that its cards need not wait until its silence shows that it has gone.
CREATE OR REPLACE FUNCTION public.board_lane_stop() RETURNS boolean
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
BEGIN
    PERFORM require_lane(who, 'says that it has stopped');
    UPDATE org_agents a SET asked_at = NULL WHERE a.id = who.id;
    RETURN true;
END $$;
COMMENT ON FUNCTION public.board_lane_stop IS 'For a lane: says that it has stopped, so that other agents go on with its cards for any agent.';
