-- What a restored backup takes over from the database that it replaces, so that it brings back no credential and forgets no spend.

-- Readies a restored backup to take the place of a database whose feed had reached head. Cursors go on from there,
-- so that no follower skips what happens next. Returns a new token of the owner's, unless secret still is one.
CREATE OR REPLACE FUNCTION take_over(head bigint, secret text) RETURNS text
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    head := greatest(head, publish());
    INSERT INTO card_events (cursor, board_slug, kind)
    SELECT head + row_number() OVER (ORDER BY b.slug), b.slug, 'board_restored' FROM boards b;
    PERFORM place_holdups();
    RETURN CASE WHEN (caller_of(secret)).role IS DISTINCT FROM 'owner' THEN new_owner_token('restore') END;
END $$;

-- The things that spend, credentials and limits belong to. Each has a key that a renaming does not change.
CREATE OR REPLACE FUNCTION stable_keys() RETURNS TABLE (kind text, name text, key text)
LANGUAGE sql STABLE AS $$
    SELECT t.kind, t.name, concat_ws(' ', t.kind, t.id, extract(epoch FROM t.created_at)) FROM (
        SELECT 'member', a.name, a.id, a.created_at FROM org_agents a
        UNION ALL SELECT 'team', m.slug, m.id, m.created_at FROM teams m
        UNION ALL SELECT 'schedule', s.id::text, s.id, s.created_at FROM schedules s
        UNION ALL SELECT 'board', b.slug, b.id, b.created_at FROM boards b
        UNION ALL SELECT 'project', p.slug, p.id, p.created_at FROM projects p
        UNION ALL SELECT 'feature', f.project_slug || '/' || f.slug, f.id, f.created_at FROM features f) t (kind, name, id, created_at)
$$;

-- Asked of the database that is replaced: the limits, who may still get in, and all the spend of the runs that have spent since a time.
CREATE OR REPLACE FUNCTION facts_to_carry(since timestamptz) RETURNS jsonb
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    WITH recent AS MATERIALIZED (SELECT DISTINCT s.run, s.claimed_at FROM spending(since) s)
    SELECT limits_to_carry() || jsonb_build_object(
        'names', ARRAY(SELECT to_jsonb(n) FROM stable_keys() n),
        'disabled', ARRAY(SELECT a.name FROM org_agents a WHERE a.disabled),
        'accounts', ARRAY(SELECT to_jsonb(a) FROM accounts a),
        'secrets', ARRAY(
            SELECT t.secret_hash FROM board_tokens t WHERE t.revoked_at IS NULL
            UNION ALL SELECT s.secret_hash FROM sessions s
            UNION ALL SELECT l.secret_hash FROM login_links l
            UNION ALL SELECT k.secret_hash FROM run_tokens k),
        'spending', ARRAY(
            SELECT to_jsonb(s) FROM spending((SELECT min(r.claimed_at) FROM recent r)) s JOIN recent USING (run, claimed_at)))
$$;

