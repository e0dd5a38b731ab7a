package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/imports"
	"agentboard/cmd/internal/imports/trackers"
)

func init() { register(groupData, importVerb, exportVerb) }

func importVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Bring in another tracker's cards, a sheet, a plan or a board export",
		Long: `Bring in another tracker's cards, a sheet, a plan or a board export, all or nothing. For the owner.

A PATH is recognised by its content: beads, Task Master, Backlog.md, GitHub's issues, Jira, Linear, Trello, Hermes,
any CSV with a title column, a Markdown task list, or a file from "board export". - is standard input.
No source is changed. Boards that take cards are paused, so that nothing starts until you resume them.
Run it again to bring newer changes; a card that was changed here is left alone.`,
		Example: `  board import Jira.csv --board shop --dry-run
  board import plan.csv --column title=What --column assignee=Who
  bd export | board import -`,
	}
	var (
		into    client.ImportCommitInput
		from    *imports.Format
		choices imports.Choices
	)
	textFlag(cmd, &into.Board, "board", "into this `BOARD`, made if need be (default: the source's own, or main)")
	textFlag(cmd, &into.Repo, "repo", "the `REPO` of new cards that name none (default: the one that this is run in, except for an export)")
	wordFlag(cmd, &from, "from", "read it as this `FORMAT`, and refuse what is surely another", imports.Formats)
	cmd.Flags().StringArrayVar(&choices.Columns, "column", nil, "`FIELD=HEADER` names a sheet's column; FIELD is one of "+strings.Join(trackers.Fields(), ", "))
	cmd.Flags().StringVar(&choices.Zone, "zone", "", "the time `ZONE` of times that give none (default: this machine's); a later import keeps the first one's")
	cmd.Flags().StringVar(&choices.Dates, "dates", "", "the `ORDER` in 01/02/2027, where the file leaves it in doubt: day-first or month-first")
	into.SameProject = cmd.Flags().Bool("same-project", false, "update the cards that have its ids, even if most of their titles and bodies differ")
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would happen, and write nothing")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, paths []string) error {
		me, err := client.Me(ctx, c)
		if err != nil {
			return err
		}
		options, err := choices.Options()
		if err != nil {
			return err
		}
		options.From, options.Person, options.Stdin, options.Warn = client.Value(from), me.Me.Name, a.In, a.progress
		a.progress("Reading…")
		file, err := imports.Read(ctx, paths, options)
		if err != nil {
			return err
		}
		defer file.Close()
		// An export's cards keep the repos that they had, even if that was none.
		if !file.IsExport() {
			if into.Repo, err = a.givenOrMarkedRepo(ctx, c, into.Repo); err != nil {
				return err
			}
		}
		into.DryRun = dryRun
		sending, sent := context.WithCancel(ctx)
		report, err := file.Send(ctx, c, into, a.sendingProgress(sending, *dryRun))
		sent()
		if err != nil {
			return err
		}
		return a.print(report, importText(report))
	})
}

// progress is a note that --json leaves out, since its standard error is JSON too.
func (a *App) progress(format string, args ...any) {
	if !a.json {
		a.note(format, args...)
	}
}

// sendingProgress prints a note for each tenth that is sent. On a terminal it also shows, until ctx ends, that the
// board is still working.
func (a *App) sendingProgress(ctx context.Context, dryRun bool) func(sent, total int64) {
	told := int64(0)
	return func(sent, total int64) {
		switch tenths := 10 * sent / total; {
		case sent == total:
			a.progress("%s…", cmp.Or(yes(dryRun, "Checking"), "Writing"))
			go func() {
				for began := time.Now(); a.Columns > 0 && client.Sleep(ctx, 10*time.Second) == nil; {
					a.progress("Still at it, after %s…", display.Length(time.Since(began)))
				}
			}()
		case tenths > told:
			told = tenths
			a.progress("Sending: %d%% of %.1f MB", 10*tenths, float64(total)/1e6)
		}
	}
}

func importText(report *client.ImportReport) string {
	var out strings.Builder
	for _, note := range report.Notes {
		fmt.Fprintf(&out, "%-8s  %s  %s\n", note.Kind, cmp.Or(client.Value(note.CardId), "-"), display.Line(note.Text))
	}
	fmt.Fprintf(&out, "Cards: %d new, %d updated, %d unchanged, %d left alone.\n", report.Created, report.Updated, report.Unchanged, report.Kept)
	var counts []string
	for _, written := range report.Written {
		counts = append(counts, fmt.Sprintf("%d %s", written.Count, recordNoun(written.Type, written.Count)))
	}
	switch list := strings.Join(counts, ", "); {
	case report.DryRun:
		fmt.Fprintf(&out, "Would write: %s.\nThis was a dry run, and nothing was changed.\n", cmp.Or(list, "nothing"))
		return out.String()
	case list == "":
		out.WriteString("Nothing was changed.\n")
	default:
		fmt.Fprintf(&out, "Wrote: %s.\n", list)
	}
	for _, board := range report.PausedBoards {
		fmt.Fprintf(&out, "The board %s is paused. Once nothing else runs its cards: board resume --board %[1]s\n", board)
	}
	return out.String()
}

func recordNoun(recordType string, count int) string {
	noun := strings.NewReplacer("dependency", "link", "log", "log piece", "_", " ").Replace(recordType)
	if stem, ok := strings.CutSuffix(noun, "y"); ok && count != 1 {
		return stem + "ies"
	}
	return noun + yes(count != 1, "s")
}

func exportVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print everything but secrets as JSON Lines, which import reads back",
		Long:  "Print everything but secrets as JSON Lines, from one snapshot. \"board import\" reads it back. For the owner.",
		Example: `  board export > everything.jsonl
  board export --board ops | gzip > ops.jsonl.gz`,
	}
	var board *string
	textFlag(cmd, &board, "board", "only this `BOARD`, with the roster and the projects")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return imports.Download(ctx, c, board, a.Out)
	})
}
