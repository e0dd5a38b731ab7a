-- Cards and reviews for any agent.

-- The assignee of such a card is the agent that last took it, and null until one has.
ALTER TABLE cards ADD COLUMN any_agent boolean NOT NULL DEFAULT false;
CREATE INDEX cards_for_any_agent ON cards (priority, position) WHERE status = 'ready' AND any_agent;

ALTER TABLE repos ADD COLUMN any_reviewer boolean NOT NULL DEFAULT false;

-- Whether its lane's last claim asked for such cards.
ALTER TABLE org_agents ADD COLUMN takes_any_agent boolean NOT NULL DEFAULT false;

-- When the board last came back from an outage.
ALTER TABLE board_private.settings ADD COLUMN back_at timestamptz;

ALTER TYPE board_private.claim_request ADD ATTRIBUTE any_agent boolean;
