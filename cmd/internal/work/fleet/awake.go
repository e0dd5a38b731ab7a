package fleet

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

const (
	awakePeriod = 3 * time.Second
	// quietPeriod is how often the agents' work is looked at while no card changes.
	quietPeriod = 10 * time.Minute
	// longestWait is how far off work may be for the machine to stay awake for it. It outlasts a five-hour usage limit.
	longestWait = 6 * time.Hour
)

// findInhibitor returns the command that keeps this system from sleeping for as long as the one that follows it runs,
// or nil if it has none.
func findInhibitor() []string {
	command := []string{"caffeinate", "-i"}
	if runtime.GOOS != "darwin" {
		command = []string{"systemd-inhibit", "--what=idle:sleep", "--who=board up", "--why=Agents are at work"}
		// A container often has the program, and no systemd to ask.
		if _, err := os.Stat("/run/systemd/system"); err != nil && os.Getenv("DBUS_SYSTEM_BUS_ADDRESS") == "" {
			return nil
		}
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return nil
	}
	return command
}

// keepAwake keeps the machine from sleeping while its agents have work, until ctx ends.
func (c *Crew) keepAwake(ctx context.Context) {
	inhibitor := findInhibitor()
	for inhibitor != nil && c.awaitWork(ctx, true) {
		if err := inhibit(ctx, inhibitor, func(ctx context.Context) { c.awaitWork(ctx, false) }); err != nil {
			c.Say("This machine may sleep while there is work: %v", err)
			return
		}
	}
}

// inhibit holds the machine awake during a job, which it ends early if the inhibitor fails. The inhibitor runs until its
// input is closed, which the system does even if this process is killed.
func inhibit(ctx context.Context, inhibitor []string, job func(context.Context)) error {
	var said bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(ctx), inhibitor[0], slices.Concat(inhibitor[1:], []string{"cat"})...) //nolint:gosec // It is our own.
	cmd.Stderr = &said
	// A Ctrl-C lets the runs finish, so it must not reach the inhibitor. With no terminal, that cannot ask for a password.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stop := background(ctx, func(ctx context.Context) {
		job(ctx)
		_ = input.Close() // Run closes it too.
	})
	defer stop()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", inhibitor[0], err, display.Line(said.String()))
	}
	return nil
}

// awaitWork waits until there is work, or until there is none. It reports false if ctx ends first.
func (c *Crew) awaitWork(ctx context.Context, wanted bool) bool {
	var seen string
	var asked time.Time
	for client.Sleep(ctx, awakePeriod) == nil {
		lanes := *c.lanes.Load()
		if len(lanes) > 0 {
			// Asking costs a request for each agent, so it waits until a card has changed.
			feed, err := client.Cursor(ctx, lanes[0].board)
			if err != nil || feed.Cursor == seen && time.Since(asked) < quietPeriod {
				continue
			}
			seen, asked = feed.Cursor, time.Now()
		}
		if found, err := anyHasWork(ctx, lanes); err != nil {
			seen = ""
		} else if found == wanted {
			return true
		}
	}
	return false
}

func anyHasWork(ctx context.Context, lanes []Lane) (bool, error) {
	for _, l := range lanes {
		me, err := client.Me(ctx, l.board) // It may have been renamed.
		if err != nil {
			return false, err
		}
		assignee := &me.Me.Name
		if me.Me.Role == client.RoleDispatch {
			assignee = nil
		}
		answer, err := client.Workload(ctx, l.board, assignee)
		if err != nil || len(answer.Running.Nodes) > 0 || slices.ContainsFunc(answer.Waiting.Nodes, goesOnByItself) {
			return err == nil, err
		}
	}
	return false, nil
}

// goesOnByItself reports whether a card waits for nothing but this machine, or for a time that is near.
func goesOnByItself(card client.WaitingCard) bool {
	isNear := func(t *time.Time) bool { return t != nil && time.Until(*t) < longestWait }
	for _, wait := range card.WaitingOn {
		switch {
		case wait.Kind == "repo_preparing":
		case wait.Kind == "landing" && client.Value(card.Change).State != client.ChangeStatePullRequest:
		case wait.Kind == "time" && isNear(card.ScheduledFor):
		case wait.Kind == "agent_paused" && isNear(client.Value(card.Assignee).PausedUntil):
		default:
			return false
		}
	}
	return len(card.WaitingOn) > 0 // Otherwise it would be running, if it were for this lane.
}
