package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

type card struct{ *root }

func (r *root) Card() graph.CardResolver { return card{r} }

func (r card) Board(ctx context.Context, c *model.Card) (*model.Board, error) {
	if asksOnly(ctx, "slug") {
		return &model.Board{Slug: c.BoardSlug}, nil
	}
	return r.store.BoardOf(ctx, c)
}

func (r card) Project(ctx context.Context, c *model.Card) (*model.Project, error) {
	if c.ProjectSlug != "" && asksOnly(ctx, "slug") {
		return &model.Project{Slug: c.ProjectSlug}, nil
	}
	return r.store.ProjectOf(ctx, c)
}

func (r card) Feature(ctx context.Context, c *model.Card) (*model.Feature, error) {
	if c.FeatureSlug != "" && asksOnly(ctx, "slug", "projectSlug") {
		return &model.Feature{ProjectSlug: c.ProjectSlug, Slug: c.FeatureSlug}, nil
	}
	return r.store.FeatureOf(ctx, c)
}

func (r card) Assignee(ctx context.Context, c *model.Card) (*model.Member, error) {
	return memberOf(ctx, r.root, c, func(c *model.Card) string { return c.AssigneeName })
}

func (r card) CreatedBy(ctx context.Context, c *model.Card) (*model.Member, error) {
	return memberOf(ctx, r.root, c, func(c *model.Card) string { return c.CreatorName })
}

func (r card) LatestSummary(ctx context.Context, c *model.Card) (*string, error) {
	return r.store.CardSummary(ctx, c)
}

func (r card) WaitingOn(ctx context.Context, c *model.Card) ([]*model.Wait, error) {
	return r.store.CardWaits(ctx, c)
}

func (r card) Moves(ctx context.Context, c *model.Card) ([]*model.Move, error) {
	return r.store.CardMoves(ctx, c)
}

func (r card) Verbs(ctx context.Context, c *model.Card) ([]string, error) {
	return r.store.CardVerbs(ctx, c)
}

func (r card) LastWrite(ctx context.Context, c *model.Card) (*string, error) {
	return r.store.CardLastWrite(ctx, c)
}

func (r card) Spent(ctx context.Context, c *model.Card) (*model.Spent, error) {
	return r.store.CardSpent(ctx, c)
}

func (r card) Context(ctx context.Context, c *model.Card) (string, error) {
	return r.store.CardContext(ctx, c)
}

func (r card) CurrentRun(ctx context.Context, c *model.Card) (*model.Run, error) {
	return r.store.CardOpenRun(ctx, c)
}

func (r card) HiddenDependencyCount(ctx context.Context, c *model.Card) (int, error) {
	return r.store.CardHiddenDependencies(ctx, c)
}

func (r card) CommentCount(ctx context.Context, c *model.Card) (int, error) {
	return r.store.CardCommentCount(ctx, c)
}

func (r card) DependsOn(ctx context.Context, c *model.Card, first *int, after *string) (*model.CardConnection, error) {
	page, err := r.store.CardDependencies(ctx, c, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}

func (r card) Dependents(ctx context.Context, c *model.Card, first *int, after *string) (*model.CardConnection, error) {
	page, err := r.store.CardDependents(ctx, c, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}

func (r card) Comments(
	ctx context.Context, c *model.Card, first *int, after *string, newestFirst *bool,
) (*model.CommentConnection, error) {
	page, err := r.store.CardComments(ctx, c, store.Paging{First: first, After: after}, newestFirst)
	return (*model.CommentConnection)(page), err
}

func (r card) Events(
	ctx context.Context, c *model.Card, first *int, after *string, newestFirst *bool,
) (*model.EventConnection, error) {
	page, err := r.store.CardEvents(ctx, c, store.Paging{First: first, After: after}, newestFirst)
	return (*model.EventConnection)(page), err
}

func (r card) Runs(
	ctx context.Context, c *model.Card, first *int, after *string, newestFirst *bool,
) (*model.RunConnection, error) {
	page, err := r.store.CardRuns(ctx, c, store.Paging{First: first, After: after}, newestFirst)
	return (*model.RunConnection)(page), err
}

func (r card) SpentTotal(ctx context.Context, c *model.Card) (*model.Spent, error) {
	return r.store.CardSpentTotal(ctx, c)
}

func (r card) SortKey(_ context.Context, c *model.Card) (string, error) {
	return store.SortKey(c), nil
}

type wait struct{ *root }

func (r *root) Wait() graph.WaitResolver { return wait{r} }

func (r wait) Card(ctx context.Context, w *model.Wait) (*model.Card, error) {
	return r.store.WaitCard(ctx, w)
}
