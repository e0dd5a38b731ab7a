-- The pull requests of cards that are out of the queue. A change keeps its pull request's address for as long as that may
-- be open on the host, so that any lane can look after it. Those in the queue are the lander's, in landing.sql.

CREATE OR REPLACE FUNCTION may_have_open_pull_request(h card_changes) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT h.pull_request IS NOT NULL AND h.state <> 'landed'
$$;

-- Records what the host has merged for a locked card. If that is all of its change, the card is done. Otherwise, and while a
-- person has taken it over, it goes on, and the rest lands by a pull request of its own.
CREATE OR REPLACE FUNCTION take_merge(who caller, c cards, address text, commit text, head text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    h card_changes := change_of(c.id);
    why text := format('Someone merged %s on the host, while the card was out of the queue.', address);
    payload jsonb := jsonb_build_object('commit', commit, 'summary', why);
    is_whole boolean := coalesce(h.head = head AND h.pull_request = address, false) AND NOT waits_to_land(h.state)
        AND (takeover_of(c)).card_id IS NULL;
BEGIN
    IF h.landed_commit = commit
        OR EXISTS (SELECT FROM card_events e WHERE e.card_id = c.id AND e.kind = 'landed' AND e.payload ->> 'commit' = commit) THEN
        is_whole := NULL; -- It is known already.
    END IF;
    IF is_whole IS NOT TRUE THEN
        UPDATE card_changes s SET pull_request = NULL
        WHERE s.card_id = c.id AND s.pull_request = address AND s.state NOT IN ('landed', 'pull-request');
    END IF;
    IF is_whole IS NULL THEN
        RETURN c;
    END IF;
    -- The merge has closed its issue, which must not stop the card.
    UPDATE card_issues i SET stopped = true WHERE i.card_id = c.id;
    IF NOT is_whole THEN
        PERFORM emit(c.board_slug, c.id, 'landed', NULL, payload);
        RETURN c;
    END IF;
    PERFORM cancel_run(c, 'its pull request was merged');
    UPDATE card_changes s SET state = 'landed', note = NULL, hold = NULL, hold_reason = NULL, returns = 0,
        landed_commit = commit, landed_at = now(), updated_at = now()
    WHERE s.card_id = c.id;
    PERFORM raise_notice(c, person_to_review(c), 'merged', why || ' So it is done, and whatever was still asked of it has not landed.')
    WHERE c.status <> 'done';
    c := set_status(c, 'done', NULL, 'landed', payload);
    PERFORM close_reviews(who, c);
    RETURN c;
END $$;

-- What a lane has found or done on the host.
--   merged   it is in the base as "commit". "head" is the change's, if the merge has all of that
--   halted   the host will not merge it by itself
--   settled  the card is closed, and its pull request needs no more looking after
--   trouble  it could not be halted or closed, for the reason in "text"
CREATE OR REPLACE FUNCTION pull_request_report(
    who caller, card text, address text, step text, commit text DEFAULT NULL, head text DEFAULT NULL, text text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
BEGIN
    PERFORM require_lane(who, 'reports on a pull request');
    step := checked_word('step', coalesce(step, ''), '{merged,halted,settled,trouble}');
    address := required_text('address', address, 2000);
    c := lock_card_to_move(find_card(who, card));
    PERFORM refuse('CONFLICT', format('%s has no change', c.id)) WHERE (change_of(c.id)).card_id IS NULL;
    IF step = 'trouble' THEN
        PERFORM raise_notice(c, NULL, 'pull request', format(
            E'Its pull request, %s, could not be stopped, so the host may still merge it. Stop it there, or mend this:\n\n%s',
            address, code_block(required_text('text', clip(text, 4000), 4000))))
        WHERE NOT EXISTS (SELECT FROM card_attention a WHERE a.card_id = c.id AND a.topic = 'pull request');
        RETURN c;
    END IF;
    PERFORM withdraw_notice(c, 'pull request', 'The host answers again.');
    IF step = 'merged' THEN
        RETURN take_merge(who, c, address, checked_commit('commit', commit), head);
    END IF;
    UPDATE card_changes s SET pull_request = NULL
    WHERE step = 'settled' AND c.status IN ('done', 'archived') AND s.card_id = c.id AND s.pull_request = address AND s.state <> 'landed';
    RETURN c;
END $$;
SELECT add_write('pull_request_report', 'For a lane: says what has become of the pull request of a card that is out of the queue.');
