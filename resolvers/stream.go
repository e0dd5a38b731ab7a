package resolvers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"unique"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"agentboard/graph/model"
	"agentboard/store"
)

// delivery joins a subscription's resolver to the handler that sends its results.
type delivery struct {
	end chan error // why the stream stopped, if it failed
	// The feed's events come here first, and go on to gqlgen only if no other subscriber has rendered them.
	events   <-chan *model.Event
	toRender chan *model.Event
}

type deliveryKey struct{}

func deliveryOf(ctx context.Context) *delivery { return ctx.Value(deliveryKey{}).(*delivery) }

// channelOf runs a stream for as long as the subscription.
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
		if err != nil && ctx.Err() == nil {
			deliveryOf(ctx).end <- err
		}
	}()
	return values
}

// deliver wraps a subscription. Subscribers who select the same fields share one rendering of an event, unless it
// depends on who asks. A stream that fails gets its error as its last result, so that it does not look complete.
func (r *root) deliver(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	operation := graphql.GetOperationContext(ctx)
	if operation.Operation.Operation != ast.Subscription {
		return next(ctx)
	}
	d := &delivery{end: make(chan error, 1), toRender: make(chan *model.Event, 1)}
	ctx, readAsCaller := store.NoticeCallerReads(context.WithValue(ctx, deliveryKey{}, d))
	render, shape := next(ctx), shapeOf(operation)

	respond := func(ctx context.Context) *graphql.Response {
		if d.events == nil {
			return render(ctx)
		}
		event, open := <-d.events
		if !open {
			return nil
		}
		if data, ok := event.Rendered.Load(shape); ok {
			return &graphql.Response{Data: data.([]byte)}
		}
		readAsCaller.Store(false)
		d.toRender <- event
		response := render(ctx)
		if response != nil && len(response.Errors) == 0 && !readAsCaller.Load() {
			event.Rendered.Store(shape, slices.Clone([]byte(response.Data))) // gqlgen reuses its buffer
		}
		return response
	}
	return func(ctx context.Context) *graphql.Response {
		response := respond(ctx)
		if response == nil && len(d.end) > 0 {
			return &graphql.Response{Errors: gqlerror.List{r.present(ctx, <-d.end)}}
		}
		return response
	}
}

// shapeOf is the same for operations that select the same fields. Only a Boolean variable can change those.
func shapeOf(operation *graphql.OperationContext) unique.Handle[string] {
	switches := maps.Clone(operation.Variables)
	maps.DeleteFunc(switches, func(_ string, value any) bool {
		_, isSwitch := value.(bool)
		return !isSwitch
	})
	return unique.Make(fmt.Sprintf("%q %v %s", operation.Operation.Name, switches, operation.RawQuery))
}
