-- Foreign keys carry a rename again, and what earlier versions stored is brought up to date.

DROP TABLE board_private.write_gate;

-- While these columns had no foreign key, a name in them could be left with no row. Each such name gets one.
INSERT INTO org_agents (name, runtime, disabled)
SELECT used.name, 'imported', true
FROM (
    SELECT assignee FROM cards UNION SELECT created_by FROM cards
    UNION SELECT agent FROM card_runs UNION SELECT claimed_by FROM card_runs
    UNION SELECT author FROM card_comments UNION SELECT author FROM org_messages) used (name)
WHERE used.name NOT IN (SELECT name FROM org_agents);

INSERT INTO projects (slug, name)
SELECT DISTINCT project_slug, project_slug FROM cards WHERE project_slug NOT IN (SELECT slug FROM projects) AND project_slug IS NOT NULL;

INSERT INTO features (project_slug, slug, name)
SELECT DISTINCT project_slug, feature_slug, feature_slug FROM cards c
WHERE num_nulls(project_slug, feature_slug) = 0
    AND NOT EXISTS (SELECT FROM features f WHERE f.project_slug = c.project_slug AND f.slug = c.feature_slug);

-- Nobody knows whose such a board was. So it is paused, and given to a new team, which leaves it to the owner's eyes.
WITH lost AS (
    SELECT DISTINCT board_slug AS slug FROM cards WHERE board_slug NOT IN (SELECT slug FROM boards)
), team AS (
    INSERT INTO teams (slug, name) SELECT 'recovered-' || left(md5(random()::text), 6), 'Recovered boards'
    WHERE EXISTS (SELECT FROM lost) RETURNING slug
), made AS (
    INSERT INTO boards (slug, name, team_slug, paused) SELECT lost.slug, lost.slug, team.slug, true FROM lost, team RETURNING slug
)
INSERT INTO board_columns (board_slug, name, status, position, entry)
SELECT made.slug, s.status, s.status, s.position, true
FROM made, unnest('{triage,todo,scheduled,ready,running,review,blocked,done,archived}'::text[]) WITH ORDINALITY s (status, position);

ALTER TABLE cards
    ADD FOREIGN KEY (assignee) REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    ADD FOREIGN KEY (created_by) REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    ADD FOREIGN KEY (board_slug) REFERENCES boards ON UPDATE CASCADE ON DELETE RESTRICT,
    ADD FOREIGN KEY (project_slug) REFERENCES projects ON UPDATE CASCADE ON DELETE SET NULL,
    ADD FOREIGN KEY (project_slug, feature_slug) REFERENCES features ON UPDATE CASCADE ON DELETE SET NULL (feature_slug);
ALTER TABLE card_runs
    ADD FOREIGN KEY (agent) REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT,
    ADD FOREIGN KEY (claimed_by) REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT;
ALTER TABLE card_comments ADD FOREIGN KEY (author) REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT;
ALTER TABLE org_messages ADD FOREIGN KEY (author) REFERENCES org_agents ON UPDATE CASCADE ON DELETE RESTRICT;

-- The idempotency key becomes the last argument of these, and PostgreSQL cannot rename arguments in place.
DO $$
DECLARE
    f regprocedure;
BEGIN
    FOR f IN
        SELECT oid FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace AND proargnames[pronargs] <> 'idempotency_key'
            AND proname ~ '^board_(card_(create|update|release|comment|move|redo)|change_submit|import_commit|inbox_resolve|receiver_set)$'
    LOOP
        EXECUTE format('DROP FUNCTION %s', f);
    END LOOP;
END $$;

-- The rest repairs what version 1 left.

-- A browser's cookie was enough alone. Those sessions cannot be told from later ones that began with a password.
DELETE FROM board_private.sessions WHERE vouched_until IS NULL;

-- A disabled member kept its credentials.
UPDATE board_tokens SET revoked_at = now() WHERE revoked_at IS NULL AND member IN (SELECT name FROM org_agents WHERE disabled);
DELETE FROM board_private.sessions WHERE member IN (SELECT name FROM org_agents WHERE disabled);
DELETE FROM board_private.login_links WHERE member IN (SELECT name FROM org_agents WHERE disabled);

