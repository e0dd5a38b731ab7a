package store

import (
	"context"

	"agentboard/graph/model"
)

// Team returns one team.
func (s *Store) Team(ctx context.Context, slug string) (*model.Team, error) {
	return queryOne[model.Team](ctx, s, asReader,
		`SELECT to_json(r) FROM teams r WHERE (SELECT board_names_check(team => $1)) AND r.slug = lower($1)`, slug)
}

// Teams returns every team that the caller may see.
func (s *Store) Teams(ctx context.Context) ([]*model.Team, error) {
	return query[model.Team](ctx, s, asReader, `SELECT to_json(r) FROM teams r ORDER BY r.slug`)
}

// TeamUpdate calls board_team_update.
func (s *Store) TeamUpdate(ctx context.Context, in model.TeamUpdateInput) (*model.Team, error) {
	return callRenaming[model.Team](ctx, s, "board_team_update", in)
}

func teamSlug(t *model.Team) string { return t.Slug }

// TeamOf returns the team that a parent belongs to, if any.
func TeamOf[P any](ctx context.Context, s *Store, parent *P, slug func(*P) string) (*model.Team, error) {
	return loadOne[model.Team](ctx, s, parent, "", slug, selecting("r.slug", "r", "teams r WHERE r.slug = ANY ($1)").forEveryone())
}

// TeamMembers returns a team's members.
func (s *Store) TeamMembers(ctx context.Context, t *model.Team) ([]*model.Member, error) {
	return loadMany[model.Member](ctx, s, t, teamSlug,
		selecting("r.team_slug", "r", "org_agents r WHERE r.team_slug = ANY ($1) ORDER BY r.name").forEveryone())
}

// TeamMessages returns a page of a team's channel, newest first.
func (s *Store) TeamMessages(ctx context.Context, t *model.Team, p Paging) (*model.Page[model.Message], error) {
	return loadPage[model.Message](ctx, s, t, teamSlug, childListing("org_messages r", "r.team_slug = parent.key", byID(true)), p)
}
