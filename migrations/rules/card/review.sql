-- Asking for a review, and sending work back.

-- Asks a member, or "any", to review a locked card, unless it was asked in an earlier round. Anyone may ask anyone, unlike
-- require_giving. If no agent but an author is running, "any" asks a person.
CREATE OR REPLACE FUNCTION request_review(who caller, subject cards, reviewer text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    IF NOT means_any_agent(reviewer) THEN
        c.assignee := (find_member('reviewer', reviewer)).name;
    ELSIF EXISTS (SELECT FROM reviews_of(subject.id) s WHERE s.any_agent) THEN
        RETURN;
    ELSIF NOT EXISTS (
        SELECT FROM any_agent_takers() a
        WHERE a.name NOT IN (SELECT authors_of(subject)) AND unfit_reason(a, board_of(subject), NULL) IS NULL) THEN
        c.assignee := person_to_review(subject);
    END IF;
    IF is_reviewed_by(subject, c.assignee) THEN
        RETURN;
    END IF;
    c.any_agent := c.assignee IS NULL;
    c.board_slug := subject.board_slug;
    c.title := left('Review: ' || subject.title, 200);
    c.kind := 'review';
    c.priority := subject.priority;
    c.project_slug := subject.project_slug;
    c.feature_slug := subject.feature_slug;
    c.repo := subject.repo;
    c.goal := subject.goal;
    -- A review stays in its subject's chain. One of a review lengthens it, or two bots could go on for ever.
    IF subject.kind = 'review' AND is_lane(who.runtime) THEN
        c := with_chain_of(who, c, subject);
    ELSE
        c.chain := subject.chain;
        c.chain_root := subject.chain_root;
        c.chain_depth := subject.chain_depth;
    END IF;
    c := insert_card(who, checked_card(c, NULL), ARRAY[subject.id]);
    PERFORM report_chain(c) WHERE is_held_for_approval(c);
END $$;

-- While a lane is pushing a change, nobody knows whether it is in the base yet, so its card must not move.
CREATE OR REPLACE FUNCTION require_not_landing(c cards) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', format('%s is being landed right now; try again in a moment', c.id))
    WHERE c.status = 'review' AND (change_of(c.id)).state = 'landing'
$$;

-- The change that a decision on a card is about: its subject's for a review card, and otherwise its own.
CREATE OR REPLACE FUNCTION judged_change(c cards) RETURNS card_changes
LANGUAGE sql STABLE AS $$
    SELECT change_of(CASE WHEN c.kind = 'review' AND c.status <> 'review' THEN (subject_of(c)).id ELSE c.id END)
$$;

-- A decision that names a commit's diff, or the version of a goal's plan, is for that alone. The card and its subject are locked.
CREATE OR REPLACE FUNCTION require_head(c cards, head text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT',
        format(CASE c.kind WHEN 'goal' THEN 'the plan of %s is no longer at the version' ELSE 'the change of %s is no longer at the commit' END
            || ' that you read, so nothing was done; read it again', c.id), 'head')
    WHERE head IS NOT NULL AND CASE c.kind WHEN 'goal' THEN head IS DISTINCT FROM plan_version(c) ELSE NOT has_diff_of(judged_change(c), head) END
$$;

-- Whether a card's change has passed its checks and needs only a person's approval.
CREATE OR REPLACE FUNCTION awaits_approval(c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT coalesce(h.state = 'review' OR h.state = 'returned' AND c.block_cause IN ('unreviewed', 'rejected'), false)
    FROM change_of(c.id) h
$$;

-- Why a move to done needs force: it would leave work behind. Null if it would not.
CREATE OR REPLACE FUNCTION unlanded_reason(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('it is taken over in %s on %s. `board approve %s` there lands that work, and a forced move leaves it out',
        t.path, t.host, c.id)
    FROM takeover_of(c) t WHERE t.card_id IS NOT NULL AND c.completed_at IS NULL
    UNION ALL
    SELECT 'its revert has not landed' WHERE c.kind = 'revert' AND c.block_cause = 'unchecked'
    UNION ALL
    SELECT format('its work has not landed, and if it is forced to done it will not land; its branch board/%s is kept', c.id)
    WHERE c.completed_at IS NULL AND ((change_of(c.id)).state NOT IN ('landed', 'kept') OR (open_run(c.id)).gated)
        AND NOT awaits_approval(c)
    UNION ALL
    SELECT 'its lane objects to its work, and if it is forced to done that will not land' WHERE (open_objection(c)).id IS NOT NULL
$$;

-- Sends a subject back, with the notes in the payload. When a bot rejects its second round, a person takes over.
CREATE OR REPLACE FUNCTION new_round(who caller, subject cards, payload jsonb) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    subject.rounds := subject.rounds + 1;
    payload := payload || jsonb_build_object('rounds', subject.rounds);
    IF subject.rounds < 2 OR who.is_person THEN
        RETURN settle(subject, who.name, 'redo', payload);
    END IF;
    PERFORM emit(subject.board_slug, subject.id, 'redo', who.name, payload);
    RETURN hold_for_person(subject,
        'Two rounds of review did not pass. The last notes: ' || clip(payload ->> 'note', 1000), 'rejected');
END $$;

-- The review card through which this caller judges a subject.
CREATE OR REPLACE FUNCTION own_review(who caller, subject cards) RETURNS cards
LANGUAGE sql STABLE AS $$
    SELECT s FROM reviews_of(subject.id) s LEFT JOIN card_runs r ON r.card_id = s.id AND r.finished_at IS NULL
    WHERE s.status IN ('ready', 'running') AND CASE
        WHEN who.run_id IS NOT NULL THEN r.id = who.run_id
        ELSE who.name IN (s.assignee, r.claimed_by) END
    ORDER BY r.id LIMIT 1
$$;

-- Takes the subject or the review card, and returns the subject. A person needs no review card.
CREATE OR REPLACE FUNCTION card_redo(
    who caller, card text, notes text, run bigint DEFAULT NULL, expected_version int DEFAULT NULL, head text DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    subject cards;
    review cards;
    r card_runs;
BEGIN
    PERFORM reader();
    notes := required_text('notes', notes, 8000);
    subject := lock_card_to_move(find_card(who, card));
    PERFORM require_head(subject, head);
    PERFORM require_card_version(subject.id, subject.version, expected_version);
    IF subject.kind = 'review' AND subject.status <> 'review' THEN
        review := subject;
        subject := subject_of(review);
        IF NOT EXISTS (SELECT FROM visible_cards(who, ARRAY[subject.id])) THEN
            PERFORM refuse('CONFLICT', format('%s has no subject that you can send back', review.id));
        END IF;
        subject := lock_card(subject);
    END IF;
    IF subject.status <> 'review' THEN
        PERFORM refuse('CONFLICT', format('%s is %s; only a card in review can be sent back', subject.id, subject.status));
    END IF;
    PERFORM require_not_landing(subject);
    IF review.id IS NULL OR who.is_person AND review.assignee IS DISTINCT FROM who.name THEN
        review := own_review(who, subject);
    END IF;
    IF review.id IS NOT NULL THEN
        review := lock_card(review);
        r := held_run(who, review, run, unclaimed => true);
        PERFORM close_run(r, 'blocked', notes, NULL, 'redo');
        -- Blocked before the subject moves: from then on it has the open dependency that this kind needs.
        review.block_kind := 'review-changes';
        review.block_reason := notes;
        review.block_cause := reporter_cause(who);
        review.started_at := coalesce(review.started_at, now());
        UPDATE card_deps d SET waived = false WHERE d.card_id = review.id;
        PERFORM set_status(review, 'blocked', who.name, 'blocked', jsonb_build_object('run', r.id));
    ELSIF NOT who.is_person THEN
        PERFORM refuse('FORBIDDEN', format('only a reviewer of %s or a person may send it back', subject.id));
    END IF;
    RETURN new_round(who, subject, jsonb_build_object('note', notes));
END $$;
SELECT add_write('card_redo', 'Sends a card that is in review into a new round, with notes, and returns it.', reporting => true);

-- Archives the unfinished review cards of a locked card that a person has closed, and the reviews of those.
CREATE OR REPLACE FUNCTION close_reviews(who caller, subject cards) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    why text := format('%s %s the card that it reviews.', who.name,
        CASE subject.status WHEN 'archived' THEN 'archived' ELSE 'accepted' END);
    review cards;
BEGIN
    FOR review IN SELECT * FROM reviews_of(subject.id) s WHERE s.status <> 'done' ORDER BY s.id LOOP
        PERFORM cancel_run(review, why);
        PERFORM close_reviews(who, set_status(review, 'archived', NULL, 'moved',
            jsonb_build_object('note', why, 'with_subject', nullif(subject.status = 'archived', false))));
    END LOOP;
END $$;

-- A card that comes back from the archive must not escape the reviews that went there with it.
CREATE OR REPLACE FUNCTION reopen_reviews(subject cards) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT reopen_reviews(settle(s, NULL, 'moved', '{"note": "The card that it reviews came back."}'))
    FROM card_deps d JOIN cards s ON s.id = d.card_id
    WHERE d.depends_on = subject.id AND s.kind = 'review' AND s.status = 'archived'
        AND (last_move(s.id, 'archived')).payload ? 'with_subject'
$$;
