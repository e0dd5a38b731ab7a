-- The keys of all that has reached a card from its pull request, so that nothing does twice.
ALTER TABLE card_changes ADD COLUMN heard jsonb NOT NULL DEFAULT '[]';

CREATE INDEX card_changes_pull_requests ON card_changes (repo) WHERE pull_request IS NOT NULL AND state <> 'landed';
