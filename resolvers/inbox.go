package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Inbox(ctx context.Context, board *string, first *int, after *string) (*model.InboxConnection, error) {
	page, err := r.store.Inbox(ctx, board, store.Paging{First: first, After: after})
	return (*model.InboxConnection)(page), err
}

func (r query) InboxCount(ctx context.Context, board *string) (int, error) {
	return r.store.InboxCount(ctx, board)
}

func (r query) InboxOutcomes(ctx context.Context, items []string) ([]*model.InboxOutcome, error) {
	return r.store.InboxOutcomes(ctx, items)
}

type inboxItem struct{ *root }

func (r *root) InboxItem() graph.InboxItemResolver { return inboxItem{r} }

func (r inboxItem) Card(ctx context.Context, item *model.InboxItem) (*model.Card, error) {
	return store.CardOf(ctx, r.store, item, func(item *model.InboxItem) string { return item.CardID })
}

func (r inboxItem) Attention(ctx context.Context, item *model.InboxItem) (*model.Attention, error) {
	return r.store.InboxAttention(ctx, item)
}

func (r inboxItem) Actions(ctx context.Context, item *model.InboxItem) ([]*model.InboxChoice, error) {
	return r.store.InboxActions(ctx, item)
}

func (r mutation) InboxResolve(ctx context.Context, in model.InboxResolveInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_inbox_resolve", in))
}
