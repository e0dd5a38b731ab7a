package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/notify"
	"agentboard/cmd/internal/work/lane"
	"agentboard/store/fault"
)

// Fleet is a file's agents on one board.
type Fleet struct {
	File  File
	Board *client.Client
	// Token is Board's credential, which may be empty. No worker sees it.
	Token   string
	Environ []string
	// Getenv finds the variables that the file's addresses name, and Notify sends to those until its context ends.
	Getenv func(name string) string
	Notify func(context.Context, []*notify.Receiver)
	// Say tells the operator one line, and may be called concurrently.
	Say func(format string, args ...any)
}

// Lane is one agent's, checked and ready to run.
type Lane struct {
	// Member is the agent's name on the board, and name the one in the file.
	Member, name string
	team         string
	board        *client.Client
	config       lane.Config
}

// Prepare checks each agent's program, and finds or makes its member and its token. An agent that cannot work is
// passed over, with a line that says why. It is an error if none can.
func (f Fleet) Prepare(ctx context.Context) (_ *Crew, err error) {
	f.Environ = f.environ() // So an address's secrets stay hidden when it leaves the file.
	r, err := f.openRoster(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.state.close()) }()
	if f.File.Guessed && hasDriver(r.me.Runtime) {
		r.File.Agents = map[string]Agent{r.me.Name: {Runtime: r.me.Runtime}}
	}
	lanes, err := r.prepareAll(ctx)
	if err != nil {
		return nil, err
	}
	c := &Crew{
		Fleet: r.Fleet, last: Keys{Agents: map[string]Agent{}, Repos: map[string]Repo{}}, reader: lanes[0].board, prepared: lanes,
		ended: make(chan *runningLane), slots: map[string]*lane.Slots{}, duties: map[duty]tending{}, stopNotifying: func() {},
	}
	if f.Token != "" {
		c.reader = f.Board
	}
	c.verdict.Store(&verdict{reading: f.File.loaded})
	if c.machine, err = lanes[0].config.Machine(); err != nil {
		return nil, err
	}
	c.machine.Say = f.Say
	for _, name := range slices.Sorted(maps.Keys(r.File.Repos)) {
		g, _ := c.gate(ctx, r, name) // Its preflight says what is wrong.
		c.gates = append(c.gates, g)
	}
	if r.File.Guessed {
		if r.File.Caps, err = r.guessedCaps(ctx, c.reader); err != nil {
			return nil, err
		}
	}
	return c, r.applyCapsAndRepeats(ctx, c.reader)
}

func (r roster) prepareAll(ctx context.Context) (lanes []Lane, err error) {
	var troubles []string
	code := fault.Invalid
	for _, name := range r.File.names() {
		ready, err := r.prepare(ctx, name)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err == nil {
			lanes = append(lanes, ready)
			continue
		}
		why := err.Error()
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			code, why = refusal.Code, refusal.Message
		}
		troubles = append(troubles, fmt.Sprintf("%s cannot work: %s", name, why))
	}
	if len(lanes) == 0 {
		return nil, fault.New(code, "%s", strings.Join(troubles, "\n"))
	}
	for _, trouble := range troubles {
		r.Say("%s", trouble)
	}
	return lanes, nil
}

func (r roster) prepare(ctx context.Context, name string) (Lane, error) {
	config := r.File.lane(name)
	config.Say = func(format string, args ...any) {
		r.Say("%s: %s", name, strings.Replace(fmt.Sprintf(format, args...), ": "+name+" started:", ": started:", 1))
	}
	config.Environ, config.InFleet = r.Environ, true
	if err := config.Check(ctx, r.Board); err != nil {
		return Lane{}, err
	}
	hired, err := r.enrol(ctx, name)
	if err != nil {
		return Lane{}, err
	}
	config.Token, r.state.of(name).Member = hired.token, hired.member
	l := Lane{Member: hired.member, name: name, board: r.Board.WithToken(hired.token), config: config}
	if answer, err := client.Me(ctx, l.board); err == nil { // Otherwise its lane says what is wrong, and ends.
		l.team = client.Value(answer.Me.Team).Slug
	}
	return l, nil
}

// environ is the process's environment, less its own credential and the secrets of its notifications.
func (f Fleet) environ() []string {
	return slices.DeleteFunc(slices.Clone(f.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return f.Token != "" && strings.Contains(entry, f.Token) ||
			slices.ContainsFunc(f.File.Notify, func(a notify.Address) bool { return slices.Contains(a.Variables(), name) })
	})
}
