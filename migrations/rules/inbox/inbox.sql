-- The inbox. It is worked out from the cards at each read, so an item leaves it however it was dealt with.

-- An item's id is its kind, its card, and what began this one occurrence: a call's id, or else the id of the event
-- that brought the card here. So a card that leaves and comes back is another item.
CREATE OR REPLACE FUNCTION inbox_items(who caller, looked_at text[])
RETURNS TABLE (id text, kind text, since timestamptz, words text, card_id text, attention_id bigint)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    seen text[] := boards_seen(who.role, who.team_slug);
    every_board text[] := ARRAY(SELECT b.slug FROM boards b); -- named so that cards_column serves
BEGIN
    RETURN QUERY
    SELECT concat_ws(':', n.kind, n.card, coalesce(n.call, n.began, 0)) COLLATE "default", n.kind,
        n.since, n.words, n.card COLLATE "default", n.call
    FROM (
        SELECT CASE WHEN a.is_question THEN 'question' ELSE 'attention' END, a.created_at, a.reason, a.card_id, a.id, NULL::bigint
        FROM card_attention a, LATERAL (SELECT * FROM cards s WHERE s.id = a.card_id OFFSET 0) c
        -- A pull request that could not be closed matters most when its card is archived.
        WHERE a.cleared_at IS NULL AND (c.status <> 'archived' OR a.topic = 'pull request') AND in_list(c.board_slug, looked_at)
            -- A call for a member who can no longer answer it falls to every person.
            AND (a.member = who.name
                OR who.is_person AND NOT EXISTS (SELECT FROM org_agents m WHERE m.name = a.member AND can_answer_on(m, c)))
        UNION ALL
        SELECT need_of_block(c), c.status_at, c.block_reason, c.id, NULL, (last_move(c.id, 'blocked')).id
        FROM cards c WHERE who.is_person AND c.board_slug = ANY (looked_at) AND c.status = 'blocked' AND need_of_block(c) IS NOT NULL
        UNION ALL
        SELECT CASE c.kind WHEN 'goal' THEN 'plan' ELSE 'review' END, c.status_at, c.result, c.id, NULL, (last_move(c.id, 'review')).id
        FROM cards c
        WHERE who.is_person AND c.board_slug = ANY (looked_at) AND c.status = 'review'
            AND NOT EXISTS (SELECT FROM reviews_of(c.id) s WHERE s.status <> 'done' OFFSET 0)
            AND waits_to_land((change_of(c.id)).state) IS NOT TRUE
        UNION ALL
        SELECT 'review', c.status_at, CASE WHEN in_list(s.board_slug, seen) THEN s.result END, c.id, NULL,
            greatest((last_move(s.id, 'review')).id, (last_move(c.id, 'ready')).id)
        FROM cards s, LATERAL (SELECT * FROM reviews_of(s.id) OFFSET 0) c
        WHERE s.board_slug = ANY (every_board) AND s.status = 'review'
            AND in_list(c.board_slug, looked_at) AND c.status IN ('ready', 'running')
            AND (c.assignee = who.name OR who.is_person AND (given_to(c) IS NULL OR lacks_agent(c)) AND NOT reviews_work_of(c, who.name))
    ) n (kind, since, words, card, call, began);
END $$;

