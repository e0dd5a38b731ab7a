-- The context: one bounded Markdown brief for a card's next run.

CREATE OR REPLACE FUNCTION contract_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.contract = '{}' THEN
        RETURN '';
    END IF;
    RETURN section('Objective', clip(c.contract ->> 'objective', 4000))
        || section('Returns',
            clip((SELECT string_agg('- ' || t, E'\n') FROM jsonb_array_elements_text(c.contract -> 'returns') t), 3000))
        || section('Scope', clip((SELECT string_agg('- ' || t, E'\n') FROM jsonb_array_elements_text(c.contract -> 'scope') t), 3000))
        || section('Verification', clip(c.contract ->> 'verification', 3000));
END $$;

CREATE OR REPLACE FUNCTION budget_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT string_agg(format('- %s of %s %s', trunc(greatest(l.allowed - l.used, 0), CASE l.unit WHEN 'dollars' THEN 2 ELSE 0 END),
            l.allowed, l.unit), E'\n')
        FROM budget_lines(c.id, c.budget_after, c.contract -> 'budget') l);
END $$;

-- The lines of a run's context that say where the card sits in its team's process.
CREATE OR REPLACE FUNCTION process_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN nullif(concat_ws(E'\n',
        '- Labels: ' || (SELECT string_agg(one_line(l.label), ', ' ORDER BY l.label) FROM card_labels l WHERE l.card_id = c.id),
        (SELECT format('- Part of: %s: %s', p.id, one_line(p.title)) FROM card_relations r JOIN cards p ON p.id = r.other_id
            WHERE r.card_id = c.id AND r.kind = 'parent' AND shares_audience(c.board_slug, p.board_slug))), '');
END $$;

-- The dependencies share 16,000 characters. Those that the reader or the assignee cannot see are only counted.
CREATE OR REPLACE FUNCTION dependencies_brief(c cards, who caller) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    total int := (SELECT count(*) FROM card_deps d WHERE d.card_id = c.id);
    share int;
    seen text[];
BEGIN
    IF total = 0 THEN
        RETURN NULL;
    END IF;
    share := 16000 / least(total, 40);
    seen := ARRAY(
        SELECT b.slug FROM boards b LEFT JOIN org_agents a ON a.name = c.assignee
        WHERE sees_team(who.role, who.team_slug, b.team_slug) AND (a.name IS NULL OR sees_team(a.role, a.team_slug, b.team_slug)));
    RETURN (
        WITH visible AS (
            SELECT u.*, row_number() OVER (ORDER BY u.position) AS place
            FROM card_deps d JOIN cards u ON u.id = d.depends_on WHERE d.card_id = c.id AND in_list(u.board_slug, seen))
        SELECT concat_ws(E'\n\n',
            (SELECT string_agg(concat(format('### %s (%s): %s', v.id, concat_ws(', ', v.status, v.assignee), one_line(v.title)),
                    blockquote(coalesce(v.result, last.summary), share * 3 / 4),
                    E'\n\nMetadata: ' || clip(last.metadata::text, share / 4)), E'\n\n' ORDER BY v.place)
                FROM visible v LEFT JOIN LATERAL (
                    SELECT r.summary, r.metadata FROM card_runs r WHERE r.card_id = v.id AND r.outcome = 'done'
                    ORDER BY r.id DESC LIMIT 1) last ON true
                WHERE v.place <= 40),
            left_out(count(*), 40, 'more dependencies'),
            left_out(total, count(*), 'dependencies on boards that you cannot see'))
        FROM visible);
END $$;

