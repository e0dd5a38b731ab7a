package migrations_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"agentboard/migrations"
	"agentboard/migrations/internal/ledger"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const firstRules = `
CREATE OR REPLACE FUNCTION public.board_greet(name text) RETURNS text LANGUAGE sql AS $$ SELECT 'hello ' || name $$;
CREATE OR REPLACE FUNCTION public.board_answer() RETURNS int LANGUAGE sql AS $$ SELECT 1 $$;
CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE OR REPLACE TRIGGER touch BEFORE UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION touch();
CREATE POLICY visible ON notes USING (true);`

const secondRules = `
CREATE OR REPLACE FUNCTION public.board_greet(name text, loud boolean DEFAULT false) RETURNS text LANGUAGE sql AS $$ SELECT 'hi ' || name $$;
CREATE OR REPLACE FUNCTION public.board_answer() RETURNS int LANGUAGE sql AS $$ SELECT 2 $$;
CREATE POLICY visible ON notes USING (id > 0);
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO board_agent;`

// build returns the schema of a made-up build: version 1 has a table, and
// later ones add a column to it.
func build(version int, rules string) fstest.MapFS {
	schema := fstest.MapFS{
		ledger.File:         {Data: fmt.Appendf(nil, `[{"version": %d}]`, version)},
		"0001_notes.up.sql": {Data: []byte(`CREATE TABLE notes (id int); INSERT INTO notes VALUES (1)`)},
		"rules/010_all.sql": {Data: []byte(rules)},
	}
	if version > 1 {
		schema["0002_body.up.sql"] = &fstest.MapFile{Data: []byte(`ALTER TABLE notes ADD body text`)}
	}
	return schema
}

func apply(t *testing.T, conn *pgx.Conn, schema fs.FS) {
	t.Helper()
	if err := migrations.ApplyFS(t.Context(), conn, schema); err != nil {
		t.Fatal(err)
	}
}

func atFirstVersion(t *testing.T) (database string, conn *pgx.Conn) {
	t.Helper()
	database = storetest.Empty(t)
	conn = storetest.Connect(t, database)
	apply(t, conn, build(1, firstRules))
	return database, conn
}

func holds(t *testing.T, conn *pgx.Conn, condition string) bool {
	t.Helper()
	var result bool
	if err := conn.QueryRow(t.Context(), "SELECT "+condition, pgx.QueryExecModeExec).Scan(&result); err != nil {
		t.Fatalf("%s: %v", condition, err)
	}
	return result
}

