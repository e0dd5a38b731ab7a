// Package sandbox confines workers, setups and checks. What runs in it gets nothing that was not named: it sees the
// system and the toolchains read-only, has a home and a loopback of its own, and reaches the network only through the
// lane's proxy. docs/sandbox.md is its manual.
//
// A Box is turned into a layout, which is the same for every machine. Bubblewrap or srt then carries that out.
package sandbox

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/keeper"
	"agentboard/cmd/internal/work/sandbox/network"
	"agentboard/cmd/internal/work/sandbox/provider"
)

// Box says what a command may reach. Its paths are absolute, and of two that overlap the longer decides.
type Box struct {
	Site
	// Shared says that Dir is a folder of the person's. It then stays at its own path, and its settings are guarded.
	Shared bool
	// Env holds the command's variables. Person holds the lane's, which say where the person's toolchains and mirrors
	// are, and from which Variables are taken. Default: Env.
	Env, Person map[string]string
	// Programs are files that the command needs, wherever they lie. Seen says where it finds them.
	Programs []string
	// PathEnd is a folder for the end of the PATH. Of its programs, only those among Programs are shown.
	PathEnd string
	// ReadOnly paths can be neither changed nor created, and Hidden paths read as empty, even in a folder that is named.
	ReadOnly, Hidden []string
	Agent            Agent
	// Refused, if it is set, hears once of each host that the command was refused.
	Refused func(host string)
}

// Process is a command that runs in a box. It must be stopped, and then closed.
type Process struct {
	*keeper.Process
	// Proxy holds the variables through which it finds its proxy.
	Proxy map[string]string

	proxy *network.Proxy
	// logins are its agent's, each with the content that it started with.
	logins map[*login]string
	undo   []func()
}

// Start starts a command. The locks stay open for as long as any of its processes lives.
func (b Box) Start(args []string, locks ...*os.File) (_ *Process, err error) {
	p := &Process{logins: map[*login]string{}}
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	command := keeper.Command{Args: args, Dir: b.Dir, Locks: slices.Clone(locks)}
	if b.Off {
		command.Env = environment.List(b.variables())
	} else if err := p.confine(b, &command); err != nil {
		return nil, err
	}
	p.Process, err = keeper.Start(command)
	for _, file := range command.Files {
		_ = file.Close() // The command has its own copy.
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// confine readies the machine for a box, and turns a command into one that runs in it.
func (p *Process) confine(b Box, command *keeper.Command) error {
	chosen, err := available()
	if err != nil {
		return err
	}
	for _, program := range b.Agent.Programs {
		if err := p.keepLogin(b.Agent, program); err != nil {
			return err
		}
	}
	l := b.layOut()
	places, err := l.plan.guard(b.guarded())
	for _, lock := range places {
		p.onClose(func() { leavePlace(lock) })
	}
	if err != nil {
		return err
	} else if !b.moved() && l.plan.accessTo(resolved(b.Dir)) != writable {
		return fmt.Errorf("the working folder %s is one that workers must not touch; run them in another", b.Dir)
	}
	l.plan.settle()

	h, err := openHome(l.env["HOME"], b.Home, b.Dir)
	if err != nil {
		return fmt.Errorf("make the sandbox's home: %w", err)
	}
	p.onClose(h.close)
	if err := h.furnish(l); err != nil {
		return fmt.Errorf("prepare the sandbox's home: %w", err)
	}
	outside := maps.Clone(b.person())
	maps.Copy(outside, b.Env) // An agent's env file may name a proxy of its own.
	p.proxy = network.NewProxy(network.NewRules(l.hosts), outside, b.Refused)
	p.onClose(p.proxy.Close)
	command.Dir, command.Locks = b.WorkDir(), slices.Concat(command.Locks, places, []*os.File{h.lock})
	return chosen.confine(p, l, h, command)
}

func (p *Process) keepLogin(a Agent, program provider.Program) error {
	kept, err := a.furnish(program)
	if err != nil {
		return err
	}
	p.logins[&kept] = kept.current()
	ctx, stop := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	keeping.Go(func() { kept.keep(ctx) })
	p.onClose(func() {
		stop()
		keeping.Wait()
		_ = kept.exchange(false) // If this fails, the agent's next start takes the renewal to the person.
	})
	return nil
}

// useProxy points a command's tools at the address where it finds its proxy.
func (p *Process) useProxy(l *layout, address string) {
	p.Proxy = network.Variables(address)
	options := l.env[network.JavaOptions]
	maps.Copy(l.env, p.Proxy)
	// Java takes its home from the list of users, and not from HOME.
	l.env[network.JavaOptions] = strings.TrimSpace(fmt.Sprintf(`%s -Duser.home="%s" %s`, p.Proxy[network.JavaOptions], l.env["HOME"], options))
}

func (p *Process) onClose(undo func()) { p.undo = append(p.undo, undo) }

func (p *Process) release() {
	for _, undo := range slices.Backward(p.undo) {
		undo()
	}
	p.undo = nil
}

// Close frees all that a stopped process had.
func (p *Process) Close() {
	p.Process.Close()
	p.release()
}

// RefusedHosts lists the hosts that it has been refused, as board.yaml would name them.
func (p *Process) RefusedHosts() []string {
	if p.proxy == nil {
		return nil
	}
	return p.proxy.Refused()
}

// LoginRenewed reports whether the agent has another login than the one that it started with. It first leaves time for
// a renewal that another agent has just made to come through.
func (p *Process) LoginRenewed() bool {
	for kept, first := range p.logins {
		if first == "" {
			continue
		}
		time.Sleep(2 * loginPoll)
		if kept.exchange(true) == nil && kept.current() != first {
			return true
		}
	}
	return false
}
