-- The issue on GitHub that a card was made from.
CREATE TABLE card_issues (
    card_id       text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    issue         text COLLATE "C" NOT NULL, -- the host and its id for the issue, which outlasts a rename of the repository
    label         text NOT NULL,
    asked_at      timestamptz NOT NULL,      -- when a writer last labelled or reopened it, by the host's clock
    digest        text NOT NULL,             -- of the card's title and body, as the issue gave them
    comments_seen text[] NOT NULL DEFAULT '{}',
    stopped       boolean NOT NULL DEFAULT false, -- the issue has stopped the card, or was closed for it, since asked_at
    shown         text                       -- the last stamp that the issue was brought up to
);
-- It is not unique, since an import may copy a card.
CREATE INDEX card_issues_issue ON card_issues (issue);

CREATE TABLE board_private.issue_watchers (
    repo        text COLLATE "C" PRIMARY KEY REFERENCES repos ON DELETE CASCADE,
    watcher     text NOT NULL,
    lease_until timestamptz NOT NULL
);

-- A row of issue_states().
CREATE TYPE board_private.issue_state AS (
    card_id       text,
    issue         text,
    label         text,
    asked_at      timestamptz,
    comments_seen text[],
    live          boolean,
    started       boolean,
    landed        boolean,
    pull_request  text,
    standing      text,
    questions     jsonb,
    stamp         text,
    shown         boolean
);
