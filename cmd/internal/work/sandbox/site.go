package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Reach is what board.yaml grants beyond the defaults. Its paths are absolute.
type Reach struct {
	Writable []string
}

// Site is a checkout of a repo, in which code runs that the lane does not trust.
type Site struct {
	// Dir is the checkout's folder.
	Dir string
	// Checkout is the person's own, and GitDir is git's folder for it.
	Checkout, GitDir string
	// Home is a folder that lasts from run to run, for what tools keep.
	Home string
	// Borrowed are the folders outside Dir that its git must read.
	Borrowed []string
	Reach
	// Off runs with no sandbox.
	Off bool
}

var (
	// pushVariables and pushFiles, in the home folder, may hold or lead to a credential that can push.
	pushVariables = []string{
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GH_CONFIG_DIR",
		"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "VSCODE_GIT_IPC_HANDLE",
	}
	pushFiles = []string{
		".ssh", ".gnupg", ".netrc", ".gitconfig", ".git-credentials", ".git-credential-cache",
		".config/git", ".config/gh", ".config/glab-cli", ".config/hub", ".cache/git", ".local/share/keyrings",
	}
	// caches are the variables that tell common tools where to keep what they fetch and build.
	caches = map[string]string{
		"XDG_CACHE_HOME": "", "GOCACHE": "go-build", "GOMODCACHE": "go-mod", "npm_config_cache": "npm", "YARN_CACHE_FOLDER": "yarn",
		"npm_config_store_dir": "pnpm", "CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle",
	}
)

// Mounts reports whether what runs at a site sees its folder at the path of the person's checkout. Where it does not,
// the folder's own path must be an ordinary one.
func (s Site) Mounts() bool { return false }

// Path is the checkout's folder, as what runs there sees it.
func (s Site) Path() string { return s.Dir }

// Fit fits a box and its environment to the site: they get a cache, and lose each way to push.
func (s Site) Fit(box *Box, env map[string]string) {
	box.Dir, box.Hidden = s.Dir, append(slices.Clone(box.Hidden), filepath.Join(s.GitDir, "config"))
	// The lane's own settings say where its credentials are, whatever an agent's file says.
	for _, entry := range os.Environ() {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "HOME":
			for _, file := range pushFiles {
				box.Hidden = append(box.Hidden, filepath.Join(value, file))
			}
		case "XDG_CONFIG_HOME", "XDG_CACHE_HOME":
			box.Hidden = append(box.Hidden, filepath.Join(value, "git"), filepath.Join(value, "gh"))
		case "XDG_RUNTIME_DIR":
			box.Hidden = append(box.Hidden, filepath.Join(value, "keyring"), filepath.Join(value, "gnupg"), filepath.Join(value, "gcr"))
		case "SSH_AUTH_SOCK", "GH_CONFIG_DIR", "GIT_CONFIG_GLOBAL", "VSCODE_GIT_IPC_HANDLE":
			box.Hidden = append(box.Hidden, value)
		}
	}
	box.Hidden = slices.DeleteFunc(box.Hidden, func(path string) bool { return path == os.DevNull })
	maps.DeleteFunc(env, func(name, _ string) bool {
		return slices.Contains(pushVariables, name) || strings.HasPrefix(name, "GIT_") && !strings.HasPrefix(name, "GIT_SSL")
	})
	env["GIT_CONFIG_GLOBAL"], env["GIT_TERMINAL_PROMPT"] = os.DevNull, "0"
	for name, folder := range caches {
		env[name] = filepath.Join(s.Home, folder)
	}
	box.Own = true
	box.Writable = slices.Concat(box.Writable, s.Writable, []string{s.Home})
	box.Visible = append(box.Visible, s.Borrowed...)
}
