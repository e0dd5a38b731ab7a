package rulestest

import "testing"

func TestACardIsMadeWithAllItsUploadsOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	const create = "board_card_create(title => 'Like this', uploads => '{one,two}', idempotency_key => 'k')"
	w.ann.value("board_upload_create('one', 'a.png', 'first')")
	w.bob.value("board_upload_create('two', 'b.png', 'not hers')")
	contains(t, w.ann.refused(notFound, create), "file 2 of 2 never arrived")
	w.db.sees("0", "count(*) FROM cards")

	w.ann.value("board_upload_create('two', 'b.png', 'second')")
	card := w.ann.do(create)["id"]
	equal(t, w.ann.do(create)["id"], card)
	w.bob.sees("a.png 5, b.png 6", "string_agg(name || ' ' || size, ', ' ORDER BY id) FROM card_attachments WHERE card_id = $1", card)
	w.db.sees("1", "count(*) FROM board_private.uploads")
}

func TestACommentsFilesGoWithIt(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	w.ann.do("board_attachment_create($1, 'kept.png', 'x')", card)
	w.ann.value("board_upload_create('one', 'secret.png', 'x')")
	comment := w.ann.do("board_card_comment($1, '', uploads => '{one}')", card)["id"]
	w.bob.sees("secret.png", "name FROM card_attachments WHERE comment_id = $1", comment)
	w.ann.do("board_comment_delete($1)", comment)
	w.bob.sees("kept.png", "string_agg(name, ' ') FROM card_attachments")
	w.db.sees("1", "count(*) FROM card_attachment_pieces")
}
