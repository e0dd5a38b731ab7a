-- Finding what a caller names. A hidden thing and a missing one get the same refusal.

CREATE OR REPLACE FUNCTION find_board(who caller, board text) RETURNS boards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    b boards;
BEGIN
    SELECT * INTO b FROM boards s WHERE s.slug = lower(board) AND sees(who.role, who.team_slug, s.team_slug);
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no board %s; the boards are: %s',
            quoted(board), listed(boards_seen(who.role, who.team_slug))));
    END IF;
    RETURN b;
END $$;

-- By its id, or by a unique beginning of at least three digits.
CREATE OR REPLACE FUNCTION find_card(who caller, card text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    c cards;
    prefix text;
    matches text[];
BEGIN
    SELECT * INTO c FROM cards s
    WHERE s.id = card AND (SELECT sees(who.role, who.team_slug, b.team_slug) FROM boards b WHERE b.slug = s.board_slug);
    IF FOUND THEN
        RETURN c;
    END IF;
    prefix := 't_' || substring(lower(btrim(card)) FROM '^(?:t_)?([0-9a-f]{3,32})$');
    matches := ARRAY(
        SELECT s.id FROM cards s
        WHERE s.id >= prefix AND s.id < prefix || 'g' AND among(s.board_slug, (SELECT boards_seen(who.role, who.team_slug)))
        ORDER BY s.id LIMIT 21);
    IF cardinality(matches) = 0 THEN
        PERFORM refuse('NOT_FOUND', format('there is no card %s', quoted(card)));
    ELSIF cardinality(matches) > 1 AND matches[1] <> prefix THEN
        PERFORM refuse('INVALID', format('%s begins several cards: %s', quoted(card), listed(matches)));
    END IF;
    SELECT * INTO c FROM cards s WHERE s.id = matches[1];
    RETURN c;
END $$;

-- Locks a card and returns it as it now stands. A review card acts on its subject, so that is locked first.
CREATE OR REPLACE FUNCTION lock_card(c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    card text := c.id;
BEGIN
    IF c.kind = 'review' THEN
        PERFORM FROM cards s WHERE s.id = (subject_of(c)).id FOR NO KEY UPDATE;
    END IF;
    SELECT * INTO c FROM cards s WHERE s.id = card FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no card %s', quoted(card)));
    END IF;
    RETURN c;
END $$;

-- The code is NOT_FOUND for the thing that a verb acts on, and INVALID for a value in one of its fields.
CREATE OR REPLACE FUNCTION find_member(field text, member text, code text DEFAULT 'INVALID') RETURNS org_agents
LANGUAGE plpgsql STABLE AS $$
DECLARE
    a org_agents;
BEGIN
    SELECT * INTO a FROM org_agents s WHERE s.name = lower(btrim(member));
    IF NOT FOUND THEN
        PERFORM refuse(code, format('%s %s is not on the roster; the members are: %s', field, quoted(member),
            listed(ARRAY(SELECT s.name FROM org_agents s WHERE NOT s.disabled ORDER BY s.name))));
    END IF;
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION find_team(team text, code text DEFAULT 'INVALID') RETURNS teams
LANGUAGE plpgsql STABLE AS $$
DECLARE
    t teams;
BEGIN
    SELECT * INTO t FROM teams s WHERE s.slug = lower(team);
    IF NOT FOUND THEN
        PERFORM refuse(code, format('there is no team %s; the teams are: %s', quoted(team),
            listed(ARRAY(SELECT s.slug FROM teams s ORDER BY s.slug))));
    END IF;
    RETURN t;
END $$;

CREATE OR REPLACE FUNCTION find_project(project text, code text DEFAULT 'INVALID') RETURNS projects
LANGUAGE plpgsql STABLE AS $$
DECLARE
    p projects;
BEGIN
    SELECT * INTO p FROM projects s WHERE s.slug = lower(project);
    IF NOT FOUND THEN
        PERFORM refuse(code, format('there is no project %s; the projects are: %s', quoted(project),
            listed(ARRAY(SELECT s.slug FROM projects s ORDER BY s.slug))));
    END IF;
    RETURN p;
END $$;

-- With no project, the feature's slug must belong to only one.
CREATE OR REPLACE FUNCTION find_feature(project text, feature text, code text DEFAULT 'INVALID') RETURNS features
LANGUAGE plpgsql STABLE AS $$
DECLARE
    within text := CASE WHEN project IS NOT NULL THEN (find_project(project, code)).slug END;
    matches features[] := ARRAY(
        SELECT f FROM features f WHERE f.slug = lower(feature) AND f.project_slug = coalesce(within, f.project_slug));
BEGIN
    IF cardinality(matches) = 0 THEN
        PERFORM refuse(code, format('there is no feature %s%s; the features are: %s',
            quoted(feature), ' in project ' || within,
            listed(ARRAY(SELECT f.slug FROM features f WHERE f.project_slug = coalesce(within, f.project_slug) ORDER BY 1))));
    ELSIF cardinality(matches) > 1 THEN
        PERFORM refuse('INVALID', format('several projects have a feature %s; name one of: %s',
            quoted(feature), listed(ARRAY(SELECT m.project_slug FROM unnest(matches) m ORDER BY 1))));
    END IF;
    RETURN matches[1];
END $$;

-- The card with this id, or with this unique beginning of one.
CREATE OR REPLACE FUNCTION public.board_card(card text) RETURNS cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN find_card(reader(), card);
END $$;

-- Refuses a name that matches nothing, so that a typing slip does not pass for an empty list.
CREATE OR REPLACE FUNCTION public.board_names_check(
    board text DEFAULT NULL, member text DEFAULT NULL, team text DEFAULT NULL, project text DEFAULT NULL
) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
BEGIN
    PERFORM find_board(who, board) WHERE board IS NOT NULL;
    PERFORM find_member('member', member, 'NOT_FOUND') WHERE member IS NOT NULL;
    PERFORM find_team(team, 'NOT_FOUND') WHERE team IS NOT NULL;
    PERFORM find_project(project, 'NOT_FOUND') WHERE project IS NOT NULL;
    RETURN true;
END $$;