-- Each list shows the 20 items last written, and all items share 12,000 characters.
CREATE OR REPLACE FUNCTION report_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH ranked AS (
            SELECT s.*, count(*) OVER (PARTITION BY s.section) AS total,
                row_number() OVER (PARTITION BY s.section ORDER BY s.updated_at DESC, s.id DESC) AS recency
            FROM card_report_entries s WHERE s.card_id = c.id
        ), shown AS (
            SELECT r.*, CASE WHEN is_list(r.section) THEN 12000 / count(r.item_id) OVER () ELSE 3000 END::int AS share
            FROM ranked r WHERE r.recency <= 20
        ), sections AS (
            SELECT e.section, concat_ws(E'\n\n', '### ' || e.section, left_out(max(e.total), count(*), 'older items'),
                string_agg(concat('Item ' || e.item_id || ', ', e.state || ', ', 'by ', e.author, ':', blockquote(e.text, e.share)),
                    E'\n\n' ORDER BY e.id)) AS brief
            FROM shown e GROUP BY e.section)
        SELECT string_agg(s.brief, E'\n\n' ORDER BY array_position(report_sections(), s.section)) FROM sections s);
END $$;

CREATE OR REPLACE FUNCTION attachments_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(a.total), count(*), 'earlier files'),
            string_agg(format('- %s: %s, %s bytes, from %s', a.id, to_json(a.name), a.size, a.uploaded_by), E'\n' ORDER BY a.id),
            'Fetch one with `board attachment get ID`.')
        FROM (SELECT s.*, count(*) OVER () AS total FROM card_attachments s
            WHERE s.card_id = c.id AND s.change_side IS NULL ORDER BY s.id DESC LIMIT 20) a
        HAVING count(*) > 0);
END $$;

CREATE OR REPLACE FUNCTION attempts_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(r.total), count(*), 'earlier attempts'), string_agg(concat(
            format('### Run %s by %s: %s, %s', r.id, r.agent, r.outcome, utc(r.finished_at)),
            blockquote(concat_ws(E'\n', r.summary, r.error), CASE WHEN r.gated AND r.id = r.latest THEN 8000 ELSE 1500 END),
            E'\n\nMetadata: ' || clip(r.metadata::text, 1000)), E'\n\n' ORDER BY r.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total, max(s.id) OVER () AS latest FROM card_runs s
            WHERE s.card_id = c.id AND s.finished_at IS NOT NULL AND s.trouble IS NULL
            ORDER BY s.id DESC LIMIT 5) r);
END $$;

-- What reviewers asked for, and what people said as they let the card go.
CREATE OR REPLACE FUNCTION notes_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(e.total), count(*), 'earlier notes'), string_agg(concat(
            format('%s, %s (%s):', e.actor, CASE e.kind WHEN 'redo' THEN 'asking for changes' WHEN 'moved' THEN 'moving the card'
                WHEN 'reverted' THEN 'reverting the card' ELSE 'handing the card back' END, utc(e.at)),
            blockquote(e.payload ->> 'note', CASE e.kind WHEN 'moved' THEN 1500 ELSE 4000 END)), E'\n\n' ORDER BY e.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total FROM card_events s
            WHERE s.card_id = c.id AND s.kind IN ('redo', 'moved', 'handed_back', 'reverted')
                AND s.actor IS NOT NULL AND s.payload ? 'note'
                AND NOT EXISTS (
                    SELECT FROM card_events u
                    WHERE u.card_id = c.id AND u.kind = 'undone' AND (u.payload ->> 'written_at')::timestamptz = s.at)
            ORDER BY s.id DESC LIMIT 3) e);
END $$;

