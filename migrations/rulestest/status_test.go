package rulestest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var statuses = strings.Fields("triage todo scheduled ready running review blocked done archived")

// cardIn returns a card that the owner gave to ada, in the status wanted.
func (w *world) cardIn(status string) string {
	w.t.Helper()
	if status == "todo" {
		return w.owner.card("assignee => 'ada', deps => ARRAY[$1]", w.owner.card(""))
	}
	card := w.owner.card("assignee => 'ada'")
	switch status {
	case "ready":
	case "running":
		w.ada.claim(card)
	case "review":
		w.ada.claim(card).finish("'done', reviewer => 'eve'")
	default:
		w.owner.move(card, status)
	}
	return card
}

// Every status against every target, for every kind of caller. "a>b" asks for a and lands in b.
func TestStatusTable(t *testing.T) {
	t.Parallel()
	table := map[string]struct{ managers, people string }{
		"triage":    {"todo>ready ready", "done archived"},
		"todo":      {"triage todo scheduled ready>todo blocked", "done archived"},
		"scheduled": {"triage todo>ready scheduled ready blocked", "done archived"},
		"ready":     {"triage todo>ready scheduled ready blocked", "done archived"},
		"running":   {"todo>ready ready blocked", "done"},
		"review":    {"", "todo>ready ready done archived"},
		"blocked":   {"", "todo>ready ready done archived"},
		"done":      {"", "todo>ready ready archived"},
		"archived":  {"", "triage"},
	}
	for from, open := range table {
		t.Run(from, func(t *testing.T) {
			w := newWorld(t)
			card := w.cardIn(from)
			w.is(card, strings.Replace(from, "blocked", "blocked:other", 1))
			for _, person := range []actor{w.owner, w.ann} {
				equal(t, movesOpenTo(person, card), inOrder(open.managers+" "+open.people))
			}
			for _, manager := range []actor{w.lead, w.hub} {
				equal(t, movesOpenTo(manager, card), open.managers)
			}
			for _, other := range []actor{w.ada, w.bob, w.eve, w.sam} {
				equal(t, movesOpenTo(other, card), "")
			}
		})
	}
}

// movesOpenTo tries each move.
func movesOpenTo(a actor, card string) string {
	a.t.Helper()
	var open []string
	for _, target := range statuses {
		rows, err := a.rehearse("board_card_move($1, $2)", card, target)
		switch code := codeOf(err); {
		case code == forbidden, code == conflict:
		case err != nil:
			a.t.Fatalf("%s to %s: %v", a.name, target, err)
		case rows[0]["status"] == target:
			open = append(open, target)
		default:
			open = append(open, target+">"+rows[0]["status"])
		}
	}
	return strings.Join(open, " ")
}

func inOrder(moves string) string {
	place := func(move string) int {
		target, _, _ := strings.Cut(move, ">")
		return slices.Index(statuses, target)
	}
	return strings.Join(slices.SortedFunc(strings.FieldsSeq(moves), func(a, b string) int { return place(a) - place(b) }), " ")
}

func TestNewCardSettlesUnlessAskedToWait(t *testing.T) {
	w := newWorld(t)
	open := w.owner.card("")
	for arguments, status := range map[string]string{
		"":                                       "ready",
		"status => 'todo'":                       "ready",
		"status => 'triage'":                     "triage",
		"status => 'blocked'":                    "blocked:needs-owner",
		"status => 'scheduled'":                  "scheduled",
		"scheduled_for => now() + '1 hour'":      "scheduled",
		"scheduled_for => now() - interval '1h'": "ready",
		fmt.Sprintf("deps => '{%s}', status => 'ready', scheduled_for => now() + '1 hour'", open): "todo",
	} {
		w.is(w.ada.card(arguments), status)
	}
	for _, status := range []string{"running", "review", "done", "archived"} {
		w.owner.refused(invalid, "board_card_create(title => 'x', status => $1)", status)
	}
}

