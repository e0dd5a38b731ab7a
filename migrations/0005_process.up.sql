-- A team's own process: columns, flows, labels, relations and placements.

-- A trigger gives each new board nine columns, named as the statuses. Every status always has one entry column,
-- where a card lands unless a move names another. A board that does without a status keeps that column, hidden.
CREATE TABLE board_columns (
    board_slug text COLLATE "C" NOT NULL REFERENCES boards ON UPDATE CASCADE ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    status     text COLLATE "C" NOT NULL,
    position   int NOT NULL,
    entry      boolean NOT NULL DEFAULT false,
    hidden     boolean NOT NULL DEFAULT false,
    wip_limit  int,
    PRIMARY KEY (board_slug, name),
    CHECK (entry OR NOT hidden)
);
CREATE UNIQUE INDEX board_columns_entry ON board_columns (board_slug, status) WHERE entry;
CREATE INDEX board_columns_limited ON board_columns (status, board_slug) WHERE wip_limit IS NOT NULL;

INSERT INTO board_columns (board_slug, name, status, position, entry)
SELECT b.slug, s.status, s.status, s.position, true
FROM boards b,
    unnest('{triage,todo,scheduled,ready,running,review,blocked,done,archived}'::text[]) WITH ORDINALITY s (status, position);

-- The flow free-roam, which allows every move, has no row.
CREATE TABLE board_flows (
    board_slug  text COLLATE "C" NOT NULL REFERENCES boards ON UPDATE CASCADE ON DELETE CASCADE,
    name        text COLLATE "C" NOT NULL,
    description text,
    PRIMARY KEY (board_slug, name)
);

-- The moves that a flow allows. A null column stands for any.
CREATE TABLE board_flow_moves (
    board_slug  text COLLATE "C" NOT NULL,
    flow        text COLLATE "C" NOT NULL,
    from_column text COLLATE "C",
    to_column   text COLLATE "C",
    UNIQUE NULLS NOT DISTINCT (board_slug, flow, from_column, to_column),
    FOREIGN KEY (board_slug, flow) REFERENCES board_flows ON UPDATE CASCADE ON DELETE CASCADE,
    FOREIGN KEY (board_slug, from_column) REFERENCES board_columns ON UPDATE CASCADE ON DELETE CASCADE,
    FOREIGN KEY (board_slug, to_column) REFERENCES board_columns ON UPDATE CASCADE ON DELETE CASCADE
);

ALTER TABLE boards ADD COLUMN flow text COLLATE "C" NOT NULL DEFAULT 'free-roam';

ALTER TABLE cards
    ADD COLUMN column_name text COLLATE "C", -- null in the entry column of its status
    ADD COLUMN flow        text COLLATE "C", -- null: the board's
    ADD COLUMN ext         jsonb,
    ADD FOREIGN KEY (board_slug, column_name) REFERENCES board_columns ON UPDATE CASCADE ON DELETE RESTRICT;
CREATE INDEX cards_named_column ON cards (board_slug, column_name, priority, position, id) WHERE column_name IS NOT NULL;
CREATE INDEX cards_flow ON cards (board_slug, flow) WHERE flow IS NOT NULL;

CREATE TABLE board_labels (
    board_slug text COLLATE "C" NOT NULL REFERENCES boards ON UPDATE CASCADE ON DELETE CASCADE,
    name       text NOT NULL,
    color      text NOT NULL DEFAULT '#8b8d98' CHECK (color ~ '^#[0-9a-f]{6}$'),
    PRIMARY KEY (board_slug, name)
);
CREATE UNIQUE INDEX board_labels_name ON board_labels (board_slug, lower(name));

-- board_slug is the card's own board.
CREATE TABLE card_labels (
    card_id    text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    board_slug text COLLATE "C" NOT NULL,
    label      text NOT NULL,
    PRIMARY KEY (card_id, label),
    FOREIGN KEY (board_slug, label) REFERENCES board_labels ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE INDEX card_labels_label ON card_labels (board_slug, label);

-- other_id is the card's parent, or the card that it duplicates. "relates" has no direction: the smaller id is first.
CREATE TABLE card_relations (
    card_id  text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    kind     text COLLATE "C" NOT NULL CHECK (kind IN ('parent', 'relates', 'duplicates')),
    other_id text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    PRIMARY KEY (card_id, kind, other_id),
    CHECK (card_id <> other_id AND (kind <> 'relates' OR card_id < other_id))
);
CREATE UNIQUE INDEX card_relations_one_parent ON card_relations (card_id) WHERE kind = 'parent';
CREATE INDEX card_relations_other ON card_relations (other_id, kind);

-- The other boards on which a card also shows.
CREATE TABLE card_placements (
    card_id    text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    board_slug text COLLATE "C" NOT NULL REFERENCES boards ON UPDATE CASCADE ON DELETE CASCADE,
    PRIMARY KEY (card_id, board_slug)
);
CREATE INDEX card_placements_board ON card_placements (board_slug);
