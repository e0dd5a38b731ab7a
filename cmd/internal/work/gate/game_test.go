package gate_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/storetest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first game's seed")
	games     = flag.Uint64("games", 6, "how many games to play")
	moves     = flag.Int("moves", 25, "how many moves each game has")
)

func TestTheGateKeepsItsPromisesInRandomGames(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays random games, with crashes")
	}
	for i := range *games {
		t.Run(fmt.Sprint("seed ", *firstSeed+i), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, *firstSeed+i)
			if g.play(*moves); g.broken != "" {
				t.Fatal(g.broken)
			}
			t.Logf("%d of %d cards landed, %d were stacked and %d dropped, through %d crashes", len(g.landings), len(g.cards), len(g.stacked), len(g.givenUp), g.crashes)
		})
	}
}

// Each of these breaks one rule, by changing what git is asked or answers.
func TestTheGameNoticesABrokenRule(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays random games, with crashes")
	}
	for promise, sabotage := range map[string]string{
		"was not the diff that was approved": `case "$*" in *--patch*) "$@" | grep -v '^+by'; exit;; esac`,
		"never passed against that base":     `case "$*" in *for-each-ref*refs/tags/*) "$@"; echo "$(git rev-parse refs/board/base~) refs/tags/main"; exit;; esac`,
		"is gone from its branch": `case "$*" in *push*[0-9a-f]:refs/heads/board/*) for last; do :; done; "$@"
			git push -qf "$BASE" "$(git commit-tree -m Forced -p refs/board/base "${last%:*}^{tree}"):${last#*:}"; exit 0;; esac`,
		"under another card's approval": `case "$*" in *--numstat*) for last; do :; done
			exec git diff-tree -r --raw --numstat -z "$(git merge-base refs/board/base "$last")" "$last";; esac`,
	} {
		t.Run(promise, func(t *testing.T) {
			t.Parallel()
			seed := uint64(1)
			if strings.Contains(promise, "another card") {
				seed = firstStackingSeed
			}
			g := newGame(t, seed)
			g.wrapper = []string{"env", "BASE=" + g.base, "sh", "-c", sabotage + `; exec "$@"`, "sh"}
			g.restart()
			g.play(40)
			g.wantText("what the game noticed", g.broken, promise)
		})
	}
}

// game plays random workers, people, flaky checks and crashes against the gate, beside the model in model_test.go.
type game struct {
	*rig
	model
	chance         *rand.Rand
	names, crashes int
	// stacks says that cards depend on each other, and leisurely that people are slow to review, so that stacks grow.
	stacks, leisurely bool
}

// firstStackingSeed is the first of each eight seeds whose game has stacks.
const firstStackingSeed = 4

func newGame(t *testing.T, seed uint64) *game {
	t.Helper()
	stacks := seed%8 >= firstStackingSeed
	r := startRig(t, options{stack: stacks, remote: seed%2 == 0, land: []client.Land{client.LandMerge, client.LandSquash}[seed/2%2]})
	r.at(r.home, "git clone -q "+r.base+" other; touch checked")
	return &game{rig: r, model: newModel(r), chance: rand.New(rand.NewPCG(seed, 0)), stacks: stacks, leisurely: stacks}
}

func (g *game) play(moves int) {
	all := []func(){g.work, g.work, g.work, g.work, g.changeBase, g.changeBranch}
	if g.stacks {
		all = append(all, g.work, g.work, g.work, g.drop, g.drop)
	}
	for range moves {
		for i, step := range []func(){pick(g, all), g.review, g.landSome} {
			if i == 0 || g.chance.IntN(2) == 0 {
				if step(); !g.holds() {
					return
				}
			}
		}
	}
	// Only the gate and the agent go on. What they cannot finish must be in the inbox.
	if g.settle(func() {}) {
		g.judgeInbox()
	}
	for round := 0; g.settle(func() { g.decideDropped(); g.review() }) && g.stacks && round < 5; round++ {
		g.leisurely = false // Most of a stack lands only now.
	}
	g.sweeper.Sweep(g.t.Context())
	g.holds()
}

// settle goes on until no card is ready, and reports whether the model still holds.
func (g *game) settle(person func()) bool {
	for range 10 {
		person()
		g.tend()
		g.tend()
		ready := g.inStatus(client.CardStatusReady)
		if !g.holds() || len(ready) == 0 {
			break
		}
		for _, card := range ready {
			if g.card(card).Status == client.CardStatusReady { // The run before may have sent back a change below it.
				g.runCard(g.t.Context(), card, mendAll)
			}
		}
	}
	return g.holds()
}

