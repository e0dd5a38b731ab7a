-- Wakeups: reasons for an agent to wake. None of them moves a card.

-- Gives a lane agent a reason to wake. It has at most one for each card.
CREATE OR REPLACE FUNCTION wake(member text, why text, card text, message bigint) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO org_wakeups (agent, reason, card_id, message_id)
    SELECT a.name, why, card, message FROM org_agents a WHERE a.name = member AND is_lane(a.runtime) AND NOT a.disabled
    ON CONFLICT (card_id, agent) DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION wakeup_dismiss(who caller, id bigint) RETURNS org_wakeups
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    wakeup org_wakeups;
BEGIN
    DELETE FROM org_wakeups w
    WHERE w.id = id AND in_list(w.agent, self_and_managed(who))
        AND CASE WHEN w.card_id IS NOT NULL THEN EXISTS (SELECT FROM visible_cards(who, ARRAY[w.card_id]))
            ELSE sees_team(who.role, who.team_slug, (SELECT m.team_slug FROM org_messages m WHERE m.id = w.message_id)) END
    RETURNING * INTO wakeup;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no wakeup %s', id));
    END IF;
    RETURN wakeup;
END $$;
SELECT add_write('wakeup_dismiss', 'Removes a wakeup that has been dealt with.');

CREATE OR REPLACE FUNCTION public.board_wakeup_held(wakeup org_wakeups) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT EXISTS (SELECT FROM unnest(start_obstacles(a, NULL, NULL, NULL)) o WHERE o.kind = 'agent_paused') OR EXISTS (
        SELECT FROM visible_cards(who, ARRAY[wakeup.card_id]) c
        WHERE c.status = 'scheduled' AND c.failures > 0
            OR c.status = 'ready' AND wakeup.reason = 'task' AND EXISTS (SELECT FROM card_obstacles(a, c) o WHERE o.kind <> 'manual'))
    FROM reader() who LEFT JOIN org_agents a ON a.name = wakeup.agent
$$;
COMMENT ON FUNCTION public.board_wakeup_held IS
    'Whether a wakeup should wait: its agent is paused, or its card backs off or cannot start.';
