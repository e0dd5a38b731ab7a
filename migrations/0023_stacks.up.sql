-- Changes that are built on others which have not landed, and changes that pass only with their own tests.

ALTER TABLE repos ADD COLUMN stack boolean NOT NULL DEFAULT false;

ALTER TABLE card_changes
    -- The changes that are in its base, the lowest first, each as a card and its head. One with no head is to be taken out.
    ADD COLUMN stands_on jsonb NOT NULL DEFAULT '[]'
        CHECK (jsonb_typeof(stands_on) = 'array' AND NOT stands_on @? 'strict $[*] ? (@.type() != "object")'),
    -- Its earlier heads that had the very diff that it has now.
    ADD COLUMN same_heads jsonb NOT NULL DEFAULT '[]',
    ADD COLUMN passes_only_with_own boolean NOT NULL DEFAULT false;
CREATE INDEX card_changes_unfinished ON card_changes (repo) WHERE state NOT IN ('landed', 'kept');
