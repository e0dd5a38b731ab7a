-- Fills the board :board with :cards cards, each with ten closed runs. It writes the tables as their owner,
-- because a hundred thousand claims and finishes through the API would take longer than the measurement.
INSERT INTO cards (id, board_slug, title, body, status, priority, assignee, created_by, block_kind, block_reason,
    started_at, completed_at)
SELECT 't_' || left(md5(n::text), 12), :'board', 'Card ' || n || ' of the benchmark, with a title of two lines',
    repeat('Some words of a description. ', 20), status, 1 + n % 5, 'worker-' || n % 20, 'owner',
    CASE status WHEN 'blocked' THEN 'other' END, CASE status WHEN 'blocked' THEN 'A reason.' END,
    now() - interval '2 days', CASE status WHEN 'done' THEN now() - n * interval '1 second' END
FROM generate_series(1, :cards) n,
    LATERAL (SELECT ('{triage,todo,scheduled,ready,ready,review,blocked,done,done,done}'::text[])[1 + n % 10]) s (status);

INSERT INTO card_deps (card_id, depends_on)
SELECT id, (SELECT min(id) FROM cards WHERE status = 'triage') FROM cards WHERE status = 'todo';

INSERT INTO card_runs (card_id, agent, runtime, claimed_by, claimed_at, finished_at, outcome, summary, tokens)
SELECT id, assignee, 'codex', assignee, started_at, started_at + interval '1 minute', 'partial', 'Some progress.', 1000
FROM cards, generate_series(1, 10);

VACUUM ANALYZE cards, card_deps, card_runs;