func expect(t *testing.T, conn *pgx.Conn, conditions ...string) {
	t.Helper()
	for _, condition := range conditions {
		if !holds(t, conn, condition) {
			t.Errorf("not true: %s", condition)
		}
	}
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

// freshCluster has none of the roles that other tests make in the shared one.
func freshCluster(t *testing.T) *localpg.Server {
	t.Helper()
	server, err := localpg.Start(t.Context(), localpg.Config{Dir: storetest.DataDir(t), Disposable: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func TestRecordedHashMatchesTheSQL(t *testing.T) {
	want, err := ledger.Refresh(migrations.Files(), false)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := fs.ReadFile(migrations.Files(), ledger.File); !bytes.Equal(got, want) {
		t.Fatal("migrations/versions.json is stale: run make generate")
	}
}

func TestReleasedVersionCannotChange(t *testing.T) {
	schema := build(1, firstRules)
	recorded, err := ledger.Refresh(schema, false)
	if err != nil {
		t.Fatal(err)
	}
	schema[ledger.File].Data = bytes.Replace(recorded, []byte(`"released": false`), []byte(`"released": true`), 1)
	if _, err := ledger.Refresh(schema, false); err != nil {
		t.Fatal(err)
	}
	schema["rules/010_all.sql"].Data = []byte(secondRules)
	_, err = ledger.Refresh(schema, false)
	expectError(t, err, "add version 2")
}

func TestEightServersMigrateAtOnce(t *testing.T) {
	t.Parallel()
	database := freshCluster(t).URL()
	for _, schema := range []fs.FS{build(1, firstRules), build(2, secondRules)} {
		var group errgroup.Group
		start := make(chan struct{})
		for range 8 {
			conn := storetest.Connect(t, database)
			group.Go(func() error {
				<-start
				return migrations.ApplyFS(t.Context(), conn, schema)
			})
		}
		close(start)
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, storetest.Connect(t, database), "count(*) = 1 FROM notes", "board_answer() = 2", "set_config('role', 'board_agent', true) <> ''")
}

func TestUpgradeKilledHalfWayLeavesTheOldVersion(t *testing.T) {
	t.Parallel()
	database, conn := atFirstVersion(t)
	expect(t, conn, "pg_try_advisory_lock(1)")

	victim := storetest.Connect(t, database)
	pid, result := victim.PgConn().PID(), make(chan error)
	go func() {
		result <- migrations.ApplyFS(t.Context(), victim, build(2, secondRules+"SELECT pg_advisory_xact_lock(1)"))
	}()
	for !holds(t, conn, fmt.Sprintf("EXISTS (SELECT FROM pg_locks WHERE pid = %d AND locktype = 'advisory')", pid)) {
		time.Sleep(10 * time.Millisecond)
	}
	expect(t, conn, fmt.Sprintf("pg_terminate_backend(%d)", pid))
	expectError(t, <-result, "rules/010_all.sql")

	expect(t, conn, "board_answer() = 1", "count(*) = 1 FROM pg_policy", "to_jsonb(notes) = '{\"id\": 1}' FROM notes")
	apply(t, conn, build(2, secondRules))
	expect(t, conn, "board_answer() = 2", "body IS NULL FROM notes")
}

func TestOlderBuildRefusesANewerDatabase(t *testing.T) {
	t.Parallel()
	_, conn := atFirstVersion(t)
	apply(t, conn, build(2, secondRules))
	err := migrations.ApplyFS(t.Context(), conn, build(1, firstRules))
	if tooOld, ok := errors.AsType[*migrations.TooOldError](err); !ok || tooOld.Database != 2 {
		t.Fatalf("got %v, want to be told that version 2 is needed", err)
	}
	expect(t, conn, "board_answer() = 2", "oldest_compatible = 2 FROM board_private.schema_state")
}

func TestUpgradeDropsOnlyWhatTheRulesNoLongerDeclare(t *testing.T) {
	t.Parallel()
	database, conn := atFirstVersion(t)
	storetest.Exec(t, database, `
		CREATE FUNCTION board_report() RETURNS int LANGUAGE sql AS 'SELECT 7';
		CREATE VIEW answers AS SELECT board_answer();
		CREATE POLICY mine ON notes USING (false)`)
	for version := 2; version <= 3; version++ {
		apply(t, conn, build(version, secondRules))
		expect(t, conn,
			"board_greet('you') = 'hi you'",
			"to_regproc('board_private.touch') IS NULL",
			"NOT EXISTS (SELECT FROM pg_trigger WHERE tgname = 'touch')",
			"board_report() = 7",
			"board_answer = 2 FROM answers",
			"array_agg(polname::text ORDER BY polname) = '{mine,visible}' FROM pg_policy")
	}
}

func TestUpgradeStopsRatherThanDropAUsersView(t *testing.T) {
	t.Parallel()
	database, conn := atFirstVersion(t)
	storetest.Exec(t, database, `CREATE VIEW greetings AS SELECT board_greet('you')`)
	expectError(t, migrations.ApplyFS(t.Context(), conn, build(2, secondRules)), "view greetings")
	expect(t, conn, "board_greet = 'hello you' FROM greetings")
}

func TestErrorNamesTheFileAndLine(t *testing.T) {
	t.Parallel()
	conn := storetest.Connect(t, storetest.Empty(t))
	expectError(t, migrations.ApplyFS(t.Context(), conn, build(1, "-- é\nSELECT 1;\nSELEC 2;")), "rules/010_all.sql, line 3")
}

func TestApplyLeavesNoSessionState(t *testing.T) {
	t.Parallel()
	_, conn := atFirstVersion(t)
	expect(t, conn,
		"NOT EXISTS (SELECT FROM pg_prepared_statements)",
		"NOT EXISTS (SELECT FROM pg_settings WHERE source = 'session')",
		"NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())")
}

func TestOwnerWhoCannotCreateRolesIsGivenTheStatements(t *testing.T) {
	t.Parallel()
	server := freshCluster(t)
	storetest.Exec(t, server.AdminURL(), `ALTER ROLE board NOCREATEROLE`)
	conn := storetest.Connect(t, server.URL())
	err := migrations.Apply(t.Context(), conn)
	expectError(t, err, "administrator")

	_, statements, _ := strings.Cut(err.Error(), "\n")
	storetest.Exec(t, server.AdminURL(), statements)
	apply(t, conn, migrations.Files())
}

func TestRulesApplyOverThemselves(t *testing.T) {
	t.Parallel()
	database := storetest.Database(t)
	conn := storetest.Connect(t, database)
	storetest.Exec(t, database, `CREATE TABLE before AS TABLE board_private.schema_state; UPDATE board_private.schema_state SET hash = 'other'`)
	apply(t, conn, migrations.Files())
	expect(t, conn, "(b.hash, b.objects) = (s.hash, s.objects) FROM before b, board_private.schema_state s")
}

func TestDefaultPrivilegesGiveAClientNoWayAroundTheRules(t *testing.T) {
	t.Parallel()
	storetest.Database(t) // So that the client roles exist.
	conn := storetest.Connect(t, storetest.Empty(t))
	if _, err := conn.Exec(t.Context(), `ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, board_agent, sb_org;
		ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO PUBLIC, board_agent, sb_org`); err != nil {
		t.Fatal(err)
	}
	if err := migrations.Apply(t.Context(), conn); err != nil {
		t.Fatal(err)
	}
	expect(t, conn, `has_table_privilege('board_agent', 'cards', 'SELECT')`, `NOT EXISTS (
		SELECT FROM pg_class c, unnest('{board_agent,sb_org}'::text[]) client
		WHERE c.relnamespace::regnamespace::text IN ('public', 'board_private') AND CASE c.relkind
			WHEN 'r' THEN has_table_privilege(client, c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER, REFERENCES')
			WHEN 'S' THEN has_sequence_privilege(client, c.oid, 'USAGE, UPDATE') END)`)
}
