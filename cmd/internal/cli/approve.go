package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupCards, approveVerb) }

// approval is something that waits for a person's yes. Its write names what was read, so the board refuses it after any change.
type approval struct {
	shown, question string
	write           func() (client.Card, error)
}

func approveVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve CARD",
		Short: "Approve a goal's plan, a change or a held card",
		Long: `Approve a goal's plan, a change or a held card. A change is named by its card or by its review's.
For a card that you have taken over, it is the commit in your checkout, which is then checked and landed.

This prints what you are approving, and on a terminal asks first. If that has changed since it was
printed, nothing is approved. To ask for changes instead: board redo CARD "what must change"`,
		Example: "  board approve t_3f9a\n  board approve t_3f9a --yes",
	}
	unasked := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	var head *string
	textFlag(cmd, &head, "head", "only if it is still at this `VERSION`: a plan's, or the whole id of a change's commit")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		card, err := client.CardShow(ctx, c, args[0], client.Latest{Links: 50})
		if err != nil {
			return err
		}
		asked, err := a.approvalOf(ctx, c, card, head)
		if err != nil {
			return err
		}
		if a.json {
			a.note("%s", asked.shown)
		} else if err := a.print(nil, asked.shown+"\n"); err != nil {
			return err
		}
		if a.AskSecret != nil && !*unasked {
			if err := a.confirm(ctx, asked.question); err != nil {
				return err
			}
		}
		return a.printCard(asked.write())
	})
}

func (a *App) approvalOf(ctx context.Context, c *client.Client, card *client.CardDetail, head *string) (approval, error) {
	isReview := card.Kind == client.CardKindReview && len(card.DependsOn.Nodes) == 1 && card.DependsOn.Nodes[0].Status == client.CardStatusReview
	switch {
	case card.Status == client.CardStatusReview && card.Kind == client.CardKindGoal:
		return planApproval(ctx, c, card.Id, head)
	case card.Status == client.CardStatusReview:
		return workApproval(ctx, c, card, card, head)
	case card.Status == client.CardStatusBlocked:
		if held, err := client.SteppedInCard(ctx, c, card.Id); err != nil {
			return approval{}, err
		} else if held.Takeover != nil && held.Id == card.Id {
			return a.takeoverApproval(ctx, c, held, head)
		}
		return holdApproval(ctx, c, card, head)
	case isReview && card.CompletedAt == nil:
		subject, err := client.CardShow(ctx, c, card.DependsOn.Nodes[0].Id, client.Latest{})
		if err != nil {
			return approval{}, err
		}
		return workApproval(ctx, c, card, subject, head)
	}
	return approval{}, nothingToApprove(card)
}

func nothingToApprove(card *client.CardDetail) error {
	text := fmt.Sprintf("%s is %s, and has nothing for you to approve.", card.Id, scalar.Spell(card.Status))
	if len(card.WaitingOn) > 0 {
		text += " " + card.WaitingOn[0].Text
	}
	return fault.New(fault.Conflict, "%s", text)
}

func planApproval(ctx context.Context, c *client.Client, goal string, version *string) (approval, error) {
	plan, err := client.PlanOf(ctx, c, goal)
	input := client.PlanApproveInput{Card: goal, Version: client.Value(cmp.Or(version, plan.PlanVersion))}
	return approval{display.Plan(plan), "Approve this plan, and let its cards start?", func() (client.Card, error) {
		answer, err := client.PlanApprove(ctx, c, input)
		return answer.PlanApprove.Card, err
	}}, err
}

// workApproval passes the work of subject, through the card that was named: the subject itself, or a review of it.
func workApproval(ctx context.Context, c *client.Client, named, subject *client.CardDetail, head *string) (approval, error) {
	if state := client.Value(subject.Change).State; state == client.ChangeStateQueued || state == client.ChangeStateLanding || state == client.ChangeStatePullRequest {
		return approval{}, nothingToApprove(subject)
	}
	shown, read, err := workOf(ctx, c, subject)
	input := client.CardMoveInput{Card: named.Id, Status: new(client.CardStatusDone), Head: cmp.Or(head, read), ExpectedVersion: &named.Version}
	return approval{shown, "Approve this work?", func() (client.Card, error) {
		answer, err := client.CardMove(ctx, c, input)
		return answer.CardMove.Card, err
	}}, err
}

// holdApproval goes through the card's inbox item, since only the board knows what a yes means for each kind of hold.
func holdApproval(ctx context.Context, c *client.Client, card *client.CardDetail, head *string) (approval, error) {
	const pageSize = 200
	for after, more := (*string)(nil), true; more; {
		answer, err := client.Inbox(ctx, c, &card.Board.Slug, pageSize, after)
		if err != nil {
			return approval{}, err
		}
		for _, item := range answer.Inbox.Nodes {
			at := slices.IndexFunc(item.Actions, func(choice client.InboxChoice) bool { return choice.Action == client.InboxActionApprove })
			if item.Card.Id != card.Id || at < 0 {
				continue
			}
			shown, read, err := workOf(ctx, c, card)
			input := client.InboxResolveInput{Item: item.Id, Action: client.InboxActionApprove, Head: cmp.Or(head, read), ExpectedVersion: &card.Version}
			return approval{shown, item.Actions[at].Label + "?", func() (client.Card, error) {
				answer, err := client.InboxResolve(ctx, c, input)
				return answer.InboxResolve.Card, err
			}}, err
		}
		after, more = answer.Inbox.PageInfo.EndCursor, answer.Inbox.PageInfo.HasNextPage
	}
	return approval{}, nothingToApprove(card)
}

// workOf describes a card with its change, and returns the commit that it describes, if there is one.
func workOf(ctx context.Context, c *client.Client, card *client.CardDetail) (shown string, head *string, err error) {
	if card.Change == nil {
		return display.Work(card), nil, nil
	}
	change, err := client.ChangeOf(ctx, c, card.Id)
	if err != nil {
		return "", nil, err
	}
	return display.Work(card) + "\n" + display.Change(change.CardChange) + "\n" + change.Patch, &change.Head, nil
}

// confirm asks at the terminal, and fails unless the answer is yes.
func (a *App) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(a.Err, "%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() { // On Ctrl-C it is abandoned, as in read.
		line, _ := bufio.NewReader(a.In).ReadString('\n') // No answer is a no.
		answered <- line
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answered:
		if yes, _ := scalar.Bool(strings.TrimSpace(line)); yes {
			return nil
		}
		a.note("Nothing was approved.")
		return exitError(1)
	}
}
