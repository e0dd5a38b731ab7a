-- Objections: a lane will not push or store a run's work, since it is too large or holds a secret. Only a person
-- overrules that. An objection is kept on its run, with its text as the run's error.

CREATE OR REPLACE FUNCTION change_object(who caller, card text, run bigint, key text, text text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
DECLARE
    c cards := lock_card_to_move(find_card(who, card));
    r card_runs := named_run(who, c, run);
    repeated boolean;
    allowed boolean;
BEGIN
    PERFORM refuse('FORBIDDEN', 'only its lane objects to a run''s work') WHERE who.run_id IS NOT NULL;
    key := required_text('key', key, 200);
    text := required_text('text', clip(text, 8000), 8000);
    IF r.objection = key THEN
        RETURN c;
    END IF;
    r := require_gated(require_open(who, c, run, r, false));
    -- A person may have allowed these findings while the lane was looking.
    SELECT count(*) > 0, coalesce(bool_or(s.objection_allowed), false) INTO repeated, allowed
    FROM card_runs s WHERE s.card_id = c.id AND s.objection = key;
    -- Findings that differ each time must not keep the worker going for ever.
    repeated := repeated OR coalesce(c.failure_limit, (board_of(c)).failure_limit) <= (
        SELECT count(*) FROM card_runs s
        WHERE s.card_id = c.id AND s.objection IS NOT NULL AND s.id > coalesce((last_submission(c.id)).id, 0));
    UPDATE card_runs s SET objection = key, objection_allowed = allowed WHERE s.id = r.id;
    r := closed_run(r, 'failed', r.held_report ->> 'result', text, 'objection');
    r.breaker := false;
    PERFORM close_runs(ARRAY[r]);
    IF repeated AND NOT allowed THEN
        PERFORM emit(c.board_slug, c.id, 'objected', who.name, jsonb_build_object('run', r.id, 'outcome', 'failed'));
        -- Not hold_for_person, which would repeat the findings in a team's channel.
        c := set_status(with_block(c, 'needs-owner',
            E'Its worker was told, and its work still cannot be taken:\n\n' || text, 'objection'),
            'blocked', NULL, 'blocked');
    ELSE
        c := settle(c, who.name, 'objected', jsonb_build_object('run', r.id, 'outcome', 'failed', 'error', clip(text, 500)));
    END IF;
    PERFORM update_streaks(ARRAY[r]);
    RETURN c;
END $$;
SELECT add_write('change_object', 'For a lane: ends a gated run whose work it will not push or store.');

-- What inbox_resolve takes to allow this run's objection.
CREATE OR REPLACE FUNCTION objection_item(r card_runs) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT 'objection:' || r.card_id || ':' || r.id::text
$$;

-- Overrules the open objection to a locked card's work, and lets the card go.
CREATE OR REPLACE FUNCTION allow_objection(who caller, c cards, note text) RETURNS cards
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    r card_runs := open_objection(c);
BEGIN
    PERFORM require_person(who, 'allow work that a lane objects to');
    UPDATE card_runs s SET objection_allowed = true WHERE s.id = r.id;
    PERFORM emit(c.board_slug, c.id, 'objection_allowed', who.name, jsonb_build_object('run', r.id, 'summary', clip(note, 500)));
    RETURN CASE WHEN c.status = 'blocked' THEN settle_by_hand(who, c, '{}', false) ELSE c END;
END $$;

CREATE OR REPLACE FUNCTION public.board_card_objections(cards text[])
RETURNS TABLE (card_id text, key text, text text, allowed boolean, item text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT r.card_id, r.objection, coalesce(r.error, ''), coalesce(r.objection_allowed, false), objection_item(r)
    FROM reader() who, visible_cards(who, $1) c, open_objection(c) r WHERE r.id IS NOT NULL
$$;
COMMENT ON FUNCTION public.board_card_objections IS
    'Why the lanes of these cards would not take their work, where none has been submitted since.';
