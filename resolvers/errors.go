package resolvers

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"agentboard/graph"
	"agentboard/store/fault"
)

var definitions = graph.NewExecutableSchema(graph.Config{}).Schema()

// present gives every error one of our codes, and logs what lay behind an internal one.
func (r *root) present(ctx context.Context, err error) *gqlerror.Error {
	shown := *graphql.DefaultErrorPresenter(ctx, err)
	if shown.Extensions["code"] == QueryNotPersisted {
		return &shown
	}
	refusal, ours := errors.AsType[*fault.Error](err)
	switch field := graphql.GetFieldContext(ctx); {
	case ours:
	case field == nil: // the request itself
		refusal = fault.New(fault.Invalid, "%.500s", shown.Message)
		if len(shown.Path) > 0 {
			refusal = fault.New(fault.Invalid, "%s: %.500s", shown.Path, shown.Message)
			refusal.Field = strings.TrimPrefix(shown.Path.String(), "variable.")
		}
	case len(shown.Path) > len(field.Path()): // an argument of the field
		refusal = fault.New(fault.Invalid, "%s: %.500s", shown.Path[len(field.Path()):], shown.Message)
		refusal.Field = shown.Path[len(field.Path()):].String()
	default:
		refusal = fault.From(err)
	}
	if refusal.Code == fault.Internal && refusal.Unwrap() != nil {
		r.config.Logger.ErrorContext(ctx, "internal error", "path", shown.Path.String(), "error", refusal.Unwrap())
	}
	shown.Message, shown.Extensions = refusal.Message, map[string]any{"code": string(refusal.Code)}
	if name := inputNamed(graphql.GetFieldContext(ctx), refusal.Field); name != "" {
		shown.Extensions["field"] = name
	}
	if refusal.Cards != nil {
		shown.Extensions["cards"] = refusal.Cards
	}
	return &shown
}

var underscored = regexp.MustCompile(`_[a-z]`)

// inputNamed spells a refusal's field as the schema does, within input or filter if it is there. It is empty if the
// caller has no such input: a rule may refuse a value that it found by itself.
func inputNamed(field *graphql.FieldContext, path string) string {
	path = underscored.ReplaceAllStringFunc(path, func(s string) string { return strings.ToUpper(s[1:]) })
	path = strings.TrimPrefix(strings.TrimPrefix(path, "input."), "filter.")
	if field == nil || field.Field.Field == nil || field.Field.Definition == nil {
		return path
	}
	first, _, _ := strings.Cut(strings.ReplaceAll(path, "[", "."), ".")
	if slices.ContainsFunc(field.Field.Definition.Arguments, func(argument *ast.ArgumentDefinition) bool {
		return argument.Name == first || definitions.Types[argument.Type.Name()].Fields.ForName(first) != nil
	}) {
		return path
	}
	return ""
}

func (r *root) recovered(_ context.Context, panicked any) error {
	return fault.From(fmt.Errorf("panic: %v\n%s", panicked, debug.Stack()))
}