-- The ten calls last raised or closed, with their answers. The latest answer is always whole.
CREATE OR REPLACE FUNCTION attention_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(a.total), count(*), 'earlier ones'), string_agg(concat(
            format('%s %s %s (id %s, %s):', a.raiser, CASE WHEN a.is_question THEN 'asked' ELSE 'called on' END,
                coalesce(a.member, 'a person'), a.id, utc(a.created_at)),
            blockquote(concat(a.reason, E'\nOptions: ' || nullif(array_to_string(a.options, ' | '), '')), 600), E'\n\n',
            CASE WHEN a.cleared_at IS NULL THEN 'Still open.'
                WHEN a.resolution IS NULL THEN 'The answer was deleted.'
                ELSE format('%s %s (%s):%s', a.clearer, CASE WHEN a.comment_id IS NULL THEN 'cleared it' ELSE 'answered' END,
                    utc(a.cleared_at), blockquote(a.resolution, CASE a.recency WHEN 1 THEN 4000 ELSE 1000 END)) END),
            E'\n\n' ORDER BY a.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total, row_number() OVER (ORDER BY s.cleared_at DESC NULLS LAST, s.id DESC) AS recency,
                CASE WHEN s.raised_by_board THEN 'The board' ELSE s.raised_by END AS raiser, coalesce(clearer_of(s), 'The board') AS clearer
            FROM card_attention s WHERE s.card_id = c.id ORDER BY coalesce(s.cleared_at, s.created_at) DESC, s.id DESC LIMIT 10) a);
END $$;

CREATE OR REPLACE FUNCTION comments_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(m.total), count(*), 'earlier comments'),
            string_agg(format('%s (%s):%s', m.author, utc(m.created_at), blockquote(m.body, 1200)), E'\n\n' ORDER BY m.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total FROM card_comments s WHERE s.card_id = c.id AND s.file IS NULL
            ORDER BY s.id DESC LIMIT 10) m);
END $$;

