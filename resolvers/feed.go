package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Cursor(ctx context.Context) (string, error) { return r.store.Cursor(ctx) }

func (r query) Changes(ctx context.Context, since, board *string, first, waitSeconds *int) (*model.ChangePage, error) {
	return r.store.Changes(ctx, store.Following{Board: board, Since: since}, first, waitSeconds)
}

func (r subscription) CardChanged(ctx context.Context, board, card, since *string) (<-chan *model.Event, error) {
	stream, err := r.store.Follow(ctx, store.Following{Board: board, Card: card, Since: since})
	if err != nil {
		return nil, err
	}
	d := deliveryOf(ctx)
	d.events = channelOf(ctx, stream)
	return d.toRender, nil
}

type event struct{ *root }

func (r *root) Event() graph.EventResolver { return event{r} }

func (r event) Card(ctx context.Context, e *model.Event) (*model.Card, error) {
	return r.store.EventCard(ctx, e)
}

func (r event) Actor(ctx context.Context, e *model.Event) (*model.Member, error) {
	return memberOf(ctx, r.root, e, func(e *model.Event) string { return e.ActorName })
}

func (r event) Matches(ctx context.Context, e *model.Event, filter model.CardFilter) (bool, error) {
	return r.store.EventMatches(ctx, e, &filter)
}
