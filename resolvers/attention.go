package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func attentionPayload(a *model.Attention, err error) (*model.AttentionPayload, error) {
	return &model.AttentionPayload{Attention: a}, err
}

func (r mutation) CardAsk(ctx context.Context, in model.CardAskInput) (*model.AttentionPayload, error) {
	return attentionPayload(store.Call[model.Attention](ctx, r.store, "board_card_ask", in))
}

func (r mutation) CardAnswer(ctx context.Context, in model.CardAnswerInput) (*model.AttentionPayload, error) {
	return attentionPayload(store.Call[model.Attention](ctx, r.store, "board_card_answer", in))
}

func (r mutation) AttentionRaise(ctx context.Context, in model.AttentionRaiseInput) (*model.AttentionPayload, error) {
	return attentionPayload(store.Call[model.Attention](ctx, r.store, "board_attention_raise", in))
}

func (r mutation) AttentionClear(ctx context.Context, in model.AttentionClearInput) (*model.AttentionPayload, error) {
	return attentionPayload(store.Call[model.Attention](ctx, r.store, "board_attention_clear", in))
}

func (r card) OpenAttention(ctx context.Context, c *model.Card) ([]*model.Attention, error) {
	return r.store.CardOpenAttention(ctx, c)
}

func (r card) Attention(
	ctx context.Context, c *model.Card, first *int, after *string, newestFirst *bool,
) (*model.AttentionConnection, error) {
	page, err := r.store.CardAttention(ctx, c, store.Paging{First: first, After: after}, newestFirst)
	return (*model.AttentionConnection)(page), err
}

type attention struct{ *root }

func (r *root) Attention() graph.AttentionResolver { return attention{r} }

func (r attention) Card(ctx context.Context, a *model.Attention) (*model.Card, error) {
	return store.CardOf(ctx, r.store, a, func(a *model.Attention) string { return a.CardID })
}

func (r attention) RaisedBy(ctx context.Context, a *model.Attention) (*model.Member, error) {
	return memberOf(ctx, r.root, a, func(a *model.Attention) string { return a.RaiserName })
}

func (r attention) Member(ctx context.Context, a *model.Attention) (*model.Member, error) {
	return memberOf(ctx, r.root, a, func(a *model.Attention) string { return a.MemberName })
}

func (r attention) StoppedAgent(ctx context.Context, a *model.Attention) (*model.Member, error) {
	return memberOf(ctx, r.root, a, func(a *model.Attention) string { return a.StoppedName })
}

func (r attention) ClearedBy(ctx context.Context, a *model.Attention) (*model.Member, error) {
	return memberOf(ctx, r.root, a, func(a *model.Attention) string { return a.ClearerName })
}

func (r attention) Blocking(ctx context.Context, a *model.Attention) (bool, error) {
	return r.store.AttentionBlocking(ctx, a)
}
