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

	"agentboard/cmd/internal/work/fleet/guess"
	"agentboard/cmd/internal/work/git"
)

const draftRepoHead = `
# A card in a repo gets a branch of its own, and is done once it has been checked, reviewed and merged.
repos:
`

const draftReview = `    reviewer: owner      # or an agent; left out, what passes its checks lands unseen
    stack: true          # a card may start on a checked change that still waits for review
`

const draftRemote = "    # remote: origin     # push branches and land there, and not in this checkout\n"

// draftRepo is the repos section for the repository that dir is in, or empty if it is in none that has a commit.
// The notes say where the guess needs a person. They are in the text too, as comments.
func draftRepo(ctx context.Context, dir string, askHost bool) (text string, notes []string, err error) {
	repository := git.In(dir, os.Environ())
	ask := func(args ...string) string {
		out, _ := repository.Run(ctx, args...) // For each of these queries, a failure means "none".
		return out
	}
	top := ask("rev-parse", "--show-toplevel")
	if top == "" || ask("rev-parse", "--quiet", "--verify", "HEAD") == "" {
		return "", nil, nil
	}
	// The remote's own base, or a usual one, comes before whatever branch the person is on today.
	base, commit := "main", "HEAD"
	for _, branch := range []string{
		strings.TrimPrefix(ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"), "refs/remotes/origin/"),
		"main", "master", ask("branch", "--show-current"),
	} {
		if found := ask("rev-parse", "--quiet", "--verify", "refs/heads/"+branch); found != "" {
			base, commit = branch, found
			break
		}
	}
	commands, err := guess.For(ctx, repository, commit, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	if err != nil {
		return "", nil, fmt.Errorf("read the branch %s: %w", base, err)
	}

	name := strings.Trim(regexp.MustCompile(`[^a-z0-9._-]+`).ReplaceAllString(strings.ToLower(filepath.Base(top)), "-"), "-._")
	path := cmp.Or(strings.TrimSuffix(ask("rev-parse", "--show-cdup"), "/"), ".")
	text = draftRepoHead + fmt.Sprintf("  %s:\n    path: %s\n    base: %s\n", cmp.Or(name, "repo"), path, plainOrQuoted(base))
	text += draftCommands(commands) + draftProtect(commands.Protect)
	var host draftHost
	if askHost {
		host = findHost(ctx, repository, base)
	}
	if host.protected {
		text += draftPullRequest + draftReview
	} else {
		text += draftLand(strings.Split(ask("log", "--first-parent", "--max-count=30", "--format=%p", "--no-show-signature", commit, "--"), "\n"))
		text += draftReview + draftRemote
	}
	return text + host.keys, append(commands.Notes, host.notes...), nil
}

func draftCommands(commands guess.Commands) string {
	var text strings.Builder
	for _, note := range commands.Notes {
		fmt.Fprintf(&text, "    # %s\n", note)
	}
	if commands.Setup != "" {
		fmt.Fprintf(&text, "    setup: %s\n", plainOrQuoted(commands.Setup))
	}
	switch len(commands.Checks) {
	case 0:
		text.WriteString("    # check: make test\n")
	case 1:
		fmt.Fprintf(&text, "    check: %s\n", plainOrQuoted(commands.Checks[0].Command))
	default:
		text.WriteString("    check:\n")
		for _, check := range commands.Checks {
			fmt.Fprintf(&text, "      %s: %s\n", plainOrQuoted(check.Name), plainOrQuoted(check.Command))
		}
	}
	if commands.Preview != "" {
		fmt.Fprintf(&text, "    preview: %s\n", plainOrQuoted(commands.Preview))
	}
	return text.String()
}

func draftProtect(patterns []string) string {
	if len(patterns) == 0 {
		return ""
	}
	const width = 100
	lines := []string{"    # A change that passes only with its own version of these files is reviewed by a person.", "    protect: ["}
	for i, pattern := range patterns {
		if !regexp.MustCompile(`^[\w./-]+$`).MatchString(pattern) {
			pattern = strconv.Quote(pattern)
		}
		switch last := &lines[len(lines)-1]; {
		case i == 0:
			*last += pattern
		case len(*last)+len(pattern) < width:
			*last += ", " + pattern
		default:
			*last += ","
			lines = append(lines, "      "+pattern)
		}
	}
	return strings.Join(lines, "\n") + "]\n"
}

// draftLand follows the base's recent commits, each given as its parents. People who merge their branches also commit
// directly now and then, so a third of them being merges is enough.
func draftLand(parents []string) string {
	merges := 0
	for _, of := range parents {
		if strings.Contains(of, " ") {
			merges++
		}
	}
	if 3*merges >= len(parents) {
		return "    land: merge          # as this branch's history does; or squash\n"
	}
	return "    land: squash         # one commit for each card; or merge\n"
}

func plainOrQuoted(text string) string {
	if regexp.MustCompile(`^[\w.(][\w ./@&()=*'\[\]:-]*[\w.)']$`).MatchString(text) && !strings.Contains(text, ": ") {
		return text
	}
	return strconv.Quote(text)
}
