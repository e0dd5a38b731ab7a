package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-wordwrap"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/workspace"
)

const (
	// changeTrailer names, in the commit that lands a change, the head that was approved.
	changeTrailer = "Board-Change"
	// signingTime bounds the wait for a key that wants a passphrase or a touch.
	signingTime = time.Minute
)

// landings lists the commits with which a card has landed, by the head that each was approved at. A merge that version 2
// made has no trailers. The revisions say what history to look in.
func (g *Gate) landings(ctx context.Context, card string, revisions ...string) (map[string]string, error) {
	format := "--format=%H%n%P%n%s%n%(trailers:key=" + workspace.CardTrailer + ",key=" + changeTrailer + ")"
	commits, err := g.Repo().Store.List(ctx, append([]string{"log", "-z", "--fixed-strings", "--grep=" + card, format}, revisions...)...)
	found := map[string]string{}
	for _, commit := range commits {
		lines := strings.SplitN(commit, "\n", 3)
		if _, head, ok := strings.Cut(lines[2], fmt.Sprintf("\n%s: %s\n%s: ", workspace.CardTrailer, card, changeTrailer)); ok {
			found[strings.TrimSpace(head)] = lines[0]
		} else if _, merged, isMerge := strings.Cut(lines[1], " "); isMerge && strings.HasPrefix(lines[2], "Land "+card+": ") {
			found[merged] = lines[0]
		}
	}
	return found, err
}

// Landed returns a commit of the base with which a card has landed since the change that the board has of it began, or
// "" if there is none. The board does not know of it if a lander has died, or if it was restored from a backup.
func (g *Gate) Landed(ctx context.Context, card string, known client.ChangeRef, base string, options ...string) (string, error) {
	since := known.Base
	if known.State == client.ChangeStateLanded { // The card has been opened again.
		since = client.Value(known.LandedCommit)
	}
	if since == "" {
		found, err := g.landings(ctx, card, append(options, base)...)
		return cmp.Or(slices.Sorted(maps.Values(found))...), err
	} else if g.Repo().Store.Commit(ctx, since) == "" {
		return "", ctx.Err() // The history that the card knew is gone, and with it any way to tell its landings apart.
	}
	found, err := g.landings(ctx, card, base, "^"+since)
	if err != nil || len(found) == 0 {
		return "", err
	}
	// A rebase of the base gives an earlier landing a new id.
	earlier, err := g.landings(ctx, card, since, "^"+base)
	maps.DeleteFunc(found, func(head, _ string) bool {
		goesFurther := head != known.Head && g.Repo().Store.Contains(ctx, known.Head, head) // As from a checkout that outlived the landing.
		return earlier[head] != "" || goesFurther
	})
	return cmp.Or(slices.Sorted(maps.Values(found))...), err
}

// Landing is a change as it would land on one commit.
type Landing struct {
	client.ChangeRef
	// Commit has exactly the change's own diff applied to that one.
	Commit string

	tree, message string
	// merged is the second parent, if it lands as a merge.
	merged string
}

// Prepare makes the commit that would land a change on another. If it cannot, it returns what the worker must be told.
func (g *Gate) Prepare(ctx context.Context, change client.ChangeRef, onto string, squash bool) (l Landing, refusal string, err error) {
	repo := g.Repo()
	tree, conflicts, err := repo.Replay(ctx, onto, change.Base, change.Head)
	if err != nil {
		return l, "", err
	} else if len(conflicts) > 0 {
		return l, fmt.Sprintf("It conflicts with %s in:\n%s", g.Base, strings.Join(conflicts, "\n")), nil
	}
	if refusal, err := g.newlyFiltered(ctx, change, onto); err != nil || refusal != "" {
		return l, refusal, err
	}
	l = Landing{ChangeRef: change, tree: tree}
	title := display.Line(change.Card.Title)
	// A merge would also bring back the commits that have been taken off the base, or off the card's branch.
	if squash || repo.BringsBack(ctx, onto, change.Base) || repo.HasBridge(ctx, change.Base, change.Head) {
		l.message = cmp.Or(repo.Subject(ctx, change.Base, change.Head), title)
	} else {
		l.message, l.merged = fmt.Sprintf("Land %s: %s", change.Card.Id, title), change.Head
	}
	if result := strings.TrimSpace(client.Value(change.Result)); result != "" {
		l.message += "\n\n" + wordwrap.WrapString(result, 72)
	}
	if holds, err := g.holdsSecret(ctx, l.message+"\n"+client.Value(change.Result)); err != nil {
		return l, "", err
	} else if holds { // A card's title and result go straight to the board, so handing in has not screened them.
		l.message = fmt.Sprintf("Land %s\n\nIts description is left out, since that holds a secret.", change.Card.Id)
	}
	l.message += fmt.Sprintf("\n\n%s: %s\n%s: %s", workspace.CardTrailer, change.Card.Id, changeTrailer, change.Head)
	if l.merged == "" {
		l.message += g.coauthors(ctx, change)
	}
	l.Commit, err = g.commit(ctx, l, onto, false)
	return l, "", err
}

