-- Undoing a write that save_undo recorded, and withdrawing an approval. An undo is no move, so no flow bars it.

-- Refuses if something that the card's earlier state names has gone since, or no longer fits.
CREATE OR REPLACE FUNCTION require_restorable(who caller, c cards, u card_undos) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    was cards := jsonb_populate_record(c, u.earlier);
    old_column board_columns := column_of(was);
BEGIN
    PERFORM require_fit(was) WHERE u.earlier ?| '{assignee,needs,repo,work_type}';
    PERFORM checked_card(was, was) WHERE u.earlier ?| '{project_slug,feature_slug}';
    PERFORM find_repo((change_of(c.id)).repo) WHERE u.earlier ? 'change';
    PERFORM find_board(who, board) FROM jsonb_array_elements_text(u.earlier -> 'placements') board;
    PERFORM refuse('CONFLICT', format('the flow %s is gone', was.flow))
    WHERE was.flow <> 'free-roam' AND NOT EXISTS (SELECT FROM board_flows f WHERE f.board_slug = c.board_slug AND f.name = was.flow);
    PERFORM refuse('CONFLICT', format('the label %s is gone', quoted(label)))
    FROM jsonb_array_elements_text(u.earlier -> 'labels') label
    WHERE NOT EXISTS (SELECT FROM board_labels l WHERE l.board_slug = c.board_slug AND l.name = label);
    PERFORM require_no_cycle(who, c.id, (require_found((SELECT s FROM cards s WHERE s.id = d.depends_on), 'that it waited for')).id)
    FROM jsonb_populate_recordset(NULL::card_deps, u.earlier -> 'dependencies') d;
    PERFORM require_found((SELECT s FROM cards s WHERE s.id = r.other_id), 'that it was related to'), require_no_relation_cycle(r)
    FROM jsonb_populate_recordset(NULL::card_relations, u.earlier -> 'relations') r;

    IF u.earlier ?| '{status,column_name}' THEN
        PERFORM refuse('CONFLICT', format('the column %s is gone', quoted(was.column_name)))
        WHERE was.column_name IS NOT NULL AND NOT EXISTS (
            SELECT FROM board_columns k
            WHERE k.board_slug = c.board_slug AND k.name = was.column_name AND k.status = was.status AND NOT k.entry);
        -- A column that was over its limit takes its own cards back, but not if others have come in their place.
        PERFORM refuse('CONFLICT', reason) FROM column_full_reason(old_column, u.write_size - 1) reason
        WHERE reason IS NOT NULL AND cards_in(old_column, 10000) > coalesce(u.column_count, 0);
    END IF;
END $$;

-- Why the caller cannot undo a write to this card, or null if it can.
CREATE OR REPLACE FUNCTION undo_obstacle(who caller, c cards) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    own card_undos := (SELECT u FROM card_undos u WHERE u.card_id = c.id);
    part record;
BEGIN
    IF (own.named AND own.member_id = who.id AND own.written_at > now() - interval '24 hours') IS NOT TRUE THEN
        RETURN 'its last change was not yours, is over a day old, or is of a kind that cannot be taken back';
    ELSIF own.write_size <> (SELECT count(*) FROM card_undos u WHERE u.write_id = own.write_id) THEN
        RETURN 'another card that changed with it has changed again';
    END IF;
    BEGIN
        FOR part IN SELECT u, s FROM card_undos u JOIN cards s ON s.id = u.card_id WHERE u.write_id = own.write_id
            ORDER BY s.id <> c.id LOOP
            IF undo_fingerprint(card_state(part.s), (part.u).earlier) = (part.u).fingerprint THEN
                PERFORM require_restorable(who, part.s, part.u);
            ELSIF NOT EXISTS (SELECT FROM visible_cards(who, ARRAY[(part.s).id])) THEN
                RETURN 'another card that changed with it has changed again';
            ELSIF (change_of((part.s).id)).state = 'landing' THEN
                RETURN 'its change is being landed right now';
            ELSE
                RETURN concat((part.s).id, ' has changed since', ': ' || last_change_in_words((part.s).id, own.written_at));
            END IF;
        END LOOP;
    EXCEPTION WHEN SQLSTATE 'KB000' THEN
        RETURN SQLERRM;
    END;
    RETURN NULL;
END $$;

