package driver

import (
	"context"
	"fmt"
	"slices"

	acp "github.com/coder/acp-go-sdk"
)

const noSandbox = "danger-full-access"

// codexConfig has what we read of the person's settings and the project's, as Codex has merged them.
type codexConfig struct {
	Servers   map[string]codexServer `json:"mcp_servers"`
	Sandbox   string                 `json:"sandbox_mode"`
	Workspace struct {
		Roots []string `json:"writable_roots"`
	} `json:"sandbox_workspace_write"`
}

type codexServer struct {
	Approval string   `json:"default_tools_approval_mode"`
	Enabled  []string `json:"enabled_tools"`
	Disabled []string `json:"disabled_tools"`
	Tools    map[string]struct {
		Approval string `json:"approval_mode"`
	}
}

// threadParams open a thread in which Codex never asks. It then refuses a command that the person's rules say to ask about.
func (c *codexTalk) threadParams(ctx context.Context, o Options) (object, error) {
	read, err := acp.SendRequest[struct{ Config codexConfig }](c.rpc, ctx, "config/read", object{"cwd": o.Dir})
	if refused := refusal(ctx, c.rpc, err); refused != nil {
		return nil, &Ending{Cause: Unfit, Words: refused.Message}
	} else if err != nil {
		return nil, err
	}
	servers := object{}
	for name, server := range read.Config.Servers {
		if _, named := o.Servers[name]; named {
			servers[name] = server.unattended()
		} else {
			servers[name] = object{"enabled": false}
		}
	}
	servers[toolServer+"_run"] = object{
		"command": o.Tools[0], "args": o.Tools[1:], "env": o.ToolVariables, "required": true, "default_tools_approval_mode": "approve",
	}
	// These are merged into the person's. A login shell resets PATH, and loses `board`. Apps are the account's own MCP servers.
	settings := object{"mcp_servers": servers, "allow_login_shell": false, "features.apps": false}
	params := object{"cwd": o.Dir, "approvalPolicy": "never", "sandbox": noSandbox, "developerInstructions": o.Instructions, "config": settings}
	if o.Sandboxed || read.Config.Sandbox == noSandbox { // Codex's own sandbox cannot start inside the lane's.
		return params, nil
	}
	params["sandbox"] = "workspace-write"
	settings["sandbox_workspace_write.writable_roots"] = append(append([]string{}, read.Config.Workspace.Roots...), o.Writable...)
	settings["sandbox_workspace_write.network_access"] = true // The board is on the network.
	return params, c.trySandbox(ctx, o.Dir)
}

// trySandbox runs a command in Codex's own sandbox. Where that cannot start, every command fails and the turn still ends well.
func (c *codexTalk) trySandbox(ctx context.Context, dir string) error {
	tried, err := acp.SendRequest[struct {
		ExitCode int
		Stderr   string
	}](c.rpc, ctx, "command/exec", object{
		"command": []string{"/bin/sh", "-c", ":"}, "cwd": dir, "sandboxPolicy": object{"type": "readOnly", "networkAccess": true},
	})
	if refused := refusal(ctx, c.rpc, err); refused != nil {
		tried.Stderr = refused.Message
	} else if err != nil || tried.ExitCode == 0 {
		return err
	}
	return &Ending{Cause: Unfit, Words: fmt.Sprintf("Its own sandbox does not start. To do without that too, give the agent this line in "+
		"board.yaml: args: [-c, sandbox_mode=%s]\n%s", noSandbox, tried.Stderr)}
}

// unattended takes away the tools that the person wants to be asked about, since Codex would run them unasked. It
// approves the others.
func (s codexServer) unattended() object {
	asks := func(approval string) bool { return approval == "prompt" || approval == "writes" }
	approved, disabled := []string{}, append([]string{}, s.Disabled...)
	for name, tool := range s.Tools {
		if asks(tool.Approval) {
			disabled = append(disabled, name)
		} else if tool.Approval != "" && (s.Enabled == nil || slices.Contains(s.Enabled, name)) {
			approved = append(approved, name)
		}
	}
	settings := object{"default_tools_approval_mode": "approve", "disabled_tools": disabled}
	if asks(s.Approval) {
		settings["enabled_tools"] = approved
	}
	return settings
}
