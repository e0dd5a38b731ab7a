package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/mirror"
	"agentboard/cmd/internal/work/sandbox/network"
	"agentboard/cmd/internal/work/sandbox/provider"
)

// layout is all that a box lets through. Working it out changes nothing on the machine.
type layout struct {
	plan plan
	env  map[string]string
	// hosts are the entries for its proxy.
	hosts []string
	// settings are the files to put in its home.
	settings map[string]string
}

func (b Box) person() map[string]string {
	if b.Person != nil {
		return b.Person
	}
	return b.Env
}

// variables are the box's own, and those of the person's that were named.
func (b Box) variables() map[string]string {
	env := environment.Pick(b.person(), b.Variables...)
	for name, value := range b.Env {
		// A mirror's address has lost its login, which naming it brings back.
		if named, ok := env[name]; !ok || git.WithoutLogins(named) != value {
			env[name] = value
		}
	}
	if b.PathEnd != "" {
		env["PATH"] += string(filepath.ListSeparator) + b.PathEnd
	}
	if !b.Shared {
		env["GIT_CONFIG_GLOBAL"], env["GIT_TERMINAL_PROMPT"] = os.DevNull, "0"
	}
	return env
}

func (b Box) layOut() *layout {
	l := &layout{plan: systemPlan(), env: b.variables(), hosts: slices.Concat(b.Network, network.Registries)}
	p := l.plan
	if home := l.env["HOME"]; !filepath.IsAbs(home) || filepath.Clean(home) == "/" {
		l.env["HOME"] = filepath.Join(ownFolder, "home")
	}
	l.env["TMPDIR"] = "/tmp"
	p.follow(l.env["HOME"])
	p.put(resolved(l.env["HOME"]), mount{access: private})

	for _, path := range b.Writable {
		p.add(writable, path)
	}
	if !b.moved() {
		p.add(writable, b.Dir)
	}
	for _, path := range slices.Concat(b.Readable, b.Borrowed) {
		p.add(visible, path)
	}
	p.addToolchains(b.person(), b.Env)
	for _, path := range b.Programs {
		p.addProgram(path)
		p.show(path)
	}
	mirrors := mirror.Find(b.person(), l.env)
	l.settings, l.hosts = mirrors.Files, append(l.hosts, mirrors.URLs...)
	for _, path := range mirrors.Paths {
		p.show(path)
	}
	for _, program := range b.Agent.Programs {
		l.admit(b.Agent, program)
	}

	for _, path := range b.Hidden {
		p.hide(path)
	}
	b.placeFolder(p)
	return l
}

// placeFolder keeps the person's checkout from a site, and puts the site's own folder in its place where that can be done.
func (b Box) placeFolder(p plan) {
	if b.Shared {
		return
	}
	b.hideCheckout(p)
	if !b.moved() {
		return
	}
	p.cover(b.Path(), b.Dir)
	for _, path := range b.Programs {
		if seen := b.Seen(path); seen != path {
			p.put(seen, mount{visible, resolved(path)})
		}
	}
}

// moved reports whether the box has its folder at another path than the real one.
func (b Box) moved() bool { return !b.Shared && b.Mounts() }

// WorkDir is the working folder, as the command sees it.
func (b Box) WorkDir() string {
	if b.moved() {
		return b.Path()
	}
	return b.Dir
}

// Seen returns the path at which the command finds one of Programs. That differs for a file in the person's checkout,
// which the site's folder covers.
func (b Box) Seen(path string) string {
	if rest, covered := strings.CutPrefix(resolved(path), b.Path()+"/"); covered && b.moved() {
		return filepath.Join(ownFolder, "checkout", rest)
	}
	return path
}

// guarded are the paths that a worker must neither change nor create, even in a folder that it can write: the
// settings through which the person's own programs would run its commands.
func (b Box) guarded() []string {
	paths := slices.Clone(b.ReadOnly)
	for _, program := range provider.Programs {
		paths = append(paths, program.PersonsFolder(b.person()))
		for _, name := range program.Beside {
			paths = append(paths, filepath.Join(cmp.Or(b.person()[program.Variable], b.person()["HOME"]), name))
		}
		for _, name := range program.Project {
			if b.Shared {
				paths = append(paths, filepath.Join(b.Dir, name))
			}
		}
	}
	return paths
}

// guard makes paths read-only. Where a worker could create one that is missing, a placeholder takes its name.
func (p plan) guard(paths []string) (locks []*os.File, err error) {
	for _, path := range paths {
		if p.accessTo(resolved(path)) != writable {
			continue
		}
		lock, err := holdPlace(path)
		if err != nil {
			return locks, fmt.Errorf("guard %s: %w", path, err)
		}
		if lock != nil {
			locks = append(locks, lock)
		}
		p.add(guarded, path)
	}
	return locks, nil
}

// Report is what a box can reach beside the system's own folders.
type Report struct {
	Writable  []string `json:"writable"`
	Readable  []string `json:"readable"`
	Variables []string `json:"variables"`
	Network   []string `json:"network"`
}

// Report starts nothing.
func (b Box) Report() (r Report) {
	l, base := b.layOut(), systemPlan()
	l.plan.settle()
	for _, path := range l.plan.paths() {
		switch a := l.plan[path].access; {
		case a == writable:
			r.Writable = append(r.Writable, path)
		case a == visible && base[path].access == absent:
			r.Readable = append(r.Readable, path)
		}
	}
	r.Variables, r.Network = slices.Sorted(maps.Keys(l.env)), network.NewRules(l.hosts).Entries()
	return r
}
