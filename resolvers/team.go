package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Teams(ctx context.Context) ([]*model.Team, error) {
	return r.store.Teams(ctx)
}

func (r query) Team(ctx context.Context, slug string) (*model.Team, error) {
	return r.store.Team(ctx, slug)
}

func teamPayload(t *model.Team, err error) (*model.TeamPayload, error) {
	return &model.TeamPayload{Team: t}, err
}

func (r mutation) TeamCreate(ctx context.Context, in model.TeamCreateInput) (*model.TeamPayload, error) {
	return teamPayload(store.Call[model.Team](ctx, r.store, "board_team_create", in))
}

func (r mutation) TeamUpdate(ctx context.Context, in model.TeamUpdateInput) (*model.TeamPayload, error) {
	return teamPayload(r.store.TeamUpdate(ctx, in))
}

func (r mutation) TeamDelete(ctx context.Context, in model.TeamDeleteInput) (*model.TeamPayload, error) {
	return teamPayload(store.Call[model.Team](ctx, r.store, "board_team_delete", in))
}

type team struct{ *root }

func (r *root) Team() graph.TeamResolver { return team{r} }

func (r team) Members(ctx context.Context, t *model.Team) ([]*model.Member, error) {
	return r.store.TeamMembers(ctx, t)
}

func (r team) Messages(ctx context.Context, t *model.Team, first *int, after *string) (*model.MessageConnection, error) {
	page, err := r.store.TeamMessages(ctx, t, store.Paging{First: first, After: after})
	return (*model.MessageConnection)(page), err
}
