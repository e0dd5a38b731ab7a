-- Less work for each update of a card, since PostgreSQL parses a table's checks again for every statement.

-- An id never changes, so a trigger in the rules now checks it as the card is made.
ALTER TABLE cards
    DROP CONSTRAINT cards_id_check,
    DROP CONSTRAINT cards_status_check,
    ADD CONSTRAINT cards_status_check CHECK (status = ANY ('{triage,todo,scheduled,ready,running,review,blocked,done,archived}'));

-- The server passes the claims of many callers at once. "place" tells their answers apart.
CREATE TYPE board_private.claim_call AS (
    place int, who board_private.caller, runtime text, request board_private.claim_request, most int,
    idempotency_key text, brief boolean, with_rows boolean, skip_locked boolean
);

CREATE TYPE board_private.claim_answer AS (
    place int, card_id text, run_id bigint, run_token text, context text, card_row json, run_row json
);

CREATE TYPE board_private.run_start AS (
    card_id text, board text, agent text, runtime text, claimed_by text, host text, lease_seconds int,
    breaker boolean, is_strict boolean, gated boolean
);
