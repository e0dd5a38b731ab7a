package resolvers

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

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
	return channelOf(ctx, stream), nil
}

type streamEndKey struct{}

// channelOf runs a stream for as long as the subscription, and leaves why it stopped for reportStreamEnd.
func channelOf[T any](ctx context.Context, stream store.Stream[T]) <-chan *T {
	values := make(chan *T)
	go func() {
		defer close(values)
		err := stream(func(value *T) {
			select {
			case values <- value:
			case <-ctx.Done():
			}
		})
		if end, ok := ctx.Value(streamEndKey{}).(chan error); ok && err != nil && ctx.Err() == nil {
			end <- err
		}
	}()
	return values
}

// reportStreamEnd sends a failed stream's error as its last result, on every transport, so that it does not look
// complete.
func (r *root) reportStreamEnd(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	end := make(chan error, 1)
	respond := next(context.WithValue(ctx, streamEndKey{}, end))
	return func(ctx context.Context) *graphql.Response {
		response := respond(ctx)
		if response == nil && len(end) > 0 {
			return &graphql.Response{Errors: gqlerror.List{r.present(ctx, <-end)}}
		}
		return response
	}
}

type event struct{ *root }

func (r *root) Event() graph.EventResolver { return event{r} }

func (r event) Card(ctx context.Context, e *model.Event) (*model.Card, error) {
	return r.store.EventCard(ctx, e)
}

func (r event) Actor(ctx context.Context, e *model.Event) (*model.Member, error) {
	return memberOf(ctx, r.root, e, func(e *model.Event) string { return e.ActorName })
}
