-- Recording what a write changes, so that it can be undone.
--
-- A door that can be undone reads the cards before its rule and after it, and keeps the difference. No rule knows of
-- this, and it is done only for people, so it costs a lane's claims, heartbeats and finishes nothing.

-- All of a card that a write by hand can change. The zone is fixed, so that times read the same in every session.
CREATE OR REPLACE FUNCTION card_state(c cards) RETURNS jsonb
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    h card_changes := change_of(c.id);
BEGIN
    RETURN to_jsonb(c) - '{updated_at,stall_reported}'::text[] || jsonb_build_object(
        'labels', ARRAY(SELECT l.label FROM card_labels l WHERE l.card_id = c.id ORDER BY 1),
        'placements', ARRAY(SELECT p.board_slug FROM card_placements p WHERE p.card_id = c.id ORDER BY 1),
        'dependencies', ARRAY(SELECT d FROM card_deps d WHERE d.card_id = c.id ORDER BY d.depends_on),
        'relations', ARRAY(SELECT r FROM card_relations r WHERE r.card_id = c.id ORDER BY r.kind, r.other_id),
        'calls', ARRAY(
            SELECT jsonb_build_object('id', a.id, 'blocking', a.blocking, 'topic', a.topic) FROM card_attention a
            WHERE a.card_id = c.id AND a.cleared_at IS NULL AND a.stopped_agent IS NULL ORDER BY a.id),
        'last_run', (
            SELECT jsonb_build_object('id', r.id, 'open', r.finished_at IS NULL,
                'heartbeat_at', CASE WHEN r.lease_until IS NULL THEN r.heartbeat_at END)
            FROM card_runs r WHERE r.card_id BETWEEN c.id AND c.id ORDER BY r.card_id DESC, r.id DESC LIMIT 1),
        -- An approved change is the same to an undo whether it is queued, held up or has its pull request.
        'change', ARRAY[replace(h.state, 'pull-request', 'queued'), h.head],
        'change_row', jsonb_build_object('state', h.state, 'note', h.note, 'hold', h.hold, 'hold_reason', h.hold_reason));
END $$;

-- Of the parts that a write changed, and of those on which any undo relies.
CREATE OR REPLACE FUNCTION undo_fingerprint(state jsonb, earlier jsonb) RETURNS bytea
LANGUAGE sql STABLE AS $$
    SELECT hashed(jsonb_object_agg(part.key, part.value)::text) FROM jsonb_each(state - 'change_row') part
    WHERE earlier ? part.key OR part.key IN ('version', 'dependencies', 'change')
$$;

