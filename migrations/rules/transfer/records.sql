-- The export format, which is also what every import is turned into: a record for each row of these tables.
-- A new column is carried by itself. A new table needs a line here, and a test fails until it has one.

-- In the order in which they are written and loaded.
--   card_column  the card that a row belongs to, and is imported or left alone with
--   natural_key     for a table with serial ids, which differ between databases: the columns that tell a row again
--   scope        which rows r belong to the export of the board $1. Default: those of its cards, or else all
CREATE OR REPLACE FUNCTION record_types() RETURNS SETOF record_type
LANGUAGE sql STABLE AS $$
    SELECT name, source::regclass, card_column, natural_key::text[], coalesce(left_out, '{}')::text[], scope FROM (VALUES
        ('team', 'teams', NULL, NULL, '{id,version}', NULL),
        ('member', 'org_agents', NULL, NULL, '{id,version,last_seen_at,asked_at,has_lane,takes_any_agent}', NULL),
        ('project', 'projects', NULL, NULL, '{id,version}', NULL),
        ('feature', 'features', NULL, NULL, '{id,version}', NULL),
        ('repo', 'repos', NULL, NULL, '{id,state,state_text,state_at}', NULL),
        ('board', 'boards', NULL, NULL, '{id,version}', 'r.slug = $1'),
        ('column', 'board_columns', NULL, NULL, NULL, 'r.board_slug = $1'),
        ('flow', 'board_flows', NULL, NULL, NULL, 'r.board_slug = $1'),
        ('flow_move', 'board_flow_moves', NULL, NULL, NULL, 'r.board_slug = $1'),
        ('label', 'board_labels', NULL, NULL, NULL, 'r.board_slug = $1'),
        ('card', 'cards', 'id', NULL, NULL, 'r.board_slug = $1'),
        ('original', 'card_originals', 'card_id', NULL, NULL, NULL),
        ('change', 'card_changes', 'card_id', NULL, NULL, NULL),
        ('patch', 'card_patches', 'card_id', NULL, NULL, NULL),
        ('issue', 'card_issues', 'card_id', NULL, NULL, NULL),
        ('takeover', 'card_takeovers', 'card_id', NULL, NULL, NULL),
        ('revert', 'card_reverts', 'revert_id', NULL, NULL, NULL),
        ('dependency', 'card_deps', 'card_id', NULL, NULL, NULL),
        ('card_label', 'card_labels', 'card_id', NULL, NULL, NULL),
        ('relation', 'card_relations', 'card_id', NULL, NULL, NULL),
        ('placement', 'card_placements', 'card_id', NULL, NULL, NULL),
        ('comment', 'card_comments', 'card_id', '{card_id,created_at,body}', NULL, NULL),
        ('run', 'card_runs', 'card_id', '{card_id,claimed_at}', NULL, NULL),
        ('log', 'card_logs', NULL, NULL, NULL,
            'r.run_id IN (SELECT p.id FROM card_runs p JOIN cards c ON c.id = p.card_id WHERE c.board_slug = $1)'),
        ('step', 'card_steps', NULL, NULL, NULL,
            'r.run_id IN (SELECT p.id FROM card_runs p JOIN cards c ON c.id = p.card_id WHERE c.board_slug = $1)'),
        ('charge', 'card_charges', NULL, NULL, NULL,
            'r.run_id IN (SELECT p.id FROM card_runs p JOIN cards c ON c.id = p.card_id WHERE c.board_slug = $1)'),
        ('purged_run', 'purged_runs', NULL, '{board_slug,agent,claimed_at}', NULL, 'r.board_slug = $1'),
        ('cap', 'caps', NULL, '{agent,project_slug,board_slug,per}', NULL, 'r.board_slug = $1'),
        ('schedule', 'schedules', NULL, '{board_slug,created_at}', NULL, 'r.board_slug = $1'),
        ('attention', 'card_attention', 'card_id', '{card_id,created_at,reason}', NULL, NULL),
        ('report_entry', 'card_report_entries', 'card_id', '{card_id,section,item_id}', NULL, NULL),
        ('attachment', 'card_attachments', 'card_id', '{card_id,created_at,name,sha256}', NULL, NULL),
        ('attachment_piece', 'card_attachment_pieces', NULL, NULL, NULL,
            'r.attachment_id IN (SELECT p.id FROM card_attachments p JOIN cards c ON c.id = p.card_id WHERE c.board_slug = $1)'),
        ('verification', 'verifications', NULL, '{project_slug,feature_slug,created_at}', NULL,
            'r.card_id IS NULL OR r.card_id IN (SELECT c.id FROM cards c WHERE c.board_slug = $1)'),
        ('message', 'org_messages', 'card_id', '{team_slug,created_at,body}', NULL, NULL),
        ('wakeup', 'org_wakeups', 'card_id', '{card_id,agent}', NULL, NULL),
        ('event', 'card_events', 'card_id', '{board_slug,card_id,at,kind}', '{cursor}', 'r.board_slug = $1 AND NOT r.board_gone')
    ) t (name, source, card_column, natural_key, left_out, scope)
