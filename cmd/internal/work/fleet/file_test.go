package fleet

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, content string) (File, error) {
	t.Helper()
	if err := os.WriteFile(DefaultFile, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("")
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "/home/sam")
	const clean = "agents:\n  ada:\n    runtime: claude-code\n    silence: 90s\n    sandbox: off\n    env: keys/ada.env\n    writable: [~/.npm]\n"
	want, err := load(t, clean)
	if err != nil {
		t.Fatal(err)
	}
	if c := want.lane("ada"); *c.Silence != 90*time.Second || *c.Sandbox || !*c.Breaker || c.Writable[0] != "/home/sam/.npm" || c.EnvFile != filepath.Join(c.Dir, "keys/ada.env") {
		t.Errorf("the lane is %+v", c)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{
		"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide,
		"Agents:\n  Ada: {Runtime: Claude-Code, silence: 90, sandbox: no, env: keys/ada.env, writable: ~/.npm}",
	} {
		if got, err := load(t, content); err != nil || !reflect.DeepEqual(got.Keys, want.Keys) {
			t.Errorf("%q gives %+v, %v", content, got, err)
		}
	}
}

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for content, want := range map[string]string{
		"":                           "board.yaml: the file is empty",
		"agents:":                    "names no agent",
		"agents:\n  - ada":           "board.yaml:2: agents: expected names",
		"agents:\n\tada:":            "board.yaml:2: this line is indented with a tab",
		"agents:\n  ada: {model: x}": "board.yaml:2: ada: it has no runtime",
		"repos:\n  shop:\n    protect:\n      - *.test.js":           "put quotes around text that begins with *",
		"repos:\n  shop:\n    protect: [test/, **/*_test.go]":        "put quotes around text that begins with *",
		"repos:\n  shop:\n    issues: ai: ready":                     "has a colon and a space in it",
		"repos:\n  shop:\n    protect:\n      - !test/data":          "board.yaml:4: YAML takes a ! at the start for a tag",
		"repos:\n  shop:\n    check: {été: ! grep -r TODO src}":      "board.yaml:3: YAML takes a ! at the start for a tag",
		"agents:\n  ada: {runtime: codex}\n  Ada: {runtime: codex}":  "board.yaml:3: agents: Ada repeats the name on line 2",
		"agents:\n  ada:\n    runtime: codex\n    modal: x":          `board.yaml:4: ada: "modal" is not one of the keys`,
		"agents:\n  ada:\n    runtime: codex\n    silence: soon":     `board.yaml:4: ada: silence: "soon" is not a duration`,
		"agents:\n  ada: {runtime: gemini}":                          "needs a `command` or `acp`",
		"agents:\n  ada: {runtime: gemini, acp: gemini --acp}":       "write it as a list: [gemini, --acp]",
		"agents:\n  ada: {runtime: human, command: [x]}":             "takes no lane",
		"agents:\n  ada: {runtime: shell, command: [x], usage: gpt}": "is not one of: claude-code, codex",
		strings.Repeat("#", maxFileBytes+1):                          "larger than 1 MiB",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", content, err, want)
		}
	}
}

func TestInitWritesWhatUpWouldGuessAndOverwritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	if err := os.Symlink("/bin/sh", filepath.Join(bin, "codex")); err != nil {
		t.Fatal(err)
	}
	guessed, err := Load("")
	if err != nil || !guessed.Guessed || len(guessed.Agents) != 1 || guessed.Agents["codex"].Runtime != "codex" {
		t.Fatalf("the guess is %+v, %v", guessed, err)
	}
	if _, err := Init(t.Context(), DefaultFile); err != nil {
		t.Fatal(err)
	}
	if written, err := Load(""); err != nil || written.Guessed || !reflect.DeepEqual(written.Agents, guessed.Agents) {
		t.Errorf("the file gives %+v, %v", written, err)
	}
	if _, err := Init(t.Context(), DefaultFile); err == nil || !strings.Contains(err.Error(), "already there") {
		t.Errorf("a second time gives %v", err)
	}
	draft, _ := Draft(t.TempDir())
	if _, err := load(t, strings.ReplaceAll(string(draft), "\n    # ", "\n    ")); err != nil {
		t.Errorf("with its comments put to use: %v", err)
	}
}
