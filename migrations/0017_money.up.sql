-- When runs reported what they spent, who sends to a receiver, and the boards that a restore has paused.

-- Each rise in a run's totals. What a run's charges do not cover counts at its start, as all earlier spend does.
CREATE TABLE card_charges (
    run_id   bigint NOT NULL REFERENCES card_runs ON DELETE CASCADE,
    at       timestamptz NOT NULL,
    tokens   bigint NOT NULL CHECK (tokens >= 0),
    cost_usd numeric NOT NULL CHECK (cost_usd >= 0),
    PRIMARY KEY (run_id, at)
);
CREATE INDEX card_charges_at ON card_charges (at);

-- A run that is gone now has a row for each of its charges, and they outlast its board.
ALTER TABLE purged_runs
    ADD COLUMN run bigint, -- the id that it had, which with claimed_at tells its rows from another's
    ADD COLUMN reported_at timestamptz, -- null for what counts at claimed_at
    ADD COLUMN cost_estimated boolean NOT NULL DEFAULT false,
    ADD COLUMN feature_slug text COLLATE "C",
    ADD FOREIGN KEY (project_slug, feature_slug) REFERENCES features (project_slug, slug)
        ON UPDATE CASCADE ON DELETE SET NULL (feature_slug) DEFERRABLE INITIALLY DEFERRED,
    ALTER COLUMN agent DROP NOT NULL,
    ALTER COLUMN board_slug DROP NOT NULL,
    DROP CONSTRAINT purged_runs_board_slug_fkey,
    ADD FOREIGN KEY (board_slug) REFERENCES boards ON UPDATE CASCADE ON DELETE SET NULL;
CREATE INDEX purged_runs_at ON purged_runs (coalesce(reported_at, claimed_at));

ALTER TABLE board_private.cap_sums ADD COLUMN last_card_id text COLLATE "C"; -- the last to spend under it

ALTER TABLE board_private.receivers ADD COLUMN notifier text; -- the one that sends to it

CREATE TABLE board_private.restored_boards (
    board_slug text COLLATE "C" PRIMARY KEY REFERENCES boards ON UPDATE CASCADE ON DELETE CASCADE,
    notice     text NOT NULL
);
