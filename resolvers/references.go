package resolvers

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"agentboard/graph/model"
	"agentboard/store"
)

// asksOnly reports whether the present field's selection has nothing but these fields. A row holds the keys of what
// it refers to, so "assignee { name }" needs no statement.
func asksOnly(ctx context.Context, fields ...string) bool {
	return !hasOthers(graphql.CollectFieldsCtx(ctx, nil), fields)
}

// asksMoreOf reports whether the present field's selection asks more than these fields of one of its own.
func asksMoreOf(ctx context.Context, part string, fields ...string) bool {
	operation := graphql.GetOperationContext(ctx)
	return slices.ContainsFunc(graphql.CollectFieldsCtx(ctx, nil), func(f graphql.CollectedField) bool {
		return f.Name == part && hasOthers(graphql.CollectFields(operation, f.Selections, nil), fields)
	})
}

func hasOthers(selected []graphql.CollectedField, fields []string) bool {
	return slices.ContainsFunc(selected, func(f graphql.CollectedField) bool {
		return f.Name != "__typename" && !slices.Contains(fields, f.Name)
	})
}

func asksFor(ctx context.Context, field string) bool {
	return slices.Contains(graphql.CollectAllFields(ctx), field)
}

func memberOf[P any](ctx context.Context, r *root, parent *P, name func(*P) string) (*model.Member, error) {
	if name(parent) != "" && asksOnly(ctx, "name") {
		return &model.Member{Name: name(parent)}, nil
	}
	return store.MemberOf(ctx, r.store, parent, graphql.GetFieldContext(ctx).Field.Name, name)
}
