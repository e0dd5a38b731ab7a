package rulestest

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// wholeCards is every card in dispatch order with all that hangs off it, less the counters that an undo moves on.
const wholeCards = `jsonb_pretty(jsonb_build_array(
	ARRAY(SELECT to_jsonb(c) - '{version,updated_at}'::text[] FROM cards c ORDER BY priority, position, id),
	ARRAY(SELECT to_jsonb(h) - 'updated_at' FROM card_changes h ORDER BY card_id),
	ARRAY(SELECT r FROM card_runs r ORDER BY id), ARRAY(SELECT a FROM card_attention a ORDER BY id),
	ARRAY(SELECT m FROM card_comments m ORDER BY id), ARRAY(SELECT l FROM card_labels l ORDER BY 1),
	ARRAY(SELECT d FROM card_deps d ORDER BY 1), ARRAY(SELECT r FROM card_relations r ORDER BY 1),
	ARRAY(SELECT p FROM card_placements p ORDER BY 1)))`

const offersUndo = `count(*) FROM board_card_verbs(ARRAY[$1]) WHERE verb = 'undo'`

func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return "got " + gotLines[i] + ", want " + wantLines[i]
		}
	}
	return ""
}

// rehearseUndo undoes a card's recorded write as its author, and then rolls that back. It returns the cards as the undo
// left them, or nothing if it was refused. The server must have said beforehand which it would be.
func (g *game) rehearseUndo(card string) (cards string) {
	author := g.db.with(g.members[g.db.value(
		"a.name FROM board_private.card_undos u JOIN org_agents a ON a.id = u.member_id WHERE u.card_id = $1", card)])
	offered := author.value(offersUndo, card) == "1"
	author.exec("SAVEPOINT undo")
	defer author.exec("ROLLBACK TO undo; RELEASE undo")
	_, err := author.try("board_card_undo($1)", card)
	if offered != (err == nil) || err != nil && !strings.HasPrefix(codeOf(err), "KB") {
		g.t.Fatalf("undo of %s: offered is %v, and the answer is %v", card, offered, err)
	}
	if err != nil {
		return ""
	}
	checkInvariants(g.db)
	return g.db.value(wholeCards)
}

func TestRandomWritesAreUndoneExactly(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_label_create('main', 'bug') b, board_label_create('main', 'ui') u")
	var deck []verb
	for _, v := range verbs {
		deck = append(deck, slices.Repeat([]verb{v}, v.weight)...)
	}
	const recorded = "card_id FROM board_private.card_undos JOIN cards ON id = card_id WHERE named AND "
	exact, later := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		g := w.newGame(t)
		g.db.exec("BEGIN")
		defer g.db.exec("ROLLBACK")
		for range movesPerGame / 2 {
			before := g.db.value(wholeCards)
			known := g.db.value("ARRAY(SELECT write_id FROM board_private.card_undos)")
			unsettled := g.db.value("count(*) FROM cards WHERE status = 'scheduled' AND scheduled_for <= now()") != "0"
			if !g.play(draw(t, deck)) {
				continue
			}
			if card := g.pick(recorded + "write_id <> ALL ('" + known + "') ORDER BY position"); card != "0" {
				// A card whose time has come settles when it is put back.
				if after := g.rehearseUndo(card); after != "" && !unsettled {
					exact++
					if after != before {
						t.Fatalf("undo of %s: %s", card, firstDifference(after, before))
					}
				}
			} else if card := g.pick(recorded + "true ORDER BY position"); card != "0" && g.rehearseUndo(card) != "" {
				later++
			}
		}
	})
	if (exact < 50 || later < 50) && !testing.Short() { // Under -short there is one game.
		t.Errorf("only %d writes were undone at once, and %d after other writes", exact, later)
	}
}

// undoes checks that a write by ann can be undone, and that all is then as it was.
func (w *world) undoes(card, write string, args ...any) {
	w.t.Helper()
	before := w.db.value(wholeCards)
	w.ann.all(write, append([]any{card}, args...)...)
	w.ann.sees("1", offersUndo, card)
	w.ann.do("board_card_undo($1)", card)
	equal(w.t, firstDifference(w.db.value(wholeCards), before), "")
	w.ann.sees("0", offersUndo, card)
}

