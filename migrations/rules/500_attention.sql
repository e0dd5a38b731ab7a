-- Attention: a call on a card for one member, or for any person. A question is attention that wants an answer.

-- Whether the card's present block is this question's. Once a person has lifted it, no later block is.
CREATE OR REPLACE FUNCTION blocks(a card_attention, c cards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(a.cleared_at IS NULL AND c.block_kind = 'missing-input' AND a.blocked_at = c.status_at, false)
$$;

CREATE OR REPLACE FUNCTION blocking_questions(c cards) RETURNS SETOF card_attention
LANGUAGE sql STABLE AS $$
    SELECT * FROM card_attention a WHERE a.card_id = c.id AND blocks(a, c)
$$;

CREATE OR REPLACE FUNCTION public.board_attention_blocking(ids bigint[]) RETURNS SETOF bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT a.id FROM card_attention a, visible_cards(me(), ARRAY[a.card_id]) c WHERE a.id = ANY (ids) AND blocks(a, c)
$$;

CREATE OR REPLACE FUNCTION can_be_called(m org_agents, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT NOT m.disabled AND among(c.board_slug, boards_seen(m.role, m.team_slug))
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
        IF NOT can_be_called(called, c) THEN
            PERFORM refuse('INVALID', format('member %s; name another, or none for any person', unfit(called, c)));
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

CREATE OR REPLACE FUNCTION public.board_attention_raise(
    card text, reason text, member text DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('attention_raise', card, reason, member));
    a card_attention;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::card_attention, answer);
    END IF;
    a.reason := required_text('reason', reason, 2000);
    a.member := member;
    a.is_question := false;
    RETURN remember(who, idempotency_key, raise_attention(who, lock_card(find_card(who, card)), a));
END $$;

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
        ELSIF c.block_kind IN ('dependency', 'review-changes') AND NOT is_imported_block(c) THEN
            c := enter(with_block(c, 'missing-input', a.reason), 'blocked', who.name, 'blocked');
        ELSIF NOT EXISTS (SELECT FROM blocking_questions(c)) THEN
            RETURN a;
        END IF;
    ELSIF run IS NOT NULL OR holds(who, open_run(c.id)) OR c.assignee = who.name AND NOT manages(who, c) THEN
        r := held_run(who, c, run, unclaimed => true);
        PERFORM close_run(r, 'blocked', format('Stopped to ask question %s.', a.id), NULL, 'ask');
        c.started_at := coalesce(c.started_at, now());
        c := enter(with_block(c, 'missing-input', a.reason), 'blocked', who.name, 'blocked',
            jsonb_build_object('run', r.id, 'outcome', 'blocked'));
    ELSE
        c := board_card_move(c.id, 'blocked', a.reason, block_kind => 'missing-input');
    END IF;
    UPDATE card_attention s SET blocked_at = c.status_at WHERE s.id = a.id RETURNING * INTO a;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_ask(
    card text, question text, options text[] DEFAULT NULL, member text DEFAULT NULL, block boolean DEFAULT NULL,
    run bigint DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer(reporting => true);
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_ask', card, question, options, member, block, run));
    c cards;
    a card_attention;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::card_attention, answer);
    END IF;
    PERFORM reader(), checked_range('the number of options', cardinality(options), 0, 10);
    a.reason := required_text('question', question, 2000);
    a.options := ARRAY(
        SELECT required_text('an option', o.choice, 200) FROM unnest(options) WITH ORDINALITY o (choice, place)
        GROUP BY o.choice ORDER BY min(o.place));
    a.member := member;
    a.is_question := true;
    c := lock_card(find_card(who, card));
    a := raise_attention(who, c, a);
    IF block THEN
        a := block_on(who, c, a, run);
    END IF;
    RETURN remember(who, idempotency_key, a);
END $$;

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
        PERFORM refuse('CONFLICT', format('%s has already dealt with %s %s: %s', a.cleared_by, what, a.id, quoted(a.resolution)));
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
    was_blocking boolean := blocks(a, c);
BEGIN
    UPDATE card_attention s SET cleared_at = now(), cleared_by = who.name, resolution = a.resolution, comment_id = a.comment_id
    WHERE s.id = a.id RETURNING * INTO a;
    payload := payload || jsonb_build_object('attention_id', a.id);
    c.block_reason := (SELECT q.reason FROM blocking_questions(c) q ORDER BY q.id LIMIT 1);
    IF NOT was_blocking THEN
        PERFORM emit(c.board_slug, c.id, event, who.name, payload);
    ELSIF c.block_reason IS NOT NULL THEN
        PERFORM enter(c, 'blocked', who.name, event, payload);
    ELSE
        PERFORM settle(c, who.name, event, payload);
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_answer(
    card text, answer text, question bigint DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    earlier jsonb := recall(who, idempotency_key, jsonb_build_array('card_answer', card, answer, question));
    c cards;
    a card_attention;
BEGIN
    IF earlier IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::card_attention, earlier);
    END IF;
    c := lock_card(find_card(who, card));
    a := find_attention(c, question, questions_only => true);
    IF NOT may_answer(who, a) THEN
        PERFORM refuse('FORBIDDEN', format('question %s is for %s; comment instead', a.id, concat(a.member || ' or ', 'a person')));
    END IF;
    a.resolution := required_text('answer', answer, 4000);
    a.comment_id := (add_comment(who, c, substr(blockquote(a.reason, 300), 2) || E'\n\n' || answer)).id;
    -- The assignee hears through its heartbeat or its next context.
    PERFORM wake(a.raised_by, 'mention', c.id, NULL) WHERE a.raised_by NOT IN (who.name, coalesce(c.assignee, ''));
    RETURN remember(who, idempotency_key,
        close_attention(who, c, a, 'answered', jsonb_build_object('comment_id', a.comment_id)));
END $$;

CREATE OR REPLACE FUNCTION public.board_attention_clear(
    card text, resolution text, attention bigint DEFAULT NULL, idempotency_key text DEFAULT NULL
) RETURNS card_attention
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('attention_clear', card, resolution, attention));
    c cards;
    a card_attention;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::card_attention, answer);
    END IF;
    c := lock_card(find_card(who, card));
    a := find_attention(c, attention, questions_only => false);
    IF NOT (may_answer(who, a) OR a.raised_by = who.name) THEN
        PERFORM refuse('FORBIDDEN', format('only %s, who raised it, %sor a person may clear attention %s',
            a.raised_by, a.member || ', ', a.id));
    END IF;
    a.resolution := required_text('resolution', btrim(resolution, E' \r\n'), 500);
    IF a.resolution ~ '[\r\n]' THEN
        PERFORM refuse('INVALID', 'resolution must be one line; say more in a comment');
    END IF;
    RETURN remember(who, idempotency_key,
        close_attention(who, c, a, 'attention_cleared', jsonb_build_object('resolution', a.resolution)));
