package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/store/fault"
)

// versionTime bounds the trial start of an agent's program.
const versionTime = time.Minute

// lane is a Config with its defaults filled in.
type lane struct {
	Config
	board    *client.Client
	boardURL string
	batcher  *batcher
	// driver is nil for a plain command. program has only its Executable unless it is one that we support.
	driver  driver.Driver
	program driver.Program
	// self is this program, which serves the board's tools to an agent.
	self string
	// sandboxOff says that the operator has turned the sandbox off. A plain command has none unless it is turned on.
	sandboxed, sandboxOff bool
	repository            repository
	// state is this user's folder for what lasts between runs.
	state  string
	memory usage.Memory
}

// Check says why a lane with these settings could not work, before it has claimed anything.
func (c Config) Check(ctx context.Context, board *client.Client) error {
	_, err := newLane(ctx, board, c)
	return err
}

func newLane(ctx context.Context, board *client.Client, config Config) (l *lane, err error) {
	if err := config.checkFlags(board); err != nil {
		return nil, err
	}
	l = &lane{Config: config, board: board, boardURL: board.URL(), batcher: &batcher{board: board.WithRetry(0, nil)}}
	if l.Dir, err = filepath.Abs(l.Dir); err != nil {
		return nil, err
	}
	if l.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if err := l.chooseDriver(ctx); err != nil {
		return nil, err
	}
	if err := l.checkProgram(ctx); err != nil {
		return nil, err
	}

	driven := l.driver != nil
	l.sandboxOff = l.Sandbox != nil && !*l.Sandbox
	for _, setting := range []**bool{&l.Breaker, &l.Sandbox} {
		if *setting == nil {
			*setting = &driven
		}
	}
	if driven && l.Silence == nil {
		l.Silence = new(DefaultSilence)
	}
	l.sandboxed = *l.Sandbox
	widensSandbox := len(slices.Concat(l.Readable, l.Writable, l.Variables, l.Network)) > 0
	if widensSandbox && !l.sandboxed && !l.sandboxOff {
		return nil, fault.New(fault.Invalid, "--readable, --writable, --variables and --network are for the sandbox; add --sandbox")
	}
	if l.sandboxed {
		if err := sandbox.Available(); err != nil {
			return nil, fault.New(fault.Invalid, "there is no sandbox: %v\nTo let workers do all that you can, add --sandbox=off.", err)
		}
	}
	if driven || l.sandboxed {
		l.repository = findRepository(ctx, l.Dir)
	}
	l.Claim.LeaseSeconds = new(int(l.Lease / time.Second))
	l.Claim.Breaker = client.Optional(*l.Breaker)
	l.Claim.Strict = client.Optional(driven)
	l.Claim.AnyAgent = cmp.Or(l.Claim.Unassigned, client.Optional(driven))
	if host, err := os.Hostname(); err == nil {
		l.Claim.Host = &host
	}
	return l, nil
}

func (l *lane) chooseDriver(ctx context.Context) error {
	if len(l.Command) > 0 {
		l.program.Executable = l.Command[0]
		if l.ACP {
			l.driver = driver.ACP(l.Command)
		}
		return nil
	}
	if l.Runtime == "" {
		board := l.board
		if !l.Once {
			board = board.WithRetry(client.RetryForever, (&outage{say: l.Say}).failed)
		}
		answer, err := client.Me(ctx, board)
		if err != nil {
			return err
		}
		l.Runtime = answer.Me.Runtime
	}
	var runtimes []string
	for _, program := range driver.Programs {
		runtimes = append(runtimes, program.Runtime)
		if program.Runtime == l.Runtime {
			l.program, l.driver = program, program.Driver
			return nil
		}
	}
	return fault.New(fault.Invalid, "this agent's runtime is %s, and only %s have a driver; name the command to run for each card, "+
		"as in: board lane -- ./work.sh", l.Runtime, strings.Join(runtimes, " and "))
}

// checkProgram looks for the worker's program, and starts one that we support to see that it can.
func (l *lane) checkProgram(ctx context.Context) error {
	env := l.inherited()
	if l.EnvFile != "" {
		own, err := l.environment(client.Value(l.Claim.Agent))
		if err != nil {
			return fault.New(fault.Invalid, "%v", err)
		}
		env = own.env
	}
	path, err := l.findProgram(env)
	if err != nil {
		return fault.New(fault.Invalid, "%v", err)
	}
	if l.program.Driver == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, versionTime)
	defer cancel()
	trial := exec.CommandContext(ctx, path, "--version") //nolint:gosec // It is the program that the operator chose.
	trial.Env, trial.Dir, trial.WaitDelay = environment.List(env), "/", 10*time.Second
	trial.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // A Ctrl-C is for the lane.
	out, err := trial.CombinedOutput()
	if err != nil {
		return fault.New(fault.Invalid, "%s does not start (%v); install it again with `%s`\n%s",
			path, err, l.program.Install, plaintext.CutMiddle(strings.TrimSpace(string(out)), 1000))
	} else if err := l.program.CheckVersion(string(out)); err != nil {
		return fault.New(fault.Invalid, "%s: %v", path, err)
	}
	return nil
}

// findProgram finds the worker's program as the worker's own shell would.
func (l *lane) findProgram(env map[string]string) (string, error) {
	name := l.program.Executable
	cause := exec.ErrNotFound
	dirs := []string{""}
	if !strings.Contains(name, "/") {
		dirs = filepath.SplitList(env["PATH"])
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(l.Dir, path)
		}
		_, err := exec.LookPath(path)
		if err == nil {
			return path, nil
		} else if strings.Contains(name, "/") {
			cause = errors.Unwrap(err)
		}
	}
	if l.program.Install != "" {
		return "", fmt.Errorf("cannot run %q: %w; install it with `%s`", name, cause, l.program.Install)
	}
	return "", fmt.Errorf("cannot run %q: %w", name, cause)
}

// sayWarnings tells the operator, at the start, of settings that let workers reach more than usual.
func (l *lane) sayWarnings() {
	if l.sandboxOff {
		l.Say("The sandbox is off. Workers can read and change all of this user's files and logins, and reach every host and local service.")
	}
	if l.sandboxed && !l.InFleet && l.holdsHome() {
		l.Say("The working folder is %s, so workers can change nearly all of it. A project's folder is safer.", l.Dir)
	}
	l.sayServers()
}

// openState creates the state folder, or else a temporary one that cleanUp removes.
func (l *lane) openState() (cleanUp func()) {
	state, err := datadir.StateDir()
	if err == nil {
		err = os.MkdirAll(state, 0o700)
	}
	cleanUp = func() {}
	if err != nil {
		state, _ = os.MkdirTemp("", "board-state-")  // Without it, each run says what it lacks.
		cleanUp = func() { _ = os.RemoveAll(state) } // Nothing in it is needed again.
	}
	l.state, l.memory = state, usage.Memory{Dir: filepath.Join(state, "memory")}
	l.memory.ForgetOld()
	return cleanUp
}