// newlyFiltered refuses a change to a file that a filter has come to cover since the change was made.
func (g *Gate) newlyFiltered(ctx context.Context, change client.ChangeRef, onto string) (refusal string, err error) {
	if onto == change.Base {
		return "", nil
	}
	repo := g.Repo()
	files, err := repo.Store.Diff(ctx, "diff-tree", "--diff-filter=d", change.Base, change.Head)
	if err != nil {
		return "", err
	}
	paths := screening{files: files}.paths()
	now, err := repo.Filters(ctx, onto, paths)
	if err != nil || len(now) == 0 {
		return "", err
	}
	before, err := repo.Filters(ctx, change.Base, paths)
	if maps.DeleteFunc(now, func(path, filter string) bool { return before[path] == filter }); err != nil || len(now) == 0 {
		return "", err
	}
	return fmt.Sprintf("%s now passes these files through a filter:%s", g.Base, workspace.Listed(slices.Sorted(maps.Keys(now)))), nil
}

// coauthors credits the people who have committed to a change's branch.
func (g *Gate) coauthors(ctx context.Context, change client.ChangeRef) (trailers string) {
	authors, _ := g.Repo().Store.List(ctx, "log", "-z", "--first-parent", "--no-merges", "--format=%an <%ae>", change.Base+".."+change.Head) // Then nobody is.
	for _, author := range slices.Compact(slices.Sorted(slices.Values(authors))) {
		if !strings.HasSuffix(author, workspace.AgentDomain+">") {
			trailers += "\nCo-authored-by: " + author
		}
	}
	return trailers
}

// commit has the agent as its author and the person as its committer. If git knows no name for them, that is Board.
func (g *Gate) commit(ctx context.Context, l Landing, onto string, sign bool) (string, error) {
	agent := cmp.Or(client.Value(l.Author), "Board")
	person := g.Repo().AsPerson().With("GIT_AUTHOR_NAME="+agent, "GIT_AUTHOR_EMAIL="+agent+workspace.AgentDomain)
	if !hasIdentity(ctx, person) {
		person = person.With("GIT_COMMITTER_NAME=Board", "GIT_COMMITTER_EMAIL=board"+workspace.AgentDomain)
	}
	args := []string{"commit-tree", l.tree, "-p", onto}
	if l.merged != "" {
		args = append(args, "-p", l.merged)
	}
	if sign {
		args = append(args, "-S")
	}
	return person.Input(strings.NewReader(l.message+"\n")).Run(ctx, args...)
}

func hasIdentity(ctx context.Context, person git.Git) bool {
	return person.Set("user.useConfigOnly", "true").Do(ctx, "var", "GIT_COMMITTER_IDENT") == nil
}

// Sign makes the commits of a batch again with the person's signature, if they sign theirs. It returns the last.
func (g *Gate) Sign(ctx context.Context, base string, batch []Landing) (tip string, err error) {
	if g.Repo().Person.Setting(ctx, "commit.gpgSign", "--type=bool") != "true" {
		return batch[len(batch)-1].Commit, nil
	}
	tip = base
	for i, l := range batch {
		signing, cancel := context.WithTimeout(ctx, signingTime)
		tip, err = g.commit(signing, l, tip, true)
		if cancel(); err != nil {
			return "", fmt.Errorf("your commits are signed, and git could not sign this one. Unlock your key, and it is tried again: %w", err)
		}
		batch[i].Commit = tip
	}
	return tip, nil
}
