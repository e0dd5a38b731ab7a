-- Renaming a member, team, board, project or feature. Foreign keys carry the new name to every table but card_events,
-- which has none because an event outlives its board. Writes wait for a rename, and reads do not.

-- Keeps every write to a card or an event waiting until the commit. New writes queue behind this while it waits for
-- those in flight, so it does not wait long.
CREATE OR REPLACE FUNCTION hold_writes() RETURNS void
LANGUAGE plpgsql VOLATILE SET lock_timeout = '5s' AS $$
BEGIN
    PERFORM set_config('idle_in_transaction_session_timeout', '2s', true);
    LOCK TABLE cards, card_events IN EXCLUSIVE MODE;
EXCEPTION WHEN lock_not_available THEN
    PERFORM refuse('UNAVAILABLE', 'another transaction has been writing for 5 seconds; try the rename again when it has ended');
END $$;

-- Gives a row a new name in its column "key", if the row is at the expected version. Returns whether the name changed.
CREATE OR REPLACE FUNCTION rename_row(what text, source regclass, key text, id bigint, old_name text,
    new_name text, expected_version int)
RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    renamed int;
BEGIN
    IF old_name = new_name THEN
        RETURN false;
    END IF;
    PERFORM hold_writes();
    PERFORM lock_version(format('the %s %s', what, old_name), source, id, expected_version, renamed => false);
    EXECUTE format('UPDATE %s t SET %I = $1 WHERE t.id = $2 AND t.%2$I = $3', source, key) USING new_name, id, old_name;
    GET DIAGNOSTICS renamed = ROW_COUNT;
    IF renamed = 0 THEN
        PERFORM refuse('CONFLICT', format('the %s %s was renamed just now; look again', what, quoted(old_name)));
    ELSIF what = 'member' THEN
        UPDATE card_events e SET actor = new_name WHERE e.actor = old_name;
    ELSIF what = 'board' THEN
        UPDATE card_events e SET board_slug = new_name WHERE e.board_slug = old_name AND NOT e.board_gone;
    ELSIF what = 'team' THEN
        UPDATE card_events e SET team_slug = new_name WHERE e.team_slug = old_name;
    END IF;
    PERFORM renew_leases(alive_at => now());
    RETURN true;
EXCEPTION WHEN unique_violation THEN
    PERFORM require_unused(what, new_name, true);
END $$;

-- A write that waited for its own caller's rename has the old name. The store runs it again on this SQLSTATE.
CREATE OR REPLACE FUNCTION retry_if_renamed(who caller) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM org_agents a WHERE a.id = who.id AND a.name = who.name) THEN
        RAISE serialization_failure USING MESSAGE = format('%s was renamed while this call waited; send it again', who.name);
    END IF;
END $$;
