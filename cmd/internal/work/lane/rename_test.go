package lane_test

import (
	"fmt"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/store/storetest"
)

func TestALaneGoesOnThroughTheRenamingOfItsAgentAndItsBoard(t *testing.T) {
	b := newRig(t)
	first := b.create("Before")
	b.lane(`until [ -e renamed ]; do sleep 0.1; done; echo "$BOARD_AGENT"`, "--agent", "ada", "--board", "main", "--done-on-exit", "--lease", "8s")
	b.untilStatus(first, "RUNNING")
	b.board("member", "edit", "ada", "--name", "grace")
	b.board("boards", "edit", "main", "--slug", "shop")
	b.write("renamed", "")
	second := b.board("create", "After", "--to", "grace", "--board", "shop")
	b.untilStatus(second, "DONE")
	b.wantRuns(first, done)
	b.wantText("the second run's summary", client.Value(b.wantRuns(second, done).Summary), "grace")
}

func TestALaneSendsItsRunsHeartbeatsAndOutputTogether(t *testing.T) {
	b := newRig(t)
	const runs, lines = 8, 30
	var cards []string
	for i := range runs {
		cards = append(cards, b.create(fmt.Sprint("Card ", i)))
	}
	b.lane(fmt.Sprintf(`touch "began.$BOARD_CARD"; until [ "$(ls began.* | wc -l)" = %d ]; do sleep 0.1; done
		for i in $(seq %d); do echo "line $i"; sleep 0.2; done`, runs, lines), "--concurrency", fmt.Sprint(runs), "--done-on-exit", "--lease", "8s")
	for _, card := range cards {
		b.untilStatus(card, "DONE")
		run := b.wantRuns(card, done)
		b.until("the log has ended", func() bool { return b.log(run).Ended })
		b.wantText("the log", b.log(run).Text, fmt.Sprint("line ", lines))
	}
	// Rows that one transaction wrote have the same xmin.
	var most int
	b.check(storetest.Connect(t, b.server.DatabaseURL).QueryRow(t.Context(),
		`SELECT max(runs) FROM (SELECT count(DISTINCT run_id) AS runs FROM card_logs GROUP BY xmin::text) sent`).Scan(&most))
	if most < runs/2 || strings.Contains(b.server.Logs(), "operation=CardHeartbeat\n") {
		t.Errorf("at most %d runs' output came together, and the server's log is:\n%s", most, b.server.Logs())
	}
}
