package rulestest

import (
	"fmt"
	"strings"
	"testing"
)

func TestLabelsComeFromTheBoardsRegistryAndFollowIt(t *testing.T) {
	w := newWorld(t)
	const labels = "label FROM card_labels WHERE card_id = $1 ORDER BY label"
	w.ann.sees("#e5484d", "color FROM board_label_create('red', 'bug', 'Red')")
	w.lead.sees("#00aaff", "color FROM board_label_create('red', 'ui', '#0AF')")
	w.ann.refused(conflict, "board_label_create('red', 'BUG')")
	w.ann.refused(invalid, "board_label_create('red', 'x', 'url(evil)')")
	w.ada.refused(forbidden, "board_label_create('red', 'mine')")
	w.ann.refused(invalid, "board_card_create(title => 'On main', labels => '{bug}')")

	card := w.ann.card("board => 'red', assignee => 'ada', labels => '{BUG}'")
	w.ada.do("board_card_label($1, '{ui,ui}')", card)
	w.ada.do("board_card_label($1, '{ui}')", card)
	w.bob.refused(forbidden, "board_card_label($1, remove => '{ui}')", card)
	contains(t, w.ada.refused(invalid, "board_card_label($1, '{nope}')", card), "bug, ui")
	w.ada.refused(invalid, "board_card_label($1, '{ui}', '{ui}')", card)
	w.hasEvents(card, "created labeled labeled")
	contains(t, w.ada.value("board_card_context($1)", card), "- Labels: bug, ui")

	w.ann.do("board_label_update('red', 'bug', name => 'defect')")
	w.lead.do("board_board_update('red', slug => 'crimson')")
	w.ada.sees("defect ui", labels, card)
	w.ann.do("board_label_delete('crimson', 'ui')")
	w.ada.sees("defect", labels, card)
	w.ada.do("board_card_label($1, remove => '{defect}')", card)
	w.ada.sees("", labels, card)
}

func TestExtIsMergedByKeyAndBounded(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card(`assignee => 'ada', ext => '{"crm": {"id": 7, "owner": null}, "old": 1}'`)
	set := func(patch string) string { return fmt.Sprintf("board_card_ext_set('%s', '%s')", card, patch) }
	equal(t, tally(race(w.crowd(w.ada, 2), set(`{"a": 1}`), set(`{"b": 2, "old": null}`)))["won"], 2)
	w.ann.sees(`{"a": 1, "b": 2, "crm": {"id": 7, "owner": null}}`, "ext FROM cards")
	w.ada.refused(invalid, set(`[1]`))
	w.ada.refused(invalid, set(`{"big": "`+strings.Repeat("x", 16384)+`"}`))
	w.bob.refused(forbidden, set(`{"a": 2}`))
}
