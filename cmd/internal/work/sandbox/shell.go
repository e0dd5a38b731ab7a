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

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/sandbox/keeper"
)

const (
	keptOutputBytes = 16_000
	stopGrace       = 2 * time.Second
)

// Shell is how a lane runs what it does not trust, other than a worker: a setup, a check, a hook, and git in a workspace.
type Shell struct {
	Env map[string]string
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
	Timeout   time.Duration
	// Locks stay open for as long as any of its processes lives.
	Locks []*os.File
	// Live, if it is set, gets the output as it comes.
	Live func(text []byte)
}

// Result is how a script ended.
type Result struct {
	// Passed says that it exited with 0 in time.
	Passed bool
	// Output is the end of what it printed, and then why it did not pass.
	Output string
}

// Run runs a script to its end, and then stops whatever it has left running.
func (sh Shell) Run(ctx context.Context, site Site, s Script) (result Result, err error) {
	env := maps.Clone(sh.Env)
	box := Box{Hidden: sh.Hidden, Scratch: filepath.Dir(site.Home), Needed: filepath.SplitList(env["PATH"])}
	site.Fit(&box, env)
	maps.Copy(env, s.Variables)
	command := keeper.Command{Args: append([]string{"/bin/sh", "-c", "exec 2>&1\n" + s.Text, "sh"}, s.Args...), Dir: site.Dir, Locks: s.Locks}
	if !site.Off && Available() == nil {
		confined, err := box.Confine(command.Args, env)
		if err != nil {
			return result, err
		}
		defer confined.Release()
		command.Args, command.Wrappers = confined.Args, Wrappers
	}
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	process, err := keeper.Start(command)
	if err != nil {
		return result, err
	}
	defer process.Close()
	_ = process.Stdin.Close() // Nobody is there to answer.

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
	case <-time.After(s.Timeout):
		ending = fmt.Sprintf("\n[It was stopped at its time limit, %s.]", s.Timeout)
	case <-ctx.Done():
	}
	process.Stop(stopGrace)
	reading.Wait()
	result.Output = strings.TrimSpace(plaintext.Clean(string(slices.Concat(tails[0], tails[1]))) + ending)
	return result, ctx.Err()
}

// tail reads a stream to its end, and returns the last of it.
func (sh Shell) tail(stream io.Reader, live func(text []byte)) (kept []byte) {
	take := func(text []byte, _ bool) {
		if live != nil && len(text) > 0 {
			live(text)
		}
		kept = append(kept, text...)
		kept = kept[max(0, len(kept)-keptOutputBytes):]
	}
	if sh.Copy != nil {
		sh.Copy(stream, take)
	} else if all, _ := io.ReadAll(stream); len(all) > 0 { // An error is the stream's end.
		take(all, true)
	}
	return kept
}

// Wrapper is a command line under which the lane's own git may work at a site. What runs under it can change only the
// site's folder, which it sees at Site.Dir, and has no network. It is empty where there is no sandbox.
func (sh Shell) Wrapper(site Site) ([]string, error) {
	program, err := bubblewrap()
	if site.Off || err != nil {
		return nil, nil //nolint:nilerr // The lane has said that there is no sandbox.
	}
	p := plan{}
	for _, path := range filepath.SplitList(sh.Env["PATH"]) {
		p.keepVisible(path)
	}
	for _, path := range sh.Hidden {
		p.add(hidden, path)
	}
	for _, path := range site.Borrowed {
		p.add(visible, path)
	}
	p.add(writable, site.Dir)
	mounts, err := p.arguments(filepath.Dir(site.Home))
	return slices.Concat([]string{program}, base, []string{"--unshare-net", "--tmpfs", temporary}, mounts, []string{"--chdir", site.Dir, "--"}), err
}
