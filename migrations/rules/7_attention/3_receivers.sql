-- Receivers of notifications. The board calls nobody: `board notify` does, and keeps its place here.

CREATE OR REPLACE FUNCTION receiver_set(who caller, name text, place jsonb, problem text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    most CONSTANT int := 100;
    kept receivers;
BEGIN
    PERFORM require_person(who, 'be notified');
    name := required_text('name', name, 100);
    PERFORM refuse_value('place', 'must be a JSON object of at most 512 KB') WHERE jsonb_typeof(place) IS DISTINCT FROM 'object' OR octet_length(place::text) > 524288;
    PERFORM refuse('CONFLICT', format('%s has %s receivers, which is the limit', who.name, most))
    WHERE most <= (SELECT count(*) FROM receivers r WHERE r.member_id = who.id AND r.name <> name);
    INSERT INTO receivers AS r (member_id, name, place, problem, failing_since)
    VALUES (who.id, name, place, clip(problem, 500), CASE WHEN problem IS NOT NULL THEN now() END)
    ON CONFLICT ON CONSTRAINT receivers_pkey DO UPDATE SET place = excluded.place, problem = excluded.problem, seen_at = now(),
        failing_since = CASE WHEN problem IS NOT NULL THEN coalesce(r.failing_since, now()) END
    RETURNING * INTO kept;
    RETURN to_jsonb(kept) - 'member_id';
END $$;
