-- Setting and removing caps, and telling of one that is reached.

CREATE OR REPLACE FUNCTION tell_of_cap() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM place_holdups() WHERE NOT is_importing(); -- An import may bring the item with it.
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER reached AFTER UPDATE OF told ON cap_sums FOR EACH ROW WHEN (NEW.told = 100 AND OLD.told < 100)
EXECUTE FUNCTION tell_of_cap();

-- The cap that these arguments name, whether or not it exists yet. With no period, it is the only one there, or else the day's.
CREATE OR REPLACE FUNCTION cap_on(who caller, agent text, project text, board text, per text) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    k caps;
    there caps[];
BEGIN
    PERFORM require_person(who, 'change a cap');
    PERFORM refuse('INVALID', 'a cap is on one agent, one project or one board, or with none of them on everything')
    WHERE num_nonnulls(agent, project, board) > 1;
    k.agent := CASE WHEN agent IS NOT NULL THEN (find_member('agent', agent)).name END;
    k.project_slug := CASE WHEN project IS NOT NULL THEN (find_project(project)).slug END;
    k.board_slug := CASE WHEN board IS NOT NULL THEN (find_board(who, board)).slug END;
    k.per := checked_word('per', per, '{day,week,month}');
    PERFORM take_contended_lock('caps', '2s');
    there := ARRAY(
        SELECT s FROM caps s WHERE (s.agent, s.project_slug, s.board_slug, s.per) IS NOT DISTINCT FROM (k.agent,
            k.project_slug, k.board_slug, coalesce(k.per, s.per)));
    PERFORM refuse_value('per', 'is needed, since there are caps for several periods: day, week or month')
    WHERE cardinality(there) > 1;
    k.per := coalesce(k.per, 'day');
    RETURN coalesce(there[1], k);
END $$;

CREATE OR REPLACE FUNCTION cap_set(
    who caller, usd double precision, per text DEFAULT NULL, agent text DEFAULT NULL, project text DEFAULT NULL,
    board text DEFAULT NULL, time_zone text DEFAULT NULL
) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    k caps := cap_on(who, agent, project, board, per);
BEGIN
    k.usd := checked_range('usd: the sum', coalesce(usd, 0), 0.01, 1e9);
    k.time_zone := checked_zone(coalesce(time_zone, k.time_zone));
    IF k.id IS NULL THEN
        INSERT INTO caps (agent, project_slug, board_slug, per, usd, time_zone)
        VALUES (k.agent, k.project_slug, k.board_slug, k.per, k.usd, k.time_zone) RETURNING * INTO k;
    ELSE
        UPDATE caps s SET usd = k.usd, time_zone = k.time_zone WHERE s.id = k.id AND (s.usd, s.time_zone) <> (k.usd, k.time_zone);
        PERFORM withdraw_cap_news(k.id, who.name, format('It is now a %s.', cap_name(k))) WHERE FOUND;
    END IF;
    PERFORM place_holdups();
    RETURN k;
END $$;
SELECT add_write('cap_set',
    'As a person: sets or changes the cap on an agent, a project, a board, or with none of them on everything.');

CREATE OR REPLACE FUNCTION cap_delete(who caller, per text DEFAULT NULL, agent text DEFAULT NULL,
    project text DEFAULT NULL, board text DEFAULT NULL) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    k caps := cap_on(who, agent, project, board, per);
BEGIN
    PERFORM refuse('NOT_FOUND', 'there is no such cap; `board cap list` shows them') WHERE k.id IS NULL;
    PERFORM withdraw_cap_news(k.id, who.name, 'The cap was removed.');
    UPDATE pauses p SET ends_at = now() WHERE p.cap_id = k.id AND p.ends_at > now();
    DELETE FROM caps s WHERE s.id = k.id;
    PERFORM place_holdups();
    RETURN k;
END $$;
SELECT add_write('cap_delete', 'As a person: removes a cap.');

CREATE OR REPLACE FUNCTION public.board_cap_costs() RETURNS TABLE (id bigint, spent jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := reader();
    seen text[] := boards_asked_for(who, NULL);
    has_hidden boolean := EXISTS (SELECT FROM boards b WHERE NOT in_list(b.slug, seen));
BEGIN
    RETURN QUERY
    SELECT k.id, cap_cost(k, seen, who.role = 'owner')
        || CASE WHEN has_hidden AND k.board_slug IS NULL THEN '{"partial": true}' ELSE '{}' END::jsonb
    FROM caps k WHERE k.board_slug IS NULL OR in_list(k.board_slug, seen);
END $$;
COMMENT ON FUNCTION public.board_cap_costs IS
    'What was spent under each cap in its present period, on the boards that the caller sees, as {usd, partial, estimated}.';

CREATE OR REPLACE FUNCTION public.board_member_caps(names text[]) RETURNS TABLE (member text, reason text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    seen text[] := boards_asked_for(reader(), NULL);
BEGIN
    RETURN QUERY
    SELECT a.name COLLATE "default", coalesce(cap_reason(a.name, NULL, NULL), (
        SELECT min(q.why) FROM (
            SELECT cap_reason(a.name, c.project_slug, c.board_slug) FROM cards c
            WHERE c.assignee = a.name AND c.status = 'ready' AND in_list(c.board_slug, seen)
            GROUP BY c.project_slug, c.board_slug) q (why)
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
        WHERE a.name = coalesce(k.agent, a.name) AND sees_team(a.role, a.team_slug, b.team_slug)
            AND (num_nonnulls(k.project_slug, k.board_slug) = 0 OR EXISTS (
                SELECT FROM seen, cards c WHERE in_list(c.board_slug, seen.slugs) AND covers(k, a.name, c.project_slug, c.board_slug)
                    AND (c.assignee = a.name OR EXISTS (SELECT FROM card_runs r WHERE r.card_id = c.id AND r.agent = a.name))))
        ORDER BY a.name)
    FROM board_cap_costs() shown JOIN caps k USING (id) LEFT JOIN cap_sums s ON s.cap_id = k.id AND s.ends_at > now()
$$;
COMMENT ON FUNCTION public.board_cap_states IS
    'What each cap has counted in its present period on the boards that the caller sees, and the agents under it whose cost it cannot see.';

CREATE OR REPLACE FUNCTION cap_create(
    who caller, usd double precision, per text DEFAULT NULL, agent text DEFAULT NULL, project text DEFAULT NULL,
    board text DEFAULT NULL, time_zone text DEFAULT NULL
) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    k caps := cap_on(who, agent, project, board, coalesce(per, 'day'));
BEGIN
    PERFORM refuse('CONFLICT', format('there is already a %s; change that one instead', cap_name(k))) WHERE k.id IS NOT NULL;
    RETURN cap_set(who, usd, k.per, agent, project, board, time_zone);
END $$;
SELECT add_write('cap_create', 'As a person: adds a cap, and refuses if there is such a cap already.');
