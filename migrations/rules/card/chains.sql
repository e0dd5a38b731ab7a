-- Chains: the cards that bots make during runs, which a board caps.

CREATE OR REPLACE FUNCTION chain_named_for(root text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT md5(concat(root, (SELECT extract(epoch FROM s.created_at) FROM cards s WHERE s.id = root)))
$$;

-- Past the board's cap, in depth or in cards that bots could take for themselves, a new card is held for a person.
CREATE OR REPLACE FUNCTION with_chain_of(who caller, c cards, parent cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    cap int := (find_board(who, c.board_slug)).chain_limit;
BEGIN
    c.chain := coalesce(parent.chain, chain_named_for(parent.id));
    c.chain_root := (
        SELECT root.id FROM cards root
        WHERE root.id = CASE WHEN parent.chain IS NULL THEN parent.id ELSE parent.chain_root END
            AND shares_audience(c.board_slug, root.board_slug));
    c.chain_depth := parent.chain_depth + 1;
    PERFORM take_lock('chain ' || who.id);
    IF c.chain_depth > cap OR coalesce(c.assignee, who.name) = who.name AND cap <= (
        SELECT count(*) FROM cards s WHERE s.chain = c.chain AND (s.any_agent OR coalesce(s.assignee, s.created_by) = s.created_by))
    THEN
        c.status := 'blocked';
        c.block_reason := format('Bots have made a chain of %s cards for themselves. A person must approve more.', cap);
    END IF;
    RETURN c;
END $$;

-- A card that a bot creates during a run continues that run's chain.
CREATE OR REPLACE FUNCTION with_run_chain(who caller, c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    parent cards;
BEGIN
    SELECT s.* INTO parent FROM card_runs r JOIN cards s ON s.id = r.card_id
    WHERE r.agent = who.name AND r.finished_at IS NULL AND r.id = coalesce(who.run_id, r.id)
    ORDER BY s.chain_depth DESC LIMIT 1;
    RETURN CASE WHEN FOUND THEN with_chain_of(who, c, parent) ELSE c END;
END $$;

-- Tells people of the first card that a chain's cap holds, and of no later one.
CREATE OR REPLACE FUNCTION report_chain(c cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM cards s JOIN card_events e ON e.card_id = s.id WHERE s.chain = c.chain AND e.kind = 'chain_capped')
    THEN
        PERFORM emit(c.board_slug, c.id, 'chain_capped', NULL, jsonb_build_object('reason', c.block_reason));
        PERFORM tell_leaders(c, c.block_reason);
    END IF;
END $$;
