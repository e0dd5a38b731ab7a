package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/network"
	"agentboard/store/fault"
)

// checkReach finds what is wrong with the keys that an agent and a repo share.
func checkReach(variables, hosts []string) error {
	if slices.ContainsFunc(variables, func(name string) bool { return strings.ContainsAny(name, "=$, ") }) {
		return errors.New("`variables` lists only names, as in [SENTRY_DSN, NODE_ENV]; values go in your environment or an `env` file")
	}
	return network.Check(hosts)
}

// CheckSandbox refuses a file that needs the sandbox on a machine that has none. It warns of each repo that turns the
// sandbox off. Each lane warns of its own agent.
func (f File) CheckSandbox(say func(format string, args ...any)) error {
	var confined []string
	for _, name := range f.names() {
		if f.Agents[name].confined() {
			confined = append(confined, "the agent "+name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Repos)) {
		if f.Repos[name].confined() {
			confined = append(confined, "the repo "+name)
		} else {
			say("The sandbox is off for the repo %s. Its setup and checks run workers' code, which can read and change all of this "+
				"user's files and logins, and reach every host and local service.", name)
		}
	}
	if len(confined) == 0 || sandbox.Available() == nil {
		return nil
	}
	where := f.Path
	if f.Guessed {
		where = "the file that `board init` writes"
	}
	return fault.New(fault.Invalid, "there is no sandbox: %v\nTo let workers do all that you can, add `sandbox: off` to %s in %s.",
		sandbox.Available(), strings.Join(confined, ", "), where)
}

// Reach is what the workers of one agent, or the scripts of one repo, can reach.
type Reach struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Off says that there is no sandbox, and so no report.
	Off bool `json:"off"`
	sandbox.Report
}

// Reaches works out each agent's and each repo's Reach from the file and this machine, and needs no board.
func (f Fleet) Reaches(ctx context.Context, boardURL string) (all []Reach, err error) {
	file := f.File
	for _, name := range file.names() {
		config, reach := file.lane(name), Reach{Kind: "agent", Name: name, Off: !file.Agents[name].confined()}
		config.Environ, config.InFleet = f.environ(), true
		for repo := range file.Repos {
			config.Repos = append(config.Repos, gate.New(file.spec(repo), gate.Machine{}))
		}
		if !reach.Off {
			if reach.Report, err = config.WorkerReach(ctx, name, boardURL); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		all = append(all, reach)
	}
	config := file.lane(file.names()[0]) // Scripts have the same shell under every agent.
	config.Environ = f.environ()
	for _, name := range slices.Sorted(maps.Keys(file.Repos)) {
		entry := file.Repos[name]
		reach := Reach{Kind: "repo", Name: name, Off: !entry.confined()}
		if !reach.Off {
			reach.Report = config.ScriptReach(sandbox.Site{Checkout: file.resolve(cmp.Or(entry.Path, ".")), Reach: file.reach(entry)})
		}
		all = append(all, reach)
	}
	return all, nil
}
