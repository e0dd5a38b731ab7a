-- What every write shares: locks, idempotency keys and events.
--
-- Locks are taken in this order: the idempotency key; 'links'; cards, a dependency before the cards that wait for
-- it and otherwise by id; limits. The two orders of cards can disagree, so a deadlock is rare but possible: the
-- store retries it.

CREATE OR REPLACE FUNCTION take_lock(lock_name text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO locks VALUES (lock_name) ON CONFLICT (name) DO UPDATE SET name = lock_name WHERE false;
END $$;

-- Takes a lock that everyone needs. A client that then leaves its transaction idle is disconnected.
CREATE OR REPLACE FUNCTION take_shared_turn(lock_name text, patience text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM set_config('idle_in_transaction_session_timeout', patience, true);
    PERFORM take_lock(lock_name);
END $$;

-- The answer to an earlier call with this key, or null if this call is the first. While the first is still in
-- flight, a repeat waits here on its row.
CREATE OR REPLACE FUNCTION recall(who caller, idempotency_key text, call jsonb) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    earlier idempotency;
BEGIN
    IF idempotency_key IS NULL THEN
        RETURN NULL;
    END IF;
    INSERT INTO idempotency AS i (member, key, fingerprint)
    VALUES (who.name, required_text('idempotency key', idempotency_key, 200), hashed(call::text))
    ON CONFLICT (member, key) DO UPDATE SET fingerprint = excluded.fingerprint, answer = NULL, created_at = now()
        WHERE i.created_at < now() - interval '24 hours';
    IF FOUND THEN
        RETURN NULL;
    END IF;
    SELECT * INTO earlier FROM idempotency i WHERE i.member = who.name AND i.key = idempotency_key;
    IF earlier.fingerprint <> hashed(call::text) THEN
        PERFORM refuse('CONFLICT', format('the idempotency key %s was used for a different request; use a new key',
            quoted(idempotency_key)));
    ELSIF earlier.answer = '{"erased": true}' THEN
        PERFORM refuse('CONFLICT', 'this request was carried out, but its answer was erased with something that was removed');
    END IF;
    RETURN earlier.answer;
END $$;

-- What a fingerprint gains for the arguments that a function got after its release: nothing, unless one is given.
CREATE OR REPLACE FUNCTION later_arguments(arguments jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(nullif(jsonb_strip_nulls(arguments), '{}'), '[]')
$$;

CREATE OR REPLACE FUNCTION remember(who caller, idempotency_key text, result anyelement) RETURNS anyelement
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF idempotency_key IS NOT NULL THEN
        UPDATE idempotency i SET answer = to_jsonb(result) WHERE i.member = who.name AND i.key = idempotency_key;
    END IF;
    RETURN result;
END $$;

-- Any login can listen, so a notification names a card only on a board that everyone sees.
CREATE OR REPLACE FUNCTION notify_payload(board text, card text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT card FROM boards b WHERE b.slug = board AND b.team_slug IS NULL), '');
END $$;

-- Appends an event. NOTIFY takes a cluster-wide lock at commit, so the server sets board.publishes and notifies
-- for many writes at once, from publish().
CREATE OR REPLACE FUNCTION emit(board text, card text, kind text, actor text, payload jsonb DEFAULT '{}') RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO card_events (board_slug, card_id, kind, actor, payload)
    VALUES (board, card, kind, actor, jsonb_strip_nulls(payload));
    IF current_setting('board.publishes', true) IS DISTINCT FROM 'on' THEN
        PERFORM pg_notify('board', notify_payload(board, card));
    END IF;
END $$;

-- The names of the fields that differ between two versions of a row.
CREATE OR REPLACE FUNCTION changed_fields(old anyelement, new anyelement) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT n.key FROM jsonb_each(to_jsonb(new)) n JOIN jsonb_each(to_jsonb(old)) o USING (key)
        WHERE n.value <> o.value ORDER BY n.key)
$$;
