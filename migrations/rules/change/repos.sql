-- Repos. The board knows a repo's name and policy, and never its place or its commands: those are each lane's own.

CREATE OR REPLACE FUNCTION find_repo(repo text) RETURNS repos
LANGUAGE plpgsql STABLE AS $$
DECLARE
    p repos := (SELECT s FROM repos s WHERE s.name = repo);
BEGIN
    IF p.name IS NULL THEN
        PERFORM refuse('NOT_FOUND', format('there is no repo %s; the repos are: %s', quoted(repo),
            listed(ARRAY(SELECT s.name FROM repos s ORDER BY s.name))), 'repo');
    END IF;
    RETURN p;
END $$;

-- Whether a card's work must be checked, and land, before it is done.
CREATE OR REPLACE FUNCTION is_gated(c cards) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.repo IS NULL OR c.kind IN ('review', 'verify', 'goal') THEN
        RETURN false;
    END IF;
    RETURN is_registered(c.repo);
END $$;

CREATE OR REPLACE FUNCTION is_registered(repo text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM repos p WHERE p.name = repo);
END $$;

CREATE OR REPLACE FUNCTION waits_to_land(state text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT state IN ('queued', 'landing', 'pull-request')
$$;

CREATE OR REPLACE FUNCTION change_of(card text) RETURNS card_changes
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT h FROM card_changes h WHERE h.card_id = card);
END $$;

CREATE OR REPLACE FUNCTION note_repos(who caller, names text[]) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO repo_lanes AS l (repo, member_id)
    SELECT p.name, who.id FROM repos p
    WHERE p.name = ANY (names)
        AND NOT EXISTS (
            SELECT FROM repo_lanes s WHERE s.repo = p.name AND s.member_id = who.id AND s.seen_at > now() - interval '30 seconds')
    ORDER BY p.name
    ON CONFLICT (repo, member_id) DO UPDATE SET seen_at = now();
END $$;

-- The repos that a lane of this agent has had lately, or with no agent, any lane.
CREATE OR REPLACE FUNCTION available_repos(a org_agents) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT l.repo FROM repo_lanes l JOIN org_agents m ON m.id = l.member_id
        WHERE l.seen_at > now() - absence_limit() AND (a.id IS NULL OR m.id = a.id OR m.role = 'dispatch' AND m.runtime = a.runtime))
$$;

-- What a lane has reported that keeps a repo's cards waiting, while no other lane has the repo. Null if nothing does.
-- A lane that is killed as it prepares says no more, so that state lasts an hour at most.
CREATE OR REPLACE FUNCTION repo_wait(repo text) RETURNS obstacle
LANGUAGE sql STABLE AS $$
    SELECT CASE p.state
        WHEN 'preparing' THEN ('repo_preparing',
            format('Waits for the setup and checks of the repo %s, which are running on its base.', p.name))::obstacle
        ELSE ('repo_unusable', format('The repo %s cannot be worked in%s', p.name,
            coalesce(': ' || left(substring(p.state_text FROM '[^\r\n]+'), 300), '.')))::obstacle END
    FROM repos p
    WHERE p.name = repo AND (p.state = 'unusable' OR p.state = 'preparing' AND p.state_at > now() - interval '1 hour')
        AND p.name <> ALL (available_repos(NULL))
$$;

