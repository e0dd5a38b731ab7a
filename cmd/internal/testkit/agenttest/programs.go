// Package agenttest runs the real Claude Code, Codex and an ACP agent against a scripted stand-in for their APIs.
// They get made-up keys, and a proxy that lets nothing leave the machine.
package agenttest

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

//go:embed programs/package.json programs/package-lock.json srt/package.json srt/package-lock.json
var pinned embed.FS

// Programs returns a folder that holds `claude`, `codex` and `claude-agent-acp`, in the versions that programs/ pins.
// The first call on a machine installs them in the user's cache.
func Programs(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs an agent program")
	}
	bin, err := installed()
	if err != nil {
		t.Fatalf("install the agent programs: %v", err)
	}
	return bin
}

// SRT returns a folder that holds `srt`, the sandbox for macOS, which runs on Linux too.
func SRT(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs an agent program")
	}
	bin, err := installedSRT()
	if err != nil {
		t.Fatalf("install srt: %v", err)
	}
	return bin
}

var (
	installed    = sync.OnceValues(func() (string, error) { return install("programs", "claude", linkPrograms) })
	installedSRT = sync.OnceValues(func() (string, error) { return install("srt", "ready", linkSRT) })
)

// install puts the packages that a folder pins in the user's cache. link fills their bin folder, and makes last the
// file that marks the whole as installed.
func install(folder, last string, link func(dir, bin string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	versions, _ := pinned.ReadFile(folder + "/package-lock.json")
	dir := filepath.Join(cache, "agentboard", fmt.Sprintf("agent-%s-%.6x", folder, sha256.Sum256(versions)))
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock") // Several packages' tests may start at once.
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	bin := filepath.Join(dir, "bin")
	if _, err := os.Stat(filepath.Join(bin, last)); err == nil {
		return bin, nil
	}
	files, _ := fs.Sub(pinned, folder)
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, files), os.Mkdir(bin, 0o750)); err != nil {
		return "", err
	}
	npm := exec.CommandContext(context.Background(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = dir
	if out, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm ci: %w\n%s", err, out)
	}
	return bin, link(dir, bin)
}

// linkSRT also lengthens srt's wait for its own socat on Linux. That is 0.6 seconds, which a busy machine may miss.
func linkSRT(dir, bin string) error {
	const wait, longerWait = "const maxAttempts = 5;", "const maxAttempts = 30;"
	script := filepath.Join(dir, "node_modules/@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js")
	text, err := os.ReadFile(script)
	if err != nil {
		return err
	}
	before, after, found := strings.Cut(string(text), wait)
	if !found {
		return fmt.Errorf("%s no longer has %q", script, wait)
	}
	if err := os.WriteFile(script, []byte(before+longerWait+after), 0o600); err != nil { //nolint:gosec // The path is our own.
		return err
	}
	if err := os.Symlink("../node_modules/.bin/srt", filepath.Join(bin, "srt")); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(bin, "ready"), nil, 0o600)
}

func linkPrograms(dir, bin string) error {
	native, _ := filepath.Glob(filepath.Join(dir, "node_modules/@anthropic-ai/claude-code-*/claude"))
	if len(native) == 0 {
		return errors.New("npm has no build of Claude Code for this system")
	}
	return errors.Join(
		os.Symlink("../node_modules/.bin/codex", filepath.Join(bin, "codex")),
		os.Symlink("../node_modules/.bin/claude-agent-acp", filepath.Join(bin, "claude-agent-acp")),
		os.Symlink(native[0], filepath.Join(bin, "claude")),
	)
}

// Environ sets up an empty home, and returns the variables that point the programs at the stand-in. Claude Code is
// signed in as a subscriber. The caller sets HOME, and puts Programs on the PATH.
func (api *API) Environ(home string) []string {
	api.t.Helper()
	settings := fmt.Sprintf(`model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.stand-in]
name = "stand-in"
base_url = "%s/v1"
wire_api = "responses"
env_key = "STAND_IN_API_KEY"
request_max_retries = 0
stream_max_retries = 1
`, api.URL)
	dir := filepath.Join(home, ".codex")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "config.toml"), []byte(settings), 0o600)); err != nil {
		api.t.Fatal(err)
	}
	return []string{
		"ANTHROPIC_BASE_URL=" + api.URL, "CLAUDE_CODE_OAUTH_TOKEN=" + Key, "STAND_IN_API_KEY=" + Key, "CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_GATEWAY_HINT_HEADERS=1", "CLAUDE_CODE_EXECUTABLE=" + filepath.Join(Programs(api.t), "claude"),
		"HTTPS_PROXY=" + api.URL, "HTTP_PROXY=" + api.URL, "NO_PROXY=127.0.0.1,localhost",
	}
}
