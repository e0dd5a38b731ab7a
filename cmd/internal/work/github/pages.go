package github

import (
	"context"
	"fmt"
)

// Connection is a list that the host gives in pages.
type Connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// List names a connection: the type that has it, its field with any arguments but those for paging, and what is read of each item.
type List struct{ On, Field, Arguments, Selection string }

// First selects the list's first page in a query.
func (l List) First() string { return l.page("") }

func (l List) page(after string) string {
	return fmt.Sprintf("%s(first: 100 %s %s) { nodes { %s } pageInfo { hasNextPage endCursor } }", l.Field, after, l.Arguments, l.Selection)
}

// ReadRest adds the pages that follow those in c. id is that of the object which has the list.
func (c *Connection[T]) ReadRest(ctx context.Context, r Repo, id string, l List) error {
	query := fmt.Sprintf("query($id: ID!, $after: String) { node(id: $id) { ... on %s { page: %s } } }", l.On, l.page("after: $after"))
	for c.PageInfo.HasNextPage {
		var answer struct{ Node struct{ Page Connection[T] } }
		if err := r.graphQL(ctx, query, Object{"id": id, "after": c.PageInfo.EndCursor}, &answer); err != nil {
			return err
		}
		c.Nodes, c.PageInfo = append(c.Nodes, answer.Node.Page.Nodes...), answer.Node.Page.PageInfo
	}
	return nil
}
