-- Attention: a call on a card for one member, or for any person. A question is attention that wants an answer.

CREATE OR REPLACE FUNCTION can_answer_on(m org_agents, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT NOT m.disabled AND in_list(c.board_slug, boards_seen(m.role, m.team_slug))
$$;

-- Stores a call on a locked card, and wakes the member that it names.
CREATE OR REPLACE FUNCTION raise_attention(who caller, c cards, a card_attention) RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    most_open CONSTANT int := 20;
    called org_agents;
BEGIN
    IF a.member IS NOT NULL THEN
        called := find_member('member', a.member);
        IF NOT can_answer_on(called, c) THEN
            PERFORM refuse('INVALID',
                format('member %s; name another, or none for any person', unfit_reason(called, board_of(c), NULL)),
                'member');
        END IF;
    END IF;
    IF c.status = 'archived' THEN
        PERFORM refuse('CONFLICT', format('%s is archived, so it is in no inbox; a person can bring it back', c.id));
    ELSIF most_open <= (SELECT count(*) FROM card_attention s WHERE s.card_id = c.id AND s.cleared_at IS NULL) THEN
        PERFORM refuse('CONFLICT', format('%s has %s open calls for attention; clear one first', c.id, most_open));
    END IF;
    INSERT INTO card_attention (card_id, raised_by, member, reason, is_question, options)
    VALUES (c.id, who.name, called.name, a.reason, a.is_question, coalesce(a.options, '{}')) RETURNING * INTO a;
    PERFORM emit(c.board_slug, c.id, CASE WHEN a.is_question THEN 'asked' ELSE 'attention_raised' END, who.name,
        jsonb_build_object('attention_id', a.id, 'member', a.member, 'excerpt', clip(a.reason, 500)));
    PERFORM wake(a.member, 'mention', c.id, NULL) WHERE a.member <> who.name;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION attention_raise(
    who caller, card text, reason text, member text DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a card_attention;
BEGIN
    a.reason := required_text('reason', reason, 2000);
    a.member := member;
    a.is_question := false;
    RETURN raise_attention(who, lock_card(find_card(who, card)), a);
END $$;
SELECT add_write('attention_raise', 'Puts a card in a member''s inbox, or in every person''s, with a reason.');

-- Blocks a locked card on a question: as a finish would for its worker, and as a move would for a manager.
-- A block that only a person lifts stays as it is, or an answer could undo it.
CREATE OR REPLACE FUNCTION block_on(who caller, c cards, a card_attention, run bigint) RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs;
BEGIN
    IF c.status = 'blocked' THEN
        IF NOT (manages(who, c) OR coalesce(c.assignee = who.name, false)) THEN
            PERFORM refuse('FORBIDDEN', format('only its assignee and its managers block %s; ask without blocking', c.id));
        ELSIF is_blocked_on_dependencies(c) THEN
            c := set_status(with_block(c, 'missing-input', a.reason, 'question'), 'blocked', who.name, 'blocked');
        ELSIF c.block_cause IS DISTINCT FROM 'question' THEN
            RETURN a;
        END IF;
    ELSIF run IS NOT NULL OR holds_run(who, open_run(c.id)) OR c.assignee = who.name AND NOT manages(who, c) THEN
        r := held_run(who, c, run, unclaimed => true);
        PERFORM close_run(r, 'blocked', format('Stopped to ask question %s.', a.id), NULL, 'ask');
        c.started_at := coalesce(c.started_at, now());
        c := set_status(with_block(c, 'missing-input', a.reason, 'question'), 'blocked', who.name, 'blocked',
            jsonb_build_object('run', r.id, 'outcome', 'blocked'));
    ELSE
        c := move_card(who, c, 'blocked', a.reason, false, 'missing-input', NULL, NULL, 'question');
    END IF;
    UPDATE card_attention s SET blocking = true, blocked_at = c.status_at WHERE s.id = a.id RETURNING * INTO a;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION card_ask(
    who caller, card text, question text, options text[] DEFAULT NULL, member text DEFAULT NULL, block boolean DEFAULT NULL,
    run bigint DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    a card_attention;
BEGIN
    PERFORM reader();
    PERFORM checked_range('options: the number of options', cardinality(options), 0, 10);
    a.reason := required_text('question', question, 2000);
    a.options := ARRAY(
        SELECT required_text('options: an option', o.choice, 200) FROM unnest(options) WITH ORDINALITY o (choice, place)
        GROUP BY o.choice ORDER BY min(o.place));
    a.member := member;
    a.is_question := true;
    c := lock_card(find_card(who, card));
    a := raise_attention(who, c, a);
    IF block THEN
        a := block_on(who, c, a, run);
    END IF;
    RETURN a;
END $$;
SELECT add_write('card_ask',
    'Puts a question in a member''s inbox, or in every person''s, and can block the card until it is answered.',
    reporting => true);

-- An open call on a locked card: the one named, or the only one that there is.
CREATE OR REPLACE FUNCTION find_attention(c cards, attention bigint, questions_only boolean) RETURNS card_attention
LANGUAGE plpgsql STABLE AS $$
DECLARE
    what text := CASE WHEN questions_only THEN 'question' ELSE 'attention' END;
    matches card_attention[] := ARRAY(
        SELECT s FROM card_attention s
        WHERE s.card_id = c.id AND (s.is_question OR NOT questions_only) AND coalesce(s.id = attention, s.cleared_at IS NULL)
        ORDER BY s.id);
    a card_attention := matches[1];
BEGIN
    IF a.id IS NULL THEN
        PERFORM refuse('NOT_FOUND', format('%s has no %s', c.id, coalesce(what || ' ' || attention, 'open ' || what)));
    ELSIF cardinality(matches) > 1 THEN
        PERFORM refuse('INVALID', format('%s has several open; give the id of the %s, one of: %s', c.id, what,
            listed(ARRAY(SELECT format('%s (%s)', m.id, quoted(m.reason)) FROM unnest(matches) m))));
    ELSIF a.cleared_at IS NOT NULL THEN
        PERFORM refuse('CONFLICT', format('%s has already dealt with %s %s: %s',
            coalesce(clearer_of(a), 'the board'), what, a.id, quoted(a.resolution)));
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION may_answer(who caller, a card_attention) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT who.is_person OR coalesce(a.member = who.name, false)
$$;

-- Closes a call on a locked card, which settles once no question holds it. This is no lift: failures, rounds and
-- budget stay as they are.
CREATE OR REPLACE FUNCTION close_attention(who caller, c cards, a card_attention, event text, payload jsonb)
RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was_blocking boolean := a.blocking;
BEGIN
    UPDATE card_attention s SET blocking = false, cleared_at = now(), cleared_by = who.name,
        resolution = a.resolution, comment_id = a.comment_id
    WHERE s.id = a.id RETURNING * INTO a;
    payload := payload || jsonb_build_object('attention_id', a.id);
    c.block_reason := (SELECT q.reason FROM blocking_questions(c) q ORDER BY q.id LIMIT 1);
    IF NOT was_blocking THEN
        PERFORM emit(c.board_slug, c.id, event, who.name, payload);
    ELSIF c.block_reason IS NOT NULL THEN
        PERFORM set_status(c, 'blocked', who.name, event, payload);
    ELSE
        PERFORM settle(c, who.name, event, payload);
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION card_answer(
    who caller, card text, answer text, question bigint DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    a card_attention;
BEGIN
    c := lock_card(find_card(who, card));
    a := find_attention(c, question, questions_only => true);
    IF NOT may_answer(who, a) THEN
        PERFORM refuse('FORBIDDEN', format('question %s is for %s; comment instead', a.id, concat(a.member || ' or ', 'a person')));
    END IF;
    a.resolution := required_text('answer', answer, 4000);
    a.comment_id := (add_comment(who, c, substr(blockquote(a.reason, 300), 2) || E'\n\n' || answer)).id;
    -- The assignee hears through its heartbeat or its next context.
    PERFORM wake(a.raised_by, 'mention', c.id, NULL) WHERE a.raised_by NOT IN (who.name, coalesce(c.assignee, ''));
    RETURN close_attention(who, c, a, 'answered', jsonb_build_object('comment_id', a.comment_id));
END $$;
SELECT add_write('card_answer', 'Answers a question, posts the answer as a comment, and lets the card go if nothing else holds it.');

CREATE OR REPLACE FUNCTION attention_clear(
    who caller, card text, resolution text, attention bigint DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    a card_attention;
BEGIN
    c := lock_card(find_card(who, card));
    a := find_attention(c, attention, questions_only => false);
    IF a.topic IS NOT NULL THEN
        PERFORM require_person(who, 'clear what the board itself has raised');
    ELSIF NOT (may_answer(who, a) OR a.raised_by = who.name) THEN
        PERFORM refuse('FORBIDDEN', format('only %s, who raised it, %sor a person may clear attention %s',
            a.raised_by, a.member || ', ', a.id));
    END IF;
    a.resolution := required_text('resolution', btrim(resolution, E' \r\n'), 500);
    IF a.resolution ~ '[\r\n]' THEN
        PERFORM refuse('INVALID', 'resolution must be one line; say more in a comment', 'resolution');
    END IF;
    RETURN close_attention(who, c, a, 'attention_cleared', jsonb_build_object('resolution', a.resolution));
END $$;
SELECT add_write('attention_clear', 'Closes a call for attention, or withdraws a question.');

CREATE OR REPLACE FUNCTION public.board_attention_blocking(ids bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := current_caller();
BEGIN
    RETURN QUERY SELECT a.id FROM card_attention a, visible_cards(who, ARRAY[a.card_id]) c WHERE a.id = ANY (ids) AND a.blocking;
END $$;
COMMENT ON FUNCTION public.board_attention_blocking IS 'Those of these questions that hold their card''s block.';
