package fleet

import (
	"context"
	"os"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/issues"
	"agentboard/store/fault"
)

// watchIssues makes cards of a repo's labelled issues. It gives work and answers questions, so it acts as the person.
func watchIssues(ctx context.Context, g *gate.Gate, person *client.Client, label string) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	machine, _ := os.Hostname() // The file's path alone will then do.
	say := func(format string, args ...any) { g.Say("%s: "+format, append([]any{g.Name}, args...)...) }
	w := &issues.Watcher{Board: person, Repo: g.Name, Label: label, Name: machine + " " + g.FleetFile, Mask: g.WithoutSecrets, Say: say}
	var lastTrouble string
	repeat(ctx, g, nil, func(bool) time.Duration {
		var err error
		if w.Host.Name == "" {
			w.Lease = 5 * g.SyncPeriod()
			w.Host, err = g.GitHub(ctx)
		}
		if err == nil {
			err = w.Once(ctx)
		}
		switch {
		case fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden):
			say("Its issues are not watched from here, since only a person's `board up` may do that.")
			stop()
		case err != nil && ctx.Err() == nil && err.Error() != lastTrouble:
			lastTrouble = err.Error()
			say("%s", display.Line(lastTrouble))
		}
		return g.SyncPeriod()
	})
}
