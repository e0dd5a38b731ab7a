package resolvers

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"agentboard/store/fault"
)

// present gives every error one of our codes, and logs what lay behind an internal one.
func (r *root) present(ctx context.Context, err error) *gqlerror.Error {
	shown := *graphql.DefaultErrorPresenter(ctx, err)
	refusal, ours := errors.AsType[*fault.Error](err)
	switch field := graphql.GetFieldContext(ctx); {
	case ours:
	case field == nil: // the request itself
		refusal = fault.New(fault.Invalid, "%.500s", shown.Message)
		if len(shown.Path) > 0 {
			refusal = fault.New(fault.Invalid, "%s: %.500s", shown.Path, shown.Message)
		}
	case len(shown.Path) > len(field.Path()): // an argument of the field
		refusal = fault.New(fault.Invalid, "%s: %.500s", shown.Path[len(field.Path()):], shown.Message)
	default:
		refusal = fault.From(err)
	}
	if refusal.Code == fault.Internal && refusal.Unwrap() != nil {
		r.config.Logger.ErrorContext(ctx, "internal error", "path", shown.Path.String(), "error", refusal.Unwrap())
	}
	shown.Message, shown.Extensions = refusal.Message, map[string]any{"code": string(refusal.Code)}
	return &shown
}

func (r *root) recovered(_ context.Context, panicked any) error {
	return fault.From(fmt.Errorf("panic: %v\n%s", panicked, debug.Stack()))
}