-- What can be done about an item, the most usual first. "does" is the step that inbox_resolve takes.
CREATE OR REPLACE FUNCTION item_actions(who caller, kind text, c cards, a card_attention)
RETURNS TABLE (action text, label text, needs_note boolean, does text)
LANGUAGE sql STABLE AS $$
    SELECT o.action, CASE WHEN change.lands THEN replace(o.label, 'as done', 'and land it') ELSE o.label END,
        o.does = 'answer' OR o.does = 'redo' AND NOT change.commented, o.does
    FROM (
        SELECT CASE
            WHEN a.stopped_agent IS NOT NULL AND manages_member(who, a.stopped_agent) THEN 'stopped'
            WHEN a.topic LIKE 'holdup dropped %' THEN 'dropped'
            WHEN kind = 'approval' AND c.block_cause IN ('unreviewed', 'rejected', 'objection', 'taken') THEN c.block_cause
            WHEN kind = 'review' AND c.status <> 'review'
                AND EXISTS (
                    SELECT FROM reviews_of((subject_of(c)).id) s WHERE s.id <> c.id AND s.status <> 'done') THEN 'shared review'
            ELSE kind END) item (situation)
        JOIN (VALUES
            (1, 'question',      'answer',  'answer',  'Answer'),
            (2, 'question',      'clear',   'clear',   'Close with no answer'),
            (1, 'attention',     'clear',   'clear',   'Clear'),
            (1, 'stopped',       'resume',  'resume',  'Resume ' || a.stopped_agent),
            (2, 'stopped',       'clear',   'clear',   'Leave it stopped'),
            (1, 'dropped',       'retry',   'unstack', 'Go on without it'),
            (2, 'dropped',       'archive', 'drop',    'Archive those above it'),
            (1, 'approval',      'approve', 'release', 'Approve and let it run'),
            (2, 'approval',      'archive', 'archive', 'Archive'),
            (1, 'unreviewed',    'approve', 'accept',  'Accept as done'),
            (2, 'unreviewed',    'retry',   'release', 'Run it again'),
            (3, 'unreviewed',    'archive', 'archive', 'Archive'),
            (1, 'rejected',      'retry',   'release', 'Run it again'),
            (2, 'rejected',      'approve', 'accept',  'Accept as done'),
            (3, 'rejected',      'archive', 'archive', 'Archive'),
            (1, 'objection',     'retry',   'release', 'Send it back'),
            (2, 'objection',     'approve', 'allow',   'Allow it as it is'),
            (3, 'objection',     'archive', 'archive', 'Archive'),
            (1, 'taken',         'retry',   'release', 'Hand it back'),
            (2, 'taken',         'archive', 'archive', 'Archive'),
            (1, 'plan',          'approve', 'start',   'Approve the plan'),
            (2, 'plan',          'redo',    'redo',    'Request changes'),
            (3, 'plan',          'archive', 'archive', 'Archive'),
            (1, 'review',        'approve', 'accept',  'Approve as done'),
            (2, 'review',        'redo',    'redo',    'Request changes'),
            (1, 'shared review', 'approve', 'accept',  'Approve my part'),
            (2, 'shared review', 'redo',    'redo',    'Request changes'),
            (1, 'gave-up',       'retry',   'release', 'Try again'),
            (2, 'gave-up',       'archive', 'archive', 'Archive'),
            (1, 'budget',        'retry',   'release', 'Grant its budget again'),
            (2, 'budget',        'archive', 'archive', 'Archive'),
            (1, 'blocked',       'retry',   'release', 'Unblock'),
            (2, 'blocked',       'archive', 'archive', 'Archive'),
            (9, 'stopped short', 'approve', 'allow',   'Allow the work that its lane refused')
        ) o (place, situation, action, does, label) ON o.situation = item.situation
            -- A worker that was told of an objection may stop and say that the work is needed as it is.
            OR o.situation = 'stopped short' AND item.situation IN ('question', 'blocked', 'gave-up', 'budget')
                AND who.is_person AND NOT (open_objection(c)).objection_allowed,
        LATERAL (
            SELECT (SELECT p.land <> 'none' FROM repos p WHERE p.name = h.repo AND h.state IN ('review', 'returned')),
                EXISTS (SELECT FROM card_comments m WHERE m.card_id = h.card_id AND m.head = h.head)
            FROM judged_change(c) h
        ) change (lands, commented)
    WHERE NOT who.read_only ORDER BY o.place
$$;

-- An item's kind, card and number, or null if this is no item's id.
CREATE OR REPLACE FUNCTION item_parts(item text) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_match(item, '^([a-z-]+):(t_[0-9a-f]+):(\d{1,18})$')
$$;

-- Who dealt with an item that has left the inbox, and how: one row, or none.
CREATE OR REPLACE FUNCTION item_outcome(who caller, c cards, need text, began bigint) RETURNS TABLE (actor text, did text)
LANGUAGE sql STABLE AS $$
    SELECT clearer_of(a),
        concat(CASE WHEN a.comment_id IS NULL THEN 'closed it' ELSE 'answered' END, ': ' || nullif(quoted(a.resolution), '""'))
    FROM card_attention a WHERE need IN ('question', 'attention') AND a.id = began AND a.card_id = c.id AND a.cleared_at IS NOT NULL
    UNION ALL (
        SELECT e.actor, CASE WHEN need = 'review' AND e.payload ->> 'to' = 'done' AND e.kind <> 'landed' THEN 'approved it'
            WHEN e.kind = 'plan_approved' THEN 'approved it'
            WHEN need = 'review' AND e.payload ->> 'block_kind' = 'review-changes' THEN 'asked for changes' ELSE event_in_words(e) END
        FROM visible_cards(who, ARRAY[c.id, CASE c.kind WHEN 'review' THEN (subject_of(c)).id END]) s
            JOIN card_events e ON e.card_id = s.id
        WHERE CASE WHEN need IN ('question', 'attention') THEN e.payload ->> 'to' = 'archived' AND c.status = 'archived'
            ELSE e.id > began AND (e.payload ? 'to' AND e.payload ->> 'to' <> 'running'
                OR e.kind IN ('assigned', 'claimed') AND e.actor <> who.name OR e.kind IN ('queued', 'approved')) END
        ORDER BY e.actor IS NULL, e.id LIMIT 1)
    LIMIT 1
