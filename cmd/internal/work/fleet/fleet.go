package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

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
	// Say tells the operator one line, and may be called concurrently.
	Say func(format string, args ...any)
}

// Lane is one agent's, checked and ready to run.
type Lane struct {
	// Member is the agent's name on the board.
	Member string
	team   string
	board  *client.Client
	config lane.Config
}

// Prepare checks each agent's program, and finds or makes its member and its token. An agent that cannot work is
// passed over, with a line that says why. It is an error if none can.
func (f Fleet) Prepare(ctx context.Context) (lanes []Lane, err error) {
	r := roster{Fleet: f}
	if f.Token != "" {
		answer, err := client.Me(ctx, f.Board)
		if err != nil {
			return nil, err
		}
		r.me = answer.Me
	}
	if f.File.Guessed && hasDriver(r.me.Runtime) {
		r.File.Agents = map[string]Agent{r.me.Name: {Runtime: r.me.Runtime}}
	}
	if r.state, err = openState(f.Board.URL()); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.state.close()) }()

	var troubles []string
	code := fault.Invalid
	for _, name := range r.File.names() {
		ready, err := r.prepare(ctx, name)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err == nil {
			lanes, r.state.of(name).Member = append(lanes, ready), ready.Member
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
		f.Say("%s", trouble)
	}
	if len(r.File.Repos) > 0 {
		if err := r.giveRepos(ctx, lanes); err != nil {
			return nil, err
		}
	}
	if r.File.Guessed {
		if r.File.Caps, err = r.guessedCaps(ctx, lanes[0].board); err != nil {
			return nil, err
		}
	}
	members := map[string]string{}
	for _, name := range r.File.names() {
		if member := r.state.of(name).Member; member != "" {
			members[name] = member
		}
	}
	return lanes, r.applyCapsAndRepeats(ctx, lanes[0].board, members)
}

func (r roster) giveRepos(ctx context.Context, lanes []Lane) error {
	gates, err := r.gates(ctx, lanes[0])
	for i, l := range lanes {
		lanes[i].config.Repos = gates
		if answer, err := client.Me(ctx, l.board); err == nil { // Otherwise its lane says what is wrong, and ends.
			lanes[i].team = client.Value(answer.Me.Team).Slug
		}
	}
	return err
}

func (r roster) prepare(ctx context.Context, name string) (Lane, error) {
	config := r.File.lane(name)
	config.Say = func(format string, args ...any) {
		r.Say("%s: %s", name, strings.Replace(fmt.Sprintf(format, args...), ": "+name+" started:", ": started:", 1))
	}
	config.Environ, config.InFleet = r.environ(), true
	if err := config.Check(ctx, r.Board); err != nil {
		return Lane{}, err
	}
	hired, err := r.enrol(ctx, name)
	config.Token = hired.token
	return Lane{Member: hired.member, board: r.Board.WithToken(hired.token), config: config}, err
}

// environ is the process's environment, less its own credential and the secrets of its notifications.
func (f Fleet) environ() []string {
	return slices.DeleteFunc(slices.Clone(f.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return f.Token != "" && strings.Contains(entry, f.Token) ||
			slices.ContainsFunc(f.File.Notify, func(a notify.Address) bool { return slices.Contains(a.Variables(), name) })
	})
}

// Run runs the lanes until all have ended. Once drain is closed they claim no more, and end with their runs. The end
// of ctx releases those runs. A lane that the board turns away leaves the others at work.
func Run(ctx context.Context, lanes []Lane, drain <-chan struct{}) error {
	errs := make([]error, len(lanes))
	var running sync.WaitGroup
	var all []runningLane
	for i, l := range lanes {
		l.config.Drain = drain
		life, end := context.WithCancel(ctx)
		all = append(all, runningLane{l, life})
		running.Go(func() {
			defer end()
			err := lane.Run(ctx, l.board, l.config)
			if err != nil && !errors.Is(err, lane.ErrNothingToClaim) && !errors.Is(err, context.Canceled) {
				l.config.Say("Its lane has ended: %v", err)
				errs[i] = err
			}
		})
	}
	tendRepos(all)
	running.Wait()
	return errors.Join(errs...)
}
