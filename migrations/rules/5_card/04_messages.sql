-- Comments, channels, mentions and wakeups. None of them ever moves a card.

-- Gives a lane agent a reason to wake. It has at most one for each card.
CREATE OR REPLACE FUNCTION wake(member text, why text, card text, message bigint) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO org_wakeups (agent, reason, card_id, message_id)
    SELECT a.name, why, card, message FROM org_agents a WHERE a.name = member AND is_lane(a.runtime) AND NOT a.disabled
    ON CONFLICT (card_id, agent) DO NOTHING;
END $$;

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

-- Comments on a locked card. The lock makes ids commit in order, which heartbeats rely on.
CREATE OR REPLACE FUNCTION add_comment(who caller, c cards, text text, place card_comments DEFAULT NULL) RETURNS card_comments
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    added card_comments;
BEGIN
    INSERT INTO card_comments (card_id, author, body, file, line, removed_line, head)
    VALUES (c.id, who.name, text, place.file, place.line, place.removed_line, place.head) RETURNING * INTO added;
    PERFORM emit(c.board_slug, c.id, 'commented', who.name,
        jsonb_build_object('comment_id', added.id, 'excerpt', clip(text, 500)));
    PERFORM wake(a.name, 'mention', c.id, NULL) FROM mentioned(text) a
    WHERE a.name <> who.name AND among(c.board_slug, boards_seen(a.role, a.team_slug));
    RETURN added;
END $$;

-- A comment with a file is on that file of the card's change, as it stands at one head.
CREATE OR REPLACE FUNCTION card_comment(
    who caller, card text, body text, file text DEFAULT NULL, line int DEFAULT NULL, removed_line boolean DEFAULT NULL, head text DEFAULT NULL
) RETURNS card_comments
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := lock_card(find_card(who, card));
    change card_changes;
    place card_comments;
BEGIN
    IF num_nonnulls(file, line, removed_line, head) > 0 THEN
        change := change_of(c.id);
        PERFORM refuse_value('file', format('%s is not among those that %s changes', quoted(file), c.id))
        WHERE NOT coalesce(change.files @> jsonb_build_array(jsonb_build_object('path', file)), false);
        PERFORM refuse('CONFLICT', 'the change has a new commit since you read it; look again', 'head') WHERE head <> change.head;
        place.file := file;
        place.line := checked_range('line', line, 1, 1e9);
        place.removed_line := removed_line;
        place.head := change.head;
    END IF;
    RETURN add_comment(who, c, required_text('body: the comment''s body', body, 8000), place);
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
    WHERE a.name <> who.name AND a.team_slug = team AND (c.id IS NULL OR among(c.board_slug, boards_seen(a.role, a.team_slug)));
    RETURN message;
END $$;

CREATE OR REPLACE FUNCTION wakeup_dismiss(who caller, id bigint) RETURNS org_wakeups
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    wakeup org_wakeups;
BEGIN
    DELETE FROM org_wakeups w
    WHERE w.id = id AND among(w.agent, self_and_managed(who))
        AND CASE WHEN w.card_id IS NOT NULL THEN EXISTS (SELECT FROM visible_cards(who, ARRAY[w.card_id]))
            ELSE sees_team(who.role, who.team_slug, (SELECT m.team_slug FROM org_messages m WHERE m.id = w.message_id)) END
    RETURNING * INTO wakeup;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no wakeup %s', id));
    END IF;
    RETURN wakeup;
END $$;

-- A notice is a call for attention that the board makes, on a locked card and in the name of its assignee.
-- With no member it is for any person.
CREATE OR REPLACE FUNCTION raise_notice(c cards, member text, topic text, reason text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    item card_attention;
BEGIN
    INSERT INTO card_attention (card_id, raised_by, member, topic, reason)
    VALUES (c.id, coalesce(c.assignee, c.created_by), member, topic, reason) RETURNING * INTO item;
    PERFORM emit(c.board_slug, c.id, 'attention_raised', NULL, jsonb_build_object('attention_id', item.id, 'member', member, 'excerpt', clip(reason, 500)));
END $$;

-- Ends a locked card's notice on a topic, and clears it unless a person has.
CREATE OR REPLACE FUNCTION withdraw_notice(c cards, topic text, why text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    WITH cleared AS (
        UPDATE card_attention a SET cleared_at = now(), cleared_by = a.raised_by, resolution = why
        WHERE a.card_id = c.id AND a.topic = $2 AND a.cleared_at IS NULL RETURNING a.id)
    SELECT emit(c.board_slug, c.id, 'attention_cleared', NULL, jsonb_build_object('attention_id', a.id, 'resolution', why)) FROM cleared a;
    UPDATE card_attention a SET topic = NULL WHERE a.card_id = c.id AND a.topic = $2
$$;
