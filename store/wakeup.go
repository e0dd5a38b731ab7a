package store

import (
	"context"

	"agentboard/graph/model"
)

// Wakeups returns a page of the wakeups that the caller may see, oldest first.
func (s *Store) Wakeups(ctx context.Context, agent *string, p Paging) (*model.Page[model.Wakeup], error) {
	l := listing{from: "org_wakeups r", where: "true", order: byID(false)}
	if agent != nil {
		l.where = "(SELECT board_names_check(member => " + l.args.add(*agent) + ")) AND r.agent = lower($1)"
	}
	return queryPage[model.Wakeup](ctx, s, l, p)
}

// WakeupHeld reports whether a wakeup should wait.
func (s *Store) WakeupHeld(ctx context.Context, w *model.Wakeup) (bool, error) {
	return loadValue[bool](ctx, s, w, func(w *model.Wakeup) int64 { return w.ID },
		selecting("r.id", "board_wakeup_held(r)", "org_wakeups r WHERE r.id = ANY ($1)"))
}

// WakeupMessage returns the post behind a wakeup, if there is one that the caller may see.
func (s *Store) WakeupMessage(ctx context.Context, w *model.Wakeup) (*model.Message, error) {
	return loadOne[model.Message](ctx, s, w, "", func(w *model.Wakeup) int64 { return w.MessageID },
		selecting("r.id", "r", "org_messages r WHERE r.id = ANY ($1)"))
}
