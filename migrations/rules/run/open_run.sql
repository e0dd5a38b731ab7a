-- A card's open run, and closing it.

CREATE OR REPLACE FUNCTION open_run(card text) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT r FROM card_runs r WHERE r.card_id = card AND r.finished_at IS NULL);
END $$;

-- The last run whose lane submitted its work, whatever the checks said.
CREATE OR REPLACE FUNCTION last_submission(card text) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT r FROM card_runs r WHERE r.card_id = card AND starts_with(r.report_hash, 'change ') ORDER BY r.id DESC LIMIT 1);
END $$;

-- The last run whose lane refused its work, unless some has been submitted since or the card is closed.
CREATE OR REPLACE FUNCTION open_objection(c cards) RETURNS card_runs
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF c.repo IS NULL OR c.status IN ('done', 'archived') THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT r FROM card_runs r WHERE r.card_id = c.id AND r.objection IS NOT NULL AND r.id > coalesce((last_submission(c.id)).id, 0)
        ORDER BY r.id DESC LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION holds_run(who caller, r card_runs) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(CASE WHEN who.run_id IS NOT NULL THEN r.id = who.run_id ELSE who.name IN (r.agent, r.claimed_by) END, false)
$$;

-- A run as it is to be closed. The report is what a repeat must match; a null one says that the run was taken away.
CREATE OR REPLACE FUNCTION closed_run(r card_runs, outcome text, summary text, error text, report text) RETURNS card_runs
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    r.outcome := outcome;
    r.summary := summary;
    r.error := error;
    r.report_hash := report;
    RETURN r;
END $$;

CREATE OR REPLACE FUNCTION close_runs(runs card_runs[]) RETURNS void
LANGUAGE plpgsql VOLATILE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    UPDATE card_runs s SET
        finished_at = greatest(s.claimed_at, least(now(), s.lease_until)), outcome = r.outcome, summary = r.summary,
        error = r.error, report_hash = r.report_hash, metadata = r.metadata, costs_wake = r.costs_wake, trouble = r.trouble,
        tokens = r.tokens, turns = r.turns, cost_usd = r.cost_usd, run_id = r.run_id
    FROM unnest(runs) r WHERE s.id = r.id;
END $$;

CREATE OR REPLACE FUNCTION close_run(r card_runs, outcome text, summary text, error text, report text) RETURNS void
LANGUAGE sql VOLATILE AS $$
    SELECT close_runs(ARRAY[closed_run(r, outcome, summary, error, report)])
$$;

-- Takes away a locked card's open run, if it has one. The caller then moves the card.
CREATE OR REPLACE FUNCTION cancel_run(c cards, why text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF c.status = 'running' THEN
        PERFORM close_run(open_run(c.id), 'cancelled', NULL, why, NULL);
    END IF;
END $$;

-- Ends these runs' tokens, takes away those that are open, and lets their cards settle.
CREATE OR REPLACE FUNCTION revoke_runs(who caller, runs bigint[], why text) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    c cards;
    r card_runs;
BEGIN
    FOR c IN
        SELECT * FROM cards s WHERE s.id IN (SELECT o.card_id FROM card_runs o WHERE o.id = ANY (runs) AND o.finished_at IS NULL)
        ORDER BY s.id FOR NO KEY UPDATE
    LOOP
        r := open_run(c.id);
        CONTINUE WHEN NOT coalesce(r.id = ANY (runs), false);
        PERFORM cancel_run(c, why);
        PERFORM settle(c, who.name, 'released', jsonb_build_object('run', r.id, 'outcome', 'cancelled', 'summary', why));
    END LOOP;
    DELETE FROM run_tokens k WHERE k.run_id = ANY (runs);
END $$;

CREATE OR REPLACE FUNCTION public.board_card_summaries(ids text[]) RETURNS TABLE (card_id text, summary text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT c.id, coalesce(
        (SELECT r.summary FROM card_runs r WHERE r.card_id = c.id AND r.summary IS NOT NULL ORDER BY r.id DESC LIMIT 1),
        (SELECT m.body FROM card_comments m WHERE m.card_id = c.id AND m.author = c.assignee ORDER BY m.id DESC LIMIT 1))
    FROM visible_cards(current_caller(), ids) c
$$;
COMMENT ON FUNCTION public.board_card_summaries IS 'Each card''s latest summary.';
