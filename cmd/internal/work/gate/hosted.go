package gate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
	"agentboard/cmd/internal/work/workspace"
)

// GitHub is the repo on its host. GH_REPO counts only where neither board.yaml nor the remote names one.
func (g *Gate) GitHub(ctx context.Context) (repo github.Repo, err error) {
	if g.Hosted != "" {
		repo, err = github.Parse(g.Hosted)
	} else if repo, err = github.OfRemote(ctx, g.Repo().Person, cmp.Or(g.Remote, "origin")); err != nil {
		for _, entry := range g.Environ {
			if address, ok := strings.CutPrefix(entry, "GH_REPO="); ok {
				repo, err = github.Parse(address)
			}
		}
	}
	repo.Bots, repo.Environ = g.Bots, g.Environ
	return repo, err
}

// MergeMessage is the body of the commit with which the host merges a change. Its trailers are those of any landing.
func (g *Gate) MergeMessage(ctx context.Context, change client.ChangeRef, result string) string {
	trailers := fmt.Sprintf("%s: %s\n%s: %s", workspace.CardTrailer, change.Card.Id, changeTrailer, change.Head)
	return strings.TrimSpace(wordwrap.WrapString(result, 72) + "\n\n" + trailers + g.coauthors(ctx, change))
}

// WithoutSecrets masks the secrets in a text that goes between the board and the host.
func (g *Gate) WithoutSecrets(ctx context.Context, text string) (string, error) {
	scanner, err := g.scanner(ctx, nil)
	if err != nil {
		return "", err
	}
	found, _ := scanner.Scan(strings.NewReader(text)) // Reading a string cannot fail.
	for _, finding := range found {
		text = strings.ReplaceAll(text, finding.Secret, "***")
	}
	if left, _ := scanner.Scan(strings.NewReader(text)); len(left) > 0 {
		return "(left out, since it holds a secret)", nil
	}
	return text, nil
}
