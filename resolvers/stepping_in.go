package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) RevertPlan(ctx context.Context, card string) (*model.RevertPlan, error) {
	return r.store.RevertPlan(ctx, card)
}

func (r mutation) CardTakeOver(ctx context.Context, in model.CardTakeOverInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_take_over", in))
}

func (r mutation) TakeoverReport(ctx context.Context, in model.TakeoverReportInput) (*model.CardPayload, error) {
	return cardPayload(r.store.TakeoverReport(ctx, in))
}

func (r mutation) CardRevert(ctx context.Context, in model.CardRevertInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_revert", in))
}

func (r card) Takeover(ctx context.Context, c *model.Card) (*model.Takeover, error) {
	return r.store.CardTakeover(ctx, c)
}

func (r card) Reverts(ctx context.Context, c *model.Card) ([]*model.RevertedLanding, error) {
	return r.store.CardReverts(ctx, c)
}

func (r card) RevertedBy(ctx context.Context, c *model.Card) (*model.Card, error) {
	return r.store.CardRevertedBy(ctx, c)
}

func (r change) Reverted(ctx context.Context, c *model.Change) (bool, error) {
	return r.store.ChangeReverted(ctx, c)
}

func (r repo) SteppedIn(ctx context.Context, p *model.Repo) ([]*model.Card, error) {
	return r.store.RepoSteppedIn(ctx, p)
}

type (
	revertedLanding struct{ *root }
	revertPlan      struct{ *root }
)

func (r *root) RevertedLanding() graph.RevertedLandingResolver { return revertedLanding{r} }
func (r *root) RevertPlan() graph.RevertPlanResolver           { return revertPlan{r} }

func (r revertedLanding) Card(ctx context.Context, l *model.RevertedLanding) (*model.Card, error) {
	return store.CardOf(ctx, r.store, l, func(l *model.RevertedLanding) string { return l.CardID })
}

func (r revertPlan) Cards(ctx context.Context, p *model.RevertPlan) ([]*model.Card, error) {
	return r.store.CardsByID(ctx, p.CardIDs)
}

func (r revertPlan) BuiltOn(ctx context.Context, p *model.RevertPlan) ([]*model.Card, error) {
	return r.store.CardsByID(ctx, p.BuiltOnIDs)
}

func (r revertPlan) SameFiles(ctx context.Context, p *model.RevertPlan) ([]*model.Card, error) {
	return r.store.CardsByID(ctx, p.SameFilesIDs)
}
