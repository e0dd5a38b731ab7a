-- Finding and locking cards. A hidden one and a missing one get the same refusal.

-- The ids that a name could stand for: up to 21 that begin with it, in order.
CREATE OR REPLACE FUNCTION card_ids_with_prefix(who caller, card text) RETURNS SETOF text
LANGUAGE plpgsql STABLE ROWS 1 AS $$
DECLARE
    prefix text := 't_' || substring(lower(btrim(card)) FROM '^(?:t_)?([0-9a-f]{3,32})$');
BEGIN
    RETURN QUERY SELECT s.id FROM cards s
    WHERE s.id >= prefix AND s.id < prefix || 'g' AND in_list(s.board_slug, (SELECT boards_seen(who.role, who.team_slug)))
    ORDER BY s.id LIMIT 21;
END $$;

-- By its id, or by a unique beginning of at least three digits.
CREATE OR REPLACE FUNCTION find_card(who caller, card text, field text DEFAULT 'card') RETURNS cards
LANGUAGE plpgsql STABLE AS $$
DECLARE
    c cards;
    matches text[];
BEGIN
    SELECT * INTO c FROM cards s
    WHERE s.id = card AND (SELECT sees_team(who.role, who.team_slug, b.team_slug) FROM boards b WHERE b.slug = s.board_slug);
    IF FOUND THEN
        RETURN c;
    END IF;
    matches := ARRAY(SELECT card_ids_with_prefix(who, card));
    IF cardinality(matches) = 0 THEN
        PERFORM refuse('NOT_FOUND', format('there is no card %s', quoted(card)), field);
    ELSIF cardinality(matches) > 1 AND lower(btrim(card)) NOT IN (matches[1], substr(matches[1], 3)) THEN
        PERFORM refuse('INVALID', format('%s begins several cards: %s', quoted(card), listed(matches)), field);
    END IF;
    SELECT * INTO c FROM cards s WHERE s.id = matches[1];
    RETURN c;
END $$;

-- The ids of those of these cards that are named by their whole id, and that the caller sees.
CREATE OR REPLACE FUNCTION exact_card_ids(who caller, names text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT s.id FROM cards s
        WHERE s.id = ANY (names) AND (
            SELECT sees_team(who.role, who.team_slug, b.team_slug) FROM boards b WHERE b.slug = s.board_slug));
END $$;

-- The whole ids of cards that the caller names, in their order.
CREATE OR REPLACE FUNCTION card_ids(who caller, names text[], field text DEFAULT 'card') RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    exact text[] := exact_card_ids(who, names);
BEGIN
    RETURN ARRAY(
        SELECT CASE WHEN given = ANY (exact) THEN given ELSE (find_card(who, given, field)).id COLLATE "default" END
        FROM unnest(names) given);
END $$;

CREATE OR REPLACE FUNCTION require_found(c cards, name text) RETURNS cards
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.id IS NULL THEN
        PERFORM refuse('NOT_FOUND', format('there is no card %s', quoted(name)));
    END IF;
    RETURN c;
END $$;

-- The token of a closed run still sees its own card, for the answer to a repeated finish.
CREATE OR REPLACE FUNCTION visible_cards(who caller, ids text[]) RETURNS SETOF cards
LANGUAGE plpgsql STABLE ROWS 10 AS $$
DECLARE
    seen text[] := boards_seen(who.role, who.team_slug);
BEGIN
    IF who.run_closed THEN
        ids := ARRAY(SELECT r.card_id FROM card_runs r WHERE r.id = who.run_id AND r.card_id = ANY (ids));
    END IF;
    RETURN QUERY SELECT * FROM cards c WHERE c.id = ANY (ids) AND in_list(c.board_slug, seen);
END $$;

-- Locks a card and returns it as it now stands.
CREATE OR REPLACE FUNCTION lock_card(c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    card text := c.id;
BEGIN
    SELECT * INTO c FROM cards s WHERE s.id = card FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM refuse('NOT_FOUND', format('there is no card %s', quoted(card)));
    END IF;
    RETURN c;
END $$;

-- These cards, and all whose status may follow theirs: the cards that wait for them, the subjects of reviews, their goals,
-- and so on through reviews, subjects, goals and changes that may be in a stack. A goal that is named takes all its cards with it.
CREATE OR REPLACE FUNCTION affected_cards(ids text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE reach (id, spreads) AS (
            SELECT id COLLATE "C", true FROM unnest(ids || ARRAY(SELECT s.id FROM cards s WHERE s.goal = ANY (ids))) id
            UNION
            SELECT near.* FROM reach r, LATERAL (
                SELECT s.id, s.kind = 'review' OR s.status = 'review' AND s.repo IS NOT NULL
                FROM card_deps d JOIN cards s ON s.id = d.card_id WHERE d.depends_on = r.id
                UNION ALL
                SELECT d.depends_on, true FROM card_deps d JOIN cards s ON s.id = d.card_id
                WHERE d.card_id = r.id AND s.kind = 'review'
                UNION ALL
                SELECT s.goal, true FROM cards s WHERE s.id = r.id AND s.goal IS NOT NULL
            ) near WHERE r.spreads)
        SELECT DISTINCT r.id FROM reach r);
END $$;

-- Locks the affected_cards, and says whether any of these has a dependency, a dependent or a goal. Which cards are affected
-- is sure only under the locks. If there turn out to be more, it gives back those that it took, and takes them all in order.
CREATE OR REPLACE FUNCTION lock_affected(ids text[]) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    locking text[] := ids;
    needed text[];
BEGIN
    LOOP
        BEGIN
            PERFORM lock_cards(locking);
            PERFORM FROM card_deps d WHERE d.depends_on = ANY (ids)
            UNION ALL SELECT FROM card_deps d WHERE d.card_id = ANY (ids)
            UNION ALL SELECT FROM cards s WHERE s.id = ANY (ids) AND s.goal IS NOT NULL LIMIT 1;
            IF NOT FOUND THEN
                RETURN false;
            END IF;
            needed := affected_cards(ids);
            IF needed = locking OR needed <@ locking THEN
                RETURN true;
            END IF;
            RAISE SQLSTATE 'KD001';
        EXCEPTION WHEN SQLSTATE 'KD001' THEN
            locking := needed;
        END;
    END LOOP;
END $$;

-- lock_card, for a change that may complete the card, reopen it, or concern its review.
CREATE OR REPLACE FUNCTION lock_card_to_move(c cards) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM lock_affected(ARRAY[c.id]);
    RETURN lock_card(c);
END $$;

CREATE OR REPLACE FUNCTION public.board_card(card text) RETURNS cards
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN find_card(reader(), card);
END $$;
COMMENT ON FUNCTION public.board_card IS 'The card with this id, or with this unique beginning of one.';
