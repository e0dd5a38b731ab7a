package rulestest

import (
	"flag"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"agentboard/migrations"
	"agentboard/migrations/internal/ledger"
)

var update = flag.Bool("update", false, "rewrite signatures.txt")

var definition = regexp.MustCompile(`(?m)^CREATE OR REPLACE FUNCTION (?:public\.)?(\w+)\(|^SELECT add_write\('(\w+)'`)

func TestNoFunctionIsDefinedTwice(t *testing.T) {
	t.Parallel()
	files, err := ledger.RuleFiles(migrations.Files())
	equal(t, err, nil)
	home := map[string]string{}
	for _, file := range files {
		text, _ := fs.ReadFile(migrations.Files(), file)
		for _, found := range definition.FindAllStringSubmatch(string(text), -1) {
			name := found[1]
			if rule := found[2]; rule != "" {
				name = "board_" + rule
				equal(t, home[rule], file)
			}
			if home[name] != "" {
				t.Errorf("%s is defined in %s and in %s", name, home[name], file)
			}
			home[name] = file
		}
	}
	equal(t, home["board_card_claim"], "rules/run/claim.sql")
}

func TestSignaturesAreListed(t *testing.T) {
	w := newWorld(t)
	const file = "../signatures.txt"
	const header = "The public SQL functions. An argument in brackets is optional, and idempotency_key should be given by name.\n" +
		"To rewrite this file: go test ./migrations/rulestest -run Signatures -update\n\n"
	want := header + w.db.value(`string_agg(format(E'%s(%s)\n    returns %s\n', proname, arguments, pg_get_function_result(oid)), E'\n' ORDER BY proname)
		FROM pg_proc, replace(pg_get_function_arguments(oid), 'timestamp with time zone', 'timestamptz') declared,
			regexp_replace(declared, '([^ ,][^,]*) DEFAULT [^,]+', '[\1]', 'g') arguments
		WHERE pronamespace = 'public'::regnamespace`)
	if *update {
		equal(t, os.WriteFile(file, []byte(want), 0o600), nil)
	}
	listed, err := os.ReadFile(file)
	equal(t, err, nil)
	if strings.TrimSpace(string(listed)) != strings.TrimSpace(want) {
		t.Error("signatures.txt is stale; run: go test ./migrations/rulestest -run Signatures -update")
	}
}

func TestPublicTablesAndFunctionsSayWhatTheyAre(t *testing.T) {
	w := newWorld(t)
	w.db.sees("", "proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND obj_description(oid, 'pg_proc') IS NULL")
	w.db.sees("", "relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND obj_description(oid, 'pg_class') IS NULL")
}
