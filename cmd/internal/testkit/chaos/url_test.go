package chaos

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentboard/cmd/internal/cli"
	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

// variables are all that a run of the CLI has in its environment.
type variables map[string]string

func (v variables) try(t *testing.T, args ...string) (code int, output string) {
	t.Helper()
	var out, errOut bytes.Buffer
	app := cli.App{In: strings.NewReader(""), Out: &out, Err: &errOut, LookupEnv: func(name string) (string, bool) {
		value, ok := v[name]
		return value, ok
	}}
	if code = app.Run(t.Context(), args); code != 0 {
		return code, errOut.String()
	}
	return 0, strings.TrimSpace(out.String())
}

func (v variables) board(t *testing.T, args ...string) string {
	t.Helper()
	code, output := v.try(t, args...)
	if code != 0 {
		t.Errorf("board %s: exit %d: %s", strings.Join(args, " "), code, output)
	}
	return output
}

// newLoginName differs each time, since roles span databases.
func newLoginName() string { return "login_" + strings.ToLower(rand.Text()) }

func withPoolOf(databaseURL string, connections int) string {
	return fmt.Sprint(databaseURL, "&pool_max_conns=", connections)
}

func TestPoolMaxConnsSizesThePoolAndSparesListen(t *testing.T) {
	const pool, serversOwn, listeners = 2, 4, 1
	for _, listenURL := range []bool{false, true} {
		t.Run(fmt.Sprint("DATABASE_LISTEN_URL ", listenURL), func(t *testing.T) {
			s := servertest.Start(t, func(c *server.Config) {
				if c.DatabaseURL = withPoolOf(c.DatabaseURL, pool); listenURL {
					c.DatabaseListenURL = c.DatabaseURL
				}
			})
			watcher := storetest.Connect(t, s.DatabaseURL)
			connections := func(query string) (n int) {
				if err := watcher.QueryRow(t.Context(), `SELECT count(*) FROM pg_stat_activity
					WHERE datname = current_database() AND usename = user AND pid <> pg_backend_pid() AND query LIKE $1`, query).Scan(&n); err != nil {
					t.Fatal(err)
				}
				return n
			}
			eventually(t, "the server listens", func() bool { return connections("LISTEN board") == listeners })

			owner := variables{"BOARD_URL": s.URL, "BOARD_TOKEN": s.OwnerToken}
			var members []variables
			for i := range 12 {
				name := fmt.Sprint("agent", i)
				owner.board(t, "member", "add", name, "--runtime", "codex")
				members = append(members, variables{"BOARD_URL": s.URL, "BOARD_TOKEN": owner.board(t, "token", "create", name)})
			}
			var working sync.WaitGroup
			for _, member := range members {
				working.Go(func() {
					for range 3 {
						member.board(t, "create", "One of many")
					}
				})
			}
			working.Wait()
			if open := connections("%"); open > pool+serversOwn+listeners {
				t.Errorf("with a pool of %d, the server has %d connections", pool, open)
			}
		})
	}
}

func TestSQLLoginWithPoolMaxConnsPrintsAURLForPsql(t *testing.T) {
	s, psql := servertest.Start(t), filepath.Join(findInstallation(t).bin, "psql")
	variables{"BOARD_URL": s.URL, "BOARD_TOKEN": s.OwnerToken}.board(t, "create", "Seen from psql")
	login := variables{"DATABASE_URL": withPoolOf(s.DatabaseURL, 5)}.board(t, "sql-login", newLoginName(), "--trusted", "--agent", "owner")
	output, err := exec.CommandContext(t.Context(), psql, "-XAtwc", "SELECT title FROM cards", login).CombinedOutput()
	if err != nil || string(output) != "Seen from psql\n" {
		t.Errorf("psql gives %v: %s", err, output)
	}
}

// throughBouncer returns a login's URL by way of a PgBouncer in transaction mode, whose one connection all clients share.
func throughBouncer(t *testing.T, login string) *url.URL {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian has it, outside an ordinary user's PATH
	}
	postgres, direct, address := findInstallation(t), storetest.Connect(t, login).Config(), freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	settings := filepath.Join(postgres.folder(t), "pgbouncer.ini")
	if err := os.WriteFile(settings, fmt.Appendf(nil, "[databases]\nboard = host=%s port=%d dbname=%s user=%s password=%s\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n",
		direct.Host, direct.Port, direct.Database, direct.User, direct.Password, port), 0o644); err != nil {
		t.Fatal(err)
	}
	spawn(t, postgres.account, nil, program, settings)
	eventually(t, "PgBouncer listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	})
	bounced := must(url.Parse(login))(t)
	query := bounced.Query()
	query.Del("host")
	query.Del("port")
	query.Set("sslmode", "disable")
	bounced.Host, bounced.Path, bounced.RawQuery = address, "/board", strings.ReplaceAll(query.Encode(), "+", "%20")
	return bounced
}

func TestTheCLIReachesTheDatabaseThroughPgBouncer(t *testing.T) {
	s := servertest.Start(t)
	admin := variables{"DATABASE_URL": s.DatabaseURL}
	trusted := throughBouncer(t, admin.board(t, "sql-login", newLoginName(), "--trusted", "--agent", "owner"))
	ordinary := throughBouncer(t, admin.board(t, "sql-login", newLoginName()))
	bare := *trusted
	bare.RawQuery = "sslmode=disable"

	for name, env := range map[string]variables{
		"the agent in the URL": {"SB_ORG_DB_URL": trusted.String()},
		"ORG_AGENT":            {"SB_ORG_DB_URL": bare.String(), "ORG_AGENT": "owner"},
		"ORG_TOKEN":            {"SB_ORG_DB_URL": ordinary.String(), "ORG_TOKEN": s.OwnerToken},
		"the token in the URL": {"SB_ORG_DB_URL": ordinary.String() + "&options=-c%20org.token%3D" + s.OwnerToken},
	} {
		for range 2 { // A second client meets whatever the first has prepared.
			env.board(t, "create", "With "+name)
		}
		if list := env.board(t, "list"); strings.Count(list, "With "+name) != 2 {
			t.Errorf("with %s, the list is:\n%s", name, list)
		}
	}
	// No identity stays on the shared connection.
	for _, address := range []*url.URL{&bare, ordinary} {
		if code, output := (variables{"SB_ORG_DB_URL": address.String()}).try(t, "list"); code != 4 {
			t.Errorf("with no identity, the exit code is %d: %s", code, output)
		}
	}
}
