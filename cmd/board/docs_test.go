package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

// TestTheDocsCommandsWork runs each page's `sh` blocks as one script, on a fresh server, and then its
// `sql` blocks. A block that needs another program or a person is marked `shell` instead.
func TestTheDocsCommandsWork(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"cli.md", "import.md", "inbox.md", "json-routes.md", "mcp.md", "overnight.md", "process.md", "removing.md", "reports.md", "sql.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("../../docs", page))
			must(t, err)
			server, home := servertest.Start(t), t.TempDir()
			script := strings.ReplaceAll(blocks(text, "sh"), "http://127.0.0.1:7420", server.URL)
			if script == "" {
				t.Fatal("the page has no commands")
			}
			// Roles span databases, so a repeat of this test needs names of its own.
			script = regexp.MustCompile(`sql-login \w+`).ReplaceAllString(script, "${0}"+strings.TrimPrefix(server.URL, "http://127.0.0.1:"))
			shell := exec.CommandContext(t.Context(), "sh", "-eux", "-c", script)
			shell.Dir = home
			shell.Env = []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GORACE=atexit_sleep_ms=0",
				datadir.Variable + "=" + server.DataDir, "DATABASE_URL=" + server.DatabaseURL,
			}
			if output, err := shell.CombinedOutput(); err != nil || strings.Contains(string(output), `"isError":true`) {
				t.Fatalf("%v\n%s", err, output)
			}
			if statements := blocks(text, "sql"); statements != "" {
				storetest.Exec(t, storetest.Login(t, server.DatabaseURL, "sb_org"), statements)
			}
		})
	}
}

func blocks(page []byte, language string) string {
	var all strings.Builder
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllSubmatch(page, -1) {
		all.Write(block[1])
	}
	return all.String()
}

// jq stands in for `jq -r .a.b`, the only form that the pages use, so that the tests need not have it installed.
func jq() {
	var value json.RawMessage
	err := json.NewDecoder(os.Stdin).Decode(&value)
	for _, key := range strings.Split(os.Args[len(os.Args)-1], ".")[1:] {
		var object map[string]json.RawMessage
		if err == nil {
			err = json.Unmarshal(value, &object)
		}
		value = object[key]
	}
	var text string
	if err != nil || json.Unmarshal(value, &text) != nil {
		fmt.Fprintln(os.Stderr, "jq: no text at", os.Args[len(os.Args)-1])
		os.Exit(1)
	}
	fmt.Println(text)
}
