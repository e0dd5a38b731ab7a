-- An import, from the file's parts to its report, in one transaction.

-- Works out what an older export, or another system's file, does not say: a block's cause and a chain's name.
CREATE OR REPLACE FUNCTION import_fill_missing_fields() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE card_attention a SET blocking = true FROM cards c
    WHERE c.id = a.card_id AND c.status = 'blocked' AND c.block_cause IS NULL
        AND c.block_kind = 'missing-input' AND a.cleared_at IS NULL AND a.blocked_at = c.status_at;
    UPDATE cards c SET block_cause = CASE
        WHEN EXISTS (SELECT FROM blocking_questions(c)) THEN 'question'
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
    UPDATE cards c SET chain = chain_named_for(c.chain_root) WHERE c.chain_root IS NOT NULL AND c.chain IS NULL;
    PERFORM hide_chain_roots(cards_with_hidden_roots(NULL, NULL));
END $$;

-- Writes every type in turn, and returns how many rows of each. With whole, the file replaces the little that a new
-- database has; otherwise the roster, the boards and the tracker only gain what they lack.
CREATE OR REPLACE FUNCTION import_write(who caller, whole boolean, converted boolean, zone text) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    t record_type;
    of_card boolean;
    replaced text[];
    written bigint;
    counts jsonb := '[]';
BEGIN
    DELETE FROM incoming i WHERE i.type = 'wakeup' AND NOT whole;
    PERFORM import_redirect(to_cards => true);
    PERFORM import_fit_roster(who);
    replaced := import_fit_boards(whole, converted);
    PERFORM import_number(s) FROM record_types() s WHERE s.natural_key IS NOT NULL;
    ANALYZE serials;
    PERFORM import_redirect(to_cards => false);

    FOR t IN SELECT * FROM record_types() LOOP
        of_card := t.card_column IS NOT NULL;
        -- History only grows. What else hangs off a card is as the file has it.
        IF of_card AND t.natural_key IS NULL AND t.name NOT IN ('card', 'dependency') OR t.name = 'report_entry' THEN
            EXECUTE format($q$DELETE FROM %s r USING arrivals a
                WHERE r.%I = a.id AND a.action = 'updated'$q$, t.source, t.card_column);
        ELSIF t.name = 'column' THEN
            DELETE FROM board_columns k WHERE k.board_slug = ANY (replaced);
        END IF;
        written := CASE t.name WHEN 'dependency' THEN import_link(who)
            ELSE import_load(t, whole OR of_card AND t.name <> 'event' OR t.name = 'log') END;
        IF written > 0 THEN
            counts := counts || jsonb_build_object('type', t.name, 'count', written);
        END IF;
    END LOOP;

    INSERT INTO import_marks
    SELECT a.id, a.source_id, a.created_at, a.updated_at, a.rank, a.digest, (
        SELECT coalesce(max(e.id), 0) FROM card_events e), import_write.zone
    FROM arrivals a WHERE a.action IN ('created', 'updated')
    ON CONFLICT (card_id) DO UPDATE SET updated_at = greatest(import_marks.updated_at, excluded.updated_at),
        rank = excluded.rank, digest = excluded.digest, last_event = excluded.last_event,
        zone = coalesce(excluded.zone, import_marks.zone);
    ANALYZE import_marks;
    RETURN counts;
END $$;

-- What a person would miss of a card if an import overwrote it, under the names that the report uses.
CREATE OR REPLACE FUNCTION import_outline(card text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'title', c.title, 'status', c.status, 'priority', c.priority, 'assignee', c.assignee, 'column', c.column_name,
        'body', md5(c.body), 'result', md5(c.result), 'contract', c.contract, 'model', c.model, 'scheduled time', c.scheduled_for,
        'labels', ARRAY(SELECT l.label FROM card_labels l WHERE l.card_id = c.id ORDER BY 1),
        'dependencies', ARRAY(SELECT d.depends_on FROM card_deps d WHERE d.card_id = c.id ORDER BY 1),
        'parent', ARRAY(SELECT r.other_id FROM card_relations r WHERE r.card_id = c.id AND r.kind = 'parent'))
    FROM cards c WHERE c.id = card
$$;

-- Says of each card that was updated what was overwritten.
CREATE OR REPLACE FUNCTION import_note_updates() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO import_notes (card, kind, text)
    SELECT a.card, 'updated', format('%s changes in %s', quoted(a.was ->> 'title'), coalesce((
        SELECT string_agg(f.key || CASE WHEN f.key IN ('title', 'status', 'priority', 'assignee')
            THEN format(' (to %s)',
                CASE f.key WHEN 'title' THEN quoted(f.value #>> '{}') ELSE coalesce(f.value #>> '{}', 'nobody') END)
            ELSE '' END, ', ' ORDER BY f.key)
        FROM jsonb_each(import_outline(a.id)) f WHERE f.value <> a.was -> f.key), 'its history or other details'))
    FROM arrivals a WHERE a.action = 'updated';
END $$;

CREATE OR REPLACE FUNCTION import_report(counts jsonb, paused text[]) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'created', count(*) FILTER (WHERE a.action = 'created'), 'updated', count(*) FILTER (WHERE a.action = 'updated'),
            'unchanged', count(*) FILTER (WHERE a.action = 'unchanged'), 'kept', count(*) FILTER (WHERE a.action = 'kept'),
            'written', counts, 'pausedBoards', paused,
            'notes', (
                SELECT coalesce(jsonb_agg(jsonb_build_object('cardId', s.id, 'sourceId', s.source_id, 'kind', n.kind, 'text', n.text)
                    ORDER BY s.place, n.place), '[]')
                FROM import_notes n LEFT JOIN arrivals s ON s.card = n.card))
        FROM arrivals a);
