package rulestest

import (
	"strings"
	"testing"
)

func TestLogTakesRepeatsAndMarksGaps(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	const add, read = "board_run_log_append($1, $2, $3)", "text FROM board_run_log($1, $2)"
	run.sees("5", add, run.id, "café", 0)
	run.sees("5", add, run.id, "café", 0)
	run.sees("8", add, run.id, "é au", 3)
	run.sees("22", add, run.id, "ok", 20)
	run.sees("30", add, run.id, "", 30)
	const rest = " au\n[… 12 bytes cut …]\nok\n[… 8 bytes cut …]\n"
	w.bob.sees("café"+rest, read, run.id, 0)
	w.bob.sees(rest, read, run.id, 4)
	w.bob.sees("", read, run.id, 30)
	run.sees("31", add, run.id, "é!", 29)

	w.bob.refused(forbidden, add, run.id, "x", 0)
	run.refused(invalid, add, run.id, "x", -1)
	run.refused(tooLarge, "board_run_log_append($1, repeat('x', 262145))", run.id)
}

func TestLogKeepsItsBeginningAndItsEndWithinTheCap(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	run.all("generate_series(1, 20) n, board_run_log_append($1, n || repeat('é', 100000) || n)", run.id)
	w.db.sees("t", "sum(octet_length(text)) BETWEEN 1000000 AND 1048576 FROM card_logs")
	log := w.ann.value("text FROM board_run_log($1)", run.id)
	equal(t, strings.HasPrefix(log, "1é") && strings.HasSuffix(log, "é20"), true)
	equal(t, strings.Count(log, "bytes cut"), 1)
}

func TestLogEndsOnceItsRunHasClosedAndBeenFlushed(t *testing.T) {
	w := newWorld(t)
	const ended = "ended FROM board_run_log($1)"
	flushed, silent := w.ada.claim(w.cardIn("ready")), w.ada.claim(w.cardIn("ready"))
	flushed.do("board_run_log_append($1, 'bye', final => true)", flushed.id)
	w.ann.sees("f", ended, flushed.id)
	flushed.finish("'done'")
	w.ann.sees("t", ended, flushed.id)

	silent.finish("'done'")
	w.db.exec("UPDATE card_runs SET finished_at = now() + '1 hour' WHERE id = $1", silent.id)
	w.ann.sees("f", ended, silent.id)
	w.db.exec("UPDATE card_runs SET finished_at = now() - interval '1 minute' WHERE id = $1", silent.id)
	w.ann.sees("t", ended, silent.id)
}
