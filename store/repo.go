package store

import (
	"context"
	"fmt"

	"agentboard/graph/model"
	"agentboard/store/pgtext"
)

// Repos returns the registered repos.
func (s *Store) Repos(ctx context.Context) ([]*model.Repo, error) {
	return query[model.Repo](ctx, s, asReader, `SELECT to_json(r) FROM repos r ORDER BY r.name`)
}

// Repo returns one of them.
func (s *Store) Repo(ctx context.Context, name string) (*model.Repo, error) {
	return queryOne[model.Repo](ctx, s, asReader, `SELECT to_json(r) FROM board_repo($1) r`, pgtext.Clean(name))
}

// RepoReport calls board_repo_report.
func (s *Store) RepoReport(ctx context.Context, in model.RepoReportInput) (*model.Repo, error) {
	return callCleaned[model.Repo](ctx, s, "board_repo_report", in)
}

func repoName(r *model.Repo) string { return r.Name }

// RepoQueue returns the changes that wait to land.
func (s *Store) RepoQueue(ctx context.Context, repo *model.Repo) ([]*model.Change, error) {
	return loadMany[model.Change](ctx, s, repo, repoName, selecting("key", "r", `unnest($1::text[]) key, LATERAL (
		SELECT h.* FROM card_changes h JOIN cards c ON c.id = h.card_id
		WHERE h.repo = key AND h.state IN ('queued', 'landing', 'pull-request')
		ORDER BY jsonb_array_length(h.stands_on), c.priority, c.position LIMIT 200) r`))
}

// RepoOpen returns the changes that a lane may revise.
func (s *Store) RepoOpen(ctx context.Context, repo *model.Repo) ([]*model.Change, error) {
	return loadMany[model.Change](ctx, s, repo, repoName, selecting("r.repo", "r", `card_changes r JOIN cards c ON c.id = r.card_id
		WHERE r.repo = ANY ($1) AND r.state IN ('review', 'waiting', 'queued', 'pull-request') AND c.status <> 'running'
		ORDER BY c.priority, c.position`))
}

// RepoLanded returns the changes that landed last.
func (s *Store) RepoLanded(ctx context.Context, repo *model.Repo, first *int) ([]*model.Change, error) {
	size, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	return loadMany[model.Change](ctx, s, repo, repoName, selecting("key", "r", fmt.Sprintf(`unnest($1::text[]) key, LATERAL (
		SELECT * FROM card_changes h WHERE h.repo = key AND h.landed_at IS NOT NULL ORDER BY h.landed_at DESC LIMIT %d) r`, size)))
}

// CardChange returns a card's change, if it has one.
func (s *Store) CardChange(ctx context.Context, c *model.Card) (*model.Change, error) {
	return loadOne[model.Change](ctx, s, c, "", cardID, selecting("r.card_id", "r", "card_changes r WHERE r.card_id = ANY ($1)"))
}

func changeCardID(c *model.Change) string { return c.CardID }

// ChangeAuthor returns the name of the agent that last worked on a change.
func (s *Store) ChangeAuthor(ctx context.Context, c *model.Change) (*string, error) {
	return loadOne[string](ctx, s, c, "", changeCardID, selecting("key", "r.agent", `unnest($1::text[]) key, LATERAL (
		SELECT s.agent FROM card_runs s WHERE s.card_id = key AND s.gated ORDER BY s.id DESC LIMIT 1) r`))
}

// CardObjection returns the objection to a card's work, if nothing has been submitted since.
func (s *Store) CardObjection(ctx context.Context, c *model.Card) (*model.Objection, error) {
	return loadOne[model.Objection](ctx, s, c, "", cardID, selecting("r.card_id", "r", "board_card_objections($1) r"))
}

// CardAllowedObjection returns the key of the last objection that a person allowed.
func (s *Store) CardAllowedObjection(ctx context.Context, c *model.Card) (*string, error) {
	return loadOne[string](ctx, s, c, "", cardID, selecting("key", "r.objection", `unnest($1::text[]) key, LATERAL (
		SELECT s.objection FROM card_runs s WHERE s.card_id = key AND s.objection_allowed ORDER BY s.id DESC LIMIT 1) r`))
}

// ChangePatch returns a change's diff.
func (s *Store) ChangePatch(ctx context.Context, c *model.Change) (string, error) {
	return loadValue[string](ctx, s, c, changeCardID, selecting("r.card_id", "r.patch", "card_patches r WHERE r.card_id = ANY ($1)"))
}

// ChangeRoundPatch returns its diff from the round before, if there was one.
func (s *Store) ChangeRoundPatch(ctx context.Context, c *model.Change) (*string, error) {
	return loadOne[string](ctx, s, c, "", changeCardID, selecting("r.card_id", "r.round_patch", "card_patches r WHERE r.card_id = ANY ($1)"))
}

// ChangeComments returns the comments on a change's files.
func (s *Store) ChangeComments(ctx context.Context, c *model.Change) ([]*model.Comment, error) {
	return loadMany[model.Comment](ctx, s, c, changeCardID, selecting("key", "r", `unnest($1::text[]) key, LATERAL (
		SELECT * FROM card_comments m WHERE m.card_id = key AND m.file IS NOT NULL ORDER BY m.id DESC LIMIT 200) r ORDER BY r.id`))
}

// ChangeSubmit calls board_change_submit.
func (s *Store) ChangeSubmit(ctx context.Context, in model.ChangeSubmitInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_change_submit", in)
}

// ChangeRevise calls board_change_revise.
func (s *Store) ChangeRevise(ctx context.Context, in model.ChangeReviseInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_change_revise", in)
}

// ChangeObject calls board_change_object.
func (s *Store) ChangeObject(ctx context.Context, in model.ChangeObjectInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_change_object", in)
}

// LandingClaim returns the lease that it won, or nil.
func (s *Store) LandingClaim(ctx context.Context, in model.LandingClaimInput) (*model.Landing, error) {
	won, err := callRows[model.Landing](ctx, s, "board_landing_claim", encoder{}, in)
	return append(won, nil)[0], err
}

// LandingChanges returns the changes that a lease was given, in its order.
func (s *Store) LandingChanges(ctx context.Context, l *model.Landing) ([]*model.Change, error) {
	return query[model.Change](ctx, s, asNested,
		`SELECT to_json(r) FROM card_changes r WHERE r.card_id = ANY ($1) ORDER BY array_position($1, r.card_id)`, l.CardIDs)
}

// LandingReport calls board_landing_report.
func (s *Store) LandingReport(ctx context.Context, in model.LandingReportInput) (bool, error) {
	_, err := callCleaned[bool](ctx, s, "board_landing_report", in)
	return err == nil, err
}