$$;

-- Deals with one occurrence of an item, if it is still in the caller's inbox, and returns its card. An objection
-- can be allowed before it is in any inbox.
CREATE OR REPLACE FUNCTION inbox_resolve(
    who caller, item text, action text, note text DEFAULT NULL, head text DEFAULT NULL, expected_version int DEFAULT NULL
) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    parts text[] := item_parts(item);
    c cards;
    a card_attention;
    found_item record;
    chosen record;
BEGIN
    PERFORM refuse_value('item', format('%s is not the id of an inbox item', quoted(item))) WHERE parts IS NULL;
    c := lock_card_to_move(find_card(who, parts[2], 'item'));
    IF parts[1] = 'objection' THEN
        PERFORM checked_word('action', coalesce(action, ''), '{approve}');
        PERFORM refuse('CONFLICT', 'that objection has been allowed already, or the work has changed since')
        FROM open_objection(c) r WHERE objection_item(r) IS DISTINCT FROM item OR r.objection_allowed;
        RETURN allow_objection(who, c, optional_text('note', note, 8000));
    END IF;
    SELECT * INTO found_item FROM inbox_items(who, ARRAY[c.board_slug]) n WHERE n.id = item;
    IF NOT FOUND THEN
        PERFORM refuse('CONFLICT', coalesce(
            (SELECT format('%s got there first, and %s', coalesce(o.actor, 'the board'), o.did)
                FROM item_outcome(who, c, parts[1], parts[3]::bigint) o),
            format('that item is not in the inbox of %s now', who.name)));
    END IF;
    PERFORM require_head(c, head);
    PERFORM require_card_version(c.id, c.version, expected_version);
    a := (SELECT s FROM card_attention s WHERE s.id = found_item.attention_id);
    action := checked_word('action', coalesce(action, ''), ARRAY(SELECT o.action FROM item_actions(who, found_item.kind, c, a) o));
    SELECT * INTO chosen FROM item_actions(who, found_item.kind, c, a) o WHERE o.action = action;
    note := optional_text('note', note, CASE chosen.does WHEN 'answer' THEN 4000 WHEN 'clear' THEN 500 ELSE 8000 END);
    PERFORM refuse_value('note', format('must not be blank, to %s', lower(chosen.label))) WHERE chosen.needs_note AND note IS NULL;

    CASE chosen.does
        WHEN 'answer' THEN PERFORM card_answer(who, c.id, note, a.id);
        WHEN 'clear' THEN PERFORM attention_clear(who, c.id, coalesce(regexp_replace(note, '\s*[\r\n]\s*', ' ', 'g'), 'Seen.'), a.id);
        WHEN 'resume' THEN PERFORM member_resume(who, a.stopped_agent);
        WHEN 'redo' THEN PERFORM card_redo(who, c.id, coalesce(note, 'See the comments on its lines.'),
            (SELECT r.id FROM open_run(c.id) r WHERE holds_run(who, r)));
        WHEN 'start' THEN
            PERFORM plan_approve(who, c.id, coalesce(head, version_as_proposed(c, parts[3]::bigint)));
            PERFORM add_comment(who, c, note) WHERE note IS NOT NULL;
        WHEN 'release' THEN PERFORM card_move(who, c.id, 'ready', note);
        WHEN 'archive' THEN PERFORM card_move(who, c.id, 'archived', note);
        WHEN 'unstack', 'drop' THEN
            PERFORM attention_clear(who, c.id, chosen.label || '.', a.id);
            PERFORM resolve_dropped(who, a, chosen.does = 'unstack', note);
        WHEN 'allow' THEN
            PERFORM attention_clear(who, c.id, 'The work is allowed as it is.', a.id) WHERE a.id IS NOT NULL;
            PERFORM allow_objection(who, lock_card(c), note);
        WHEN 'accept' THEN
            IF who.is_person AND c.status <> 'running' AND c.assignee IS DISTINCT FROM who.name
                OR c.status IN ('review', 'blocked') THEN
                -- The note is the reviewer's, and must not replace the result that it accepts.
                PERFORM card_move(who, c.id, 'done', CASE WHEN c.status = 'ready' THEN note END);
                PERFORM add_comment(who, c, note) WHERE note IS NOT NULL AND c.status <> 'ready';
            ELSE
                PERFORM finish_runs(who, ARRAY[jsonb_populate_record(NULL::run_report,
                    jsonb_build_object('card', c.id, 'run', (open_run(c.id)).id, 'outcome', 'done', 'result', note))]);
            END IF;
    END CASE;
    RETURN lock_card(c);