-- A claim's saved answer held its whole brief. The key stays, so that a repeat is refused and not done again.
UPDATE board_private.idempotency SET answer = '{"erased": true}', about = NULL WHERE answer ? 'context';

-- The search index kept capitals in a database whose locale is C.
DO $$
DECLARE
    wider text := (
        SELECT name FROM unnest('{pg_c_utf8,und-x-icu,C.utf8,en_US.utf8,en_US.UTF-8}'::text[]) WITH ORDINALITY known (name, place)
        WHERE EXISTS (SELECT FROM pg_collation WHERE collname = known.name) ORDER BY place LIMIT 1);
BEGIN
    IF lower('Я') = 'Я' AND wider IS NOT NULL THEN
        EXECUTE format($q$
            UPDATE card_words SET words = array_to_tsvector(ARRAY(
                SELECT replace(replace(replace(translate(lower(word COLLATE %1$I), 'øłđıς', 'oldiσ'), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe')
                FROM unnest(tsvector_to_array(words)) word))
            WHERE lower(words::text COLLATE %1$I) <> words::text$q$, wider);
    END IF;
END $$;

-- A block had no cause.
UPDATE card_attention a SET blocking = true FROM cards c
WHERE c.id = a.card_id AND c.status = 'blocked' AND c.block_cause IS NULL
    AND c.block_kind = 'missing-input' AND a.cleared_at IS NULL AND a.blocked_at = c.status_at;
UPDATE cards c SET block_cause = CASE
    WHEN EXISTS (SELECT FROM card_attention a WHERE a.card_id = c.id AND a.blocking) THEN 'question'
    WHEN c.block_kind = 'needs-owner' AND starts_with(c.block_reason, 'Its last review card is gone.') THEN 'unreviewed'
    WHEN c.block_kind = 'needs-owner' AND starts_with(c.block_reason, 'Two rounds of review did not pass.') THEN 'rejected'
    WHEN c.block_kind = 'tool-error' AND c.failures > 0 THEN 'failures'
    WHEN c.block_kind NOT IN ('dependency', 'review-changes') AND (
        SELECT r.runtime <> 'human' AND r.outcome <> 'cancelled' AND r.finished_at = c.status_at
        FROM card_runs r WHERE r.card_id = c.id ORDER BY r.id DESC LIMIT 1) THEN 'worker'
    WHEN EXISTS (SELECT FROM card_originals o WHERE o.card_id = c.id AND o.status_at = c.status_at) THEN 'import'
    ELSE coalesce((
        SELECT CASE WHEN a.runtime = 'human' THEN 'person' WHEN a.name IS NOT NULL THEN 'manager' END
        FROM card_events e LEFT JOIN org_agents a ON a.name = e.actor
        WHERE e.card_id = c.id AND e.payload ? 'to' ORDER BY e.id DESC LIMIT 1), 'board') END
WHERE c.status = 'blocked' AND c.block_cause IS NULL;
DROP INDEX cards_unexplained;

-- A chain had no name, and a card could name a root that some of its readers cannot see.
UPDATE cards c SET chain = md5(concat(c.chain_root, (SELECT extract(epoch FROM s.created_at) FROM cards s WHERE s.id = c.chain_root)))
WHERE c.chain_root IS NOT NULL AND c.chain IS NULL;
UPDATE cards c SET chain_root = NULL FROM cards root, boards near, boards far
WHERE root.id = c.chain_root AND near.slug = c.board_slug AND far.slug = root.board_slug
    AND far.team_slug IS NOT NULL AND far.team_slug IS DISTINCT FROM near.team_slug;

-- Less work for each update of a card. PostgreSQL parses a table's checks and opens its indexes for every statement.

ALTER TABLE cards DROP CONSTRAINT cards_id_check, ADD CONSTRAINT cards_id_check CHECK (id ~ '^t_[0-9a-f]{6,32}$');

DROP INDEX cards_chain;
