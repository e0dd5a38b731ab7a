package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Tokens(ctx context.Context, member *string) ([]*model.Token, error) {
	return r.store.Tokens(ctx, member)
}

func (r mutation) TokenCreate(ctx context.Context, in model.TokenCreateInput) (*model.TokenPayload, error) {
	return store.Call[model.TokenPayload](ctx, r.store, "board_token_create", in)
}

func (r mutation) TokenRevoke(ctx context.Context, in model.TokenRevokeInput) (*model.TokenPayload, error) {
	return r.store.TokenRevoke(ctx, in)
}

type token struct{ *root }

func (r *root) Token() graph.TokenResolver { return token{r} }

func (r token) Member(ctx context.Context, t *model.Token) (*model.Member, error) {
	return memberOf(ctx, r.root, t, func(t *model.Token) string { return t.MemberName })
}