func TestRefusedMoveNamesTheStatusAndTheOpenMoves(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("running")
	equal(t, w.lead.refused(forbidden, "board_card_move($1, 'done')", card),
		card+" is running, and lead may not move it to done; the moves open to lead are: ready, blocked")
	contains(t, w.ada.refused(forbidden, "board_card_move($1, 'done')", card), "are: none", "finish or release")
	contains(t, w.ann.refused(conflict, "board_card_move($1, 'triage')", card), "ready, blocked, done, archived (with force)")
	contains(t, w.ann.refused(invalid, "board_card_move($1, 'doing')", card), "triage, todo")
	w.ann.refused(invalid, "board_card_move($1, 'ready', block_kind => 'other')", card)
}

func TestOnlyAPersonForcesAMove(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("todo")
	w.ann.do("board_card_update($1, scheduled_for => now() + '1 day')", card)
	w.hub.refused(forbidden, "board_card_move($1, 'ready', force => true)", card)
	equal(t, w.ann.do("board_card_move($1, 'ready', force => true)", card)["status"], "ready")
	w.ann.sees("t", "waived FROM card_deps WHERE card_id = $1", card)
	w.ann.sees(`{"to": "ready", "from": "todo", "forced": true, "waived": 1}`,
		"payload FROM card_events WHERE card_id = $1 AND kind = 'moved'", card)

	w.ada.claim(card)
	w.ann.refused(conflict, "board_card_move($1, 'archived')", card)
	w.ann.do("board_card_move($1, 'archived', force => true)", card)
	w.hasRuns(card, "cancelled")
}

func TestMoveToRunningIsAClaimWithNoLease(t *testing.T) {
	w := newWorld(t)
	for _, a := range []actor{w.ann, w.sam} {
		card := w.owner.card("")
		equal(t, a.move(card, "running"), "running")
		a.sees(a.name, "agent FROM card_runs WHERE card_id = $1 AND lease_until IS NULL", card)
		equal(t, a.do("board_card_finish($1, 'done')", card)["status"], "done")
	}
	w.ada.refused(forbidden, "board_card_move($1, 'running')", w.owner.card(""))
}

func TestPersonWhoPutsTheirOwnCardBackIsNotFenced(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	for _, status := range []string{"running", "ready", "running"} {
		w.ann.move(card, status)
	}
	w.ann.do("board_card_finish($1, 'done')", card)
	w.hasRuns(card, "cancelled done")
}

func TestCreatorArchivesOnlyBeforeTheCardStarts(t *testing.T) {
	w := newWorld(t)
	equal(t, w.ada.move(w.ada.card(""), "archived"), "archived")

	started, accepted := w.ada.card("assignee => 'ada'"), w.ada.card("")
	w.ada.claim(started).finish("'partial'")
	w.ann.move(accepted, "done")
	for _, card := range []string{started, accepted, w.ada.card("status => 'blocked'"), w.bob.card("")} {
		w.ada.refused(forbidden, "board_card_move($1, 'archived')", card)
	}
}

func TestArchivedCardMeetsADependencyOnlyIfItWasCompleted(t *testing.T) {
	w := newWorld(t)
	finished, abandoned := w.cardIn("done"), w.cardIn("archived")
	w.ann.move(finished, "archived")
	w.is(w.ann.card("deps => ARRAY[$1]", finished), "ready")
	stranded := w.ann.card("deps => ARRAY[$1]", abandoned)
	w.is(stranded, "todo")
	w.ann.waitsOn(stranded, "abandoned_dependency")

	w.ann.refused(conflict, "board_card_move($1, 'triage')", finished)
	w.lead.refused(forbidden, "board_card_move($1, 'done')", finished)
	equal(t, w.ann.move(finished, "done"), "done")
}

func TestReopeningMakesUnstartedDependentsWaitAgain(t *testing.T) {
	w := newWorld(t)
	first := w.cardIn("done")
	unstarted, running := w.ann.card("deps => ARRAY[$1]", first), w.ann.card("deps => ARRAY[$1]", first)
	w.bob.claim(running)
	equal(t, w.ann.do("board_card_move($1, 'todo')", first)["completed_at"], "")
	w.is(unstarted, "todo")
	w.is(running, "running")
}

func TestHeldCardWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	first := w.cardIn("ready")
	held := w.ada.card("assignee => 'ada', status => 'blocked', deps => ARRAY[$1]", first)
	w.ada.complete(first)
	w.ada.do("board_sweep() s, board_reclaim() r")
	for _, bot := range []actor{w.ada, w.lead, w.hub} {
		bot.refused(forbidden, "board_card_move($1, 'ready')", held)
		bot.refused(forbidden, "board_card_update($1, title => 'Other work')", held)
		bot.refused(forbidden, "board_card_unlink($1, $2)", held, first)
		bot.refused(conflict, "board_card_claim(card => $1)", held)
	}
	w.ada.refused(conflict, "board_card_finish($1, 'done')", held)
	w.is(held, "blocked:needs-owner")

	equal(t, w.ann.move(held, "ready"), "ready")
	w.ada.refused(forbidden, "board_card_update($1, title => 'Other work')", held)
}

func TestScheduledCardIsClaimableOnlyFromItsTime(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada', scheduled_for => '2999-01-01 09:00+09'")
	w.db.sees("t", "scheduled_for = '2999-01-01 00:00Z' FROM cards")
	equal(t, len(w.ada.all("board_card_claim()")), 0)
	w.ada.refused(conflict, "board_card_claim(card => $1)", card)
	w.due(card)
	equal(t, w.ada.next().card, card)

	named := w.ann.card("scheduled_for => now() + '1 hour'")
	w.due(named)
	w.ada.claim(named)
}

func TestChangingTheTimeSettlesTheCard(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	equal(t, w.ann.do("board_card_update($1, scheduled_for => now() + '1 hour')", card)["status"], "scheduled")
	equal(t, w.ann.do("board_card_update($1, clear => '{scheduledFor}')", card)["status"], "ready")
	equal(t, w.ann.do("board_card_move($1, 'scheduled', scheduled_for => '2001-01-01Z')", card)["status"], "ready")

	w.ann.move(card, "scheduled")
	w.ann.sees("0", "board_reclaim()")
	w.ann.waitsOn(card, "parked")
}

func TestOfferedMovesAndVerbsFitTheCaller(t *testing.T) {
	w := newWorld(t)
	const moves, verbs = "status || repeat('!', force::int) FROM board_card_moves(ARRAY[$1])", "verb FROM board_card_verbs(ARRAY[$1])"
	waiting, running := w.cardIn("todo"), w.cardIn("running")
	w.ann.sees("triage scheduled ready! blocked done archived", moves, waiting)
	w.lead.sees("triage scheduled blocked", moves, waiting)
	w.ada.sees("", moves, waiting)
	w.ann.sees("update assign link unlink flags comment", verbs, waiting)
	w.ada.sees("link comment finish release", verbs, running)
	w.ada.sees("link comment claim finish", verbs, w.cardIn("ready"))
	w.eve.sees("comment redo", verbs, w.cardIn("review"))
}

func TestAMoveByWayOfOtherStatusesIsWholeOrNothing(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.ann.do("board_card_move($1, 'archived')", card)
	w.ann.refused(conflict, "board_card_move($1, 'blocked', via => '{triage}')", card)
	w.is(card, "archived")
	w.ann.do("board_card_move($1, 'blocked', via => '{triage,ready}')", card)
	w.is(card, "blocked:other")
}

func TestALanesComingAndGoingIsNoted(t *testing.T) {
	w := newWorld(t)
	hasLane := func(want string) {
		t.Helper()
		w.db.exec("SELECT board_private.note_lanes()")
		w.db.sees(want, "has_lane::text FROM org_agents WHERE name = 'ada'")
	}
	hasLane("false")
	w.ada.all("board_card_claim()")
	hasLane("true")
	w.db.exec("UPDATE org_agents SET asked_at = now() - interval '6 minutes'")
	hasLane("false")
}
