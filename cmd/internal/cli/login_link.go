package cli

import (
	"cmp"
	"context"
	"image/color"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/boombuler/barcode/qr"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/store/fault"
)

func init() { register(groupConnect, loginLinkVerb) }

func loginLinkVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login-link [MEMBER]",
		Short: "Make a one-use link that signs a browser in, with a QR code for a phone",
		Example: `  board login-link
  board login-link sam --url https://board.example.com`,
	}
	address := cmd.Flags().String("url", "", "the `URL` at which the browser reaches the board (default the one that this command uses)")
	showCode := cmd.Flags().Bool("qr", a.Columns > 0, "draw the link as a QR code")
	recovering := cmd.Flags().Bool("recover", false, "on the server's machine: first replace an owner.token that is lost or revoked")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !*recovering {
			return nil
		}
		return a.recoverOwnerToken(cmd.Context())
	}
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		base, err := connect.CheckURL(cmp.Or(*address, c.URL(), connect.LocalURL()))
		if err != nil {
			return err
		}
		answer, err := client.LoginLinkCreate(ctx, c, client.LoginLinkCreateInput{Member: optionalArgument(args, 0)})
		if fault.Is(err, fault.Unauthenticated) {
			return fault.New(fault.Unauthenticated, "%v. If you are the owner, on the server's machine, run: board login-link --recover", err)
		} else if err != nil {
			return err
		}
		link := struct {
			client.LoginLink
			URL string `json:"url"`
		}{answer.LoginLinkCreate, base + answer.LoginLinkCreate.Path}
		if err := a.print(link, link.URL); err != nil || a.json || !*showCode {
			return err
		}
		if err := drawQR(a.Out, link.URL); err != nil {
			return err
		}
		a.note("It works once, until %s.", display.Time(&link.ExpiresAt))
		if isLoopback(base) {
			a.note("Only this machine can open that address. For a phone, give the board's outside address as --url.")
		}
		return nil
	})
}

// recoverOwnerToken needs the login that owns the database, which can do anything anyway.
func (a *App) recoverOwnerToken(ctx context.Context) error {
	admin, err := a.adminURL()
	if err != nil {
		return err
	}
	dir, err := datadir.Dir()
	if err != nil {
		return err
	}
	conn, err := connectAdmin(ctx, admin)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var token string
	if err := conn.QueryRow(ctx, `SELECT board_private.new_owner_token('recovered')`).Scan(&token); err != nil {
		return fault.New(fault.Forbidden, "no token could be made; DATABASE_URL must be the server's own: %v", err)
	}
	return renameio.WriteFile(filepath.Join(dir, datadir.TokenFile), []byte(token+"\n"), 0o600)
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// drawQR draws two rows of the code in each line. It sets black on white, since many cameras do not
// read the negative that a dark terminal would give.
func drawQR(out io.Writer, text string) error {
	const margin, blackOnWhite, reset = 4, "\x1b[38;5;16;48;5;231m", "\x1b[0m"
	code, err := qr.Encode(text, qr.L, qr.Unicode)
	if err != nil {
		return err
	}
	size := code.Bounds().Dx()
	dark := func(x, y int) int {
		inside := x >= 0 && y >= 0 && x < size && y < size
		if inside && code.At(x, y) == color.Color(color.Black) {
			return 1
		}
		return 0
	}
	var picture strings.Builder
	for y := -margin; y < size+margin; y += 2 {
		picture.WriteString(blackOnWhite)
		for x := -margin; x < size+margin; x++ {
			picture.WriteString([]string{" ", "▀", "▄", "█"}[dark(x, y)+2*dark(x, y+1)])
		}
		picture.WriteString(reset + "\n")
	}
	_, err = io.WriteString(out, picture.String())
	return err
}
