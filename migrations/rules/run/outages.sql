-- What becomes of runs when the board itself has been away, or has been put back to an earlier time.

-- A restored database would give out run ids again that workers of the lost time still hold. So they go on from a number
-- that grows with the clock, a hundred a second, and from beyond any that the replaced database is known to have used.
CREATE OR REPLACE FUNCTION skip_lost_runs(last_used bigint DEFAULT 0) RETURNS void
LANGUAGE sql VOLATILE SET search_path FROM CURRENT AS $$
    SELECT setval(counter, greatest(nextval(counter), last_used, (extract(epoch FROM now() - '2026-01-01T00:00Z') * 100)::bigint))
    FROM pg_get_serial_sequence('card_runs', 'id') counter
$$;

-- After a time in which no heartbeat could get through: each run that was alive when it began gets a whole lease in
-- which to call in. Returns how many did.
CREATE OR REPLACE FUNCTION renew_leases(alive_at timestamptz) RETURNS int
LANGUAGE sql VOLATILE AS $$
    WITH renewed AS (
        UPDATE card_runs r SET lease_until = greatest(r.lease_until, clock_timestamp() + make_interval(secs => r.lease_seconds))
        WHERE r.id IN (
            SELECT s.id FROM card_runs s WHERE s.finished_at IS NULL AND s.lease_until >= alive_at FOR NO KEY UPDATE SKIP LOCKED)
        RETURNING r.id)
    SELECT count(*)::int FROM renewed
$$;

-- Each server calls this every second, and after a gap before it serves anything. Returns how many leases it renewed.
-- While a rename holds writes up, it records nothing and returns null. So that time is a gap even if the rename fails.
CREATE OR REPLACE FUNCTION pulse() RETURNS int
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    was settings;
    here text := concat_ws('/', (pg_control_system()).system_identifier, (
        SELECT d.oid FROM pg_database d WHERE d.datname = current_database()),
        'cards'::regclass::oid);
    excused int := 0;
BEGIN
    BEGIN
        LOCK TABLE cards IN ROW SHARE MODE NOWAIT;
    EXCEPTION WHEN lock_not_available THEN
        RETURN NULL;
    END;
    PERFORM set_config('synchronous_commit', 'off', true); -- A pulse that is lost only makes the gap look longer.
    SELECT * INTO was FROM settings FOR UPDATE;
    PERFORM skip_lost_runs() WHERE was.pulse_in <> here;
    IF was.pulse_at < clock_timestamp() - interval '3 seconds' THEN
        excused := renew_leases(was.pulse_at);
        UPDATE settings SET back_at = clock_timestamp();
    END IF;
    UPDATE settings SET pulse_at = clock_timestamp(), pulse_in = here;
    RETURN excused;
END $$;
