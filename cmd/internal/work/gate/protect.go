package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/git"
)

// judgeChange gives a described change its checks. If they pass, they run again with the protected files of its base.
func (g *Gate) judgeChange(ctx context.Context, change *client.ChangeSubmitInput, again bool, p Progress) error {
	results, err := g.Judge(ctx, change.Head, change.Base, again, p)
	if change.Checks = results; err != nil || len(results) == 0 || results.Failed() != nil {
		return err
	}
	touched, err := g.Repo().Matching(ctx, g.Protect, change.Base, change.Head)
	if err != nil {
		return err
	}
	why, err := g.judgeUndone(ctx, change.Head, change.Base, touched, p)
	if change.PassesOnlyWithOwn = new(why != ""); why != "" {
		change.Note = new(strings.TrimSpace(client.Value(change.Note) + " " + why))
	}
	return err
}

// JudgeBatch checks a batch, and if it passes, checks it once more with the protected files as the base has them. A person
// has accepted those of a change that passes only with its own, so they stay. It also returns why the second run fails, or "".
func (g *Gate) JudgeBatch(ctx context.Context, base string, batch []Landing, p Progress) (results Results, why string, err error) {
	if results, err = g.Judge(ctx, batch[len(batch)-1].Commit, base, false, p); err != nil || len(results) == 0 || results.Failed() != nil {
		return results, "", err
	}
	first, tip := map[string]git.Entry{}, base
	for _, l := range batch {
		touched, err := g.Repo().Matching(ctx, g.Protect, tip, l.Commit)
		if err != nil {
			return results, "", err
		}
		for _, entry := range touched {
			if _, seen := first[entry.Path]; l.PassesOnlyWithOwn {
				delete(first, entry.Path)
			} else if !seen {
				first[entry.Path] = entry
			}
		}
		tip = l.Commit
	}
	why, err = g.judgeUndone(ctx, tip, base, slices.Collect(maps.Values(first)), p)
	return results, why, err
}

// judgeUndone checks a commit with some protected paths put back. If that fails, it returns what a person must be told.
func (g *Gate) judgeUndone(ctx context.Context, commit, base string, touched []git.Entry, p Progress) (why string, err error) {
	if len(touched) == 0 {
		return "", nil
	}
	repo := g.Repo()
	if commit, err = repo.Undo(ctx, commit, touched); err != nil {
		return "", err
	}
	if same, err := repo.Store.Is(ctx, "diff-tree", "--quiet", "--ignore-submodules=none", base, commit); err != nil {
		return "", err
	} else if same {
		commit = base
	}
	results, err := g.check(ctx, commit, base, p.headed("With the base's protected files: "), g.isRecent)
	failed := results.Failed()
	if err != nil || failed == nil {
		return "", err
	}
	const shownLength = 1500
	output := []rune(strings.TrimSpace(failed.Output))
	return fmt.Sprintf("It passes only with its own protected files, so a person must review it. With those of its base, the check %q fails. Its output ends:\n%s",
		failed.Name, string(output[max(0, len(output)-shownLength):])), nil
}
