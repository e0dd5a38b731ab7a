// Package fleet is `board up`: it reads board.yaml, makes sure that its agents are on the roster, and runs a lane for
// each. docs/up.md is its manual.
package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/notify"
	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/lane"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

const (
	// DefaultFile is looked for in the current folder.
	DefaultFile  = "board.yaml"
	maxFileBytes = 1 << 20
)

// File is a board.yaml.
type File struct {
	// Path is absolute. The file's own paths are relative to its folder.
	Path string
	Keys
	// Guessed says that there is no such file, and that the agents are those that `board init` would write.
	Guessed bool

	// loaded is what Load found.
	loaded reading
	// envPlaces are the env files and folders of the agents at the start. They stay hidden even if their agents are removed.
	envPlaces []string
}

// Keys are the top-level keys of a file.
type Keys struct {
	Agents map[string]Agent `json:"agents"`
	Repos  map[string]Repo  `json:"repos"`
	Caps   []Cap            `json:"caps"`
	Prices usage.Prices     `json:"prices"`
	Repeat []Repeat         `json:"repeat"`
	Notify []notify.Address `json:"notify"`
}

// Agent has a key for each flag of `board lane`, and those of its member.
type Agent struct {
	Runtime       string         `json:"runtime"`
	Model         string         `json:"model"`
	Args          []string       `json:"args"`
	ACP           []string       `json:"acp"`
	Command       []string       `json:"command"`
	Dir           string         `json:"dir"`
	Env           string         `json:"env"`
	EnvDir        string         `json:"env-dir"`
	Concurrency   *int           `json:"concurrency"`
	Sandbox       *bool          `json:"sandbox"`
	Readable      []string       `json:"readable"`
	Writable      []string       `json:"writable"`
	Variables     []string       `json:"variables"`
	Network       []string       `json:"network"`
	MCP           []string       `json:"mcp"`
	Silence       *time.Duration `json:"silence"`
	Breaker       *bool          `json:"breaker"`
	DoneOnExit    bool           `json:"done-on-exit"`
	Usage         string         `json:"usage"`
	Lease         *time.Duration `json:"lease"`
	Linger        *time.Duration `json:"linger"`
	RateLimitWait *time.Duration `json:"rate-limit-wait"`
	Once          bool           `json:"once"`
	OnlyAgent     *string        `json:"agent"`
	Board         *string        `json:"board"`
	Repo          *string        `json:"repo"`
	Unassigned    *bool          `json:"unassigned"`
	Role          *client.Role   `json:"role"`
	Team          *string        `json:"team"`
	MaxRuns       *int           `json:"max-runs"`
	Capabilities  []string       `json:"capabilities"`
	Repos         []string       `json:"repos"`
	Caps          []Cap          `json:"cap"`
}

// Check finds what is wrong with an agent's keys, taken together.
func (a *Agent) Check() error {
	a.Runtime = strings.ToLower(strings.TrimSpace(a.Runtime))
	command := slices.Concat(a.ACP, a.Command)
	switch {
	case a.Runtime == "":
		return errors.New("it has no runtime; add `runtime: claude-code`, `runtime: codex`, or another beside its `command`")
	case isPerson(a.Runtime):
		return fmt.Errorf("the runtime %s takes no lane; choose another", a.Runtime)
	case len(a.ACP) > 0 && len(a.Command) > 0:
		return errors.New("it has both `acp` and `command`; keep one")
	case len(command) == 0 && !hasDriver(a.Runtime):
		return fmt.Errorf("only claude-code and codex have a driver, so the runtime %s needs a `command` or `acp`", a.Runtime)
	case len(command) == 1 && strings.Contains(command[0], " -"):
		return fmt.Errorf("no shell reads a command, so write it as a list: [%s]", strings.Join(strings.Fields(command[0]), ", "))
	case a.Env != "" && a.EnvDir != "":
		return errors.New("it has both `env` and `env-dir`; keep one")
	case slices.ContainsFunc(a.Caps, func(c Cap) bool { return cmp.Or(c.Agent, c.Project, c.Board) != nil }):
		return errors.New("its cap is on all that it does; put a cap on a project or a board under `caps:`")
	case a.Usage != "":
		format, err := scalar.Word("usage", a.Usage, usage.Formats)
		if a.Usage = string(format); err != nil {
			return errors.New(fault.From(err).Message)
		}
	}
	return checkReach(a.Variables, a.Network)
}

