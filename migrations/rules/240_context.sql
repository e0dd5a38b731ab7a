-- The context: one bounded Markdown brief for a card's next run.

CREATE OR REPLACE FUNCTION section(heading text, content text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(E'\n\n## ' || heading || E'\n\n' || nullif(content, ''), '')
$$;

-- Someone's words, cut to size and set off so that they cannot pass for a part of the brief.
CREATE OR REPLACE FUNCTION blockquote(words text, max int) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT E'\n> ' || regexp_replace(clip(words, max), '\r\n?|\n', E'\n> ', 'g')
$$;

CREATE OR REPLACE FUNCTION left_out(total bigint, shown bigint, what text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN total > shown THEN format('[… %s %s left out …]', total - shown, what) END
$$;

CREATE OR REPLACE FUNCTION contract_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.contract = '{}' THEN
        RETURN '';
    END IF;
    RETURN section('Objective', clip(c.contract ->> 'objective', 4000))
        || section('Returns', clip((SELECT string_agg('- ' || t, E'\n') FROM jsonb_array_elements_text(c.contract -> 'returns') t), 3000))
        || section('Scope', clip((SELECT string_agg('- ' || t, E'\n') FROM jsonb_array_elements_text(c.contract -> 'scope') t), 3000))
        || section('Verification', clip(c.contract ->> 'verification', 3000));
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
        WHERE sees(who.role, who.team_slug, b.team_slug) AND (a.name IS NULL OR sees(a.role, a.team_slug, b.team_slug)));
    RETURN (
        WITH visible AS (
            SELECT u.*, row_number() OVER (ORDER BY u.position) AS place
            FROM card_deps d JOIN cards u ON u.id = d.depends_on WHERE d.card_id = c.id AND among(u.board_slug, seen))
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

CREATE OR REPLACE FUNCTION attempts_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(r.total), count(*), 'earlier attempts'), string_agg(concat(
            format('### Run %s by %s: %s, %s', r.id, r.agent, r.outcome, utc(r.finished_at)),
            blockquote(concat_ws(E'\n', r.summary, r.error), 1500),
            E'\n\nMetadata: ' || clip(r.metadata::text, 1000)), E'\n\n' ORDER BY r.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total FROM card_runs s
            WHERE s.card_id = c.id AND s.finished_at IS NOT NULL AND s.trouble IS NULL
            ORDER BY s.id DESC LIMIT 5) r);
END $$;

-- What reviewers asked for, and what people said as they let the card go.
CREATE OR REPLACE FUNCTION notes_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(e.total), count(*), 'earlier notes'), string_agg(concat(
            format('%s, %s (%s):', e.actor, CASE e.kind WHEN 'redo' THEN 'asking for changes' ELSE 'moving the card' END, utc(e.at)),
            blockquote(e.payload ->> 'note', CASE e.kind WHEN 'redo' THEN 4000 ELSE 1500 END)), E'\n\n' ORDER BY e.id))
        FROM (
            SELECT s.*, count(*) OVER () AS total FROM card_events s
            WHERE s.card_id = c.id AND s.kind IN ('redo', 'moved') AND s.actor IS NOT NULL AND s.payload ? 'note'
            ORDER BY s.id DESC LIMIT 3) e);
END $$;

CREATE OR REPLACE FUNCTION comments_brief(c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT concat_ws(E'\n\n', left_out(max(m.total), count(*), 'earlier comments'),
            string_agg(format('%s (%s):%s', m.author, utc(m.created_at), blockquote(m.body, 1200)), E'\n\n' ORDER BY m.id))
        FROM (SELECT s.*, count(*) OVER () AS total FROM card_comments s WHERE s.card_id = c.id ORDER BY s.id DESC LIMIT 10) m);
END $$;

CREATE OR REPLACE FUNCTION one_line(title text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT regexp_replace(clip(title, 200), '[\r\n]+', ' ', 'g')
$$;

-- Every claim builds one, and most of its parts are empty: a look at an index is far cheaper than an empty part.
CREATE OR REPLACE FUNCTION context_of(c cards, who caller) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format(E'# %s: %s\n\n', c.id, one_line(c.title))
        || concat_ws(E'\n', '- Board: ' || c.board_slug, '- Assignee: ' || c.assignee, '- Given by: ' || c.created_by,
            '- Kind: ' || c.kind, '- Priority: ' || c.priority, '- Project: ' || c.project_slug,
            '- Feature: ' || c.feature_slug, '- Work: ' || c.work_type, '- Repo: ' || one_line(c.repo),
            '- Round: ' || nullif(c.rounds, 0) + 1, CASE WHEN c.ship_now THEN '- Ship now: yes' END, process_brief(c))
        || coalesce(E'\n\n' || clip(c.body, 20000), '')
        || contract_brief(c)
        || section('Budget left', (
            SELECT string_agg(format('- %s of %s %s', floor(greatest(l.allowed - l.used, 0)), l.allowed, l.unit), E'\n')
            FROM budget_lines(c.id, c.budget_after, c.contract -> 'budget') l))
        || section(CASE c.kind WHEN 'review' THEN 'The work to review' ELSE 'Dependencies' END, dependencies_brief(c, who))
        || section('Work report',
            CASE WHEN EXISTS (SELECT FROM card_report_entries s WHERE s.card_id = c.id) THEN report_brief(c) END)
        || section('Attachments',
            CASE WHEN EXISTS (SELECT FROM card_attachments s WHERE s.card_id = c.id) THEN attachments_brief(c) END)
        || section('Earlier attempts',
            CASE WHEN EXISTS (SELECT FROM card_runs s WHERE s.card_id = c.id AND s.finished_at IS NOT NULL) THEN attempts_brief(c) END)
        || section('Notes',
            CASE WHEN EXISTS (SELECT FROM card_events s WHERE s.card_id = c.id AND s.payload ? 'note') THEN notes_brief(c) END)
        || section('Questions and answers',
            CASE WHEN EXISTS (SELECT FROM card_attention s WHERE s.card_id = c.id) THEN attention_brief(c) END)
        || section('Recent comments',
            CASE WHEN EXISTS (SELECT FROM card_comments s WHERE s.card_id = c.id) THEN comments_brief(c) END)
        || E'\n';
END $$;

CREATE OR REPLACE FUNCTION public.board_card_context(card text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
BEGIN
    RETURN context_of(find_card(who, card), who);
END $$;
