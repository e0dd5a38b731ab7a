-- Pausing a member, and the record of pauses that the digest reads.

-- Follows a change to the pause of a member whose row is locked.
CREATE OR REPLACE FUNCTION note_pause(member text, card text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    UPDATE pauses p SET ends_at = now() FROM org_agents a WHERE a.name = member AND p.member_id = a.id AND p.ends_at > now();
    INSERT INTO pauses (member_id, reason, card_id, ends_at)
    SELECT a.id, a.pause_reason, card, CASE WHEN a.paused THEN 'infinity' ELSE a.paused_until END
    FROM org_agents a WHERE a.name = member AND is_paused(a)
$$;

CREATE OR REPLACE FUNCTION set_member_pause(who caller, member text, pause boolean, until timestamptz)
RETURNS org_agents
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    a org_agents;
BEGIN
    a := find_member('member', member, 'NOT_FOUND');
    IF NOT manages_member(who, a.name) THEN
        PERFORM refuse('FORBIDDEN', format('only a person, dispatch or its team''s lead may pause or resume %s', a.name));
    ELSIF checked_time('until', until) <= now() THEN
        PERFORM refuse('INVALID', format('until must be after now, %s', utc(now())), 'until');
    END IF;
    UPDATE org_agents s SET paused = pause AND until IS NULL, paused_until = until, pause_reason = NULL
    WHERE s.name = a.name RETURNING * INTO a;
    PERFORM clear_stop(who, a.name);
    PERFORM note_pause(a.name, NULL);
    RETURN a;
END $$;

CREATE OR REPLACE FUNCTION member_pause(who caller, member text, until timestamptz DEFAULT NULL) RETURNS org_agents
LANGUAGE sql VOLATILE AS $$
    SELECT set_member_pause(who, member, true, until)
$$;
SELECT add_write('member_pause', 'Stops cards being claimed for an agent.');

CREATE OR REPLACE FUNCTION member_resume(who caller, member text) RETURNS org_agents
LANGUAGE sql VOLATILE AS $$
    SELECT set_member_pause(who, member, false, NULL)
$$;
SELECT add_write('member_resume', 'Ends an agent''s pause, a rate limit''s too.');
