package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/fault"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

func readText(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func privatePostgres(t *testing.T, dataDir string) (url, adminURL string) {
	t.Helper()
	database, err := localpg.Start(t.Context(), localpg.Config{Dir: dataDir, Disposable: true})
	must(t, err)
	t.Cleanup(func() { _ = database.Close() })
	return database.URL(), database.AdminURL()
}

func texts(t *testing.T, conn *pgx.Conn, query string, args ...any) []string {
	t.Helper()
	rows, _ := conn.Query(t.Context(), query, args...)
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return found
}

// holds reports whether a JSON value has all that an earlier one had. An object may have gained fields.
func holds(now, before any) bool {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(name string) bool { return !holds(fields[name], before[name]) })
	case []any:
		items, _ := now.([]any)
		return slices.EqualFunc(items, before, holds)
	}
	return reflect.DeepEqual(now, before)
}

func mustHold(t *testing.T, what string, now, before []string) {
	t.Helper()
	if len(now) != len(before) {
		t.Fatalf("%s has %d rows, and had %d", what, len(now), len(before))
	}
	for i := range before {
		var got, want any
		must(t, json.Unmarshal([]byte(now[i]), &got))
		must(t, json.Unmarshal([]byte(before[i]), &want))
		if !holds(got, want) {
			t.Errorf("%s has\n%.2000s\nand had\n%.2000s", what, now[i], before[i])
		}
	}
}

// records are an export's lines, without its header.
func records(export string) []string { return strings.Split(strings.TrimSpace(export), "\n")[1:] }

// keyedCalls makes each call of testdata/released_calls.sql, and returns the calls with their answers or refusals.
func keyedCalls(t *testing.T, conn *pgx.Conn, values ...string) (calls, answers []string) {
	t.Helper()
	for i, call := range strings.Split(strings.TrimSpace(readText(t, "testdata/released_calls.sql")), "\n")[2:] {
		member := "owner"
		if name, rest, named := strings.Cut(call, "] board_"); named && call[0] == '[' {
			member, call = name[1:], "board_"+rest
		}
		texts(t, conn, `SELECT set_config('org.agent', $1, false)`, member)
		call = strings.NewReplacer(append([]string{"$key", fmt.Sprintf("'key %d'", i)}, values...)...).Replace(call)
		// A repeated claim has a new token, and shows its card and run as they now stand.
		answer := "to_jsonb(r)"
		if strings.HasPrefix(call, "board_card_claim") {
			answer = "jsonb_build_array(r.card_id, r.run_id)"
		}
		var result string
		if err := conn.QueryRow(t.Context(), "SELECT jsonb_agg("+answer+") FROM "+call+" r").Scan(&result); err != nil {
			result = string(marshal(t, "refused: "+fault.From(err).Message))
		}
		calls, answers = append(calls, call), append(answers, result)
	}
	return calls, answers
}

