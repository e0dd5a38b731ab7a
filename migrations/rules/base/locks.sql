-- Locks. Every write takes those that it needs in this order, so that none can deadlock with another:
--
--   1. the write gate, shared (writer); a renaming's last step holds it alone
--   2. the idempotency key
--   3. 'import', 'roster' and 'links', in that order; a token's row; a repo's landing; a schedule's row
--   4. cards, all at once and by id (lock_cards, lock_affected). A card's lock covers its runs, comments and the like
--   5. an agent's chain; agents' limits on runs, by id
--   6. columns, flows, labels, boards, features, projects and repos
--   7. 'caps'; agents' streaks, by name; a member's row
--
-- What takes a lock out of turn does not wait for it (SKIP LOCKED): the search for the next card, upkeep, holdups, and
-- notes of presence. Deleting a board, a column or a project looks for its cards once more after step 6, and a renaming takes
-- cards in any order. Those can lose a race, and the store then tries again.

CREATE OR REPLACE FUNCTION take_lock(lock_name text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO locks VALUES (lock_name) ON CONFLICT (name) DO UPDATE SET name = lock_name WHERE false;
END $$;

-- Takes a lock if it is free. Only its very first takers can wait for each other.
CREATE OR REPLACE FUNCTION try_lock(lock_name text) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM take_lock(lock_name) WHERE NOT EXISTS (SELECT FROM locks l WHERE l.name = lock_name);
    PERFORM FROM locks l WHERE l.name = lock_name FOR UPDATE SKIP LOCKED;
    RETURN FOUND;
END $$;

-- Takes a lock that many need. A client that then leaves its transaction idle is disconnected.
CREATE OR REPLACE FUNCTION take_contended_lock(lock_name text, patience text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM set_config('idle_in_transaction_session_timeout', patience, true);
    PERFORM take_lock(lock_name);
END $$;

-- Two renamings, or one and an import, would each wait for the other to end.
CREATE OR REPLACE FUNCTION take_bulk_lock() RETURNS void
LANGUAGE plpgsql VOLATILE SET lock_timeout = '100ms' AS $$
BEGIN
    PERFORM take_lock('import');
EXCEPTION WHEN lock_not_available THEN
    PERFORM refuse('UNAVAILABLE', 'another renaming or an import is under way; try again when it has ended');
END $$;

CREATE OR REPLACE FUNCTION lock_cards(ids text[]) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    PERFORM FROM cards s WHERE s.id = ANY (ids) ORDER BY s.id FOR NO KEY UPDATE;
END $$;

-- Waits for the writes in flight, and holds back new ones until the commit. It waits in short tries, since new writes
-- queue behind it meanwhile.
CREATE OR REPLACE FUNCTION close_write_gate() RETURNS void
LANGUAGE plpgsql VOLATILE SET lock_timeout = '200ms' AS $$
BEGIN
    PERFORM set_config('idle_in_transaction_session_timeout', '2s', true);
    FOR try IN 1 .. 80 LOOP
        BEGIN
            LOCK TABLE write_gate IN EXCLUSIVE MODE;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_sleep(0.3);
        END;
    END LOOP;
    PERFORM refuse('UNAVAILABLE', 'another transaction has been writing for 40 seconds; try again when it has ended');
END $$;
