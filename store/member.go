package store

import (
	"context"

	"agentboard/graph/model"
)

// Me returns the caller.
func (s *Store) Me(ctx context.Context) (*model.Member, error) {
	return queryOne[model.Member](ctx, s, asNested, `SELECT to_json(r) FROM org_agents r WHERE r.name = (SELECT org_me())`)
}

// Member returns one member.
func (s *Store) Member(ctx context.Context, name string) (*model.Member, error) {
	return queryOne[model.Member](ctx, s, asReader,
		`SELECT to_json(r) FROM org_agents r WHERE (SELECT board_names_check(member => $1)) AND lower(btrim($1)) IN (r.name, 'member:' || r.id)`, name)
}

// Members returns every member that the caller may see.
func (s *Store) Members(ctx context.Context) ([]*model.Member, error) {
	return query[model.Member](ctx, s, asReader, `SELECT to_json(r) FROM org_agents r ORDER BY r.name`)
}

// MemberUpdate calls board_member_update.
func (s *Store) MemberUpdate(ctx context.Context, in model.MemberUpdateInput) (*model.Member, error) {
	defer s.recheckCredentials(ctx)
	return callRenaming[model.Member](ctx, s, "board_member_update", in)
}

// MemberOf returns the member that a field of a parent names, or nil if it names none.
func MemberOf[P any](ctx context.Context, s *Store, parent *P, field string, name func(*P) string) (*model.Member, error) {
	return loadOne[model.Member](ctx, s, parent, field, name,
		selecting("r.name", "r", "org_agents r WHERE r.name = ANY ($1)").forEveryone())
}

// MemberOpenRuns returns a page of a member's open runs.
func (s *Store) MemberOpenRuns(ctx context.Context, m *model.Member, p Paging) (*model.Page[model.Run], error) {
	byStart := order{name: "claimed", keys: []orderKey{{"r.claimed_at", "timestamptz"}, {"r.id", "bigint"}}}
	return loadPage[model.Run](ctx, s, m, func(m *model.Member) string { return m.Name },
		childListing("card_runs r", "r.agent = parent.key AND r.finished_at IS NULL", byStart), p)
}

// Tokens returns the tokens that the caller may see, newest first.
func (s *Store) Tokens(ctx context.Context, member *string) ([]*model.Token, error) {
	return query[model.Token](ctx, s, asReader, `
		SELECT to_json(r) FROM (
			SELECT id, member, label, read_only, created_at, last_seen_at, expires_at, revoked_at FROM board_tokens
		) r
		WHERE (SELECT board_names_check(member => $1)) AND r.member = coalesce(lower($1), r.member) ORDER BY r.id DESC`, member)
}

// TokenRevoke calls board_token_revoke.
func (s *Store) TokenRevoke(ctx context.Context, in model.TokenRevokeInput) (*model.TokenPayload, error) {
	defer s.recheckCredentials(ctx)
	return Call[model.TokenPayload](ctx, s, "board_token_revoke", in)
}
