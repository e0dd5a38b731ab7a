package resolvers

import (
	"context"

	"agentboard/graph/model"
)

func (r mutation) CapCreate(ctx context.Context, in model.CapSetInput) (*model.CapPayload, error) {
	created, err := r.store.CapCreate(ctx, in)
	return &model.CapPayload{Cap: created}, err
}
