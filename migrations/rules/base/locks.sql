-- Locks. Every write takes those that it needs in this order, so that none can deadlock with another:
--
--   1. the idempotency key
--   2. 'issues', 'import', 'roster' and 'links', in that order; a token's row; a repo's landing; a schedule's row
--   3. cards, all at once and by id (lock_cards, lock_affected). A card's lock covers its runs, comments and the like
--   4. an agent's chain; agents' limits on runs, by id
--   5. columns, flows, labels, boards, features, projects and repos
--   6. 'caps'; agents' streaks, by name; a member's row
--
-- Whatever takes a lock out of turn uses SKIP LOCKED: the search for the next card, upkeep, holdups, and notes of presence.
-- The server's groups of claims and finishes may not keep to it, so they give up on a lock almost at once.
-- There are four more exceptions. Deleting a board, a column or a project looks for its cards once more after step 5, a
-- revert that is done then locks the cards that it reverts, a rename locks whole tables, and a change of a card's repo
-- or a decision about a dropped card locks its stack after it. Those can deadlock with another write, and the store then tries again.

CREATE OR REPLACE FUNCTION take_lock(lock_name text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO locks VALUES (lock_name) ON CONFLICT (name) DO UPDATE SET name = lock_name WHERE false;
END $$;

-- Takes a lock if it is free. It waits only if another transaction is creating the lock's row.
CREATE OR REPLACE FUNCTION try_lock(lock_name text) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM take_lock(lock_name) WHERE NOT EXISTS (SELECT FROM locks l WHERE l.name = lock_name);
    PERFORM FROM locks l WHERE l.name = lock_name FOR UPDATE SKIP LOCKED;
    RETURN FOUND;
END $$;

-- Takes a lock that many writes need. A client that then leaves its transaction idle for idle_limit is disconnected.
CREATE OR REPLACE FUNCTION take_contended_lock(lock_name text, idle_limit text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM set_config('idle_in_transaction_session_timeout', idle_limit, true);
    PERFORM take_lock(lock_name);
END $$;

CREATE OR REPLACE FUNCTION lock_cards(ids text[]) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    PERFORM FROM cards s WHERE s.id = ANY (ids) ORDER BY s.id FOR NO KEY UPDATE;
END $$;
