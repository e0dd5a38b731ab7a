-- Who may do what to a card.

-- Whether the card is this member's own, or reviews a card that is.
CREATE OR REPLACE FUNCTION is_own_work(member text, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(c.assignee = member, false) OR reviews_work_of(c, member)
$$;

CREATE OR REPLACE FUNCTION manages_member(who caller, member text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF who.is_person THEN
        RETURN true;
    END IF;
    RETURN member IS DISTINCT FROM who.name AND (who.role = 'dispatch' OR who.role = 'lead'
        AND EXISTS (SELECT FROM org_agents a WHERE a.name = member AND a.team_slug = who.team_slug));
END $$;

-- People, dispatch, and the lead of the assignee's team; but no bot for its own work.
CREATE OR REPLACE FUNCTION manages(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT who.is_person OR manages_member(who, c.assignee) AND NOT is_own_work(who.name, c)
$$;

CREATE OR REPLACE FUNCTION is_held(c cards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT c.block_kind IS NOT DISTINCT FROM 'needs-owner'
$$;

CREATE OR REPLACE FUNCTION is_unstarted_creation(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT c.created_by = who.name AND c.started_at IS NULL AND c.completed_at IS NULL
        AND NOT is_held(c) AND NOT reviews_work_of(c, who.name)
$$;

-- Whether the caller may assign, update, reorder, link, unlink and flag the card.
CREATE OR REPLACE FUNCTION may_steer(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT who.is_person
        OR NOT is_held(c) AND manages(who, c)
        OR is_unstarted_creation(who, c) AND c.approved_at IS NULL
$$;

CREATE OR REPLACE FUNCTION may_link(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT may_steer(who, c) OR coalesce(c.assignee = who.name, false) AND NOT is_held(c)
$$;

CREATE OR REPLACE FUNCTION require_steering(who caller, c cards, verb text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT may_steer(who, c) THEN
        PERFORM refuse('FORBIDDEN', format('%s may not %s %s: %s', who.name, verb, c.id, CASE
            WHEN is_held(c) THEN 'it is held for approval, and only a person changes it'
            WHEN is_own_work(who.name, c) THEN 'a bot does not manage its own work; ask in a comment'
            ELSE 'that is for its managers, and for its creator until its first run or approval; ask in a comment' END));
    END IF;
END $$;

-- For what its assignee may do as well: link, label, relate, place, set ext, and move it within its status.
CREATE OR REPLACE FUNCTION require_tending(who caller, c cards, verb text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT require_steering(who, c, verb) WHERE NOT may_link(who, c)
$$;

CREATE OR REPLACE FUNCTION require_person_to_force(who caller, force boolean) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only a person may force a move') WHERE force AND NOT who.is_person
$$;

-- The give-rule.
CREATE OR REPLACE FUNCTION require_giving(who caller, a org_agents) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT (who.is_person OR a.name = who.name
        OR who.role = 'dispatch' AND a.runtime <> 'human'
        OR who.role = 'lead' AND coalesce(a.team_slug = who.team_slug, false)) THEN
        PERFORM refuse('FORBIDDEN', format('%s may not give work to %s: %s', who.name, a.name, CASE who.role
            WHEN 'dispatch' THEN 'dispatch gives only to bots'
            WHEN 'lead' THEN 'a lead gives only to its own team'
            ELSE 'a member gives only to itself' END || '; leave the card unassigned, or ask a person'));
    END IF;
END $$;

-- Why this member cannot do this card, or null if it can.
CREATE OR REPLACE FUNCTION unfit(a org_agents, c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE
        WHEN a.disabled THEN format('%s is disabled', a.name)
        WHEN NOT among(c.board_slug, boards_seen(a.role, a.team_slug))
            THEN format('%s cannot see the board %s', a.name, c.board_slug)
        WHEN c.needs <> ALL (a.capabilities) AND c.needs IS NOT NULL
            THEN format('%s lacks the capability %s that the card needs; it has: %s', a.name, c.needs, listed(a.capabilities))
        WHEN c.work_type = 'coding' AND a.repos <> '{}' AND c.repo <> ALL (a.repos)
            THEN format('%s does not reach the repo %s; it reaches: %s', a.name, quoted(c.repo), listed(a.repos))
        WHEN reviews_work_of(c, a.name) OR is_reviewed_by(c, a.name)
            THEN format('%s would review its own work', a.name)
    END;
END $$;

CREATE OR REPLACE FUNCTION require_fit(c cards) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    reason text;
BEGIN
    IF c.work_type = 'coding' AND c.repo IS NULL THEN
        PERFORM refuse('INVALID', 'coding work requires a repo');
    END IF;
    IF c.assignee IS NOT NULL THEN
        reason := unfit(find_member('assignee', c.assignee), c);
        PERFORM refuse('INVALID', 'assignee ' || reason) WHERE reason IS NOT NULL;
    END IF;
END $$;
