-- The keys of all that has reached a card from its pull request, so that nothing does twice.
ALTER TABLE card_changes ADD COLUMN heard jsonb NOT NULL DEFAULT '[]';
