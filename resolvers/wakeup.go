package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Wakeups(ctx context.Context, agent *string, first *int, after *string) (*model.WakeupConnection, error) {
	page, err := r.store.Wakeups(ctx, agent, store.Paging{First: first, After: after})
	return (*model.WakeupConnection)(page), err
}

func wakeupPayload(w *model.Wakeup, err error) (*model.WakeupPayload, error) {
	return &model.WakeupPayload{Wakeup: w}, err
}

func (r mutation) WakeupDismiss(ctx context.Context, in model.WakeupDismissInput) (*model.WakeupPayload, error) {
	return wakeupPayload(store.Call[model.Wakeup](ctx, r.store, "board_wakeup_dismiss", in))
}

type wakeup struct{ *root }

func (r *root) Wakeup() graph.WakeupResolver { return wakeup{r} }

func (r wakeup) Agent(ctx context.Context, w *model.Wakeup) (*model.Member, error) {
	return memberOf(ctx, r.root, w, func(w *model.Wakeup) string { return w.AgentName })
}

func (r wakeup) Card(ctx context.Context, w *model.Wakeup) (*model.Card, error) {
	return store.CardOf(ctx, r.store, w, func(w *model.Wakeup) string { return w.CardID })
}

func (r wakeup) Message(ctx context.Context, w *model.Wakeup) (*model.Message, error) {
	return r.store.WakeupMessage(ctx, w)
}

func (r wakeup) Held(ctx context.Context, w *model.Wakeup) (bool, error) {
	return r.store.WakeupHeld(ctx, w)
}
