package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Me(ctx context.Context) (*model.Member, error) {
	return r.store.Me(ctx)
}

func (r query) Members(ctx context.Context) ([]*model.Member, error) {
	return r.store.Members(ctx)
}

func (r query) Member(ctx context.Context, name string) (*model.Member, error) {
	return r.store.Member(ctx, name)
}

func memberPayload(m *model.Member, err error) (*model.MemberPayload, error) {
	return &model.MemberPayload{Member: m}, err
}

func (r mutation) MemberCreate(ctx context.Context, in model.MemberCreateInput) (*model.MemberPayload, error) {
	return memberPayload(store.Call[model.Member](ctx, r.store, "board_member_create", in))
}

func (r mutation) MemberUpdate(ctx context.Context, in model.MemberUpdateInput) (*model.MemberPayload, error) {
	return memberPayload(r.store.MemberUpdate(ctx, in))
}

func (r mutation) MemberPause(ctx context.Context, in model.MemberPauseInput) (*model.MemberPayload, error) {
	return memberPayload(store.Call[model.Member](ctx, r.store, "board_member_pause", in))
}

func (r mutation) MemberResume(ctx context.Context, in model.MemberResumeInput) (*model.MemberPayload, error) {
	return memberPayload(store.Call[model.Member](ctx, r.store, "board_member_resume", in))
}

type member struct{ *root }

func (r *root) Member() graph.MemberResolver { return member{r} }

func (r member) Team(ctx context.Context, m *model.Member) (*model.Team, error) {
	return store.TeamOf(ctx, r.store, m, func(m *model.Member) string { return m.TeamSlug })
}

func (r member) OpenRuns(ctx context.Context, m *model.Member, first *int, after *string) (*model.RunConnection, error) {
	page, err := r.store.MemberOpenRuns(ctx, m, store.Paging{First: first, After: after})
	return (*model.RunConnection)(page), err
}
