package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupOvernight, capNoun) }

func capNoun(a *App) *cobra.Command {
	return noun("cap", "Bound what is spent in a day, a week or a month", capListVerb(a), capSetVerb(a), capRemoveVerb(a))
}

var capTable = table[client.Cap]{
	columns: []string{"ON", "CAP", "PER", "SPENT", "RESETS", "ZONE", "STATE"},
	empty:   "There are no caps. Set one with: board cap set --usd 20 --per day",
	row: func(k client.Cap) []string {
		return []string{
			display.CapSubject(k), display.Dollars(&k.Usd), scalar.Spell(k.Per), display.Cost(k.Spent),
			display.Time(&k.ResetsAt), k.TimeZone, yes(k.Reached, "reached"),
		}
	},
}

func (a *App) warnOfUnseen(caps ...client.Cap) {
	for _, k := range caps {
		if warning := display.Unseen(k); warning != "" {
			a.note("%s", warning)
		}
	}
}

func capListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "list", Short: "List the caps, and what each has counted", Example: "  board cap list"},
		func(ctx context.Context, c *client.Client, _ []string) error {
			answer, err := client.CapList(ctx, c)
			if err != nil {
				return err
			}
			defer a.warnOfUnseen(answer.Caps...)
			return capTable.list(a, answer.Caps)
		})
}

func capFlags(cmd *cobra.Command) *client.CapDeleteInput {
	var on client.CapDeleteInput
	textFlag(cmd, &on.Agent, "agent", "the cap on this `AGENT`")
	textFlag(cmd, &on.Project, "project", "the cap on this `PROJECT`")
	textFlag(cmd, &on.Board, "board", "the cap on this `BOARD`")
	wordFlag(cmd, &on.Per, "per", "its `PERIOD`", client.AllPeriod)
	return &on
}

func capSetVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "set",
		Short:   "Set, raise or lower a cap",
		Long:    "Set, raise or lower a cap. With no agent, project or board, it is on everything. A new one is for a day, unless --per says otherwise.",
		Example: "  board cap set --usd 50\n  board cap set --agent ada --usd 20 --per day",
	}
	on := capFlags(cmd)
	var usd *float64
	var zone *string
	optionalFlag(cmd, &usd, "usd", "the `SUM`, in US dollars", scalar.Decimal)
	textFlag(cmd, &zone, "zone", "the time `ZONE` in which its periods begin (default: that of its other caps, or this machine's)")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if usd == nil {
			return fault.New(fault.Invalid, "give the sum, as in: board cap set --usd 20")
		}
		all, err := client.CapList(ctx, c)
		if err != nil {
			return err
		}
		input := client.CapSetInput{Usd: *usd, Per: on.Per, Agent: on.Agent, Project: on.Project, Board: on.Board}
		// An existing cap keeps its time zone, even if it is raised from a machine in another.
		for _, k := range all.Caps {
			if client.CapIsOn(k, *on) {
				zone = cmp.Or(zone, &k.TimeZone)
			}
		}
		input.TimeZone = cmp.Or(zone, new(scalar.LocalZone()))
		answer, err := client.CapSet(ctx, c, input)
		defer a.warnOfUnseen(answer.CapSet.Cap)
		return capTable.written(a, answer.CapSet.Cap, err)
	})
}

func capRemoveVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{Use: "remove", Aliases: []string{"delete"}, Short: "Remove a cap", Example: "  board cap remove --agent ada"}
	on := capFlags(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.CapDelete(ctx, c, *on)
		if err != nil {
			return err
		}
		return a.print(&answer.CapDelete.Cap, "Removed the cap of "+display.CapLine(answer.CapDelete.Cap)+".")
	})
}
