-- Cards that are made from issues on GitHub. A person's `board up` reads the host and decides who is heard there. It
-- reports here as that person, and any of its reports may be repeated.

-- Where a card stands, for anyone who can read its issue. So it holds none of the card's own text.
CREATE OR REPLACE FUNCTION issue_standing(c cards, h card_changes) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN c.completed_at IS NOT NULL AND h.state = 'landed' THEN format('It has landed, as %s.', h.landed_commit)
        WHEN c.completed_at IS NOT NULL THEN 'It is done, and nothing has landed.'
        WHEN c.status = 'archived' THEN 'It is stopped. To start it again, give this issue its label again.'
        WHEN c.block_cause = 'reverted' THEN 'It landed, and has been reverted. To have it tried again, reopen this issue.'
        WHEN c.block_cause = 'question' THEN 'It waits for an answer.'
        WHEN c.status IN ('blocked', 'triage') THEN 'It waits for a person on the board.'
        WHEN c.status = 'running' THEN 'An agent is working on it.'
        WHEN c.status = 'review' AND h.state = 'pull-request' THEN format('It is in the pull request %s.', h.pull_request)
        WHEN c.status = 'review' THEN 'Its work is done, and waits to be reviewed and to land.'
        ELSE 'It waits for its turn.' END
$$;

-- The agents' open questions that any person may answer.
CREATE OR REPLACE FUNCTION issue_questions(c cards) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_agg(jsonb_build_object('id', a.id, 'text', a.reason, 'options', a.options) ORDER BY a.id), '[]')
    FROM card_attention a JOIN org_agents m ON m.name = a.raised_by
    WHERE a.card_id = c.id AND a.is_question AND a.cleared_at IS NULL AND a.member IS NULL AND is_lane(m.runtime)
        AND c.status NOT IN ('done', 'archived')
$$;

-- A landing from before the issue was last asked for is no answer to it.
CREATE OR REPLACE FUNCTION issue_state_of(i card_issues, c cards) RETURNS issue_state
LANGUAGE sql STABLE AS $$
    SELECT c.id, i.issue, i.label, i.asked_at, i.comments_seen, c.status NOT IN ('done', 'archived') AND NOT i.stopped,
        c.started_at IS NOT NULL, c.completed_at IS NOT NULL AND h.state IS NOT DISTINCT FROM 'landed',
        CASE WHEN h.state <> 'landed' THEN h.pull_request END, standing, questions, stamp, i.shown IS NOT DISTINCT FROM stamp
    FROM (SELECT) one LEFT JOIN change_of(c.id) h ON (h.landed_at < i.asked_at) IS NOT TRUE,
        issue_standing(c, h) standing, issue_questions(c) questions, md5(standing || questions::text) stamp
$$;

-- Takes or renews the lease on watching a repo's issues, so that one machine asks the host and writes to it. The answer
-- is the issues that may still need anything, or null if another machine has the lease.
CREATE OR REPLACE FUNCTION public.board_issues_claim(repo text, watcher text, lease_seconds int DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
BEGIN
    PERFORM require_person(who, 'watch issues');
    repo := (find_repo(repo)).name;
    lease_seconds := checked_range('lease_seconds: the lease in seconds', coalesce(lease_seconds, 60), 1, 3600);
    INSERT INTO issue_watchers AS w VALUES (repo, required_text('watcher', watcher, 5000), now() + make_interval(secs => lease_seconds))
    ON CONFLICT ON CONSTRAINT issue_watchers_pkey DO UPDATE SET watcher = excluded.watcher, lease_until = excluded.lease_until
    WHERE w.watcher = excluded.watcher OR w.lease_until <= now();
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT coalesce(jsonb_agg(s ORDER BY c.position), '[]')
        FROM card_issues i JOIN cards c ON c.id = i.card_id, issue_state_of(i, c) s
        WHERE c.repo = repo AND in_list(c.board_slug, boards_seen(who.role, who.team_slug)) AND (s.live OR NOT s.shown));
END $$;
COMMENT ON FUNCTION public.board_issues_claim IS
    'For board up: takes the lease on watching a repo''s issues, and lists those that are under way. Null: another machine has it.';

-- Cuts a text from the host to one of the board's limits, and keeps the whole of it on the locked card as a file.
CREATE OR REPLACE FUNCTION clipped_with_file(who caller, c cards, text text, max int) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF length(text) <= max THEN
        RETURN text;
    END IF;
    RETURN clip(text, max - 100) || format(E'\n\nThe whole text is the attachment %s.',
        (store_file(who, c.id, 'from-github.md', convert_to(text, 'UTF8'), NULL, NULL)).id);
END $$;

CREATE OR REPLACE FUNCTION text_digest(c cards) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT md5(c.title || E'\n' || coalesce(c.body, ''))
$$;

