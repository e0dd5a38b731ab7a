package lane

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/provider"
)

// box says what a worker of an agent may reach. site is nil for a worker in the lane's own folder.
func (l *lane) box(ctx context.Context, agent string, own workerEnv, site *sandbox.Site) sandbox.Box {
	box := sandbox.Box{Env: maps.Clone(own.env), Person: l.person()}
	box.Agent = sandbox.Agent{
		Programs:  provider.For(cmp.Or(l.Runtime, client.Value(l.Claim.Runtime)), l.Command),
		Variables: own.env, Args: l.Args, MCP: l.MCP, State: filepath.Join(l.state, "programs", filepath.Base(agent)),
	}
	if l.sandboxed {
		box.Env = environment.ForTools(box.Person)
		maps.Copy(box.Env, own.fromFile)
	} else if site != nil {
		box.Env = environment.WithoutCredentials(own.env)
		maps.Copy(box.Env, box.Agent.ProviderVariables())
		maps.Copy(box.Env, own.fromFile)
	}
	if site != nil {
		box.Site = *site
		maps.Copy(box.Env, identity(agent))
	} else {
		l.inOwnFolder(ctx, &box, agent, own)
	}
	named := sandbox.Reach{Readable: absolute(l.Readable), Writable: absolute(l.Writable), Variables: l.Variables, Network: l.Network}
	box.Reach = box.And(named)
	box.Off = !l.sandboxed
	if l.sandboxed {
		program, _ := l.findProgram(own.env) // If it is missing, the worker's output will say so.
		box.Programs = append(namedFiles(l.Command), program, l.self)
		box.ReadOnly = slices.Concat(box.ReadOnly, absolute([]string{l.self}), absolute(l.ReadOnly))
		box.Hidden = l.ownSecrets()
		box.Network = append(box.Network, l.boardURL)
		servers, _ := l.personsServers(own.env)
		for _, server := range servers {
			if address, command := provider.ServerNeeds(server); address != "" {
				box.Network = append(box.Network, address)
			} else if filepath.IsAbs(command) {
				box.Programs = append(box.Programs, command)
			}
		}
	}
	if l.sandboxed || l.driver != nil {
		box.PathEnd = filepath.Dir(box.Seen(l.self))
	}
	return box
}

// inOwnFolder fits a box to the lane's working folder, which is the person's.
func (l *lane) inOwnFolder(ctx context.Context, box *sandbox.Box, agent string, own workerEnv) {
	box.Shared, box.Dir = true, l.Dir
	box.Home = filepath.Join(l.state, "homes", filepath.Base(agent))
	box.Readable, box.Writable = slices.Clone(l.repository.top), l.repository.folders
	box.ReadOnly = append([]string{filepath.Join(l.Dir, "board.yaml")}, l.repository.settings...)
	for _, g := range l.Repos { // The folder may hold their checkouts, which only the gate changes.
		box.ReadOnly = append(box.ReadOnly, g.Path)
	}
	if !l.sandboxed && l.driver == nil {
		return
	}
	author, ignoreList := personsGit(ctx, l.Dir, agent, own.env)
	maps.Copy(box.Env, author)
	if l.sandboxed && exists(ignoreList) {
		box.Readable = append(box.Readable, ignoreList)
		maps.Copy(box.Env, map[string]string{"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.excludesFile", "GIT_CONFIG_VALUE_0": ignoreList})
	}
}

// namedFiles are the words of a command that are the absolute paths of files, such as a script's.
func namedFiles(command []string) []string {
	return slices.DeleteFunc(slices.Clone(command), func(word string) bool {
		info, err := os.Stat(word)
		return !filepath.IsAbs(word) || err != nil || !info.Mode().IsRegular()
	})
}

// commandIn rewrites the paths of a command whose files lie in the checkout that a workspace covers. It takes the
// workspace's copy of a file where that is the same, since a script may need the files beside it.
func commandIn(box sandbox.Box, command []string) []string {
	command = slices.Clone(command)
	for i, word := range command {
		if !slices.Contains(box.Programs, word) || box.Seen(word) == word {
			continue
		}
		if !sameFile(word, box.Checkout, box.Dir) {
			command[i] = box.Seen(word)
		}
	}
	return command
}

// sameFile reports whether a file in one folder has an identical copy at the same place in another. It follows no link
// out of the other folder, since a worker may have written there.
func sameFile(path, folder, other string) bool {
	name, err := filepath.Rel(folder, path)
	if err != nil {
		return false
	}
	root, err := os.OpenRoot(other)
	if err != nil {
		return false
	}
	defer root.Close()
	ours, err := os.Stat(path)
	if err != nil {
		return false
	}
	const typeAndExecutable = fs.ModeType | 0o100
	theirs, err := root.Lstat(name)
	if err != nil || ours.Size() != theirs.Size() || ours.Mode()&typeAndExecutable != theirs.Mode()&typeAndExecutable {
		return false
	}
	original, err := os.ReadFile(path)
	copied, _ := root.ReadFile(name)
	return err == nil && bytes.Equal(original, copied)
}

// ownSecrets are the files through which a process could act as the lane, its operator or another agent. They stay
// hidden even in a folder that is named.
func (l *lane) ownSecrets() []string {
	hidden := slices.Concat(l.FleetEnv, datadir.Candidates(), []string{l.state, l.EnvFile, l.EnvDir})
	if login, err := connect.LoginFile(); err == nil {
		_ = os.MkdirAll(filepath.Dir(login), 0o700) // So that a login saved during the run is hidden too.
		hidden = append(hidden, filepath.Dir(login))
	}
	hidden = absolute(hidden)
	// If the env files are kept in the working folder, only they are hidden, and not the whole folder.
	if slices.Contains(hidden, l.Dir) && !slices.Contains(datadir.Candidates(), l.Dir) {
		hidden = append(slices.DeleteFunc(hidden, func(path string) bool { return path == l.Dir }), envFilesAt(l.Dir)...)
	}
	return hidden
}

// WorkerReach says what a worker of an agent can reach, on a card with no repo.
func (c Config) WorkerReach(ctx context.Context, agent, boardURL string) (sandbox.Report, error) {
	l := &lane{Config: c, sandboxed: true, boardURL: boardURL, repository: findRepository(ctx, c.Dir)}
	l.state, _ = datadir.StateDir() // If either of these fails, the report leaves out that path.
	l.self, _ = os.Executable()
	if err := l.chooseDriver(ctx); err != nil {
		return sandbox.Report{}, err
	}
	own, err := l.environment(agent)
	if err != nil {
		return sandbox.Report{}, err
	}
	var site *sandbox.Site
	if checkout, needed := l.needsScratchFolder(ctx); needed {
		site = &sandbox.Site{Dir: filepath.Join(l.state, "scratch"), Checkout: checkout}
	}
	return l.box(ctx, agent, own, site).Report(), nil
}

// ScriptReach says what a setup or a check can reach at a site.
func (c Config) ScriptReach(site sandbox.Site) sandbox.Report {
	return (&lane{Config: c}).shell().Box(site).Report()
}
