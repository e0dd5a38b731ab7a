package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r mutation) PlanApprove(ctx context.Context, in model.PlanApproveInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_plan_approve", in))
}

func (r card) Goal(ctx context.Context, c *model.Card) (*model.Goal, error) {
	return store.GoalOf(ctx, r.store, c, func(c *model.Card) *string { return c.GoalID })
}

func (r inboxItem) Goal(ctx context.Context, item *model.InboxItem) (*model.Goal, error) {
	return store.GoalOf(ctx, r.store, item, func(item *model.InboxItem) *string { return item.GoalID })
}

type goal struct{ *root }

func (r *root) Goal() graph.GoalResolver { return goal{r} }

func (r goal) Card(ctx context.Context, g *model.Goal) (*model.Card, error) {
	return store.CardOf(ctx, r.store, g, func(g *model.Goal) string { return g.CardID })
}

func (r goal) Cards(ctx context.Context, g *model.Goal) ([]*model.GoalCard, error) {
	return r.store.GoalCards(ctx, g)
}

type goalCard struct{ *root }

func (r *root) GoalCard() graph.GoalCardResolver { return goalCard{r} }

func (r goalCard) Card(ctx context.Context, c *model.GoalCard) (*model.Card, error) {
	return store.CardOf(ctx, r.store, c, func(c *model.GoalCard) string { return c.CardID })
}

type digestGroup struct{ *root }

func (r *root) DigestGroup() graph.DigestGroupResolver { return digestGroup{r} }

func (r digestGroup) Goal(ctx context.Context, g *model.DigestGroup) (*model.Goal, error) {
	return store.GoalOf(ctx, r.store, g, func(g *model.DigestGroup) *string { return g.GoalID })
}
