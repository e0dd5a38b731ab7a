package display

import (
	"fmt"
	"strconv"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// Plan is a goal with its planner's summary, and then each of its cards in full.
func Plan(plan client.Plan) string {
	var p page
	fmt.Fprintf(&p, "%s  %s\n", plan.Card.Id, Line(plan.Card.Title))
	p.fact("Repo", client.Value(plan.Card.Repo))
	p.fact("Budget", Dollars(client.Value(plan.Card.Contract.Budget).Usd))
	p.fact("Version", client.Value(plan.PlanVersion))
	p.prose("The planner says", plan.Card.Result)
	return p.String() + planCards(plan)
}

// planCards numbers a plan's cards in their order.
func planCards(plan client.Plan) string {
	var p page
	numbers := map[string]string{}
	for i, part := range plan.Cards {
		card := part.Card
		numbers[card.Id] = strconv.Itoa(i + 1)
		after := make([]string, len(part.After))
		for j, id := range part.After {
			after[j] = numbers[id]
		}
		fmt.Fprintf(&p, "\n%d. %s  (%s)\n", i+1, Line(card.Title), Line(join("; ", card.Id, around("after ", strings.Join(after, ", "), ""),
			unusualKind(card), around("for ", Name(card.Assignee), ""), around("model ", client.Value(card.Model), ""), otherRepo(card, plan.Card),
			around("needs ", client.Value(card.Needs), ""), around("not before ", Time(card.ScheduledFor), ""), byHand(card))))
		if card.Body != nil {
			fmt.Fprintln(&p, indent(*card.Body))
		}
		p.contract(card.Contract)
	}
	return p.String()
}

func unusualKind(card client.Card) string {
	if card.Kind == client.CardKindWork {
		return ""
	}
	return scalar.Spell(card.Kind)
}

func byHand(card client.Card) string {
	if card.AutoDispatch == nil || *card.AutoDispatch {
		return ""
	}
	return "started by hand"
}

func otherRepo(card, goal client.Card) string {
	if client.Value(card.Repo) == client.Value(goal.Repo) {
		return ""
	}
	return "repo " + strconv.Quote(client.Value(card.Repo))
}

// Work is what a card asks for and what came of it, without its history.
func Work(card *client.CardDetail) string {
	var p page
	fmt.Fprintf(&p, "%s  %s\n", card.Id, Line(card.Title))
	p.fact("Assignee", Name(card.Assignee))
	p.fact("Repo", client.Value(card.Repo))
	p.prose("Body", card.Body)
	p.contract(card.Contract)
	p.prose("Held because", card.BlockReason)
	p.objection(card)
	p.prose("Result", card.Result)
	return p.String()
}

// goalLine says how far a goal has come, and what it has cost.
func goalLine(goal client.GoalSummary) string {
	progress := fmt.Sprintf("%d of %d done", goal.Progress.Done, goal.Progress.Total)
	if goal.Card.Status != client.CardStatusTodo && goal.Card.Status != client.CardStatusDone {
		progress = scalar.Spell(goal.Card.Status) + ", " + progress
	}
	return fmt.Sprintf("Goal: %s (%s)", Line(goal.Card.Title), join(", ", progress, spentCost(goal.Card.SpentTotal.Cost)))
}