// publicSQL lists what a program in SQL can rely on. A function may gain arguments, after those that it has.
const publicSQL = `
	SELECT format('%s returns %s%s, of (%s', proname, pg_get_function_result(oid), substring(a FROM ', OUT .*'), regexp_replace(a, ', OUT .*', ''))
	FROM pg_proc, pg_get_function_arguments(oid) a WHERE pronamespace = 'public'::regnamespace AND has_function_privilege('sb_org', oid, 'EXECUTE')
	UNION ALL SELECT format('%s.%s is %s.', attrelid::regclass, attname, atttypid::regtype)
	FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
	WHERE c.relnamespace = 'public'::regnamespace AND attnum > 0 AND NOT attisdropped AND has_column_privilege('sb_org', c.oid, attnum, 'SELECT')`

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	old, dataDir, files := builtRelease(t), storetest.DataDir(t), t.TempDir()
	database, admin := privatePostgres(t, dataDir)
	oldServer := old.serve(t, dataDir, database)
	owner := map[string]string{"BOARD_URL": oldServer, "BOARD_TOKEN": strings.TrimSpace(readText(t, dataDir, datadir.TokenFile))}
	storetest.Exec(t, admin, `GRANT sb_org TO board`)
	conn := storetest.Connect(t, database)
	_, err := conn.Exec(t.Context(), readText(t, string(old), "cmd/internal/importers/testdata/everything.sql"))
	must(t, err)

	create := func(args ...string) string {
		return strings.TrimSpace(old.output(t, owner, append([]string{"create", "--board", "main"}, args...)...))
	}
	a, b, open := create("A"), create("B"), create("Open", "--to", "ada")
	texts(t, conn, `SELECT set_config('org.agent', 'owner', false)`)
	texts(t, conn, `SELECT board_import_append('file', 0, $1)::text`, `{"format": "board-export", "version": 1}
		{"type": "card", "data": {"id": "t_abcdef", "board_slug": "main", "title": "Brought in", "status": "ready", "created_by": "owner"}}
		{"type": "end", "data": {"records": 1}}`)
	values := []string{"$a", "'" + a + "'", "$b", "'" + b + "'", "$wakeup", texts(t, conn, `SELECT max(id)::text FROM org_wakeups`)[0]}
	calls, answers := keyedCalls(t, conn, values...)
	for i, answer := range answers {
		if strings.HasPrefix(answer, `"refused`) {
			t.Fatalf("%s was %s", calls[i], answer)
		}
	}
	for _, keyed := range texts(t, conn, `SELECT proname::text FROM pg_proc WHERE proname ~ '^board_' AND 'idempotency_key' = ANY (proargnames)`) {
		if !slices.ContainsFunc(calls, func(call string) bool { return strings.HasPrefix(call, keyed+"(") }) {
			t.Errorf("testdata/released_calls.sql lacks %s", keyed)
		}
	}
	texts(t, conn, `SELECT set_config('org.agent', 'ada', false)`)
	runToken := texts(t, conn, `SELECT run_token FROM board_card_claim(card => $1)`, open)[0]
	_, repeated := keyedCalls(t, conn, values...) // A removal has erased some answers.
	surface := texts(t, conn, publicSQL)
	exported := old.output(t, owner, "export")
	must(t, os.WriteFile(filepath.Join(files, "export"), []byte(exported), 0o600))
	old.output(t, map[string]string{datadir.Variable: dataDir}, "backup", filepath.Join(files, "backup"))

	serve := func(t *testing.T, dataDir, database string) world {
		t.Helper()
		return world{Server: servertest.Start(t, func(c *server.Config) { c.DataDir, c.DatabaseURL = dataDir, database })}
	}
	finishOpenRun := func(t *testing.T, w world) {
		t.Helper()
		code, stdout, stderr := runCLI(t, map[string]string{"BOARD_URL": w.URL, "BOARD_TOKEN": runToken}, []string{"finish", open, "--done", "Made"})
		if code != 0 || !strings.Contains(stdout, "done") {
			t.Errorf("finishing with the old run token exited %d: %s%s", code, stdout, stderr)
		}
	}

	t.Run("its database", func(t *testing.T) {
		w := serve(t, dataDir, database)
		conn := storetest.Connect(t, database)
		_, again := keyedCalls(t, conn, values...)
		mustHold(t, "the saved answers", again, repeated)
		mustHold(t, "the database", records(w.board(t, "export")), records(exported))
		now := texts(t, conn, publicSQL)
		for _, was := range surface {
			if !slices.ContainsFunc(now, func(is string) bool { return strings.HasPrefix(is, was) }) {
				t.Errorf("no longer true: %s", was)
			}
		}
		finishOpenRun(t, w)
		// Servers are upgraded one at a time.
		if shown := old.output(t, owner, "show", open); !strings.Contains(shown, "Made") {
			t.Errorf("the release's server shows:\n%s", shown)
		}
	})
	t.Run("its export", func(t *testing.T) {
		w := world{Server: servertest.Start(t)}
		w.board(t, "import", filepath.Join(files, "export"))
		mustHold(t, "the import", records(w.board(t, "export")), records(exported))
	})
	t.Run("its backup", func(t *testing.T) {
		dataDir := storetest.DataDir(t)
		database, _ := privatePostgres(t, dataDir)
		if code, _, stderr := runCLI(t, nil, []string{"restore", "--data-dir", dataDir, filepath.Join(files, "backup")}); code != 0 {
			t.Fatal(stderr)
		}
		w := serve(t, dataDir, database)
		mustHold(t, "the restored database", records(w.board(t, "export")), records(exported))
		finishOpenRun(t, w)
	})
}
