package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/work/sandbox/environment"
)

func TestAProgramGetsWhatItsProviderNeedsAndNoMore(t *testing.T) {
	const always = "AWS_SECRET_ACCESS_KEY=aws-key ANTHROPIC_API_KEY=anthropic-key OPENAI_API_KEY=openai-key GATEWAY_KEY=gateway-key DISABLE_TELEMETRY=1 "
	const gateway = "[model_providers.gateway]\nbase_url = 'https://gateway.test/v1'\nenv_key = 'GATEWAY_KEY'\n"
	for name, c := range map[string]struct {
		program           Program
		variables, args   string
		files             map[string]string
		wanted, notWanted string
	}{
		"a key": {program: claude, wanted: "anthropic-key api.anthropic.com DISABLE_TELEMETRY", notWanted: "aws-key openai-key amazonaws"},
		"a gateway in the settings": {
			program: claude, files: map[string]string{".claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "http://localhost:4000"}, "apiKeyHelper": "~/key.sh now"}`},
			wanted: "http://localhost:4000 /key.sh",
		},
		"Bedrock": {
			program: claude, variables: "CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=models",
			files: map[string]string{
				".aws/config":      "[profile models]\nregion = eu-west-1\nsource_profile = base\n[profile production]\nregion = us-west-2\n",
				".aws/credentials": "[base]\naws_secret_access_key = base-key\n[production]\naws_secret_access_key = production-key\n",
			},
			wanted: "aws-key base-key bedrock-runtime.eu-west-1.amazonaws.com /own/aws-credentials", notWanted: "production api.anthropic.com",
		},
		"Vertex": {
			program: claude, variables: "CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=europe-west1",
			files:  map[string]string{".config/gcloud/application_default_credentials.json": "{}"},
			wanted: "europe-west1-aiplatform.googleapis.com application_default_credentials.json", notWanted: "aws-key",
		},
		"Claude's other projects and servers": {
			program: claude, files: map[string]string{".claude.json": `{"oauthAccount": "account", "projects": {"/a": "history"},
				"mcpServers": {"named": {"url": "https://named.test"}, "other": {"env": {"KEY": "server-key"}}}}`},
			wanted: "account https://named.test", notWanted: "history server-key",
		},
		"OpenAI": {program: codex, files: map[string]string{".codex/config.toml": gateway}, wanted: "openai-key api.openai.com", notWanted: "gateway-key anthropic-key"},
		"Codex's profile": {
			program: codex, files: map[string]string{".codex/config.toml": "profile = 'work'\n[profiles.work]\nmodel_provider = 'gateway'\n" + gateway},
			wanted: "gateway-key", notWanted: "openai-key api.openai.com",
		},
		"Codex's arguments": {program: codex, args: `-c model_provider="gateway"`, files: map[string]string{".codex/config.toml": gateway}, wanted: "gateway-key"},
		"a local model":     {program: codex, files: map[string]string{".codex/config.toml": "model_provider = 'ollama'"}, wanted: "localhost:11434", notWanted: "openai"},
		"Codex's servers": {
			program: codex, files: map[string]string{".codex/config.toml": "[mcp_servers.named]\ncommand = 'kept'\n[mcp_servers.other]\nenv = {KEY = 'server-key'}\n"},
			wanted: "kept", notWanted: "server-key",
		},
	} {
		home := t.TempDir()
		for file, content := range c.files {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o700); err != nil {
				t.Fatal(err)
			} else if err := os.WriteFile(filepath.Join(home, file), []byte("\uFEFF"+strings.ReplaceAll(content, "\n", "\r\n")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		env := environment.Parse(append(strings.Fields(always+c.variables), "HOME="+home))
		got := fmt.Sprintf("%s", c.program.Needs(Setup{Env: env, Args: strings.Fields(c.args), MCP: []string{"named"}, Own: "/own"}))
		for word := range strings.FieldsSeq(c.wanted + " " + c.notWanted) {
			if has := strings.Contains(got, word); has != strings.Contains(" "+c.wanted+" ", " "+word+" ") {
				t.Errorf("%s: has %s is %t in %s", name, word, has, got)
			}
		}
	}
}

func TestOnlyAnAgentThatRunsAProgramGetsItsLogin(t *testing.T) {
	for command, want := range map[string]int{"./lint.sh": 0, "ls ~/.claude": 0, "npx @agentclientprotocol/claude-agent-acp": 1, "sh -c 'exec codex exec -'": 1} {
		if got := For("shell", []string{command}); len(got) != want {
			t.Errorf("%q gets %d", command, len(got))
		}
	}
}
