package resolvers

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

const (
	cachedQueries    = 256
	persistedQueries = 1000
	// A longer query still runs, but must be sent each time.
	maxPersistedBytes = 32 << 10

	// QueryNotPersisted is the code that asks a client of automatic persisted queries for the text of its query.
	QueryNotPersisted = "PERSISTED_QUERY_NOT_FOUND"
)

type persisted struct{ graphql.Cache[string] }

func (p persisted) Add(ctx context.Context, hash, query string) {
	if len(query) <= maxPersistedBytes {
		p.Cache.Add(ctx, hash, query)
	}
}

// undeferred takes @defer out of each document, once it is validated and before anyone runs it. A server may answer
// deferred fields with the rest, and ours are quick.
type undeferred struct {
	graphql.Cache[*ast.QueryDocument]
}

func (u undeferred) Add(ctx context.Context, query string, document *ast.QueryDocument) {
	for _, operation := range document.Operations {
		dropDefer(operation.SelectionSet)
	}
	for _, fragment := range document.Fragments {
		dropDefer(fragment.SelectionSet)
	}
	u.Cache.Add(ctx, query, document)
}

func dropDefer(set ast.SelectionSet) {
	isDefer := func(directive *ast.Directive) bool { return directive.Name == "defer" }
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			dropDefer(s.SelectionSet)
		case *ast.InlineFragment:
			s.Directives = slices.DeleteFunc(s.Directives, isDefer)
			dropDefer(s.SelectionSet)
		case *ast.FragmentSpread:
			s.Directives = slices.DeleteFunc(s.Directives, isDefer)
		}
	}
}
