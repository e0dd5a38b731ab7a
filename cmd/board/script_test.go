package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) {
	testscript.Main(withDatabase{m}, map[string]func(){"board": main, "jq": jq})
}

type withDatabase struct{ *testing.M }

func (m withDatabase) Run() int {
	code := m.M.Run()
	if err := storetest.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stop PostgreSQL:", err)
		return 1
	}
	return code
}

type serverKey struct{}

// TestScripts runs each script in testdata against a server of its own. With nothing set, board
// finds that server through its data folder, and acts as the owner.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			server := servertest.Start(env.T().(testing.TB))
			env.Values[serverKey{}] = server
			env.Setenv(datadir.Variable, server.DataDir)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("TZ", "UTC")
			env.Setenv("SERVER", server.URL)
			env.Setenv("OWNER_TOKEN", server.OwnerToken)
			env.Setenv("DATABASE_URL", server.DatabaseURL)
			env.Setenv("UNIQUE", strings.TrimPrefix(server.URL, "http://127.0.0.1:")) // Roles span databases.
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"keep": keep, "exits": exits, "as": as, "server": controlServer,
		},
	})
}

// keep NAME [PATTERN] sets a variable to the last output, or to the pattern's group in that or in
// the last error output.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(value + "\n" + ts.ReadFile("stderr"))
		if match == nil {
			ts.Fatalf("no match for %s", args[1])
		}
		value = match[1]
	}
	ts.Setenv(args[0], value)
}

// exits CODE COMMAND... runs a command that must end with this exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if failure, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// as MEMBER makes later commands use a new token of that member.
func as(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("BOARD_TOKEN", ts.Getenv("OWNER_TOKEN"))
	ts.Check(ts.Exec("board", "token", "create", args[0]))
	keep(ts, false, []string{"BOARD_TOKEN"})
}

// server stop|restart
func controlServer(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value(serverKey{}).(*servertest.Server)
	if args[0] == "stop" {
		server.Stop()
	} else {
		server.Restart()
	}
}
