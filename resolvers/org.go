package resolvers

import (
	"context"
	"strconv"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) OrgCursor(ctx context.Context) (string, error) {
	cursor, err := r.store.OrgCursor(ctx)
	return strconv.FormatInt(cursor, 10), err
}

func (r subscription) OrgChanged(ctx context.Context, since *string) (<-chan *model.OrgChange, error) {
	stream, err := r.store.FollowOrg(ctx, since)
	if err != nil {
		return nil, err
	}
	return channelOf(ctx, stream), nil
}

type orgChange struct{ *root }

func (r *root) OrgChange() graph.OrgChangeResolver { return orgChange{r} }

func (r orgChange) Member(ctx context.Context, c *model.OrgChange) (*model.Member, error) {
	return store.OrgSubject[model.Member](ctx, r.store, c, "org_agents", "member", "access")
}

func (r orgChange) Team(ctx context.Context, c *model.OrgChange) (*model.Team, error) {
	if c.Kind == "message" {
		return r.store.MessageTeam(ctx, c)
	}
	return store.OrgSubject[model.Team](ctx, r.store, c, "teams", "team")
}

func (r orgChange) Board(ctx context.Context, c *model.OrgChange) (*model.Board, error) {
	return store.OrgSubject[model.Board](ctx, r.store, c, "boards", "board")
}

func (r orgChange) Project(ctx context.Context, c *model.OrgChange) (*model.Project, error) {
	return store.OrgSubject[model.Project](ctx, r.store, c, "projects", "project")
}

func (r orgChange) Feature(ctx context.Context, c *model.OrgChange) (*model.Feature, error) {
	return store.OrgSubject[model.Feature](ctx, r.store, c, "features", "feature")
}

func (r orgChange) Message(ctx context.Context, c *model.OrgChange) (*model.Message, error) {
	return store.OrgSubject[model.Message](ctx, r.store, c, "org_messages", "message")
}
