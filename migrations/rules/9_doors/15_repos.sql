-- The doors to repos, changes and landing.

SELECT add_write('repo_set', 'Registers a repo, or changes its policy.');

SELECT add_write('repo_delete', 'Forgets a repo. Its cards are then as any other.');

SELECT add_write('change_submit', 'For a lane: ends a gated run with its commit, and the results of the checks on that commit.',
    key_after => 'cost_usd');

SELECT add_write('change_revise', 'For a lane, with no run: replaces an open change, if it is still at the head that is expected.');

SELECT add_write('change_object', 'For a lane: ends a gated run whose work it will not push or store.');

SELECT add_write('repo_report', 'For a lane: says how a repo''s setup and checks went on its base.');

CREATE OR REPLACE FUNCTION public.board_repo(repo text) RETURNS repos
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT reader();
    SELECT find_repo(repo)
$$;
COMMENT ON FUNCTION public.board_repo IS 'One repo, or a refusal that names those that there are.';

CREATE OR REPLACE FUNCTION public.board_card_objections(cards text[]) RETURNS TABLE (card_id text, key text, text text, allowed boolean, item text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT r.card_id, r.objection, coalesce(r.error, ''), coalesce(r.objection_allowed, false), objection_item(r)
    FROM reader() who, visible_cards(who, $1) c, open_objection(c) r WHERE r.id IS NOT NULL
$$;
COMMENT ON FUNCTION public.board_card_objections IS 'Why the lanes of these cards would not take their work, where none has been submitted since.';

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
