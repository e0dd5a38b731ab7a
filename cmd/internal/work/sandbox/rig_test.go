package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/testkit/agenttest"
	"agentboard/cmd/internal/work/sandbox/environment"
)

// rig is a made-up person's home, with a checkout in it and a workspace in the lane's state folder.
type rig struct {
	t    testing.TB
	home string
	// person holds the lane's variables.
	person map[string]string
	site   Site
}

func newRig(t testing.TB) *rig {
	t.Helper()
	home := t.TempDir()
	b := &rig{t: t, home: home, person: map[string]string{"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}}
	b.site = Site{
		Dir: b.path(".local/state/board/cards/one"), Home: b.path(".local/state/board/home"),
		Checkout: b.path("code/shop"), GitDir: b.path("code/shop/.git"),
	}
	b.write(".local/state/board/cards/one/README", "the workspace")
	b.write("code/shop/.git/config", "made-up-secret")
	t.Cleanup(func() { _ = removeAll(home) })
	return b
}

// eachBackend runs a test under bubblewrap and under srt. No other test runs meanwhile.
func eachBackend(t *testing.T, test func(b *rig)) {
	t.Helper()
	t.Run("bubblewrap", func(t *testing.T) { test(newRig(t)) })
	t.Run("srt", func(t *testing.T) {
		useSRT(t)
		test(newRig(t))
	})
}

func useSRT(t *testing.T) {
	t.Helper()
	usual, chosen := available, srt(filepath.Join(agenttest.SRT(t), "srt"))
	available = func() (backend, error) { return chosen, nil }
	t.Cleanup(func() { available = usual })
}

func (b *rig) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *rig) path(name string) string { return filepath.Join(b.home, name) }

// write makes a file in the home, which is executable if it begins with #!.
func (b *rig) write(name, content string) {
	b.t.Helper()
	mode := os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	b.check(os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	b.check(os.WriteFile(b.path(name), []byte(content), mode))
}

func (b *rig) read(name string) string {
	content, _ := os.ReadFile(b.path(name))
	return string(content)
}

func (b *rig) link(name, target string) {
	b.t.Helper()
	b.check(os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	b.check(os.Symlink(target, b.path(name)))
}

func (b *rig) addToPath(names ...string) {
	for _, name := range names {
		b.person["PATH"] = b.path(name) + ":" + b.person["PATH"]
	}
}

func (b *rig) shell() Shell {
	return Shell{Env: environment.ForTools(b.person), Person: b.person, Hidden: []string{b.path(".local/state/board")}}
}

// run gives a script the person's real home as $1.
func (b *rig) run(script string) Result {
	b.t.Helper()
	result, err := b.shell().Run(b.t.Context(), b.site, Script{Text: script, Args: []string{b.home}, Timeout: 3 * time.Minute})
	b.check(err)
	return result
}

func (b *rig) pass(script string) string {
	b.t.Helper()
	result := b.run("set -e\n" + script)
	if !result.Passed {
		b.t.Fatalf("%s\nfailed:\n%s", script, result.Output)
	}
	return result.Output
}

// try runs commands in one sandbox, and checks which of them succeed.
func (b *rig) try(allowed, refused []string) {
	b.t.Helper()
	all, script := slices.Concat(allowed, refused), ""
	for i, attempt := range all {
		script += fmt.Sprintf("(%s) && echo could %d.\n", attempt, i)
	}
	output := b.run(script + "echo tried").Output
	if !strings.Contains(output, "tried") {
		b.t.Fatalf("the script did not run:\n%s", output)
	}
	for i, attempt := range all {
		if could := strings.Contains(output, fmt.Sprintf("could %d.", i)); could != (i < len(allowed)) {
			b.t.Errorf("%s: succeeded is %t", attempt, could)
		}
	}
	if b.t.Failed() {
		b.t.Log(output)
	}
}
