package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/store/storetest"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the order of the faults, and whom they hit")
	faults = flag.Int("faults", 0, "how many faults strike; 0 is one of each kind")
)

type fault struct {
	name   string
	weight int // how many of a hundred faults; the slow kinds have few
	strike func()
}

// schedule deals from shuffled decks, so that a hundred faults include every kind.
func schedule(kinds []fault, length int, chance *rand.Rand) (dealt []fault) {
	var deck []fault
	for _, f := range kinds {
		deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
	}
	if length == 0 {
		deck, length = kinds, len(kinds)
	}
	for len(dealt) < length {
		for _, i := range chance.Perm(len(deck)) {
			dealt = append(dealt, deck[i])
		}
	}
	return dealt[:length]
}

// holdTransaction writes from SQL, and commits only after later writes have been committed and seen.
func (l *load) holdTransaction(databaseURL string) {
	conn := storetest.Connect(l.t, databaseURL)
	defer conn.Close(l.t.Context())
	tx := must(conn.Begin(l.t.Context()))(l.t)
	must(tx.Exec(l.t.Context(), `SELECT set_config('role', 'board_agent', true), set_config('org.token', $1, true)`, l.owner))(l.t)
	var card string
	if err := tx.QueryRow(l.t.Context(), `SELECT id FROM board_card_create(title => 'held', assignee => 'bot')`).Scan(&card); err != nil {
		l.t.Fatal(err)
	}
	l.progress(30)
	l.awaitEvents()
	if err := tx.Commit(l.t.Context()); err != nil {
		l.t.Fatal(err)
	}
	l.acknowledge("card", card, "held")
}

// awaitEvents waits until every subscriber but the spared ones has seen something new.
func (l *load) awaitEvents(spared ...*subscriber) {
	for _, s := range l.subscribers {
		if before := s.cursor(); !slices.Contains(spared, s) {
			eventually(l.t, "events keep coming", func() bool { return s.cursor() != before })
		}
	}
}

func TestFaultsLoseNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it puts servers under load and faults")
	}
	private, c := startPrivate(t), startCluster(t)
	replicas, owner := startReplicas(t, boardURL(c.requests.address), boardURL(c.listen.address))
	l := startLoad(t, replicas, owner)
	chance := rand.New(rand.NewPCG(*seed, 0))

	kinds := []fault{
		{"kill a server", 10, func() {
			r := replicas[chance.IntN(len(replicas))]
			r.kill()
			l.progress(20)
			r.await()
		}},
		{"kill the database", 3, c.crash},
		{"promote the standby", 1, c.failOver},
		{"cut the LISTEN connections", 32, func() { c.listen.point(c.primary.address) }},
		{"freeze the LISTEN connections", 26, c.listen.freeze},
		{"stall a subscriber", 10, func() {
			s := l.subscribers[chance.IntN(len(l.subscribers))]
			s.reading.Lock()
			defer s.reading.Unlock()
			l.progress(50)
			l.awaitEvents(s)
		}},
		{"hold a transaction open", 12, func() { l.holdTransaction(boardURL(c.primary.address)) }},
		{"be away for a back-dated day", 2, func() { c.backDatedOutage(l, chance.IntN(2) == 0) }},
		{"restore a backup", 1, func() { private.insteadOf(l, private.restore) }},
	}
	if hasSmallDisks {
		kinds = append(kinds, fault{"fill the disk", 2, func() { private.insteadOf(l, func() { private.fillDisk(chance.IntN(2) == 0) }) }})
	}
	if *faults > 0 { // A slow machine could miss so short a lease with no fault at all.
		kinds = append(kinds, fault{"be away for longer than a lease", 1, func() { c.realOutage(l, chance.IntN(2) == 0) }})
	}

	t.Logf("seed %d", *seed)
	struck, spent := map[string]int{}, map[string]time.Duration{}
	for i, f := range schedule(kinds, *faults, chance) {
		l.progress(5 + chance.Int64N(20))
		l.awaitEvents()
		t.Log(i+1, f.name)
		began := time.Now()
		f.strike()
		struck[f.name]++
		spent[f.name] += time.Since(began)
	}
	l.progress(max(50, 500-l.finishes.Load()))
	l.mustPass(boardURL(c.primary.address))
	private.resume()
	private.mustPass(private.databaseURL)
	for _, f := range kinds {
		t.Logf("%s: %d times, in %s", f.name, struck[f.name], spent[f.name].Round(time.Second))
	}
}

