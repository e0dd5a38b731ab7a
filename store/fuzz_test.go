package store

import (
	"encoding/base64"
	"slices"
	"testing"
	"unicode/utf8"

	"agentboard/store/fault"
)

func FuzzCursor(f *testing.F) {
	o := order{name: "title", keys: []orderKey{{"r.title", "text"}, {"r.id", "bigint"}}}
	for _, text := range []string{`["title","é'); --","7"]`, `["id true","7"]`, `["title",null,7]`, "null", "", *o.cursor([]string{"a", "1"})} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// As a cursor, it is refused, or reaches the statement only as arguments.
		for _, cursor := range []string{text, base64.RawURLEncoding.EncodeToString([]byte(text))} {
			var args params
			switch sql, err := o.after(&cursor, &args); {
			case cursor == "" && err == nil && sql == "true":
			case fault.Is(err, fault.Invalid) && fault.From(err).Field == "after" && len(args) == 0:
			case err != nil || sql != "(r.title, r.id) > ($1::text, $2::bigint)" || len(args) != 2:
				t.Fatalf("%q gives %s with %q, %v", cursor, sql, args, err)
			}
		}
		// As a row's place, it comes back whole, and only in its own order.
		place := []string{text, "7"}
		if got, err := o.place(o.cursor(place)); utf8.ValidString(text) && (err != nil || !slices.Equal(got, place)) {
			t.Fatalf("%q comes back as %q, %v", place, got, err)
		}
		if _, err := (order{name: "other", keys: o.keys}).place(o.cursor(place)); err == nil {
			t.Fatalf("another order takes the cursor of %q", place)
		}
	})
}
