-- Files that wait for the write that will name them. Their sender chooses their ids.
CREATE TABLE board_private.uploads (
    member_id  bigint NOT NULL REFERENCES org_agents (id) ON DELETE CASCADE,
    id         text COLLATE "C" NOT NULL,
    name       text NOT NULL,
    content    bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (member_id, id)
);

-- A file with a side is an image of the card's change, and its name is that image's path.
ALTER TABLE card_attachments
    ADD COLUMN comment_id bigint REFERENCES card_comments ON DELETE CASCADE,
    ADD COLUMN change_side text CHECK (change_side IN ('old', 'new'));
CREATE INDEX card_attachments_comment ON card_attachments (comment_id) WHERE comment_id IS NOT NULL;
