package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

// running is a run that an agent has claimed.
type running struct {
	client
	card, run string
}

func (c client) startRun(agent string) running {
	c.t.Helper()
	token, _ := c.addMember(agent, "codex")
	return c.bearer(token).claimNew(agent)
}

func (c client) claimNew(agent string) running {
	c.t.Helper()
	card := c.mutate("cardCreate", object{"title": "Work", "assignee": agent}, "card { id }").at("data.cardCreate.card.id")
	return running{c, card, c.mutate("cardClaim", object{"card": card}, "run { id }").at("data.cardClaim.run.id")}
}

func (r running) heartbeat() reply {
	r.t.Helper()
	return r.mutate("cardHeartbeat", object{"card": r.card, "run": r.run}, "stop")
}

func (r running) finish() reply {
	r.t.Helper()
	return r.mutate("cardFinish", object{"card": r.card, "run": r.run, "outcome": "DONE"}, "card { status }")
}

// inTransaction runs a statement in a transaction that stays open until the test ends.
func inTransaction(t *testing.T, databaseURL, token, statement string, args ...any) (end func()) {
	t.Helper()
	tx, err := storetest.Connect(t, databaseURL).Begin(t.Context())
	if err == nil {
		_, err = tx.Exec(t.Context(), `SELECT set_config('org.token', $1, true)`, token)
	}
	if err == nil {
		_, err = tx.Exec(t.Context(), statement, args...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func() { _ = tx.Rollback(t.Context()) }
}

const waitingForLocks = `pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`

func count(t *testing.T, s *servertest.Server, from string) (n int) {
	t.Helper()
	conn := storetest.Connect(t, storetest.Superuser(t, s.DatabaseURL))
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM "+from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func aliases(n int, field string) string {
	var query strings.Builder
	for i := range n {
		fmt.Fprintf(&query, "a%d: %s ", i, field)
	}
	return query.String()
}

func TestCostCountsTheWorkOfAField(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	for _, field := range []string{"stats { __typename }", "inboxCount", "me { name }"} {
		c.query("{" + aliases(3, field) + "}").ok()
		c.query("{"+aliases(3000, field)+"}").refused("TOO_LARGE", "cost limit")
	}
}

func TestAnAnswerIsLimitedByTheBytesThatItHas(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	storetest.Exec(t, s.DatabaseURL, `SELECT board_card_create(title => 'Long') FROM set_config('org.token', $1, true), generate_series(1, 250)`, s.OwnerToken)
	const page = "{ cards(first: %d) { nodes { %s } } }"
	c.query(fmt.Sprintf(page, 500, aliases(10, "body"))).ok()

	storetest.Exec(t, s.DatabaseURL, `UPDATE cards SET body = repeat('x', 200000)`)
	c.query(fmt.Sprintf(page, 10, "body")).ok()
	c.query(fmt.Sprintf(page, 500, "body")).refused("TOO_LARGE", "MiB", "smaller pages")
	c.query(fmt.Sprintf(page, 10, aliases(20, "body"))).refused("TOO_LARGE", "limit of 24 MiB")
	c.query(fmt.Sprintf(page, 10, "body")).ok()
}

func TestWritesToAHeldCardStallNobodyElse(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	held, other := c.startRun("ada"), c.startRun("bob")
	beside := held.claimNew("ada")
	release := inTransaction(t, s.DatabaseURL, "", `SELECT FROM cards WHERE id = $1 FOR UPDATE`, held.card)

	answers := make([]reply, 20)
	var writes sync.WaitGroup
	for i := range answers {
		writes.Go(func() {
			answers[i] = held.mutate("cardComment", object{"card": held.card, "body": "Hello"}, "__typename")
		})
	}
	eventually(t, "the writes to wait", func() bool { return count(t, s, waitingForLocks) > 0 })
	c.createCard("Another")
	other.heartbeat().ok()
	other.finish().ok()
	beside.heartbeat().ok()
	if n := count(t, s, waitingForLocks); n > 4 {
		t.Errorf("one member's writes hold %d connections", n)
	}
	writes.Wait()
	for _, answer := range answers {
		if answer.at("errors.extensions.code") == "RATE_LIMITED" {
			mentions(t, answer.refused("RATE_LIMITED", "4 database connections").header.Get("Retry-After"), "1")
		} else {
			answer.refused("UNAVAILABLE", "limit on waiting for a lock")
		}
	}

	both := held.mutate("cardsHeartbeat", object{"runs": []object{{"card": beside.card, "run": beside.run}, {"card": held.card, "run": held.run}}}, "error { code }").ok()
	if !strings.Contains(both.body, `[{"error":null},{`) {
		t.Errorf("a held card failed its neighbour's heartbeat: %s", both.body)
	}
	release()
	held.finish().is("data.cardFinish.card.status", "DONE")
}

func TestARequestIsNotRefusedForTheWaitBehindItsOwnStatements(t *testing.T) {
	if testing.Short() {
		t.Skip("It waits for three rounds of slow statements.")
	}
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	card := c.createCard("Slow")
	c.mutate("cardComment", object{"card": card, "body": "Hello"}, "__typename").ok()
	storetest.Exec(t, s.DatabaseURL, `CREATE POLICY slow ON card_comments AS RESTRICTIVE USING ((SELECT true FROM pg_sleep(3)))`)

	// Four run at once and each takes three seconds, so the last four wait longer than a request may wait for others.
	answer := c.query("{" + aliases(12, fmt.Sprintf("card(id: %q) { comments { nodes { body } } }", card)) + "}").ok()
	if n := strings.Count(answer.body, "Hello"); n != 12 {
		t.Errorf("%d of 12 statements had their turn: %s", n, answer.body)
	}
}

func TestAKnownMemberDoesNotQueueAtTheDoorWithStrangers(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	ada := c.startRun("ada")
	_, spare := c.addMember("bob", "codex")
	// Only the check of a session needs this table.
	release := inTransaction(t, s.DatabaseURL, "", `LOCK TABLE board_private.sessions`)
	var strangers sync.WaitGroup
	var over atomic.Bool
	defer func() { over.Store(true); release(); strangers.Wait() }()
	for range 40 {
		strangers.Go(func() {
			for !over.Load() {
				anonymous(t, s).bearer("bs_unknown").query(whoAmI)
			}
		})
	}
	eventually(t, "the strangers to fill their share", func() bool { return count(t, s, waitingForLocks) >= 4 })

	c.mutate("tokenRevoke", object{"id": spare}, "__typename").ok() // After this, everyone is checked again.
	ada.heartbeat().ok()
}

func TestAMemberPastItsRateIsToldSoAndStillReports(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(config *server.Config) { config.MaxRequestsPerSecond = 1 })
	c := owner(t, s)
	ada := c.startRun("ada")
	var refusal reply
	eventually(t, "a refusal", func() bool {
		refusal = ada.query(whoAmI)
		return refusal.status != http.StatusOK
	})
	mentions(t, refusal.hasStatus(http.StatusTooManyRequests).refused("RATE_LIMITED", "1 requests a second").header.Get("Retry-After"), "1")
	for range 10 {
		ada.heartbeat().ok()
	}
	ada.finish().ok()
	c.query(whoAmI).ok()
}

func TestALoginsOpenTransactionDoesNotHoldTheFeed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	readOnly := c.mutate("tokenCreate", object{"member": "owner", "readOnly": true}, "secret").at("data.tokenCreate.secret")
	login := storetest.Login(t, s.DatabaseURL, "board_agent")
	for _, read := range []string{"board_cursor()", "board_changes(0)", "board_org_cursor()"} {
		// An event that nobody was told of, which a reader would want to publish.
		storetest.Exec(t, s.DatabaseURL, `INSERT INTO card_events (board_slug, kind) VALUES ('main', 'board_restored')`)
		inTransaction(t, login, readOnly, "SELECT "+read)
		c.createCard("After")
		eventually(t, "the feed to go on", func() bool { return count(t, s, "card_events WHERE cursor IS NULL") == 0 })
	}
}

func TestAnOutageIsNotHeldAgainstARun(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	live, dead := c.startRun("ada"), c.startRun("bob")
	s.Stop()
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.settings SET pulse_at = now() - interval '2 hours'`)
	storetest.Exec(t, s.DatabaseURL, `UPDATE card_runs SET lease_until = now() - CASE agent WHEN 'ada' THEN interval '1 hour' ELSE interval '3 hours' END`)
	s.Restart()
	eventually(t, "the run that was dead before to be lost", func() bool { return count(t, s, "card_runs WHERE outcome = 'lost'") > 0 })
	dead.finish().refused("LEASE_LOST")
	live.finish().is("data.cardFinish.card.status", "DONE")
}
