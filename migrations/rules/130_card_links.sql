-- Dependencies.

-- Refuses a link that would close a cycle, and shows the path with its hidden cards counted.
CREATE OR REPLACE FUNCTION require_no_cycle(who caller, card text, dependency text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    reached_from jsonb;
    seen text[] := boards_seen(who.role, who.team_slug);
    step text := card;
    path text[];
    hidden int := 0;
BEGIN
    WITH RECURSIVE reach (id, via) AS (
        SELECT dependency COLLATE "C", NULL COLLATE "C"
        UNION
        SELECT d.depends_on, d.card_id FROM reach r JOIN card_deps d ON d.card_id = r.id WHERE r.id <> card
    )
    SELECT jsonb_object_agg(r.id, r.via) INTO reached_from FROM reach r HAVING bool_or(r.id = card);
    IF reached_from IS NULL THEN
        RETURN;
    END IF;
    WHILE step IS NOT NULL LOOP
        IF (SELECT among(s.board_slug, seen) FROM cards s WHERE s.id = step) THEN
            path := step || CASE WHEN hidden > 0 THEN ARRAY[format('(%s hidden)', hidden)] END || path;
            hidden := 0;
        ELSE
            hidden := hidden + 1;
        END IF;
        step := reached_from ->> step;
    END LOOP;
    PERFORM refuse('CYCLE', format('that link would make a cycle, where each card waits for the next: %s',
        clip(array_to_string(card || path, ' → '), 2000)));
END $$;

-- Whether the link is new, or was waived and now counts again.
CREATE OR REPLACE FUNCTION add_dependency(c cards, dependency text) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF c.kind = 'review' AND (subject_of(c)).id <> dependency THEN
        PERFORM refuse('INVALID', 'a review card has only one dependency, the card that it reviews');
    END IF;
    INSERT INTO card_deps AS d (card_id, depends_on) VALUES (c.id, dependency)
    ON CONFLICT (card_id, depends_on) DO UPDATE SET waived = false WHERE d.waived;
    RETURN FOUND;
END $$;

-- A link's event names the dependency only if all who see the event can see that card too.
CREATE OR REPLACE FUNCTION link_payload(c cards, dependency cards) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object('depends_on', CASE WHEN shares_audience(c.board_slug, dependency.board_slug) THEN dependency.id END)
$$;

CREATE OR REPLACE FUNCTION public.board_card_link(card text, depends_on text, idempotency_key text DEFAULT NULL)
RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_link', card, depends_on));
    c cards;
    dependency cards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    c := find_card(who, card);
    dependency := find_card(who, depends_on);
    -- One at a time: two opposite links would each pass the cycle check.
    PERFORM take_shared_turn('links', '30s');
    -- Before the cards are locked: a link that closes a cycle would lock them against the order.
    PERFORM require_no_cycle(who, c.id, dependency.id);
    dependency := lock_card(dependency);
    c := lock_card(c);
    PERFORM require_tending(who, c, 'link');
    IF add_dependency(c, dependency.id) THEN
        IF c.kind = 'review' THEN
            PERFORM require_fit(c);
        END IF;
        PERFORM emit(c.board_slug, c.id, 'linked', who.name, link_payload(c, dependency));
        c := resettle(c);
    END IF;
    RETURN remember(who, idempotency_key, c);
END $$;

-- The caller need not see the dependency, but must then give its whole id.
CREATE OR REPLACE FUNCTION public.board_card_unlink(card text, depends_on text, idempotency_key text DEFAULT NULL)
RETURNS cards
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_variable
DECLARE
    who caller := writer();
    answer jsonb := recall(who, idempotency_key, jsonb_build_array('card_unlink', card, depends_on));
    c cards;
    dependency cards;
BEGIN
    IF answer IS NOT NULL THEN
        RETURN jsonb_populate_record(NULL::cards, answer);
    END IF;
    c := lock_card(find_card(who, card));
    PERFORM require_steering(who, c, 'unlink');
    SELECT s.* INTO dependency FROM card_deps d JOIN cards s ON s.id = d.depends_on
    WHERE d.card_id = c.id AND d.depends_on = depends_on;
    IF NOT FOUND THEN
        dependency := find_card(who, depends_on);
    END IF;
    DELETE FROM card_deps d WHERE d.card_id = c.id AND d.depends_on = dependency.id;
    IF FOUND THEN
        PERFORM emit(c.board_slug, c.id, 'unlinked', who.name, link_payload(c, dependency));
        c := resettle(c);
        IF c.kind = 'review' THEN
            PERFORM conclude_review(dependency);
        END IF;
    END IF;
    RETURN remember(who, idempotency_key, c);
END $$;
