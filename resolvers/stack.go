package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
)

func (r mutation) ChangeConflict(ctx context.Context, in model.ChangeConflictInput) (*model.CardPayload, error) {
	return cardPayload(r.store.ChangeConflict(ctx, in))
}

func (r card) Stack(ctx context.Context, c *model.Card) (*model.Stack, error) {
	return r.store.CardStack(ctx, c)
}

func (r change) Outdated(ctx context.Context, c *model.Change) (bool, error) {
	return r.store.ChangeOutdated(ctx, c)
}

type stack struct{ *root }

func (r *root) Stack() graph.StackResolver { return stack{r} }

func (r stack) Below(ctx context.Context, k *model.Stack) ([]*model.Card, error) {
	return r.store.StackBelow(ctx, k)
}

func (r stack) Above(ctx context.Context, k *model.Stack) ([]*model.Card, error) {
	return r.store.StackAbove(ctx, k)
}
