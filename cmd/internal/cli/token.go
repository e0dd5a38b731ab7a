package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		return noun("token", "List, create and revoke bearer tokens", tokenListVerb(a), tokenCreateVerb(a), tokenRevokeVerb(a))
	})
}

var tokenTable = table[client.Token]{
	columns: []string{"ID", "MEMBER", "STATE", "LAST SEEN", "EXPIRES", "LABEL"},
	empty:   "There are no tokens. Make one with: board token create AGENT",
	row: func(t client.Token) []string {
		state := cmp.Or(yes(t.RevokedAt != nil, "revoked"), yes(t.ExpiresAt != nil && t.ExpiresAt.Before(time.Now()), "expired"),
			yes(t.ReadOnly, "read-only"), "active")
		return []string{t.Id, t.Member.Name, state, display.Time(t.LastSeenAt), display.Time(t.ExpiresAt), client.Value(t.Label)}
	},
}

func tokenListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list [MEMBER]",
		Short:   "List tokens, without their secrets",
		Example: "  board token list ada",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.TokenList(ctx, c, optionalArgument(args, 0))
		if err != nil {
			return err
		}
		return tokenTable.list(a, answer.Tokens)
	})
}

func tokenCreateVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create AGENT",
		Short: "Make a token, and print its secret this once",
		Example: `  board token create ada --label "build machine"
  export BOARD_TOKEN=$(board token create ada --expires 30d)`,
	}
	var input client.TokenCreateInput
	textFlag(cmd, &input.Label, "label", "`TEXT` that says where it will be used")
	timeFlag(cmd, &input.ExpiresAt, "expires", "it stops working at this `TIME`", scalar.Future)
	boolFlag(cmd, &input.ReadOnly, "read-only", "refuse every write made with it")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Member = args[0]
		answer, err := client.TokenCreate(ctx, c, input)
		if err != nil {
			return err
		}
		made := &answer.TokenCreate
		if a.Columns > 0 && !a.json {
			a.note("Token %s for %s. Keep it now, as it cannot be shown again; the agent sets it as BOARD_TOKEN.", made.Token.Id, made.Token.Member.Name)
		}
		return a.print(made, client.Value(made.Secret))
	})
}

func tokenRevokeVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token, with its streams and the runs that it claimed",
		Example: "  board token revoke 4",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.TokenRevoke(ctx, c, client.TokenRevokeInput{Id: args[0]})
		if slices.Contains([]string{"first start", "restore", "recovered"}, client.Value(answer.TokenRevoke.Token.Label)) {
			a.progress("That was the token in the server's owner.token, which commands on its machine use. For a new one, run there: board login-link --recover")
		}
		return tokenTable.written(a, answer.TokenRevoke.Token, err)
	})
}
