package rulestest

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentboard/migrations"
	"agentboard/migrations/internal/ledger"
)

var (
	definition = regexp.MustCompile(`(?m)^CREATE OR REPLACE FUNCTION (public\.)?(\w+)\(|^SELECT add_write\('(\w+)'`)
	callOf     = regexp.MustCompile(`(\w+)\(`)
	remark     = regexp.MustCompile(`--.*|(?s:COMMENT ON .*?';\n)`)
)

// faultsOfLayout finds what is defined twice, each call to a later file, and each door outside the doors.
func faultsOfLayout(names, texts []string) (faults []string) {
	home := map[string]int{}
	for i, text := range texts {
		for _, found := range definition.FindAllStringSubmatch(text, -1) {
			name := found[2]
			if found[3] != "" {
				name = "board_" + found[3]
			}
			if earlier, twice := home[name]; twice {
				faults = append(faults, name+" is defined in "+names[earlier]+" and in "+names[i])
			} else if (found[1] != "" || found[3] != "") && !strings.Contains(names[i], "_doors/") {
				faults = append(faults, name+" is public, and in "+names[i])
			}
			home[name] = i
		}
	}
	for i, text := range texts {
		for _, found := range callOf.FindAllStringSubmatch(remark.ReplaceAllString(text, ""), -1) {
			if home[found[1]] > i {
				faults = append(faults, names[i]+" calls up to "+found[1])
			}
		}
	}
	return slices.Compact(faults)
}

func TestNoRuleCallsUpwardOrIsDefinedTwice(t *testing.T) {
	t.Parallel()
	names, err := ledger.RuleFiles(migrations.Files())
	equal(t, err, nil)
	var texts []string
	for _, name := range names {
		text, _ := fs.ReadFile(migrations.Files(), name)
		texts = append(texts, string(text))
	}
	equal(t, strings.Join(faultsOfLayout(names, texts), "\n"), "")

	texts[0] += "\nCREATE OR REPLACE FUNCTION clip() AS $$ SELECT settle() $$"
	contains(t, strings.Join(faultsOfLayout(names, texts), "\n"), "clip is defined in", "calls up to settle")
}

func TestPublicTablesAndFunctionsSayWhatTheyAre(t *testing.T) {
	w := newWorld(t)
	w.db.sees("", "proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND obj_description(oid, 'pg_proc') IS NULL")
	w.db.sees("", "relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND obj_description(oid, 'pg_class') IS NULL")
}