-- The cards that a write names, and those that may follow them, before the write. It takes no lock, since each rule
-- has its own order. save_undo notices a write that came between.
CREATE OR REPLACE FUNCTION cards_before_write(who caller, names text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    most_cards CONSTANT int := 2000;
    named text[];
    affected text[];
BEGIN
    IF NOT who.is_person THEN
        RETURN NULL;
    END IF;
    named := ARRAY(SELECT found.id FROM unnest(names[1:most_cards]) given, LATERAL (
        SELECT min(id) AS id FROM card_ids_with_prefix(who, given) id) found WHERE found.id IS NOT NULL);
    affected := affected_cards(named);
    RETURN jsonb_build_object(
        'named', named,
        'last_event', (SELECT coalesce(max(e.id), 0) FROM card_events e),
        'cards', ARRAY(
            SELECT jsonb_build_object('id', c.id, 'state', card_state(c), 'last_event', (
                SELECT e.id FROM card_events e WHERE e.card_id BETWEEN c.id AND c.id ORDER BY e.card_id DESC, e.id DESC LIMIT 1))
            FROM cards c WHERE c.id = ANY (affected) AND cardinality(affected) <= most_cards));
END $$;

-- Whether the events since this one, of the caller's transaction, tell only of what card_state holds. A comment or an
-- answer may have been read, and the board's own "updated" has spread out other cards' positions.
CREATE OR REPLACE FUNCTION wrote_only_card_states(last_event bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT NOT EXISTS (
        SELECT FROM card_events e
        WHERE e.id > last_event AND e.at = now() AND (e.kind = 'updated' AND e.actor IS NULL OR e.kind NOT IN (
            'updated', 'assigned', 'flagged', 'labeled', 'moved', 'blocked', 'redo', 'queued', 'claimed', 'finished',
            'linked', 'unlinked', 'related', 'unrelated', 'placed', 'unplaced', 'attention_cleared')))
$$;

-- The runs that a write began or ended, given the card's last run before it.
CREATE OR REPLACE FUNCTION runs_since(card text, last_run jsonb) RETURNS SETOF card_runs
LANGUAGE sql STABLE AS $$
    SELECT * FROM card_runs r
    WHERE r.card_id = card
        AND (r.id > coalesce((last_run ->> 'id')::bigint, 0) OR r.id = (last_run ->> 'id')::bigint AND (last_run ->> 'open')::boolean)
$$;

-- Whether the caller's write alone changed this card, and touched no run but one that the caller works by hand.
CREATE OR REPLACE FUNCTION is_own_change(who caller, card text, last_event bigint, earlier jsonb) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT NOT EXISTS (
            SELECT FROM card_events e
            WHERE e.card_id = card AND e.id > coalesce(last_event, 0) AND e.at <> now() AND e.kind <> 'heartbeat')
        AND NOT EXISTS (
            SELECT FROM runs_since(card, earlier -> 'last_run') r
            WHERE earlier ? 'last_run' AND (r.agent <> who.name OR r.lease_until IS NOT NULL OR r.gated))
$$;

-- Keeps what has changed since cards_before_write. A write that cannot be undone, or that changed nothing, still ends
-- the chance to undo the one before it.
CREATE OR REPLACE FUNCTION save_undo(who caller, before jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    named text[] := ARRAY(SELECT jsonb_array_elements_text(before -> 'named'));
    this_write uuid := gen_random_uuid();
    undos card_undos[];
    can_undo boolean;
BEGIN
    IF before IS NULL THEN
        RETURN;
    END IF;
    WITH compared AS MATERIALIZED (
        SELECT c, was.last_event, present.state, (
            SELECT coalesce(jsonb_object_agg(part.key, part.value), '{}') FROM jsonb_each(was.state) part
            WHERE part.value <> present.state -> part.key) AS earlier
        FROM jsonb_to_recordset(before -> 'cards') was (id text, state jsonb, last_event bigint)
            JOIN cards c ON c.id = was.id, card_state(c) present (state)
    ), changed AS (
        SELECT (k.c).*, k.earlier FROM compared k WHERE k.earlier ?| '{status,dependencies}'
    ), kept AS (
        -- A review and its subject go back only while the other stands as it did.
        SELECT * FROM compared k
        WHERE k.earlier <> '{}' OR (k.c).id = ANY (named) OR (k.c).id IN (
            SELECT d.depends_on FROM changed r JOIN card_deps d ON d.card_id = r.id WHERE r.kind = 'review'
            UNION ALL
            SELECT r.earlier #>> '{dependencies,0,depends_on}' FROM changed r WHERE r.kind = 'review'
            UNION ALL
            SELECT r.id FROM changed s, reviews_of(s.id) r)
    )
    SELECT array_agg(((k.c).id, this_write, 0, who.id, (k.c).id = ANY (named), k.earlier, undo_fingerprint(k.state, k.earlier),
            CASE WHEN old_column.wip_limit IS NOT NULL THEN cards_in(old_column, 10000) END, now())::card_undos),
        bool_or(k.earlier <> '{}') AND bool_and(is_own_change(who, (k.c).id, k.last_event, k.earlier))
    INTO undos, can_undo
    FROM kept k, column_of(jsonb_populate_record(k.c, k.earlier)) old_column;

    IF can_undo AND wrote_only_card_states((before ->> 'last_event')::bigint) THEN
        INSERT INTO card_undos
        SELECT u.card_id, u.write_id, cardinality(undos), u.member_id, u.named, u.earlier, u.fingerprint, u.column_count
        FROM unnest(undos) u ORDER BY u.card_id
        ON CONFLICT (card_id) DO UPDATE SET
            write_id = excluded.write_id, write_size = excluded.write_size, member_id = excluded.member_id, named = excluded.named,
            earlier = excluded.earlier, fingerprint = excluded.fingerprint, column_count = excluded.column_count, written_at = now();
    ELSE
        DELETE FROM card_undos u WHERE u.card_id IN (
            SELECT s.card_id FROM card_undos s WHERE s.card_id = ANY (named) ORDER BY s.card_id FOR UPDATE);
    END IF;
END $$;
