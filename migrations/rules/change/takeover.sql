-- Taking a card over. It is blocked for as long as a person has it, and the block's cause says how far that has come:
-- 'taken', then 'returning' or 'unchecked'. Only the machine that has their checkout can tell whether all their edits
-- are committed, so the card goes on only at a report from there.

CREATE OR REPLACE FUNCTION takeover_of(c cards) RETURNS card_takeovers
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT is_gated(c) THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT t FROM card_takeovers t WHERE t.card_id = c.id);
END $$;

-- For the history of a card that is closed while a person has it.
CREATE OR REPLACE FUNCTION checkout_notice(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('What is only in %s on %s stays there, and does not land.', t.path, t.host)
    FROM takeover_of(c) t WHERE t.card_id IS NOT NULL
$$;

-- Leaves a locked card with the person who has it. It is a new inbox item each time, so that they hear of the trouble.
CREATE OR REPLACE FUNCTION leave_with_person(c cards, t card_takeovers, actor text, event text, trouble text) RETURNS cards
LANGUAGE sql VOLATILE AS $$
    SELECT set_status(with_block(c, 'needs-owner', concat_ws(E'\n\n', format(
        '%s has taken it over, in `%s` on %s. Commit there. Then `board unblock %s` hands it back, or `board approve %4$s` lands it.',
        t.member, t.path, t.host, c.id), trouble), 'taken'),
        'blocked', actor, event, jsonb_build_object('from', c.status, 'to', 'blocked', 'summary', clip(trouble, 500)))
$$;

CREATE OR REPLACE FUNCTION card_take_over(who caller, card text, host text, path text, force boolean DEFAULT NULL) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
    t card_takeovers;
    last_run card_runs;
BEGIN
    PERFORM require_person(who, 'take a card over');
    host := required_text('host', host, 255);
    path := required_text('path', path, 4096);
    c := lock_card_to_move(find_card(who, card));
    t := takeover_of(c);
    IF NOT is_gated(c) THEN
        PERFORM refuse('CONFLICT', format('%s has no branch to take over, since it makes no change in a repo', c.id));
    ELSIF c.status IN ('done', 'archived') THEN
        PERFORM refuse('CONFLICT', format('%s is %s; only a card that is still open can be taken over', c.id, c.status));
    ELSIF is_proposed(c) THEN
        PERFORM refuse('CONFLICT', format('%s is only proposed; approve its plan first', c.id));
    ELSIF (t.member, t.host, t.path) <> (who.name, host, path) AND force IS NOT TRUE THEN
        PERFORM refuse('CONFLICT', format('%s has %s, in %s on %s; with force you take it without what is only there',
            t.member, c.id, t.path, t.host), 'force');
    ELSIF (t.member, t.host, t.path, c.block_cause) = (who.name, host, path, 'taken') THEN
        RETURN c;
    END IF;
    PERFORM require_not_landing(c);
    PERFORM cancel_run(c, format('%s took the card over', who.name));
    -- Neither an answer nor a mended base may let the card go now.
    UPDATE card_attention a SET blocking = false WHERE a.card_id = c.id AND a.blocking;
    UPDATE card_changes h SET state = 'failed', hold = NULL, hold_reason = NULL WHERE h.card_id = c.id AND h.state = 'waiting';
    last_run := (SELECT r FROM card_runs r WHERE r.card_id = c.id AND r.gated ORDER BY r.id DESC LIMIT 1);
    PERFORM withdraw_notice(c, 'left-out', 'The card is taken over again.');
    DELETE FROM card_takeovers s WHERE s.card_id = c.id;
    INSERT INTO card_takeovers (card_id, member, host, path, saving_on)
    VALUES (c.id, who.name, host, path, CASE WHEN t.card_id IS NOT NULL THEN t.saving_on
        WHEN last_run.id IS DISTINCT FROM (last_submission(c.id)).id THEN coalesce(last_run.host, host) END)
    RETURNING * INTO t;
    c := leave_with_person(c, t, who.name, 'taken_over', NULL);
    PERFORM place_holdups();
    RETURN c;
END $$;
SELECT add_write('card_take_over', 'As a person: stops a card''s run, and holds the card while the caller works on it in a checkout.');

-- What a move to ready does to a locked card that is taken over. The note of a try that was refused still counts.
CREATE OR REPLACE FUNCTION request_hand_back(who caller, c cards, note text) RETURNS cards
LANGUAGE sql VOLATILE AS $$
    UPDATE card_takeovers t SET note = concat_ws(E'\n\n', t.note, $3) WHERE t.card_id = c.id AND $3 <> coalesce(t.note, '');
    SELECT set_status(with_block(c, 'needs-owner', format(
        'It is being handed back from `%s` on %s. If `board up` is not running there, run `board unblock %s` there.',
        t.path, t.host, c.id), 'returning'), 'blocked', who.name, 'handing_back')
    FROM takeover_of(c) t
$$;

-- One step of a takeover, from a machine that has the card's files.
--   saved     the agent's work is on the branch, but for what "text" says
--   kept      the card cannot be handed back, for the reason in "text"
--   returned  the person's commits are on the branch, and "text" says what they change
--   approved  likewise, and the person approves the commit "head"
--   left      the card is done, and the checkout has the work that "text" names, which did not land. People are told once
CREATE OR REPLACE FUNCTION takeover_report(who caller, card text, step text, head text DEFAULT NULL, text text DEFAULT NULL)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
    t card_takeovers;
BEGIN
    step := checked_word('step', coalesce(step, ''), '{saved,kept,returned,approved,left}');
    text := clip(nullif(text, ''), 4000);
    PERFORM require_person(who, 'approve a card that is taken over') WHERE step = 'approved';
    PERFORM require_lane(who, 'or a person reports on a takeover') WHERE NOT who.is_person;
    c := lock_card_to_move(find_card(who, card));
    t := takeover_of(c);
    IF step = 'left' THEN
        PERFORM raise_notice(c, person_to_review(c), 'left-out',
            E'It is done, but a checkout of it has work that did not land.\n\n' || code_block(required_text('text', text, 4000)))
        WHERE c.status = 'done' AND NOT EXISTS (SELECT FROM card_attention a WHERE a.card_id = c.id AND a.topic = 'left-out');
        RETURN c;
    ELSIF t.card_id IS NULL OR c.status IN ('done', 'archived') THEN
        PERFORM refuse('CONFLICT', format('%s is not taken over', c.id));
    ELSIF step IN ('kept', 'returned') AND c.block_cause IS DISTINCT FROM 'returning' THEN
        PERFORM refuse('CONFLICT', format('nobody is handing %s back', c.id));
    END IF;
    CASE step
        WHEN 'saved' THEN
            UPDATE card_takeovers s SET saving_on = NULL WHERE s.card_id = c.id;
            RETURN CASE WHEN text IS NOT NULL AND c.block_cause = 'taken' THEN leave_with_person(c, t, NULL, 'blocked', text) ELSE c END;
        WHEN 'kept' THEN
            RETURN leave_with_person(c, t, NULL, 'blocked', code_block(text));
        WHEN 'returned' THEN
            DELETE FROM card_takeovers s WHERE s.card_id = c.id;
            RETURN settle(with_fresh_start(c), t.member, 'handed_back',
                jsonb_build_object('note', concat_ws(E'\n\n', clip(t.note, 2000), clip(text, 2000))));
        WHEN 'approved' THEN
            UPDATE card_takeovers s SET member = who.name, head = checked_commit('head', head) WHERE s.card_id = c.id;
            RETURN set_status(with_block(c, 'needs-owner',
                format('%s approved the commit %s, which lands once it has passed its checks.', who.name, left(head, 12)), 'unchecked'),
                'blocked', who.name, 'approved', jsonb_build_object('head', head, 'note', text));
    END CASE;
END $$;
SELECT add_write('takeover_report', 'For a person or a lane: says what has become of the files of a card that is taken over.');

-- What change_revise does for a locked card whose change a person approved before it was checked: their own commit, or a
-- revert. If it passes, it joins the queue with no review.
CREATE OR REPLACE FUNCTION check_approved_change(who caller, c cards, fields jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    t card_takeovers := takeover_of(c);
    h card_changes := described_change(c.id, find_repo(c.repo), fields);
    failed jsonb := first_failed(h.checks);
BEGIN
    PERFORM refuse('CONFLICT', format('the commit that is approved for %s is %s', c.id, t.head), 'head') WHERE t.head <> h.head;
    PERFORM save_change(c, h, fields);
    IF t.card_id IS NOT NULL AND (failed IS NOT NULL OR h.file_count = 0) THEN
        RETURN leave_with_person(c, t, NULL, 'blocked', CASE WHEN failed IS NULL THEN 'That commit changes nothing.'
            ELSE format(E'The check "%s" failed%s.\n\n%s', failed ->> 'name', CASE WHEN fails_on_base(h.checks) THEN ', as on the base' END,
                code_block(right(failed ->> 'output', 5000))) END);
    ELSIF failed IS NOT NULL THEN
        RETURN settle(c, who.name, 'moved', jsonb_build_object('note', E'It could not be done with no agent.\n' || failed_check(h.checks)));
    END IF;
    DELETE FROM card_takeovers s WHERE s.card_id = c.id;
    who.name := coalesce(t.member, c.created_by);
    c.started_at := coalesce(c.started_at, now());
    c.changed_nothing := nullif(h.file_count = 0, false);
    c := accept(c, who.name, jsonb_build_object('head', h.head));
    PERFORM close_reviews(who, c);
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_takeovers(ids text[])
RETURNS TABLE (card_id text, member text, host text, path text, saving_on text, handing_back boolean, approved text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, t.member, t.host, t.path, t.saving_on, c.block_cause IS NOT DISTINCT FROM 'returning',
        CASE c.block_cause WHEN 'unchecked' THEN t.head END
    FROM visible_cards(current_caller(), ids) c, takeover_of(c) t WHERE t.card_id IS NOT NULL
$$;
COMMENT ON FUNCTION public.board_card_takeovers IS 'Who has taken each of these cards over, where, and how far that has come.';
