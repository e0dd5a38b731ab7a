-- Who may do what to a card.

-- Whether the card is this member's own, or reviews a card that is.
CREATE OR REPLACE FUNCTION is_own_work(member text, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(c.assignee = member, false) OR reviews_work_of(c, member)
$$;

-- People, dispatch, and the lead of the assignee's team; but no bot for its own work.
CREATE OR REPLACE FUNCTION manages(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT who.is_person OR manages_member(who, c.assignee) AND NOT is_own_work(who.name, c)
$$;

CREATE OR REPLACE FUNCTION is_held_for_approval(c cards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT c.block_kind IS NOT DISTINCT FROM 'needs-owner'
$$;

CREATE OR REPLACE FUNCTION is_unstarted_creation(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT c.created_by = who.name AND c.started_at IS NULL AND c.completed_at IS NULL
        AND NOT is_held_for_approval(c) AND NOT reviews_work_of(c, who.name)
$$;

-- Whether the caller may assign, update, reorder, link, unlink and flag the card.
CREATE OR REPLACE FUNCTION may_edit(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT who.is_person
        OR NOT is_held_for_approval(c) AND manages(who, c)
        OR is_unstarted_creation(who, c) AND c.approved_at IS NULL
$$;

CREATE OR REPLACE FUNCTION is_assignee_or_editor(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT may_edit(who, c) OR coalesce(c.assignee = who.name, false) AND NOT is_held_for_approval(c)
$$;

CREATE OR REPLACE FUNCTION require_editor(who caller, c cards, verb text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT may_edit(who, c) THEN
        PERFORM refuse('FORBIDDEN', format('%s may not %s %s: %s', who.name, verb, c.id, CASE
            WHEN is_held_for_approval(c) THEN 'it is held for approval, and only a person changes it'
            WHEN is_own_work(who.name, c) THEN 'a bot does not manage its own work; ask in a comment'
            ELSE 'that is for its managers, and for its creator until its first run or approval; ask in a comment' END));
    END IF;
END $$;

-- For what its assignee may do as well: link, label, relate, place, set ext, and move it within its status.
CREATE OR REPLACE FUNCTION require_assignee_or_editor(who caller, c cards, verb text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT require_editor(who, c, verb) WHERE NOT is_assignee_or_editor(who, c)
$$;

CREATE OR REPLACE FUNCTION require_person_to_force(who caller, force boolean) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only a person may force a move', 'force') WHERE force AND NOT who.is_person
$$;

CREATE OR REPLACE FUNCTION require_person_to_ship(who caller) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only a person sets ship-now', 'ship_now') WHERE NOT who.is_person
$$;

-- Why this member cannot do this card on this board, or null if it can. A board or a card that is null is not looked at.
CREATE OR REPLACE FUNCTION unfit_reason(a org_agents, b boards, c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF a.disabled THEN
        RETURN format('%s is disabled', a.name);
    ELSIF NOT sees_team(a.role, a.team_slug, b.team_slug) THEN
        RETURN format('%s cannot see the board %s', a.name, b.slug);
    ELSIF c.needs IS NOT NULL AND c.needs <> ALL (a.capabilities) THEN
        RETURN format('%s lacks the capability %s that the card needs; it has: %s', a.name, c.needs, listed(a.capabilities));
    ELSIF c.work_type = 'coding' AND a.repos <> '{}' AND c.repo <> ALL (a.repos) THEN
        RETURN format('%s does not reach the repo %s; it reaches: %s', a.name, quoted(c.repo), listed(a.repos));
    -- An assignee's own reviews of the card were ruled out when it was given.
    ELSIF c.kind = 'review' AND reviews_work_of(c, a.name)
        OR c.id IS NOT NULL AND (c.assignee IS NULL OR c.any_agent) AND is_reviewed_by(c, a.name) THEN
        RETURN format('%s would review its own work', a.name);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION require_fit(c cards) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents;
    reason text;
BEGIN
    IF c.work_type = 'coding' AND c.repo IS NULL THEN
        PERFORM refuse('INVALID', 'coding work requires a repo', 'repo');
    END IF;
    IF c.assignee IS NOT NULL THEN
        a := find_member('assignee', c.assignee);
        c.assignee := NULL;
        reason := unfit_reason(a, board_of(c), c);
        PERFORM refuse('INVALID', 'assignee ' || reason, 'assignee') WHERE reason IS NOT NULL;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_verbs(ids text[]) RETURNS TABLE (card_id text, verb text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, v.verb
    FROM current_caller() who, visible_cards(who, ids) c, may_edit(who, c) steers,
        holds_run(who, open_run(c.id)) holder, LATERAL (VALUES
        ('update', steers),
        ('assign', steers AND c.status <> 'running'),
        ('link', is_assignee_or_editor(who, c)),
        ('unlink', steers),
        ('flags', steers),
        ('comment', true),
        ('claim', c.status = 'ready' AND claims_for(who, find_member('agent', default_taker(who, c)))),
        ('finish', may_finish(who, c)),
        ('release', holder),
        ('purge', c.status = 'archived' AND who.role = 'owner'),
        ('undo', who.is_person AND undo_obstacle(who, c) IS NULL),
        ('withdraw', may_withdraw(who, c)),
        ('revert', may_revert(who, c)),
        ('redo', c.status = 'review' AND (who.is_person OR (own_review(who, c)).id IS NOT NULL))
    ) v (verb, allowed)
    WHERE v.allowed AND NOT who.read_only AND NOT who.run_closed
$$;
COMMENT ON FUNCTION public.board_card_verbs IS 'The verbs that the caller may use on each of these cards.';
