package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r mutation) GraphApply(ctx context.Context, in model.GraphApplyInput) (*model.GraphPayload, error) {
	nodes, err := r.store.GraphApply(ctx, in)
	return &model.GraphPayload{Name: in.Name, Nodes: nodes}, err
}

type graphNode struct{ *root }

func (r *root) GraphNode() graph.GraphNodeResolver { return graphNode{r} }

func (r graphNode) Card(ctx context.Context, g *model.GraphNode) (*model.Card, error) {
	return store.CardOf(ctx, r.store, g, func(g *model.GraphNode) string { return g.CardID })
}
