package lane

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/sandbox/provider"
)

// personsServers sorts the person's own MCP servers into those that the agent may use and the others. One that is called
// board would act as the person, and the agent has its own.
func (l *lane) personsServers(env map[string]string) (named map[string]any, leftOut []string) {
	named = map[string]any{}
	for _, program := range provider.For(cmp.Or(l.Runtime, client.Value(l.Claim.Runtime)), l.Command) {
		for name, entry := range program.Servers(env, l.Dir) {
			switch {
			case name == "board":
			case slices.Contains(l.MCP, name):
				named[name] = entry
			default:
				leftOut = append(leftOut, name)
			}
		}
	}
	slices.Sort(leftOut)
	return named, slices.Compact(leftOut)
}

// sayServers tells the operator which of their MCP servers the agent does without.
func (l *lane) sayServers() {
	own, err := l.environment(client.Value(l.Claim.Agent))
	if l.driver == nil || err != nil { // Each run says what is wrong with an env file.
		return
	}
	named, leftOut := l.personsServers(own.env)
	if len(leftOut) > 0 {
		l.Say("Left out these MCP servers of yours: %s. To use one, give the agent this line in board.yaml: mcp: [%s]",
			strings.Join(leftOut, ", "), strings.Join(append(slices.Sorted(maps.Keys(named)), leftOut[0]), ", "))
	}
	for _, name := range l.MCP {
		if named[name] == nil && name != "board" {
			l.Say("`mcp` names %s, but your settings for %s have no such server.", name, l.program.Executable)
		}
	}
}
