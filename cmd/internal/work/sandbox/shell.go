package sandbox

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/work/sandbox/entrance"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/network"
	"agentboard/store/pgtext"
)

const (
	keptOutputBytes = 16_000
	stopGrace       = 2 * time.Second
)

// Shell is how a lane runs what it does not trust, other than a worker: a setup, a check, a hook, and git in a workspace.
type Shell struct {
	// Env holds the variables that every script gets. Person holds the lane's own, from which a site's Variables are
	// taken, and which say where the person's toolchains and mirrors are. Default: Env.
	Env, Person map[string]string
	// Secrets are the values, by name, of all the variables that the lane knows and whose names mark them as secret.
	Secrets map[string]string
	// Hidden are the lane's own secrets.
	Hidden []string
	// Copy hands on a stream with the lane's secrets masked. With none, nothing is masked.
	Copy func(stream io.Reader, take func(text []byte, last bool))
}

// Script is a shell command to run at a site.
type Script struct {
	Text string
	Args []string
	// Variables are set over the shell's own.
	Variables map[string]string
	// Timeout bounds the script. With 0 it runs until its context ends.
	Timeout time.Duration
	// Door, if it is set, leads to the servers that the script starts.
	Door *entrance.Door
	// Locks stay open for as long as any of its processes lives.
	Locks []*os.File
	// Live, if it is set, gets the output as it comes.
	Live func(text []byte)
}

// Result is how a script ended.
type Result struct {
	// Passed says that it exited with 0 in time.
	Passed bool
	// Output is the end of what it printed, then why it did not pass, and last the hosts that it was refused.
	Output string
}

// Box is the one that a script gets at a site.
func (sh Shell) Box(site Site) Box {
	box := Box{Site: site, Env: map[string]string{}, Person: sh.Person, Hidden: sh.Hidden}
	if site.Off {
		box.Env = environment.WithoutCredentials(sh.Person)
	}
	maps.Copy(box.Env, sh.Env)
	return box
}

// Run runs a script to its end, and then stops whatever it has left running.
func (sh Shell) Run(ctx context.Context, site Site, s Script) (result Result, err error) {
	done, err := site.awaitTurn(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	box := sh.Box(site)
	maps.Copy(box.Env, s.Variables)
	args := append([]string{"/bin/sh", "-c", "exec 2>&1\n" + s.Text, "sh"}, s.Args...)
	if s.Door != nil {
		self, err := os.Executable()
		if err != nil {
			return result, err
		}
		box.Programs, box.Network = []string{self}, append(slices.Clip(box.Network), s.Door.Address())
		args = append(s.Door.Admitting(box.Seen(self)), args...)
	}
	process, err := box.Start(args, s.Locks...)
	if err != nil {
		return result, err
	}
	defer process.Close()
	if s.Door == nil { // Servers such as Vite's stop when their input ends.
		_ = process.Stdin.Close() // Nobody is there to answer.
	}
	var overdue <-chan time.Time
	if s.Timeout > 0 {
		overdue = time.After(s.Timeout)
	}

	var tails [2][]byte
	var reading sync.WaitGroup
	for i, stream := range []io.Reader{process.Stdout, process.Stderr} {
		reading.Go(func() { tails[i] = sh.tail(stream, s.Live) })
	}
	var ending string
	select {
	case <-process.Exited:
		if result.Passed = process.Status.Exited() && process.Status.ExitStatus() == 0; !result.Passed {
			ending = "\n[It " + process.HowItEnded() + ".]"
		}
	case <-overdue:
		ending = fmt.Sprintf("\n[It was stopped at its time limit, %s.]", s.Timeout)
	case <-ctx.Done():
	}
	process.Stop(stopGrace)
	reading.Wait()
	if refused := process.RefusedHosts(); len(refused) > 0 {
		ending += "\n[" + network.Advice("repo", refused) + "]"
	}
	result.Output = strings.TrimSpace(pgtext.Clean(string(slices.Concat(tails[0], tails[1]))) + ending)
	return result, ctx.Err()
}

// tail reads a stream to its end, and returns the last of it.
func (sh Shell) tail(stream io.Reader, live func(text []byte)) (kept []byte) {
	copyMasked := sh.Copy
	if copyMasked == nil {
		copyMasked = environment.Secrets{}.Copy
	}
	// The codes go first, since one in the middle of a secret would keep it from being masked.
	copyMasked(&uncoloured{stream: stream}, func(text []byte, _ bool) {
		if live != nil && len(text) > 0 {
			live(text)
		}
		kept = append(kept, text...)
		kept = kept[max(0, len(kept)-keptOutputBytes):]
	})
	return kept
}

// Wrapper is a command line under which the lane's own git may work at a site. What runs under it can change only the
// site's folder, which it sees at Site.Dir, and has no home and no network. It is empty if the site's sandbox is off.
func (sh Shell) Wrapper(site Site) ([]string, error) {
	if site.Off {
		return nil, nil
	}
	chosen, err := available()
	if err != nil {
		return nil, err
	}
	p, home := systemPlan(), resolved(sh.Env["HOME"])
	p.add(writable, site.Dir)
	p.put(home, mount{access: private}) // So that no toolchain brings it in.
	for _, name := range []string{"git", "git-lfs", "sh"} {
		if program := lookPath(name, filepath.SplitList(sh.Env["PATH"])); program != "" {
			p.addInstall(resolved(filepath.Dir(program)))
			p.addProgram(program)
		}
	}
	if p[home].access == private {
		delete(p, home)
		p.hide(home)
	}
	for _, path := range site.Borrowed {
		p.add(visible, path)
	}
	for _, path := range sh.Hidden {
		p.hide(path)
	}
	site.hideCheckout(p)
	p.settle()
	return chosen.wrapper(p, site)
}
