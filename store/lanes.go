package store

import "context"

// LaneUsers names the members for whom a lane has a run open, or waits at this server for a card.
func (s *Store) LaneUsers(ctx context.Context) ([]string, error) {
	s.waiters.mu.Lock()
	waiting := []string{}
	for _, w := range s.waiters.waiting {
		waiting = append(waiting, w.filter.member)
	}
	s.waiters.mu.Unlock()
	return queryValue[[]string](ctx, s, asServer, `
		SELECT coalesce(json_agg(a.name ORDER BY a.name), '[]') FROM org_agents a
		WHERE 'member:' || a.id = ANY ($1::text[])
			OR EXISTS (SELECT FROM card_runs r WHERE r.agent = a.name AND r.finished_at IS NULL AND r.host IS NOT NULL)`, waiting)
}
