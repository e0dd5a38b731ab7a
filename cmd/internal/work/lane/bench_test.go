package lane_test

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/servertest"
)

// A card is timed by the board's own clock, from its creation to its landing. Its worker takes no time.
func BenchmarkALoneCardAgainstItsSetupAndCheck(t *testing.B) {
	const setup, check = "sleep 1", "sleep 5"
	server := servertest.Start(t)
	b := &rig{t: t, server: server, owner: client.New(server.URL, server.OwnerToken), dir: t.TempDir(), url: server.URL, token: server.OwnerToken, program: program}
	b.work = b.dir + "/shop"
	b.write("shop/board.yaml", fmt.Sprintf("agents:\n  ada: {runtime: shell, command: [sh, -c, 'touch $BOARD_CARD'], done-on-exit: true}\n"+
		"repos:\n  shop: {setup: %s, check: %s, land: squash}\n", setup, check))
	b.in(b.work, "init", "-q", "-b", "main")
	b.commit(b.work, "Open the shop")
	b.launch("up").untilSays("is ready")

	var ratios []float64
	for t.Loop() {
		began := time.Now()
		b.check(exec.CommandContext(t.Context(), "sh", "-c", setup+"; "+check).Run())
		byHand := time.Since(began)
		id := b.create("Add a file")
		b.untilStatus(id, client.CardStatusDone)
		card := b.card(id)
		ratios = append(ratios, card.CompletedAt.Sub(card.CreatedAt).Seconds()/byHand.Seconds())
	}
	slices.Sort(ratios)
	t.ReportMetric(ratios[len(ratios)/2], "ratio")
}
