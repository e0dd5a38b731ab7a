package store

import (
	"context"

	"agentboard/graph/model"
)

// PullRequestReport calls board_pull_request_report.
func (s *Store) PullRequestReport(ctx context.Context, in model.PullRequestReportInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_pull_request_report", in)
}

// RepoWithPullRequests returns the cards whose change has a pull request that may be open.
func (s *Store) RepoWithPullRequests(ctx context.Context, repo *model.Repo) ([]*model.Card, error) {
	return loadMany[model.Card](ctx, s, repo, repoName, selecting("h.repo", "r", `card_changes h JOIN cards r ON r.id = h.card_id
		WHERE h.repo = ANY ($1) AND h.pull_request IS NOT NULL AND h.state <> 'landed' ORDER BY r.position`))
}