$$;

CREATE OR REPLACE FUNCTION record_type_named(type text) RETURNS record_type
LANGUAGE sql STABLE AS $$
    SELECT t FROM record_types() t WHERE t.name = type
$$;

CREATE OR REPLACE FUNCTION record_columns(t record_type) RETURNS TABLE (name text, fallback text, is_key boolean)
LANGUAGE sql STABLE AS $$
    SELECT a.attname::text, pg_get_expr(d.adbin, d.adrelid), a.attnum = ANY (k.conkey)
    FROM pg_attribute a
        CROSS JOIN (
            SELECT s.conkey FROM pg_constraint s WHERE s.conrelid = t.source AND s.contype IN ('p', 'u') ORDER BY s.contype LIMIT 1) k
        LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum AND a.attnotnull
    WHERE a.attrelid = t.source AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
        AND a.attname <> ALL (t.left_out)
    ORDER BY array_position(k.conkey, a.attnum), a.attnum
$$;

-- Where a record names a card or a serial id, either of which an import may have to change. One that is required,
-- and names nothing, takes its record with it; a foreign key that is not required is emptied.
CREATE OR REPLACE FUNCTION record_references()
RETURNS TABLE (type text, path text[], target text, is_foreign boolean, required boolean)
LANGUAGE sql STABLE AS $$
    SELECT t.name, ARRAY[a.attname::text], far.name, true, a.attnotnull
    FROM record_types() t
        JOIN pg_constraint k ON k.conrelid = t.source AND k.contype = 'f' AND cardinality(k.conkey) = 1
        JOIN pg_attribute a ON a.attrelid = t.source AND a.attnum = k.conkey[1]
        JOIN record_types() far ON far.source = k.confrelid AND (far.name = 'card' OR far.natural_key IS NOT NULL)
    UNION ALL
    SELECT type, path::text[], target, false, false FROM (VALUES
        ('card', '{id}', 'card'),
        ('card', '{chain_root}', 'card'),
        ('card', '{budget_after}', 'run'),
        ('run', '{last_comment_id}', 'comment'),
        ('event', '{card_id}', 'card'),
        ('event', '{payload,depends_on}', 'card'),
        ('event', '{payload,card}', 'card'),
        ('event', '{payload,attention_id}', 'attention'),
        ('event', '{payload,attachment_id}', 'attachment'),
        ('event', '{payload,run}', 'run'),
        ('event', '{payload,comment_id}', 'comment')
    ) loose (type, path, target)
$$;

-- These tell of this database and not of the work, so an export leaves them out.
CREATE OR REPLACE FUNCTION transfer_events() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{board_imported,board_restored}'::text[]
$$;

CREATE OR REPLACE FUNCTION export_version() RETURNS int
LANGUAGE sql IMMUTABLE AS $$
    SELECT 2
$$;

-- A read-only token will do, so that a nightly export needs no more.
CREATE OR REPLACE FUNCTION export_reader() RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller := reader();
BEGIN
    PERFORM refuse('FORBIDDEN', 'only the owner may export') WHERE who.role <> 'owner';
    RETURN who;
END $$;