func pick[T any](g *game, items []T) T { return items[g.chance.IntN(len(items))] }

func (g *game) inStatus(status client.CardStatus) []string {
	return slices.DeleteFunc(slices.Clone(g.cards), func(card string) bool { return g.card(card).Status != status })
}

func (g *game) newName() string {
	g.names++
	return fmt.Sprintf(pick(g, []string{"file%d", "file%d", "a dir/%d", "-é%d*"}), g.names)
}

// fuse is a context that ends when it has been asked for its deadline some number of times, as it is for each git command.
type fuse struct {
	context.Context //nolint:containedctx // It is one.
	left            atomic.Int32
	crash           func()
}

func (f *fuse) Deadline() (time.Time, bool) {
	if f.left.Add(-1) == 0 {
		f.crash()
	}
	return f.Context.Deadline()
}

// perhapsCrashing does a step, and now and then ends the process at a random point of it.
func (g *game) perhapsCrashing(commands int, step func(life context.Context)) {
	life := &fuse{}
	life.Context, life.crash = context.WithCancel(g.t.Context())
	defer life.crash()
	if g.chance.IntN(4) == 0 {
		life.left.Store(1 + g.chance.Int32N(int32(commands)))
	}
	if step(life); life.Err() != nil {
		g.crashes++
		// A lease that it left runs out.
		storetest.Exec(g.t, g.database, "UPDATE board_private.landings SET lease_until = now() WHERE fence IS NOT NULL")
		g.restart()
	}
}

// rebase drops merge commits, and with them any file that the worker added as it resolved a conflict. That is its own doing.
const rebase = "save Work; git rebase -q main"

// habits are what a worker may do with git after it has written a file. Only a rebase throws work away, and any may fail.
var habits = []string{
	":", ":", "save Work", "save Work", "save Work; git commit -q --amend -m Amended", "save Work; git checkout -q main",
	"git checkout -qb side$$; save Side", "git checkout -qb side$$; save Side; git checkout -q -", "git checkout -q --detach; save Detached",
	"git stash -qu", "git stash -qu; git stash pop -q", rebase, "save Work; git reset -q --soft main",
	"git init -q 'a dir'", "git update-index --assume-unchanged cart", "echo junk > .git/index", "touch .git/index.lock", "git gc -q",
	"touch broken", "touch ~/flaky",
}

// mendAll is a worker that does what it has been told. It resolves a conflict by keeping both sides.
const mendAll = `resolve() { sed -i '/^[<=>]\{7\}/d' cart; git add -A; git commit -qm Resolved || :; }
git rebase --abort || :; resolve
for branch in $(git for-each-ref --format='%(refname:short)' refs/heads); do git merge -q --no-edit $branch || resolve; done
while git rev-parse -q --verify refs/stash; do git stash apply -q || :; resolve; git stash drop -q; done
rm -f broken`

func (g *game) work() {
	ready := g.inStatus(client.CardStatusReady)
	if len(ready) == 0 || g.chance.IntN(4) == 0 {
		g.cards = append(g.cards, g.create("Card", g.pickDependencies()...))
		if ready = g.cards[len(g.cards)-1:]; g.card(ready[0]).Status != client.CardStatusReady {
			return
		}
	}
	card, script := pick(g, ready), pick(g, habits)
	if g.chance.IntN(2) == 0 { // These lines are far enough apart to merge, unless two cards take the same.
		script = fmt.Sprintf("sed -i '%ds/$/ by %s/' cart; %s", 1+g.chance.IntN(4)*10, card, script)
	}
	if len(g.written[card]) > 0 && g.chance.IntN(3) > 0 {
		script = mendAll + "\n" + script
	}
	g.perhapsCrashing(150, func(life context.Context) { g.runCard(life, card, script) })
}

// pickDependencies makes chains and diamonds of the cards that are in review.
func (g *game) pickDependencies() (cards []string) {
	if !g.stacks {
		return nil
	}
	if open := g.inStatus(client.CardStatusReview); len(open) > 0 {
		cards = []string{open[len(open)-1], pick(g, open)}[:pick(g, []int{0, 1, 1, 1, 2, 2})]
	}
	return slices.Compact(cards)
}

