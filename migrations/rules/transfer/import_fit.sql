-- Where a file meets a roster and boards that are here already. What is here prevails.

CREATE OR REPLACE FUNCTION import_fit_roster(who caller) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE incoming i SET data = i.data || '{"role": "owner", "runtime": "human", "disabled": false}'
    WHERE i.type = 'member' AND i.data ->> 'name' = who.name;
    INSERT INTO import_notes (kind, text)
    SELECT 'member', format('%s joins the roster', i.data ->> 'name') FROM incoming i
    WHERE i.type = 'member' AND NOT EXISTS (SELECT FROM org_agents a WHERE a.name = i.data ->> 'name') ORDER BY i.line;
    -- Someone who was only an author in an earlier import may have been given work since.
    UPDATE org_agents a SET runtime = i.data ->> 'runtime' FROM incoming i
    WHERE i.type = 'member' AND a.name = i.data ->> 'name' AND a.runtime = 'imported' AND i.data ->> 'runtime' = 'hermes';
END $$;

-- A team's cards go to a board that others see only if the owner names it.
CREATE OR REPLACE FUNCTION import_check_teams() RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM refuse('CONFLICT', format('the board %s belongs to the team %s in the export, but not here; give it that team, '
        'or name the board to import into', b.slug, i.data ->> 'team_slug'))
    FROM incoming i JOIN boards b ON b.slug = i.data ->> 'slug'
    WHERE i.type = 'board' AND i.data ->> 'team_slug' IS NOT NULL AND b.team_slug IS DISTINCT FROM i.data ->> 'team_slug';
END $$;

-- Returns the boards that take their columns from an export: those that are new, or with whole all. Any other board
-- gains the columns, flows and labels that it lacks, and keeps its own.
CREATE OR REPLACE FUNCTION import_fit_boards(whole boolean, converted boolean) RETURNS text[]
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    replaced CONSTANT text[] := ARRAY(
        SELECT DISTINCT i.data ->> 'board_slug' FROM incoming i
        WHERE i.type = 'column' AND NOT converted
            AND (whole OR NOT EXISTS (SELECT FROM boards b WHERE b.slug = i.data ->> 'board_slug')));
BEGIN
    IF whole THEN
        DELETE FROM board_flows f WHERE f.board_slug = ANY (replaced);
    END IF;
    UPDATE incoming i SET data = i.data || jsonb_build_object(CASE i.type WHEN 'column' THEN 'name' ELSE 'column_name' END, k.name)
    FROM board_columns k
    WHERE converted AND i.type IN ('column', 'card') AND k.board_slug = i.data ->> 'board_slug'
        AND column_key(k.name) = column_key(coalesce(i.data ->> 'column_name', i.data ->> 'name'));
    UPDATE incoming i SET data = i.data || '{"entry": false, "hidden": false}'
    WHERE i.type = 'column' AND i.data ->> 'board_slug' <> ALL (replaced);
    UPDATE incoming i SET data = i.data - 'column_name' FROM board_columns k
    WHERE i.type = 'card' AND (k.board_slug, k.name) = (i.data ->> 'board_slug', i.data ->> 'column_name')
        AND k.board_slug <> ALL (replaced) AND (k.entry OR k.status <> i.data ->> 'status');
    DELETE FROM incoming i USING board_flows f
    WHERE i.type = 'flow_move' AND (f.board_slug, f.name) = (i.data ->> 'board_slug', i.data ->> 'flow');
    UPDATE incoming i SET data = i.data || jsonb_build_object(CASE i.type WHEN 'label' THEN 'name' ELSE 'label' END, l.name)
    FROM board_labels l
    WHERE i.type IN ('label', 'card_label') AND l.board_slug = i.data ->> 'board_slug'
        AND folded(l.name) = folded(coalesce(i.data ->> 'label', i.data ->> 'name'));

    WITH astray AS (
        DELETE FROM incoming i
        WHERE i.type = 'placement' AND (i.data ->> 'board_slug' = (SELECT a.board FROM arrivals a WHERE a.card = i.card)
            OR i.data ->> 'board_slug' NOT IN (
                SELECT b.slug FROM boards b UNION ALL SELECT s.data ->> 'slug' FROM incoming s WHERE s.type = 'board'))
        RETURNING i.card, i.data ->> 'board_slug' AS board)
    INSERT INTO import_notes (card, kind, text)
    SELECT s.card, 'repaired', format('its placement on %s was left out, since there is no such other board here', s.board)
    FROM astray s;
    -- A new id may have changed which of two related cards comes first.
    UPDATE incoming i SET data = i.data || jsonb_build_object('card_id', i.data -> 'other_id', 'other_id', i.data -> 'card_id')
    WHERE i.type = 'relation' AND i.data ->> 'kind' = 'relates' AND i.data ->> 'card_id' > i.data ->> 'other_id' COLLATE "C";
    RETURN replaced;
END $$;

-- New cards that name no repo get this one. Other trackers know nothing of repos, so their updates leave a card's alone.
CREATE OR REPLACE FUNCTION import_give_repo(repo text, converted boolean) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    UPDATE incoming i SET data = i.data || jsonb_build_object('repo', given.name)
    FROM arrivals a LEFT JOIN cards c ON c.id = a.id,
        LATERAL (SELECT CASE WHEN a.action = 'created' THEN import_give_repo.repo WHEN converted THEN c.repo END) given (name)
    WHERE i.type = 'card' AND i.card = a.card AND i.data ->> 'repo' IS NULL AND given.name IS NOT NULL;
END $$;

-- A converter's columns come with positions from 1000. Each goes after the last of its status.
CREATE OR REPLACE FUNCTION import_place_columns() RETURNS void
LANGUAGE sql VOLATILE AS $$
    UPDATE board_columns k SET position = placed.position
    FROM (
        SELECT s.board_slug, s.name, row_number() OVER (PARTITION BY s.board_slug
            ORDER BY CASE WHEN s.position < 1000 THEN s.position ELSE (
            SELECT max(o.position) FROM board_columns o
            WHERE (o.board_slug, o.status) = (s.board_slug, s.status) AND o.position < 1000) END, s.position) AS position
        FROM board_columns s WHERE s.board_slug IN (SELECT o.board_slug FROM board_columns o WHERE o.position >= 1000)) placed
    WHERE (k.board_slug, k.name) = (placed.board_slug, placed.name)
$$;
