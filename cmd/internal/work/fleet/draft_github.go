package fleet

import (
	"context"
	"fmt"
	"os"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/github"
)

const draftPullRequest = `    remote: origin       # push branches there
    land: pull-request   # since the base is protected on GitHub
`

const draftGitHubKeys = `    # On GitHub, "land: pull-request" opens one for each card. Only those who may write to the repository are heard.
    # github: %s
    # bots: [circleci]   # apps whose reviews and checks are heard too
    # issues: board      # an issue that a writer gives this label becomes a card
`

// draftHost is what a draft says of a repository on GitHub. For any other, it is empty.
type draftHost struct {
	protected bool
	keys      string
	notes     []string
}

func findHost(ctx context.Context, repository git.Git, base string) draftHost {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	repo, err := github.OfRemote(ctx, repository, "origin")
	if repo.Environ = os.Environ(); err != nil || !repo.IsOnGitHub(ctx) {
		return draftHost{}
	}
	host := draftHost{keys: fmt.Sprintf(draftGitHubKeys, repo)}
	rules, err := repo.Rules(ctx, base)
	if host.protected = err == nil && rules.Protected; err != nil {
		host.notes = []string{fmt.Sprintf("If %s is protected, set `remote: origin` and `land: pull-request`. GitHub could not be asked: %s", base, display.Line(err.Error()))}
		host.keys += "    # " + host.notes[0] + "\n"
	}
	return host
}
