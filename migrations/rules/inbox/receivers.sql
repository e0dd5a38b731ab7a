-- Receivers of notifications. The board calls nobody: `board notify` does, and keeps its place here.

-- A notifier that names itself takes the receiver with "taking", which leaves its place as it is.
-- It keeps the receiver by calling at least once a minute.
CREATE OR REPLACE FUNCTION receiver_set(
    who caller, name text, place jsonb, problem text DEFAULT NULL, notifier text DEFAULT NULL,
    taking boolean DEFAULT NULL, leaving boolean DEFAULT NULL
) RETURNS jsonb
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    most CONSTANT int := 100;
    kept receivers;
BEGIN
    PERFORM require_person(who, 'be notified');
    name := required_text('name', name, 100);
    notifier := optional_text('notifier', notifier, 100);
    PERFORM refuse_value('place', 'must be a JSON object of at most 512 KB')
    WHERE jsonb_typeof(place) IS DISTINCT FROM 'object' OR octet_length(place::text) > 524288;
    PERFORM refuse('CONFLICT', format('%s has %s receivers, which is the limit', who.name, most))
    WHERE most <= (SELECT count(*) FROM receivers r WHERE r.member_id = who.id AND r.name <> name);
    INSERT INTO receivers (member_id, name, place, notifier) VALUES (who.id, name, place, notifier) ON CONFLICT DO NOTHING;
    SELECT * INTO kept FROM receivers r WHERE r.member_id = who.id AND r.name = name FOR UPDATE;
    -- One that has lost the receiver has a stale place, however long ago that was.
    PERFORM refuse('LEASE_LOST', format('another notifier sends to %s', name))
    WHERE kept.notifier IS DISTINCT FROM notifier
        AND (kept.notifier IS NOT NULL AND kept.seen_at > now() - interval '1 minute' OR notifier IS NOT NULL AND taking IS NOT TRUE);
    UPDATE receivers r SET place = CASE WHEN taking THEN r.place ELSE place END, seen_at = now(),
        notifier = CASE WHEN leaving IS NOT TRUE THEN notifier END,
        problem = CASE WHEN taking THEN r.problem ELSE clip(problem, 500) END,
        failing_since = CASE WHEN taking THEN r.failing_since WHEN problem IS NOT NULL THEN coalesce(r.failing_since, now()) END
    WHERE r.member_id = who.id AND r.name = name RETURNING * INTO kept;
    RETURN to_jsonb(kept) - 'member_id' - 'notifier';
END $$;
SELECT add_write('receiver_set',
    'For a notifier: keeps its place for one of the caller''s receivers, and says whether that is failing.');

CREATE OR REPLACE FUNCTION public.board_receivers()
RETURNS TABLE (name text, place jsonb, problem text, failing_since timestamptz, seen_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT reader();
    SELECT r.name, r.place, r.problem, r.failing_since, r.seen_at FROM reader() who JOIN receivers r ON r.member_id = who.id
    ORDER BY r.name
$$;
COMMENT ON FUNCTION public.board_receivers IS
    'Where the caller''s notifications go. One that no notifier has used for 30 days is forgotten.';
