package rulestest

import (
	"fmt"
	"testing"
)

func (w *world) hasColumns(board, names string) {
	w.t.Helper()
	w.owner.sees(names, "name FROM board_columns WHERE board_slug = $1 AND NOT hidden ORDER BY position", board)
}

// isIn checks a card's column and status.
func (w *world) isIn(card, column, status string) {
	w.t.Helper()
	w.db.sees(column+":"+status, `k.name || ':' || c.status FROM cards c JOIN board_columns k USING (board_slug, status)
		WHERE c.id = $1 AND coalesce(k.name = c.column_name, k.entry)`, card)
}

func (a actor) moveTo(card, column string) {
	a.t.Helper()
	a.do(`board_card_move($1, "column" => $2)`, card, column)
}

func (w *world) limit(column string, most int) {
	w.t.Helper()
	w.owner.do("board_column_update('main', $1, wip_limit => $2)", column, most)
}

func (w *world) lastEvent(card string) string {
	w.t.Helper()
	return w.db.value("payload FROM card_events WHERE card_id = $1 ORDER BY id DESC LIMIT 1", card)
}

func TestColumnsAreNamedOrderedAddedAndDeleted(t *testing.T) {
	w := newWorld(t)
	w.hasColumns("red", "triage todo scheduled ready running review blocked done archived")
	w.lead.do("board_column_update('red', 'running', name => 'In progress')")
	w.lead.do("board_column_create('red', 'Testing', 'running')")
	w.lead.do("board_column_create('red', 'Next', 'ready', before => 'ready')")
	w.lead.do("board_column_update('red', 'blocked', before => 'IN_PROGRESS')")
	w.lead.do("board_column_delete('red', 'scheduled')")
	w.hasColumns("red", "triage todo Next ready blocked In progress Testing review done archived")

	w.lead.refused(conflict, "board_column_create('red', 'in-progress', 'review')")
	w.lead.refused(invalid, "board_column_create('red', 'Done', 'review')")
	w.lead.refused(invalid, "board_column_create('red', '*', 'review')")
	w.lead.refused(invalid, "board_column_create('red', 'QA', 'testing')")
	w.lead.refused(invalid, "board_column_update('red', 'ready', wip_limit => 0)")
	w.lead.refused(invalid, "board_column_update('red', 'ready', entry => false)")
	contains(t, w.lead.refused(notFound, "board_column_delete('red', 'nope')"), "In progress, Testing")
	w.lead.refused(forbidden, "board_column_create('main', 'QA', 'review')")
	w.ada.refused(forbidden, "board_column_update('red', 'ready', wip_limit => 1)")
	w.lead.sees("board_created column_updated column_created column_created column_updated column_deleted",
		"kind FROM card_events WHERE board_slug = 'red' ORDER BY id")
}

func TestANewBoardIsGivenItsColumnsAndLabels(t *testing.T) {
	w := newWorld(t)
	w.owner.do(`board_board_create('ops', 'Ops', labels => '[{"name": "bug", "color": "red"}, {"name": "chore"}]', columns => '[
		{"name": "Doing", "status": "running", "wip_limit": 2}, {"name": "Backlog", "status": "ready"},
		{"name": "Next", "status": "ready"}, {"name": "Done", "status": "done"}]')`)
	w.hasColumns("ops", "Doing Backlog Next Done")
	w.owner.sees("bug chore", "name FROM board_labels ORDER BY name")
	w.isIn(w.ann.card("board => 'ops'"), "Backlog", "ready")
	held := w.ann.card("board => 'ops', status => 'blocked'")
	w.isIn(held, "blocked", "blocked")
	w.owner.do("board_column_create('ops', 'Stuck', 'blocked')")
	w.isIn(held, "Stuck", "blocked")

	w.owner.refused(conflict, `board_board_create('bad', 'Bad', labels => '[{"name": "bug"}, {"name": "BUG"}]')`)
	w.owner.refused(invalid, `board_board_create('bad', 'Bad', columns => '{"name": "Doing"}')`)
	w.owner.sees("", "slug FROM boards WHERE slug = 'bad'")
}

func TestACardKeepsItsRunBetweenColumnsAndLeavesThemWithItsStatus(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_column_create('main', 'Testing', 'running')")
	w.owner.do("board_column_create('main', 'Next', 'ready')")
	card := w.cardIn("triage")
	w.ann.moveTo(card, "next")
	w.isIn(card, "Next", "ready")
	run := w.ada.next()
	w.isIn(card, "running", "running")
	w.bob.refused(forbidden, `board_card_move($1, "column" => 'testing')`, card)
	run.refused(invalid, `board_card_move($1, 'done', "column" => 'testing')`, card)
	run.moveTo(card, "testing")
	w.isIn(card, "Testing", "running")
	contains(t, w.lastEvent(card), `"from_column": "running"`, `"to_column": "Testing"`)
	run.finish("'done'")
	w.isIn(card, "done", "done")
	w.hasRuns(card, "done")

	waiting := w.ann.card("status => 'triage', deps => ARRAY[$1]", w.cardIn("ready"))
	w.ann.moveTo(waiting, "next")
	w.isIn(waiting, "todo", "todo")
}

