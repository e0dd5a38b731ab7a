-- The doors to repos, changes and landing.

SELECT add_write('repo_set', 'Registers a repo, or changes its policy.');

SELECT add_write('repo_delete', 'Forgets a repo. Its cards are then as any other.');

SELECT add_write('change_submit', 'For a lane: ends a gated run with its commit, and the results of the checks on that commit.');

CREATE OR REPLACE FUNCTION public.board_landing_claim(repo text, lease_seconds int DEFAULT NULL) RETURNS TABLE (fence uuid, cards text[])
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT * FROM landing_claim(writer(), repo, lease_seconds) l WHERE l.fence IS NOT NULL
$$;
COMMENT ON FUNCTION public.board_landing_claim IS 'For a lane: takes the lease on landing a repo''s changes. No row: there are none, or another lane has it.';

CREATE OR REPLACE FUNCTION public.board_landing_report(
    repo text, fence text, step text, changes jsonb DEFAULT NULL, commit text DEFAULT NULL, text text DEFAULT NULL, checks jsonb DEFAULT NULL
) RETURNS boolean
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT true FROM landing_report(writer(), repo, fence, step, changes, commit, text, checks)
$$;
COMMENT ON FUNCTION public.board_landing_report IS 'For the holder of that lease: records one step of a landing.';
