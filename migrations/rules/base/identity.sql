-- Who is calling, and what they may see.

CREATE OR REPLACE FUNCTION new_secret(prefix text) RETURNS text
LANGUAGE sql VOLATILE AS $$
    SELECT prefix || replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '')
$$;

CREATE OR REPLACE FUNCTION hashed(secret text) RETURNS bytea
LANGUAGE sql STABLE AS $$
    SELECT sha256(convert_to(secret, 'UTF8'))
$$;

CREATE OR REPLACE FUNCTION is_lane(runtime text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT runtime NOT IN ('human', 'session')
$$;

-- The caller that a secret stands for; its name is null if there is none. The prefix tells the kind of secret:
-- br_ a run token, bs_ a browser session, bt_ a bearer token.
CREATE OR REPLACE FUNCTION caller_of(secret text) RETURNS caller
LANGUAGE plpgsql STABLE SET enable_seqscan = off AS $$
DECLARE
    who caller;
BEGIN
    IF starts_with(secret, 'br_') THEN
        SELECT a.name, a.runtime, 'member', a.team_slug, false, false, NULL, NULL, r.id,
            r.finished_at IS NOT NULL OR coalesce(r.lease_until < now(), false), a.id
        INTO who
        FROM run_tokens k JOIN card_runs r ON r.id = k.run_id JOIN org_agents a ON a.name = r.agent
        WHERE k.secret_hash = hashed(secret) AND NOT a.disabled;
    ELSIF starts_with(secret, 'bs_') THEN
        SELECT a.name, a.runtime, a.role, a.team_slug, true, false, NULL, s.id, NULL, false, a.id
        INTO who
        FROM sessions s JOIN org_agents a ON a.name = s.member
        WHERE s.secret_hash = hashed(secret) AND s.expires_at > now() AND a.runtime = 'human' AND NOT a.disabled;
    ELSE
        SELECT a.name, a.runtime, a.role, a.team_slug, a.runtime = 'human', t.read_only, t.id, NULL, NULL, false, a.id
        INTO who
        FROM board_tokens t JOIN org_agents a ON a.name = t.member
        WHERE t.secret_hash = hashed(secret) AND t.revoked_at IS NULL AND coalesce(t.expires_at > now(), true)
            AND NOT a.disabled;
    END IF;
    RETURN who;
END $$;

-- The caller for an active member who is known by name, with no secret.
CREATE OR REPLACE FUNCTION caller_named(member text) RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller;
BEGIN
    SELECT a.name, a.runtime, a.role, a.team_slug, a.runtime = 'human', false, NULL, NULL, NULL, false, a.id
    INTO who
    FROM org_agents a WHERE a.name = member AND NOT a.disabled;
    RETURN who;
END $$;

-- The caller, even with the token of a closed run. A token that is set decides alone: a bad one never falls back.
CREATE OR REPLACE FUNCTION current_caller(secret text DEFAULT current_setting('org.token', true)) RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    agent text := current_setting('org.agent', true);
    who caller;
BEGIN
    IF secret <> '' THEN
        who := caller_of(secret);
        IF who.name IS NULL THEN
            PERFORM refuse('UNAUTHENTICATED', 'the credential is unknown, expired or revoked; get a new one from the owner');
        END IF;
    ELSIF agent <> '' AND pg_has_role(session_user, 'sb_org', 'MEMBER') THEN
        who := caller_named(lower(agent));
        IF who.name IS NULL THEN
            PERFORM refuse('UNAUTHENTICATED', format('org.agent is %s, which is no active member', quoted(agent)));
        END IF;
    ELSE
        PERFORM refuse('UNAUTHENTICATED',
            'no credential: give a bearer token (in SQL set org.token, or org.agent as a login in the role sb_org)');
    END IF;
    RETURN who;
END $$;

CREATE OR REPLACE FUNCTION reader() RETURNS caller
LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller := current_caller();
BEGIN
    IF who.run_closed THEN
        PERFORM refuse('LEASE_LOST', format('run %s has ended, and its token with it; stop working', who.run_id));
    END IF;
    RETURN who;
END $$;

-- The caller of a write. With "reporting", the token of a closed run passes, to repeat its finish or flush its log.
CREATE OR REPLACE FUNCTION writer(reporting boolean DEFAULT false, secret text DEFAULT current_setting('org.token', true))
RETURNS caller
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    who caller := current_caller(secret);
BEGIN
    IF who.run_closed AND NOT reporting THEN
        PERFORM reader(); -- which refuses it
    ELSIF who.read_only THEN
        PERFORM refuse('FORBIDDEN', 'this token is read-only');
    END IF;
    -- The rules lock and then look again, which needs a fresh snapshot for each statement.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM refuse('INVALID', 'call the board functions at the isolation level READ COMMITTED');
    END IF;
    RETURN who;
END $$;

CREATE OR REPLACE FUNCTION require_owner(who caller, action text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', format('only the owner may %s', action)) WHERE who.role <> 'owner'
$$;

CREATE OR REPLACE FUNCTION require_person(who caller, action text) RETURNS void
LANGUAGE sql STABLE AS $$
    SELECT refuse('FORBIDDEN', format('only a person may %s', action)) WHERE NOT who.is_person
$$;

CREATE OR REPLACE FUNCTION owner_writer(action text) RETURNS caller
LANGUAGE sql VOLATILE AS $$
    SELECT who FROM writer() who, require_owner(who, action)
$$;

CREATE OR REPLACE FUNCTION person_writer(action text) RETURNS caller
LANGUAGE sql VOLATILE AS $$
    SELECT who FROM writer() who, require_person(who, action)
$$;

-- Whether a member with this role and team sees what belongs to a team. What belongs to no team is seen by everyone.
CREATE OR REPLACE FUNCTION sees_team(role text, team text, belongs_to text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT belongs_to IS NULL OR role = 'owner' OR coalesce(belongs_to = team, false)
$$;

CREATE OR REPLACE FUNCTION boards_seen(role text, team text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT b.slug FROM boards b WHERE sees_team(role, team, b.team_slug) ORDER BY b.slug);
END $$;

-- The same as "value = ANY (choices)", but the planner always uses it as a filter, and never to choose an index.
CREATE OR REPLACE FUNCTION in_list(value text, choices text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT array_position(choices COLLATE "C", value COLLATE "C") IS NOT NULL
$$;

-- Whether all who see one board see the other too, so that an event on the first may name what is on the second.
CREATE OR REPLACE FUNCTION shares_audience(near text, far text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT sees_team('member', n.team_slug, f.team_slug) FROM boards n, boards f WHERE n.slug = near AND f.slug = far
$$;

-- Records that a member was seen, and whether it asked for cards for any agent. It writes twice a minute at most, or
-- when it first asks for those, and never waits for a lock.
CREATE OR REPLACE FUNCTION note_presence(member text, asking boolean, any_agent boolean DEFAULT NULL) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM FROM org_agents a
    WHERE a.name = member AND CASE WHEN asking THEN a.asked_at ELSE a.last_seen_at END >= now() - interval '30 seconds'
        AND (a.takes_any_agent OR any_agent IS NOT TRUE);
    IF FOUND THEN
        RETURN;
    END IF;
    UPDATE org_agents a SET last_seen_at = now(), asked_at = CASE WHEN asking THEN now() ELSE a.asked_at END,
        takes_any_agent = coalesce(any_agent, a.takes_any_agent)
    WHERE a.name = (SELECT s.name FROM org_agents s WHERE s.name = member FOR NO KEY UPDATE SKIP LOCKED);
END $$;

-- For the server's open streams: those of these secrets that no longer work.
CREATE OR REPLACE FUNCTION ended_secrets(secrets text[]) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT secret FROM unnest(secrets) secret, caller_of(secret) who WHERE who.name IS NULL OR who.run_closed
$$;

CREATE OR REPLACE FUNCTION public.org_me() RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN (reader()).name;
END $$;
COMMENT ON FUNCTION public.org_me IS 'The caller''s name.';

CREATE OR REPLACE FUNCTION public.board_names_check(
    board text DEFAULT NULL, member text DEFAULT NULL, team text DEFAULT NULL, project text DEFAULT NULL
) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
BEGIN
    PERFORM find_board(who, board) WHERE board IS NOT NULL;
    PERFORM find_member('member', member, 'NOT_FOUND') WHERE member IS NOT NULL AND NOT means_any_agent(member);
    PERFORM find_team(team, 'NOT_FOUND') WHERE team IS NOT NULL;
    PERFORM find_project(project, 'NOT_FOUND') WHERE project IS NOT NULL;
    RETURN true;
END $$;
COMMENT ON FUNCTION public.board_names_check IS
    'Refuses a name that matches nothing, so that a typing slip does not pass for an empty list.';
