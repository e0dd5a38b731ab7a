-- How a person starts a browser session.

CREATE TABLE board_private.accounts (
    member         text COLLATE "C" PRIMARY KEY REFERENCES org_agents ON UPDATE CASCADE ON DELETE CASCADE,
    password_hash  text,   -- Argon2id, in the PHC string format
    totp_secret    text,
    totp_step      bigint, -- the 30-second step of the last code accepted
    pending_secret text,   -- enrolled, and not yet confirmed with a code
    CHECK (num_nulls(password_hash, totp_secret, totp_step) IN (0, 3))
);

CREATE TABLE board_private.login_links (
    secret_hash bytea PRIMARY KEY,
    member      text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL
);

-- A subject is a name or a network address. It is hashed because people type passwords into the name's field.
CREATE TABLE board_private.sign_in_failures (
    subject_hash bytea PRIMARY KEY,
    failures     int NOT NULL DEFAULT 0,
    last_at      timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX sign_in_failures_age ON board_private.sign_in_failures (last_at);

CREATE INDEX sessions_member ON board_private.sessions (member);
