package resolvers

import (
	"context"
	"slices"
	"strings"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Projects(ctx context.Context) ([]*model.Project, error) {
	return r.store.Projects(ctx)
}

func (r query) Project(ctx context.Context, slug string) (*model.Project, error) {
	return r.store.Project(ctx, slug)
}

func projectPayload(p *model.Project, err error) (*model.ProjectPayload, error) {
	return &model.ProjectPayload{Project: p}, err
}

func (r mutation) ProjectCreate(ctx context.Context, in model.ProjectCreateInput) (*model.ProjectPayload, error) {
	return projectPayload(store.Call[model.Project](ctx, r.store, "board_project_create", in))
}

func (r mutation) ProjectUpdate(ctx context.Context, in model.ProjectUpdateInput) (*model.ProjectPayload, error) {
	return projectPayload(r.store.ProjectUpdate(ctx, in))
}

func (r mutation) ProjectDelete(ctx context.Context, in model.ProjectDeleteInput) (*model.ProjectPayload, error) {
	return projectPayload(store.Call[model.Project](ctx, r.store, "board_project_delete", in))
}

type project struct{ *root }

func (r *root) Project() graph.ProjectResolver { return project{r} }

func (r project) Features(ctx context.Context, p *model.Project) ([]*model.Feature, error) {
	return r.store.ProjectFeatures(ctx, p)
}

func (r project) Feature(ctx context.Context, p *model.Project, slug string) (*model.Feature, error) {
	features, err := r.store.ProjectFeatures(ctx, p)
	if i := slices.IndexFunc(features, func(f *model.Feature) bool { return strings.EqualFold(f.Slug, slug) }); i >= 0 {
		return features[i], nil
	}
	return nil, err
}

func (r project) Cards(ctx context.Context, p *model.Project, first *int, after *string) (*model.CardConnection, error) {
	page, err := r.store.ProjectCards(ctx, p, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}

func (r project) Counts(ctx context.Context, p *model.Project) ([]*model.StatusCount, error) {
	return r.store.ProjectCounts(ctx, p)
}

func (r project) Progress(ctx context.Context, p *model.Project) (*model.Progress, error) {
	return r.store.ProjectProgress(ctx, p)
}

func (r project) Graph(ctx context.Context, p *model.Project) (*model.FeatureGraph, error) {
	return r.store.ProjectGraph(ctx, p)
}
