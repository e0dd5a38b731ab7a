package rulestest

import "testing"

func TestFileIsStoredWholeUpToItsLimit(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	const largest = "convert_to(repeat('abcde', 5 << 20), 'UTF8')"
	file := w.ada.do("board_attachment_create($1, 'big.txt', "+largest+")", card)
	w.bob.sees(file["sha256"], "encode(sha256(string_agg(bytes, '' ORDER BY start)), 'hex') FROM card_attachment_pieces")
	w.ada.refused(tooLarge, "board_attachment_create($1, 'big.txt', "+largest+" || 'x')", card)
	contains(t, w.bob.value("board_card_context($1)", card), `- 1: "big.txt", 26214400 bytes, from ada`)
}

func TestFileNameCannotLeaveAFolderOrDisguiseItself(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	for _, name := range []string{"", "..", "../a", `a\b`, "a\nb", "a\x1b[2J", "a\u202etxt.exe"} {
		w.ada.refused(invalid, "board_attachment_create($1, $2, 'x')", card, name)
	}
	equal(t, w.ada.do("board_attachment_create($1, $2, '')", card, "報告 (1).tar.gz")["size"], "0")
}

func TestFileIsDeletedByItsUploaderOrAPerson(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	for _, deleter := range []actor{w.ada, w.ann} {
		file := w.ada.do("board_attachment_create($1, 'a.txt', 'x')", card)["id"]
		w.lead.refused(forbidden, "board_attachment_delete($1)", file)
		deleter.do("board_attachment_delete($1)", file)
		deleter.refused(notFound, "board_attachment_delete($1)", file)
	}
	w.db.sees("0", "count(*) FROM card_attachment_pieces")
	w.hasEvents(card, "created attached attachment_deleted attached attachment_deleted")
}

func TestContextListsTheLatestFilesAndCountsTheRest(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	w.ada.all("generate_series(1, 100) n, board_attachment_create($1, 'f' || n, 'x')", card)
	w.ada.refused(conflict, "board_attachment_create($1, 'more', 'x')", card)
	contains(t, w.ada.value("board_card_context($1)", card), "[… 80 earlier files left out …]", `"f100"`)
}

func TestBotCannotSwapAFileThatWasApproved(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	plan := run.do("board_attachment_create($1, 'plan.md', 'Careful')", run.card)["id"]
	run.finish("'blocked', 'Is the plan good?', block_kind => 'needs-owner'")
	w.ann.move(run.card, "ready")

	contains(t, w.ada.refused(forbidden, "board_attachment_delete($1)", plan), "approved")
	w.ada.do("board_attachment_delete($1)", w.ada.do("board_attachment_create($1, 'draft.md', 'x')", run.card)["id"])
	w.ann.do("board_attachment_delete($1)", plan)
}
