package lane_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the order in which landers are killed")
	rounds = flag.Int("rounds", 1, "how many times they are killed at each step")
)

// killer stands between the lanes and the board. It kills whichever lane next reaches one of the steps that it has left,
// before the board has heard of the step or after.
type killer struct {
	board http.Handler
	mu    sync.Mutex
	left  []string
}

func (k *killer) due(step string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	at := slices.Index(k.left, step)
	if at >= 0 {
		k.left = slices.Delete(k.left, at, at+1)
	}
	return at >= 0
}

func (k *killer) guard(kill func()) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var request struct {
			OperationName string
			Variables     struct{ Input struct{ Step string } }
		}
		_ = json.Unmarshal(body, &request)
		step := request.Variables.Input.Step
		if step == "" && request.OperationName != "LandingClaim" {
			k.board.ServeHTTP(w, r)
			return
		} else if k.due("before " + step) {
			kill()
			return
		}
		answer := httptest.NewRecorder()
		if k.board.ServeHTTP(answer, r); strings.Contains(answer.Body.String(), `"fence"`) {
			step = "CLAIM"
		}
		if k.due("after " + step) {
			kill()
			return
		}
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

// machine is a `board up` with its own clone and state. It returns what starts it, if it is not running.
func (b *repoRig) machine(agent string, k *killer) (keepUp func()) {
	m := *b.rig
	m.work, m.env = filepath.Join(b.dir, agent), []string{"XDG_STATE_HOME=" + filepath.Join(b.dir, agent+"-state")}
	b.in(b.dir, "clone", "-q", b.home, m.work)
	file := strings.NewReplacer("  eve: *script\n", "", "ada:", agent+":", "lease: 20s", "lease: 6s").Replace(b.read("my shop/board.yaml"))
	b.write(agent+"/board.yaml", file)
	var mu sync.Mutex
	var up *process
	proxy := httptest.NewServer(k.guard(func() {
		mu.Lock()
		defer mu.Unlock()
		_ = up.Process.Kill()
		<-up.exited
	}))
	b.t.Cleanup(proxy.Close)
	m.url = proxy.URL
	return func() {
		mu.Lock()
		defer mu.Unlock()
		if up != nil {
			select {
			case <-up.exited:
			default:
				return
			}
		}
		up = m.launch("up")
	}
}

func TestThirtyCardsLandOnceThroughKilledLandersAndOutsidePushes(t *testing.T) {
	b := newRepoRig(t, "remote: origin")
	b.member("eve")
	b.in(b.home, "config", "core.logAllRefUpdates", "always")
	b.board("board", "edit", "main", "--failure-limit", "1000")
	b.board("repo", "set", "shop", "--checked")
	address, err := url.Parse(b.server.URL)
	b.check(err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // Its caller was killed.
	k := &killer{board: proxy}
	steps := []string{"after CLAIM", "before PUSHING", "after PUSHING", "before LANDED", "after LANDED", "before RETURNED", "after RETURNED", "before END"}
	k.left = slices.Repeat(steps, *rounds)

	const pair = `me=%s other=%s; touch ~/notes/$me; await $other; if [ -e $other ]; then rm -f $me; else touch $me; fi; touch $BOARD_CARD`
	scripts := slices.Concat(
		slices.Repeat([]string{`sed -i '/^[<=>]/d' cart.txt; [ -e $BOARD_CARD ] || echo $BOARD_CARD >> cart.txt; touch $BOARD_CARD`}, 6),
		slices.Repeat([]string{`touch $BOARD_CARD`}, 20), slices.Repeat([]string{`touch $BOARD_CARD broken`}, 2))
	chance := rand.New(rand.NewPCG(*seed, 0))
	chance.Shuffle(len(scripts), reflect.Swapper(scripts))
	var good, bad []string
	for i, script := range append([]string{fmt.Sprintf(pair, "left", "right"), fmt.Sprintf(pair, "right", "left")}, scripts...) {
		flags := []string{"--repo", "shop", "--to", []string{"ada", "eve"}[i%2]}
		if strings.HasSuffix(script, "broken") {
			bad = append(bad, b.give("Break", script, append(flags, "--failure-limit", "2")...))
		} else {
			good = append(good, b.give("Add", script, flags...))
		}
	}

	machines, outside := []func(){b.machine("ada", k), b.machine("eve", k)}, 0
	for _, card := range good {
		for deadline := time.Now().Add(time.Duration(1+*rounds) * patience); b.card(card).Status != client.CardStatusDone; time.Sleep(300 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("it has not landed:\n%s", b.board("show", card))
			}
			for _, keepUp := range machines {
				keepUp()
			}
			// On a slow machine these pushes may beat every turn of the lander, so they stop well before the deadline.
			if chance.IntN(20) == 0 && time.Until(deadline) > patience {
				b.in(b.work, "pull", "-q", "--rebase", "origin", "main")
				outside++
				b.in(b.work, "commit", "-q", "--allow-empty", "-m", "From outside")
				_, _ = b.tryIn(b.work, "push", "-q", "origin", "main") // If a lander was first, it goes with the next.
			}
		}
	}
	b.in(b.work, "pull", "-q", "--rebase", "origin", "main")
	b.in(b.work, "push", "-q", "origin", "main")

	log := b.in(b.home, "log", "--format=%s", "main")
	for _, card := range good {
		if times := strings.Count(log, "Land "+card); times != 1 {
			t.Errorf("%s landed %d times", card, times)
		}
	}
	if strings.Count(log, "Land ") != len(good) || strings.Count(log, "From outside") != outside || b.exists("my shop/"+bad[0]) || b.exists("my shop/"+bad[1]) {
		t.Errorf("after %d pushes from outside, the base has:\n%s", outside, log)
	}
	checks := strings.Count(b.read("notes/checked"), "\n")
	moves := b.wantEveryBaseSound()
	for _, step := range steps {
		if left := len(slices.DeleteFunc(slices.Clone(k.left), func(s string) bool { return s != step })); left == *rounds {
			t.Errorf("no lander was killed %s", step)
		}
	}
	t.Logf("seed %d: %d kills, %d pushes from outside, %d runs of the checks, %d moves of the base",
		*seed, len(steps)**rounds-len(k.left), outside, checks, moves)
}

// wantEveryBaseSound checks that each commit that the base has pointed to passes, and descends from the one before.
func (b *repoRig) wantEveryBaseSound() (moves int) {
	b.t.Helper()
	bases := strings.Fields(b.in(b.home, "log", "--walk-reflogs", "--format=%H", "main"))
	for i, commit := range bases {
		b.in(b.work, "checkout", "-q", commit)
		if out, err := b.command("sh", "", "", "check.sh").CombinedOutput(); err != nil {
			b.t.Errorf("the base was at %s, which fails: %s", commit, out)
		}
		if i > 0 {
			b.in(b.home, "merge-base", "--is-ancestor", commit, bases[i-1])
		}
	}
	return len(bases)
}