END $$;
SELECT add_write('inbox_resolve', 'Deals with an inbox item by one of its actions, unless someone else got there first.',
    undoable => $$ARRAY[split_part(item, ':', 2)]$$);

CREATE OR REPLACE FUNCTION public.board_inbox(board text DEFAULT NULL)
RETURNS TABLE (id text, kind text, rank int, since timestamptz, text text, card_id text, attention_id bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT n.id, n.kind, array_position('{question,attention,approval,plan,review,gave-up,budget,blocked}', n.kind), n.since,
        CASE WHEN n.attention_id IS NULL THEN clip(n.words, 2000) ELSE n.words END, n.card_id, n.attention_id
    FROM reader() who, inbox_items(who, boards_asked_for(who, board)) n
$$;
COMMENT ON FUNCTION public.board_inbox IS 'What needs the caller now. Read it by rank, then since. A bot gets only what names it.';

CREATE OR REPLACE FUNCTION public.board_inbox_by_goal(board text DEFAULT NULL)
RETURNS TABLE (id text, kind text, rank int, since timestamptz, text text, card_id text, attention_id bigint,
    goal text, place int, group_since timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    WITH items AS (
        SELECT n.*, c.goal, CASE WHEN c.goal IS NOT NULL AND c.kind = 'review' THEN (subject_of(c)).id ELSE c.id END AS part
        FROM board_inbox(board) n, LATERAL (SELECT * FROM cards s WHERE s.id = n.card_id OFFSET 0) c)
    SELECT i.id, i.kind, i.rank, i.since, i.text, i.card_id, i.attention_id, i.goal, coalesce(o.place, 0),
        min(i.since) OVER (PARTITION BY i.kind, coalesce(i.goal, i.id))
    FROM items i LEFT JOIN board_goal_cards(ARRAY(SELECT DISTINCT s.goal FROM items s)) o ON o.card_id = i.part
$$;
COMMENT ON FUNCTION public.board_inbox_by_goal IS
    'board_inbox, with each item''s goal and place in it. Read it by rank, group_since, goal and place.';

CREATE OR REPLACE FUNCTION public.board_inbox_actions(items text[])
RETURNS TABLE (item text, action text, label text, needs_note boolean)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT n.id, o.action, o.label, o.needs_note
    FROM reader() who, inbox_items(who, boards_asked_for(who, NULL)) n,
        item_actions(who, n.kind, (SELECT c FROM cards c WHERE c.id = n.card_id),
            (SELECT a FROM card_attention a WHERE a.id = n.attention_id)) o
    WHERE n.id = ANY (items)
$$;
COMMENT ON FUNCTION public.board_inbox_actions IS 'What the caller can do about each of these items, the most usual first.';

CREATE OR REPLACE FUNCTION public.board_inbox_outcomes(items text[]) RETURNS TABLE (item text, by text, did text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    still_open text[] := ARRAY(SELECT n.id FROM inbox_items(who, boards_asked_for(who, NULL)) n);
BEGIN
    PERFORM checked_range('items: the number of items', cardinality(items), 0, 500);
    RETURN QUERY
        SELECT given, o.actor, o.did
        FROM unnest(items) given, item_parts(given) parts, visible_cards(who, ARRAY[parts[2]]) c,
            item_outcome(who, c, parts[1], parts[3]::bigint) o
        WHERE given <> ALL (still_open);
END $$;
COMMENT ON FUNCTION public.board_inbox_outcomes IS 'Who dealt with each of these items that has left the inbox, and how.';
