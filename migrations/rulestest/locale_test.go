package rulestest

import (
	"testing"

	"agentboard/migrations"
	"agentboard/store/storetest"
)

func TestCaseIsIgnoredInADatabaseWhoseLocaleIsC(t *testing.T) {
	t.Parallel()
	url := storetest.EmptyWithLocale(t, "C")
	db := actor{t: t, conn: storetest.Connect(t, url)}
	equal(t, migrations.Apply(t.Context(), db.conn), nil)
	db.sees("Я", "lower('Я')")
	owner := db.with(db.value("board_private.bootstrap('owner')"))
	owner.do("board_label_create('main', 'Ошибка')")
	card := owner.do("board_card_create(title => 'ПРИВЕТ Éclair ΟΔΟΣ', labels => '{ошибка}')")["id"]
	for _, q := range []string{"привет", "Прив", "ÉCLAIR", "eclair", "οδός"} {
		owner.sees(card, "board_search($1)", q)
	}
	owner.sees(card, "board_labeled('ОШИБКА')")
}
