package resolvers

import (
	"context"
	"slices"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"agentboard/store"
	"agentboard/store/fault"
)

// A query's cost is about the number of rows that it could return: each list multiplies what is asked of its items.
const (
	maxTokens = 20_000
	maxDepth  = 15
	maxCost   = 250_000

	listSize      = 10   // assumed for a list that has no "first"
	referenceCost = 0.25 // a single object, which is often one that its siblings share
	scalarCost    = 0.01
)

// assumedSizes are the lists for which listSize is a poor guess.
var assumedSizes = map[string]float64{
	"projects": 3, "features": 3, "labels": 3, "placements": 3, "members": 100, "tokens": 100,
	"cards": 200, "dependencies": 200, "actions": 3,
}

// heavyFields cost as much as this many rows each.
var heavyFields = map[string]float64{
	"context": 50, "report": 20, "log": 250, "patch": 250, "roundPatch": 250, "totalCount": 100, "totalCountIsExact": 100,
}

// Each field of Query is a statement of its own. Those in scans go through many rows, however few they return.
const statementCost, scanCost = 250, 10_000

var scans = []string{"digest", "stats", "spend", "stuckCards", "stuckCardsConnection", "cardGroups", "inbox", "inboxCount", "myWork", "myWorkConnection"}

func workOf(f *ast.Field) float64 {
	switch {
	case f.ObjectDefinition == nil || f.ObjectDefinition.Name != "Query" || strings.HasPrefix(f.Name, "__"):
		return 0
	case slices.Contains(scans, f.Name):
		return scanCost
	}
	return statementCost
}

type costLimit struct{}

func (costLimit) ExtensionName() string                   { return "CostLimit" }
func (costLimit) Validate(graphql.ExecutableSchema) error { return nil }

func (costLimit) MutateOperationContext(_ context.Context, operation *graphql.OperationContext) *gqlerror.Error {
	m := meter{variables: operation.Variables, fragments: map[fragmentUse]measure{}}
	switch size := m.selections(operation.Operation.SelectionSet, false); {
	case size.depth > maxDepth:
		return gqlerror.Wrap(fault.New(fault.Invalid, "the query is nested %d deep; the depth limit is %d", size.depth, maxDepth))
	case size.cost > maxCost:
		return refuseSlowly(fault.New(fault.TooLarge,
			"the query costs as much as %.3g rows, and the cost limit is %d; ask for fewer fields, or smaller pages with first", size.cost, maxCost))
	}
	return nil
}

type measure struct {
	depth int
	cost  float64
}

type fragmentUse struct {
	name  string
	paged bool
}

type meter struct {
	variables map[string]any
	fragments map[fragmentUse]measure // so that fragments which repeat each other are measured once
}

// selections measures one object's fields. Under a field with "first", paged says that its list is already counted.
func (m meter) selections(set ast.SelectionSet, paged bool) (total measure) {
	for _, selection := range set {
		var part measure
		switch s := selection.(type) {
		case *ast.Field:
			part = m.field(s, paged)
			part.cost += workOf(s)
		case *ast.InlineFragment:
			part = m.selections(s.SelectionSet, paged)
		case *ast.FragmentSpread:
			use := fragmentUse{s.Name, paged}
			if _, known := m.fragments[use]; !known {
				m.fragments[use] = m.selections(s.Definition.SelectionSet, paged)
			}
			part = m.fragments[use]
		}
		total = measure{max(total.depth, part.depth), total.cost + part.cost}
	}
	return total
}

func (m meter) field(f *ast.Field, paged bool) measure {
	if len(f.SelectionSet) == 0 {
		if f.Alias != f.Name { // only an alias can ask for a long text twice
			return measure{1, 1 + heavyFields[f.Name]}
		}
		return measure{1, scalarCost + heavyFields[f.Name]}
	}
	isList := f.Definition.Type.Elem != nil
	hasPages := f.Definition.Arguments.ForName("first") != nil
	inner := m.selections(f.SelectionSet, hasPages && !isList)
	size := measure{inner.depth + 1, inner.cost + heavyFields[f.Name]}
	switch {
	case hasPages:
		size.cost = m.first(f) * (1 + size.cost)
	case paged:
	case isList && assumedSizes[f.Name] > 0:
		size.cost = assumedSizes[f.Name] * (1 + size.cost)
	case isList:
		size.cost = listSize * (1 + size.cost)
	default:
		size.cost += referenceCost
	}
	if strings.HasPrefix(f.Name, "__") { // introspection is deep by nature, and the parser bounds it
		size.depth = 1
	}
	return size
}

// first is a field's page size. One that is out of range is for the store to refuse.
func (m meter) first(f *ast.Field) float64 {
	argument := f.ArgumentMap(m.variables)["first"]
	first, err := graphql.UnmarshalInt(argument)
	switch {
	case argument == nil:
		return store.DefaultPage
	case err != nil || first < 1 || first > store.MaxPage:
		return 1
	}
	return float64(first)
}
