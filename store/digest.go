package store

import (
	"context"
	"slices"
	"time"

	"agentboard/graph/model"
	"agentboard/store/batch"
)

// Digest calls board_digest.
func (s *Store) Digest(ctx context.Context, since *time.Time, board *string, first *int) (*model.Digest, error) {
	digest, err := queryOne[model.Digest](ctx, s, asNested, `SELECT board_digest($1, $2, $3)`, since, board, first)
	if err != nil {
		return nil, err
	}
	sections := slices.Clone(digest.Sections)
	for _, group := range digest.Groups {
		sections = append(sections, group.Sections...)
	}
	var lines []*model.DigestLine
	for _, section := range sections {
		lines = append(lines, section.Lines...)
	}
	batch.Join(lines)
	batch.Join(digest.Groups)
	return digest, nil
}

// Receivers calls board_receivers.
func (s *Store) Receivers(ctx context.Context) ([]*model.Receiver, error) {
	return query[model.Receiver](ctx, s, asNested, `SELECT to_json(r) FROM board_receivers() r`)
}