func TestUndoKeepsDatesAssigneeAndPlace(t *testing.T) {
	w := newWorld(t)
	done, first, second := w.cardIn("done"), w.ann.card("priority => 1"), w.ann.card("")
	w.ann.card("deps => ARRAY[$1]", done)
	w.undoes(done, "board_card_move($1, 'ready')")
	w.undoes(second, "board_card_move($1, 'running')")
	w.undoes(second, "board_card_reorder($1, before => $2)", first)
	w.undoes(first, "board_cards_update(ARRAY[$1, $2], 'archived', assignee => 'ada')", second)
	w.ann.move(second, "running")
	w.undoes(second, "board_card_move($1, 'done', 'It works.')")

	held := w.cardIn("triage")
	w.owner.do("board_flows_load('main', $1, 'strict')", strictFlows)
	w.undoes(held, "board_card_move($1, 'ready', 'Skip the tests')")
	lacks(t, w.ann.value("board_card_context($1)", held), "Skip the tests")
}

func TestUndoTakesBackOnlyTheWriteThatItNames(t *testing.T) {
	w := newWorld(t)
	const lastWrite = "last_write FROM board_card_last_writes(ARRAY[$1])"
	card := w.cardIn("triage")
	w.ann.do("board_card_link($1, $2)", card, w.cardIn("triage"))
	first := w.ann.value(lastWrite, card)
	w.ann.do("board_card_link($1, $2)", card, w.cardIn("triage"))
	w.owner.sees("", lastWrite, card)
	contains(t, w.ann.refused(conflict, "board_card_undo($1, last_write => $2)", card, first), "changed it again")
	w.ann.do("board_card_undo($1, last_write => $2)", card, w.ann.value(lastWrite, card))
}

func TestUndoIsRefusedOnceOthersHaveActed(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("triage")
	w.ann.move(card, "ready")
	w.owner.refused(conflict, "board_card_undo($1)", card)
	w.lead.refused(forbidden, "board_card_undo($1)", card)
	w.ada.claim(card)
	contains(t, w.ann.refused(conflict, "board_card_undo($1)", card), "ada started it")
	contains(t, w.ann.refused(conflict, "board_card_move($1, 'done', expected_version => 1)", card), "ada started it")

	w.ann.move(card, "blocked")
	w.ann.sees("0", offersUndo, card)

	first := w.ann.card("")
	next := w.ann.card("assignee => 'bob', deps => ARRAY[$1]", first)
	w.ann.move(first, "done")
	w.bob.claim(next)
	contains(t, w.ann.refused(conflict, "board_card_undo($1)", first), "bob started it")

	w.owner.do("board_column_update('main', 'triage', wip_limit => 1)")
	leaver := w.cardIn("triage")
	w.ann.move(leaver, "ready")
	w.cardIn("triage")
	contains(t, w.ann.refused(conflict, "board_card_undo($1)", leaver), "WIP limit")
}

func TestApprovalIsForOneCommitAndCanBeTakenBackUntilItLands(t *testing.T) {
	w := newShop(t, ", reviewer => 'ann'")
	card := w.shopCard()
	w.submit(card, passes)
	const approve = "board_inbox_resolve((SELECT id FROM board_inbox()), 'approve', head => repeat($1, 40))"
	w.ann.refused(conflict, approve, "c")
	w.ann.refused(conflict, "board_card_move($1, 'done', head => repeat('c', 40))", card)
	w.ann.refused(conflict, "board_card_redo($1, 'No', head => repeat('c', 40))", card)
	w.undoes(card, "board_card_move($1, 'done', head => repeat('b', 40))")

	item := w.ann.do("board_inbox()")
	w.ann.do(approve, "b")
	w.owner.sees("ann approved it", `"by" || ' ' || did FROM board_inbox_outcomes(ARRAY[$1])`, item["id"])
	w.land("held", "The checkout has edits", "[]", card)
	w.ann.do("board_card_undo($1)", item["card_id"])
	w.ann.sees("review", changeState, card)

	w.ann.do(approve, "b")
	w.ann.do("board_card_update($1, title => 'Another name')", card)
	w.bob.refused(forbidden, "board_approval_withdraw($1)", card)
	w.ann.do("board_approval_withdraw($1)", card)
	w.ada.sees("", "fence FROM board_landing_claim('shop')")

	w.ann.do(approve, "b")
	w.land("pushing", "", passes, card)
	contains(t, w.ann.refused(conflict, "board_card_undo($1)", item["card_id"]), "being landed")
	w.ann.refused(conflict, "board_approval_withdraw($1)", card)
	w.land("landed", "", passes, card)
	contains(t, w.ann.refused(conflict, "board_approval_withdraw($1)", card), "landed already")
}
