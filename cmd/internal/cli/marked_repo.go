package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/git"
)

// givenOrMarkedRepo is the repo for new cards: the one given, or else the registered repo that this command is run in.
// With neither it is nil, and the board gives the cards the repo of the caller's run, if there is one.
func (a *App) givenOrMarkedRepo(ctx context.Context, c *client.Client, given *string) (*string, error) {
	if given != nil {
		return given, a.noteUnregistered(ctx, c, given)
	}
	name, _ := git.In("", os.Environ()).Run(ctx, "config", "--local", "--get", git.Mark) // An error means none.
	if name == "" {
		return nil, nil //nolint:nilnil // No repo is named.
	}
	answer, err := client.RepoList(ctx, c)
	if !slices.ContainsFunc(answer.Repos, func(r client.Repo) bool { return r.Name == name }) {
		return nil, err
	}
	return &name, nil
}

// noteUnregistered speaks up where a repo's name may be a slip. On a board with no registered repo, any name is a mere label.
func (a *App) noteUnregistered(ctx context.Context, c *client.Client, given *string) error {
	name := strings.TrimSpace(client.Value(given))
	if name == "" {
		return nil
	}
	answer, err := client.RepoList(ctx, c)
	var known []string
	for _, repo := range answer.Repos {
		known = append(known, repo.Name)
	}
	if len(known) > 0 && !slices.Contains(known, name) {
		a.note("The repo %q is not on the board, so a card there gets no checkout, and nothing of it is checked or landed. The repos are: %s.",
			name, strings.Join(known, ", "))
	}
	return err
}
