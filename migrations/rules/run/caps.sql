-- Caps in dollars. Each has a running sum for its present period, to which a trigger adds what runs report.

CREATE OR REPLACE FUNCTION dollars(usd numeric) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT '$' || round(usd, 2)
$$;

CREATE OR REPLACE FUNCTION cap_name(k caps) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT format('cap of %s a %s on %s', dollars(k.usd), k.per,
        coalesce(k.agent, 'the project ' || k.project_slug, 'the board ' || k.board_slug, 'everything'))
$$;

CREATE OR REPLACE FUNCTION period_start(k caps) RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT date_trunc(k.per, now() AT TIME ZONE k.time_zone) AT TIME ZONE k.time_zone
$$;

CREATE OR REPLACE FUNCTION period_end(k caps) RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT (date_trunc(k.per, now() AT TIME ZONE k.time_zone) + ('1 ' || k.per)::interval) AT TIME ZONE k.time_zone
$$;

CREATE OR REPLACE FUNCTION covers(k caps, agent text, project text, board text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT (k.agent IS NULL OR k.agent = $2) AND (k.project_slug IS NULL OR k.project_slug = $3)
        AND (k.board_slug IS NULL OR k.board_slug = $4)
$$;

CREATE OR REPLACE FUNCTION cap_cost(k caps, seen text[], with_deleted boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    since timestamptz := period_start(k);
BEGIN
    RETURN (
        SELECT cost_of(sum(s.usd), bool_or(s.usd IS NULL), bool_or(s.estimated)) FROM spending(since) s
        WHERE covers(k, s.agent, s.project_slug, s.board_slug) AND may_see_spend(s.board_slug, seen, with_deleted));
END $$;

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

-- Ends a run that a limit on spending has stopped. Its card goes back to the queue, and has not failed.
CREATE OR REPLACE FUNCTION release_at_cap(c cards, r card_runs, reason text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    r.trouble := 'cap';
    r.costs_wake := false;
    PERFORM close_run(r, 'released', reason, NULL, NULL);
    PERFORM settle(c, NULL, 'released', jsonb_build_object('run', r.id, 'outcome', 'released', 'trouble', 'cap', 'summary', reason));
END $$;

-- Gives a locked card back to its queue if a cap holds it, and then says why. A run with only its checks left costs no more.
CREATE OR REPLACE FUNCTION enforce_caps(c cards, r card_runs) RETURNS text
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    reason text := CASE WHEN is_lane(r.runtime) AND r.held_report IS NULL THEN cap_reason(r.agent, c.project_slug, c.board_slug) END;
BEGIN
    IF reason IS NOT NULL THEN
        PERFORM release_at_cap(c, r, reason);
    END IF;
    RETURN reason;
END $$;

CREATE OR REPLACE FUNCTION withdraw_cap_news(cap bigint, actor text, why text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    WITH cleared AS (
        UPDATE card_attention a SET cleared_at = now(), cleared_by = actor, cleared_by_board = true, resolution = why
        WHERE a.id = (
            SELECT o.id FROM cap_sums s JOIN card_attention o ON o.id = s.attention_id
            WHERE s.cap_id = cap AND o.cleared_at IS NULL FOR UPDATE OF o SKIP LOCKED)
        RETURNING a.id, a.card_id)
    SELECT emit(c.board_slug, c.id, 'attention_cleared', actor, jsonb_build_object('attention_id', a.id, 'resolution', why))
    FROM cleared a JOIN cards c ON c.id = a.card_id
$$;

-- Warns, on a locked card, that a cap is 80% spent. All who see the card read it, so only what they all see counts here.
CREATE OR REPLACE FUNCTION warn_of_cap(k caps, c cards, agent text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    seen text[] := boards_seen('member', (board_of(c)).team_slug);
    spent numeric := cap_cost(k, seen, false) ->> 'usd';
    item card_attention;
BEGIN
    IF spent >= k.usd * 0.8 THEN
        PERFORM withdraw_cap_news(k.id, agent, 'There is later news of this cap.');
        INSERT INTO card_attention (card_id, raised_by, raised_by_board, reason)
        VALUES (c.id, agent, true, format('The %s is 80%% spent.', cap_name(k))) RETURNING * INTO item;
        PERFORM emit(c.board_slug, c.id, 'attention_raised', agent,
            jsonb_build_object('attention_id', item.id, 'excerpt', item.reason, 'cap', k.id, 'percent', 80));
        UPDATE cap_sums s SET told = 80, attention_id = item.id WHERE s.cap_id = k.id;
    END IF;
END $$;

-- Follows a change in a cap or its sum, and keeps the record of when it held work back. Its inbox item is a holdup.
CREATE OR REPLACE FUNCTION note_cap(k caps, total cap_sums) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    why text := format('The %s was reached.', cap_name(k));
    reached boolean := total.spent >= k.usd;
BEGIN
    UPDATE pauses p SET ends_at = now()
    WHERE p.cap_id = k.id AND p.ends_at > now() AND NOT (reached AND (p.reason, p.ends_at) = (why, total.ends_at));
    INSERT INTO pauses (cap_id, reason, card_id, ends_at) SELECT k.id, why, total.last_card_id, total.ends_at
    WHERE reached AND NOT EXISTS (SELECT FROM pauses p WHERE p.cap_id = k.id AND p.ends_at > now());
    PERFORM withdraw_cap_news(k.id, a.raised_by, 'There is later news of this cap.')
    FROM card_attention a WHERE a.id = total.attention_id AND (reached OR total.spent < k.usd * 0.8);
    UPDATE cap_sums s SET told = CASE WHEN reached THEN 100 WHEN s.spent >= k.usd * 0.8 THEN least(s.told, 80) ELSE 0 END
    WHERE s.cap_id = k.id;
END $$;

-- Works a cap's sum out afresh. The caller holds the lock 'caps'.
CREATE OR REPLACE FUNCTION count_cap(k caps) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    since timestamptz := period_start(k);
    total cap_sums;
BEGIN
    INSERT INTO cap_sums AS t (cap_id, ends_at, spent, told, last_card_id)
    SELECT k.id, period_end(k), coalesce(sum(s.usd), 0), 0,
        (array_agg(s.card_id ORDER BY s.at DESC) FILTER (WHERE s.usd > 0 AND s.card_id IS NOT NULL))[1]
    FROM spending(since) s WHERE covers(k, s.agent, s.project_slug, s.board_slug)
    ON CONFLICT (cap_id) DO UPDATE SET ends_at = excluded.ends_at, spent = excluded.spent, last_card_id = excluded.last_card_id,
        told = CASE WHEN t.ends_at = excluded.ends_at THEN t.told ELSE 0 END
    RETURNING * INTO total;
    PERFORM note_cap(k, total);
END $$;

-- A run that no cap covers takes no lock here.
CREATE OR REPLACE FUNCTION add_to_caps(r card_runs, more numeric) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards := (SELECT s FROM cards s WHERE s.id = r.card_id);
    k caps;
    total cap_sums;
BEGIN
    IF NOT EXISTS (SELECT FROM caps s WHERE covers(s, r.agent, c.project_slug, c.board_slug)) THEN
        RETURN;
    END IF;
    PERFORM take_contended_lock('caps', '2s');
    FOR k IN SELECT * FROM caps s WHERE covers(s, r.agent, c.project_slug, c.board_slug) ORDER BY s.id LOOP
        IF more < 0 THEN
            PERFORM count_cap(k);
            CONTINUE;
        END IF;
        UPDATE cap_sums s SET ends_at = period_end(k), spent = 0, told = 0 WHERE s.cap_id = k.id AND s.ends_at <= now();
        UPDATE cap_sums s SET spent = s.spent + more, last_card_id = c.id WHERE s.cap_id = k.id RETURNING * INTO total;
        IF total.spent >= k.usd AND total.told < 100 THEN
            PERFORM note_cap(k, total);
        ELSIF total.spent >= k.usd * 0.8 AND total.told < 80 THEN
            PERFORM warn_of_cap(k, c, r.agent);
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION note_spending() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    more numeric := coalesce(NEW.cost_usd::numeric, 0) - coalesce(OLD.cost_usd::numeric, 0);
BEGIN
    -- An import brings a run's charges with it.
    IF NOT is_importing() THEN
        PERFORM charge_run(NEW.id, coalesce(NEW.tokens, 0) - coalesce(OLD.tokens, 0), more);
        IF more <> 0 THEN
            PERFORM add_to_caps(NEW, more) WHERE EXISTS (SELECT FROM caps);
        END IF;
    END IF;
    RETURN NULL;
END $$;

-- A long run that reported no cost gets a charge of zero when it ends, which marks that period's sum as partial.
CREATE OR REPLACE TRIGGER spending AFTER UPDATE OF cost_usd, tokens ON card_runs FOR EACH ROW
WHEN (NOT NEW.imported AND ((NEW.cost_usd, NEW.tokens) IS DISTINCT FROM (OLD.cost_usd, OLD.tokens)
    OR NEW.cost_usd IS NULL AND OLD.finished_at IS NULL AND NEW.finished_at > NEW.claimed_at + interval '1 minute'))
EXECUTE FUNCTION note_spending();

CREATE OR REPLACE FUNCTION count_changed_cap() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM count_cap(NEW);
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER sums AFTER INSERT OR UPDATE OF usd, time_zone ON caps FOR EACH ROW EXECUTE FUNCTION count_changed_cap();

CREATE OR REPLACE FUNCTION count_all_caps() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM take_lock('caps') WHERE EXISTS (SELECT FROM caps);
    PERFORM count_cap(k) FROM caps k;
    RETURN NULL;
END $$;

-- An import writes its marks once it has written its runs.
CREATE OR REPLACE TRIGGER spending AFTER INSERT ON import_marks FOR EACH STATEMENT EXECUTE FUNCTION count_all_caps();

-- A card that leaves a project takes its spend along and escapes the project's cap. That is as good as raising the cap.
CREATE OR REPLACE FUNCTION require_free_of_project_cap(who caller, c cards) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM require_person(who, format('take %s out of its project, since it counts under the %s', c.id, cap_name(k)))
    FROM caps k WHERE k.project_slug = c.project_slug
        AND (k.id IN (SELECT s.id FROM reached_caps() s) OR EXISTS (SELECT FROM card_runs r WHERE r.card_id = c.id));
END $$;

-- What a card has spent goes with it to another project or board. A rename is no move: its old name no longer exists.
CREATE OR REPLACE FUNCTION move_spending() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    changed caps[] := ARRAY(
        SELECT k FROM caps k WHERE k.agent IS NULL
            AND (covers(k, NULL, OLD.project_slug, OLD.board_slug) IS TRUE)
                <> (covers(k, NULL, NEW.project_slug, NEW.board_slug) IS TRUE)
        ORDER BY k.id);
BEGIN
    IF changed <> '{}' AND ARRAY[OLD.board_slug, NEW.board_slug] <@ ARRAY(SELECT b.slug FROM boards b)
        AND array_remove(ARRAY[OLD.project_slug, NEW.project_slug], NULL) <@ ARRAY(SELECT p.slug FROM projects p)
    THEN
        PERFORM take_contended_lock('caps', '2s');
        PERFORM count_cap(k) FROM unnest(changed) k;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER spending AFTER UPDATE OF project_slug, board_slug ON cards FOR EACH ROW
WHEN (NEW.started_at IS NOT NULL AND (NEW.project_slug, NEW.board_slug) IS DISTINCT FROM (OLD.project_slug, OLD.board_slug))
EXECUTE FUNCTION move_spending();

CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON caps FOR EACH ROW EXECUTE FUNCTION announce_change('cap');

-- The agents whose last run reported no cost. An agent with no recent run is included, unless it runs Claude Code.
CREATE OR REPLACE FUNCTION agents_without_cost(seen text[]) RETURNS SETOF org_agents
LANGUAGE sql STABLE AS $$
    SELECT a.* FROM org_agents a LEFT JOIN (
        SELECT DISTINCT ON (r.agent) r.agent, r.cost_usd IS NULL AS silent
        FROM (SELECT s.* FROM card_runs s ORDER BY s.id DESC LIMIT 2000) r JOIN cards c ON c.id = r.card_id
        WHERE in_list(c.board_slug, seen)
            AND (r.cost_usd IS NOT NULL OR r.outcome = 'done' OR r.tokens > 0 AND r.finished_at IS NOT NULL)
        ORDER BY r.agent, r.id DESC) last ON last.agent = a.name
    WHERE is_lane(a.runtime) AND NOT a.disabled
        AND coalesce(last.silent, a.runtime NOT IN ('claude-code', 'imported') AND a.role <> 'dispatch')
$$;
