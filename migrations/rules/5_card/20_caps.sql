-- Caps in dollars. Each has a running sum for its present period, to which a trigger adds what runs report.

CREATE OR REPLACE FUNCTION dollars(usd numeric) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT '$' || round(usd, 2)
$$;

CREATE OR REPLACE FUNCTION cap_name(k caps) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT format('cap of %s a %s on %s', dollars(k.usd), k.per, coalesce(k.agent, 'the project ' || k.project_slug, 'the board ' || k.board_slug, 'everything'))
$$;

CREATE OR REPLACE FUNCTION period_end(k caps) RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT (date_trunc(k.per, now() AT TIME ZONE k.time_zone) + ('1 ' || k.per)::interval) AT TIME ZONE k.time_zone
$$;

CREATE OR REPLACE FUNCTION covers(k caps, agent text, project text, board text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT (k.agent IS NULL OR k.agent = $2) AND (k.project_slug IS NULL OR k.project_slug = $3) AND (k.board_slug IS NULL OR k.board_slug = $4)
$$;

CREATE OR REPLACE FUNCTION reached_caps() RETURNS SETOF caps
LANGUAGE sql STABLE AS $$
    SELECT k.* FROM cap_sums s JOIN caps k ON k.id = s.cap_id WHERE s.ends_at > now() AND s.spent >= k.usd
$$;

-- Names a cap that holds this work back, or is null.
CREATE OR REPLACE FUNCTION cap_reason(agent text, project text, board text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
    RETURN (
        SELECT format('The %s is reached. Work goes on at %s, or when it is raised.', cap_name(k), utc(period_end(k)))
        FROM reached_caps() k WHERE covers(k, agent, project, board) ORDER BY period_end(k) DESC, k.id LIMIT 1);
END $$;

-- Gives a locked card back to its queue if a cap holds it, and then says why. A run with only its checks left costs no more.
CREATE OR REPLACE FUNCTION enforce_caps(c cards, r card_runs) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    reason text := CASE WHEN is_lane(r.runtime) AND r.held_report IS NULL THEN cap_reason(r.agent, c.project_slug, c.board_slug) END;
BEGIN
    IF reason IS NOT NULL THEN
        r.trouble := 'cap';
        r.costs_wake := false;
        PERFORM close_run(r, 'released', reason, NULL, NULL);
        PERFORM settle(c, NULL, 'released', jsonb_build_object('run', r.id, 'outcome', 'released', 'trouble', 'cap', 'summary', reason));
    END IF;
    RETURN reason;
END $$;

CREATE OR REPLACE FUNCTION cap_mark(k caps, spent numeric) RETURNS int
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN spent >= k.usd THEN 100 WHEN spent >= k.usd * 0.8 THEN 80 ELSE 0 END
$$;

CREATE OR REPLACE FUNCTION withdraw_cap_news(cap bigint, actor text, why text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    WITH cleared AS (
        UPDATE card_attention a SET cleared_at = now(), cleared_by = actor, resolution = why
        WHERE a.id = (SELECT o.id FROM cap_sums s JOIN card_attention o ON o.id = s.attention_id WHERE s.cap_id = cap AND o.cleared_at IS NULL FOR UPDATE OF o SKIP LOCKED)
        RETURNING a.id, a.card_id)
    SELECT emit(c.board_slug, c.id, 'attention_cleared', actor, jsonb_build_object('attention_id', a.id, 'resolution', why))
    FROM cleared a JOIN cards c ON c.id = a.card_id
$$;

-- Tells people that a run on this locked card has taken a cap past a mark.
CREATE OR REPLACE FUNCTION announce_cap(k caps, spent numeric, c cards, agent text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    mark int := cap_mark(k, spent);
    item card_attention;
BEGIN
    PERFORM withdraw_cap_news(k.id, agent, 'There is later news of this cap.');
    INSERT INTO card_attention (card_id, raised_by, reason)
    VALUES (c.id, agent, CASE mark
        WHEN 100 THEN format('The %s is reached, so that work waits until %s. To go on sooner, raise it: `board cap set%s --per %s --usd SUM`', cap_name(k),
            utc(period_end(k)), coalesce(' --agent ' || k.agent, ' --project ' || k.project_slug, ' --board ' || k.board_slug, ''), k.per)
        ELSE format('The %s is 80%% spent: %s so far.', cap_name(k), dollars(spent)) END)
    RETURNING * INTO item;
    PERFORM emit(c.board_slug, c.id, 'attention_raised', agent,
        jsonb_build_object('attention_id', item.id, 'excerpt', item.reason, 'cap', k.id, 'percent', mark));
    UPDATE cap_sums s SET told = mark, attention_id = item.id WHERE s.cap_id = k.id;
    INSERT INTO pauses (cap_id, reason, card_id, ends_at) SELECT k.id, format('The %s was reached.', cap_name(k)), c.id, period_end(k) WHERE mark = 100;
END $$;

-- A run that no cap covers takes no lock here.
CREATE OR REPLACE FUNCTION add_to_caps() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    more numeric := NEW.cost_usd::numeric - coalesce(OLD.cost_usd::numeric, 0);
    c cards;
    k caps;
    total cap_sums;
BEGIN
    IF NOT EXISTS (SELECT FROM caps) THEN
        RETURN NULL;
    END IF;
    SELECT * INTO c FROM cards s WHERE s.id = NEW.card_id;
    IF EXISTS (SELECT FROM caps s WHERE covers(s, NEW.agent, c.project_slug, c.board_slug)) THEN
        PERFORM take_contended_lock('caps', '2s');
        FOR k IN SELECT * FROM caps s WHERE covers(s, NEW.agent, c.project_slug, c.board_slug) ORDER BY s.id LOOP
            UPDATE cap_sums s SET ends_at = period_end(k), spent = 0, told = 0 WHERE s.cap_id = k.id AND s.ends_at <= now();
            UPDATE cap_sums s SET spent = greatest(s.spent + more, 0) WHERE s.cap_id = k.id RETURNING * INTO total;
            PERFORM announce_cap(k, total.spent, c, NEW.agent) WHERE cap_mark(k, total.spent) > total.told;
        END LOOP;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER caps AFTER UPDATE OF cost_usd ON card_runs
FOR EACH ROW WHEN (NEW.cost_usd <> coalesce(OLD.cost_usd, 0) AND NOT NEW.imported) EXECUTE FUNCTION add_to_caps();

-- A new cap, or one in a new zone, starts from the runs that began in its period.
CREATE OR REPLACE FUNCTION count_cap() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    began timestamptz := date_trunc(NEW.per, now(), NEW.time_zone);
    so_far numeric := (SELECT s.spent FROM cap_sums s WHERE s.cap_id = NEW.id AND s.ends_at = period_end(NEW));
BEGIN
    IF so_far IS NULL THEN
        SELECT coalesce(sum(r.cost_usd::numeric), 0) INTO so_far
        FROM (
            SELECT s.agent, c.project_slug, c.board_slug, s.claimed_at, s.cost_usd FROM card_runs s JOIN cards c ON c.id = s.card_id
            UNION ALL SELECT p.agent, p.project_slug, p.board_slug, p.claimed_at, p.cost_usd FROM purged_runs p) r
        WHERE r.claimed_at >= began AND covers(NEW, r.agent, r.project_slug, r.board_slug);
    END IF;
    INSERT INTO cap_sums AS s VALUES (NEW.id, period_end(NEW), so_far, cap_mark(NEW, so_far))
    ON CONFLICT (cap_id) DO UPDATE SET ends_at = excluded.ends_at, spent = excluded.spent, told = excluded.told;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER sums AFTER INSERT OR UPDATE OF usd, time_zone ON caps FOR EACH ROW EXECUTE FUNCTION count_cap();
CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON caps FOR EACH ROW EXECUTE FUNCTION announce_change('cap');

CREATE OR REPLACE FUNCTION lift_cap(who caller, k caps, why text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT withdraw_cap_news(k.id, who.name, why);
    UPDATE pauses p SET ends_at = now() WHERE p.cap_id = k.id AND p.ends_at > now()
$$;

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
        IF FOUND AND k.id NOT IN (SELECT s.id FROM reached_caps() s) THEN
            PERFORM lift_cap(who, k, format('It is now a %s.', cap_name(k)));
        END IF;
    END IF;
    RETURN k;
END $$;

CREATE OR REPLACE FUNCTION cap_delete(who caller, per text DEFAULT NULL, agent text DEFAULT NULL, project text DEFAULT NULL, board text DEFAULT NULL) RETURNS caps
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    k caps := cap_on(who, agent, project, board, per);
BEGIN
    PERFORM refuse('NOT_FOUND', 'there is no such cap; `board cap list` shows them') WHERE k.id IS NULL;
    PERFORM lift_cap(who, k, 'The cap was removed.');
    DELETE FROM caps s WHERE s.id = k.id;
    RETURN k;
END $$;

-- The agents whose last run told no cost. Of those that have not run lately, only Claude Code is sure to tell it.
CREATE OR REPLACE FUNCTION agents_without_cost(seen text[]) RETURNS SETOF org_agents
LANGUAGE sql STABLE AS $$
    SELECT a.* FROM org_agents a LEFT JOIN (
        SELECT DISTINCT ON (r.agent) r.agent, r.cost_usd IS NULL AS silent
        FROM (SELECT s.* FROM card_runs s ORDER BY s.id DESC LIMIT 2000) r JOIN cards c ON c.id = r.card_id
        WHERE among(c.board_slug, seen) AND (r.cost_usd IS NOT NULL OR r.outcome = 'done' OR r.tokens > 0 AND r.finished_at IS NOT NULL)
        ORDER BY r.agent, r.id DESC) last ON last.agent = a.name
    WHERE is_lane(a.runtime) AND NOT a.disabled AND coalesce(last.silent, a.runtime NOT IN ('claude-code', 'imported') AND a.role <> 'dispatch')
$$;
