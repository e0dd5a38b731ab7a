package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/migrations"
	"agentboard/store/fault"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

const releases = "testdata/releases"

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

// keyedCalls makes each call of keyed_calls.sql, and returns their answers or refusals.
func keyedCalls(t *testing.T, conn *pgx.Conn, values ...string) (answers []string) {
	t.Helper()
	calls, err := os.ReadFile(filepath.Join(releases, "keyed_calls.sql"))
	must(t, err)
	for i, call := range strings.Split(strings.TrimSpace(string(calls)), "\n")[2:] {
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
		answers = append(answers, result)
	}
	return answers
}

// publicSQL lists what a program in SQL can rely on. A function may gain arguments, after those that it has.
const publicSQL = `
	SELECT format('%s returns %s%s, of (%s', proname, pg_get_function_result(oid), substring(a FROM ', OUT .*'), regexp_replace(a, ', OUT .*', ''))
	FROM pg_proc, pg_get_function_arguments(oid) a WHERE pronamespace = 'public'::regnamespace AND has_function_privilege('sb_org', oid, 'EXECUTE')
	UNION ALL SELECT format('%s.%s is %s.', attrelid::regclass, attname, atttypid::regtype)
	FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
	WHERE c.relnamespace = 'public'::regnamespace AND attnum > 0 AND NOT attisdropped AND has_column_privilege('sb_org', c.oid, attnum, 'SELECT')`

// withoutKey leaves out a function's idempotency key, which is given by name and so may move.
func withoutKey(signature string) string {
	return strings.Replace(signature, ", idempotency_key text DEFAULT NULL::text", "", 1)
}

// stored is what one release wrote. The README in its folder says how.
type stored struct {
	OwnerToken, OpenCard, RunToken string
	// Values fill in the keyed calls, and Answers are what those gave.
	Values, Answers []string
	PublicSQL       []string

	backupFile, exportFile string
	records                []string
}

func unpackRelease(t *testing.T, folder string) (s stored) {
	t.Helper()
	dir := t.TempDir()
	unpack := func(name string) (path string, content []byte) {
		packed, err := os.Open(filepath.Join(folder, name+".gz"))
		must(t, err)
		defer packed.Close()
		reader, err := gzip.NewReader(packed)
		must(t, err)
		content, err = io.ReadAll(reader)
		must(t, err)
		path = filepath.Join(dir, name)
		must(t, os.WriteFile(path, content, 0o600))
		return path, content
	}
	_, facts := unpack("facts.json")
	must(t, json.Unmarshal(facts, &s))
	var export []byte
	s.backupFile, _ = unpack("backup")
	s.exportFile, export = unpack("export.jsonl")
	s.records = records(string(export))
	return s
}

// ownCluster is a PostgreSQL whose database's owner may act as any member.
func ownCluster(t *testing.T) (dataDir string, cluster *localpg.Server) {
	t.Helper()
	dataDir = storetest.DataDir(t)
	cluster, err := localpg.Start(t.Context(), localpg.Config{Dir: dataDir, Disposable: true})
	must(t, err)
	t.Cleanup(func() { _ = cluster.Close() })
	storetest.Exec(t, cluster.AdminURL(), `CREATE ROLE board_agent; CREATE ROLE sb_org IN ROLE board_agent; GRANT sb_org TO board WITH ADMIN OPTION`)
	return dataDir, cluster
}

// mustBeWhole compares a database with the release's export. No server may be running, since one would end the runs
// whose leases have lapsed since the files were written.
func (s stored) mustBeWhole(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	texts(t, conn, `SELECT set_config('org.agent', 'owner', false)`)
	mustHold(t, "the export", records(strings.Join(texts(t, conn, `SELECT board_export()`), "\n")), s.records)
}

// mustGoOn serves a database as if it had been upgraded at once, and carries on with the release's tokens.
func (s stored) mustGoOn(t *testing.T, dataDir, database string) {
	t.Helper()
	storetest.Exec(t, database, `UPDATE card_runs SET claimed_at = now(), lease_until = now() + '1 hour' WHERE finished_at IS NULL`)
	served := servertest.Start(t, func(c *server.Config) { c.DataDir, c.DatabaseURL = dataDir, database })
	mustPrint := func(want, token string, args ...string) {
		t.Helper()
		code, stdout, stderr := runCLI(t, map[string]string{"BOARD_URL": served.URL, "BOARD_TOKEN": token}, args)
		if code != 0 || !strings.Contains(stdout, want) {
			t.Errorf("board %v exited %d, and should print %q: %s%s", args, code, want, stdout, stderr)
		}
	}
	mustPrint("done", s.RunToken, "finish", s.OpenCard, "--done", "Made")
	mustPrint("Made", s.OwnerToken, "show", s.OpenCard)
	mustPrint("", s.OwnerToken, "inbox")
	for _, card := range texts(t, storetest.Connect(t, database), `SELECT card_id FROM card_changes`) {
		mustPrint("+a", s.OwnerToken, "diff", card)
	}
}

