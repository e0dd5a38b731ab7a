package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		return noun("member", "List, add and change the people and bots on the roster", memberListVerb(a), memberAddVerb(a), memberEditVerb(a))
	})
}

var memberTable = table[client.Member]{
	columns: []string{"NAME", "RUNTIME", "ROLE", "TEAM", "STATE", "LAST SEEN", "CAPABILITIES"},
	row: func(m client.Member) []string {
		state := cmp.Or(yes(m.Disabled, "disabled"), yes(m.Paused && m.PausedUntil != nil, "paused until "+display.Time(m.PausedUntil)),
			yes(m.Paused, "paused"), yes(m.CapReason != nil, "held by a cap"), "active")
		return []string{
			m.Name, m.Runtime, scalar.Spell(m.Role), client.Value(m.Team).Slug, state, display.Time(m.LastSeenAt),
			strings.Join(m.Capabilities, ","),
		}
	},
}

func memberListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list",
		Short:   "List the roster",
		Example: "  board member list",
	}, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.MemberList(ctx, c)
		if err != nil {
			return err
		}
		return memberTable.list(a, answer.Members)
	})
}

func memberFlags(cmd *cobra.Command) *client.MemberUpdateInput {
	f := &client.MemberUpdateInput{}
	textFlag(cmd, &f.Runtime, "runtime", "its `RUNTIME`: human, session, or a lane such as claude-code")
	wordFlag(cmd, &f.Role, "role", "its `ROLE`", client.AllRole)
	textFlag(cmd, &f.Team, "team", "the `TEAM` whose boards it sees")
	listFlag(cmd, &f.Capabilities, "capabilities", "a `LIST` of what it can do, such as code,review")
	listFlag(cmd, &f.Repos, "repos", "a `LIST` of the repositories that it reaches; none means any")
	numberFlag(cmd, &f.MaxRuns, "max-runs", "at most `N` runs at once")
	durationFlag(cmd, &f.LeaseMinutes, "lease", "its lease's `DURATION`; 0 never expires", time.Minute)
	synonyms(cmd, map[string]string{"capability": "capabilities", "repo": "repos"})
	return f
}

func memberAddVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add NAME --runtime RUNTIME",
		Aliases: []string{"create"},
		Short:   "Add a person or a bot",
		Example: `  board member add ada --runtime claude-code --capabilities code,review --max-runs 2
  board member add sam --runtime human`,
	}
	f := memberFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("runtime"))
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.MemberCreate(ctx, c, client.MemberCreateInput{
			Name: args[0], Runtime: *f.Runtime, Role: f.Role, Team: f.Team, Capabilities: f.Capabilities, Repos: f.Repos,
			MaxRuns: f.MaxRuns, LeaseMinutes: f.LeaseMinutes,
		})
		return memberTable.written(a, answer.MemberCreate.Member, err)
	})
}

func memberEditVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit MEMBER",
		Short: "Change, rename or disable a member",
		Example: `  board member edit ada --role lead --team pay
  board member edit ada --disabled`,
	}
	input := memberFlags(cmd)
	textFlag(cmd, &input.Name, "name", "a new `NAME`")
	boolFlag(cmd, &input.Disabled, "disabled", "end its credentials and runs; =false lets it back in")
	clearFlag(cmd, &input.Clear, map[string]string{"team": "team", "max-runs": "maxRuns", "lease": "leaseMinutes"})
	versionFlag(cmd, &input.ExpectedVersion)
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Member = args[0]
		answer, err := client.MemberUpdate(ctx, c, *input)
		return memberTable.written(a, answer.MemberUpdate.Member, err)
	})
}
