package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/sandbox/environment"
)

// claudeProfile holds the account beside the state of each of the person's projects.
const claudeProfile = ".claude.json"

var claude = Program{
	Name: "claude", Variable: "CLAUDE_CONFIG_DIR", Folder: ".claude",
	Settings: []string{"settings.json", "CLAUDE.md", "rules", "agents", "commands", "skills", "plugins", "output-styles", "hooks"},
	Project:  []string{".claude", ".mcp.json"}, Beside: []string{claudeProfile},
	Login: Login{File: ".credentials.json", renewed: []string{"claudeAiOauth"}, token: []string{"claudeAiOauth", "refreshToken"}},
	needs: claudeNeeds, servers: claudeServers,
}

var (
	claudeVariables = strings.Fields(`
		ANTHROPIC_* CLAUDE_* DISABLE_* ENABLE_TOOL_SEARCH API_TIMEOUT_MS BASH_*_TIMEOUT_MS BASH_MAX_OUTPUT_LENGTH
		MAX_THINKING_TOKENS MAX_MCP_OUTPUT_TOKENS MCP_TIMEOUT MCP_TOOL_TIMEOUT USE_BUILTIN_RIPGREP`)
	// claudeSettingsOfMachine are an administrator's, on Linux and on macOS.
	claudeSettingsOfMachine = []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
)

func claudeNeeds(s Setup) Needs {
	n := Needs{Variables: environment.Pick(s.Env, claudeVariables...), Copies: map[string][]byte{}}
	// The settings can set variables too, and those hold over the environment's.
	env := maps.Clone(s.Env)
	for _, path := range append([]string{filepath.Join(s.persons, "settings.json")}, claudeSettingsOfMachine...) {
		var settings map[string]any
		_ = json.Unmarshal(read(path), &settings) // Claude Code passes over a file that it cannot read.
		for name, value := range table(settings, "env") {
			env[name] = fmt.Sprint(value)
		}
		for _, helper := range []string{"apiKeyHelper", "awsCredentialExport", "otelHeadersHelper"} {
			n.addCommand(text(settings, helper), env["HOME"])
		}
	}
	for _, address := range environment.Pick(env, "ANTHROPIC_*BASE_URL") {
		n.Hosts = append(n.Hosts, address)
	}
	n.Readable = append(n.Readable, env["CLAUDE_CODE_CLIENT_CERT"], env["CLAUDE_CODE_CLIENT_KEY"])
	on := func(name string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(env[name]))
	}
	switch {
	case on("CLAUDE_CODE_USE_BEDROCK"):
		n.addBedrock(s, env)
	case on("CLAUDE_CODE_USE_VERTEX"):
		n.addVertex(s, env)
	case on("CLAUDE_CODE_USE_FOUNDRY"):
		maps.Copy(n.Variables, environment.Pick(s.Env, "AZURE_CLIENT_*", "AZURE_TENANT_ID"))
		n.Hosts = append(n.Hosts, env["ANTHROPIC_FOUNDRY_RESOURCE"]+".services.ai.azure.com", "login.microsoftonline.com")
	default:
		n.Hosts = append(n.Hosts, "api.anthropic.com", "platform.claude.com", "console.anthropic.com") // The last two renew a login.
	}
	if on("CLAUDE_CODE_ENABLE_TELEMETRY") {
		maps.Copy(n.Variables, environment.Pick(s.Env, "OTEL_*"))
		n.Hosts = slices.AppendSeq(n.Hosts, maps.Values(environment.Pick(env, "OTEL_EXPORTER_*_ENDPOINT")))
	}

	var profile map[string]any
	if json.Unmarshal(read(filepath.Join(cmp.Or(s.Env["CLAUDE_CONFIG_DIR"], s.Env["HOME"]), claudeProfile)), &profile) == nil {
		n.keepServers(profile["mcpServers"], s.MCP)
		delete(profile, "projects")
		n.Copies[claudeProfile], _ = json.Marshal(profile) // What was decoded can be encoded.
	}
	return n
}
