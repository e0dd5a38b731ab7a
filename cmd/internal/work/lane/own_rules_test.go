package lane_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

func TestWhatThePersonWantsToBeAskedAboutIsNotDone(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		hook := `grep -q hooked && echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}'; true`
		b.write(".claude/settings.json", fmt.Sprintf(`{"permissions": {"ask": ["Bash(mkdir:*)", "Edit(asked.txt)"]},
			"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": %q}]}]}}`, hook))
		b.write(".codex/rules/default.rules", `prefix_rule(pattern = ["mkdir"], decision = "prompt")`)
		script := []reply{{Shell: "mkdir asked"}, {Shell: "touch other && mkdir asked-too"}}
		if b.runtime != "codex" { // Its rules are for plain commands alone.
			script = append(script, reply{Shell: `for n in $(seq 1); do mkdir "asked-$n"; done`}, reply{Shell: "touch asked-hooked"},
				reply{Write: filepath.Join(b.work, "asked.txt")})
		}
		card := b.give("Work", append(script, reply{Shell: `touch gone && for n in $(seq 1); do touch "free-$n"; done; rm -r gone`}, agenttest.Complete("Done."))...)
		b.driveOnce()
		log := b.log(b.wantRuns(card, done)).Text
		if made, _ := filepath.Glob(filepath.Join(b.work, "asked*")); len(made) > 0 || !b.exists("project/free-1") {
			b.t.Errorf("it made %q, and what no rule covers was done is %t:\n%s", made, b.exists("project/free-1"), log)
		}
	}, "acp")
}

// mcpServer notes its start, and each call of its two tools, in the folder that it is given.
const mcpServer = `const [, , dir, name] = process.argv, note = (what) => require("fs").writeFileSync(dir + "/" + name + what, "");
note("-started");
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, method, params} = JSON.parse(line);
  if (method == "tools/call") note("-" + params.name);
  const result = {
    "initialize": {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name, version: "1"}},
    "tools/list": {tools: ["look", "buy"].map((name) => ({name, inputSchema: {type: "object"}}))},
    "tools/call": {content: []},
  }[method];
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...(result ? {result} : {error: {code: -32601, message: method}})}));
});`

func TestOnlyTheMCPServersThatAreNamedStart(t *testing.T) {
	for _, sandbox := range []string{"on", "off"} {
		t.Run(sandbox, func(t *testing.T) {
			eachDriver(t, func(b *agentRig) {
				b.write("project/server.cjs", mcpServer)
				var entries []string
				for _, name := range []string{"shop", "mail"} {
					args := fmt.Sprintf(`["%s/server.cjs", %[1]q, %q]`, b.work, name)
					entries = append(entries, fmt.Sprintf(`%q: {"command": "${RUNNER:-node}", "args": %s}`, name, args))
					b.write(".codex/config.toml", b.read(".codex/config.toml")+
						fmt.Sprintf("[mcp_servers.%s]\ncommand = 'node'\nargs = %s\nrequired = true\ntools.buy.approval_mode = 'prompt'\n", name, args))
				}
				b.write(".claude.json", `{"mcpServers": {`+strings.Join(entries, ",")+`}}`)
				b.write(".claude/settings.json", `{"permissions": {"ask": ["mcp__shop__buy"]}}`)
				card := b.give("Work", reply{Server: "shop", Tool: "buy", Args: map[string]any{}}, reply{Server: "shop", Tool: "look", Args: map[string]any{}},
					agenttest.Complete("Done."))
				lane := b.drive("--once", "--sandbox="+sandbox, "--mcp", "shop,typo")
				lane.wantExit(0)
				log := b.log(b.wantRuns(card, done)).Text
				b.wantText("what it said", lane.said(), "MCP servers of yours: mail.", "mcp: [shop, mail]", "`mcp` names typo")
				if !b.exists("project/shop-look") || b.exists("project/shop-buy") || b.exists("project/mail-started") {
					notes, _ := filepath.Glob(filepath.Join(b.work, "*-*"))
					b.t.Errorf("the servers noted %q:\n%s", notes, log)
				}
			}, "acp")
		})
	}
}

func TestAnOlderProgramIsRefusedByName(t *testing.T) {
	b := newUpRig(t, "agents:\n  claude: {runtime: claude-code}\n  codex: {runtime: codex}\n")
	for name, version := range map[string]string{"claude": "2.1.202 (Claude Code)", "codex": "codex-cli 0.99.0"} {
		b.write("bin/"+name, "#!/bin/sh\necho '"+version+"'")
		b.check(os.Chmod(filepath.Join(b.dir, "bin", name), 0o700))
	}
	b.env = []string{"PATH=" + filepath.Join(b.dir, "bin") + ":" + workerPath()}
	b.wantText("what it said", b.up(2), "Claude Code 2.1.202 is too old", "Codex 0.99.0 is too old", "npm install -g @openai/codex")
}

func TestWithTheSandboxOffCodexKeepsItsOwn(t *testing.T) {
	b := newAgentRig(t, "codex")
	// Its sandbox leaves the folders for temporary files open, and the test's home is in one.
	b.write(".codex/config.toml", b.read(".codex/config.toml")+"[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true\n")
	card := b.give("Work", reply{Shell: "touch ~/outside"}, reply{Shell: "git add --all && git commit -qm Add && board finish --done Done"})
	b.driveOnce("--sandbox=off")
	if b.wantRuns(card, done); b.exists("outside") {
		t.Error("it wrote outside its folder")
	}

	b.write("bin/bwrap", "#!/bin/sh\ncase $1 in --help|--version) exec /usr/bin/bwrap $1; esac; echo No namespaces here >&2; exit 1")
	b.check(os.Chmod(filepath.Join(b.dir, "bin/bwrap"), 0o700))
	b.env = append(b.env, "PATH="+filepath.Join(b.dir, "bin")+":"+agenttest.Programs(t)+":"+workerPath())
	card = b.give("Work", reply{Shell: "touch ~/outside; board finish --done Done"})
	b.driveOnce("--sandbox=off")
	b.wantText("the inbox", b.board("inbox", "--json"), "Its own sandbox does not start", "sandbox_mode=danger-full-access")
	b.board("resume", "--agent", "ada")
	b.driveOnce("--sandbox=off", "--arg=-c", "--arg=sandbox_mode=danger-full-access")
	if b.wantRuns(card, client.RunOutcomeReleased, done); !b.exists("outside") {
		t.Error("it kept its sandbox")
	}
}
