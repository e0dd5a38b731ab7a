package resolvers_test

import (
	"strings"
	"testing"
	"time"

	"agentboard/store/storetest"
)

func TestALongRenameCostsNoLeaseWhetherOrNotItCommits(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"COMMIT", "ROLLBACK"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			r, owner := newBoard(t)
			ada := owner.add("ada", `runtime: "codex"`)
			card := owner.create(`title: "x", assignee: "ada"`)
			if err := r.store.BeginServing(t.Context()); err != nil {
				t.Fatal(err)
			}
			conn := storetest.Connect(t, r.database)
			exec := func(sql string) {
				t.Helper()
				if _, err := conn.Exec(t.Context(), sql); err != nil {
					t.Fatal(err)
				}
			}
			run := ada.do(`mutation { cardClaim(input: {leaseSeconds: 60}) { run { id } } }`).at("cardClaim.run.id")
			const heartbeat = `mutation { cardHeartbeat(input: {card: %q, run: %q}) { stop } }`

			rename := `SET LOCAL org.token = '` + owner.token + `';
				SELECT board_board_update('main', 'work'); SET LOCAL idle_in_transaction_session_timeout = 0`
			isTurnedAway := func() bool { return strings.Contains(ada.try(heartbeat, card, run).raw, "a rename is under way") }
			exec("BEGIN; " + rename)
			eventually(t, "a rename alone turns writes away", isTurnedAway)
			exec("ROLLBACK")
			ada.do(heartbeat, card, run)

			// The lease runs out while the rename holds the cards. They are locked first, so that it cannot run out sooner.
			exec(`BEGIN; LOCK TABLE cards IN EXCLUSIVE MODE`)
			storetest.Exec(t, r.database, `UPDATE card_runs SET lease_until = now() + '3 seconds'`)
			lapsed := time.After(3 * time.Second) // This is also the shortest gap in the pulse that counts.
			exec(rename)
			eventually(t, "writes are turned away", isTurnedAway)
			equal(t, "a read meanwhile", owner.do(`{ card(id: %q) { status } }`, card).at("card.status"), "RUNNING")
			<-lapsed
			exec(end)
			equal(t, "whether to stop", ada.do(heartbeat, card, run).at("cardHeartbeat.stop"), "false")
		})
	}
}
