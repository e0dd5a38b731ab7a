-- Adding a cap, for a caller that must not replace one which it has not seen.

CREATE OR REPLACE FUNCTION cap_create(
    who caller, usd double precision, per text DEFAULT NULL, agent text DEFAULT NULL, project text DEFAULT NULL, board text DEFAULT NULL, time_zone text DEFAULT NULL
) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    k caps := cap_on(who, agent, project, board, coalesce(per, 'day'));
BEGIN
    PERFORM refuse('CONFLICT', format('there is already a %s; change that one instead', cap_name(k))) WHERE k.id IS NOT NULL;
    RETURN cap_set(who, usd, k.per, agent, project, board, time_zone);
END $$;

SELECT add_write('cap_create', 'As a person: adds a cap, and refuses if there is such a cap already.');
