package repo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/keeper"
)

const (
	keptOutputBytes = 16_000
	stopGrace       = 2 * time.Second
)

// Shell is how a lane runs what it does not trust: the setup, the checks, and git in a workspace.
type Shell struct {
	Env map[string]string
	// Hidden are the lane's own secrets.
	Hidden []string
	// Copy hands on a stream with the lane's secrets masked.
	Copy func(stream io.Reader, take func(text []byte, last bool))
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

// Bound fits a box and its environment to a checkout of the repo: they get a cache, and lose each way to push.
func (r *Repo) Bound(box *sandbox.Box, env map[string]string) { r.bound(box, env, "work") }

func (r *Repo) bound(box *sandbox.Box, env map[string]string, cache string) {
	// The lane's own settings say where its credentials are, whatever an agent's file says.
	box.Hidden = append(slices.Clone(box.Hidden), filepath.Join(r.gitDir, "config"))
	for _, entry := range r.environ {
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

	cache = filepath.Join(r.dir, "cache", cache)
	for name, folder := range caches {
		env[name] = filepath.Join(cache, folder)
	}
	box.Own = true
	box.Writable = slices.Concat(box.Writable, r.Writable, []string{cache})
	box.Visible = append(box.Visible, filepath.Join(r.store, "objects"))
}

// script is a shell command to run in a checkout.
type script struct {
	dir, text string
	args      []string
	// cache is "work" or "checks". They are apart, so that a worker cannot plant a result for a check to find.
	cache string
	locks []*os.File
}

// run returns the end of what a script printed, and whether it exited with 0 in time.
func (r *Repo) run(ctx context.Context, sh Shell, s script) (printed string, passed bool, err error) {
	env := maps.Clone(sh.Env)
	box := sandbox.Box{Dir: s.dir, Hidden: sh.Hidden, Scratch: r.dir, Needed: filepath.SplitList(env["PATH"])}
	r.bound(&box, env, s.cache)
	command := keeper.Command{Args: append([]string{"/bin/sh", "-c", "exec 2>&1\n" + s.text, "sh"}, s.args...), Dir: s.dir, Locks: s.locks}
	if !r.Unconfined && sandbox.Available() == nil {
		confined, err := box.Confine(command.Args, env)
		if err != nil {
			return "", false, err
		}
		defer confined.Release()
		command.Args, command.Wrappers = confined.Args, sandbox.Wrappers
	}
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	process, err := keeper.Start(command)
	if err != nil {
		return "", false, err
	}
	defer process.Close()
	_ = process.Stdin.Close() // Nobody is there to answer.

	var tails [2][]byte
	var reading sync.WaitGroup
	for i, stream := range []io.Reader{process.Stdout, process.Stderr} {
		reading.Go(func() {
			sh.Copy(stream, func(text []byte, _ bool) {
				tails[i] = append(tails[i], text...)
				tails[i] = tails[i][max(0, len(tails[i])-keptOutputBytes):]
			})
		})
	}
	var ending string
	select {
	case <-process.Exited:
		if passed = process.Status.Exited() && process.Status.ExitStatus() == 0; !passed {
			ending = "\n[It " + process.HowItEnded() + ".]"
		}
	case <-time.After(r.Timeout):
		ending = fmt.Sprintf("\n[It was stopped at its time limit, %s.]", r.Timeout)
	case <-ctx.Done():
	}
	process.Stop(stopGrace)
	reading.Wait()
	return strings.TrimSpace(plaintext.Clean(string(slices.Concat(tails[0], tails[1]))) + ending), passed, ctx.Err()
}
