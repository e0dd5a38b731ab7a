-- The record of pauses, for the digest.

-- Follows a change to the pause of a member whose row is locked.
CREATE OR REPLACE FUNCTION note_pause(member text, card text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    UPDATE pauses p SET ends_at = now() FROM org_agents a WHERE a.name = member AND p.member_id = a.id AND p.ends_at > now();
    INSERT INTO pauses (member_id, reason, card_id, ends_at)
    SELECT a.id, a.pause_reason, card, CASE WHEN a.paused THEN 'infinity' ELSE a.paused_until END FROM org_agents a WHERE a.name = member AND is_paused(a)
$$;