func (s stored) testDatabase(t *testing.T) {
	t.Parallel()
	dataDir, cluster := ownCluster(t)
	must(t, datadir.WritePrivate(filepath.Join(dataDir, datadir.TokenFile), []byte(s.OwnerToken)))
	bin := texts(t, storetest.Connect(t, cluster.AdminURL()), `SELECT setting FROM pg_config WHERE name = 'BINDIR'`)[0]
	load := exec.CommandContext(t.Context(), filepath.Join(bin, "pg_restore"), "--single-transaction", "--no-owner", "--dbname", cluster.URL(), s.backupFile)
	if output, err := load.CombinedOutput(); err != nil {
		t.Fatalf("pg_restore: %v\n%s", err, output)
	}
	conn := storetest.Connect(t, cluster.URL())
	must(t, migrations.Apply(t.Context(), conn))
	s.mustBeWhole(t, conn)

	now := texts(t, conn, publicSQL)
	for _, was := range s.PublicSQL {
		if !slices.ContainsFunc(now, func(is string) bool { return strings.HasPrefix(withoutKey(is), withoutKey(was)) }) {
			t.Errorf("no longer true: %s", was)
		}
	}
	storetest.Exec(t, cluster.URL(), `UPDATE board_private.idempotency SET created_at = now()`) // A key lasts for a day.
	// A key from before the upgrade gets its answer or a conflict, and has no second effect.
	for i, answer := range keyedCalls(t, conn, s.Values...) {
		if !strings.Contains(answer, "was used for a different request") {
			mustHold(t, fmt.Sprint("the answer to key ", i), []string{answer}, s.Answers[i:i+1])
		}
	}
	s.mustBeWhole(t, conn)
	s.mustGoOn(t, dataDir, cluster.URL())
}

func (s stored) testBackup(t *testing.T) {
	t.Parallel()
	dataDir, cluster := ownCluster(t)
	if code, _, stderr := runCLI(t, nil, []string{"restore", "--data-dir", dataDir, s.backupFile}); code != 0 {
		t.Fatal(stderr)
	}
	conn := storetest.Connect(t, cluster.URL())
	if running := texts(t, conn, `SELECT slug FROM boards WHERE NOT paused`); len(running) > 0 {
		t.Errorf("the restore did not pause %v", running)
	}
	// Less the pause and its inbox item, it is what was saved.
	export, err := os.ReadFile(s.exportFile)
	must(t, err)
	storetest.Exec(t, cluster.URL(), `UPDATE boards b SET paused = false FROM string_to_table(rtrim($1, E'\n'), E'\n') line
		WHERE line::jsonb @> jsonb_build_object('type', 'board', 'data', jsonb_build_object('slug', b.slug, 'paused', false))`, string(export))
	storetest.Exec(t, cluster.URL(), `DELETE FROM card_attention WHERE topic = 'holdup restore';
		DELETE FROM card_events WHERE payload ->> 'excerpt' LIKE 'A backup was restored%'; DELETE FROM board_private.restored_boards`)
	s.mustBeWhole(t, conn)
	s.mustGoOn(t, dataDir, cluster.URL())
}

func (s stored) testExport(t *testing.T) {
	t.Parallel()
	database := storetest.Database(t)
	storetest.Exec(t, database, `SELECT board_private.bootstrap('owner')`)
	login := storetest.Login(t, database, "sb_org")
	if code, _, stderr := runCLI(t, map[string]string{"SB_ORG_DB_URL": login, "ORG_AGENT": "owner"}, []string{"import", s.exportFile}); code != 0 {
		t.Fatal(stderr)
	}
	s.mustBeWhole(t, storetest.Connect(t, login))
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	var versions []struct{ Version int }
	ledger, err := fs.ReadFile(migrations.Files(), "versions.json")
	must(t, err)
	must(t, json.Unmarshal(ledger, &versions))
	// The newest version is today's own, so it needs no files until a later one follows it.
	for _, v := range versions[:len(versions)-1] {
		name := fmt.Sprint("v", v.Version)
		s := unpackRelease(t, filepath.Join(releases, name))
		t.Run(name+" database", s.testDatabase)
		t.Run(name+" backup", s.testBackup)
		t.Run(name+" export", s.testExport)
	}
}
