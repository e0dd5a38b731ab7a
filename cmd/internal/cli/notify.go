package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/notify"
)

func init() { register(groupOvernight, notifyVerb, digestVerb) }

func notifyVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "notify URL...",
		Short: "Send what needs you to a phone, a chat, mail or a webhook",
		Long: `Send your new inbox items to each address, until stopped. Stopped and started again, it goes on where it was.

An address is one that shoutrrr knows, such as ntfy://, slack://, discord://, telegram:// or smtp://.
An http or https address gets JSON. In an address or a secret, ${NAME} stands for that variable.`,
		Example: `  board notify ntfy://ntfy.sh/a-topic-nobody-can-guess --test
  board notify '${PHONE}' --digest 07:30
  board notify https://example.com/hook --secret '${HOOK_SECRET}' --events inbox,landed`,
	}
	var each notify.Address
	cmd.Flags().StringVar(&each.Secret, "secret", "", "sign webhooks with this `SECRET`, as Standard Webhooks")
	cmd.Flags().StringSliceVar(&each.Events, "events", nil, "for a webhook: the `KINDS` of event, with inbox for inbox items and * for all (default inbox)")
	cmd.Flags().StringVar(&each.Digest, "digest", "", "also send the digest each day at this `TIME`")
	cmd.Flags().StringVar(&each.Zone, "zone", "", "the time `ZONE` of that (default: this machine's)")
	site := cmd.Flags().String("url", "", "the `URL` at which your phone reaches the board (default: the server's --public-url)")
	test := cmd.Flags().Bool("test", false, "send one message to each address, and exit")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		var addresses []notify.Address
		for _, each.URL = range args {
			addresses = append(addresses, each)
		}
		n := &notify.Notifier{Board: c, Say: a.journal()}
		if n.Receivers, err = notify.OpenAll(addresses, a.env); err != nil {
			return err
		}
		if *site != "" {
			if n.Site, err = connect.CheckURL(*site); err != nil {
				return err
			}
		}
		if err := a.locate(ctx, n); err != nil {
			return err
		} else if *test {
			return n.Test(ctx)
		}
		return n.Run(ctx)
	})
}

func (a *App) locate(ctx context.Context, n *notify.Notifier) error {
	err := n.Locate(ctx)
	if err == nil && (n.Site == "" || isLoopback(n.Site)) {
		n.Say("The links in notifications open only on this machine. For a phone, give the server a --public-url.")
	}
	return err
}

func digestVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{Use: "digest", Short: "Say what happened while you were away", Example: "  board digest\n  board digest --since 3d --limit 20"}
	var since *time.Time
	timeFlag(cmd, &since, "since", "from this `TIME`, such as 8h or \"yesterday 6pm\" (default 12h)", scalar.Past)
	board := cmd.Flags().String("board", "", "only this `BOARD`")
	limit := cmd.Flags().IntP("limit", "L", 5, "print at most `N` lines of each section")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.DigestGet(ctx, c, since, client.Optional(*board), limit)
		if err != nil {
			return err
		}
		return a.print(&answer.Digest, display.Digest(answer.Digest, 120, ""))
	})
}
