package lane

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox/environment"
)

// repository is what a worker needs to commit in the working folder. It is found once, when the lane starts, since a
// worker could point the folder's .git anywhere.
type repository struct {
	// folders are git's own, which lie outside a linked worktree or a subfolder.
	folders []string
	// top is the checkout, of which the working folder may be a part. Git would take files that it cannot see for deleted.
	top []string
	// settings name commands that the person's own git would run.
	settings []string
}

func findRepository(ctx context.Context, dir string) (found repository) {
	out, err := git.In(dir, os.Environ()).Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	paths := strings.Split(out, "\n")
	if err != nil || len(paths) != 3 {
		return found
	}
	// A repository that holds the whole home, as for dotfiles, is ignored, so that the home stays hidden.
	home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	holdsHome := strings.HasPrefix(home+"/", paths[2]+"/")
	if holdsHome && !isFolder(filepath.Join(dir, ".git")) {
		return found
	}
	found.folders, found.top = paths[:2:2], paths[2:]
	found.settings = []string{filepath.Join(found.folders[0], "config"), filepath.Join(found.folders[0], "hooks")}
	if link := filepath.Join(dir, ".git"); !isFolder(link) && exists(link) {
		found.settings = append(found.settings, link)
	}
	return found
}

// personsGit gives a worker in the person's folder what it needs of their git settings: the author, or the agent's own
// name where git knows of none, and the list of files to ignore. It returns the path of that list.
func personsGit(ctx context.Context, dir, agent string, env map[string]string) (variables map[string]string, ignoreList string) {
	theirs, variables := git.In(dir, environment.List(env)), map[string]string{}
	for setting, fallback := range map[string]string{"name": agent, "email": agent + "@board.invalid"} {
		known, _ := theirs.Run(ctx, "config", "user."+setting) // It fails for a setting that is not made.
		for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
			name := role + strings.ToUpper(setting)
			variables[name] = cmp.Or(env[name], known, fallback)
		}
	}
	ignoreList, _ = theirs.Run(ctx, "config", "--path", "core.excludesFile")
	configHome := cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config"))
	return variables, cmp.Or(ignoreList, filepath.Join(configHome, "git", "ignore"))
}

// identity makes each commit in a card's own checkout the agent's.
func identity(agent string) map[string]string {
	email := agent + "@board.invalid"
	return map[string]string{"GIT_AUTHOR_NAME": agent, "GIT_AUTHOR_EMAIL": email, "GIT_COMMITTER_NAME": agent, "GIT_COMMITTER_EMAIL": email}
}
