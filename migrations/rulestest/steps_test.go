package rulestest

import "strings"

// card creates one, given any arguments but its title, and returns its id.
func (a actor) card(arguments string, args ...any) string {
	a.t.Helper()
	return a.do(strings.TrimSuffix("board_card_create(title => 'A card', "+arguments, ", ")+")", args...)["id"]
}

// move returns the status in which the card lands.
func (a actor) move(card, status string) string {
	a.t.Helper()
	return a.do("board_card_move($1, $2)", card, status)["status"]
}

// worker acts with a run token.
type worker struct {
	actor
	card, id, context string
}

func (a actor) claim(card string) worker {
	a.t.Helper()
	return a.started(a.do("board_card_claim(card => $1)", card))
}

func (a actor) next() worker {
	a.t.Helper()
	return a.started(a.do("board_card_claim()"))
}

func (a actor) started(claim row) worker {
	return worker{a.with(claim["run_token"]), claim["card_id"], claim["run_id"], claim["context"]}
}

// finish takes the arguments that follow the card, and returns the card.
func (r worker) finish(arguments string, args ...any) row {
	r.t.Helper()
	return r.do("board_card_finish('"+r.card+"', "+arguments+")", args...)
}

// complete claims a card and finishes it, and returns its status.
func (a actor) complete(card string) string {
	a.t.Helper()
	return a.claim(card).finish("'done', 'It works.'")["status"]
}

// is checks a card's status, with the kind of its block after a colon.
func (w *world) is(card, status string) {
	w.t.Helper()
	w.db.sees(status, "concat_ws(':', status, block_kind) FROM cards WHERE id = $1", card)
}

func (w *world) hasEvents(card, kinds string) {
	w.t.Helper()
	w.db.sees(kinds, "kind FROM card_events WHERE card_id = $1 ORDER BY id", card)
}

func (w *world) hasRuns(card, outcomes string) {
	w.t.Helper()
	w.db.sees(outcomes, "coalesce(outcome, 'open') FROM card_runs WHERE card_id = $1 ORDER BY id", card)
}

func (a actor) waitsOn(card, kinds string) {
	a.t.Helper()
	a.sees(kinds, "kind FROM board_card_waits(ARRAY[$1])", card)
}

// lapse ends a run's lease without reclaiming it.
func (w *world) lapse(r worker) {
	w.t.Helper()
	w.db.exec("UPDATE card_runs SET lease_until = now() - interval '1 second' WHERE id = $1", r.id)
}

// due brings a scheduled card's time.
func (w *world) due(card string) {
	w.t.Helper()
	w.db.exec("UPDATE cards SET scheduled_for = now() - interval '1 second' WHERE id = $1", card)
}
