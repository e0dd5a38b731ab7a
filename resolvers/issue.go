package resolvers

import (
	"context"

	"agentboard/graph/model"
)

func (r mutation) IssuesClaim(ctx context.Context, in model.IssuesClaimInput) ([]*model.CardIssue, error) {
	return r.store.IssuesClaim(ctx, in)
}

func (r mutation) IssueTake(ctx context.Context, in model.IssueTakeInput) (*model.CardIssue, error) {
	return r.store.IssueTake(ctx, in)
}

func (r mutation) IssueReport(ctx context.Context, in model.IssueReportInput) (*model.CardIssue, error) {
	return r.store.IssueReport(ctx, in)
}
