package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/fleet"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/preview"
	"agentboard/store/fault"
)

func init() { register(groupCards, openVerb) }

func openVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "open CARD",
		Short: "Take a card over in a checkout of your own, or preview it",
		Long: `Take a card over: stop its agent, make a checkout of all the work so far, and print its path.
Edit and commit there. Then "board unblock" hands the card back, or "board approve" has it checked and landed.

With --preview the card stays as it is. The repo's preview command runs on its change, in the sandbox,
until you press Ctrl-C. Each web server that it starts gets an address, which is printed.`,
		Example: "  cd \"$(board open t_3f9a)\"\n  board open t_3f9a --preview",
	}
	previews := cmd.Flags().Bool("preview", false, "run the repo's preview command on the change, and print its address")
	force := cmd.Flags().Bool("force", false, "take it from another person or machine, without what is only there")
	cmd.MarkFlagsMutuallyExclusive("preview", "force")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		card, err := client.SteppedInCard(ctx, c, args[0])
		if err != nil {
			return err
		}
		g, entry, err := a.openRepo(ctx, card)
		if err != nil {
			return err
		} else if *previews {
			return a.preview(ctx, g, entry.Preview, card)
		}
		dir, err := g.TakeOver(ctx, c, card, *force)
		if err != nil {
			return err
		}
		a.note("%s is yours. Commit there, and then run `board unblock %[1]s` or `board approve %[1]s`.\n"+
			"It holds the agent's code, and what you run there is outside the sandbox.", card.Id)
		return a.print(map[string]string{"card": card.Id, "path": dir}, dir)
	})
}

func (a *App) openRepo(ctx context.Context, card client.SteppedIn) (*gate.Gate, fleet.Repo, error) {
	if card.Repo == nil {
		return nil, fleet.Repo{}, fault.New(fault.Conflict, "%s has no repo, and so no branch; `board log %[1]s` says where its agent worked", card.Id)
	}
	return fleet.OpenRepo(ctx, fleet.Fleet{Environ: os.Environ(), Token: a.env("BOARD_TOKEN"), Say: a.note}, *card.Repo)
}

func (a *App) preview(ctx context.Context, g *gate.Gate, command string, card client.SteppedIn) error {
	if command == "" {
		return fault.New(fault.Invalid, "the repo %s has no preview; give it a line such as `preview: npm run dev` in %s", g.Name, g.FleetFile)
	}
	checkout, commit, err := g.CheckOutForPreview(ctx, card)
	if err != nil {
		return err
	}
	defer checkout.Close()
	a.note("Previewing %s at %.12s. Press Ctrl-C to stop.", card.Id, commit)
	var speaking sync.Mutex
	p := preview.Preview{Setup: g.Setup, Command: command}
	p.Output = func(text []byte) {
		speaking.Lock()
		defer speaking.Unlock()
		fmt.Fprint(a.Err, display.Text(string(text)))
	}
	p.Ready = func(address string, port uint16) {
		speaking.Lock()
		defer speaking.Unlock()
		a.note("Its port %d is at:", port)
		_ = a.print(map[string]any{"address": address, "port": port}, address) // The preview is of use all the same.
	}
	if err := p.Run(ctx, checkout); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// followMove sees to the checkout of a card that is taken over, and returns the card as it then is. For one that is being
// handed back from this machine, it does at once what `board up` would.
func (a *App) followMove(ctx context.Context, c *client.Client, moved client.Card) (client.Card, error) {
	isClosed := moved.Status == client.CardStatusDone || moved.Status == client.CardStatusArchived
	isHeld := client.Value(moved.BlockKind) == client.BlockKindNeedsOwner
	if moved.Repo == nil || moved.Kind == client.CardKindReview || !isClosed && !isHeld {
		return moved, nil
	}
	card, err := client.SteppedInCard(ctx, c, moved.Id)
	if err == nil && isClosed && card.Takeover != nil {
		a.note("What is only in %s on %s stays there, and does not land.", card.Takeover.Path, card.Takeover.Host)
	}
	if err != nil || isClosed || card.Takeover == nil && card.Version == moved.Version {
		return moved, err
	}
	if client.Value(card.Takeover).HandingBack {
		g, _, err := a.openRepo(ctx, card)
		if fault.Is(err, fault.NotFound) || err == nil && !g.HasCheckout(card) {
			a.note("%s", client.Value(card.BlockReason))
			return moved, nil
		} else if err == nil {
			err = g.HandBack(ctx, c, card.Id)
		}
		if err != nil {
			return moved, err
		}
	}
	now, err := client.CardGet(ctx, c, card.Id)
	moved = client.Value(now.Card)
	if _, why, isKept := strings.Cut(client.Value(moved.BlockReason), "\n\n"); isKept && card.Takeover != nil {
		return moved, fault.New(fault.Conflict, "%s", why)
	}
	return moved, err
}

// takeoverApproval is for the commit that the person's checkout is at.
func (a *App) takeoverApproval(ctx context.Context, c *client.Client, card client.SteppedIn, head *string) (approval, error) {
	g, _, err := a.openRepo(ctx, card)
	if fault.Is(err, fault.NotFound) || err == nil && !g.HasCheckout(card) {
		return approval{}, fault.New(fault.Conflict, "%s is taken over in %s on %s; approve it there", card.Id, card.Takeover.Path, card.Takeover.Host)
	} else if err != nil {
		return approval{}, err
	}
	change, err := g.PushForApproval(ctx, card, client.Value(head))
	var shown strings.Builder
	fmt.Fprintf(&shown, "%s: %s\nAt %s, with the agent's work and yours:\n\n%s", card.Id, display.Line(card.Title), change.Head, client.Value(change.Patch))
	for _, file := range change.Files {
		if file.Binary || file.LeftOut {
			fmt.Fprintf(&shown, "Not shown: %s\n", display.Line(file.Path))
		}
	}
	return approval{shown.String(), "Land this once it has passed its checks?", func() (client.Card, error) {
		if _, err := g.PushForApproval(ctx, card, change.Head); err != nil { // They may have edited since.
			return client.Card{}, err
		}
		_, err := client.TakeoverReport(ctx, c, client.TakeoverReportInput{Card: card.Id, Step: client.TakeoverStepApproved, Head: &change.Head})
		if err != nil {
			return client.Card{}, err
		}
		a.note("It lands once it has passed its checks.")
		now, err := client.CardGet(ctx, c, card.Id)
		return client.Value(now.Card), err
	}}, err
}
