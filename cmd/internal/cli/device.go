package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupConnect, func(a *App) *cobra.Command {
		return noun("device", "List your signed-in browsers, and sign one out", deviceListVerb(a), deviceSignOutVerb(a))
	})
}

var deviceTable = table[client.Device]{
	columns: []string{"ID", "SIGNED IN", "LAST SEEN", "BROWSER"},
	empty:   "No browser is signed in. Sign one in with: board login-link",
	row: func(d client.Device) []string {
		return []string{d.Id, display.Time(&d.CreatedAt), display.Time(&d.LastSeenAt), client.Value(d.UserAgent)}
	},
}

func deviceListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list",
		Short:   "List your signed-in browsers",
		Example: "  board device list",
	}, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.DeviceList(ctx, c)
		if err != nil {
			return err
		}
		return deviceTable.list(a, answer.Account.Devices)
	})
}

func deviceSignOutVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "sign-out ID",
		Short:   "Sign a browser out, and list those that remain",
		Example: "  board device sign-out 3",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.SignOut(ctx, c, client.SignOutInput{Device: &args[0]})
		if err != nil {
			return err
		}
		return deviceTable.list(a, answer.SignOut.Account.Devices)
	})
}