// drop is a person who gives up a card that another is built on, or who decides about those above one.
func (g *game) drop() {
	open := g.inStatus(client.CardStatusReview)
	stacked := slices.DeleteFunc(open, func(card string) bool { return len(g.change(card).StandsOn) == 0 })
	if g.decideDropped() || len(stacked) == 0 {
		return
	}
	upper := pick(g, stacked)
	lower := pick(g, g.change(upper).StandsOn).CardId
	if g.givenUp[lower] || g.card(lower).Status == client.CardStatusDone || g.change(lower).State == client.ChangeStateLanding || g.change(upper).State == client.ChangeStateLanding {
		return
	}
	if status := pick(g, []client.CardStatus{client.CardStatusArchived, client.CardStatusDone, ""}); status != "" {
		g.force(lower, status)
		g.givenUp[lower] = true
		g.t.Log(lower, "is forced to", status)
	} else {
		g.unlink(upper, lower)
		g.t.Log(upper, "is unlinked from", lower)
	}
}

// decideDropped reports whether there was anything to decide.
func (g *game) decideDropped() bool {
	items := g.dropped()
	if len(items) > 0 {
		g.goOnWithout(items[0])
		g.t.Log(items[0].Card.Id, "goes on without a dropped card")
	}
	return len(items) > 0
}

func (g *game) runCard(life context.Context, card, script string) {
	g.runUntil(life, card, func(dir string) {
		name := g.newName()
		g.at(dir, fmt.Sprintf("mkdir -p 'a dir'; echo by %s > './%s'", card, name))
		g.written[card] = append(g.written[card], name)
		isAbsent := func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err != nil
		}
		present := slices.DeleteFunc(slices.Clone(g.written[card]), isAbsent)
		_, err := g.try(dir, script, "GIT_CONFIG_GLOBAL=/dev/null")
		if err == nil && strings.HasSuffix(script, rebase) {
			g.written[card] = slices.DeleteFunc(g.written[card], func(name string) bool { return slices.Contains(present, name) && isAbsent(name) })
		}
		g.t.Logf("%s writes %s, and runs (well: %v) %s", card, name, err == nil, strings.Replace(script, mendAll, "mendAll", 1))
	})
}

func (g *game) review() {
	for _, card := range g.cards {
		switch change := g.change(card); {
		case g.chance.IntN(5) == 0, g.leisurely && g.chance.IntN(2) == 0:
		case change.State == client.ChangeStateReview && g.chance.IntN(4) > 0:
			g.approved[card] = change.Patch
			g.decide(card, client.InboxActionApprove)
			g.t.Log(card, "is approved")
		case change.State == client.ChangeStateReview:
			g.decide(card, client.InboxActionRedo)
		}
	}
}

func (g *game) landSome() {
	if g.chance.IntN(2) == 0 {
		g.perhapsCrashing(40, g.follow)
	}
	g.perhapsCrashing(50, func(life context.Context) { _, _ = g.lander.Once(life) })
}

// changeBase is the person at work on the base. They take back only commits of their own.
func (g *game) changeBase() {
	script := pick(g, []string{
		fmt.Sprintf("touch person%d; save Mine", g.chance.Int()), fmt.Sprintf("touch person%d; save Mine", g.chance.Int()),
		"sed -i '11s/$/ by hand/' cart; save Mine", `[ "$(git log -1 --format=%s)" != Mine ] || git reset -q --hard HEAD~`,
		"touch broken; save Mine", "echo unfinished >> cart",
	})
	script = "if [ -e broken ]; then rm broken; save Mine; else " + script + "; fi"
	g.t.Log("the person runs", script)
	if g.spec.Remote == "" {
		_, _ = g.try(g.spec.Path, "git checkout -q cart; "+script) // There may be nothing to commit.
	} else {
		_, _ = g.try(g.spec.Path, "git fetch -q origin; git reset -q --hard origin/main; "+script+"; git push -qf origin main")
	}
}

// changeBranch is a person who commits to a card's branch.
func (g *game) changeBranch() {
	if len(g.cards) == 0 {
		return
	}
	card, name := pick(g, g.cards), g.newName()
	if g.card(card).Status == client.CardStatusDone || g.change(card).State == client.ChangeStateLanding {
		return
	}
	script := fmt.Sprintf("git fetch -q origin board/%s; git checkout -q FETCH_HEAD; mkdir -p 'a dir'; echo by hand > './%s'; save Theirs; git push -q origin HEAD:board/%[1]s", card, name)
	if _, err := g.try(g.home+"/other", script); err == nil { // The card may have no branch yet.
		g.byHand[card] = append(g.byHand[card], name)
		g.t.Log("a person commits", name, "to", card)
	}
}
