package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/notify"
	"agentboard/store/fault"
)

// The file is read on a timer, which works alike for an editor that renames, a link, a pull, and a folder that is replaced.
const (
	readPeriod = 500 * time.Millisecond
	// settleTime is how long the file must stay the same before it counts, since some editors save in several steps.
	settleTime = time.Second
)

// reading is what a file held at one moment, or why it could not be read.
type reading struct{ content, problem string }

var missing = reading{problem: "the file is gone"}

func read(path string) reading {
	// A folder is the sandbox's placeholder, and a pipe can be read only once.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return missing
	}
	content, err := readBounded(path)
	if err != nil {
		return reading{problem: err.Error()}
	}
	return reading{content: string(content)}
}

// verdict is the last reading that has been dealt with, and the repos whose new checks or way of landing did not apply.
type verdict struct {
	reading
	outdated []string
}

// watcher tells when the file has changed, and has then stayed the same.
type watcher struct {
	last  reading
	since time.Time
}

func (w *watcher) settled(now reading) bool {
	if now != w.last {
		w.last, w.since = now, time.Now()
	}
	return time.Since(w.since) >= settleTime
}

// follow reloads the file if it has changed. After a mistake the last good file goes on.
func (c *Crew) follow(ctx context.Context, w *watcher) {
	now, before := read(c.File.Path), c.verdict.Load()
	if !w.settled(now) || now == before.reading {
		return
	}
	written, err := c.File.reread(now)
	if err == nil {
		err = c.reload(ctx, written)
	}
	switch {
	case ctx.Err() != nil || client.Temporary(err): // It is tried again when the board is back.
	case err != nil:
		c.Say("Keeping the last good %s: %s", filepath.Base(c.File.Path), fault.From(err).Message)
		c.verdict.Store(&verdict{now, before.outdated})
	default:
		c.verdict.Store(&verdict{now, outdatedRepos(written, c.File)})
	}
}

func (f File) reread(now reading) (File, error) {
	if now.problem != "" {
		return f, fault.New(fault.Invalid, "%s", now.problem)
	}
	f.Guessed = false
	err := f.parse(filepath.Base(f.Path), []byte(now.content))
	return f, err
}

func outdatedRepos(written, running File) (names []string) {
	for name, is := range running.Repos {
		if wanted := written.Repos[name]; is.Setup != wanted.Setup || !slices.Equal(is.Checks, wanted.Checks) || is.policy().Land != wanted.policy().Land {
			names = append(names, name)
		}
	}
	return names
}

// awaitCurrent returns once the file as it now stands has been dealt with. By then, ctx has ended if it is that of a gate
// which the file has replaced.
func (c *Crew) awaitCurrent(ctx context.Context, file, repo string) error {
	for ctx.Err() == nil {
		switch v := c.verdict.Load(); {
		case v.reading != read(file):
			_ = client.Sleep(ctx, wakePause) // If ctx has ended, so does the loop.
		case slices.Contains(v.outdated, repo):
			return fmt.Errorf("its `check`, `setup` or `land` has changed in %s, and `board up` must be restarted to use that", file)
		default:
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// reload applies what it may of a file, and says what it did. After an error, the last good file goes on.
func (c *Crew) reload(ctx context.Context, written File) (err error) {
	var n news
	f := c.Fleet
	f.File = written
	f.File.Keys, n = admit(written.Keys, c.File.Keys, c.last)
	if err := f.File.CheckSandbox(func(string, ...any) {}); err != nil { // The start has warned of all that is unconfined.
		return err
	}
	receivers, err := notify.OpenAll(f.File.Notify, f.Getenv)
	if err != nil {
		return err
	}
	r, err := f.openRoster(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.state.close()) }()
	defer func() {
		if err != nil {
			c.restore(ctx, r)
		}
	}()
	r.news = &n
	lanes, err := c.changedLanes(ctx, r)
	if err != nil {
		return err
	}
	gates, err := c.changedGates(ctx, r)
	if err != nil {
		return err
	}
	if err := r.applyCapsAndRepeats(ctx, c.reader); err != nil {
		return err
	}

	name := filepath.Base(c.File.Path)
	if len(n.applied)+len(n.waiting) == 0 {
		c.Say("Read %s again.", name)
	}
	for _, change := range n.applied {
		c.Say("From %s: %s.", name, change)
	}
	for _, change := range n.waiting {
		c.Say("This in %s waits for a restart of `board up`: %s.", name, change)
	}
	if !same(r.File.Notify, c.File.Notify) {
		c.notify(ctx, receivers)
	}
	c.switchTo(ctx, r.File, lanes, gates)
	return nil
}

// restore takes back what a reload that failed halfway has told the board of the agents and the repos.
func (c *Crew) restore(ctx context.Context, r roster) {
	r.File = c.File
	for _, l := range c.running {
		if _, stays := c.File.Agents[l.name]; stays {
			_, _ = r.enrol(ctx, l.name) // The reload's own error is the one to tell, and the next reload tries again.
		}
	}
	for name := range c.File.Repos {
		_, _ = r.register(ctx, c.reader, name) // Likewise.
	}
}

// changedLanes prepares a lane for each agent that is new or has changed. One that cannot work keeps its last entry.
func (c *Crew) changedLanes(ctx context.Context, r roster) (lanes []Lane, err error) {
	for _, name := range r.File.names() {
		if reflect.DeepEqual(r.File.Agents[name], c.File.Agents[name]) {
			continue
		}
		l, err := r.prepare(ctx, name)
		if err == nil {
			lanes = append(lanes, l)
		} else if err := keepLast(ctx, r, "the agent", name, r.File.Agents, c.File.Agents, err); err != nil {
			return nil, err
		}
	}
	return lanes, nil
}

// keepLast takes back the change to an entry that cannot be used. It returns the cause if that may pass.
func keepLast[T any](ctx context.Context, r roster, kind, name string, next, running map[string]T, cause error) error {
	if ctx.Err() != nil || client.Temporary(cause) {
		return cause
	}
	r.news.forget(kind + " " + name)
	if was, runs := running[name]; runs {
		next[name] = was
		r.Say("Keeping %s %s as it was: %s", kind, name, fault.From(cause).Message)
	} else {
		delete(next, name)
		r.Say("Leaving out %s %s: %s", kind, name, fault.From(cause).Message)
	}
	return nil
}

// remember notes each entry as it now runs.
func (c *Crew) remember() {
	maps.Copy(c.last.Agents, c.File.Agents)
	maps.Copy(c.last.Repos, c.File.Repos)
}
