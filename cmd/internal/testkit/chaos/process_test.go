package chaos

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentboard/cmd/internal/serve/server"
	"agentboard/store/storetest"
)

const (
	patience = 3 * time.Minute
	// asServer makes the test binary run `board serve`, so that a server is a process which can be killed.
	asServer = "BOARD_CHAOS_SERVER"
)

func TestMain(m *testing.M) {
	if os.Getenv(asServer) == "" {
		storetest.Main(m)
	}
	if err := server.Command().ExecuteContext(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	return must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	defer listener.Close()
	return listener.Addr().String()
}

// process is a program that the test's end kills, if nothing did before.
type process struct {
	command *exec.Cmd
	ended   chan struct{}
}

func spawn(t *testing.T, as *syscall.Credential, env []string, program string, args ...string) *process {
	t.Helper()
	var output bytes.Buffer
	p := &process{exec.CommandContext(t.Context(), program, args...), make(chan struct{})}
	p.command.Dir, p.command.Env = "/", append(os.Environ(), env...)
	p.command.Stdout, p.command.Stderr = &output, &output
	p.command.SysProcAttr = &syscall.SysProcAttr{Credential: as}
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.command.Wait() // most are killed
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if text := output.String(); strings.Contains(text, "DATA RACE") || strings.Contains(text, "internal error") {
			t.Errorf("%s printed:\n%s", filepath.Base(program), text)
		} else if t.Failed() {
			t.Logf("%s ended its output with:\n%s", filepath.Base(program), text[max(0, len(text)-1500):])
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have ended already
	<-p.ended
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// replica is a server that comes back at the same address.
type replica struct {
	*process
	t       *testing.T
	address string
	env     []string
	account *syscall.Credential // nil for the test's own
}

// startReplicas starts two servers together, and returns the owner's token.
func startReplicas(t *testing.T, databaseURL, listenURL string) (replicas []*replica, owner string) {
	t.Helper()
	data := t.TempDir()
	for range 2 {
		r := &replica{t: t, address: freeAddress(t), env: []string{
			asServer + "=1", "BOARD_DATA_DIR=" + data, "DATABASE_URL=" + databaseURL, "DATABASE_LISTEN_URL=" + listenURL,
		}}
		r.spawn()
		replicas = append(replicas, r)
	}
	for _, r := range replicas {
		r.await()
	}
	return replicas, strings.TrimSpace(string(must(os.ReadFile(filepath.Join(data, "owner.token")))(t)))
}

func (r *replica) spawn() {
	program := must(os.Executable())(r.t)
	if r.account != nil {
		program = "/proc/self/exe" // that account cannot enter the folder of the test's binary
	}
	r.process = spawn(r.t, r.account, r.env, program, "--listen", r.address, "--log-level", "warn")
}

// await starts the server again if it gave up, as it does when it starts while the database is away.
func (r *replica) await() {
	eventually(r.t, "the server is ready", func() bool {
		if !r.running() {
			r.spawn()
		}
		request := must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+r.address+"/readyz", nil))(r.t)
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}
