package git_test

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/work/git"
)

func inEmptyFolder(t *testing.T) git.Git {
	t.Helper()
	return git.In(t.TempDir(), []string{"PATH=" + os.Getenv("PATH")})
}

func TestASlowReaderGetsAllThatGitPrinted(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("A line\n", 7000)
	var got []byte
	err := inEmptyFolder(t).Input(strings.NewReader(text)).Read(t.Context(), func(output io.Reader) (err error) {
		time.Sleep(2 * time.Second) // By then git has long ended.
		got, err = io.ReadAll(output)
		return err
	}, "stripspace")
	if err != nil || string(got) != text {
		t.Errorf("it got %d of %d bytes; %v", len(got), len(text), err)
	}
}

func TestADaemonThatKeepsGitsOutputOpenIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	// The daemon stays until the test's folder is removed.
	g := inEmptyFolder(t).Set("alias.linger", `!(while [ -d "$PWD" ]; do sleep 0.1; done &); echo Started`)
	if got, err := g.Run(t.Context(), "linger"); err != nil || got != "Started" {
		t.Errorf("it printed %q; %v", got, err)
	}
}
