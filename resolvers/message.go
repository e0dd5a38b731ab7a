package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func messagePayload(m *model.Message, err error) (*model.MessagePayload, error) {
	return &model.MessagePayload{Message: m}, err
}

func (r mutation) MessagePost(ctx context.Context, in model.MessagePostInput) (*model.MessagePayload, error) {
	return messagePayload(store.Call[model.Message](ctx, r.store, "board_message_post", in))
}

type message struct{ *root }

func (r *root) Message() graph.MessageResolver { return message{r} }

func (r message) Author(ctx context.Context, m *model.Message) (*model.Member, error) {
	return memberOf(ctx, r.root, m, func(m *model.Message) string { return m.AuthorName })
}

func (r message) Card(ctx context.Context, m *model.Message) (*model.Card, error) {
	return store.CardOf(ctx, r.store, m, func(m *model.Message) string { return m.CardID })
}
