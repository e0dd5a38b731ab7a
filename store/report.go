package store

import (
	"context"

	"agentboard/graph/model"
)

// CardReportEntries returns a card's work report, in order.
func (s *Store) CardReportEntries(ctx context.Context, c *model.Card) ([]*model.ReportEntry, error) {
	return loadMany[model.ReportEntry](ctx, s, c, cardID,
		selecting("(r.entry).card_id", "r.entry", "board_card_reports($1) r ORDER BY r.place"))
}
