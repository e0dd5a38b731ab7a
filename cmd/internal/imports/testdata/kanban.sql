-- A small Hermes board, with only some of the columns that Hermes has.
CREATE TABLE tasks (id TEXT PRIMARY KEY, title TEXT, body TEXT, assignee TEXT, status TEXT, priority INTEGER, created_by TEXT,
    created_at INTEGER, completed_at INTEGER, tenant TEXT, max_retries INTEGER, max_runtime_seconds INTEGER, block_kind TEXT);
CREATE TABLE task_links (parent_id TEXT, child_id TEXT);
CREATE TABLE task_comments (id INTEGER PRIMARY KEY, task_id TEXT, author TEXT, body TEXT, created_at INTEGER);
CREATE TABLE task_events (id INTEGER PRIMARY KEY, task_id TEXT, kind TEXT, payload TEXT, created_at INTEGER);
CREATE TABLE task_runs (id INTEGER PRIMARY KEY, task_id TEXT, profile TEXT, started_at INTEGER, ended_at INTEGER, outcome TEXT, summary TEXT);
CREATE TABLE task_attachments (id INTEGER PRIMARY KEY, task_id TEXT, filename TEXT, stored_path TEXT, created_at INTEGER);

INSERT INTO tasks VALUES
    ('t_000000a1', 'Choose a tile server', '## Objective
Pick one.
## Returns
- A name
- A price
## Budget
12 turns, 50k tokens', 'planner', 'done', 20, 'user', 1700000010, 1700000015, NULL, NULL, NULL, NULL),
    ('t_000000b2', 'Cache the tiles', NULL, 'builder', 'running', 3, 'user', 1700000020, NULL, 'maps', 2, 90, NULL),
    ('t_000000c3', 'Publish the map', NULL, 'builder', 'todo', 0, 'user', 1700000030, NULL, NULL, NULL, NULL, NULL),
    ('t_000000d4', 'Draw the légende 地図', NULL, 'builder', 'ready', 0, 'Map Desk', 1700000040, NULL, 'Maps', NULL, NULL, NULL),
    ('t_000000e5', 'Print a poster', NULL, 'planner', 'blocked', 0, 'user', 1700000050, NULL, NULL, NULL, NULL, 'dependency'),
    ('t_000000f6', 'Scan the old atlas', NULL, NULL, 'archived', 0, 'user', 1700000060, NULL, NULL, NULL, NULL, NULL),
    ('t_00000007', 'Trace the coast', NULL, 'builder', 'ready', 7, 'user', 1700000070, NULL, NULL, NULL, NULL, NULL),
    ('t_00000008', 'Renew the licence', NULL, 'builder', 'scheduled', -30, NULL, 1700000080, NULL, NULL, NULL, NULL, NULL);
INSERT INTO task_links VALUES
    ('t_000000a1', 't_000000b2'), ('t_000000b2', 't_000000c3'), ('t_000000d4', 't_000000e5'), ('t_000000f6', 't_00000007');
INSERT INTO task_comments VALUES
    (1, 't_000000b2', 'Map Desk', '@planner is this {fast} "enough"?', 1700000021),
    (2, 't_000000b2', 'user', 'Yes.', 1700000022),
    (3, 't_000000b2', 'user', 'Yes.', 1700000022);
INSERT INTO task_events VALUES
    (1, 't_000000a1', 'completed', NULL, 1700000015),
    (2, 't_000000b2', 'claimed', '{"lock":"desk:1"}', 1700000025),
    (3, 't_000000e5', 'blocked', '{"reason":"No paper"}', 1700000051),
    (4, 't_000000e5', 'dependency_wait', '{"reason":"No legend yet"}', 1700000052);
INSERT INTO task_runs VALUES
    (1, 't_000000a1', 'planner', 1700000011, 1700000015, 'completed', 'The cheap one.'),
    (2, 't_000000b2', 'builder', 1700000023, 1700000024, 'crashed', NULL),
    (3, 't_000000b2', 'builder', 1700000025, NULL, NULL, NULL);
