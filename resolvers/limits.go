package resolvers

import (
	"context"
	"slices"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"agentboard/graph/model"
	"agentboard/store"
	"agentboard/store/fault"
)

const (
	maxAnswerBytes = 24 << 20
	// refusalPause slows a caller who sends again as soon as it is refused.
	refusalPause = 100 * time.Millisecond
)

// reportFields are what keeps a run alive or ends it. They count against no rate, and have connections of their own.
var reportFields = []string{
	"cardHeartbeat", "cardsHeartbeat", "cardFinish", "cardsFinish", "cardConclude", "cardRelease", "cardRedo", "runLogsAppend",
	"changeSubmit", "changeObject", "landingReport",
}

// OnlyCalls reports whether the operation is a mutation of these fields alone.
func OnlyCalls(operation *graphql.OperationContext, fields []string) bool {
	if operation.Operation.Operation != ast.Mutation {
		return false
	}
	return !slices.ContainsFunc(operation.Operation.SelectionSet, func(selection ast.Selection) bool {
		field, ok := selection.(*ast.Field)
		return !ok || (field.Name != "__typename" && !slices.Contains(fields, field.Name))
	})
}

type rateLimit struct{ store *store.Store }

func (rateLimit) ExtensionName() string                   { return "RateLimit" }
func (rateLimit) Validate(graphql.ExecutableSchema) error { return nil }

func (l rateLimit) MutateOperationContext(ctx context.Context, operation *graphql.OperationContext) *gqlerror.Error {
	if OnlyCalls(operation, reportFields) {
		return nil
	}
	if err := l.store.CountRequest(ctx); err != nil {
		return refuseSlowly(err)
	}
	return nil
}

func refuseSlowly(err error) *gqlerror.Error {
	time.Sleep(refusalPause)
	return gqlerror.Wrap(err)
}

// limitSize limits the bytes that one answer may read and write. An answer that is too large is replaced by the refusal.
func (r *root) limitSize(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	if !graphql.HasOperationContext(ctx) || graphql.GetOperationContext(ctx).Operation == nil {
		return next(ctx)
	}
	if OnlyCalls(graphql.GetOperationContext(ctx), reportFields) {
		ctx = store.AsReport(ctx)
	}
	ctx, done := r.store.CountReads(r.store.AsOneRequest(ctx))
	defer done()
	room := &model.Room{Exceeded: func() {
		graphql.AddError(ctx, fault.New(fault.TooLarge,
			"the answer is over the limit of %d MiB; ask for fewer fields, or smaller pages with first", maxAnswerBytes>>20))
	}}
	room.Left.Store(maxAnswerBytes)
	response := next(model.WithRoom(ctx, room))
	if response == nil || response.Data == nil {
		return response
	}
	at := slices.IndexFunc(response.Errors, func(e *gqlerror.Error) bool { return e.Extensions["code"] == string(fault.TooLarge) })
	isQuery := graphql.GetOperationContext(ctx).Operation.Operation == ast.Query
	if at >= 0 && (isQuery || room.Left.Load() < 0) {
		return &graphql.Response{Errors: response.Errors[at : at+1], Data: []byte("null")}
	}
	return response
}
