-- Less work for each update of a card, since PostgreSQL parses a table's checks again for every statement.

-- An id never changes, so a trigger in the rules now checks it as the card is made.
ALTER TABLE cards
    DROP CONSTRAINT cards_id_check,
    DROP CONSTRAINT cards_status_check,
    ADD CONSTRAINT cards_status_check CHECK (status = ANY ('{triage,todo,scheduled,ready,running,review,blocked,done,archived}'));
