package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentboard/cmd/internal/client/datadir"
)

// firstRelease is the commit whose programs, databases and files must keep working.
const firstRelease = "af0f4c927020357030f67fdc5d8451498ddece4d"

// buildRelease returns a folder with the release's source and its program, which later test runs find again.
var buildRelease = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "agentboard", "release-"+firstRelease)
	if _, err := os.Stat(filepath.Join(dir, "board")); err == nil {
		return dir, nil
	}
	if exec.Command("git", "cat-file", "-e", firstRelease).Run() != nil {
		return "", errors.New("the first release is not in this copy's history: use a git clone, after `git fetch --unshallow` if it is shallow")
	}
	const script = `mkdir -p "$1" && git -C ../.. archive "$2" | tar -x -C "$1" && go -C "$1" build -buildvcs=false -o board ./cmd/board`
	if output, err := exec.Command("sh", "-c", script, "sh", dir, firstRelease).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the first release: %w\n%s", err, output)
	}
	return dir, nil
})

// release is the folder of a built release.
type release string

func builtRelease(t *testing.T) release {
	t.Helper()
	dir, err := buildRelease()
	must(t, err)
	return release(dir)
}

func (r release) command(t *testing.T, env map[string]string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), filepath.Join(string(r), "board"), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + string(r) + ":" + os.Getenv("PATH"), "HOME=" + cmd.Dir}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// run is runCLI for the release's program.
func (r release) run(t *testing.T, env map[string]string, args []string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := r.command(t, env, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errOut.String()
}

func (r release) output(t *testing.T, env map[string]string, args ...string) string {
	t.Helper()
	code, stdout, stderr := r.run(t, env, args)
	if code != 0 {
		t.Fatalf("the release's board %v exited %d: %s", args, code, stderr)
	}
	return stdout
}

// serve starts the release's server, and returns its address.
func (r release) serve(t *testing.T, dataDir, databaseURL string) string {
	t.Helper()
	cmd := r.command(t, map[string]string{datadir.Variable: dataDir, "DATABASE_URL": databaseURL}, "serve", "--listen", "127.0.0.1:0")
	var log bytes.Buffer
	cmd.Stderr = &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil || t.Failed() || strings.Contains(log.String(), "ERROR") {
			t.Errorf("the release's server ended with %v, and logged:\n%s", err, &log)
		}
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if saved, _ := os.ReadFile(filepath.Join(dataDir, datadir.URLFile)); len(saved) > 0 {
			address := strings.TrimSpace(string(saved))
			if status, _ := send(t, http.MethodGet, address+"/readyz", "", ""); status == http.StatusOK {
				return address
			}
		}
	}
	t.Fatal("the release's server did not start")
	return ""
}
