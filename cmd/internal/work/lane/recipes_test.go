package lane_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

// recipe is the first block of code under a heading of the lanes' manual.
func (b *rig) recipe(heading string) string {
	b.t.Helper()
	page, err := os.ReadFile("../../../../docs/lanes.md")
	b.check(err)
	return string(regexp.MustCompile("(?s)### " + heading + "\n.*?```\\w+\n(.*?)```").FindSubmatch(page)[1])
}

func (b *rig) writeProgram(name, content string) {
	b.t.Helper()
	b.write(name, content)
	b.check(os.Chmod(filepath.Join(b.dir, name), 0o700))
}

func (b *rig) shell(token, script string) string {
	b.t.Helper()
	out, err := b.command("sh", b.url, token, "-ec", script).CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestTheShellScriptRecipeWorks(t *testing.T) {
	b := newRig(t)
	b.write("work.sh", b.recipe("A shell script"))
	b.write("Makefile", "test:\n\ttrue\n")
	card := b.create("Test")
	b.once(". ./work.sh")
	b.wantText("the result", client.Value(b.wantRuns(card, done).Summary), "The tests pass")
}

func TestTheHermesRecipeKeepsTheWholeAnswer(t *testing.T) {
	b := newRig(t)
	b.board("member", "edit", "ada", "--runtime", "hermes")
	b.writeProgram("bin/hermes", "#!/bin/sh\ngrep -q Explain || exit 1\nprintf 'First point.\\n\\nSecond point.\\n'")
	b.env = []string{"PATH=" + b.dir + "/bin:" + workerPath()}
	card := b.create("Explain")
	b.shell(b.token, strings.Replace(b.recipe("Hermes"), "board lane", "board lane --once", 1))
	if result := client.Value(b.wantRuns(card, done).Summary); result != "First point.\n\nSecond point." {
		t.Errorf("the result is %q", result)
	}
}

func TestARepeatedCreateMakesOneCardWithTheAgentsOwnToken(t *testing.T) {
	b := newRig(t)
	line := `board create "Triage new issues" --to ada --idempotency-key triage-2027-01-31`
	if first, again := b.shell(b.token, line), b.shell(b.token, line); !strings.HasPrefix(first, "t_") || again != first {
		t.Errorf("it printed %q, and then %q", first, again)
	}
}

func TestTheGuidesFirstStepWorksForEveryKindOfMember(t *testing.T) {
	b := newRig(t)
	b.board("member", "add", "helper", "--runtime", "session")
	step := regexp.MustCompile("(?s)1\\. `(.*?)`.*?`(.*?)`").FindStringSubmatch(b.board("guide"))
	for name, token := range map[string]string{"ada": b.token, "helper": b.board("token", "create", "helper")} {
		card := b.create("Work", "--to", name)
		b.wantText(name+"'s list", b.shell(token, step[1]), card)
		b.wantText(name+"'s claim", b.shell(token, strings.Replace(step[2], "CARD", card, 1)), "run: ")
	}
}
