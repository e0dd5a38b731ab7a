package main

import (
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestARepoThatIsNotOnTheBoardIsPointedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const note = `The repo "shpo" is not on the board`
	card := strings.TrimSpace(w.board(t, "create", "A label", "--to", "ada", "--repo", "shpo"))
	if strings.Contains(card, note) {
		t.Errorf("a board with no repos said: %s", card)
	}
	w.board(t, "repo", "set", "shop")
	for _, args := range [][]string{{"create", "Fix it", "--to", "ada"}, {"plan", "Sell more"}, {"edit", card}} {
		if said := w.board(t, append(args, "--repo", "shpo")...); !strings.Contains(said, note) || !strings.Contains(said, "The repos are: shop.") {
			t.Errorf("board %s said: %s", args[0], said)
		}
		if said := w.board(t, append(args, "--repo", "shop")...); strings.Contains(said, "not on the board") {
			t.Errorf("board %s, with the right name, said: %s", args[0], said)
		}
	}
}

func TestStoppingAGoalSaysHowToStopItsCards(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	goal := strings.Fields(w.board(t, "plan", "Sell more", "--to", "grace"))[0]
	w.board(t, "create", "Add a cart", "--to", "ada", "--parent", goal)
	planner := w.client(t, "grace")
	_, err := client.CardClaim(t.Context(), planner, client.CardClaimInput{Card: &goal})
	must(t, err)
	_, err = client.CardFinish(t.Context(), planner, client.CardFinishInput{Card: goal, Outcome: client.RunOutcomeDone, Result: new("Planned.")})
	must(t, err)
	w.board(t, "approve", goal)

	code, _, said := runCLI(t, map[string]string{"BOARD_URL": w.URL, "BOARD_TOKEN": w.OwnerToken}, []string{"stop", goal})
	if code == 0 || !strings.Contains(said, "board archive "+goal) {
		t.Errorf("board stop exited with %d, and said: %s", code, said)
	}
}
