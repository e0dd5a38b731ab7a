package store

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store/fault"
	"agentboard/store/pgtext"
)

const maxCardsByID = 5000

// CardsByID returns those of these cards that the caller sees.
func (s *Store) CardsByID(ctx context.Context, ids []string) ([]*model.Card, error) {
	if len(ids) > maxCardsByID {
		return nil, fault.About("ids", "has %d ids; it may have %d", len(ids), maxCardsByID)
	}
	for i, id := range ids {
		ids[i] = pgtext.Clean(id)
	}
	return query[model.Card](ctx, s, asReader, `SELECT to_json(r) FROM cards r WHERE r.id = ANY ($1) ORDER BY r.id`, ids)
}
