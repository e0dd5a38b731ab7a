package store

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store/pgtext"
)

// CardTakeover returns who has taken a card over, if anyone has.
func (s *Store) CardTakeover(ctx context.Context, c *model.Card) (*model.Takeover, error) {
	return loadOne[model.Takeover](ctx, s, c, "", cardID, selecting("r.card_id", "r", "board_card_takeovers($1) r"))
}

// TakeoverReport calls board_takeover_report.
func (s *Store) TakeoverReport(ctx context.Context, in model.TakeoverReportInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_takeover_report", in)
}

// RepoSteppedIn returns the cards that are taken over, and the reverts that a lane is to make.
func (s *Store) RepoSteppedIn(ctx context.Context, repo *model.Repo) ([]*model.Card, error) {
	return loadMany[model.Card](ctx, s, repo, repoName, selecting("r.repo", "r", `cards r
		WHERE r.id = ANY (ARRAY(SELECT card_id FROM card_takeovers UNION SELECT revert_id FROM card_reverts WHERE reverted_at IS NULL))
			AND r.repo = ANY ($1) AND r.block_cause IN ('taken', 'returning', 'unchecked') ORDER BY r.status_at`))
}

// CardReverts returns the landings that a card reverts.
func (s *Store) CardReverts(ctx context.Context, c *model.Card) ([]*model.RevertedLanding, error) {
	return loadMany[model.RevertedLanding](ctx, s, c, cardID,
		selecting("r.revert_id", "r", "card_reverts r WHERE r.revert_id = ANY ($1) ORDER BY r.place"))
}

// CardRevertedBy returns the card that reverts another's present change, if there is one.
func (s *Store) CardRevertedBy(ctx context.Context, c *model.Card) (*model.Card, error) {
	return loadOne[model.Card](ctx, s, c, "", cardID, selecting("v.card_id", "r", `card_reverts v JOIN cards r ON r.id = v.revert_id
		JOIN card_changes h ON h.card_id = v.card_id AND h.landed_commit = v.commit
		WHERE v.card_id = ANY ($1) ORDER BY r.created_at DESC`))
}

// ChangeReverted reports whether a change has landed, and has been taken out of the base again.
func (s *Store) ChangeReverted(ctx context.Context, c *model.Change) (bool, error) {
	return loadValue[bool](ctx, s, c, changeCardID, selecting("h.card_id", "true", `card_changes h
		JOIN card_reverts v ON v.card_id = h.card_id AND v.commit = h.landed_commit
		WHERE h.card_id = ANY ($1) AND h.state = 'landed' AND v.reverted_at IS NOT NULL`))
}

// RevertPlan calls board_revert_plan.
func (s *Store) RevertPlan(ctx context.Context, card string) (*model.RevertPlan, error) {
	return queryOne[model.RevertPlan](ctx, s, asReader, `SELECT to_json(r) FROM board_revert_plan($1) r`, pgtext.Clean(card))
}
