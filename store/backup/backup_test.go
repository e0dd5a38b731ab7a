package backup_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/migrations"
	"agentboard/store/backup"
	"agentboard/store/fault"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask returns the text that a query gives the holder of a token.
func ask(t *testing.T, server *localpg.Server, token, query string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), server.URL())
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `SELECT set_config('org.token', $1, false)`, token)
	must(t, err)
	must(t, conn.QueryRow(t.Context(), query).Scan(&answer))
	return answer
}

func start(t *testing.T, dir string) *localpg.Server {
	t.Helper()
	server, err := localpg.Start(t.Context(), localpg.Config{Dir: dir, Disposable: true})
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

const everything = `SELECT string_agg(line, E'\n') FROM board_export() line`

func TestABackupComesBackTheSame(t *testing.T) {
	t.Parallel()
	ctx, dir, path := t.Context(), storetest.DataDir(t), filepath.Join(t.TempDir(), "board.dump")
	if err := backup.Write(ctx, dir, path); !fault.Is(err, fault.NotFound) {
		t.Errorf("a backup of an empty folder: %v", err)
	}
	server := start(t, dir)
	must(t, migrations.Apply(ctx, storetest.Connect(t, server.URL())))
	token := ask(t, server, "", `SELECT board_private.bootstrap('owner')`)
	ask(t, server, token, `SELECT (board_attachment_create((board_card_create(title => 'Saved')).id, 'a', '\x00ff')).name`)
	saved := ask(t, server, token, everything)
	must(t, backup.Write(ctx, dir, path))
	const claim = `SELECT run_id::text FROM board_card_claim(card => (SELECT id FROM board_card_create(title => 'Later', assignee => 'owner')))`
	lostRun := ask(t, server, token, claim)
	later, cursor := ask(t, server, token, everything), ask(t, server, token, `SELECT board_cursor()::text`)

	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path+".cut", whole[:len(whole)*9/10], 0o600))
	if _, err := backup.Restore(ctx, dir, path+".cut", backup.Options{Force: true}); !fault.Is(err, fault.Invalid) {
		t.Errorf("a backup that is cut short: %v", err)
	}
	if _, err := backup.Restore(ctx, dir, path, backup.Options{}); !fault.Is(err, fault.Conflict) {
		t.Errorf("over cards, without force: %v", err)
	}
	if ask(t, server, token, everything) != later {
		t.Error("a refused restore changed the database")
	}

	fresh, err := backup.Restore(ctx, dir, path, backup.Options{Force: true, OwnerToken: token})
	must(t, err)
	if got := ask(t, server, token, everything); got != saved || fresh != "" {
		t.Errorf("while it serves, with the new token %q:\n%s\nwant:\n%s", fresh, got, saved)
	}
	if got := ask(t, server, token, `SELECT string_agg(kind, ' ') FROM board_changes(`+cursor+`)`); got != "board_restored" {
		t.Errorf("a follower goes on with %q", got)
	}
	if run := ask(t, server, token, claim); run == lostRun {
		t.Errorf("run %s was given out again", run)
	}

	elsewhere := storetest.DataDir(t)
	fresh, err = backup.Restore(ctx, elsewhere, path, backup.Options{})
	must(t, err)
	if got := ask(t, start(t, elsewhere), fresh, everything); got != saved {
		t.Errorf("in a new folder:\n%s\nwant:\n%s", got, saved)
	}
}
