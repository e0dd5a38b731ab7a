package lane

import (
	"fmt"
	"sync"
	"time"

	"agentboard/cmd/internal/work/driver"
)

// sideLogPeriod is how long output is gathered into one step of a transcript.
const sideLogPeriod = time.Second

// sideLog adds to a run's log what the lane does apart from the worker: the setup, the hooks and the checks.
type sideLog struct {
	run *run

	mu      sync.Mutex
	pending window
}

func (r *run) newSideLog() *sideLog { return &sideLog{run: r, pending: window{size: stepChars}} }

// write takes some output. A plain command's run has only a log, and a driver's has a transcript of steps.
func (a *sideLog) write(text []byte) {
	if a.run.driver == nil {
		out := a.run.output
		out.mu.Lock()
		defer out.mu.Unlock()
		out.addToLog(text)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending.total == 0 {
		time.AfterFunc(sideLogPeriod, a.flush)
	}
	a.pending.add(text)
}

func (a *sideLog) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if text, offset := a.pending.last(); len(text) > 0 {
		step := driver.Step{Kind: driver.Note, Text: string(text)}
		if offset > 0 {
			step.Text = "…" + step.Text
		}
		a.run.output.Step(step)
	}
	a.pending = window{size: stepChars}
}

// note tells the operator, and whoever follows the run.
func (a *sideLog) note(format string, args ...any) {
	a.run.say(format, args...)
	text := fmt.Sprintf(format, args...)
	if a.run.driver == nil {
		a.write([]byte("[" + text + "]\n"))
	} else {
		a.flush()
		a.run.output.Step(driver.Step{Kind: driver.Note, Text: text})
	}
}
