package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupCards, stopVerb) }

func stopVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop CARD...",
		Short:   "Stop a card's agent, and keep its work",
		Long:    "Stop a card's agent, and keep its work. The card is blocked until `board unblock` lets the agent go on.",
		Example: "  board stop t_3f9a",
	}
	return a.verb(cmd, func(ctx context.Context, c *client.Client, cards []string) error {
		me, err := client.Me(ctx, c)
		if err != nil {
			return err
		}
		return a.eachCard(cards, func(id string) (client.Card, error) {
			now, err := client.CardGet(ctx, c, id)
			if err != nil {
				return client.Card{}, err
			} else if card := now.Card; card.Kind == client.CardKindGoal && card.Status == client.CardStatusTodo {
				return client.Card{}, fault.New(fault.Conflict,
					"%s is a goal, and agents work on its cards. Stop one of those, or stop them all with: board archive %[1]s", card.Id)
			} else if card.Status != client.CardStatusRunning {
				return client.Card{}, fault.New(fault.Conflict, "%s is %s, so no agent is working on it", card.Id, scalar.Spell(card.Status))
			}
			answer, err := client.CardMove(ctx, c, client.CardMoveInput{
				Card: id, Status: new(client.CardStatusBlocked), Note: new(fmt.Sprintf("Stopped by %s.", me.Me.Name)),
			})
			return answer.CardMove.Card, err
		})
	})
}
