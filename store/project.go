package store

import (
	"context"

	"agentboard/graph/model"
)

// Project returns one project.
func (s *Store) Project(ctx context.Context, slug string) (*model.Project, error) {
	return queryOne[model.Project](ctx, s, asReader,
		`SELECT to_json(r) FROM projects r WHERE (SELECT board_names_check(project => $1)) AND r.slug = lower($1)`, slug)
}

// Projects returns every project that the caller may see.
func (s *Store) Projects(ctx context.Context) ([]*model.Project, error) {
	return query[model.Project](ctx, s, asReader, `SELECT to_json(r) FROM projects r ORDER BY r.slug`)
}

// ProjectUpdate calls board_project_update.
func (s *Store) ProjectUpdate(ctx context.Context, in model.ProjectUpdateInput) (*model.Project, error) {
	return callRenaming[model.Project](ctx, s, "board_project_update", in)
}

func projectSlug(p *model.Project) string { return p.Slug }

const ofProject = "r.project_slug = parent.key"

// ProjectOf returns a card's project, if it has one.
func (s *Store) ProjectOf(ctx context.Context, c *model.Card) (*model.Project, error) {
	return loadOne[model.Project](ctx, s, c, "", func(c *model.Card) string { return c.ProjectSlug },
		selecting("r.slug", "r", "projects r WHERE r.slug = ANY ($1)").forEveryone())
}

// ProjectFeatures returns a project's features, oldest first.
func (s *Store) ProjectFeatures(ctx context.Context, p *model.Project) ([]*model.Feature, error) {
	return loadMany[model.Feature](ctx, s, p, projectSlug,
		selecting("r.project_slug", "r", "features r WHERE r.project_slug = ANY ($1) ORDER BY r.created_at, r.slug").forEveryone())
}

// ProjectCards returns a page of a project's cards.
func (s *Store) ProjectCards(ctx context.Context, project *model.Project, p Paging) (*model.Page[model.Card], error) {
	return loadPage[model.Card](ctx, s, project, projectSlug, projectCards(ofProject).listing(nil), p)
}

// ProjectCounts counts a project's cards by status.
func (s *Store) ProjectCounts(ctx context.Context, p *model.Project) ([]*model.StatusCount, error) {
	return loadMany[model.StatusCount](ctx, s, p, projectSlug, projectCards(ofProject).counts())
}
