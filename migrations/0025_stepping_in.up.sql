-- Cards that a person has taken over, and changes that are reverted.

-- A row lasts until the person's work is known to be on the branch, so it outlasts an archiving.
CREATE TABLE card_takeovers (
    card_id   text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    member    text COLLATE "C" NOT NULL REFERENCES org_agents (name) ON UPDATE CASCADE,
    host      text NOT NULL,
    path      text NOT NULL,
    saving_on text, -- the host whose workspace may have work that the branch lacks
    head      text, -- the commit that the person has approved
    note      text  -- for the agent, when the card is handed back
);

-- The landings that a card of kind revert takes out of the base.
CREATE TABLE card_reverts (
    revert_id   text COLLATE "C" REFERENCES cards ON DELETE CASCADE,
    place       int, -- the last to land is the first
    card_id     text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    commit      text NOT NULL,
    reverted_at timestamptz,
    PRIMARY KEY (revert_id, place)
);
CREATE INDEX card_reverts_card ON card_reverts (card_id);
