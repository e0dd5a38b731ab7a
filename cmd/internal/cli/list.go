package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupCards, listVerb, searchVerb) }

func listVerb(a *App) *cobra.Command {
	return a.cardListVerb(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List cards, in the order in which they will be claimed",
		Example: `  board list --status ready,running --assignee ada
  board list --status done --sort completed-desc --limit 10 --json
  board list --csv > cards.csv`,
	})
}

func searchVerb(a *App) *cobra.Command {
	return a.cardListVerb(&cobra.Command{
		Use:     "search WORDS...",
		Short:   "Find cards by words, or their beginnings, in the title and body",
		Example: "  board search cart total",
	})
}

// periodFlags adds --EVENT-since and --EVENT-until. The period stays nil unless one is given.
func periodFlags(cmd *cobra.Command, period **client.TimeRange, event string) {
	var ends client.TimeRange
	read := func(text string, now time.Time) (time.Time, error) {
		*period = &ends
		return scalar.Past(text, now)
	}
	timeFlag(cmd, &ends.Since, event+"-since", "only cards "+event+" since this `TIME`, such as 7d", read)
	timeFlag(cmd, &ends.Until, event+"-until", "only cards "+event+" before this `TIME`", read)
}

func (a *App) cardListVerb(cmd *cobra.Command) *cobra.Command {
	var (
		filter               client.CardFilter
		statuses, priorities []string
		sort                 *client.CardSort
	)
	textFlag(cmd, &filter.Board, "board", "only this `BOARD`")
	textFlag(cmd, &filter.Column, "column", "only this `COLUMN` of the board (default main)")
	listFlag(cmd, &filter.Labels, "label", "only cards with this `LABEL`, or any of several with commas")
	listFlag(cmd, &statuses, "status", "only this `STATUS`, or several with commas; archived cards are left out unless named")
	listFlag(cmd, &filter.Assignees, "assignee", "only this `AGENT`'s cards, or several with commas")
	boolFlag(cmd, &filter.Unassigned, "unassigned", "only cards that have no assignee")
	textFlag(cmd, &filter.Team, "team", "only this `TEAM`'s cards")
	textFlag(cmd, &filter.Project, "project", "only this `PROJECT`")
	textFlag(cmd, &filter.Feature, "feature", "only this `FEATURE`")
	wordFlag(cmd, &filter.Kind, "kind", "only this `KIND`", client.AllCardKind)
	textFlag(cmd, &filter.Graph, "graph", "only the cards of the graph with this `NAME`")
	listFlag(cmd, &priorities, "priority", "only this priority `N`, or several with commas")
	textFlag(cmd, &filter.CreatedBy, "created-by", "only the cards that this `MEMBER` gave")
	textFlag(cmd, &filter.Repo, "repo", "only this `REPO`")
	wordFlag(cmd, &filter.BlockKind, "blocked", "only cards with this `KIND` of block", client.AllBlockKind)
	periodFlags(cmd, &filter.Created, "created")
	periodFlags(cmd, &filter.Updated, "updated")
	periodFlags(cmd, &filter.Completed, "completed")
	wordFlag(cmd, &sort, "sort", "order by `KEY`", client.AllCardSort)
	mine := cmd.Flags().Bool("mine", false, "only your own cards")
	full := cmd.Flags().Bool("full", false, "with --json, add each card's body, contract and result")
	asCSV := cmd.Flags().Bool("csv", false, "print CSV for a spreadsheet: every card, unless --limit is given")
	page := pagingFlags(cmd, 100)
	cmd.MarkFlagsMutuallyExclusive("mine", "assignee")
	synonyms(cmd, map[string]string{"to": "assignee", "agent": "assignee"})

	defer cmd.MarkFlagsMutuallyExclusive("csv", "json") // The verb adds --json.
	return a.verb(cmd, func(ctx context.Context, c *client.Client, words []string) (err error) {
		if filter.Status, err = scalar.Words("status", strings.Join(statuses, ","), client.AllCardStatus); err != nil {
			return err
		}
		for _, word := range priorities {
			priority, err := strconv.Atoi(word)
			if err != nil || priority < 1 || priority > 5 {
				return fault.New(fault.Invalid, "priority %q is not a number from 1 to 5", word)
			}
			filter.Priorities = append(filter.Priorities, priority)
		}
		if filter.Column != nil {
			filter.Board = cmp.Or(filter.Board, new(defaultBoard))
		}
		filter.Q = client.Optional(strings.Join(words, " "))
		if *mine {
			answer, err := client.Me(ctx, c)
			if err != nil {
				return err
			}
			filter.Assignee = &answer.Me.Name
		}
		if *asCSV || *full && a.json {
			show := func(a *App, cards []client.Card) error { return a.printJSON(cards) }
			if *asCSV {
				show, page.all = printCSV, !cmd.Flags().Changed("limit")
			}
			return printPages(a, page, show, func(first int, after *string) ([]client.Card, client.PageInfo, error) {
				answer, err := client.CardListFull(ctx, c, &filter, sort, first, after)
				return answer.Cards.Nodes, answer.Cards.PageInfo, err
			})
		}
		return printPages(a, page, cardTable.list, func(first int, after *string) ([]client.CardSummary, client.PageInfo, error) {
			answer, err := client.CardList(ctx, c, &filter, sort, first, after)
			return answer.Cards.Nodes, answer.Cards.PageInfo, err
		})
	})
}
