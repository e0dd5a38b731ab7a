package resolvers

import (
	"context"
	"time"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Digest(ctx context.Context, since *time.Time, board *string, first *int) (*model.Digest, error) {
	return r.store.Digest(ctx, since, board, first)
}

type digestLine struct{ *root }

func (r *root) DigestLine() graph.DigestLineResolver { return digestLine{r} }

func (r digestLine) Card(ctx context.Context, l *model.DigestLine) (*model.Card, error) {
	return store.CardOf(ctx, r.store, l, func(l *model.DigestLine) string { return l.CardID })
}

func (r query) Receivers(ctx context.Context) ([]*model.Receiver, error) {
	return r.store.Receivers(ctx)
}

func (r mutation) ReceiverSet(ctx context.Context, in model.ReceiverSetInput) (*model.Receiver, error) {
	return store.Call[model.Receiver](ctx, r.store, "board_receiver_set", in)
}