-- Gives a locked card its issue's text. If someone has edited the card on the board, the text is a comment instead.
CREATE OR REPLACE FUNCTION take_issue_text(who caller, c cards, title text, body text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    was cards := c;
BEGIN
    IF (SELECT i.digest FROM card_issues i WHERE i.card_id = c.id) <> text_digest(c) THEN
        PERFORM add_comment(who, c, clipped_with_file(who, c, format(E'The issue now reads:\n\n# %s\n\n%s', title, body), 8000));
        RETURN c;
    END IF;
    c.title := left(title, 200);
    c.body := clipped_with_file(who, c, CASE WHEN length(title) > 200 THEN format(E'# %s\n\n', title) ELSE '' END || body, 20000);
    c := save_card(who, c, was, 'updated');
    UPDATE card_issues i SET digest = text_digest(c) WHERE i.card_id = c.id;
    RETURN c;
END $$;

-- Passes on the comments that a locked card has not had. One with no text was not heard. One that follows open
-- questions answers them.
CREATE OR REPLACE FUNCTION take_issue_comments(who caller, c cards, comments jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    m record;
BEGIN
    FOR m IN
        SELECT s.* FROM jsonb_to_recordset(comments) s (id text, text text, answers bigint[]), card_issues i
        WHERE i.card_id = c.id AND s.id <> ALL (i.comments_seen)
    LOOP
        UPDATE card_issues i SET comments_seen = i.comments_seen || m.id WHERE i.card_id = c.id;
        CONTINUE WHEN m.text IS NULL;
        PERFORM card_answer(who, c.id, clipped_with_file(who, c, m.text, 4000), a.id)
        FROM card_attention a WHERE a.card_id = c.id AND a.id = ANY (m.answers) AND a.is_question AND a.cleared_at IS NULL;
        IF NOT FOUND THEN
            PERFORM add_comment(who, c, clipped_with_file(who, c, m.text, 8000));
        END IF;
    END LOOP;
END $$;

-- Archives a locked card, once: a person may bring it back. One that is landing is left for the next report.
CREATE OR REPLACE FUNCTION stop_for_issue(who caller, c cards, why text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE card_issues i SET stopped = true
    WHERE i.card_id = c.id AND NOT i.stopped AND (change_of(c.id)).state IS DISTINCT FROM 'landing';
    IF FOUND AND c.status NOT IN ('done', 'archived') THEN
        PERFORM card_move(who, c.id, 'archived', why, force => true);
    END IF;
END $$;

-- Makes an issue's card, or brings that up to date. status_card is the card that the issue's status comment names. If
-- that is no card of this issue's here, then the issue is another board's, or its card was purged, and the answer is null.
CREATE OR REPLACE FUNCTION public.board_issue_take(
    repo text, issue text, label text, asked_at timestamptz, title text, body text, comments jsonb DEFAULT NULL,
    status_card text DEFAULT NULL
) RETURNS jsonb
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    i card_issues;
    c cards;
BEGIN
    PERFORM require_person(who, 'watch issues');
    repo := (find_repo(repo)).name;
    title := coalesce(optional_text('title', title, 1000), 'An issue with no title');
    PERFORM take_lock('issues');
    SELECT s.* INTO i FROM card_issues s JOIN cards k ON k.id = s.card_id
    WHERE s.issue = issue ORDER BY k.id IS DISTINCT FROM status_card, k.position LIMIT 1;
    IF i.card_id IS NOT NULL THEN
        c := lock_card_to_move(find_card(who, i.card_id));
    ELSIF status_card IS NULL THEN
        c := card_create(who, jsonb_build_object('title', left(title, 200), 'body', clip(body, 20000), 'repo', repo, 'assignee', 'any'));
        INSERT INTO card_issues (card_id, issue, label, asked_at, digest)
        VALUES (c.id, required_text('issue', issue, 500), required_text('label', label, 200), '-infinity', text_digest(c)) RETURNING * INTO i;
    END IF;
    IF c.id IS NULL OR c.id <> status_card THEN
        PERFORM stop_for_issue(who, c, format('Another board took its issue first, as %s.', status_card)) WHERE c.id IS NOT NULL;
        RETURN NULL;
    END IF;

    IF asked_at > i.asked_at THEN
        UPDATE card_issues s SET asked_at = asked_at, label = label, stopped = false WHERE s.card_id = c.id;
        IF c.completed_at IS NULL OR c.completed_at < asked_at THEN
            c := take_issue_text(who, c, title, body);
            IF c.status IN ('done', 'archived') OR c.block_cause = 'reverted' THEN
                c := card_move(who, c.id, 'todo', 'Its issue was labelled again, or reopened.', via => CASE
                    WHEN c.status <> 'archived' THEN '{}' WHEN c.completed_at IS NULL THEN '{triage}' ELSE '{done}' END::text[]);
            END IF;
        END IF;
    END IF;
    PERFORM take_issue_comments(who, c, comments) WHERE c.status NOT IN ('done', 'archived');
    RETURN (SELECT to_jsonb(issue_state_of(s, k)) FROM card_issues s JOIN cards k ON k.id = s.card_id WHERE k.id = c.id);
END $$;
COMMENT ON FUNCTION public.board_issue_take IS 'For board up: makes a labelled issue''s card, or brings it up to date.';

CREATE OR REPLACE FUNCTION public.board_issue_report(card text, stop text DEFAULT NULL, shown text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    c cards;
BEGIN
    PERFORM require_person(who, 'watch issues');
    c := lock_card_to_move(find_card(who, card));
    -- The landing has closed the issue. That must not stop the card if a person reopens or reverts it.
    UPDATE card_issues i SET shown = coalesce(optional_text('shown', shown, 200), i.shown), stopped = i.stopped OR (issue_state_of(i, c)).landed
    WHERE i.card_id = c.id;
    PERFORM refuse('NOT_FOUND', format('%s was not made from an issue', c.id), 'card') WHERE NOT FOUND;
    PERFORM stop_for_issue(who, c, stop) WHERE stop IS NOT NULL;
    RETURN (SELECT to_jsonb(issue_state_of(s, k)) FROM card_issues s JOIN cards k ON k.id = s.card_id WHERE k.id = c.id);
END $$;
COMMENT ON FUNCTION public.board_issue_report IS 'For board up: stops an issue''s card, or records what the issue has been told.';
