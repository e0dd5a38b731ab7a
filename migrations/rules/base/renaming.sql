-- Renaming, which delays nobody. History holds names, and may be long. So it is rewritten first, while no lock is held
-- that a claim or a report needs. Then writes are held back for the moment that the rest takes.

-- The columns that hold a name and have no foreign key to carry a renaming.
--   scope   which rows t hold this kind of name. $5 is a feature's project
--   recent  the rows that are left for the last step: those of the cards $3, and events after the cursor $4
CREATE OR REPLACE FUNCTION name_columns() RETURNS TABLE (kind text, source regclass, name text, scope text, recent text)
LANGUAGE sql STABLE AS $$
    SELECT kind, source::regclass, name, scope, recent FROM (VALUES
        ('member',  'cards',         'assignee',     'true',                  't.id = ANY ($3)'),
        ('member',  'cards',         'created_by',   'true',                  't.id = ANY ($3)'),
        ('member',  'card_runs',     'agent',        'true',                  't.card_id = ANY ($3)'),
        ('member',  'card_runs',     'claimed_by',   'true',                  't.card_id = ANY ($3)'),
        ('member',  'card_comments', 'author',       'true',                  't.card_id = ANY ($3)'),
        ('member',  'org_messages',  'author',       'true',                  NULL),
        ('member',  'card_events',   'actor',        'true',                  '(t.cursor > $4 OR t.cursor IS NULL)'),
        ('team',    'card_events',   'team_slug',    't.board_gone',          '(t.cursor > $4 OR t.cursor IS NULL)'),
        -- A card in a named column follows that column's own foreign key.
        ('board',   'cards',         'board_slug',   't.column_name IS NULL', 't.id = ANY ($3)'),
        ('board',   'card_events',   'board_slug',   'NOT t.board_gone',      '(t.cursor > $4 OR t.cursor IS NULL)'),
        ('project', 'cards',         'project_slug', 'true',                  't.id = ANY ($3)'),
        ('feature', 'cards',         'feature_slug', 't.project_slug = $5',   't.id = ANY ($3)')
    ) c (kind, source, name, scope, recent)
$$;

-- Every write to a card, or to what hangs off it, leaves an event. A plan made without the cursor would read them all.
CREATE OR REPLACE FUNCTION cards_changed_after(head bigint) RETURNS text[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT e.card_id FROM card_events e WHERE (e.cursor > head OR e.cursor IS NULL) AND e.card_id IS NOT NULL);
END $$;

-- The cards that a claim or a report may need soon: those lately changed and, of those that bear this name, the ones
-- under way, the ones that wait for any card under way, and the first in line. All writes wait while these are rewritten.
CREATE OR REPLACE FUNCTION cards_in_use(name text, head bigint) RETURNS text[]
LANGUAGE sql STABLE AS $$
    WITH live AS (SELECT r.card_id, r.agent, r.claimed_by FROM card_runs r WHERE r.finished_at IS NULL),
    bearers AS (
        SELECT c.id, c.status, row_number() OVER (PARTITION BY c.status, c.assignee ORDER BY c.priority, c.position) AS place
        FROM cards c
        WHERE c.status NOT IN ('done', 'archived') AND name IN (c.assignee, c.created_by, c.board_slug, c.project_slug, c.feature_slug))
    SELECT cards_changed_after(greatest(head - 1000, 0)) || ARRAY(
        SELECT l.card_id FROM live l WHERE name IN (l.agent, l.claimed_by)
        UNION SELECT b.id FROM bearers b
            WHERE b.id IN (SELECT l.card_id FROM live l UNION SELECT d.card_id FROM live l JOIN card_deps d ON d.depends_on = l.card_id)
        UNION (SELECT b.id FROM bearers b WHERE b.status = 'ready' ORDER BY b.place LIMIT 2000)
        UNION (SELECT b.id FROM bearers b WHERE b.status <> 'ready' ORDER BY b.place LIMIT 1000))
$$;

-- Rewrites a name in name_columns(), and leaves the write gate closed. The caller then renames the thing itself.
CREATE OR REPLACE FUNCTION carry_rename(what text, was text, becomes text, project text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql VOLATILE SET jit = off AS $$
DECLARE
    head bigint;
    in_use text[];
    col record;
BEGIN
    IF was = becomes THEN
        RETURN;
    END IF;
    PERFORM take_bulk_lock();
    head := (SELECT greatest(max(e.cursor), 0) FROM card_events e);
    in_use := cards_in_use(was, head);
    FOR col IN SELECT * FROM name_columns() c WHERE c.kind = what LOOP
        EXECUTE format('UPDATE %s t SET %I = $2 WHERE t.%2$I = $1 AND %s AND (%s) IS NOT TRUE',
            col.source, col.name, col.scope, coalesce(col.recent, 'false'))
        USING was, becomes, in_use || cards_changed_after(head), head, project;
    END LOOP;

    PERFORM close_write_gate();
    in_use := in_use || cards_changed_after(head);
    -- The concatenation keeps the planner off an index of the name, which is full of the rows just rewritten.
    FOR col IN SELECT * FROM name_columns() c WHERE c.kind = what LOOP
        EXECUTE format($q$UPDATE %s t SET %I = $2 WHERE t.%2$I || '' = $1 AND %s AND %s$q$,
            col.source, col.name, col.scope, coalesce(col.recent, 'true'))
        USING was, becomes, in_use, head, project;
    END LOOP;
END $$;

-- Renames a thing in its own table, whose foreign keys do the rest, and returns whether it did. That the name is free
-- is checked again at the end, since the history may take long.
CREATE OR REPLACE FUNCTION rename_thing(what text, source regclass, key text, id bigint, was text, becomes text, project text DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    taken boolean;
    still text;
BEGIN
    IF was = becomes THEN
        RETURN false;
    END IF;
    EXECUTE format('SELECT EXISTS (SELECT FROM %s t WHERE t.%I = $1 AND %s)', source, key,
        CASE WHEN project IS NULL THEN 'true' ELSE 't.project_slug = $2' END) INTO taken USING becomes, project;
    PERFORM require_unused(what, becomes, taken);
    PERFORM carry_rename(what, was, becomes, project);
    EXECUTE format('UPDATE %s t SET %I = $1 WHERE t.id = $2 AND t.%2$I = $3 RETURNING t.%2$I', source, key) INTO still USING becomes, id, was;
    PERFORM refuse('CONFLICT', format('the %s %s was renamed or deleted just now; look again', what, quoted(was))) WHERE still IS NULL;
    RETURN true;
EXCEPTION WHEN unique_violation THEN
    PERFORM require_unused(what, becomes, true);
END $$;