END $$;

CREATE OR REPLACE FUNCTION import_file(who caller, transfer text, parts int, board text, repo text, same_project boolean) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    header jsonb;
    source text;
    zone text;
    converted boolean;
    whole boolean;
    counts jsonb;
    touched text[];
    report jsonb;
BEGIN
    PERFORM import_begin();
    PERFORM import_stage(transfer, parts);
    header := import_check_file();
    source := coalesce(header ->> 'source', '');
    converted := source <> '';
    -- In a new database no bot has a token, so nothing can start, and an export is put back exactly as it was.
    whole := NOT converted AND NOT EXISTS (SELECT FROM cards) AND NOT EXISTS (SELECT FROM org_agents a WHERE a.name <> who.name);
    IF board IS NOT NULL THEN
        PERFORM import_retarget(checked_slug('board', lower(board)));
    ELSIF NOT whole THEN
        PERFORM import_check_teams();
    END IF;
    PERFORM import_check_values();
    PERFORM import_trace_cards();
    zone := import_settle_zone(header);
    PERFORM import_drop_purged();
    PERFORM import_match_cards();
    PERFORM import_match_links(converted);
    PERFORM import_decide();
    IF source = 'tracker' AND same_project IS NOT TRUE THEN
        PERFORM import_check_project(zone);
    END IF;
    PERFORM import_drop_settled(source = 'tracker');
    UPDATE arrivals a SET was = import_outline(a.id) WHERE a.action = 'updated';
    PERFORM import_carry_over(converted);
    PERFORM import_give_repo(repo, converted);
    counts := import_write(who, whole, converted, zone);
    PERFORM import_fill_missing_fields();

    touched := ARRAY(SELECT DISTINCT a.board FROM arrivals a WHERE a.action IN ('created', 'updated') ORDER BY 1);
    IF converted THEN
        PERFORM import_waive_abandoned();
        PERFORM import_place_columns();
        PERFORM import_keep_order(slug) FROM unnest(touched) slug;
    END IF;
    PERFORM import_settle(source = 'tracker');
    PERFORM settle_goals(ARRAY(SELECT c.goal FROM arrivals a JOIN cards c ON c.id = a.id WHERE c.goal IS NOT NULL)) WHERE NOT whole;
    PERFORM import_note_updates();
    INSERT INTO import_notes (kind, text)
    SELECT DISTINCT 'unseen',
        format('%s has cards on the board %s, and sees them only once it joins the team %s', m.name, b.slug, b.team_slug)
    FROM arrivals a JOIN cards c ON c.id = a.id JOIN boards b ON b.slug = c.board_slug JOIN org_agents m ON m.name = c.assignee
    WHERE a.action = 'created' AND c.status NOT IN ('done', 'archived') AND NOT sees_team(m.role, m.team_slug, b.team_slug);
    UPDATE boards b SET paused = true WHERE b.slug = ANY (touched) AND NOT whole;
    PERFORM emit(a.board, NULL, 'board_imported', who.name, jsonb_build_object('cards', count(*), 'paused', NOT whole))
    FROM arrivals a WHERE a.action IN ('created', 'updated') GROUP BY a.board;

    report := import_report(counts, ARRAY(SELECT b.slug FROM boards b WHERE b.paused AND b.slug = ANY (touched) ORDER BY 1));
    PERFORM import_end();
    RETURN report;
END $$;

CREATE OR REPLACE FUNCTION import_commit(
    who caller, transfer text, parts int, board text DEFAULT NULL, dry_run boolean DEFAULT NULL, repo text DEFAULT NULL,
    same_project boolean DEFAULT NULL
) RETURNS jsonb
LANGUAGE plpgsql VOLATILE SET timezone = 'UTC' SET work_mem = '16MB' AS $$
#variable_conflict use_variable
DECLARE
    report jsonb;
BEGIN
    PERFORM require_owner(who, 'import');
    PERFORM take_lock('import');
    BEGIN
        report := import_file(who, transfer, checked_range('parts', coalesce(parts, 0), 1, 1000000), board, checked_repo(repo),
            same_project);
        IF dry_run THEN
            RAISE SQLSTATE 'KD001';
        END IF;
    EXCEPTION WHEN SQLSTATE 'KD001' THEN
        NULL; -- Every write is undone, and the report remains.
    WHEN data_exception THEN
        PERFORM import_begin();
        PERFORM import_stage(transfer, parts);
        PERFORM import_find_bad_value();
        RAISE;
    END;
    DELETE FROM transfer_parts p WHERE p.transfer = transfer;
    RETURN report || jsonb_build_object('dryRun', coalesce(dry_run, false));
END $$;
SELECT add_write('import_commit', 'Imports the parts that were sent, all or nothing.');

-- Stores one part of a file. Parts count from 0, may end anywhere, and may be sent twice.
CREATE OR REPLACE FUNCTION public.board_import_append(transfer text, part int, text text) RETURNS boolean
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
BEGIN
    PERFORM owner_writer('import');
    INSERT INTO transfer_parts
    VALUES (required_text('transfer', transfer, 200), checked_range('part', coalesce(part, -1), 0, 1000000), coalesce(text, ''))
    ON CONFLICT ON CONSTRAINT transfer_parts_pkey DO UPDATE SET text = excluded.text;
    RETURN true;
END $$;
COMMENT ON FUNCTION public.board_import_append IS 'Sends one part of a file in the export format.';
