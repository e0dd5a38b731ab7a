package server_test

import (
	"testing"

	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

const seldom = "0 0 29 2 *"

// comeDue lets days pass for every schedule, and waits until the servers have dealt with that.
func comeDue(t *testing.T, s *servertest.Server) {
	t.Helper()
	storetest.Exec(t, s.DatabaseURL, `UPDATE schedules SET used_until = now() - interval '9 days', next_at = now() - interval '8 days'`)
	eventually(t, "the schedules to go on", func() bool { return count(t, s, "schedules WHERE NOT paused AND next_at < now()") == 0 })
}

func TestTwoReplicasMakeEachOccurrenceOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	servertest.Start(t, func(config *server.Config) { config.DatabaseURL, config.DataDir = s.DatabaseURL, s.DataDir })
	c := owner(t, s)
	for range 40 {
		c.mutate("scheduleCreate", object{"cron": seldom, "card": object{"title": "Again"}}, "__typename").ok()
	}
	want := func(cards int) {
		t.Helper()
		if comeDue(t, s); count(t, s, "cards") != cards {
			t.Fatalf("there are %d cards, want %d", count(t, s, "cards"), cards)
		}
	}
	archive := func() {
		storetest.Exec(t, s.DatabaseURL, `SELECT board_card_move(id, 'archived') FROM set_config('org.token', $1, true), cards WHERE status = 'ready'`, s.OwnerToken)
	}
	want(40)
	want(40) // The last are still open.
	archive()
	want(80)

	// A replica's answer that comes late, for a time that the other has used.
	archive()
	storetest.Exec(t, s.DatabaseURL, `SELECT board_private.advance_schedule(id, now() - interval '9 days', now(), next_at, NULL) FROM schedules`)
	c.mutate("scheduleUpdate", object{"schedule": "1", "paused": true}, "__typename").ok()
	want(119)
}

func TestARecurringCardKeepsItsFieldsAndItsGiversRights(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	ada, _ := c.addMember("ada", "codex")
	c.mutate("projectCreate", object{"slug": "shop", "name": "Shop"}, "__typename").ok()
	c.mutate("featureCreate", object{"project": "shop", "slug": "cart", "name": "Cart"}, "__typename").ok()
	create := func(as client, card object) reply {
		return as.mutate("scheduleCreate", object{"cron": seldom, "timeZone": "Europe/Berlin", "card": card}, `schedule { nextTimes(first: 1, after: "2030-01-01T00:00:00Z") }`)
	}
	create(c.bearer(ada), object{"title": "Again", "assignee": "owner"}).refused("FORBIDDEN", "may not give")
	create(c, object{"title": "Again", "deps": []string{c.createCard("Other")}}).refused("INVALID", "dependencies")
	create(c, object{"title": " "}).refused("INVALID", "title")
	create(c.bearer(ada), object{
		"title": "Again", "assignee": "ada", "project": "shop", "feature": "cart", "kind": "DOC", "work": "OPS", "failureLimit": 1, "contract": object{"budget": object{"usd": 2.5}},
	}).is("data.scheduleCreate.schedule.nextTimes", "[2032-02-28T23:00:00Z]")

	c.mutate("memberUpdate", object{"member": "ada", "name": "eve"}, "__typename").ok()
	c.mutate("projectUpdate", object{"project": "shop", "slug": "store"}, "__typename").ok()
	c.mutate("featureUpdate", object{"project": "store", "feature": "cart", "slug": "basket"}, "__typename").ok()
	comeDue(t, s)
	made := c.query(`{ schedules { lastCard { id createdBy { name } feature { slug } kind work failureLimit contract { budget { usd } } } } }`).ok()
	mentions(t, made.body, `"eve"`, `"basket"`, `"DOC"`, `"OPS"`, `"failureLimit":1`, `"usd":2.5`)
	c.mutate("scheduleRun", object{"schedule": "1"}, "__typename").refused("CONFLICT", "still open")

	c.mutate("cardMove", object{"card": made.at("data.schedules.lastCard.id"), "status": "DONE"}, "__typename").ok()
	c.mutate("projectDelete", object{"project": "store"}, "__typename").ok()
	c.mutate("memberUpdate", object{"member": "eve", "disabled": true}, "__typename").ok()
	comeDue(t, s)
	mentions(t, c.query(`{ schedules { problem } }`).body, "eve, who set it up, is disabled")
}

func TestAnExpressionFromSQLThatCannotBeReadPausesItsSchedule(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	storetest.Exec(t, s.DatabaseURL, `SELECT board_schedule_create('at dawn', '{"title": "Again"}') FROM set_config('org.token', $1, true)`, s.OwnerToken)
	eventually(t, "the pause", func() bool { return count(t, s, "schedules WHERE paused") == 1 })
	mentions(t, owner(t, s).query(`{ schedules { problem nextTimes } }`).ok().body, "cannot be used", `"nextTimes":[]`)
}
