package fleet

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

// initIn runs a script in a new repository, and then Init. It returns the repo's entry, the file and the notes.
func initIn(t *testing.T, script string) (repo Repo, text string, notes []string) {
	t.Helper()
	dir, bin := filepath.Join(t.TempDir(), "My Shop"), t.TempDir()
	t.Setenv("HOME", bin)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	const begin = `ln -s /bin/sh "$HOME/codex"; ln -s /bin/sh "$HOME/npm"
		git config --global user.name Ada; git config --global user.email ada@example.com
		commit() { git add .; git commit --allow-empty -m "$1"; }
		git init -b main "$0"; cd "$0"; commit Begin; `
	if out, err := exec.CommandContext(t.Context(), "sh", "-ec", begin+script, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	path := filepath.Join(dir, DefaultFile)
	notes, err := Init(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	file, err := Load(path)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, content)
	}
	return file.Repos["my-shop"], string(content), notes
}

func TestInitWritesTheCommandsOfTheBaseSoThatTheyReadBack(t *testing.T) {
	repo, text, notes := initIn(t, `mkdir 'web: #1'
		echo '{"scripts": {"build": "tsc", "test": "node --test dist/"}}' > 'web: #1/package.json'; commit Add
		git checkout -b today; git rm -r web*; commit Remove`)
	if repo.Base != "main" || repo.Setup != "(cd 'web: #1' && npm install --no-package-lock)" || len(notes) != 0 ||
		len(repo.Checks) != 2 || repo.Checks[0].Name != "web: #1 build" || repo.Checks[1].Text != "cd 'web: #1' && npm test" {
		t.Errorf("the repo is %+v, with the notes %q, in:\n%s", repo, notes, text)
	}
}

func TestInitSaysWhenItFindsNoCheck(t *testing.T) {
	repo, text, notes := initIn(t, "")
	if len(repo.Checks) != 0 || len(notes) != 1 || !strings.Contains(notes[0], "not checked") || !strings.Contains(text, "# "+notes[0]) {
		t.Errorf("the notes are %q, and the file is:\n%s", notes, text)
	}
}

func TestInitSquashesUnlessRecentHistoryIsMerges(t *testing.T) {
	const merge = `git checkout -B side; commit Work; git checkout main; git merge --no-ff --no-edit side; `
	for script, want := range map[string]client.Land{
		"":                                     client.LandSquash,
		merge + merge + "commit Release":       client.LandMerge,
		merge + "commit A; commit B; commit C": client.LandSquash,
	} {
		if repo, text, _ := initIn(t, script); client.Value(repo.Land) != want {
			t.Errorf("after %q, the file is:\n%s", script, text)
		}
	}
}

func TestInitStacksAndProtectsWhatSaysThatAChangePasses(t *testing.T) {
	repo, text, _ := initIn(t, `mkdir -p .github/workflows scripts; touch .github/workflows/ci.yml scripts/run.sh
		echo '{"scripts": {"test": "sh scripts/run.sh"}, "devDependencies": {"vitest": "3"}}' > package.json; commit Add`)
	for _, want := range []string{"test/", "*.test.*", "vitest.*", ".github/workflows/", "package.json", "/scripts/run.sh"} {
		if !repo.Stack || !slices.Contains(repo.Protect, want) {
			t.Errorf("the file does not stack, or does not protect %s:\n%s", want, text)
		}
	}
}

func TestProtectRefusesWhatWouldNameNoFile(t *testing.T) {
	for pattern, good := range map[string]bool{"test/**": true, "!test/data/": true, ".github/": true, "./test": false, "*.{js,ts}": false, "": false, "#1": false} {
		if err := (&Repo{Protect: []string{pattern}}).Check(); (err == nil) != good {
			t.Errorf("%q gives %v", pattern, err)
		}
	}
}
