package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Repos(ctx context.Context) ([]*model.Repo, error) { return r.store.Repos(ctx) }

func (r query) Repo(ctx context.Context, name string) (*model.Repo, error) {
	return r.store.Repo(ctx, name)
}

func (r query) CardsByID(ctx context.Context, ids []string) ([]*model.Card, error) {
	return r.store.CardsByID(ctx, ids)
}

func repoPayload(repo *model.Repo, err error) (*model.RepoPayload, error) {
	return &model.RepoPayload{Repo: repo}, err
}

func (r mutation) RepoSet(ctx context.Context, in model.RepoSetInput) (*model.RepoPayload, error) {
	return repoPayload(store.Call[model.Repo](ctx, r.store, "board_repo_set", in))
}

func (r mutation) RepoDelete(ctx context.Context, in model.RepoDeleteInput) (*model.RepoPayload, error) {
	return repoPayload(store.Call[model.Repo](ctx, r.store, "board_repo_delete", in))
}

func (r mutation) ChangeSubmit(ctx context.Context, in model.ChangeSubmitInput) (*model.CardPayload, error) {
	return cardPayload(r.store.ChangeSubmit(ctx, in))
}

func (r mutation) ChangeRevise(ctx context.Context, in model.ChangeReviseInput) (*model.CardPayload, error) {
	return cardPayload(r.store.ChangeRevise(ctx, in))
}

func (r mutation) ChangeObject(ctx context.Context, in model.ChangeObjectInput) (*model.CardPayload, error) {
	return cardPayload(r.store.ChangeObject(ctx, in))
}

func (r mutation) RepoReport(ctx context.Context, in model.RepoReportInput) (*model.RepoPayload, error) {
	return repoPayload(r.store.RepoReport(ctx, in))
}

func (r mutation) LandingClaim(ctx context.Context, in model.LandingClaimInput) (*model.Landing, error) {
	return r.store.LandingClaim(ctx, in)
}

func (r mutation) LandingReport(ctx context.Context, in model.LandingReportInput) (bool, error) {
	return r.store.LandingReport(ctx, in)
}

func (r card) Change(ctx context.Context, c *model.Card) (*model.Change, error) {
	return r.store.CardChange(ctx, c)
}

func (r card) Objection(ctx context.Context, c *model.Card) (*model.Objection, error) {
	return r.store.CardObjection(ctx, c)
}

func (r card) AllowedObjection(ctx context.Context, c *model.Card) (*string, error) {
	return r.store.CardAllowedObjection(ctx, c)
}

type (
	repo    struct{ *root }
	change  struct{ *root }
	landing struct{ *root }
)

func (r *root) Repo() graph.RepoResolver       { return repo{r} }
func (r *root) Change() graph.ChangeResolver   { return change{r} }
func (r *root) Landing() graph.LandingResolver { return landing{r} }

func (r repo) Reviewer(ctx context.Context, p *model.Repo) (*model.Member, error) {
	return memberOf(ctx, r.root, p, func(p *model.Repo) string { return p.ReviewerName })
}

func (r repo) Queue(ctx context.Context, p *model.Repo) ([]*model.Change, error) {
	return r.store.RepoQueue(ctx, p)
}

func (r repo) Open(ctx context.Context, p *model.Repo) ([]*model.Change, error) {
	return r.store.RepoOpen(ctx, p)
}

func (r repo) Landed(ctx context.Context, p *model.Repo, first *int) ([]*model.Change, error) {
	return r.store.RepoLanded(ctx, p, first)
}

func (r change) Card(ctx context.Context, c *model.Change) (*model.Card, error) {
	return store.CardOf(ctx, r.store, c, func(c *model.Change) string { return c.CardID })
}

func (r change) Author(ctx context.Context, c *model.Change) (*string, error) {
	return r.store.ChangeAuthor(ctx, c)
}

func (r change) Result(ctx context.Context, c *model.Change) (*string, error) {
	card, err := r.Card(ctx, c)
	if card == nil {
		return nil, err
	}
	return card.Result, err
}

func (r change) Patch(ctx context.Context, c *model.Change) (string, error) {
	return r.store.ChangePatch(ctx, c)
}

func (r change) RoundPatch(ctx context.Context, c *model.Change) (*string, error) {
	return r.store.ChangeRoundPatch(ctx, c)
}

func (r change) Comments(ctx context.Context, c *model.Change) ([]*model.Comment, error) {
	return r.store.ChangeComments(ctx, c)
}

func (r landing) Changes(ctx context.Context, l *model.Landing) ([]*model.Change, error) {
	return r.store.LandingChanges(ctx, l)
}
