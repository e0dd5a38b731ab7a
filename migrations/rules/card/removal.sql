-- Removing things for good: the one exception to an append-only history. Events keep their place in the feed, and
-- who did what when, but lose their words.

-- A payload with only its numbers, flags, statuses and members' names. A key that is not named here loses its text.
CREATE OR REPLACE FUNCTION without_text(payload jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(jsonb_object_agg(p.key, p.value), '{}') || '{"erased": true}' FROM jsonb_each(payload) p
    WHERE jsonb_typeof(p.value) IN ('number', 'boolean')
        OR p.key IN ('from', 'to', 'outcome', 'block_kind', 'assignee', 'previous', 'agent', 'member', 'fields', 'sections')
$$;

-- Erases the stored answers that name any of these cards. Their keys stay, so a repeat is refused and not done again.
CREATE OR REPLACE FUNCTION erase_answers(ids text[]) RETURNS void
LANGUAGE sql VOLATILE AS $$
    UPDATE idempotency i SET answer = '{"erased": true}', about = NULL WHERE i.about = ANY (ids);
    UPDATE idempotency i SET answer = '{"erased": true}', about = NULL
    WHERE i.about = '*' AND EXISTS (
        SELECT FROM regexp_matches(i.answer::text, 't_[0-9a-f]{6,32}', 'g') named WHERE named[1] IN (SELECT unnest(ids)))
$$;

-- Drops the exports that were set aside with any of these cards. A client that is reading one is told to start again.
CREATE OR REPLACE FUNCTION erase_transfers(ids text[]) RETURNS void
LANGUAGE sql VOLATILE AS $$
    DELETE FROM transfer_parts p WHERE p.transfer IN (
        SELECT s.transfer FROM transfer_parts s, regexp_matches(s.text, 't_[0-9a-f]{6,32}', 'g') named
        WHERE named[1] IN (SELECT unnest(ids)))
$$;

-- A review card that the board made has its subject's title, and so has a review of that.
CREATE OR REPLACE FUNCTION erase_review_titles(subjects text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    FOR c IN
        UPDATE cards s SET title = 'Review: [erased]', version = s.version + 1, updated_at = now()
        WHERE s.id IN (SELECT d.card_id FROM card_deps d WHERE d.depends_on = ANY (subjects) AND d.card_id <> ALL (subjects))
            AND s.kind = 'review' AND starts_with(s.title, 'Review: ')
        RETURNING *
    LOOP
        UPDATE card_events e SET payload = without_text(e.payload) WHERE e.card_id = c.id AND e.payload ? 'title';
        UPDATE org_messages m SET body = '[erased]' WHERE m.card_id = c.id AND strpos(m.body, c.id || ': Review: ') > 0;
        PERFORM erase_answers(ARRAY[c.id]);
        PERFORM emit(c.board_slug, c.id, 'updated', NULL, '{"fields": ["title"]}');
        PERFORM erase_review_titles(ARRAY[c.id]);
    END LOOP;
END $$;

-- What was written on a review is about its subject, and quotes it.
CREATE OR REPLACE FUNCTION erase_reviews_of(subjects text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    ids text[] := ARRAY(
        SELECT s.id FROM card_deps d JOIN cards s ON s.id = d.card_id
        WHERE d.depends_on = ANY (subjects) AND s.id <> ALL (subjects) AND s.kind = 'review');
    runs bigint[] := ARRAY(SELECT r.id FROM card_runs r WHERE r.card_id = ANY (ids));
BEGIN
    UPDATE cards s SET result = CASE WHEN s.result IS NOT NULL THEN '[erased]' END,
        block_reason = CASE WHEN s.block_reason IS NOT NULL THEN '[erased]' END
    WHERE s.id = ANY (ids);
    UPDATE card_runs r SET summary = NULL, error = NULL, metadata = NULL WHERE r.id = ANY (runs);
    DELETE FROM card_logs l WHERE l.run_id = ANY (runs);
    DELETE FROM card_steps l WHERE l.run_id = ANY (runs);
    UPDATE card_comments m SET body = '[erased]' WHERE m.card_id = ANY (ids);
    UPDATE card_attention a SET reason = '[erased]', resolution = CASE WHEN a.resolution IS NOT NULL THEN '[erased]' END
    WHERE a.card_id = ANY (ids);
    DELETE FROM card_report_entries e WHERE e.card_id = ANY (ids);
    DELETE FROM card_undos u WHERE u.card_id = ANY (ids);
    UPDATE card_events e SET payload = without_text(e.payload) WHERE e.card_id = ANY (ids);
    UPDATE org_messages m SET body = '[erased]' WHERE m.card_id = ANY (ids);
    PERFORM erase_answers(ids) WHERE ids <> '{}';
END $$;

-- A reviewer's notes were copied to its subject in the transaction, and so at the instant, that closed its run.
CREATE OR REPLACE FUNCTION erase_review_notes(reviews text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    redo record;
BEGIN
    FOR redo IN
        SELECT d.depends_on AS subject, r.finished_at AS at FROM card_runs r JOIN card_deps d ON d.card_id = r.card_id
        WHERE r.card_id = ANY (reviews) AND r.report_hash = 'redo' AND d.depends_on <> ALL (reviews)
    LOOP
        UPDATE card_events e SET payload = without_text(e.payload) WHERE e.card_id = redo.subject AND e.at = redo.at;
        UPDATE org_messages m SET body = '[erased]' WHERE m.card_id = redo.subject AND m.created_at = redo.at;
        UPDATE cards s SET block_reason = '[erased]' WHERE s.id = redo.subject AND s.status = 'blocked' AND s.status_at = redo.at;
        DELETE FROM card_undos u WHERE u.card_id = redo.subject;
        PERFORM erase_answers(ARRAY[redo.subject]);
    END LOOP;
END $$;

-- Deletes locked cards with all that hangs off them, and the copies that the board made of their text. What
-- their runs cost is kept.
CREATE OR REPLACE FUNCTION erase_cards(ids text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM erase_review_titles(ids);
    PERFORM erase_reviews_of(ids);
    PERFORM erase_review_notes(ids);
    PERFORM erase_answers(ids);
    PERFORM erase_transfers(ids);
    UPDATE card_events e SET payload = without_text(e.payload) WHERE e.card_id = ANY (ids);
    UPDATE org_messages m SET body = '[erased]' WHERE m.card_id = ANY (ids);
    UPDATE verifications v SET evidence = NULL WHERE v.card_id = ANY (ids);
    PERFORM keep_spending(ids);
    DELETE FROM cards c WHERE c.id = ANY (ids);
END $$;

-- The other cards, neither done nor archived, that still wait for any of these.
CREATE OR REPLACE FUNCTION waiting_for(ids text[]) RETURNS SETOF cards
LANGUAGE sql STABLE AS $$
    SELECT * FROM cards c
    WHERE c.id IN (SELECT d.card_id FROM card_deps d WHERE d.depends_on = ANY (ids) AND d.card_id <> ALL (ids))
        AND c.status NOT IN ('done', 'archived') AND EXISTS (SELECT FROM open_dependencies(c.id, c.kind) u WHERE u.id = ANY (ids))
$$;

CREATE OR REPLACE FUNCTION require_none_waiting(who caller, ids text[], what text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', format('unfinished cards still wait for %s: %s; unlink or archive them first', what,
        listed(array_agg(CASE WHEN in_list(w.board_slug, boards_seen(who.role, who.team_slug)) THEN w.id ELSE '(hidden)' END))))
    FROM waiting_for(ids) w HAVING count(*) > 0
$$;

-- Returns the card's whole id.
CREATE OR REPLACE FUNCTION card_purge(who caller, card text) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    PERFORM require_owner(who, 'purge a card');
    c := lock_card_to_move(find_card(who, card));
    IF c.status <> 'archived' THEN
        PERFORM refuse('CONFLICT', format('%s is %s; archive it before you purge it', c.id, c.status));
    END IF;
    PERFORM require_none_waiting(who, ARRAY[c.id], c.id);
    PERFORM refuse('CONFLICT', format('the pull request of %s, %s, may still be open. `board up` closes it, and then the card can be purged',
        c.id, h.pull_request))
    FROM change_of(c.id) h JOIN repos p ON p.name = h.repo WHERE may_have_open_pull_request(h) AND p.land = 'pull-request';
    INSERT INTO purged_cards
    SELECT (board_of(c)).id, c.id, c.created_at
    UNION SELECT (board_of(c)).id, m.source_id, m.created_at FROM import_marks m WHERE m.card_id = c.id;
    PERFORM erase_cards(ARRAY[c.id]);
    PERFORM emit(c.board_slug, c.id, 'purged', who.name);
    RETURN c.id;
END $$;
SELECT add_write('card_purge', 'Deletes an archived card for good, and erases its text everywhere.');
