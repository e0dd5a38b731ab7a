-- What the board does by itself is stored under a member's name, since these columns need one. It must not be shown as theirs.
ALTER TABLE card_attention
    ADD COLUMN raised_by_board boolean NOT NULL DEFAULT false,
    ADD COLUMN cleared_by_board boolean NOT NULL DEFAULT false;
UPDATE card_attention SET raised_by_board = true WHERE topic IS NOT NULL;
