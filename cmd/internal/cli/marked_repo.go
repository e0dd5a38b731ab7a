package cli

import (
	"context"
	"os"
	"slices"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/git"
)

// givenOrMarkedRepo is the repo for new cards: the one given, or else the registered repo that this command is run in.
// With neither it is nil, and the board gives the cards the repo of the caller's run, if there is one.
func givenOrMarkedRepo(ctx context.Context, c *client.Client, given *string) (*string, error) {
	if given != nil {
		return given, nil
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
