package lane

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/work/driver"
)

// asidePeriod is how long output is gathered into one step of a transcript.
const asidePeriod = time.Second

// aside shows on a run what the lane does beside the worker: the setup, the hooks and the checks.
type aside struct {
	run *run

	mu      sync.Mutex
	pending window
}

func (r *run) newAside() *aside { return &aside{run: r, pending: window{size: stepChars}} }

// write takes some output. A plain command's run has only a log, and a driver's has a transcript of steps.
func (a *aside) write(text []byte) {
	if out := a.run.output; a.run.driver == nil {
		out.mu.Lock()
		defer out.mu.Unlock()
		out.addToLog(text)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending.total == 0 {
		time.AfterFunc(asidePeriod, a.flush)
	}
	a.pending.add(text)
}

func (a *aside) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if text, offset := a.pending.last(); len(text) > 0 {
		a.run.output.Step(driver.Step{Kind: driver.Note, Text: strings.Repeat("…", int(min(offset, 1))) + string(text)})
	}
	a.pending = window{size: stepChars}
}

// note tells the operator, and whoever follows the run.
func (a *aside) note(format string, args ...any) {
	a.run.say(format, args...)
	if text := fmt.Sprintf(format, args...); a.run.driver == nil {
		a.write([]byte("[" + text + "]\n"))
	} else {
		a.flush()
		a.run.output.Step(driver.Step{Kind: driver.Note, Text: text})
	}
}