CREATE OR REPLACE FUNCTION first_failed(checks jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_path_query_first(checks, '$[*] ? (@.passed == false)')
$$;

CREATE OR REPLACE FUNCTION fails_on_base(checks jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(first_failed(checks) -> 'fails_on_base' = 'true', false)
$$;

-- The first of some checks that failed, with the end of its output. Null if all passed.
CREATE OR REPLACE FUNCTION failed_check(checks jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format(E'The check "%s" failed.%s Its output ends:\n%s', k ->> 'name',
        CASE WHEN fails_on_base(checks)
            THEN ' The base fails it too. Mend it only if that is part of this card; otherwise hand in the work as it is.' END,
        right(k ->> 'output', 5000))
    FROM first_failed(checks) k WHERE k IS NOT NULL
$$;

-- What the card has changed so far, and what stands against it. A review card gets its subject's, with the patch.
CREATE OR REPLACE FUNCTION change_brief(c cards, who caller) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    subject cards := CASE c.kind WHEN 'review' THEN subject_of(c) ELSE c END;
    h card_changes := change_of(subject.id);
BEGIN
    IF h.card_id IS NULL OR NOT shares_audience(c.board_slug, subject.board_slug) THEN
        RETURN NULL;
    END IF;
    RETURN concat_ws(E'\n\n',
        format('The branch board/%s, at %s, changes %s files since %s.', h.card_id, h.head, h.file_count, h.base),
        'It came back because:' || blockquote(CASE WHEN h.state = 'returned' THEN h.note END, 6000),
        -- No run of the worker's tells of checks that its lane ran by itself.
        (SELECT 'It was checked again since the last run:' || blockquote(concat_ws(E'\n', h.note, failed_check(h.checks)), 6000)
            WHERE h.state = 'failed' AND failed_check(h.checks) IS DISTINCT FROM (last_submission(h.card_id)).error),
        'Its lane says:' || blockquote(CASE WHEN h.state = 'review' THEN h.note END, 2000),
        (SELECT 'Comments on its lines:' || string_agg(format(E'\n\n%s%s%s, by %s%s:%s', to_json(m.file), ', line ' || m.line,
                CASE WHEN m.removed_line THEN ' of the old file' END, m.author,
                CASE WHEN m.head <> h.head THEN ', on the earlier commit ' || left(m.head, 12) END, blockquote(m.body, 1200)), ''
                    ORDER BY m.id)
            FROM (SELECT * FROM card_comments s WHERE s.card_id = h.card_id AND s.file IS NOT NULL ORDER BY s.id DESC LIMIT 50) m),
        (SELECT 'The diff:' || blockquote(d.patch, 30000) FROM card_patches d WHERE d.card_id = h.card_id AND c.kind = 'review'));
END $$;

-- Every claim builds one, and most cards have few of its parts. So one statement looks for them all, which is far
-- cheaper than building the empty ones.
CREATE OR REPLACE FUNCTION context_of(c cards, who caller) RETURNS text
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    parts text[] := ARRAY(
        SELECT 'process' FROM card_labels s WHERE s.card_id = c.id
        UNION ALL SELECT 'process' FROM card_relations s WHERE s.card_id = c.id
        UNION ALL SELECT 'dependencies' FROM card_deps s WHERE s.card_id = c.id
        UNION ALL SELECT 'report' FROM card_report_entries s WHERE s.card_id = c.id
        UNION ALL SELECT 'attachments' FROM card_attachments s WHERE s.card_id = c.id
        UNION ALL SELECT 'attempts' FROM card_runs s WHERE s.card_id = c.id AND s.finished_at IS NOT NULL
        UNION ALL (SELECT 'notes' FROM card_events s WHERE s.card_id = c.id AND s.payload ? 'note' LIMIT 1)
        UNION ALL SELECT 'attention' FROM card_attention s WHERE s.card_id = c.id
        UNION ALL (SELECT 'comments' FROM card_comments s WHERE s.card_id = c.id LIMIT 1));
    brief text;
BEGIN
    brief := format(E'# %s: %s\n\n', c.id, one_line(c.title)) || concat_ws(E'\n',
        '- Board: ' || c.board_slug, '- Assignee: ' || c.assignee, '- Given by: ' || c.created_by,
        '- Kind: ' || c.kind, '- Priority: ' || c.priority::text, '- Project: ' || c.project_slug,
        '- Feature: ' || c.feature_slug, '- Work: ' || c.work_type, '- Repo: ' || one_line(c.repo),
        '- Round: ' || (nullif(c.rounds, 0) + 1)::text, CASE WHEN c.ship_now THEN '- Ship now: yes' END,
        CASE WHEN 'process' = ANY (parts) THEN process_brief(c) END);
    IF c.body IS NOT NULL THEN
        brief := brief || E'\n\n' || clip(c.body, 20000);
    END IF;
    brief := brief || contract_brief(c) || section('Budget left', budget_brief(c));
    IF c.goal IS NOT NULL THEN
        brief := brief || goal_brief(c);
    END IF;
    IF parts <> '{}' OR c.repo IS NOT NULL OR c.kind = 'review' THEN
        brief := brief
            || section(CASE c.kind WHEN 'review' THEN 'The work to review' ELSE 'Dependencies' END,
                CASE WHEN 'dependencies' = ANY (parts) THEN dependencies_brief(c, who) END)
            || section('The change', CASE WHEN c.repo IS NOT NULL OR c.kind = 'review' THEN change_brief(c, who) END)
            || section('Taken over', CASE WHEN c.any_agent THEN handover_brief(c) END)
            || section('Work report', CASE WHEN 'report' = ANY (parts) THEN report_brief(c) END)
            || section('Attachments', CASE WHEN 'attachments' = ANY (parts) THEN attachments_brief(c) END)
            || section('Earlier attempts', CASE WHEN 'attempts' = ANY (parts) THEN attempts_brief(c) END)
            || section('Notes', CASE WHEN 'notes' = ANY (parts) THEN notes_brief(c) END)
            || section('Questions and answers', CASE WHEN 'attention' = ANY (parts) THEN attention_brief(c) END)
            || section('Recent comments', CASE WHEN 'comments' = ANY (parts) THEN comments_brief(c) END);
    END IF;
    RETURN brief || E'\n';
END $$;

CREATE OR REPLACE FUNCTION public.board_card_context(card text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
BEGIN
    RETURN context_of(find_card(who, card), who);
END $$;
COMMENT ON FUNCTION public.board_card_context IS 'The Markdown brief for a card''s next run.';
