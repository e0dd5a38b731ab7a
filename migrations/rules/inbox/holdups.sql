-- Holdups: causes that keep cards from moving until a person acts. Each has one inbox item, on the first card that it
-- holds up. The items follow from the record, so a new kind of holdup needs only its rows in held_up_cards().

CREATE OR REPLACE FUNCTION cap_notice(k caps) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('The %s is reached, so that work waits until %s. To go on sooner, raise it: `board cap set%s --per %s --usd SUM`',
        cap_name(k),
        utc(period_end(k)), coalesce(' --agent ' || k.agent, ' --project ' || k.project_slug, ' --board ' || k.board_slug, ''), k.per)
$$;

-- The cards that may carry a reached cap's inbox item, with the team that alone sees each: the first that it holds on each board, and
-- those that have its item. If it holds none, the last that spent under it stands in.
CREATE OR REPLACE FUNCTION cards_at_cap(k caps) RETURNS TABLE (card_id text, team text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    lanes text[] := ARRAY(SELECT a.name FROM org_agents a WHERE is_lane(a.runtime) AND a.name = coalesce(k.agent, a.name));
BEGIN
    RETURN QUERY
    SELECT c.id COLLATE "default", b.team_slug COLLATE "default" FROM boards b, LATERAL (
        SELECT head.id FROM unnest('{ready,running}'::text[]) wanted, LATERAL (
            SELECT s.id FROM cards s
            WHERE s.board_slug = b.slug AND s.status = wanted AND (in_list(s.assignee, lanes) OR s.any_agent AND s.assignee IS NULL)
                AND covers(k, coalesce(s.assignee, k.agent), s.project_slug, s.board_slug)
            ORDER BY s.priority, s.position LIMIT 1) head
        UNION
        SELECT s.id FROM card_attention a JOIN cards s ON s.id = a.card_id
        WHERE a.topic LIKE 'holdup %' AND a.topic = 'holdup cap ' || k.id AND s.board_slug = b.slug AND s.status <> 'archived') c
    WHERE b.slug = coalesce(k.board_slug, b.slug);
    IF NOT FOUND THEN
        RETURN QUERY SELECT c.id COLLATE "default", (board_of(c)).team_slug COLLATE "default"
        FROM cap_sums s JOIN cards c ON c.id = s.last_card_id WHERE s.cap_id = k.id AND c.status <> 'archived';
    END IF;
END $$;

-- Each card that is held up, with the cause. Of the causes of one subject, people are told only the lowest in rank.
CREATE OR REPLACE FUNCTION held_up_cards() RETURNS TABLE (card_id text, subject text, rank int, topic text, reason text)
LANGUAGE sql STABLE AS $$
    SELECT held.card_id, 'repo ' || p.name, 1, 'holdup unusable ' || p.name, p.reason
    FROM (
        SELECT s.name,
            concat(format('The repo %s cannot be worked in, so its cards wait. They go on by themselves once that is mended.', s.name),
            E'\n\n' || code_block(s.state_text)) AS reason
        FROM repos s WHERE s.state = 'unusable' AND repo_wait(s.name) IS NOT NULL OFFSET 0) p,
        LATERAL (
            SELECT c.id FROM cards c WHERE c.status = 'ready' AND c.repo = p.name AND is_gated(c)
            UNION ALL
            SELECT c.id FROM cards c WHERE c.status = 'blocked' AND c.repo = p.name AND c.block_cause IN ('returning', 'unchecked')
            UNION ALL
            SELECT h.card_id FROM card_changes h
            WHERE h.repo = p.name AND (h.state = 'waiting' OR waits_to_land(h.state))) held (card_id)
    UNION ALL
    SELECT h.card_id, CASE h.hold WHEN 'stuck' THEN 'card ' || h.card_id ELSE 'repo ' || h.repo END,
        CASE h.hold WHEN 'repo-stuck' THEN 2 ELSE 3 END,
        format('holdup %s %s', h.hold, h.repo), h.hold_reason
    FROM card_changes h WHERE h.hold IS NOT NULL AND h.hold <> 'held'
    UNION ALL
    SELECT c.card_id, 'agents ' || c.board, 1, 'holdup no-agent', c.reason FROM cards_lacking_agent() c
    UNION ALL
    SELECT s.card_id, 'dropped ' || dropped, s.rank, 'holdup dropped ' || dropped, s.reason
    FROM (
        SELECT c.id, dropped, jsonb_array_length((change_of(c.id)).stands_on), dropped_notice(dropped, p.name)
        FROM repos p, stacked_cards(p.name) c, dropped_below(c) dropped
        UNION ALL
        SELECT w.card_id, w.dropped, stack_limit(), after_dropped_notice(w.dropped) FROM cards_after_dropped() w WHERE w.direct
    ) s (card_id, dropped, rank, reason)
    -- Only a decision frees these cards, so an item that is merely cleared is withdrawn, and then raised again.
    WHERE dropped IS NOT NULL AND NOT EXISTS (
        SELECT FROM card_attention a WHERE a.topic LIKE 'holdup %' AND a.topic = 'holdup dropped ' || dropped AND a.cleared_at IS NOT NULL)
    UNION ALL
    -- A card that everyone sees tells everyone. Without one, each team whose work has stopped is told.
    SELECT c.card_id, concat('cap ', k.id, ' ' || CASE WHEN bool_and(c.team IS NOT NULL) OVER (PARTITION BY k.id) THEN c.team END),
        CASE WHEN c.team IS NULL THEN 1 ELSE 2 END, 'holdup cap ' || k.id, cap_notice(k)
    FROM reached_caps() k, cards_at_cap(k) c
    UNION ALL
    SELECT c.id, 'restore', c.rank + CASE WHEN b.team_slug IS NULL THEN 0 ELSE 3 END, 'holdup restore', r.notice
    FROM restored_boards r JOIN boards b ON b.slug = r.board_slug, LATERAL (
        SELECT head.id, CASE wanted WHEN 'done' THEN 3 ELSE 2 END
        FROM unnest('{ready,running,review,blocked,todo,scheduled,triage,done}'::text[]) wanted, LATERAL (
            SELECT s.id FROM cards s WHERE s.board_slug = b.slug AND s.status = wanted ORDER BY s.priority, s.position LIMIT 1) head
        UNION ALL
        SELECT s.id, 1 FROM card_attention a JOIN cards s ON s.id = a.card_id
        WHERE a.topic LIKE 'holdup %' AND a.topic = 'holdup restore' AND s.board_slug = b.slug AND s.status <> 'archived') c (id, rank)
$$;

-- The inbox items that must be raised, changed or withdrawn. An item stays on its card for as long as that card is held up, so that
-- people are not told twice. A null reason is that of an item to withdraw, and a null id that of one to raise.
CREATE OR REPLACE FUNCTION misplaced_holdups() RETURNS TABLE (attention_id bigint, card_id text, topic text, reason text)
LANGUAGE sql STABLE AS $$
    WITH told AS (
        SELECT a.id, a.card_id, a.topic, a.reason FROM card_attention a WHERE a.topic LIKE 'holdup %'
    ), wanted AS (
        SELECT DISTINCT ON (u.subject) c.id AS card_id, u.topic COLLATE "C" AS topic, u.reason
        FROM held_up_cards() u, LATERAL (SELECT * FROM cards s WHERE s.id = u.card_id OFFSET 0) c
        ORDER BY u.subject, u.rank, (c.id, u.topic COLLATE "C") NOT IN (SELECT t.card_id, t.topic FROM told t), c.priority, c.position)
    SELECT t.id, card_id, topic, w.reason FROM told t FULL JOIN wanted w USING (card_id, topic)
    WHERE w.reason IS DISTINCT FROM t.reason
$$;

-- Raises, moves and withdraws the items. The writes that report a cause call it, and the server does every second for
-- the cards that come and go. So it waits for no lock, and leaves what is locked to the next call.
-- Returns how many items it changed.
CREATE OR REPLACE FUNCTION place_holdups() RETURNS int
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    ids text[] := ARRAY(SELECT DISTINCT m.card_id FROM misplaced_holdups() m);
    x record;
    changed int := 0;
BEGIN
    IF ids = '{}' THEN
        RETURN 0;
    END IF;
    IF NOT try_lock('holdups') THEN
        RETURN 0;
    END IF;
    ids := ARRAY(SELECT s.id FROM cards s WHERE s.id = ANY (ids) FOR NO KEY UPDATE SKIP LOCKED);
    FOR x IN
        SELECT m.*, (SELECT c FROM cards c WHERE c.id = m.card_id) AS card,
            bool_and(m.card_id = ANY (ids)) OVER (PARTITION BY m.topic) AS locked
        FROM misplaced_holdups() m ORDER BY m.attention_id
    LOOP
        CONTINUE WHEN NOT x.locked;
        changed := changed + 1;
        IF x.attention_id IS NULL THEN
            PERFORM raise_notice(x.card, NULL, x.topic, x.reason);
        ELSIF x.reason IS NULL THEN
            PERFORM withdraw_notice(x.card, x.topic, 'This no longer holds the card up.');
        ELSE
            UPDATE card_attention a SET reason = x.reason WHERE a.id = x.attention_id;
        END IF;
    END LOOP;
    RETURN changed;
END $$;
