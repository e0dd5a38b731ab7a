package provider

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"agentboard/cmd/internal/work/sandbox/environment"
)

const codexSettings = "config.toml"

var codex = Program{
	Name: "codex", Variable: "CODEX_HOME", Folder: ".codex",
	Settings: []string{"AGENTS.md", "AGENTS.override.md", "rules", "prompts", "hooks.json"},
	Project:  []string{".codex"},
	Login: Login{
		File: "auth.json", renewed: []string{"tokens", "last_refresh"},
		token: []string{"tokens", "refresh_token"}, account: []string{"tokens", "account_id"},
	},
	needs: codexNeeds, servers: codexServers,
}

var (
	openAIHosts = []string{"api.openai.com", "chatgpt.com", "auth.openai.com"}
	// localModels are the providers on this machine that Codex knows without a setting.
	localModels = map[string]string{"ollama": "localhost:11434", "lmstudio": "localhost:1234"}
)

func codexNeeds(s Setup) Needs {
	n := Needs{Variables: environment.Pick(s.Env, "CODEX_*")}
	n.Readable = append(n.Readable, s.Env["CODEX_CA_CERTIFICATE"], filepath.Join(s.Env["HOME"], ".agents", "skills"))
	settings := map[string]any{}
	content := read(filepath.Join(s.persons, codexSettings))
	if toml.Unmarshal(content, &settings) == nil { // Otherwise Codex gets the file as it is, and says what is wrong with it.
		n.keepServers(settings["mcp_servers"], s.MCP)
		// Codex fetches its catalogue of plugins from github.com at each start, and that refusal would be on every card.
		features := map[string]any{"plugins": false}
		maps.Copy(features, table(settings, "features"))
		settings["features"] = features
		content, _ = toml.Marshal(settings) // What was decoded can be encoded.
	}
	n.Copies = map[string][]byte{codexSettings: content}
	n.Readable = append(n.Readable, text(settings, "model_instructions_file"), text(settings, "model_catalog_json"))

	for _, name := range codexProviders(settings, s.Args) {
		n.addCodexProvider(s, settings, name)
	}
	return n
}

// codexProviders are the one that the settings choose, and any that the arguments name, alone or through a profile.
func codexProviders(settings map[string]any, args []string) []string {
	ofProfile := func(name string) string { return text(settings, "profiles", name, "model_provider") }
	names := []string{cmp.Or(ofProfile(text(settings, "profile")), text(settings, "model_provider"), "openai")}
	for _, word := range strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(` ="'`, r) }) {
		if word == "openai" || localModels[word] != "" || table(settings, "model_providers", word) != nil {
			names = append(names, word)
		} else if name := ofProfile(word); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (n *Needs) addCodexProvider(s Setup, settings map[string]any, name string) {
	entry := table(settings, "model_providers", name)
	variables := []string{text(entry, "env_key")}
	for value := range maps.Values(table(entry, "env_http_headers")) {
		variables = append(variables, text(value))
	}
	n.Hosts, n.Programs = append(n.Hosts, text(entry, "base_url")), append(n.Programs, text(entry, "auth", "command"))
	switch {
	case name == "openai" || entry["requires_openai_auth"] == true:
		variables = append(variables, "OPENAI_*")
		n.Hosts = slices.Concat(n.Hosts, openAIHosts, []string{s.Env["OPENAI_BASE_URL"], text(settings, "openai_base_url"), text(settings, "chatgpt_base_url")})
	case localModels[name] != "" && entry == nil:
		if port := s.Env["CODEX_OSS_PORT"]; port != "" {
			n.Hosts = append(n.Hosts, "localhost:"+port)
		}
		n.Hosts = append(n.Hosts, cmp.Or(s.Env["CODEX_OSS_BASE_URL"], localModels[name]))
	case name == "amazon-bedrock":
		env := maps.Clone(s.Env)
		env["AWS_PROFILE"] = cmp.Or(text(entry, "aws", "profile"), env["AWS_PROFILE"])
		env["AWS_REGION"] = cmp.Or(text(entry, "aws", "region"), env["AWS_REGION"])
		n.addBedrock(s, env)
	}
	maps.Copy(n.Variables, environment.Pick(s.Env, variables...))
}
