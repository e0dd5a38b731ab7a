-- Blocks.

CREATE OR REPLACE FUNCTION block_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{dependency,needs-owner,missing-input,tool-error,budget,review-changes,other}'::text[]
$$;

-- Who or what made a block:
--   person, manager  a person by any means; a bot, by a move
--   worker           a bot, by its run's report
--   question         the questions that are marked as blocking
--   unreviewed       the work is made, and its last review card has gone
--   rejected         the work is made, and two rounds of review did not pass
--   objection        its lane has twice refused the same work
--   base-fails       its change fails a check that the base fails too, and waits to be checked again
--   unlanded         it could be stacked on its dependencies, and must wait until they have landed all the same
--   taken, returning a person has taken it over; is handing it back
--   unchecked        a person has approved its change, which a lane is yet to check
--   reverted         its work has been taken out of the base
--   failures, board  the failure limit; any other rule of the board's
--   plan             it is proposed for a goal, whose plan is not yet approved
--   import           it came in this block, which only a person lifts
CREATE OR REPLACE FUNCTION block_causes() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{person,manager,worker,question,unreviewed,rejected,objection,base-fails,unlanded,failures,board,plan,import,'
        'taken,returning,unchecked,reverted}'::text[]
$$;

CREATE OR REPLACE FUNCTION reporter_cause(who caller) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN who.runtime = 'human' THEN 'person' ELSE 'worker' END
$$;

-- Whether the board lifts the card's block once its dependencies are met.
CREATE OR REPLACE FUNCTION is_blocked_on_dependencies(c cards) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(c.block_kind IN ('dependency', 'review-changes') AND c.block_cause IS DISTINCT FROM 'import', false)
$$;

-- Sets the fields of a block. A block that the board lifts needs an open dependency, or it would be lifted at once.
CREATE OR REPLACE FUNCTION with_block(c cards, kind text, reason text, cause text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    c.block_kind := checked_word('block kind', coalesce(kind, 'other'), block_kinds());
    c.block_reason := reason;
    c.block_cause := cause;
    IF c.block_kind = 'dependency' AND NOT is_waiting(c) THEN
        c.block_cause := 'unlanded';
    END IF;
    IF is_blocked_on_dependencies(c) AND NOT is_waiting(c) THEN
        PERFORM refuse('INVALID', format(
            'a block of kind %s needs an open dependency, and %s has none; link one first, or use another kind',
            c.block_kind, c.id), 'block_kind');
    END IF;
    RETURN c;
END $$;

CREATE OR REPLACE FUNCTION blocking_questions(c cards) RETURNS SETOF card_attention
LANGUAGE sql STABLE AS $$
    SELECT * FROM card_attention a WHERE a.card_id = c.id AND a.blocking
$$;

-- The kind of inbox item for a blocked card. It is null if the board will lift the block, if a question or a plan holds the
-- block and has its own item, or if a person made the block.
CREATE OR REPLACE FUNCTION need_of_block(c cards) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN is_proposed(c) THEN NULL
        WHEN c.block_cause IN ('returning', 'unchecked') THEN NULL
        WHEN is_held_for_approval(c) THEN 'approval'
        WHEN c.block_kind = 'budget' THEN 'budget'
        WHEN c.block_kind IN ('dependency', 'review-changes') THEN NULL
        WHEN c.block_cause = 'failures' THEN 'gave-up'
        WHEN c.block_cause IN ('worker', 'manager') THEN 'blocked'
    END
$$;