END $$;

-- The ten calls last raised or closed, with their answers. The latest answer is always whole.
CREATE OR REPLACE FUNCTION attention_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(a.total), count(*), 'earlier ones'), string_agg(concat(
            format('%s %s %s (id %s, %s):', a.raised_by, CASE WHEN a.is_question THEN 'asked' ELSE 'called on' END,
                coalesce(a.member, 'a person'), a.id, utc(a.created_at)),
            blockquote(concat(a.reason, E'\nOptions: ' || nullif(array_to_string(a.options, ' | '), '')), 600), E'\n\n',
            CASE WHEN a.cleared_at IS NULL THEN 'Still open.'
                WHEN a.resolution IS NULL THEN 'The answer was deleted.'
                ELSE format('%s %s (%s):%s', a.cleared_by, CASE WHEN a.comment_id IS NULL THEN 'cleared it' ELSE 'answered' END,
                    utc(a.cleared_at), blockquote(a.resolution, CASE a.recency WHEN 1 THEN 4000 ELSE 1000 END)) END),
            E'\n\n' ORDER BY a.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total, row_number() OVER (ORDER BY s.cleared_at DESC NULLS LAST, s.id DESC) AS recency
            FROM card_attention s WHERE s.card_id = c.id ORDER BY coalesce(s.cleared_at, s.created_at) DESC, s.id DESC LIMIT 10) a);
END $$;
