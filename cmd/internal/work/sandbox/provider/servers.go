package provider

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"

	"github.com/BurntSushi/toml"
)

// Servers returns the MCP servers that the person's own copy of the program would start in a folder, by name.
func (p Program) Servers(env map[string]string, dir string) map[string]any {
	return p.servers(Setup{Env: env, persons: p.PersonsFolder(env)}, dir)
}

func claudeServers(s Setup, dir string) map[string]any {
	var profile, project any
	// Claude Code passes over a file that it cannot read.
	_ = json.Unmarshal(read(filepath.Join(cmp.Or(s.Env["CLAUDE_CONFIG_DIR"], s.Env["HOME"]), claudeProfile)), &profile)
	_ = json.Unmarshal(read(filepath.Join(dir, ".mcp.json")), &project)
	servers := map[string]any{}
	for _, scope := range []any{profile, project, lookup(profile, "projects", dir)} {
		maps.Copy(servers, table(scope, "mcpServers"))
	}
	expand(servers, s.Env)
	return servers
}

// expand fills in each ${NAME} and ${NAME:-DEFAULT}, in place, as Claude Code does when it reads those files itself.
func expand(value any, env map[string]string) any {
	switch value := value.(type) {
	case string:
		variable := regexp.MustCompile(`\$\{(\w+)(?::-([^}]*))?\}`)
		return variable.ReplaceAllStringFunc(value, func(use string) string {
			parts := variable.FindStringSubmatch(use)
			return cmp.Or(env[parts[1]], parts[2])
		})
	case []any:
		for i, item := range value {
			value[i] = expand(item, env)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = expand(item, env)
		}
	}
	return value
}

func codexServers(s Setup, dir string) map[string]any {
	servers := map[string]any{}
	for _, folder := range []string{s.persons, filepath.Join(dir, ".codex")} {
		var settings map[string]any
		_ = toml.Unmarshal(read(filepath.Join(folder, codexSettings)), &settings) // Codex says what is wrong with it.
		maps.Copy(servers, table(settings, "mcp_servers"))
	}
	maps.DeleteFunc(servers, func(_ string, server any) bool { return lookup(server, "enabled") == false })
	return servers
}

// ServerNeeds are the address of an MCP server, or else its command.
func ServerNeeds(server any) (address, command string) {
	return text(server, "url"), text(server, "command")
}
