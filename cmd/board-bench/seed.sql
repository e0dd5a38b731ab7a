-- A board of :cards cards: the oldest 88% done, then 10% ready, and the rest waiting in other ways. Each has a
-- comment and an event for its creation; a done one also has a run and two more events. There are 200 agents, and
-- 5 projects of 4 features. Half the titles have the word "common", and ten have "needle".

SET LOCAL maintenance_work_mem = '512MB';
SET LOCAL work_mem = '256MB';

-- Loading is many times quicker with the indexes and foreign keys made afterwards.
CREATE TEMP TABLE deferred ON COMMIT DROP AS
    WITH loaded AS (SELECT unnest('{cards,card_words,card_comments,card_runs,card_events}'::regclass[]) AS name)
    SELECT format('DROP INDEX %s', indexrelid::regclass) AS before, pg_get_indexdef(indexrelid) AS after
    FROM pg_index JOIN loaded ON indrelid = name WHERE NOT indisprimary
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', name, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(oid))
    FROM pg_constraint JOIN loaded ON conrelid = name WHERE contype = 'f'
    UNION ALL
    SELECT 'ALTER TABLE cards DISABLE TRIGGER cards_words', 'ALTER TABLE cards ENABLE TRIGGER cards_words';
LOCK cards, card_words, card_comments, card_runs, card_events;
DO $$ BEGIN EXECUTE (SELECT string_agg(before, '; ') FROM deferred); END $$;

INSERT INTO org_agents (name, runtime, asked_at) SELECT 'agent' || n, 'bench', now() FROM generate_series(0, 199) n;
INSERT INTO projects (slug, name) SELECT 'project' || n, 'Project ' || n FROM generate_series(0, 4) n;
INSERT INTO features (project_slug, slug, name) SELECT slug, 'feature' || n, 'Feature ' || n FROM projects, generate_series(0, 3) n;

INSERT INTO cards (id, board_slug, title, body, status, block_kind, block_cause, priority, position, assignee, created_by, project_slug,
    feature_slug, stall_reported, created_at, started_at, completed_at, status_at, updated_at)
SELECT 't_' || left(md5(n::text), 14), 'main',
    concat('Mend part ', n, CASE WHEN n % 2 = 0 THEN ' in the common path' END, CASE WHEN n % (:cards / 10) = 1 THEN ' needle' END),
    format('See src/area%s/file%s.go, and keep its tests passing.', n % 50, n % 1000),
    status, CASE status WHEN 'blocked' THEN 'missing-input' END, CASE status WHEN 'blocked' THEN 'person' END,
    1 + n / 7 % 4, n, 'agent' || n % 200, 'owner',
    'project' || n % 5, 'feature' || n / 5 % 4, true, at,
    CASE status WHEN 'done' THEN at END, CASE status WHEN 'done' THEN at + '1 minute' END, at, at
FROM generate_series(1, :cards) n,
    LATERAL (SELECT now() - interval '21 days' + interval '20 days' * n / :cards, (n - 1) * 200.0 / :cards) place (at, part),
    LATERAL (SELECT CASE WHEN part < 176 THEN 'done' WHEN part < 196 THEN 'ready' WHEN part < 198 THEN 'todo'
        WHEN part < 199 THEN 'blocked' ELSE 'triage' END) chosen (status);
SELECT setval('board_private.card_position', :cards);

INSERT INTO card_deps (card_id, depends_on)
SELECT id, 't_' || left(md5((position::int - :cards / 50)::text), 14) FROM cards
WHERE status = 'todo' OR status = 'done' AND position > :cards / 50 AND position::int % 7 = 0;
INSERT INTO card_words (card_id, words)
SELECT id, array_to_tsvector(board_private.words_of(title || ' ' || body, true) || ('#' || substr(id, 3))) FROM cards;
INSERT INTO card_comments (card_id, author, body, created_at) SELECT id, 'owner', 'Mind the edge cases.', created_at FROM cards;
INSERT INTO card_runs (card_id, agent, runtime, claimed_by, claimed_at, finished_at, outcome, summary, tokens, report_hash)
SELECT id, assignee, 'bench', assignee, started_at, completed_at, 'done', 'Mended.', 12000, '' FROM cards WHERE status = 'done';
INSERT INTO card_events (cursor, board_slug, card_id, kind, actor, payload, at)
SELECT row_number() OVER (), 'main', c.id, e.kind, c.assignee, e.payload, c.created_at
FROM cards c JOIN (VALUES
    ('created', '{"to": "ready"}'::jsonb),
    ('claimed', '{"from": "ready", "to": "running"}'),
    ('finished', '{"from": "running", "to": "done"}')
) e (kind, payload) ON e.kind = 'created' OR c.status = 'done';

DO $$ BEGIN EXECUTE (SELECT string_agg(after, '; ') FROM deferred); END $$;
