package lane_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentboard/cmd/internal/cli"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

const patience = 3 * time.Minute

// program is `board`, built without the race detector so that workers start quickly. Lanes are this test
// binary, run with the argument "lane", "up" or "mcp", so that the detector sees them.
var program string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && slices.Contains([]string{"lane", "up", "mcp"}, os.Args[1]) {
		os.Exit(cli.Main("test"))
	}
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.NumCPU()+1)) // These tests mostly wait. The command line overrides it.
	flag.Parse()
	if testing.Short() { // No quick test needs the program.
		os.Exit(m.Run())
	}
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "board-lane-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program = filepath.Join(dir, "board")
	if out, err := exec.CommandContext(context.Background(), "go", "build", "-o", program, "agentboard/cmd/board").CombinedOutput(); err != nil {
		return fmt.Errorf("build board: %w\n%s", err, out)
	}
	m.Run()
	return storetest.Stop()
}

// rig is a server with the agent ada, and a folder that is the home and working directory of its lanes.
type rig struct {
	t      testing.TB
	server *servertest.Server
	owner  *client.Client
	dir    string
	// work is the lanes' working directory, if that is not dir.
	work string
	// The settings of the next lane.
	url, token, program string
	env                 []string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs lanes and workers as processes, in real time")
	}
	t.Parallel()
	server := servertest.Start(t)
	b := &rig{t: t, server: server, owner: client.New(server.URL, server.OwnerToken), dir: t.TempDir(), url: server.URL}
	t.Cleanup(b.owner.Close)
	var err error
	b.program, err = os.Executable()
	b.check(err)
	b.token = b.member("ada")
	return b
}

func (b *rig) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *rig) command(program, url, token string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.t.Context(), program, args...)
	cmd.Dir = cmp.Or(b.work, b.dir)
	cmd.Env = append([]string{"HOME=" + b.dir, "PATH=" + workerPath(), "GORACE=atexit_sleep_ms=0"}, b.env...)
	if token != "" {
		cmd.Env = append(cmd.Env, "BOARD_URL="+url, "BOARD_TOKEN="+token)
	}
	return cmd
}

func workerPath() string { return filepath.Dir(program) + ":" + os.Getenv("PATH") }

