-- Setting and removing caps, and telling of one that is reached.

CREATE OR REPLACE FUNCTION tell_of_cap() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM place_holdups() WHERE NOT is_importing(); -- An import may bring the item with it.
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER reached AFTER UPDATE OF told ON cap_sums FOR EACH ROW WHEN (NEW.told = 100 AND OLD.told < 100) EXECUTE FUNCTION tell_of_cap();

-- The cap that these arguments name, whether or not it exists yet. With no period, it is the only one there, or else the day's.
CREATE OR REPLACE FUNCTION cap_on(who caller, agent text, project text, board text, per text) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    k caps;
    there caps[];
BEGIN
    PERFORM require_person(who, 'change a cap');
    PERFORM refuse('INVALID', 'a cap is on one agent, one project or one board, or with none of them on everything') WHERE num_nonnulls(agent, project, board) > 1;
    k.agent := CASE WHEN agent IS NOT NULL THEN (find_member('agent', agent)).name END;
    k.project_slug := CASE WHEN project IS NOT NULL THEN (find_project(project)).slug END;
    k.board_slug := CASE WHEN board IS NOT NULL THEN (find_board(who, board)).slug END;
    k.per := checked_word('per', per, '{day,week,month}');
    PERFORM take_contended_lock('caps', '2s');
    there := ARRAY(
        SELECT s FROM caps s WHERE (s.agent, s.project_slug, s.board_slug, s.per) IS NOT DISTINCT FROM (k.agent, k.project_slug, k.board_slug, coalesce(k.per, s.per)));
    PERFORM refuse_value('per', 'is needed, since there are caps for several periods: day, week or month') WHERE cardinality(there) > 1;
    k.per := coalesce(k.per, 'day');
    RETURN coalesce(there[1], k);
END $$;

CREATE OR REPLACE FUNCTION cap_set(
    who caller, usd double precision, per text DEFAULT NULL, agent text DEFAULT NULL, project text DEFAULT NULL, board text DEFAULT NULL, time_zone text DEFAULT NULL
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

CREATE OR REPLACE FUNCTION cap_delete(who caller, per text DEFAULT NULL, agent text DEFAULT NULL, project text DEFAULT NULL, board text DEFAULT NULL) RETURNS caps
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
