-- Teams' channels, and mentions.

CREATE OR REPLACE FUNCTION mentioned(body text) RETURNS SETOF org_agents
LANGUAGE sql STABLE AS $$
    SELECT * FROM org_agents a
    WHERE a.name IN (SELECT rtrim(m[1], '.') FROM regexp_matches(lower(body), '(?<![a-z0-9])@([a-z0-9][a-z0-9._-]*)', 'g') m)
$$;

-- Posts about a card in the channel of its assignee's team, else of its board's. With neither, nothing is posted.
CREATE OR REPLACE FUNCTION post_about(c cards, sender text, text text) RETURNS bigint
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    team text := coalesce(
        (SELECT a.team_slug FROM org_agents a WHERE a.name = c.assignee),
        (SELECT b.team_slug FROM boards b WHERE b.slug = c.board_slug));
    message bigint;
BEGIN
    IF team IS NOT NULL THEN
        INSERT INTO org_messages (team_slug, author, body, card_id) VALUES (team, sender, text, c.id) RETURNING id INTO message;
    END IF;
    RETURN message;
END $$;

CREATE OR REPLACE FUNCTION tell_assignee(c cards, giver text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF c.assignee IS NOT NULL AND c.status NOT IN ('done', 'archived') THEN
        PERFORM wake(c.assignee, 'task', c.id, post_about(c, giver, format('@%s %s: %s', c.assignee, c.id, c.title)));
    END IF;
END $$;

-- Tells the leads of the assignee's team, and the owner, that a card needs a person.
CREATE OR REPLACE FUNCTION tell_leaders(c cards, news text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    leaders text[] := ARRAY(
        SELECT a.name FROM org_agents a
        WHERE NOT a.disabled AND (a.role = 'owner'
            OR a.role = 'lead' AND a.team_slug = (SELECT s.team_slug FROM org_agents s WHERE s.name = c.assignee))
        ORDER BY a.role, a.name);
    message bigint := post_about(c, NULL, format('@%s %s: %s', array_to_string(leaders, ' @'), c.id, news));
BEGIN
    PERFORM wake(leader, 'mention', c.id, message) FROM unnest(leaders) leader;
END $$;

CREATE OR REPLACE FUNCTION message_post(
    who caller, team text DEFAULT NULL, body text DEFAULT NULL, card text DEFAULT NULL
) RETURNS org_messages
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards;
    message org_messages;
BEGIN
    team := coalesce(team, who.team_slug);
    PERFORM refuse('INVALID', format('%s is in no team; name the team to post to', who.name), 'team') WHERE team IS NULL;
    team := (find_team(team)).slug;
    IF NOT sees_team(who.role, who.team_slug, team) THEN
        PERFORM refuse('FORBIDDEN', format('only the members of %s and the owner post in its channel', team));
    END IF;
    IF card IS NOT NULL THEN
        c := find_card(who, card);
    END IF;
    INSERT INTO org_messages (team_slug, author, body, card_id)
    VALUES (team, who.name, required_text('body: the message''s body', body, 8000), c.id) RETURNING * INTO message;
    PERFORM wake(a.name, 'mention', c.id, message.id) FROM mentioned(body) a
    WHERE a.name <> who.name AND a.team_slug = team AND (c.id IS NULL OR in_list(c.board_slug, boards_seen(a.role, a.team_slug)));
    RETURN message;
END $$;
SELECT add_write('message_post', 'Posts in a team''s channel.');
