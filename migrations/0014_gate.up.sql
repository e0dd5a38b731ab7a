-- What lanes report of repos, what holds a change up, and objections to a run's work.

ALTER TABLE repos
    DROP CONSTRAINT repos_land_check,
    ADD CONSTRAINT repos_land_check CHECK (land IN ('merge', 'squash', 'pull-request', 'none')),
    ADD COLUMN state text CHECK (state IN ('preparing', 'ready', 'check-fails', 'unusable')),
    ADD COLUMN state_text text,
    ADD COLUMN state_at timestamptz;

-- Whether this member's own last report was that the repo can be worked in.
ALTER TABLE board_private.repo_lanes ADD COLUMN reported_usable boolean NOT NULL DEFAULT false;

ALTER TABLE card_changes
    DROP CONSTRAINT card_changes_state_check,
    ADD CONSTRAINT card_changes_state_check
        CHECK (state IN ('failed', 'waiting', 'review', 'returned', 'queued', 'landing', 'pull-request', 'landed', 'kept')),
    ADD COLUMN round_files jsonb,
    -- What keeps it from going on. All but 'held' need a person, who is told the reason.
    ADD COLUMN hold text CHECK (hold IN ('held', 'stuck', 'repo-stuck', 'base-fails')),
    ADD COLUMN hold_reason text;
UPDATE card_changes SET hold = 'held' WHERE state IN ('queued', 'landing', 'pull-request') AND note IS NOT NULL;
CREATE INDEX card_changes_open ON card_changes (repo) WHERE state IN ('review', 'waiting', 'queued', 'pull-request');
CREATE INDEX card_changes_held ON card_changes (repo) WHERE hold IS NOT NULL;

-- What one of the board's own calls is about, for as long as that lasts.
ALTER TABLE card_attention ADD COLUMN topic text COLLATE "C";
CREATE INDEX card_attention_holdups ON card_attention (topic) WHERE topic LIKE 'holdup %';

UPDATE card_attention a SET topic = 'holdup base-fails ' || l.repo FROM board_private.landings l WHERE a.id = l.base_call;
UPDATE card_changes h SET hold = 'base-fails', hold_reason = a.reason
FROM card_attention a WHERE a.topic = 'holdup base-fails ' || h.repo AND a.card_id = h.card_id AND h.hold = 'held';
ALTER TABLE board_private.landings DROP COLUMN base_call;

ALTER TABLE card_runs
    ADD COLUMN objection text, -- the key of the findings for which its lane refused its work
    ADD COLUMN objection_allowed boolean,
    ADD COLUMN quiet_since timestamptz; -- once it is handed in: when that was, or when its log last grew

ALTER TABLE cards ADD COLUMN changed_nothing boolean;

CREATE INDEX card_events_flaky ON card_events (at) WHERE kind = 'flaky';
