package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
)

func init() { register(groupConnect, loginVerb, logoutVerb, whoamiVerb) }

func loginVerb(a *App) *cobra.Command {
	return a.localVerb(&cobra.Command{
		Use:   "login [URL]",
		Short: "Save a server's address and a token for later commands",
		Long: `Check a token against a server, and save both for later commands. The token is asked for on a
terminal and otherwise read from standard input, so that it stays out of the shell's history.`,
		Example: "  board login https://board.example.com < ada.token",
	}, func(ctx context.Context, args []string) error {
		address, err := connect.CheckURL(cmp.Or(client.Value(optionalArgument(args, 0)), a.env("BOARD_URL"), connect.LocalURL()))
		if err != nil {
			return err
		}
		token, err := a.readToken(ctx)
		if err != nil {
			return err
		}
		c := client.New(address, token)
		defer c.Close()
		answer, err := client.Me(ctx, c)
		if err != nil {
			return err
		}
		path, err := connect.SaveLogin(address, token)
		if err != nil {
			return fmt.Errorf("save the login: %w", err)
		}
		if target, err := connect.Choose(connect.Options{LookupEnv: a.LookupEnv}); err != nil || target.Source != path {
			a.note("BOARD_URL, BOARD_TOKEN and SB_ORG_DB_URL come before a saved login: unset them to use it.")
		}
		return a.print(&answer.Me, fmt.Sprintf("Logged in to %s as %s. Saved in %s", address, answer.Me.Name, path))
	})
}

func (a *App) readToken(ctx context.Context) (string, error) {
	read := func() ([]byte, error) { return a.read(ctx, "-") }
	if a.AskSecret != nil {
		read = func() ([]byte, error) { return a.AskSecret("Token: ") }
	}
	content, err := read()
	token := strings.TrimSpace(plaintext.Text(content))
	if err == nil && token == "" {
		err = fault.New(fault.Invalid, "no token was given on standard input; the owner makes one with `board token create NAME`")
	}
	return token, err
}

func logoutVerb(a *App) *cobra.Command {
	return &cobra.Command{
		Use:     "logout",
		Short:   "Forget the saved login; its token works until it is revoked",
		Example: "  board logout",
		Args:    usageArguments,
		RunE: func(*cobra.Command, []string) error {
			path, err := connect.LoginFile()
			if err == nil {
				err = os.Remove(path)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return a.print(nil, "No login was saved.")
			}
			if err != nil {
				return err
			}
			return a.print(nil, "Removed "+path)
		},
	}
}

func whoamiVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "whoami",
		Short:   "Say who you are on the board, and how you are connected",
		Example: "  board whoami",
	}, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.Me(ctx, c)
		if err != nil {
			return err
		}
		me := &answer.Me
		if a.Columns == 0 {
			return a.print(me, me.Name)
		}
		target, err := connect.Choose(connect.Options{LookupEnv: a.LookupEnv})
		if err != nil {
			return err
		}
		return a.print(me, fmt.Sprintf("%s (%s, %s) on %s, by %s",
			me.Name, me.Runtime, scalar.Spell(me.Role), cmp.Or(c.URL(), "the database"), target.Source))
	})
}