// board runs a verb as the owner.
func (b *rig) board(args ...string) string {
	b.t.Helper()
	cmd := b.command(program, b.server.URL, b.server.OwnerToken, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("board %q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// member adds a bot, and returns a token of its.
func (b *rig) member(name string, flags ...string) string {
	b.t.Helper()
	b.board(append([]string{"member", "add", name, "--runtime", "shell"}, flags...)...)
	return b.board("token", "create", name)
}

// create gives ada a card, unless the flags name another.
func (b *rig) create(title string, flags ...string) string {
	b.t.Helper()
	return b.board(append([]string{"create", title, "--to", "ada"}, flags...)...)
}

func (b *rig) card(id string) client.Card {
	b.t.Helper()
	answer, err := client.CardGet(b.t.Context(), b.owner, id)
	b.check(err)
	return *answer.Card
}

func (b *rig) runs(card string) []client.Run {
	b.t.Helper()
	answer, err := client.RunList(b.t.Context(), b.owner, card, 50, nil, false)
	b.check(err)
	return answer.Card.Runs.Nodes
}

// wantRuns checks how a card's runs ended, and returns the last.
func (b *rig) wantRuns(card string, want ...client.RunOutcome) client.Run {
	b.t.Helper()
	runs := b.runs(card)
	var got []client.RunOutcome
	for _, run := range runs {
		got = append(got, client.Value(run.Outcome))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		for _, run := range runs {
			b.t.Logf("run %s:\n%s", run.Id, plaintext.CutMiddle(b.log(run).Text, 3000))
		}
		b.t.Fatalf("the runs ended %q, want %q", got, want)
	}
	return runs[len(runs)-1]
}

func (b *rig) log(run client.Run) client.Log {
	b.t.Helper()
	answer, err := client.RunLog(b.t.Context(), b.owner, run.Id, nil)
	b.check(err)
	return answer.Run.Log
}

func (b *rig) until(what string, happened func() bool) {
	b.t.Helper()
	for start := time.Now(); !happened(); time.Sleep(150 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (b *rig) untilStatus(card string, status client.CardStatus) {
	b.t.Helper()
	b.until(fmt.Sprintf("%s is %s", card, status), func() bool { return b.card(card).Status == status })
}

func (b *rig) write(name, content string) {
	b.t.Helper()
	path := filepath.Join(b.dir, name)
	b.check(os.MkdirAll(filepath.Dir(path), 0o700))
	b.check(os.WriteFile(path, []byte(content), 0o600))
}

// read is empty for a file that is not there.
func (b *rig) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(b.dir, name))
	return string(content)
}

func (b *rig) wantText(what, got string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			b.t.Errorf("%s lacks %q:\n%s", what, part, plaintext.CutMiddle(got, 1500))
		}
	}
}

// Pieces of workers' scripts.
const (
	// startFamily starts a child and a grandchild that ignores SIGTERM, and lists all three processes in a file.
	startFamily = `
		sleep 300 & child=$!
		(sh -c 'trap "" TERM; echo $1 $2 $$ > "pids.$BOARD_CARD"; exec sleep 300' - $$ $child &)
		until [ -s "pids.$BOARD_CARD" ]; do sleep 0.05; done
		`
	family = startFamily + "wait"
	// untilGo waits for the test to write the file "go".
	untilGo = `until [ -e go ]; do sleep 0.1; done; `
)

// family waits for a card's worker to list its processes.
func (b *rig) family(card string) (pids []int) {
	b.t.Helper()
	b.until("the worker has started", func() bool { return strings.HasSuffix(b.read("pids."+card), "\n") })
	for word := range strings.FieldsSeq(b.read("pids." + card)) {
		pid, err := strconv.Atoi(word)
		b.check(err)
		pids = append(pids, pid)
	}
	return pids
}

// living counts the processes that are neither gone nor waiting to be reaped.
func living(pids []int) (count int) {
	for _, pid := range pids {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if !bytes.Contains(stat, []byte(") Z ")) && syscall.Kill(pid, 0) == nil {
			count++
		}
	}
	return count
}

func (b *rig) untilGone(pids []int) {
	b.t.Helper()
	b.until("the worker and its children are gone", func() bool { return living(pids) == 0 })
}

// process is a running `board lane`.
type process struct {
	*exec.Cmd
	b      *rig
	said   func() string
	exited chan struct{}
}

// lane starts a lane whose worker is a shell script.
func (b *rig) lane(script string, flags ...string) *process {
	b.t.Helper()
	return b.start(append(flags, "--", "sh", "-c", script)...)
}

func (b *rig) start(args ...string) *process {
	b.t.Helper()
	return b.launch(append([]string{"lane"}, args...)...)
}

func (b *rig) launch(args ...string) *process {
	b.t.Helper()
	stderr, err := os.CreateTemp(b.dir, "lane-")
	b.check(err)
	defer stderr.Close()
	p := &process{Cmd: b.command(b.program, b.url, b.token, args...), b: b, exited: make(chan struct{})}
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.Stdout, p.Stderr, p.said = stderr, stderr, func() string { return b.read(filepath.Base(stderr.Name())) }
	untilAllAreGone := b.followDescendants(p.Cmd)
	b.check(p.Start())
	go func() {
		_ = p.Wait() // wantExit reads the state.
		close(p.exited)
	}()
	b.t.Cleanup(func() {
		<-p.exited
		if err := untilAllAreGone(); err != nil {
			b.t.Errorf("something that the lane started has outlived it: %v", err)
		}
		if b.t.Failed() || strings.Contains(p.said(), "DATA RACE") {
			b.t.Errorf("the lane said:\n%s", p.said())
		}
	})
	return p
}

// followDescendants gives a command a pipe that all it starts will inherit, and returns a function that waits until none
// of them is left. A test's end kills its lanes, but their workers and git go on for a moment, in the test's folder.
// This works for a lane that is the test binary. The real program passes no such file on.
func (b *rig) followDescendants(cmd *exec.Cmd) (untilAllAreGone func() error) {
	b.t.Helper()
	const number = 900 // It is above the numbers that a lane gives to the files of its own children.
	watched, held, err := os.Pipe()
	b.check(err)
	cmd.ExtraFiles = filesWith(held, number)
	return func() error {
		defer watched.Close()
		if err := errors.Join(held.Close(), watched.SetReadDeadline(time.Now().Add(patience))); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, watched)
		return err
	}
}

// filesWith gives a command one more file than its three streams, under this number.
func filesWith(file *os.File, number int) []*os.File { return append(make([]*os.File, number-3), file) }

// once runs one card to its end.
func (b *rig) once(script string, flags ...string) {
	b.t.Helper()
	b.lane(script, append(flags, "--once")...).wantExit(0)
}

func (p *process) wantExit(code int) {
	p.b.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.b.t.Fatal("the lane did not exit")
	}
	if got := p.ProcessState.ExitCode(); got != code {
		p.b.t.Fatalf("the lane exited with %d, want %d", got, code)
	}
}

func (p *process) untilSays(text string) {
	p.b.t.Helper()
	p.b.until("the lane says "+text, func() bool { return strings.Contains(p.said(), text) })
}

// ctrlC signals the whole process group, as a terminal does.
func (p *process) ctrlC() {
	p.b.t.Helper()
	p.b.check(syscall.Kill(-p.Process.Pid, syscall.SIGINT))
}
