package lane_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/store/storetest"
)

// restartADayLater starts the stopped server, after back-dating its last pulse and every open lease.
func (b *rig) restartADayLater() {
	b.t.Helper()
	storetest.Exec(b.t, b.server.DatabaseURL, `
		UPDATE board_private.settings SET pulse_at = pulse_at - interval '1 day';
		UPDATE card_runs SET lease_until = lease_until - interval '1 day' WHERE finished_at IS NULL`)
	b.server.Restart()
}

func TestAnOutageLongerThanALeaseCostsNoFinishedWork(t *testing.T) {
	b := newRig(t)
	exits, reports, slow := b.create("Exit"), b.create("Report"), b.create("Slow")
	b.write(exits, untilGo+"echo by exit")
	b.write(reports, untilGo+`board complete "by report"`)
	b.write(slow, `[ "$(grep -c $BOARD_CARD started)" -gt 1 ] || sleep 300`)
	b.lane("echo $BOARD_CARD >> started; echo $$ > pids.$BOARD_CARD; . ./$BOARD_CARD", "--done-on-exit", "--concurrency", "3", "--lease", "8s")
	pids := append(append(b.family(exits), b.family(reports)...), b.family(slow)...)
	b.server.Stop()
	b.write("go", "")
	b.untilGone(pids)
	b.restartADayLater()

	for card, result := range map[string]string{exits: "by exit", reports: "by report"} {
		b.untilStatus(card, client.CardStatusDone)
		b.wantText("the summary", client.Value(b.wantRuns(card, done).Summary), result)
		if times := strings.Count(b.read("started"), card); times != 1 {
			t.Errorf("%s was worked %d times", card, times)
		}
	}
	b.untilStatus(slow, client.CardStatusDone)
	b.wantRuns(slow, released, done)
}

func TestWhatAWorkerPrintsAfterItsReportOutlastsAnOutage(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	b.write("totals", `{"type": "turn.completed", "usage": {"input_tokens": 700, "output_tokens": 7}}`+"\n")
	// The worker holds out until the server has gone, so that only the end of its log is left to send.
	lane := b.lane(`echo $$ > pids.$BOARD_CARD; trap '' TERM; board complete Done > /dev/null; cat totals; `+untilGo,
		"--usage", "codex", "--lease", "8s", "--linger", "2s")
	lane.untilSays("reported and did not exit")
	b.server.Stop()
	b.write("go", "")
	b.untilGone(b.family(card))
	lane.untilSays("Retrying the end of the log")
	b.restartADayLater()

	lane.untilSays("done. Done")
	if run := b.wantRuns(card, done); client.Value(run.Tokens) != 707 || !strings.Contains(b.log(run).Text, "turn.completed") {
		t.Errorf("the run has %d tokens, and its log is %q", client.Value(run.Tokens), b.log(run).Text)
	}
}

func TestAChangeThatWasFinishedInAnOutageIsCheckedAfterIt(t *testing.T) {
	b := newRepoRig(t)
	up := b.open()
	const wait = "; echo >> ~/notes/started; await go"
	cards := []string{b.give("Add a", "touch a"+wait+`; board complete "Added"`), b.give("Add b", "touch b"+wait)}
	b.until("both work", func() bool { return b.read("notes/started") == "\n\n" })
	b.server.Stop()
	b.write("notes/go", "")
	b.until("the lane gives up both leases", func() bool { return strings.Count(up.said(), "the board has not renewed it") >= 2 })
	b.restartADayLater()
	for _, card := range cards {
		b.untilStatus(card, client.CardStatusDone)
		b.wantRuns(card, done)
	}
	b.wantFiles("a b board.yaml cart.txt check.sh")
}

func TestAWorkerThatHasReportedEndsItsTurnThoughTheBoardIsAwayForAMoment(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	// The board fails just when the lane asks why the run has ended.
	var asked atomic.Int32
	b.proxy(func(w http.ResponseWriter, r *http.Request, board http.Handler) {
		if strings.Contains(operation(r), "RunGet") && asked.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		board.ServeHTTP(w, r)
	})
	b.write("totals", `{"type": "turn.completed", "usage": {"input_tokens": 700, "output_tokens": 7}}`+"\n")
	lane := b.lane(`board complete Done > /dev/null; `+untilGo+`cat totals`, "--usage", "codex", "--lease", "8s", "--linger", "1h")
	b.until("the lane has asked again", func() bool { return asked.Load() > 1 })
	b.write("go", "")

	lane.untilSays("done. Done")
	if run := b.wantRuns(card, done); client.Value(run.Tokens) != 707 {
		t.Errorf("the run has %d tokens", client.Value(run.Tokens))
	}
}
