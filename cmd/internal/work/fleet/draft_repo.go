package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// testCommands are found by a file at the top of the repository that holds a pattern. The first that fits is taken.
var testCommands = []struct{ file, holds, setup, check string }{
	{"Makefile", `(?m)^test\s*:`, "", "make test"},
	{"go.mod", ``, "", "go test ./..."},
	{"Cargo.toml", ``, "", "cargo test"},
	{"pnpm-lock.yaml", ``, "pnpm install --frozen-lockfile", "pnpm test"},
	{"yarn.lock", ``, "yarn install --frozen-lockfile", "yarn test"},
	{"package-lock.json", ``, "npm ci", "npm test"},
	{"package.json", ``, "npm install --no-package-lock", "npm test"},
	{"uv.lock", `name = "pytest"`, "uv sync --frozen", "uv run pytest"},
	{"pyproject.toml", `pytest`, "", "python3 -m pytest"},
	{"pytest.ini", ``, "", "python3 -m pytest"},
}

func holds(dir, file, pattern string) bool {
	content, err := os.ReadFile(filepath.Join(dir, file))
	return err == nil && regexp.MustCompile(pattern).Match(content)
}

// draftRepo is the repos section for the repository that dir is in, or empty if it is in none that has a commit.
func draftRepo(dir string) string {
	git := func(args ...string) string {
		out, _ := exec.CommandContext(context.Background(), "git", append([]string{"-C", dir}, args...)...).Output() //nolint:gosec // Constants.
		return strings.TrimSpace(string(out))
	}
	top, branch := git("rev-parse", "--show-toplevel"), git("symbolic-ref", "--quiet", "--short", "HEAD")
	if top == "" || git("rev-parse", "--quiet", "--verify", "HEAD") == "" {
		return ""
	}
	// The remote's own base, or a usual one, and not whatever branch the person is on today.
	for _, usual := range []string{strings.TrimPrefix(git("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"), "origin/"), "main", "master"} {
		if usual != "" && git("rev-parse", "--quiet", "--verify", "refs/heads/"+usual) != "" {
			branch = usual
			break
		}
	}
	name := strings.Trim(regexp.MustCompile(`[^a-z0-9._-]+`).ReplaceAllString(strings.ToLower(filepath.Base(top)), "-"), "-._")
	text := fmt.Sprintf("\n# A card in a repo gets a branch of its own, and is done once it has been checked, reviewed and merged.\nrepos:\n  %s:\n    path: %s\n    base: %s\n",
		cmp.Or(name, "repo"), cmp.Or(strings.TrimSuffix(git("rev-parse", "--show-cdup"), "/"), "."), plainOrQuoted(cmp.Or(branch, "main")))

	commands := "    # check: make test   # what must pass before a card is done\n"
	hasScript := holds(top, "package.json", `"test"\s*:`) && !holds(top, "package.json", `no test specified`)
	for _, found := range testCommands {
		isNode := strings.HasSuffix(found.check, "pm test") || found.check == "yarn test"
		if holds(top, found.file, found.holds) && (hasScript || !isNode) {
			if commands = "    check: " + found.check + "\n"; found.setup != "" {
				commands = "    setup: " + found.setup + "\n" + commands
			}
			break
		}
	}
	return text + commands + "    reviewer: owner      # or an agent; left out, what passes its checks lands unseen\n" +
		"    # remote: origin     # push branches and land there, and not in this checkout\n"
}

func plainOrQuoted(text string) string {
	if regexp.MustCompile(`^\w[\w./-]*$`).MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
