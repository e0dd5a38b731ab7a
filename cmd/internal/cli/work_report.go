package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupRuns, func(a *App) *cobra.Command {
		return noun("report", "Read and write a card's work report", reportShowVerb(a), reportSetVerb(a), reportRemoveVerb(a))
	})
}

func reportShowVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [CARD]",
		Short:   "Print a card's work report in full",
		Example: "  board report show t_3f9a --section plan",
	}
	var section *client.ReportSection
	wordFlag(cmd, &section, "section", "only this `SECTION`", client.AllReportSection)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		entries, err := client.WorkReport(ctx, c, card, section)
		if err != nil {
			return err
		}
		return a.print(entries, display.WorkReport(entries, 0, 0))
	})
}

func reportSetVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set [CARD] SECTION [TEXT]",
		Short: "Replace a single section, or add or change one item of a list",
		Long: `Replace a single section, or add or change one item of a list. The rest of the report stays.

The sections are: ` + strings.Join(scalar.SpellAll(client.AllReportSection), ", ") + `.
Of those, about, handoff and verdict are single.`,
		Example: `  board report set t_3f9a plan "Round once, at the end" --item round --state active
  board report set t_3f9a plan --item round --state done
  board report set t_3f9a findings "Only euros are affected"
  board report set t_3f9a handoff - < handoff.md`,
	}
	var entry client.ReportEntryInput
	wordFlag(cmd, &entry.State, "state", "its `STATE`", client.AllReportState)
	file := cmd.Flags().StringP("file", "F", "", "read the text from `FILE`")
	return a.entryVerb(cmd, &entry, file)
}

func reportRemoveVerb(a *App) *cobra.Command {
	return a.entryVerb(&cobra.Command{
		Use:     "remove [CARD] SECTION",
		Aliases: []string{"rm"},
		Short:   "Remove an item of a list, or empty a single section",
		Example: "  board report remove t_3f9a needs --item api-key",
	}, &client.ReportEntryInput{Remove: new(true)}, new(""))
}

// entryVerb completes a command that writes one entry, and prints the last items of its section.
func (a *App) entryVerb(cmd *cobra.Command, entry *client.ReportEntryInput, file *string) *cobra.Command {
	const shownItems, shownChars = 10, 200
	var input client.CardReportInput
	textFlag(cmd, &entry.ItemId, "item", "the item's `ID` in its list; a new item without one gets the next number")
	synonyms(cmd, map[string]string{"id": "item"})
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		if entry.Section, err = scalar.Word("section", args[0], client.AllReportSection); err != nil {
			return err
		}
		if entry.Text, err = a.longText(ctx, optionalArgument(args, 1), *file); err != nil {
			return err
		}
		input.Card, input.Entries = card, []client.ReportEntryInput{*entry}
		answer, err := client.CardReport(ctx, c, input)
		if err != nil {
			return err
		}
		section := slices.DeleteFunc(answer.CardReport.Card.Report, func(e client.ReportEntry) bool { return e.Section != entry.Section })
		return a.print(section, display.WorkReport(section, shownItems, shownChars))
	})
}
