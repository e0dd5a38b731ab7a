package store

import (
	"context"

	"agentboard/graph/model"
)

// IssuesClaim returns the issues that are under way, or nil if another machine watches them.
func (s *Store) IssuesClaim(ctx context.Context, in model.IssuesClaimInput) ([]*model.CardIssue, error) {
	issues, err := Call[[]*model.CardIssue](ctx, s, "board_issues_claim", in)
	return orZero(issues), err
}

// IssueTake returns the issue with its card, or nil if it is another board's.
func (s *Store) IssueTake(ctx context.Context, in model.IssueTakeInput) (*model.CardIssue, error) {
	issue, err := callCleaned[*model.CardIssue](ctx, s, "board_issue_take", in)
	return orZero(issue), err
}

// IssueReport calls board_issue_report.
func (s *Store) IssueReport(ctx context.Context, in model.IssueReportInput) (*model.CardIssue, error) {
	return Call[model.CardIssue](ctx, s, "board_issue_report", in)
}
