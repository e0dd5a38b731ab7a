-- Row security: what a client role reads. It writes nothing but through the functions.
--
-- A policy calls these functions inside a sub-select, so that they run once for a statement and not once for a row.

CREATE OR REPLACE FUNCTION policy_caller() RETURNS caller
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN current_caller();
END $$;

CREATE OR REPLACE FUNCTION policy_boards() RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := current_caller();
BEGIN
    RETURN CASE WHEN who.run_closed THEN '{}' ELSE boards_seen(who.role, who.team_slug) END;
END $$;

-- The teams whose private things the caller sees. The empty slug stands for the deleted ones.
CREATE OR REPLACE FUNCTION policy_teams() RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT ARRAY(
        SELECT t.slug FROM current_caller() who, (SELECT slug FROM teams UNION ALL SELECT '') t
        WHERE NOT who.run_closed AND sees_team(who.role, who.team_slug, t.slug))
$$;

CREATE OR REPLACE FUNCTION policy_agents() RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT self_and_managed(who) FROM current_caller() who
$$;

-- The token of a closed run sees no board, but still its own card, for the answer to a repeated finish.
CREATE OR REPLACE FUNCTION policy_reported_card() RETURNS cards
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c FROM current_caller() who JOIN card_runs r ON r.id = who.run_id, visible_cards(who, ARRAY[r.card_id]) c
$$;

CREATE POLICY members_read ON teams FOR SELECT USING ((SELECT (policy_caller()).name IS NOT NULL));
CREATE POLICY members_read ON org_agents FOR SELECT USING ((SELECT (policy_caller()).name IS NOT NULL));
CREATE POLICY members_read ON projects FOR SELECT USING ((SELECT (policy_caller()).name IS NOT NULL));
CREATE POLICY members_read ON repos FOR SELECT USING ((SELECT (policy_caller()).name IS NOT NULL));
CREATE POLICY members_read ON features FOR SELECT USING ((SELECT (policy_caller()).name IS NOT NULL));

CREATE POLICY own_read ON board_tokens FOR SELECT USING (
    (SELECT who.role = 'owner' FROM policy_caller() who)
    OR member = (SELECT who.name FROM policy_caller() who WHERE who.run_id IS NULL));

CREATE POLICY team_read ON boards FOR SELECT USING (
    array_position((SELECT policy_boards()), slug) IS NOT NULL OR slug = (SELECT (policy_reported_card()).board_slug));

-- array_position and not "= ANY": the planner must take this for a filter, never for a way to find rows.
CREATE POLICY board_read ON cards FOR SELECT USING (
    array_position((SELECT policy_boards()), board_slug) IS NOT NULL OR id = (SELECT (policy_reported_card()).id));

CREATE POLICY board_read ON board_columns FOR SELECT USING ((SELECT 1 FROM boards b WHERE b.slug = board_slug) IS NOT NULL);
CREATE POLICY board_read ON board_flows FOR SELECT USING ((SELECT 1 FROM boards b WHERE b.slug = board_slug) IS NOT NULL);
CREATE POLICY board_read ON board_flow_moves FOR SELECT USING ((SELECT 1 FROM boards b WHERE b.slug = board_slug) IS NOT NULL);
CREATE POLICY board_read ON board_labels FOR SELECT USING ((SELECT 1 FROM boards b WHERE b.slug = board_slug) IS NOT NULL);

CREATE POLICY board_read ON schedules FOR SELECT USING (array_position((SELECT policy_boards()), board_slug) IS NOT NULL);
CREATE POLICY board_read ON caps FOR SELECT USING (
    CASE WHEN board_slug IS NULL THEN (SELECT NOT (policy_caller()).run_closed)
        ELSE array_position((SELECT policy_boards()), board_slug) IS NOT NULL END);

CREATE POLICY board_read ON purged_runs FOR SELECT USING (
    array_position((SELECT policy_boards()), board_slug) IS NOT NULL OR (SELECT (policy_caller()).role = 'owner'));

CREATE POLICY board_read ON card_events FOR SELECT USING (CASE
    WHEN NOT board_gone THEN array_position((SELECT policy_boards()), board_slug) IS NOT NULL
    WHEN team_slug IS NULL THEN (SELECT NOT (policy_caller()).run_closed)
    ELSE array_position((SELECT policy_teams()), team_slug) IS NOT NULL END);

-- What hangs off a card is seen with the card. A scalar sub-select, unlike EXISTS, is never planned as a hash of
-- every card, and IS NOT NULL tells the planner that most rows pass.
CREATE POLICY card_read ON card_words FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_originals FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_issues FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_comments FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_runs FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_changes FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_patches FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_takeovers FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_reverts FOR SELECT USING (
    (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL AND (SELECT 1 FROM cards c WHERE c.id = revert_id) IS NOT NULL);
CREATE POLICY card_read ON card_attention FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_report_entries FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_attachments FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_attachment_pieces FOR SELECT USING (
    (SELECT 1 FROM card_attachments a WHERE a.id = attachment_id) IS NOT NULL);
CREATE POLICY card_read ON card_logs FOR SELECT USING (
    (SELECT 1 FROM card_runs r WHERE r.id = card_logs.run_id) IS NOT NULL);
CREATE POLICY card_read ON card_charges FOR SELECT USING (
    (SELECT 1 FROM card_runs r WHERE r.id = card_charges.run_id) IS NOT NULL);
CREATE POLICY card_read ON card_steps FOR SELECT USING (
    (SELECT 1 FROM card_runs r WHERE r.id = card_steps.run_id) IS NOT NULL);
CREATE POLICY card_read ON card_deps FOR SELECT USING (
    (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL AND (SELECT 1 FROM cards c WHERE c.id = depends_on) IS NOT NULL);
CREATE POLICY card_read ON card_labels FOR SELECT USING ((SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL);
CREATE POLICY card_read ON card_relations FOR SELECT USING (
    (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL AND (SELECT 1 FROM cards c WHERE c.id = other_id) IS NOT NULL);
CREATE POLICY card_read ON card_placements FOR SELECT USING (
    (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL
    AND array_position((SELECT policy_boards()), board_slug) IS NOT NULL);
CREATE POLICY card_read ON verifications FOR SELECT USING (CASE
    WHEN card_id IS NULL THEN (SELECT NOT (policy_caller()).run_closed)
    ELSE (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL END);

CREATE POLICY team_read ON org_messages FOR SELECT USING (
    array_position((SELECT policy_teams()), team_slug) IS NOT NULL
    AND (card_id IS NULL OR (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL));

CREATE POLICY agent_read ON org_wakeups FOR SELECT USING (
    array_position((SELECT policy_agents()), agent) IS NOT NULL AND CASE
        WHEN card_id IS NOT NULL THEN (SELECT 1 FROM cards c WHERE c.id = card_id) IS NOT NULL
        ELSE message_id IS NULL OR (SELECT 1 FROM org_messages m WHERE m.id = message_id) IS NOT NULL END);
