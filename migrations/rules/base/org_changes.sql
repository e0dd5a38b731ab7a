-- Changes to members, teams, boards, projects, features and channels: their versions, and a feed of their own.
-- Triggers keep both, so that no way of writing can forget them.

-- Locks a row that is about to be changed, and refuses unless it is at the expected version. "renamed" says that the
-- caller has just renamed it, which added one to the version.
CREATE OR REPLACE FUNCTION lock_version(what text, source regclass, id bigint, expected int, renamed boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    version int;
BEGIN
    EXECUTE format('SELECT t.version FROM %s t WHERE t.id = $1 FOR NO KEY UPDATE', source) INTO version USING id;
    PERFORM refuse('NOT_FOUND', format('%s was deleted just now', what)) WHERE version IS NULL;
    PERFORM require_version(what, version - renamed::int, expected);
END $$;

-- Adds one to a row's version when it changes. A change to only the columns in the trigger's arguments does not count.
CREATE OR REPLACE FUNCTION count_version() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT changed_fields(OLD, NEW) <@ (coalesce(TG_ARGV, '{}') || '{version}') THEN
        NEW.version := OLD.version + 1;
    END IF;
    RETURN NEW;
END $$;

CREATE OR REPLACE FUNCTION emit_org(kind text, action text, subject bigint, team text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    -- No team has the id 0, so what belonged to a deleted one is kept to the owner.
    INSERT INTO org_events (kind, action, subject_id, team_id)
    VALUES (kind, action, subject, CASE WHEN team IS NOT NULL THEN coalesce((SELECT t.id FROM teams t WHERE t.slug = team), 0) END);
    IF must_notify() THEN
        PERFORM pg_notify('board', '');
    END IF;
END $$;

-- The trigger's argument is the kind of thing.
CREATE OR REPLACE FUNCTION announce_change() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    thing jsonb := to_jsonb(CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END);
BEGIN
    IF TG_OP <> 'UPDATE' OR NEW IS DISTINCT FROM OLD THEN
        PERFORM emit_org(TG_ARGV[0], CASE TG_OP WHEN 'INSERT' THEN 'created' WHEN 'UPDATE' THEN 'updated' ELSE 'deleted' END,
            (thing ->> 'id')::bigint, CASE WHEN TG_ARGV[0] IN ('board', 'message') THEN thing ->> 'team_slug' END);
    END IF;
    RETURN NULL;
END $$;

-- Tells each member who now sees more or less than before. A team's new slug is no change of team.
CREATE OR REPLACE FUNCTION announce_access() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    IF OLD.team_slug IS NOT NULL AND NOT EXISTS (SELECT FROM teams t WHERE t.slug = OLD.team_slug) THEN
        RETURN NULL;
    ELSIF TG_TABLE_NAME = 'boards' THEN
        PERFORM emit_org('access', 'updated', a.id, NULL) FROM org_agents a
        WHERE sees_team(a.role, a.team_slug, OLD.team_slug) <> sees_team(a.role, a.team_slug, NEW.team_slug);
    ELSIF (OLD.role, OLD.team_slug) IS DISTINCT FROM (NEW.role, NEW.team_slug) THEN
        PERFORM emit_org('access', 'updated', NEW.id, NULL);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER versions BEFORE UPDATE OF name, runtime, role, team_slug, max_runs,
    capabilities, repos, lease_minutes, disabled
ON org_agents FOR EACH ROW EXECUTE FUNCTION count_version();
CREATE OR REPLACE TRIGGER versions BEFORE UPDATE ON teams FOR EACH ROW EXECUTE FUNCTION count_version();
CREATE OR REPLACE TRIGGER versions BEFORE UPDATE ON boards FOR EACH ROW EXECUTE FUNCTION count_version('paused', 'flow');
CREATE OR REPLACE TRIGGER versions BEFORE UPDATE ON projects FOR EACH ROW EXECUTE FUNCTION count_version();
CREATE OR REPLACE TRIGGER versions BEFORE UPDATE ON features FOR EACH ROW EXECUTE FUNCTION count_version('project_slug');

-- When a member was last seen changes all the time, and is no news.
CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE OF
    name, runtime, role, team_slug, max_runs, capabilities, repos, lease_minutes, disabled, paused,
    paused_until, pause_reason, has_lane
ON org_agents FOR EACH ROW EXECUTE FUNCTION announce_change('member');
CREATE OR REPLACE TRIGGER lane_news AFTER UPDATE OF takes_any_agent ON org_agents FOR EACH ROW
WHEN (NEW.takes_any_agent <> OLD.takes_any_agent) EXECUTE FUNCTION announce_change('member');
CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON teams FOR EACH ROW EXECUTE FUNCTION announce_change('team');
CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON boards FOR EACH ROW EXECUTE FUNCTION announce_change('board');
CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON projects FOR EACH ROW EXECUTE FUNCTION announce_change('project');
CREATE OR REPLACE TRIGGER news AFTER INSERT OR DELETE OR UPDATE ON features FOR EACH ROW EXECUTE FUNCTION announce_change('feature');
CREATE OR REPLACE TRIGGER news AFTER INSERT OR UPDATE OF body ON org_messages FOR EACH ROW EXECUTE FUNCTION announce_change('message');

CREATE OR REPLACE TRIGGER reach AFTER UPDATE OF role, team_slug ON org_agents FOR EACH ROW EXECUTE FUNCTION announce_access();
CREATE OR REPLACE TRIGGER reach AFTER UPDATE OF team_slug ON boards FOR EACH ROW EXECUTE FUNCTION announce_access();

-- Numbers the committed rows of org_events, as publish() does for card_events.
CREATE OR REPLACE FUNCTION publish_org() RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    head bigint;
BEGIN
    PERFORM FROM org_events e WHERE e.cursor IS NULL ORDER BY e.id LIMIT 1;
    IF FOUND THEN
        PERFORM take_contended_lock('feed', '2s');
        head := (SELECT coalesce(max(e.cursor), 0) FROM org_events e);
        UPDATE org_events e SET cursor = head + fresh.place
        FROM unnest(ARRAY(SELECT s.id FROM org_events s WHERE s.cursor IS NULL ORDER BY s.id)) WITH ORDINALITY fresh (id, place)
        WHERE e.id = fresh.id;
        PERFORM pg_notify('board', '');
    END IF;
    RETURN (SELECT coalesce(max(e.cursor), 0) FROM org_events e);
END $$;
