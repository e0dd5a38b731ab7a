-- What runs spent, and when. Caps, spend, stats and the digest all add up the rows of spending().

-- The one shape of a sum. It is partial if some run's cost is missing from it, and has no figure if they all are.
CREATE OR REPLACE FUNCTION cost_of(usd numeric, partial boolean, estimated boolean) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_build_object('usd', coalesce(usd, CASE WHEN partial IS NOT TRUE THEN 0 END),
        'partial', coalesce(partial, false), 'estimated', coalesce(estimated, false))
$$;

-- A person's run by hand has no cost to be missing.
CREATE OR REPLACE FUNCTION counts_as_spending(r card_runs) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT r.runtime IS DISTINCT FROM 'human' OR r.tokens IS NOT NULL OR r.cost_usd IS NOT NULL
$$;

-- What a run has reported beyond its charges: all that an imported run spent, or one from before there were charges.
CREATE OR REPLACE FUNCTION uncharged(r card_runs) RETURNS TABLE (tokens bigint, usd numeric)
LANGUAGE sql STABLE AS $$
    SELECT greatest(r.tokens - coalesce(sum(h.tokens), 0), 0)::bigint, greatest(r.cost_usd::numeric - coalesce(sum(h.cost_usd), 0), 0)
    FROM card_charges h WHERE h.run_id = r.id
$$;

-- A row for each report from "since" and before "until", and one for each run's start. A run with no reported cost has a
-- null one in each row, and while it is open a row for this moment. A run is known by its number and its start.
CREATE OR REPLACE FUNCTION spending(since timestamptz, until timestamptz DEFAULT 'infinity')
RETURNS TABLE (
    run bigint, claimed_at timestamptz, at timestamptz, tokens bigint, usd numeric, estimated boolean,
    agent text, model text, card_id text, board_slug text, project_slug text, feature_slug text)
LANGUAGE sql STABLE AS $$
    SELECT (x.r).id, (x.r).claimed_at, x.at, x.tokens, CASE WHEN (x.r).cost_usd IS NOT NULL THEN x.usd END, (x.r).cost_estimated,
        (x.r).agent, (x.r).model, c.id, c.board_slug, c.project_slug, c.feature_slug
    FROM (
        SELECT r, h.at, h.tokens, h.cost_usd FROM card_charges h JOIN card_runs r ON r.id = h.run_id
        WHERE h.at >= since AND h.at < until
        UNION ALL
        SELECT r, r.claimed_at, u.tokens, u.usd FROM card_runs r, uncharged(r) u WHERE r.claimed_at >= since AND r.claimed_at < until
        UNION ALL
        SELECT r, now(), 0, 0 FROM card_runs r WHERE r.finished_at IS NULL AND r.cost_usd IS NULL AND now() >= since AND now() < until
    ) x (r, at, tokens, usd) JOIN cards c ON c.id = (x.r).card_id
    WHERE counts_as_spending(x.r)
    UNION ALL
    SELECT coalesce(p.run, -p.id), p.claimed_at, coalesce(p.reported_at, p.claimed_at), p.tokens,
        p.cost_usd::numeric, p.cost_estimated,
        p.agent, p.model, NULL, p.board_slug, p.project_slug, p.feature_slug
    FROM purged_runs p WHERE coalesce(p.reported_at, p.claimed_at) >= since AND coalesce(p.reported_at, p.claimed_at) < until
$$;

-- Whether spend on this board is among what a caller asked for. Only the owner sees that of a board that is gone.
CREATE OR REPLACE FUNCTION may_see_spend(board text, seen text[], with_deleted boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN board IS NULL THEN with_deleted ELSE in_list(board, seen) END
$$;

-- Whether this transaction is an import. A client can make a table of this name too, but not one that the rules own.
CREATE OR REPLACE FUNCTION is_importing() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF pg_my_temp_schema() = 0 THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM pg_class t WHERE t.oid = to_regclass('pg_temp.incoming') AND pg_get_userbyid(t.relowner) = current_user);
END $$;

-- Records a change in a run's totals. An estimate that was too high is taken back from the latest charges, so that no
-- period is left with less than nothing.
CREATE OR REPLACE FUNCTION charge_run(run bigint, tokens bigint, usd numeric) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO card_charges AS h VALUES (run, now(), greatest(tokens, 0), greatest(usd, 0))
    ON CONFLICT ON CONSTRAINT card_charges_pkey DO UPDATE SET tokens = h.tokens + excluded.tokens,
    cost_usd = h.cost_usd + excluded.cost_usd;
    IF usd < 0 THEN
        UPDATE card_charges h SET cost_usd = greatest(later.total + usd, 0)
        FROM (SELECT s.at, sum(s.cost_usd) OVER (ORDER BY s.at DESC) AS total FROM card_charges s WHERE s.run_id = run) later
        WHERE h.run_id = run AND h.at = later.at AND later.total + usd < h.cost_usd;
    END IF;
END $$;

-- Keeps what these cards' runs spent, before the cards are deleted.
CREATE OR REPLACE FUNCTION keep_spending(ids text[]) RETURNS void
LANGUAGE sql VOLATILE AS $$
    INSERT INTO purged_runs (run, board_slug, project_slug, feature_slug, agent, model, claimed_at,
        reported_at, tokens, cost_usd, cost_estimated)
    SELECT r.id, c.board_slug, c.project_slug, c.feature_slug, r.agent, r.model, r.claimed_at, x.at, x.tokens,
        CASE WHEN r.cost_usd IS NOT NULL THEN x.usd END, r.cost_estimated
    FROM cards c JOIN card_runs r ON r.card_id = c.id, LATERAL (
        SELECT NULL::timestamptz, u.tokens, u.usd FROM uncharged(r) u
        UNION ALL SELECT h.at, h.tokens, h.cost_usd FROM card_charges h WHERE h.run_id = r.id) x (at, tokens, usd)
    WHERE c.id = ANY (ids) AND counts_as_spending(r) ORDER BY r.id, x.at NULLS FIRST
$$;