CREATE OR REPLACE FUNCTION require_lane(who caller, act text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only a lane ' || act) WHERE who.run_id IS NOT NULL OR NOT is_lane(who.runtime)
$$;

CREATE OR REPLACE FUNCTION require_repo_keeper(who caller) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', 'only people and dispatch change repos') WHERE NOT who.is_person AND who.role <> 'dispatch'
$$;

-- Registers a repo, or changes what is given of its policy. The reviewer "owner" is whoever has that role,
-- and "any" is any agent but an author.
CREATE OR REPLACE FUNCTION repo_set(
    who caller, name text, base text DEFAULT NULL, checked boolean DEFAULT NULL, reviewer text DEFAULT NULL, land text DEFAULT NULL,
    clear text[] DEFAULT NULL, stack boolean DEFAULT NULL
) RETURNS repos
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    unreviewed boolean := cleared_fields(clear, '{reviewer}') ? 'reviewer';
    any_reviewer boolean := means_any_agent(reviewer);
    was repos := (SELECT s FROM repos s WHERE s.name = btrim(name));
    waiters text[] := CASE WHEN stack <> was.stack THEN repo_waiters(was.name) END;
    p repos;
BEGIN
    PERFORM require_repo_keeper(who);
    PERFORM lock_cards(waiters);
    name := required_text('name', btrim(name), 200);
    base := optional_text('base', base, 200);
    land := checked_word('land', land, '{merge,squash,pull-request,none}');
    IF any_reviewer THEN
        reviewer := NULL;
    ELSIF reviewer IS NOT NULL THEN
        reviewer := (find_member('reviewer', coalesce((
            SELECT a.name FROM org_agents a WHERE lower(reviewer) = 'owner' AND a.role = 'owner' AND NOT a.disabled
            ORDER BY a.name <> 'owner', a.id LIMIT 1), reviewer))).name;
    END IF;
    INSERT INTO repos AS s (name, base, checked, reviewer, any_reviewer, land, stack)
    VALUES (name, coalesce(base, 'main'), coalesce(checked, false), reviewer, any_reviewer, coalesce(land, 'merge'), coalesce(stack, false))
    ON CONFLICT ON CONSTRAINT repos_pkey DO UPDATE SET base = coalesce(base, s.base), checked = coalesce(checked, s.checked),
        reviewer = coalesce(reviewer, CASE WHEN NOT unreviewed AND NOT any_reviewer THEN s.reviewer END),
        any_reviewer = any_reviewer OR s.any_reviewer AND reviewer IS NULL AND NOT unreviewed, land = coalesce(land, s.land),
        stack = coalesce(stack, s.stack)
    RETURNING * INTO p;
    -- The changes that are only queued are then kept, as later ones will be.
    IF p.land = 'none' AND was.land <> 'none' THEN
        PERFORM refuse('CONFLICT', format('`land` cannot be none while these are being pushed or have a pull request: %s. '
            'Leave it at %s until they have landed, or archive their cards first', listed(array_agg(h.card_id ORDER BY h.card_id)), was.land), 'land')
        FROM card_changes h JOIN cards c ON c.id = h.card_id
        WHERE h.repo = p.name AND (h.state = 'landing' OR may_have_open_pull_request(h)) AND c.status NOT IN ('done', 'archived')
        HAVING count(*) > 0;
    END IF;
    PERFORM resettle_cards(waiters);
    RETURN p;
END $$;
SELECT add_write('repo_set', 'Registers a repo, or changes its policy.');

CREATE OR REPLACE FUNCTION repo_delete(who caller, repo text) RETURNS repos
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    p repos;
BEGIN
    PERFORM require_repo_keeper(who);
    p := find_repo(repo);
    DELETE FROM repos s WHERE s.name = p.name;
    IF EXISTS (SELECT FROM card_changes h WHERE h.repo = p.name AND (waits_to_land(h.state) OR h.state IN ('review', 'waiting')))
        OR EXISTS (
            SELECT FROM card_runs r JOIN cards c ON c.id = r.card_id WHERE r.finished_at IS NULL AND r.gated AND c.repo = p.name)
    THEN
        PERFORM refuse('CONFLICT', format('changes to %s are under way; let them land, or move their cards, first', p.name));
    END IF;
    RETURN p;
END $$;
SELECT add_write('repo_delete', 'Forgets a repo. Its cards are then as any other.');

CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON repos FOR EACH ROW EXECUTE FUNCTION announce_change('repo');

-- What a lane found when it ran a repo's setup and checks on the base.
CREATE OR REPLACE FUNCTION repo_report(who caller, repo text, state text, text text DEFAULT NULL) RETURNS repos
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    p repos;
BEGIN
    PERFORM require_lane(who, 'reports on a repo');
    state := checked_word('state', coalesce(state, ''), '{preparing,ready,check-fails,unusable}');
    repo := (find_repo(repo)).name;
    UPDATE repos s SET state = state, state_text = clip(nullif(without_colours(text), ''), 8000), state_at = now()
    WHERE s.name = repo RETURNING * INTO p;
    IF state IN ('ready', 'check-fails') THEN
        INSERT INTO repo_lanes (repo, member_id, reported_usable) VALUES (repo, who.id, true)
        ON CONFLICT ON CONSTRAINT repo_lanes_pkey DO UPDATE SET seen_at = now(), reported_usable = true;
    ELSE
        -- One member reports for all the agents of its machine. So unless another machine has the repo, none of them does.
        DELETE FROM repo_lanes l WHERE l.repo = repo AND (l.member_id = who.id OR NOT EXISTS (
            SELECT FROM repo_lanes o
            WHERE o.repo = repo AND o.member_id <> who.id AND o.reported_usable AND o.seen_at > now() - absence_limit()));
    END IF;
    PERFORM place_holdups();
    RETURN p;
END $$;
SELECT add_write('repo_report', 'For a lane: says how a repo''s setup and checks went on its base.');

CREATE OR REPLACE FUNCTION public.board_repo(repo text) RETURNS repos
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT reader();
    SELECT find_repo(repo)
$$;
COMMENT ON FUNCTION public.board_repo IS 'One repo, or a refusal that names those that there are.';