func TestCardsStayPutAsColumnsChange(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_column_create('red', 'Next', 'ready')")
	first, next := w.ann.card("board => 'red'"), w.ann.card("board => 'red'")
	w.ann.moveTo(next, "Next")
	w.owner.refused(conflict, "board_column_delete('red', 'ready')")
	w.owner.refused(conflict, "board_column_delete('red', 'next')")

	w.owner.do("board_column_update('red', 'next', name => 'Soon')")
	w.owner.do("board_board_update('red', slug => 'crimson')")
	w.isIn(next, "Soon", "ready")
	w.owner.do("board_column_update('crimson', 'soon', entry => true)")
	w.isIn(first, "ready", "ready")
	w.isIn(next, "Soon", "ready")

	w.ann.moveTo(next, "ready")
	w.owner.do("board_column_delete('crimson', 'soon')")
	w.isIn(next, "ready", "ready")
	w.isIn(w.ann.card("board => 'crimson'"), "ready", "ready")
}

func TestALimitOfThreeHoldsUnderTwentyClaimsAndMoves(t *testing.T) {
	w := newWorld(t)
	w.limit("running", 3)
	var actors []actor
	var calls []string
	for range 5 {
		w.ann.card("assignee => 'ada'")
		w.ann.card("assignee => 'eve'")
		actors = append(actors, w.apart(w.ada), w.apart(w.hub), w.apart(w.bob), w.apart(w.ann))
		calls = append(calls, "board_card_claim()", "board_card_claim(agent => 'eve')",
			fmt.Sprintf("board_card_claim(card => '%s')", w.ann.card("assignee => 'bob'")),
			fmt.Sprintf("board_card_move('%s', 'running')", w.ann.card("")))
	}
	for range 5 {
		got := tally(race(actors, calls...))
		equal(t, []int{got["won"], got["nothing"] + got[conflict]}, []int{3, 17})
		w.db.sees("3", "count(*) FROM cards WHERE status = 'running'")
		w.ann.all("cards c, board_card_move(c.id, 'ready') m WHERE c.status = 'running'")
	}
}

func TestAClaimPassesOverAFullBoard(t *testing.T) {
	w := newWorld(t)
	w.limit("running", 1)
	run := w.ada.claim(w.cardIn("ready"))
	behind, elsewhere := w.cardIn("ready"), w.ann.card("assignee => 'ada', board => 'red'")
	w.ada.waitsOn(behind, "column_limit")
	contains(t, w.ada.refused(conflict, "board_card_claim(card => $1)", behind), "WIP limit of 1")
	equal(t, w.ada.next().card, elsewhere)
	w.ada.findsNothing("")
	run.finish("'done'")
	equal(t, w.ada.next().card, behind)
}

func TestALimitStopsNeitherARunClosingNorACardSettling(t *testing.T) {
	w := newWorld(t)
	w.limit("done", 1)
	w.limit("ready", 1)
	first, second := w.cardIn("ready"), w.cardIn("ready")
	waiting := w.ann.card("assignee => 'ada', deps => ARRAY[$1]", first)
	w.ada.complete(first)
	w.is(waiting, "ready")
	w.ada.claim(second)
	w.ann.move(second, "ready")
	w.ada.complete(second)
	w.ann.sees("2", "count FROM board_column_counts('{main}') WHERE name = 'done'")
	w.ann.refused(conflict, "board_card_move($1, 'done')", waiting)
}

func TestOnlyAPersonForcesPastALimitAndTheEventSaysSo(t *testing.T) {
	w := newWorld(t)
	w.limit("triage", 1)
	w.cardIn("triage")
	card := w.cardIn("ready")
	const moves = "column_name || repeat('!', force::int) FROM board_card_moves(ARRAY[$1])"
	w.lead.sees("scheduled blocked", moves, card)
	w.ann.sees("triage! scheduled blocked done archived", moves, card)
	contains(t, w.lead.refused(conflict, "board_card_move($1, 'triage')", card), "WIP limit of 1", "scheduled, blocked")
	w.lead.refused(forbidden, "board_card_move($1, 'triage', force => true)", card)
	w.ann.do("board_card_move($1, 'triage', force => true)", card)
	contains(t, w.lastEvent(card), `"forced": true`, `"forced_past": ["limit"]`)

	w.owner.do("board_column_update('main', 'triage', clear => '{wipLimit}')")
	w.lead.move(w.cardIn("ready"), "triage")
}

func TestMyWorkIsWhatICanContinueOrTake(t *testing.T) {
	w := newWorld(t)
	free, mine, running := w.ann.card("priority => 1"), w.ann.card("assignee => 'ada', board => 'red'"), w.cardIn("ready")
	run := w.ada.claim(running)
	w.bob.claim(w.ann.card(""))
	w.ann.card("assignee => 'bob'")
	w.ann.card("needs => 'deploy'")
	w.cardIn("triage")
	w.ada.sees(running+" "+mine+" "+free, "id FROM board_my_work()")
	w.ada.sees(running+" "+mine, "id FROM board_my_work(first => 2)")
	w.ada.sees(mine, "id FROM board_my_work('red')")
	run.sees(running, "id FROM board_my_work()")
	w.ann.card("board => 'red'")
	w.eve.sees(free, "id FROM board_my_work()")
}
