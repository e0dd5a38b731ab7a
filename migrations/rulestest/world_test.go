// Package rulestest tests the SQL rules as a client meets them: through an
// unprivileged login that sets org.token. Only to age a row, or to see what was
// stored, does a test act as the database's owner.
package rulestest

import (
	"flag"
	"sync"
	"testing"

	"agentboard/store/storetest"
)

func TestMain(m *testing.M) {
	// Defaults: the same flags on the command line play other and longer games.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	storetest.Main(m)
}

// world is a database with the boards main (everyone's) and red (that team's).
type world struct {
	t          *testing.T
	url, login string
	db         actor // the database's owner, for whom no rule holds

	owner    actor
	ann      actor // a person in red
	sam      actor // a coding session in red
	lead     actor // the bot that leads red
	ada, bob actor // bots in red
	eve      actor // a bot in blue
	hub      actor // dispatch, in no team
}

// newWorld also makes the test parallel, and checks the invariants when it ends.
func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, url: storetest.Database(t)}
	w.login = storetest.Login(t, w.url, "board_agent")
	w.db = actor{t: t, conn: storetest.Connect(t, w.url)}
	w.owner = actor{t, storetest.Connect(t, w.login), "owner", w.db.value("board_private.bootstrap('owner')")}
	w.owner.do("board_team_create('red', 'Red') r, board_team_create('blue', 'Blue') b")
	w.owner.do("board_board_create('red', 'Red', 'red')")
	w.ann = w.member("ann", "'human', team => 'red'")
	w.sam = w.member("sam", "'session', team => 'red'")
	w.lead = w.member("lead", "'codex', 'lead', 'red'")
	w.ada = w.member("ada", "'codex', team => 'red'")
	w.bob = w.member("bob", "'codex', team => 'red'")
	w.eve = w.member("eve", "'codex', team => 'blue'")
	w.hub = w.member("hub", "'codex', 'dispatch'")
	t.Cleanup(func() { checkInvariants(w.db) })
	return w
}

// member adds one to the roster, given the arguments that follow its name.
func (w *world) member(name, arguments string) actor {
	w.t.Helper()
	w.owner.do("board_member_create($1, "+arguments+")", name)
	a := w.owner.with(w.owner.do("board_token_create($1)", name)["secret"])
	a.name = name
	return a
}

// apart gives an actor a connection of its own.
func (w *world) apart(a actor) actor {
	a.conn = storetest.Connect(w.t, w.login)
	return a
}

// crowd gives an actor n connections.
func (w *world) crowd(a actor, n int) []actor {
	actors := make([]actor, n)
	for i := range actors {
		actors[i] = w.apart(a)
	}
	return actors
}

// answer is what one caller in a race got.
type answer struct {
	rows []row
	code string
}

// race has every actor make its call at the same moment. With one call, all make that.
func race(actors []actor, calls ...string) []answer {
	answers := make([]answer, len(actors))
	start := make(chan struct{})
	var group sync.WaitGroup
	for i, a := range actors {
		group.Go(func() {
			<-start
			rows, err := a.try(calls[i%len(calls)])
			answers[i] = answer{rows, codeOf(err)}
		})
	}
	close(start)
	group.Wait()
	return answers
}

// tally counts a race's answers: "won" for rows, "nothing" for none, else the SQLSTATE.
func tally(answers []answer) map[string]int {
	counts := map[string]int{}
	for _, a := range answers {
		switch {
		case a.code != "":
			counts[a.code]++
		case len(a.rows) == 0:
			counts["nothing"]++
		default:
			counts["won"]++
		}
	}
	return counts
}
