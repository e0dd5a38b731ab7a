-- Goals. A goal is a card, and its own "goal" is its id.

ALTER TABLE cards
    ADD COLUMN goal text COLLATE "C" REFERENCES cards ON DELETE SET NULL, -- the goal that the card is a part of
    ADD COLUMN planned_at timestamptz; -- when a goal's plan was approved
CREATE INDEX cards_goal ON cards (goal) WHERE goal IS NOT NULL;