func isPerson(runtime string) bool { return runtime == "human" || runtime == "session" }

func hasDriver(runtime string) bool {
	return slices.ContainsFunc(driver.Programs, func(p driver.Program) bool { return p.Runtime == runtime })
}

// Load reads a file. With no path it reads DefaultFile, or else what `board init` would write.
func Load(path string) (file File, err error) {
	named := path != ""
	if !named {
		path = DefaultFile
	}
	if file.Path, err = filepath.Abs(path); err != nil {
		return file, err
	} else if workspace.IsPersonal(filepath.Dir(file.Path)) {
		return file, fault.New(fault.Invalid, "this is the checkout of a card, whose agent may have written %s; run this in your own clone", path)
	}
	var content []byte
	if sandbox.ClearPlace(path) {
		err = fs.ErrNotExist
	} else {
		content, err = readBounded(path)
	}
	file.Guessed = !named && errors.Is(err, fs.ErrNotExist)
	if file.Guessed {
		content, err = Draft(".")
	} else if err != nil {
		err = fault.New(fault.Invalid, "%v", err)
	}
	if err != nil {
		return file, err
	}
	if file.loaded = (reading{content: string(content)}); file.Guessed {
		file.loaded = missing
	}
	err = file.parse(path, content)
	for _, name := range file.names() {
		file.envPlaces = append(file.envPlaces, file.resolve(cmp.Or(file.Agents[name].Env, file.Agents[name].EnvDir)))
	}
	return file, err
}

// parse replaces the keys. Its errors call the file by that name.
func (f *File) parse(name string, content []byte) error {
	f.Keys = Keys{}
	if err := document.File(name, content, &f.Keys); err != nil {
		return err
	} else if len(f.Agents) == 0 {
		return fault.New(fault.Invalid, "%s names no agent; list them under `agents:`", name)
	}
	return nil
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The operator names the file.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return content, err
}

func (f File) names() []string { return slices.Sorted(maps.Keys(f.Agents)) }

// resolve makes one of the file's paths absolute, and leaves an empty one empty.
func (f File) resolve(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	} else if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

func (f File) resolveAll(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, f.resolve(path))
	}
	return all
}

// envFile is where an agent's own variables are, or empty.
func (f File) envFile(name string) string {
	if dir := f.Agents[name].EnvDir; dir != "" {
		return filepath.Join(f.resolve(dir), name+".env")
	}
	return f.resolve(f.Agents[name].Env)
}

// lane gives an agent's settings, less those of the process.
func (f File) lane(name string) lane.Config {
	a, c := f.Agents[name], lane.Defaults()
	c.Runtime, c.Command, c.ACP, c.Model, c.Args = a.Runtime, slices.Concat(a.ACP, a.Command), len(a.ACP) > 0, a.Model, a.Args
	if len(c.Command) > 0 && strings.Contains(c.Command[0], "/") {
		c.Command[0] = f.resolve(c.Command[0])
	}
	c.Dir = f.resolve(a.Dir)
	if c.Dir == "" {
		c.Dir = filepath.Dir(f.Path)
	}
	c.EnvFile, c.EnvDir = f.resolve(a.Env), f.resolve(a.EnvDir)
	c.Usage = usage.Format(a.Usage)
	c.Silence, c.Once, c.DoneOnExit = a.Silence, a.Once, a.DoneOnExit
	c.Claim = client.CardClaimInput{Agent: a.OnlyAgent, Board: a.Board, Repo: a.Repo, Unassigned: a.Unassigned}
	c.Sandbox, c.Breaker = new(a.confined()), new(valueOr(a.Breaker, true))
	c.Concurrency, c.Lease = valueOr(a.Concurrency, c.Concurrency), valueOr(a.Lease, c.Lease)
	c.Linger, c.RateLimitWait = valueOr(a.Linger, c.Linger), valueOr(a.RateLimitWait, c.RateLimitWait)
	c.Reach = sandbox.Reach{Readable: f.resolveAll(a.Readable), Writable: f.resolveAll(a.Writable), Variables: a.Variables, Network: a.Network}
	c.MCP = a.MCP
	c.ReadOnly, c.FleetEnv = []string{f.Path}, f.envPlaces
	return c
}

func valueOr[T any](given *T, preset T) T {
	if given != nil {
		return *given
	}
	return preset
}
