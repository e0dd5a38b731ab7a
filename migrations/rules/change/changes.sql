-- A change as a lane describes it: checking that description, storing it, and asking for its reviews.

CREATE OR REPLACE FUNCTION checked_commit(field text, value text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT refuse_value(field, 'must be a commit''s whole id') WHERE coalesce(value, '') !~ '^([0-9a-f]{40}|[0-9a-f]{64})$';
    SELECT value
$$;

CREATE OR REPLACE FUNCTION checked_checks(checks jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT checked_range('checks: the number of checks', jsonb_array_length(checked_list('checks', checks)), 0, 50);
    SELECT coalesce(jsonb_agg(jsonb_build_object('name', required_text('checks: a check''s name', k.name, 200),
        'passed', coalesce(k.passed, false),
        'flaky', coalesce(k.flaky AND k.passed, false), 'fails_on_base', coalesce(k.fails_on_base AND k.passed IS NOT TRUE, false),
        'seconds', coalesce(k.seconds, 0), 'output', coalesce(right(without_colours(k.output), 16000), ''))), '[]')
    FROM jsonb_to_recordset(checked_list('checks', checks)) k (name text, passed boolean, flaky boolean,
        fails_on_base boolean, seconds double precision, output text)
$$;

CREATE OR REPLACE FUNCTION checked_files(field text, files jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_agg(jsonb_build_object('path', left(coalesce(f.path, ''), 4096), 'old_path', left(f.old_path, 4096),
        'old_mode', left(f.old_mode, 6), 'new_mode', left(f.new_mode, 6), 'added', coalesce(f.added, 0),
        'removed', coalesce(f.removed, 0),
        'binary', coalesce(f."binary", false), 'left_out', coalesce(f.left_out, false), 'protected', coalesce(f.protected, false))), '[]')
    FROM (
        SELECT * FROM jsonb_to_recordset(checked_list(field, files))
            AS (path text, old_path text, old_mode text, new_mode text, added int, removed int, "binary" boolean, left_out boolean,
                protected boolean)
        LIMIT 2000) f
$$;

-- The change that the fields of change_submit or change_revise describe. Its state says whether its checks passed.
CREATE OR REPLACE FUNCTION described_change(card text, p repos, fields jsonb) RETURNS card_changes
LANGUAGE plpgsql STABLE AS $$
DECLARE
    h card_changes;
BEGIN
    h.card_id := card;
    h.repo := p.name;
    h.base := checked_commit('base', fields ->> 'base');
    h.head := checked_commit('head', fields ->> 'head');
    h.checks := checked_checks(fields -> 'checks');
    h.commits := (
        SELECT coalesce(jsonb_agg(jsonb_build_object('id', checked_commit('commits', k.id), 'author',
            left(coalesce(k.author, ''), 200),
            'subject', left(coalesce(k.subject, ''), 200))), '[]')
        FROM (
            SELECT * FROM jsonb_to_recordset(checked_list('commits', fields -> 'commits')) AS (id text, author text, subject text)
                LIMIT 200) k);
    h.files := checked_files('files', fields -> 'files');
    h.round_files := CASE WHEN fields -> 'round_files' <> 'null' THEN checked_files('round_files', fields -> 'round_files') END;
    h.file_count := greatest((fields ->> 'file_count')::int, jsonb_array_length(h.files));
    h.note := clip(nullif(fields ->> 'note', ''), 8000);
    h.stands_on := checked_stands_on(fields -> 'stands_on');
    -- A lane that does not say how the checks went with the base's protected files has not shown that they pass.
    h.passes_only_with_own := h.checks <> '[]' AND first_failed(h.checks) IS NULL
        AND coalesce((fields ->> 'passes_only_with_own')::boolean, h.files @> '[{"protected": true}]');
    IF h.passes_only_with_own THEN
        h.note := coalesce(h.note, 'It passes only with its own protected files, so a person must review it.');
    END IF;
    h.needs_person := coalesce((fields ->> 'needs_person')::boolean, false) OR h.passes_only_with_own;
    -- These hold whatever a lane says, since board.yaml sets what workers may do.
    IF h.files @? '$[*].* ? (@ like_regex "(^|/)board\\.ya?ml$" flag "i")' THEN
        h.needs_person := true;
        h.note := coalesce(h.note, 'It changes board.yaml, so a person must review it.');
    ELSIF h.file_count > jsonb_array_length(h.files) THEN
        h.needs_person := true;
        h.note := coalesce(h.note, 'It changes more files than can be listed, so a person must review it.');
    END IF;
    PERFORM refuse_value('checks', format('must be given, since the repo %s has checks', p.name))
    WHERE p.checked AND h.file_count > 0 AND h.checks = '[]' AND fields ->> 'landed_commit' IS NULL;
    h.state := CASE WHEN first_failed(h.checks) IS NULL THEN 'review' ELSE 'failed' END;
    RETURN h;
END $$;

CREATE OR REPLACE FUNCTION require_gated(r card_runs) RETURNS card_runs
LANGUAGE sql STABLE AS $$
    SELECT refuse('CONFLICT', format('run %s was not claimed with a repo; finish it instead', r.id)) WHERE NOT r.gated;
    SELECT r
$$;

-- An event for each flaky check, which is what the digest counts. A lane may report one result several times, so
-- a result with the same name and duration is a repeat.
CREATE OR REPLACE FUNCTION note_flaky_checks(c cards, checks jsonb) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT emit(c.board_slug, c.id, 'flaky', NULL, flake)
    FROM jsonb_path_query(checks, '$[*] ? (@.flaky == true)') k,
        jsonb_build_object('check', k -> 'name', 'seconds', k -> 'seconds') flake
    WHERE NOT EXISTS (SELECT FROM card_events e WHERE e.card_id = c.id AND e.kind = 'flaky' AND e.payload = flake)
$$;

-- The person who gave a card, or else an owner.
CREATE OR REPLACE FUNCTION person_to_review(c cards) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT a.name FROM org_agents a
    WHERE a.runtime = 'human' AND (a.name = c.created_by OR a.role = 'owner') AND unfit_reason(a, board_of(c), NULL) IS NULL
    ORDER BY a.name <> c.created_by, a.id LIMIT 1
$$;

-- Asks the repo's reviewer, or a person if that reviewer cannot judge the change or the change needs a person too.
CREATE OR REPLACE FUNCTION request_repo_reviews(who caller, c cards, p repos, needs_person boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents := (SELECT s FROM org_agents s WHERE s.name = p.reviewer);
BEGIN
    IF p.any_reviewer THEN
        PERFORM request_review(who, c, 'any');
    ELSIF a.name IN (SELECT authors_of(c)) OR unfit_reason(a, board_of(c), NULL) IS NOT NULL AND a.name IS NOT NULL THEN
        needs_person := true;
    ELSIF a.name IS NOT NULL THEN
        PERFORM request_review(who, c, a.name);
    END IF;
    IF needs_person AND NOT EXISTS (
        SELECT FROM reviews_of(c.id) s JOIN org_agents m ON m.name = s.assignee WHERE m.runtime = 'human') THEN
        PERFORM request_review(who, c, person_to_review(c));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION write_change(h card_changes, fields jsonb) RETURNS void
LANGUAGE sql VOLATILE AS $$
    INSERT INTO card_changes AS s (card_id, repo, state, note, base, head, checked_head, commits,
        files, file_count, round_files, checks, needs_person, stands_on, passes_only_with_own)
    VALUES (h.card_id, h.repo, h.state, h.note, h.base, h.head, CASE WHEN h.state <> 'failed' THEN h.head END,
        h.commits, h.files, h.file_count, h.round_files, h.checks, h.needs_person, h.stands_on, h.passes_only_with_own)
    ON CONFLICT (card_id) DO UPDATE SET
        repo = h.repo, state = h.state, note = h.note, hold = NULL, hold_reason = NULL, base = h.base, head = h.head,
        commits = h.commits, files = h.files, file_count = h.file_count, round_files = h.round_files, checks = h.checks,
        needs_person = h.needs_person, stands_on = h.stands_on, passes_only_with_own = h.passes_only_with_own, same_heads = '[]',
        previous_head = s.checked_head, checked_head = coalesce(excluded.checked_head, s.checked_head),
        pull_request = CASE WHEN s.landed_at IS NULL THEN s.pull_request END, landed_commit = NULL,
        landed_at = NULL, updated_at = now();
    INSERT INTO card_patches VALUES (h.card_id, coalesce(clip(fields ->> 'patch', 500000), ''), clip(fields ->> 'round_patch', 500000))
    ON CONFLICT (card_id) DO UPDATE SET patch = excluded.patch, round_patch = excluded.round_patch;
    SELECT replace_change_images(h.card_id, fields -> 'files')
$$;

-- Whether a change has the diff that it had at this head.
CREATE OR REPLACE FUNCTION has_diff_of(h card_changes, head text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(h.head = head OR h.same_heads ? head, false)
$$;

-- Stores a locked card's change. One with no files leaves the card with none, unless an earlier one has landed or it must
-- wait for those below it.
CREATE OR REPLACE FUNCTION save_change(c cards, h card_changes, fields jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF h.file_count > 0 OR h.state = 'review' AND h.stands_on <> '[]' AND lands_after(c) <> '{}' THEN
        PERFORM write_change(h, fields);
    ELSIF (change_of(c.id)).state <> 'landed' THEN
        PERFORM replace_change_images(c.id, NULL);
        DELETE FROM card_patches s WHERE s.card_id = c.id;
        DELETE FROM card_changes s WHERE s.card_id = c.id;
    END IF;
    PERFORM note_flaky_checks(c, h.checks);
END $$;
