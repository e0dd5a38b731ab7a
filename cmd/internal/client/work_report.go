package client

import (
	"context"
	"slices"
)

// WorkReport reads a card's work report, or one section of it.
func WorkReport(ctx context.Context, c *Client, card string, section *ReportSection) ([]ReportEntry, error) {
	answer, err := reportShow(ctx, c, card)
	return slices.DeleteFunc(Value(answer.Card).Report, func(e ReportEntry) bool { return section != nil && e.Section != *section }), err
}
