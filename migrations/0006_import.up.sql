-- Imports and exports.

-- What a card was in the system that it came from.
CREATE TABLE card_originals (
    card_id   text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    source    text NOT NULL,
    source_id text NOT NULL,
    fields    jsonb NOT NULL DEFAULT '{}',
    status_at timestamptz NOT NULL DEFAULT now() -- the card's own, for as long as it keeps the status that it came in
);

-- What the last import knew of a card, so that the next can tell which side has changed.
CREATE TABLE board_private.import_marks (
    card_id    text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    source_id  text COLLATE "C" NOT NULL,
    created_at timestamptz,      -- these two as the source gave them
    updated_at timestamptz,
    rank       double precision, -- a priority finer than ours; the larger runs first
    digest     numeric NOT NULL,
    last_event bigint NOT NULL
);
CREATE INDEX import_marks_source ON board_private.import_marks (source_id);

-- A file on its way in or out, since a request is too small to carry it.
CREATE UNLOGGED TABLE board_private.transfer_parts (
    transfer   text COLLATE "C" NOT NULL,
    part       int NOT NULL,
    text       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (transfer, part)
);

-- A row of record_types().
CREATE TYPE board_private.record_type AS (
    name        text,
    source      regclass,
    card_column text,
    likeness    text[],
    left_out    text[],
    scope       text
);
