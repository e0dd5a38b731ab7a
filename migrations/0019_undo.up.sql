-- What a person's last write to a card changed: a row for each card that the write named or changed.
CREATE TABLE board_private.card_undos (
    card_id      text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    write_id     uuid NOT NULL,
    write_size   int NOT NULL,     -- how many rows the write made; a later write may have replaced one
    member_id    bigint NOT NULL,
    named        boolean NOT NULL, -- false for a card that only followed another
    earlier      jsonb NOT NULL,   -- the parts of the card that the write changed, as they were
    fingerprint  bytea NOT NULL,   -- of the card as the write left it
    column_count int,              -- the cards that stayed in its old column, if that has a limit
    written_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX card_undos_write ON board_private.card_undos (write_id);

-- So that a saved view or a bookmark still finds a label that was renamed.
ALTER TABLE board_labels ADD COLUMN former_names text[] NOT NULL DEFAULT '{}';
