package store

import (
	"context"
	"time"

	"agentboard/graph/model"
)

const capsWithStates = `SELECT to_jsonb(k) || to_jsonb(s) || to_jsonb(c)
	FROM caps k JOIN board_cap_states() s USING (id) JOIN board_cap_costs() c USING (id)`

// Caps returns the caps, the one on everything first.
func (s *Store) Caps(ctx context.Context) ([]*model.Cap, error) {
	return query[model.Cap](ctx, s, asReader, capsWithStates+` ORDER BY k.agent NULLS FIRST, k.project_slug NULLS FIRST, k.board_slug NULLS FIRST, k.id`)
}

// CapSet calls board_cap_set, and returns the cap with what it has counted.
func (s *Store) CapSet(ctx context.Context, in model.CapSetInput) (*model.Cap, error) {
	return s.writeCap(ctx, "board_cap_set", in)
}

// CapCreate does the same with board_cap_create.
func (s *Store) CapCreate(ctx context.Context, in model.CapSetInput) (*model.Cap, error) {
	return s.writeCap(ctx, "board_cap_create", in)
}

func (s *Store) writeCap(ctx context.Context, function string, in model.CapSetInput) (*model.Cap, error) {
	set, err := Call[model.Cap](ctx, s, function, in)
	if err != nil {
		return nil, err
	}
	now, err := query[model.Cap](ctx, s, asNested, capsWithStates+` WHERE k.id = $1`, set.ID)
	if len(now) == 0 { // It has been removed since.
		set.ResetsAt, set.Spent.Partial = time.Now(), true
		return set, err
	}
	return now[0], err
}

// CapDelete calls board_cap_delete.
func (s *Store) CapDelete(ctx context.Context, in model.CapDeleteInput) (*model.Cap, error) {
	gone, err := Call[model.Cap](ctx, s, "board_cap_delete", in)
	if err == nil {
		gone.ResetsAt, gone.Spent.Partial = time.Now(), true
	}
	return gone, err
}

// MemberCapReason names the cap that keeps a member from all its work, if one does.
func (s *Store) MemberCapReason(ctx context.Context, m *model.Member) (*string, error) {
	return loadValue[*string](ctx, s, m, func(m *model.Member) string { return m.Name }, selecting("r.member", "r.reason", "board_member_caps($1) r"))
}
