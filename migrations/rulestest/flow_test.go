package rulestest

import "testing"

const strictFlows = `[
	{"name": "strict", "moves": [{"from": "triage", "to": ["ready"]}, {"from": "*", "to": ["archived"]}]},
	{"name": "hotfix", "moves": [{"from": "triage", "to": ["*"]}]}]`

func TestAFlowNarrowsMovesByHandAndNothingElse(t *testing.T) {
	w := newWorld(t)
	card, other := w.cardIn("triage"), w.cardIn("triage")
	w.owner.do("board_flows_load('main', $1, 'strict')", strictFlows)
	const moves = "column_name || repeat('!', force::int) FROM board_card_moves(ARRAY[$1])"
	w.ann.sees("ready done! archived", moves, card)
	contains(t, w.ann.refused(conflict, "board_card_move($1, 'done')", card), `strict has no move from "triage" to "done"`)
	w.lead.move(card, "ready")
	w.lead.sees("", moves, card)
	w.lead.refused(conflict, "board_card_move($1, 'triage')", card)
	equal(t, w.ada.complete(card), "done")

	w.ann.do("board_card_move($1, 'ready', force => true)", card)
	contains(t, w.lastEvent(card), `"forced": true`, `"forced_past": ["flow"]`)

	w.lead.refused(forbidden, "board_card_flow_set($1, 'free-roam')", other)
	w.ada.refused(forbidden, "board_card_create(title => 'A card', flow => 'free-roam')")
	w.ann.refused(invalid, "board_card_flow_set($1, 'nope')", other)
	w.ann.do("board_card_flow_set($1, 'hotfix')", other)
	w.ann.sees("ready done archived", moves, other)
	w.owner.do("board_board_flow_set('main', 'free-roam')")
	w.lead.move(card, "triage")
}

func TestAFlowFollowsARenamedColumnAndBoard(t *testing.T) {
	w := newWorld(t)
	w.lead.do("board_flows_load('red', $1, 'strict')", strictFlows)
	w.lead.do("board_column_update('red', 'triage', name => 'Inbox')")
	w.lead.do("board_board_update('red', slug => 'crimson')")
	contains(t, w.lead.refused(conflict, "board_column_delete('crimson', 'Inbox')"), "hotfix, strict")
	card := w.ann.card("board => 'crimson', status => 'triage'")
	w.ann.refused(conflict, "board_card_move($1, 'done')", card)
	equal(t, w.ann.move(card, "ready"), "ready")
}

func TestFlowsWithAMistakeAreRefusedWhole(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_flows_load('main', $1, 'strict')", strictFlows)
	const load = "board_flows_load('main', $1, $2, 9)"
	contains(t, w.owner.refused(invalid, load,
		`[{"name": "good"}, {"name": "bad", "line": 4, "moves": [{"from": "ready", "to": ["redy"], "line": 7}]}]`, "good"),
		`line 7: flow bad: the board main has no column "redy"`)
	contains(t, w.owner.refused(invalid, load, `[{"name": "a"}, {"name": "a", "line": 3}]`, "a"), "line 3", "twice")
	contains(t, w.owner.refused(invalid, load, `[{"name": "a"}]`, "b"), "line 9", `"b"`)
	w.owner.refused(invalid, load, `[{"name": "free-roam"}]`, "free-roam")
	w.owner.refused(invalid, load, `{"name": "a"}`, "a")
	w.owner.refused(conflict, "board_flows_load('main', '[]')")
	w.ann.refused(forbidden, load, "[]", "free-roam")

	card := w.ann.card("flow => 'hotfix'")
	contains(t, w.owner.refused(conflict, load, "[]", "free-roam"), card)
	w.owner.sees("hotfix strict", "name FROM board_flows ORDER BY name")
	w.owner.sees("3", "count(*) FROM board_flow_moves")

	w.ann.do("board_card_move($1, 'archived', force => true)", card)
	w.owner.do(load, "[]", "free-roam")
	w.owner.sees("0", "count(flow) FROM cards")
}