-- Puts back what hangs off a locked card. A part that the write did not change is not in "earlier", and is left alone.
CREATE OR REPLACE FUNCTION restore_card_parts(who caller, c cards, earlier jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    labels text[] := ARRAY(SELECT jsonb_array_elements_text(earlier -> 'labels'));
    placements text[] := ARRAY(SELECT jsonb_array_elements_text(earlier -> 'placements'));
    relations card_relations[] := ARRAY(SELECT r FROM jsonb_populate_recordset(NULL::card_relations, earlier -> 'relations') r);
    relation card_relations;
BEGIN
    IF earlier ? 'labels' THEN
        PERFORM relabel(who, c, labels, ARRAY(SELECT l.label FROM card_labels l WHERE l.card_id = c.id AND l.label <> ALL (labels)));
    END IF;
    IF earlier ? 'placements' THEN
        PERFORM card_unplace(who, c.id, p.board_slug) FROM card_placements p
        WHERE p.card_id = c.id AND p.board_slug <> ALL (placements);
        PERFORM card_place(who, c.id, board) FROM unnest(placements) board;
    END IF;
    IF earlier ? 'relations' THEN
        FOR relation IN DELETE FROM card_relations r WHERE r.card_id = c.id AND r <> ALL (relations) RETURNING * LOOP
            PERFORM emit_relation(who, relation, 'unrelated');
        END LOOP;
        PERFORM add_relation(who, r) FROM unnest(relations) r;
    END IF;
    IF earlier ? 'dependencies' THEN
        DELETE FROM card_deps d WHERE d.card_id = c.id;
        INSERT INTO card_deps SELECT * FROM jsonb_populate_recordset(NULL::card_deps, earlier -> 'dependencies');
    END IF;
    IF earlier ? 'last_run' THEN
        DELETE FROM card_runs r WHERE r.card_id = c.id AND r.id > coalesce((earlier #>> '{last_run,id}')::bigint, 0);
        UPDATE card_runs r SET finished_at = NULL, outcome = NULL, summary = NULL, error = NULL, report_hash = NULL
        WHERE r.id IN (SELECT s.id FROM runs_since(c.id, earlier -> 'last_run') s);
    END IF;
    UPDATE card_attention a SET blocking = was.blocking, topic = was.topic,
        cleared_at = NULL, cleared_by = NULL, cleared_by_board = false, resolution = NULL
    FROM jsonb_to_recordset(earlier -> 'calls') was (id bigint, blocking boolean, topic text) WHERE a.id = was.id;
    UPDATE card_changes h SET state = was.state, note = was.note, hold = was.hold, hold_reason = was.hold_reason, updated_at = now()
    FROM jsonb_populate_record(NULL::card_changes, earlier -> 'change_row') was WHERE h.card_id = c.id AND earlier ? 'change_row';
END $$;

-- Puts one locked card back as it was. Not through set_statuses: the cards that followed it have their own rows.
CREATE OR REPLACE FUNCTION restore_card(who caller, u card_undos) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := (SELECT s FROM cards s WHERE s.id = u.card_id);
    was cards := jsonb_populate_record(c, u.earlier);
    fields text[] := array_remove(changed_fields(c, was), 'version');
    columns text := (SELECT string_agg(quote_ident(f), ', ') FROM unnest(fields || '{version,updated_at}') f);
BEGIN
    was.version := c.version + 1;
    was.updated_at := now();
    EXECUTE format('UPDATE cards s SET (%1$s) = (SELECT %1$s FROM (SELECT ($1).*) was) WHERE s.id = ($1).id', columns) USING was;
    PERFORM restore_card_parts(who, was, u.earlier);

    DELETE FROM org_wakeups w
    WHERE w.card_id = c.id AND w.reason = 'task' AND (w.agent IS DISTINCT FROM was.assignee OR was.status IN ('done', 'archived'));
    PERFORM wake(was.assignee, 'task', c.id, NULL) WHERE was.status = 'ready' AND fields && '{status,assignee}';
    PERFORM emit(c.board_slug, c.id, 'undone', CASE WHEN u.named THEN who.name END,
        jsonb_build_object('written_at', u.written_at, 'fields', fields)
        || CASE WHEN u.earlier ?| '{status,change}' THEN jsonb_build_object('from', c.status, 'to', was.status) ELSE '{}' END);
END $$;

CREATE OR REPLACE FUNCTION card_undo(who caller, card text, expected_version int DEFAULT NULL, last_write text DEFAULT NULL)
RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := find_card(who, card);
    the_write uuid := (SELECT u.write_id FROM card_undos u WHERE u.card_id = c.id);
    undos card_undos[] := ARRAY(SELECT u FROM card_undos u WHERE u.write_id = the_write ORDER BY u.card_id);
    ids text[] := ARRAY(SELECT u.card_id FROM unnest(undos) u);
    obstacle text;
    subjects cards[];
    goals text[] := ARRAY(SELECT s.goal FROM cards s WHERE s.id = ANY (ids));
    follower text;
BEGIN
    PERFORM require_person(who, 'undo a write');
    PERFORM take_contended_lock('links', '30s')
    WHERE EXISTS (SELECT FROM unnest(undos) u WHERE u.earlier ?| '{dependencies,relations}');
    PERFORM lock_affected(ids || c.id || ARRAY(
        SELECT d.depends_on FROM unnest(undos) u, jsonb_populate_recordset(NULL::card_deps, u.earlier -> 'dependencies') d));
    c := lock_card(c);
    PERFORM require_card_version(c.id, c.version, expected_version);
    obstacle := undo_obstacle(who, c);
    IF obstacle IS NULL AND (last_write <> the_write::text
            OR the_write IS DISTINCT FROM (SELECT u.write_id FROM card_undos u WHERE u.card_id = c.id)) THEN
        obstacle := 'you have changed it again since';
    END IF;
    PERFORM refuse('CONFLICT', format('nothing was undone on %s: %s', c.id, obstacle)) WHERE obstacle IS NOT NULL;

    subjects := ARRAY(
        SELECT subject FROM unnest(undos) u JOIN cards r ON r.id = u.card_id, subject_of(r) subject
        WHERE r.kind = 'review' AND u.earlier ?| '{status,dependencies}'
            AND NOT EXISTS (SELECT FROM unnest(undos) o WHERE o.card_id = subject.id AND o.earlier <> '{}'));
    PERFORM restore_card(who, u) FROM unnest(undos) u WHERE u.earlier <> '{}';
    DELETE FROM card_undos u
    WHERE u.card_id IN (SELECT s.card_id FROM card_undos s WHERE s.write_id = the_write ORDER BY s.card_id FOR UPDATE);
    -- What these cards wait for may have finished meanwhile, and other cards may wait for them.
    FOR follower IN SELECT unnest(ids) UNION SELECT d.card_id FROM card_deps d WHERE d.depends_on = ANY (ids) LOOP
        PERFORM resettle(s) FROM cards s WHERE s.id = follower;
    END LOOP;
    PERFORM conclude_review(subject) FROM unnest(subjects) subject;
    PERFORM settle_goals(goals || ARRAY(SELECT s.goal FROM cards s WHERE s.id = ANY (ids)));
    RETURN lock_card(c);
END $$;
SELECT add_write('card_undo', 'As a person: puts back exactly what the caller''s last write to a card changed, or refuses.');

CREATE OR REPLACE FUNCTION public.board_card_last_writes(ids text[]) RETURNS TABLE (card_id text, last_write text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, u.write_id::text
    FROM current_caller() who, visible_cards(who, ids) c JOIN card_undos u ON u.card_id = c.id
    WHERE u.named AND u.member_id = who.id
$$;
COMMENT ON FUNCTION public.board_card_last_writes IS 'Names the caller''s write that board_card_undo would take back on each of these cards.';

CREATE OR REPLACE FUNCTION may_withdraw(who caller, c cards) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT who.is_person AND CASE WHEN c.block_cause = 'unchecked' THEN (takeover_of(c)).card_id IS NOT NULL
        ELSE c.status = 'review' AND coalesce((change_of(c.id)).state IN ('queued', 'pull-request'), false) END
$$;

-- Takes the subject or one of its review cards, and returns the subject. The caller's review is opened again, or asked
-- for, so that the reviews which have passed cannot accept the change a second time. A person's own commit that is
-- still being checked goes back to that person.
CREATE OR REPLACE FUNCTION approval_withdraw(who caller, card text, expected_version int DEFAULT NULL) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
BEGIN
    PERFORM require_person(who, 'withdraw an approval');
    c := lock_card_to_move(find_card(who, card));
    PERFORM require_card_version(c.id, c.version, expected_version);
    IF c.kind = 'review' AND c.status <> 'review' THEN
        c := coalesce((SELECT s FROM visible_cards(who, ARRAY[(subject_of(c)).id]) s), c);
    END IF;
    PERFORM require_not_landing(c);
    IF NOT may_withdraw(who, c) THEN
        PERFORM refuse('CONFLICT', format(CASE (change_of(c.id)).state
            WHEN 'landed' THEN 'the change of %s has landed already' ELSE '%s has no approved change that waits to land' END, c.id));
    ELSIF c.block_cause = 'unchecked' THEN
        RETURN leave_with_person(c, takeover_of(c), who.name, 'withdrawn', NULL);
    END IF;
    UPDATE card_changes h SET state = 'review', note = CASE WHEN h.hold IS NULL THEN h.note END,
        hold = NULL, hold_reason = NULL, updated_at = now()
    WHERE h.card_id = c.id;
    UPDATE cards s SET version = s.version + 1, updated_at = now() WHERE s.id = c.id RETURNING * INTO c;
    PERFORM emit(c.board_slug, c.id, 'withdrawn', who.name, '{"from": "review", "to": "review"}');
    PERFORM settle(r, who.name, 'moved') FROM reviews_of(c.id) r WHERE r.assignee = who.name AND r.status = 'done';
    PERFORM request_review(who, c, who.name);
    RETURN c;
END $$;
SELECT add_write('approval_withdraw', 'As a person: takes an approved change out of the queue before it lands.');
