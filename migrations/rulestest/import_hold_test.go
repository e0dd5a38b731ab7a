package rulestest

import (
	"strings"
	"testing"
)

// load imports a file of one part.
func (w *world) load(file string) {
	w.t.Helper()
	w.owner.do("board_import_append('file', 0, $1)", file)
	w.owner.do("board_import_commit('file', 1)")
}

func TestImportHoldsWhatItCannotLinkInTheBlockedColumn(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_column_create('red', 'Later', 'todo')")
	far := w.ann.card("")
	waiting := w.ann.card("board => 'red', deps => ARRAY[$1]", far)
	w.ann.do(`board_card_move($1, "column" => 'Later')`, waiting)
	blocked := w.ann.card("board => 'red', deps => ARRAY[$1]", far)
	w.ann.do("board_card_move($1, 'blocked', block_kind => 'dependency')", blocked)
	file := w.owner.value("string_agg(line, E'\\n') FROM board_export('red') line")

	w.load(strings.NewReplacer(waiting, "t_aaaaaa", blocked, "t_bbbbbb", far, "t_cccccc").Replace(file))
	w.is("t_aaaaaa", "blocked:needs-owner")
	w.is("t_bbbbbb", "blocked:needs-owner")
	w.ann.sees("Later=1 blocked=3", "name || '=' || count FROM board_column_counts('{red}') WHERE count > 0 ORDER BY name COLLATE \"C\"")
}
