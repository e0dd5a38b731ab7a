package rulestest

import (
	"fmt"
	"testing"
)

func (a actor) hasReport(card, entries string) {
	a.t.Helper()
	a.sees(entries, "concat_ws(':', (entry).section, (entry).item_id, (entry).text, (entry).state) "+
		"FROM board_card_reports(ARRAY[$1]) ORDER BY place", card)
}

func TestListsAreUpsertedAndSingleSectionsReplaced(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	w.ada.do("board_card_report($1, $2)", card, `[
		{"section": "verdict", "text": "broken", "state": "failed"},
		{"section": "plan", "item_id": "b", "text": "first", "state": "open"},
		{"section": "plan", "item_id": "a", "text": "second", "state": "open"},
		{"section": "ANALYSIS_LOG", "text": "tried"}, {"section": "analysis-log", "text": "again"}]`)
	for range 2 {
		w.bob.do("board_card_report($1, $2)", card, `[
			{"section": "verdict", "text": "unsure"},
			{"section": "plan", "item_id": "b", "state": "done"},
			{"section": "plan", "item_id": "a", "text": "later"},
			{"section": "analysis-log", "item_id": "1", "remove": true}]`)
	}
	w.ann.hasReport(card, "plan:b:first:done plan:a:later:open analysis-log:2:again verdict:unsure")
	w.hasEvents(card, "created reported reported")
	contains(t, w.ann.value("board_card_context($1)", card), "## Work report", "### plan\n\nItem b, done, by bob:\n> first")
}

func TestSimultaneousWritersOfDifferentItemsAllSurvive(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	var calls []string
	for i := range 12 {
		calls = append(calls, fmt.Sprintf(
			`board_card_report('%s', '[{"section": "checks", "item_id": "c%d", "text": "x"}, {"section": "findings", "text": "y"}]')`, card, i))
	}
	equal(t, tally(race(w.crowd(w.ada, len(calls)), calls...)), map[string]int{"won": 12})
	w.ann.sees("12 12", "count(DISTINCT item_id) FROM card_report_entries GROUP BY section")
}

func TestReportWithOneBadEntryIsRefusedWhole(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	for entry, says := range map[string]string{
		`{"section": "notes", "text": "x"}`:                    "is not one of: about, plan",
		`{"section": "about", "item_id": "a", "text": "x"}`:    "takes no item id",
		`{"section": "plan", "item_id": "a b", "text": "x"}`:   "item id",
		`{"section": "plan", "item_id": "a", "state": "done"}`: "plan item a is new, so it needs a text",
		`{"section": "plan", "text": " "}`:                     "must not be blank",
		`{"section": "plan", "remove": true}`:                  "needs the item id",
		`{"section": "plan", "txet": "x"}`:                     "unknown key",
		`"plan"`:                                               "must be an object",
	} {
		contains(t, w.ada.refused(invalid, "board_card_report($1, $2)", card, `[{"section": "needs", "text": "x"}, `+entry+`]`), says)
	}
	w.ann.hasReport(card, "")
}

func TestOnlyAPersonAddsToWhatIsHeldForApproval(t *testing.T) {
	w := newWorld(t)
	card := w.ada.card("status => 'blocked'")
	for _, write := range []string{`board_card_report($1, '[{"section": "plan", "text": "x"}]')`, "board_attachment_create($1, 'a.txt', 'x')"} {
		w.ada.refused(forbidden, write, card)
		w.ann.do(write, card)
	}
}

func TestContextBoundsTheLargestReport(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	w.ada.all(`unnest('{plan,findings,questions,needs,checks,analysis-log}'::text[]) section, board_card_report($1,
		(SELECT jsonb_agg(jsonb_build_object('section', section, 'item_id', n, 'text', repeat('x', 2000))) FROM generate_series(1, 200) n))`, card)
	w.ada.refused(conflict, `board_card_report($1, '[{"section": "plan", "text": "x"}]')`, card)
	context := w.ada.value("board_card_context($1)", card)
	contains(t, context, "[… 180 older items left out …]", "characters cut", "Item 200,")
	equal(t, len(context) < 20_000, true)
}
