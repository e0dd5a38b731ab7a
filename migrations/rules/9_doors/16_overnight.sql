-- The doors to caps, recurring cards and receivers.

SELECT add_write('cap_set', 'As a person: sets or changes the cap on an agent, a project, a board, or with none of them on everything.');

SELECT add_write('cap_delete', 'As a person: removes a cap.');

CREATE OR REPLACE FUNCTION public.board_cap_costs() RETURNS TABLE (id bigint, spent jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    seen text[] := boards_asked_for(who, NULL);
    has_hidden boolean := EXISTS (SELECT FROM boards b WHERE NOT among(b.slug, seen));
BEGIN
    RETURN QUERY
    SELECT k.id, cap_cost(k, seen, who.role = 'owner') || CASE WHEN has_hidden AND k.board_slug IS NULL THEN '{"partial": true}' ELSE '{}' END::jsonb
    FROM caps k WHERE k.board_slug IS NULL OR among(k.board_slug, seen);
END $$;
COMMENT ON FUNCTION public.board_cap_costs IS 'What was spent under each cap in its present period, on the boards that the caller sees, as {usd, partial, estimated}.';

CREATE OR REPLACE FUNCTION public.board_member_caps(names text[]) RETURNS TABLE (member text, reason text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    seen text[] := boards_asked_for(reader(), NULL);
BEGIN
    RETURN QUERY
    SELECT a.name COLLATE "default", coalesce(cap_reason(a.name, NULL, NULL), (
        SELECT min(q.why) FROM (
            SELECT cap_reason(a.name, c.project_slug, c.board_slug) FROM cards c
            WHERE c.assignee = a.name AND c.status = 'ready' AND among(c.board_slug, seen) GROUP BY c.project_slug, c.board_slug) q (why)
        HAVING count(q.why) = count(*)))
    FROM org_agents a WHERE a.name = ANY (names) AND is_lane(a.runtime) AND EXISTS (SELECT FROM reached_caps());
END $$;
COMMENT ON FUNCTION public.board_member_caps IS 'For these members, the cap that keeps each from all its work, if one does.';

CREATE OR REPLACE FUNCTION public.board_cap_states()
RETURNS TABLE (id bigint, spent_usd double precision, reached boolean, resets_at timestamptz, unseen_agents text[])
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT reader();
    WITH seen AS MATERIALIZED (SELECT boards_asked_for(reader(), NULL) AS slugs),
        silent AS MATERIALIZED (SELECT a.* FROM seen, agents_without_cost(seen.slugs) a)
    SELECT k.id, coalesce((shown.spent ->> 'usd')::double precision, 0), coalesce(s.spent >= k.usd, false), period_end(k), ARRAY(
        SELECT a.name FROM silent a LEFT JOIN boards b ON b.slug = k.board_slug
        WHERE a.name = coalesce(k.agent, a.name) AND sees_team(a.role, a.team_slug, b.team_slug) ORDER BY a.name)
    FROM board_cap_costs() shown JOIN caps k USING (id) LEFT JOIN cap_sums s ON s.cap_id = k.id AND s.ends_at > now()
$$;
COMMENT ON FUNCTION public.board_cap_states IS 'What each cap has counted in its present period on the boards that the caller sees, and the agents under it whose cost it cannot see.';

SELECT add_write('schedule_create', 'Sets up a recurring card. "card" is an object of the arguments of board_card_create. A server reads the cron expression.');

SELECT add_write('schedule_update', 'Changes, pauses or resumes a recurring card.');

SELECT add_write('schedule_run', 'Makes a recurring card''s next card now.');

SELECT add_write('schedule_delete', 'Ends a recurring card. The cards that it made stay.');

SELECT add_write('receiver_set', 'For a notifier: keeps its place for one of the caller''s receivers, and says whether that is failing.',
    key_after => 'problem');

CREATE OR REPLACE FUNCTION public.board_receivers() RETURNS TABLE (name text, place jsonb, problem text, failing_since timestamptz, seen_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT reader();
    SELECT r.name, r.place, r.problem, r.failing_since, r.seen_at FROM reader() who JOIN receivers r ON r.member_id = who.id ORDER BY r.name
$$;
COMMENT ON FUNCTION public.board_receivers IS 'Where the caller''s notifications go. One that no notifier has used for 30 days is forgotten.';
