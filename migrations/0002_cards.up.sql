-- Boards, projects, cards and their history.
--
-- Statuses and kinds are text: enum equality is not leakproof, so under row security it could not use an index.

CREATE TABLE boards (
    slug            text COLLATE "C" PRIMARY KEY,
    name            text NOT NULL,
    team_slug       text COLLATE "C" REFERENCES teams ON UPDATE CASCADE ON DELETE RESTRICT,
    lease_minutes   int,
    failure_limit   int NOT NULL DEFAULT 3,
    backoff_seconds int NOT NULL DEFAULT 5,
    chain_limit     int NOT NULL DEFAULT 10,
    auto_dispatch   boolean NOT NULL DEFAULT true,
    paused          boolean NOT NULL DEFAULT false,
    created_at      timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE projects (
    slug        text COLLATE "C" PRIMARY KEY,
    name        text NOT NULL,
    description text,
    created_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE features (
    project_slug text COLLATE "C" NOT NULL REFERENCES projects ON UPDATE CASCADE ON DELETE CASCADE,
    slug         text COLLATE "C" NOT NULL,
    name         text NOT NULL,
    description  text,
    stage        text NOT NULL DEFAULT 'idea',
    created_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project_slug, slug)
);

CREATE SEQUENCE board_private.card_position;

CREATE TABLE cards (
    id             text COLLATE "C" PRIMARY KEY CHECK (id ~ '^t_[0-9a-f]+$' AND length(id) BETWEEN 8 AND 34),
    board_slug     text COLLATE "C" NOT NULL REFERENCES boards ON UPDATE CASCADE ON DELETE RESTRICT,
    title          text NOT NULL,
    body           text,
    contract       jsonb NOT NULL DEFAULT '{}',
    status         text COLLATE "C" NOT NULL CHECK (status IN
                       ('triage', 'todo', 'scheduled', 'ready', 'running', 'review', 'blocked', 'done', 'archived')),
    priority       int NOT NULL DEFAULT 3,
    position       double precision NOT NULL DEFAULT nextval('board_private.card_position'),
    assignee       text COLLATE "C" REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    created_by     text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    project_slug   text COLLATE "C" REFERENCES projects ON UPDATE CASCADE ON DELETE SET NULL,
    feature_slug   text COLLATE "C",
    kind           text NOT NULL DEFAULT 'work',
    work_type      text,
    needs          text,
    ship_now       boolean NOT NULL DEFAULT false,
    repo           text,
    graph          text,
    node           text,
    rounds         int NOT NULL DEFAULT 0,
    failures       int NOT NULL DEFAULT 0,
    failure_limit  int,
    auto_dispatch  boolean,
    budget_after   bigint NOT NULL DEFAULT 0, -- only runs with a greater id count against the budget
    chain_root     text COLLATE "C",          -- the card whose runs led, through bots alone, to this one
    chain_depth    int NOT NULL DEFAULT 0,
    scheduled_for  timestamptz,
    block_kind     text,
    block_reason   text,
    result         text,
    stall_reported boolean NOT NULL DEFAULT false, -- since it entered its status
    version        int NOT NULL DEFAULT 1,
    created_at     timestamptz NOT NULL DEFAULT now(),
    approved_at    timestamptz,
    started_at     timestamptz,
    completed_at   timestamptz,
    status_at      timestamptz NOT NULL DEFAULT now(),
    updated_at     timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (project_slug, feature_slug) REFERENCES features ON UPDATE CASCADE ON DELETE SET NULL (feature_slug),
    CHECK ((status = 'blocked') = (block_kind IS NOT NULL))
);

-- Each agent's queue, and under '' that of the unassigned cards: a claim reads only its head.
CREATE INDEX cards_queue ON cards ((coalesce(assignee, '')), priority, position) WHERE status = 'ready';
-- Until a vacuum, a claim walks past the entries of the cards claimed before it. By default a large board would wait
-- for a fifth of its rows to change, and a vacuum might leave the indexes alone.
ALTER TABLE cards SET (autovacuum_vacuum_scale_factor = 0.03, vacuum_index_cleanup = on);
CREATE INDEX cards_column ON cards (board_slug, status, priority, position, id);
CREATE INDEX cards_done ON cards (board_slug, completed_at, id) WHERE status = 'done';
CREATE INDEX cards_due ON cards (scheduled_for) WHERE status = 'scheduled';
CREATE INDEX cards_assignee ON cards (assignee, status);
-- With board_slug, which row security asks for, a count need not visit the table.
CREATE INDEX cards_project ON cards (project_slug, status, priority, position, id) INCLUDE (board_slug)
    WHERE project_slug IS NOT NULL;
CREATE INDEX cards_feature ON cards (project_slug, feature_slug, status, priority, position, id) INCLUDE (board_slug)
    WHERE feature_slug IS NOT NULL;
CREATE INDEX cards_chain ON cards (chain_root) WHERE chain_root IS NOT NULL;
CREATE UNIQUE INDEX cards_node ON cards (board_slug, graph, node) WHERE graph IS NOT NULL;

-- Apart from cards, so that a change of status does not write to the GIN index.
CREATE TABLE card_words (
    card_id text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    words   tsvector NOT NULL
);
CREATE INDEX card_words_search ON card_words USING gin (words);

CREATE TABLE card_comments (
    id         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    card_id    text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    author     text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    body       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX card_comments_card ON card_comments (card_id, id);

CREATE TABLE card_deps (
    card_id    text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    depends_on text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    waived     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (card_id, depends_on),
    CHECK (card_id <> depends_on)
);
CREATE INDEX card_deps_dependents ON card_deps (depends_on, card_id);

-- No column that a heartbeat writes is in an index, so that its update stays within the page.
CREATE TABLE card_runs (
    id              bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    card_id         text COLLATE "C" NOT NULL REFERENCES cards ON DELETE CASCADE,
    agent           text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    runtime         text NOT NULL,
    claimed_by      text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    host            text,
    wakeup          text,
    run_id          text, -- the lane's own name for the run
    claimed_at      timestamptz NOT NULL DEFAULT now(),
    lease_seconds   int,
    lease_until     timestamptz,
    heartbeat_at    timestamptz,
    finished_at     timestamptz,
    outcome         text,
    summary         text,
    metadata        jsonb,
    error           text,
    tokens          bigint,
    turns           int,
    cost_usd        double precision,
    costs_wake      boolean NOT NULL DEFAULT true,
    imported        boolean NOT NULL DEFAULT false,
    report_hash     text,        -- of the report that closed it; null if the run was taken away
    announced_at    timestamptz, -- its last heartbeat event
    last_comment_id bigint NOT NULL DEFAULT 0, -- the newest comment that its worker was given
    log_size        bigint NOT NULL DEFAULT 0,
    log_ended       boolean NOT NULL DEFAULT false,
    CHECK ((finished_at IS NULL) = (outcome IS NULL))
) WITH (fillfactor = 90);
CREATE UNIQUE INDEX card_runs_one_open ON card_runs (card_id) WHERE finished_at IS NULL;
CREATE INDEX card_runs_open_by_agent ON card_runs (agent) WHERE finished_at IS NULL;
CREATE INDEX card_runs_card ON card_runs (card_id, id);

CREATE TABLE board_private.run_tokens (
    secret_hash bytea PRIMARY KEY,
    run_id      bigint NOT NULL REFERENCES card_runs ON DELETE CASCADE,
    token_id    bigint, -- the token that made the claim; revoking it ends this one
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX run_tokens_run ON board_private.run_tokens (run_id);

-- Offsets count UTF-8 bytes of the worker's whole output, of which the middle may be gone.
CREATE TABLE card_logs (
    run_id bigint NOT NULL REFERENCES card_runs ON DELETE CASCADE,
    start  bigint NOT NULL,
    text   text NOT NULL,
    PRIMARY KEY (run_id, start)
);

-- No foreign keys: an event outlives its card and its board.
CREATE TABLE card_events (
    id         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    cursor     bigint, -- given after commit, by publish()
    board_slug text COLLATE "C" NOT NULL,
    card_id    text COLLATE "C",
    kind       text NOT NULL,
    actor      text COLLATE "C",
    payload    jsonb NOT NULL DEFAULT '{}',
    at         timestamptz NOT NULL DEFAULT now(),
    -- While its board exists, an event is seen by whoever sees the board; after that, as team_slug says.
    board_gone boolean NOT NULL DEFAULT false,
    team_slug  text COLLATE "C"
);
CREATE UNIQUE INDEX card_events_feed ON card_events (cursor) WHERE cursor IS NOT NULL;
CREATE INDEX card_events_unpublished ON card_events (id) WHERE cursor IS NULL;
CREATE INDEX card_events_card ON card_events (card_id, id);

CREATE TABLE verifications (
    id           bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    project_slug text COLLATE "C" NOT NULL,
    feature_slug text COLLATE "C" NOT NULL,
    card_id      text COLLATE "C" REFERENCES cards ON DELETE SET NULL,
    passed       boolean NOT NULL,
    evidence     text,
    verified_by  text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    created_at   timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (project_slug, feature_slug) REFERENCES features ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE INDEX verifications_feature ON verifications (project_slug, feature_slug, id);
CREATE INDEX verifications_card ON verifications (card_id);

CREATE TABLE org_messages (
    id         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    team_slug  text COLLATE "C" NOT NULL REFERENCES teams ON UPDATE CASCADE ON DELETE CASCADE,
    author     text COLLATE "C" REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    body       text NOT NULL,
    card_id    text COLLATE "C" REFERENCES cards ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX org_messages_team ON org_messages (team_slug, id);
CREATE INDEX org_messages_card ON org_messages (card_id);

CREATE TABLE org_wakeups (
    id         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    agent      text COLLATE "C" NOT NULL REFERENCES org_agents ON UPDATE CASCADE ON DELETE CASCADE,
    reason     text NOT NULL,
    card_id    text COLLATE "C" REFERENCES cards ON DELETE CASCADE,
    message_id bigint REFERENCES org_messages ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (card_id, agent)
);
CREATE INDEX org_wakeups_agent ON org_wakeups (agent, id);
