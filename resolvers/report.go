package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r mutation) CardReport(ctx context.Context, in model.CardReportInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_report", in))
}

func (r card) Report(ctx context.Context, c *model.Card) ([]*model.ReportEntry, error) {
	return r.store.CardReportEntries(ctx, c)
}

type reportEntry struct{ *root }

func (r *root) ReportEntry() graph.ReportEntryResolver { return reportEntry{r} }

func (r reportEntry) Author(ctx context.Context, e *model.ReportEntry) (*model.Member, error) {
	return memberOf(ctx, r.root, e, func(e *model.ReportEntry) string { return e.AuthorName })
}
