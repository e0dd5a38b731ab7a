package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"agentboard/cmd/internal/work/sandbox/provider"
)

// Agent is what a worker has and a check has not. A program keeps its conversations beside settings that name commands,
// and the person's own copy would run whatever a worker wrote there. So each agent has a folder of its own for its
// program, which links to the person's settings.
type Agent struct {
	Programs []provider.Program
	// State holds those folders, from run to run.
	State string
	// Variables are those that the programs would have with no sandbox. Each program gets the ones that it needs.
	Variables map[string]string
	// Args are the operator's further arguments, and MCP names those of the person's MCP servers that it may use.
	Args, MCP []string
}

func (a Agent) folder(program provider.Program) string {
	return filepath.Join(resolved(a.State), program.Folder[1:])
}

func (a Agent) needs(program provider.Program) provider.Needs {
	return program.Needs(provider.Setup{Env: a.Variables, Args: a.Args, MCP: a.MCP, Own: a.folder(program)})
}

// ProviderVariables are those that its programs need. With no sandbox, the programs keep the person's folders.
func (a Agent) ProviderVariables() map[string]string {
	variables := map[string]string{}
	for _, program := range a.Programs {
		for name := range a.needs(program).Variables {
			if value, set := a.Variables[name]; set {
				variables[name] = value
			}
		}
	}
	return variables
}

// admit gives a sandbox what one of its agent's programs needs.
func (l *layout) admit(a Agent, program provider.Program) {
	needs := a.needs(program)
	maps.Copy(l.env, needs.Variables)
	l.hosts = append(l.hosts, needs.Hosts...)
	for _, path := range needs.Readable {
		l.plan.show(path)
	}
	for _, path := range needs.Programs {
		l.plan.addProgram(path)
	}
	for _, name := range program.Settings {
		path := filepath.Join(program.PersonsFolder(a.Variables), name)
		l.plan.show(path)
		entries, _ := os.ReadDir(path) // People link their skills and rules in from elsewhere.
		for _, entry := range entries {
			l.plan.show(filepath.Join(path, entry.Name()))
		}
	}
	l.plan.put(a.folder(program), mount{writable, a.folder(program)})
}

// furnish fills the agent's own folder for a program.
func (a Agent) furnish(program provider.Program) (login, error) {
	own, persons := a.folder(program), program.PersonsFolder(a.Variables)
	kept := login{Login: program.Login, persons: persons, own: own, agreed: own + ".login"}
	if err := os.MkdirAll(own, 0o700); err != nil {
		return kept, err
	}
	root, err := os.OpenRoot(own)
	if err != nil {
		return kept, err
	}
	defer root.Close()
	for _, name := range program.Settings {
		if target := filepath.Join(persons, name); exists(target) {
			err = errors.Join(err, putLink(root, name, resolved(target)))
		}
	}
	for name, content := range a.needs(program).Copies {
		err = errors.Join(err, putFile(root, name, content))
	}
	if err = errors.Join(err, kept.exchange(true)); err != nil {
		return kept, fmt.Errorf("prepare the agent's own %s: %w", program.Folder, err)
	}
	return kept, nil
}
