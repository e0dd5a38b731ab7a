ALTER TABLE board_private.settings
    ADD COLUMN pulse_at timestamptz, -- when a server last reached the database
    ADD COLUMN pulse_in text;        -- and which database that was

-- The card whose text a saved answer may hold, or '*' for any.
ALTER TABLE board_private.idempotency ADD COLUMN about text COLLATE "C" DEFAULT '*';
ALTER TABLE board_private.idempotency ALTER COLUMN about DROP DEFAULT;
CREATE INDEX idempotency_about ON board_private.idempotency (about) WHERE about IS NOT NULL;

-- Until then, the session may set a password.
ALTER TABLE board_private.sessions ADD COLUMN vouched_until timestamptz;
ALTER TABLE board_private.login_links ADD COLUMN vouches boolean NOT NULL DEFAULT true;

-- So that an import does not bring back a card that was purged.
CREATE TABLE board_private.purged_cards (
    board_id   bigint NOT NULL REFERENCES boards (id) ON DELETE CASCADE,
    source_id  text COLLATE "C" NOT NULL,
    created_at timestamptz
);
CREATE INDEX purged_cards_source ON board_private.purged_cards (source_id);
