package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

// These changes are few, so their feed keeps no window: when its head moves, each follower reads for itself.

// OrgCursor returns where the feed of changes to the roster, the boards, the plan and the channels stands now.
func (s *Store) OrgCursor(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, s, asNested, `SELECT to_json(board_org_cursor())`)
}

// FollowOrg is Follow for that feed.
func (s *Store) FollowOrg(ctx context.Context, since *string) (Stream[model.OrgChange], error) {
	cursor, err := s.OrgCursor(ctx)
	if err != nil {
		return nil, err
	}
	if since != nil {
		if cursor, err = strconv.ParseInt(*since, 10, 63); err != nil || cursor < 0 {
			return nil, fault.About("since", "is %.40q, which is no cursor of this feed; pass a change's cursor, or orgCursor", *since)
		}
	}
	return func(send func(*model.OrgChange)) error {
		ctx, done, err := s.Guard(ctx)
		if err != nil {
			return err
		}
		defer done()
		for ctx.Err() == nil {
			if err := s.sendOrgChanges(ctx, &cursor, send); fault.Is(err, fault.Unavailable) {
				sleep(ctx, time.Second)
			} else if err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	}, nil
}

// sendOrgChanges sends what follows the cursor and moves it on. Having caught up, it waits until there may be more.
func (s *Store) sendOrgChanges(ctx context.Context, cursor *int64, send func(*model.OrgChange)) (err error) {
	_, head, _, moved := s.orgFeed.after(0)
	var poll <-chan time.Time
	if s.config.Direct {
		poll = time.After(directPoll)
		if head, err = s.OrgCursor(ctx); err != nil {
			return err
		}
	}
	changes, err := query[model.OrgChange](ctx, s, asNested, `SELECT to_json(r) FROM board_org_changes($1, $2) r`, *cursor, feedRead)
	for _, change := range changes {
		send(change)
		*cursor = change.Place
	}
	mayHaveMore := len(changes) == feedRead || len(changes) > 0 && changes[0].Kind == "access"
	if err != nil || mayHaveMore {
		return err
	}
	*cursor = max(*cursor, head)
	select {
	case <-moved:
	case <-poll:
	case <-ctx.Done():
	}
	return nil
}

// OrgSubject returns the row of a table that a change is about. It is nil if the change is of none of these kinds, or
// if the caller no longer sees the row.
func OrgSubject[T any](ctx context.Context, s *Store, change *model.OrgChange, table string, kinds ...model.OrgChangeKind) (*T, error) {
	if !slices.Contains(kinds, change.Kind) {
		return nil, nil //nolint:nilnil // The field is null.
	}
	return loadOne[T](ctx, s, change, "", func(c *model.OrgChange) int64 { return c.Subject }, selecting("r.id", "r", table+" r WHERE r.id = ANY ($1)"))
}

// MessageTeam returns the team in whose channel a change was.
func (s *Store) MessageTeam(ctx context.Context, change *model.OrgChange) (*model.Team, error) {
	return loadOne[model.Team](ctx, s, change, "", func(c *model.OrgChange) int64 { return c.Subject },
		selecting("m.id", "r", "org_messages m JOIN teams r ON r.slug = m.team_slug WHERE m.id = ANY ($1)"))
}
