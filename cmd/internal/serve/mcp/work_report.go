package mcp

import (
	"cmp"
	"context"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() {
	register("report_write", "Write entries of a card's work report, which the next run reads. about, handoff and verdict are "+
		"replaced. The other sections are lists: an entry adds an item, or changes the one with its id.", extra, writeReport)
	register("report_show", "Get a card's work report in full.", reads|extra, showReport)
}

func writeReport(ctx context.Context, c *client.Client, input client.CardReportInput) (string, error) {
	const shownItems, shownChars = 10, 80
	answer, err := client.CardReport(ctx, c, input)
	return "Written.\n" + display.WorkReport(answer.CardReport.Card.Report, shownItems, shownChars), err
}

func showReport(ctx context.Context, c *client.Client, args struct {
	Card    string                `json:"card"`
	Section *client.ReportSection `json:"section" jsonschema:"Default: all"`
}) (string, error) {
	entries, err := client.WorkReport(ctx, c, args.Card, args.Section)
	return cmp.Or(display.WorkReport(entries, 0, 0), "Nothing is written there."), err
}
