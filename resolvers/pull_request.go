package resolvers

import (
	"context"

	"agentboard/graph/model"
)

func (r mutation) PullRequestReport(ctx context.Context, in model.PullRequestReportInput) (*model.CardPayload, error) {
	return cardPayload(r.store.PullRequestReport(ctx, in))
}

func (r repo) WithPullRequests(ctx context.Context, p *model.Repo) ([]*model.Card, error) {
	return r.store.RepoWithPullRequests(ctx, p)
}
