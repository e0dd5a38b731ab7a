package imports_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/ncruces/go-sqlite3"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/imports"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%v\nwant:\n%v", what, got, want)
	}
}

func refused(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func save(t testing.TB, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func file(t testing.TB, content string) string {
	t.Helper()
	return save(t, filepath.Join(t.TempDir(), "cards.json"), content)
}

func content(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// kanban is the board of testdata/kanban.sql in a Hermes that is running: its writes are still in the log.
type kanban struct {
	t    testing.TB
	path string
	conn *sqlite3.Conn
}

func newKanban(t testing.TB, dir string) *kanban {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o700))
	k := &kanban{t: t, path: filepath.Join(dir, "kanban.db")}
	var err error
	k.conn, err = sqlite3.Open(k.path)
	must(t, err)
	t.Cleanup(func() { _ = k.conn.Close() })
	return k.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;" + content(t, "testdata/kanban.sql"))
}

func (k *kanban) exec(sql string) *kanban {
	k.t.Helper()
	must(k.t, k.conn.Exec(sql))
	return k
}

// whole returns the database as one file.
func (k *kanban) whole() string { return content(k.t, k.exec("PRAGMA wal_checkpoint(TRUNCATE)").path) }

const taskJSON = `json_object('id', id, 'title', title, 'body', body, 'assignee', assignee, 'status', status, 'priority', priority,
	'created_by', created_by, 'created_at', created_at, 'completed_at', completed_at, 'tenant', tenant, 'max_retries', max_retries,
	'max_runtime_seconds', max_runtime_seconds, 'block_kind', block_kind)`

func (k *kanban) list() string {
	return k.texts(`SELECT json_pretty(json_group_array(` + taskJSON + `)) FROM tasks`)[0]
}

func (k *kanban) show() []string {
	return k.texts(`SELECT json_pretty(json_object('task', ` + taskJSON + `,
		'parents', json((SELECT json_group_array(parent_id) FROM task_links WHERE child_id = t.id)),
		'comments', json((SELECT json_group_array(json_object('author', author, 'body', body, 'created_at', created_at))
			FROM task_comments WHERE task_id = t.id)),
		'events', json((SELECT json_group_array(json_object('kind', kind, 'payload', json(payload), 'created_at', created_at))
			FROM task_events WHERE task_id = t.id)),
		'runs', json((SELECT json_group_array(json_object('id', id, 'profile', profile, 'started_at', started_at, 'ended_at', ended_at,
			'outcome', outcome, 'summary', summary)) FROM task_runs WHERE task_id = t.id)))) FROM tasks t ORDER BY rowid`)
}

func (k *kanban) texts(sql string) (texts []string) {
	k.t.Helper()
	statement, _, err := k.conn.Prepare(sql)
	must(k.t, err)
	for statement.Step() {
		texts = append(texts, statement.ColumnText(0))
	}
	must(k.t, statement.Close())
	return texts
}

// site is a server with an empty database, and its owner.
type site struct {
	t      testing.TB
	server *servertest.Server
	client *client.Client
}

func newSite(t testing.TB) *site {
	t.Helper()
	server := servertest.Start(t)
	c := client.New(server.URL, server.OwnerToken)
	t.Cleanup(c.Close)
	return &site{t: t, server: server, client: c}
}

func (s *site) try(board string, dryRun bool, paths ...string) (*client.ImportReport, error) {
	read, err := imports.Read(s.t.Context(), paths, imports.Options{Person: "owner"})
	if err != nil {
		return nil, err
	}
	defer read.Close()
	return read.Send(s.t.Context(), s.client, client.ImportCommitInput{Board: client.Optional(board), DryRun: &dryRun}, func(_, _ int64) {})
}

func (s *site) load(paths ...string) *client.ImportReport {
	s.t.Helper()
	report, err := s.try("", false, paths...)
	must(s.t, err)
	return report
}

func (s *site) export(board string) string {
	s.t.Helper()
	var out bytes.Buffer
	must(s.t, imports.Download(s.t.Context(), s.client, client.Optional(board), &out))
	return out.String()
}

// sql runs a statement as a member, and returns the first column of its rows, joined by "; ".
func (s *site) sql(member, statement string) string {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), storetest.Superuser(s.t, s.server.DatabaseURL))
	must(s.t, err)
	defer conn.Close(s.t.Context())
	_, err = conn.Exec(s.t.Context(), `SELECT set_config('org.agent', $1, false), set_config('search_path', 'board_private, public', false)`, member)
	must(s.t, err)
	rows, _ := conn.Query(s.t.Context(), statement, pgx.QueryExecModeSimpleProtocol)
	values, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) { return string(row.RawValues()[0]), nil })
	must(s.t, err)
	return strings.Join(values, "; ")
}

func (s *site) is(statement, want string) {
	s.t.Helper()
	same(s.t, statement, s.sql("owner", statement), want)
}

func tally(report *client.ImportReport) [4]int {
	return [4]int{report.Created, report.Updated, report.Unchanged, report.Kept}
}

func noted(t testing.TB, report *client.ImportReport, wants ...string) {
	t.Helper()
	all := ""
	for _, note := range report.Notes {
		all += note.Kind + " " + client.Value(note.SourceId) + " " + note.Text + "\n"
	}
	for _, want := range wants {
		if !strings.Contains(all, want) {
			t.Errorf("no note has %q:\n%s", want, all)
		}
	}
}
