package resolvers

import (
	"context"

	"agentboard/graph/model"
)

func (r query) Caps(ctx context.Context) ([]*model.Cap, error) { return r.store.Caps(ctx) }

func (r mutation) CapSet(ctx context.Context, in model.CapSetInput) (*model.CapPayload, error) {
	set, err := r.store.CapSet(ctx, in)
	return &model.CapPayload{Cap: set}, err
}

func (r mutation) CapDelete(ctx context.Context, in model.CapDeleteInput) (*model.CapPayload, error) {
	gone, err := r.store.CapDelete(ctx, in)
	return &model.CapPayload{Cap: gone}, err
}

func (r member) CapReason(ctx context.Context, m *model.Member) (*string, error) {
	return r.store.MemberCapReason(ctx, m)
}