-- "names" gives what each thing of the replaced database is called here, by its kind and its name there.
CREATE OR REPLACE FUNCTION carry_revocations(facts jsonb, names jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    live bytea[] := ARRAY(SELECT s::bytea FROM jsonb_array_elements_text(facts -> 'secrets') s);
    ended text[] := ARRAY(
        SELECT names ->> ('member ' || m) FROM jsonb_array_elements_text(facts -> 'disabled') m WHERE names ? ('member ' || m));
    owners text[] := ARRAY(
        SELECT names ->> ('member ' || a.name) FROM jsonb_populate_recordset(NULL::org_agents, facts -> 'members') a
        WHERE a.role = 'owner' AND NOT a.disabled AND names ? ('member ' || a.name));
    -- If every owner here was disabled or given a lower role since, the first stays, and loses its credentials.
    keeper text := (
        SELECT a.name FROM org_agents a WHERE a.role = 'owner' AND NOT a.disabled ORDER BY a.name <> ALL (owners), a.id LIMIT 1);
BEGIN
    PERFORM carry_roles(facts, names, keeper);
    IF keeper <> ALL (owners) THEN
        ended := ended || keeper;
        UPDATE board_tokens t SET revoked_at = now() WHERE t.member = keeper AND t.revoked_at IS NULL;
        DELETE FROM sessions s WHERE s.member = keeper;
        DELETE FROM login_links l WHERE l.member = keeper;
    END IF;
    UPDATE board_tokens t SET revoked_at = now() WHERE t.revoked_at IS NULL AND t.secret_hash NOT IN (SELECT unnest(live));
    DELETE FROM sessions s WHERE s.secret_hash NOT IN (SELECT unnest(live));
    DELETE FROM login_links l WHERE l.secret_hash NOT IN (SELECT unnest(live));
    DELETE FROM run_tokens k WHERE k.secret_hash NOT IN (SELECT unnest(live));
    UPDATE org_agents a SET disabled = true WHERE a.name = ANY (ended) AND a.name IS DISTINCT FROM keeper;
    DELETE FROM accounts a WHERE a.member IN (SELECT n.value FROM jsonb_each_text(names) n WHERE starts_with(n.key, 'member '));
    INSERT INTO accounts
    SELECT a.* FROM jsonb_array_elements(facts -> 'accounts') theirs,
        LATERAL (SELECT names ->> ('member ' || (theirs ->> 'member'))) here (name),
        jsonb_populate_record(NULL::accounts, theirs || jsonb_build_object('member', here.name)) a
    WHERE here.name IS NOT NULL AND here.name <> ALL (ended);
END $$;

-- A run that is here gets its later charges, so that its worker's next report is not counted twice. The others are kept as
-- those of a purged card are.
CREATE OR REPLACE FUNCTION carry_spending(facts jsonb, names jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    grown bigint[];
BEGIN
    CREATE TEMP TABLE carried AS SELECT * FROM jsonb_to_recordset(facts -> 'spending') s (
        run bigint, claimed_at timestamptz, at timestamptz, tokens bigint, usd numeric, estimated boolean,
        agent text, model text, board_slug text, project_slug text, feature_slug text);
    ALTER TABLE card_runs DISABLE TRIGGER spending;
    WITH raised AS (
        UPDATE card_runs r SET tokens = greatest(r.tokens, nullif(t.tokens, 0)), cost_usd = t.usd, cost_estimated = t.estimated
        FROM (
            SELECT s.run, s.claimed_at, sum(s.tokens) AS tokens, sum(s.usd) AS usd, bool_or(s.estimated) AS estimated
            FROM carried s GROUP BY 1, 2) t
        WHERE (r.id, r.claimed_at) = (t.run, t.claimed_at)
            AND (t.usd > coalesce(r.cost_usd::numeric, -1) OR t.tokens > coalesce(r.tokens, 0))
        RETURNING r.id)
    SELECT array_agg(id) INTO grown FROM raised;
    ALTER TABLE card_runs ENABLE TRIGGER spending;
    DELETE FROM card_charges h WHERE h.run_id = ANY (grown);
    INSERT INTO card_charges
    SELECT s.run, s.at, coalesce(sum(s.tokens), 0), coalesce(sum(s.usd), 0) FROM carried s
    WHERE s.run = ANY (grown) AND s.at > s.claimed_at GROUP BY 1, 2;

    DELETE FROM carried s USING card_runs r WHERE (r.id, r.claimed_at) = (s.run, s.claimed_at);
    DELETE FROM purged_runs p USING carried s WHERE (coalesce(p.run, -p.id), p.claimed_at) = (s.run, s.claimed_at);
    INSERT INTO purged_runs (run, claimed_at, reported_at, tokens, cost_usd, cost_estimated, model,
        agent, board_slug, project_slug, feature_slug)
    SELECT s.run, s.claimed_at, s.at, s.tokens, s.usd, s.estimated, s.model, names ->> ('member ' || s.agent),
        names ->> ('board ' || s.board_slug),
        names ->> ('project ' || s.project_slug), split_part(names ->> format('feature %s/%s', s.project_slug, s.feature_slug), '/', 2)
    FROM carried s;
    DROP TABLE pg_temp.carried;
    PERFORM count_cap(k) FROM caps k;
END $$;

-- Carries over what facts_to_carry() gave, or null if that could not be had, and pauses the boards. Returns the inbox
-- item's text, and then what only the owner may read.
CREATE OR REPLACE FUNCTION settle_restore(facts jsonb) RETURNS text
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
DECLARE
    names jsonb := (
        SELECT jsonb_object_agg(theirs.kind || ' ' || theirs.name, ours.name)
        FROM jsonb_to_recordset(facts -> 'names') theirs (kind text, name text, key text) JOIN stable_keys() ours USING (key));
    notice text := 'A backup was restored, and the boards are paused, since cards that look open may have been done since it was made. '
        'Look them over, and then run `board resume --board BOARD` for each board. ';
    deleted text;
    later_teams jsonb;
    with_spenders jsonb;
BEGIN
    -- A database that has no member in common with the backup knows nothing of what became of it.
    IF EXISTS (SELECT FROM jsonb_object_keys(names) k WHERE starts_with(k, 'member ')) THEN
        deleted := deleted_things_notice(facts);
        later_teams := add_later_teams(facts, names);
        names := names || later_teams;
        with_spenders := add_later_spenders(facts, names);
        PERFORM carry_teams(facts, names, later_teams);
        PERFORM carry_revocations(facts, names);
        PERFORM carry_spending(facts, with_spenders);
        PERFORM carry_caps(facts, with_spenders);
        notice := notice || concat_ws(' ',
            'Revoked tokens, disabled members, changed passwords, lowered roles, teams, new and lowered caps, and spend were carried over.',
            carry_schedules(facts, names), purged_cards_notice(facts));
    ELSE
        notice := notice || concat('Nothing could be carried over, so roles, teams, caps and purged cards are as they were then, '
            'and caps do not count what was spent since the backup. ', (
            SELECT format('These members can get in as they could then, even if they were disabled or their tokens were revoked since: %s. '
                'See `board token list`.', string_agg(a.name, ', ' ORDER BY a.name))
            FROM org_agents a WHERE NOT a.disabled AND a.name IN (
                SELECT t.member FROM board_tokens t WHERE t.revoked_at IS NULL AND coalesce(t.expires_at > now(), true)
                UNION SELECT s.member FROM sessions s WHERE s.expires_at > now()
                UNION SELECT c.member FROM accounts c WHERE c.password_hash IS NOT NULL)
            HAVING count(*) > 0));
    END IF;
    -- The backup may hold the item of an earlier restore, which someone has cleared.
    DELETE FROM restored_boards;
    PERFORM place_holdups();
    UPDATE boards b SET paused = true WHERE NOT b.paused;
    INSERT INTO restored_boards SELECT b.slug, notice FROM boards b;
    RETURN concat_ws(' ', notice, deleted);
END $$;

CREATE OR REPLACE FUNCTION forget_restore() RETURNS trigger
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM restored_boards r WHERE r.board_slug = NEW.slug;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER resumed AFTER UPDATE OF paused ON boards FOR EACH ROW WHEN (NOT NEW.paused)
EXECUTE FUNCTION forget_restore();
