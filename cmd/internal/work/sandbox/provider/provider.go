// Package provider works out what an agent's program needs in order to reach its model, from the program's own
// variables and settings. A worker gets that much without its being named, and a check never does.
package provider

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/plaintext"
)

// Program is an agent program whose files Board knows.
type Program struct {
	// Name begins the names of its runtime and of its executables.
	Name string
	// Variable moves its folder, which is otherwise Folder in the home.
	Variable, Folder string
	// Settings, in its folder, are read by a worker as they are.
	Settings []string
	// Project are the settings that it reads from a working folder, and Beside those that it keeps beside its folder.
	Project, Beside []string
	Login           Login
	needs           func(Setup) Needs
	servers         func(s Setup, dir string) map[string]any
}

// Programs lists them.
var Programs = []Program{claude, codex}

// For returns the programs that an agent runs, going by its runtime and the words of its command.
func For(runtime string, command []string) (programs []Program) {
	words := strings.Fields(runtime + " " + strings.Join(command, " "))
	for _, program := range Programs {
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(filepath.Base(word), program.Name) }) {
			programs = append(programs, program)
		}
	}
	return programs
}

// Setup is how one agent's program is set up.
type Setup struct {
	// Env holds the variables that the program would have with no sandbox.
	Env map[string]string
	// Args are the operator's further arguments, and MCP names those of the person's MCP servers that the agent may use.
	Args, MCP []string
	// Own is the folder that the agent has in the place of the person's.
	Own string

	persons string
}

// Needs are what a sandbox must let through.
type Needs struct {
	Variables map[string]string
	// Hosts are names or URLs.
	Hosts []string
	// Readable are files and folders, and Programs the commands that the settings name.
	Readable, Programs []string
	// Copies go in the agent's own folder. They are the person's files, less what the agent has no need of.
	Copies map[string][]byte
}

// PersonsFolder is where the person's own copy of the program keeps its files.
func (p Program) PersonsFolder(env map[string]string) string {
	return cmp.Or(env[p.Variable], filepath.Join(env["HOME"], p.Folder))
}

// Needs reads the person's settings.
func (p Program) Needs(s Setup) Needs {
	s.persons = p.PersonsFolder(s.Env)
	needs := p.needs(s)
	for _, arg := range s.Args {
		if at := strings.Index(arg, "http"); at >= 0 && strings.Contains(arg[at:], "://") {
			address, _, _ := strings.Cut(strings.ReplaceAll(arg[at:], "'", `"`), `"`)
			needs.Hosts = append(needs.Hosts, address)
		}
	}
	needs.Variables[p.Variable] = s.Own
	return needs
}

// addCommand takes the program of a command line in the settings.
func (n *Needs) addCommand(line, home string) {
	if words := strings.Fields(line); len(words) > 0 {
		n.Programs = append(n.Programs, strings.NewReplacer("~", home, "$HOME", home).Replace(words[0]))
	}
}

// keepServers removes the MCP servers that were not named, whose entries may hold their tokens.
func (n *Needs) keepServers(table any, named []string) {
	servers, _ := table.(map[string]any)
	maps.DeleteFunc(servers, func(name string, _ any) bool { return !slices.Contains(named, name) })
	for _, server := range servers {
		n.Hosts, n.Programs = append(n.Hosts, text(server, "url")), append(n.Programs, text(server, "command"))
	}
}

// lookup follows keys through nested tables.
func lookup(value any, keys ...string) any {
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

func text(value any, keys ...string) string {
	found, _ := lookup(value, keys...).(string)
	return found
}

func table(value any, keys ...string) map[string]any {
	found, _ := lookup(value, keys...).(map[string]any)
	return found
}

// read is empty for a file that is not there.
func read(path string) []byte {
	content, _ := os.ReadFile(path)
	return []byte(plaintext.Text(content))
}
