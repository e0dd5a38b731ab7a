-- Coding agents: their models, their transcripts, and the trouble that is theirs and not a card's.

ALTER TABLE cards ADD COLUMN model text;

ALTER TABLE card_runs
    ADD COLUMN model   text,
    ADD COLUMN trouble text,
    ADD COLUMN breaker boolean NOT NULL DEFAULT false,
    ADD COLUMN is_strict boolean NOT NULL DEFAULT false;

CREATE TABLE card_steps (
    run_id bigint NOT NULL REFERENCES card_runs ON DELETE CASCADE,
    number int NOT NULL,
    kind   text NOT NULL CHECK (kind IN ('said', 'tool-call', 'tool-result', 'files-changed', 'heard', 'note')),
    at     timestamptz NOT NULL DEFAULT now(),
    text   text NOT NULL DEFAULT '',
    tool   text,
    call   text,
    failed boolean NOT NULL DEFAULT false,
    files  text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (run_id, number)
);

ALTER TABLE org_agents ADD COLUMN pause_reason text;

ALTER TABLE card_attention
    ADD COLUMN stopped_agent text COLLATE "C" REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT;

-- What has gone wrong for an agent since one of its runs last ended well.
CREATE TABLE board_private.streaks (
    agent          text COLLATE "C" PRIMARY KEY REFERENCES org_agents ON UPDATE CASCADE ON DELETE CASCADE,
    outages        int NOT NULL DEFAULT 0,
    quick_failures bigint[] NOT NULL DEFAULT '{}' -- runs
);

-- How often a card was among those that tripped a breaker, and which of its runs have yet to be excused for that.
CREATE TABLE board_private.breaker_trips (
    card_id   text COLLATE "C" PRIMARY KEY REFERENCES cards ON DELETE CASCADE,
    trips     int NOT NULL,
    unexcused bigint[]
);
CREATE INDEX breaker_trips_unexcused ON board_private.breaker_trips (card_id) WHERE unexcused IS NOT NULL;