func TestTheCheckerNoticesABrokenRule(t *testing.T) {
	if testing.Short() {
		t.Skip("it puts servers under load and faults")
	}
	// Each edits the text of one rule.
	for _, broken := range []struct{ name, function, old, edited, finding string }{
		{"claims take no lock", "lock_queue_heads", "FOR NO KEY UPDATE SKIP LOCKED", "", ranTwice},
		{"comments are not kept", "add_comment", "RETURN added;", "DELETE FROM card_comments WHERE id = added.id; RETURN added;", lostWrite},
		{"an event's id is its cursor", "publish", "head + fresh.place", "e.id", wrongEvents},
	} {
		t.Run(broken.name, func(t *testing.T) {
			database := storetest.Database(t)
			storetest.Exec(t, database, `DROP INDEX card_runs_one_open`)
			storetest.Exec(t, database, fmt.Sprintf(`DO $$
				DECLARE rule text := pg_get_functiondef('board_private.%s'::regproc);
				BEGIN
					ASSERT strpos(rule, '%[2]s') > 0, 'the rule lacks the text to edit';
					EXECUTE replace(rule, '%[2]s', '%[3]s');
				END $$`, broken.function, broken.old, broken.edited))
			replicas, owner := startReplicas(t, database, "")
			l := startLoad(t, replicas, owner)
			l.holdTransaction(database)
			if broken.finding == ranTwice {
				conn := storetest.Connect(t, database)
				eventually(t, "two claims meet", func() bool {
					return must(conn.Exec(t.Context(), `SELECT FROM card_runs GROUP BY card_id HAVING count(*) > 1`))(t).RowsAffected() > 0
				})
			}
			if findings := l.check(database); !slices.ContainsFunc(findings, func(f string) bool { return strings.HasPrefix(f, broken.finding) }) {
				t.Errorf("the checker did not find that %s; it found: %v", broken.finding, findings)
			}
		})
	}
}

func TestOpenRunsOutliveAnUpgradeThatIsKilledHalfWay(t *testing.T) {
	if testing.Short() {
		t.Skip("it puts servers under load and faults")
	}
	database := storetest.Database(t)
	replicas, owner := startReplicas(t, database, "")
	l := newLoad(t, replicas, owner)
	var open []*claim
	for client := range 5 {
		l.create(client)
		open = append(open, l.claim(client))
	}
	for _, r := range replicas {
		r.kill()
	}

	// With another hash on record, the next start applies the rules again. A lock stops it part of the way through.
	storetest.Exec(t, database, `UPDATE board_private.schema_state SET hash = 'older'`)
	blocker := storetest.Connect(t, database)
	must(blocker.Exec(t.Context(), `BEGIN; LOCK org_wakeups IN ACCESS SHARE MODE`))(t)
	replicas[0].spawn()
	eventually(t, "the upgrade is under way", func() bool {
		return must(blocker.Exec(t.Context(), `SELECT FROM pg_locks WHERE relation = 'org_wakeups'::regclass AND NOT granted`))(t).RowsAffected() > 0
	})
	replicas[0].kill()
	must(blocker.Exec(t.Context(), `ROLLBACK`))(t)

	replicas[0].await()
	for client, won := range open {
		l.finish(client, won)
	}
	l.mustPass(database)
}

func TestWorksThroughPgBouncerInTransactionMode(t *testing.T) {
	if testing.Short() {
		t.Skip("it puts servers under load and faults")
	}
	database, postgres := storetest.Empty(t), findInstallation(t)
	direct := storetest.Connect(t, database).Config()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian has it, outside an ordinary user's PATH
	}
	dir, address := postgres.folder(t), freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	settings := filepath.Join(dir, "pgbouncer.ini")
	if err := os.WriteFile(settings, fmt.Appendf(nil, "[databases]\nboard = host=%s port=%d dbname=%s user=%s password=%s\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 5\n",
		direct.Host, direct.Port, direct.Database, direct.User, direct.Password, port), 0o644); err != nil {
		t.Fatal(err)
	}
	spawn(t, postgres.account, nil, program, settings)

	replicas, owner := startReplicas(t, boardURL(address), database)
	l := startLoad(t, replicas, owner)
	l.progress(50)
	l.mustPass(database)
}
