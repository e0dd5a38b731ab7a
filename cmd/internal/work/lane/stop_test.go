package lane_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
)

// proxy puts the next lane behind a handler, which may pass a request on to the board.
func (b *rig) proxy(handle func(w http.ResponseWriter, r *http.Request, board http.Handler)) {
	b.t.Helper()
	target, err := url.Parse(b.server.URL)
	b.check(err)
	board := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, board) }))
	b.t.Cleanup(proxy.Close)
	b.url = proxy.URL
}

// operation reads a request's body, and leaves it to be read again.
func operation(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	return string(body)
}

func TestASilentWorkerKeepsItsRunForThreeLeases(t *testing.T) {
	b := newRig(t)
	card := b.create("Think")
	b.once("sleep 30", "--lease", "10s", "--done-on-exit")
	b.wantRuns(card, done)
}

func TestTakingACardAwayStopsItsWorkerAndChildrenGentlyFirst(t *testing.T) {
	b := newRig(t)
	moves := [][]string{{"done"}, {"blocked", "Not now"}, {"archived", "--force"}}
	b.lane(`trap 'echo asked to stop; exit 1' TERM`+family, "--concurrency", "3", "--lease", "8s", "--linger", "1h")
	families := map[string][]int{}
	for _, move := range moves {
		card := b.create(move[0])
		families[card] = b.family(card)
		b.board(append([]string{"move", card}, move...)...)
	}
	for card, pids := range families {
		b.untilGone(pids)
		run := b.wantRuns(card, cancelled)
		b.until("the log has the worker's last words", func() bool { return strings.Contains(b.log(run).Text, "asked to stop") })
	}
}

func TestAWorkerThatIsCutOffStopsBeforeItsLeaseEnds(t *testing.T) {
	b := newRig(t)
	var cut atomic.Bool
	b.proxy(func(w http.ResponseWriter, r *http.Request, board http.Handler) {
		if operation(r); cut.Load() {
			<-r.Context().Done() // Silence, which is harder to notice than a refusal.
			return
		}
		board.ServeHTTP(w, r)
	})
	card := b.create("Work")
	lane := b.lane(family, "--lease", "20s")
	pids := b.family(card)
	cut.Store(true)
	b.untilGone(pids)
	b.wantText("the lane's output", lane.said(), "the lease is ending")
	b.until("the run is lost", func() bool { return client.Value(b.runs(card)[0].Outcome) == lost })

	// The lane stamps its lines by the clock that this database has too.
	before, _, _ := strings.Cut(lane.said(), " "+card+" run "+b.runs(card)[0].Id+": Stopping")
	stopped, err := time.ParseInLocation(time.DateTime, before[len(before)-len(time.DateTime):], time.Local)
	b.check(err)
	if end := *b.runs(card)[0].LeaseUntil; stopped.After(end) {
		t.Errorf("the worker was stopped at %s, and its lease ended at %s", stopped, end)
	}
}

func TestAResultAndItsLogSurviveAnOutage(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	lane := b.lane("echo before; echo $$ > pids.$BOARD_CARD; "+untilGo+"echo during", "--done-on-exit", "--concurrency", "2")
	pids := b.family(card)
	b.server.Stop()
	b.write("go", "")
	b.untilGone(pids)
	lane.untilSays("Retrying")
	b.server.Restart()

	lane.untilSays("done. during")
	if log := b.log(b.wantRuns(card, done)); log.Text != "before\nduring\n" {
		t.Errorf("the log is %q", log.Text)
	}
	b.untilStatus(b.create("More work"), client.CardStatusDone)
}

func TestLostAnswersRepeatNothing(t *testing.T) {
	b := newRig(t)
	var last atomic.Value
	b.proxy(func(w http.ResponseWriter, r *http.Request, board http.Handler) {
		if body := operation(r); last.Swap(body) == body {
			board.ServeHTTP(w, r)
			return
		}
		board.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	})
	card, other := b.create("Work"), b.create("Not this one")
	b.env = []string{"BOARD_RETRY=1m"}
	b.once("echo once", "--done-on-exit")
	if log := b.log(b.wantRuns(card, done)); log.Text != "once\n" || len(b.runs(other)) > 0 {
		t.Errorf("the log is %q, and the other card has %d runs", log.Text, len(b.runs(other)))
	}
}

func TestCtrlCStopsTheWorkersAndReleasesTheirCards(t *testing.T) {
	b := newRig(t)
	cards := []string{b.create("One"), b.create("Two")}
	lane := b.lane(family, "--concurrency", "3")
	pids := append(b.family(cards[0]), b.family(cards[1])...)
	b.check(lane.Process.Signal(os.Interrupt))
	lane.wantExit(0)
	b.untilGone(pids)
	for _, id := range cards {
		b.wantRuns(id, released)
		if card := b.card(id); card.Status != client.CardStatusReady || card.Failures != 0 {
			t.Errorf("the card is %s with %d failures", card.Status, card.Failures)
		}
	}
}

func TestCtrlCReleasesAClaimWhoseAnswerWasOnItsWay(t *testing.T) {
	b := newRig(t)
	var first atomic.Bool
	b.proxy(func(w http.ResponseWriter, r *http.Request, board http.Handler) {
		if first.Swap(true) {
			board.ServeHTTP(w, r)
			return
		}
		board.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	})
	card := b.create("Work")
	lane := b.lane("echo started > started")
	b.untilStatus(card, client.CardStatusRunning)
	b.check(lane.Process.Signal(os.Interrupt))
	lane.wantExit(0)
	if b.wantRuns(card, released); b.read("started") != "" {
		t.Error("the worker was started")
	}
}

func TestNothingOutlivesAKilledLane(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	script := family
	if runtime.GOOS == "linux" {
		script = `timeout 300 sh -c "$(cat <<'END'` + family + "\nEND\n)\"; exit" // timeout starts a group of its own.
	}
	lane := b.lane(script)
	pids := b.family(card)
	if living(pids) != 3 {
		t.Fatalf("%d of %v are running", living(pids), pids)
	}
	b.check(lane.Process.Kill())
	b.untilGone(pids)
}

func TestARevokedTokenStopsTheLaneAndItsWorker(t *testing.T) {
	b := newRig(t)
	made, err := client.TokenCreate(t.Context(), b.owner, client.TokenCreateInput{Member: "ada"})
	b.check(err)
	b.token = *made.TokenCreate.Secret
	card := b.create("Work")
	lane := b.lane(family, "--lease", "8s", "--linger", "1h")
	pids := b.family(card)
	b.board("token", "revoke", made.TokenCreate.Token.Id)
	lane.wantExit(4)
	b.wantRuns(card, cancelled)
	b.untilGone(pids)
}
