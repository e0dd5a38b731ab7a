package pgtext

import "testing"

func TestOnlyWhatPostgreSQLRefusesIsReplacedInJSON(t *testing.T) {
	for document, want := range map[string]string{
		`"a\u0000b"`:           "\"a\uFFFDb\"",
		`"\ud83c and \uDF89"`:  "\"\uFFFD and \uFFFD\"",
		"\"caf\xe9\"":          "\"caf\uFFFD\"",
		`"\\\u0000"`:           `"\\` + "\uFFFD\"",
		`"\\u0000"`:            `"\\u0000"`,
		`"\uD83C\udf89\u00e9"`: `"\uD83C\udf89\u00e9"`,
	} {
		if got := CleanJSON(document); got != want {
			t.Errorf("%q gave %q, want %q", document, got, want)
		}
	}
}
