package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a worker may do with a path. Of two for the same path, the greater holds.
type access int

const (
	visible access = iota
	writable
	readOnly
	hidden
)

// mount puts source at a path in the sandbox.
type mount struct {
	access access
	source string
}

// plan is a sandbox's mounts, by the real path of each.
type plan map[string]mount

// add passes over a path that does not exist.
func (p plan) add(a access, path string) {
	if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) && p[target].access <= a {
		p[target] = mount{access: a, source: target}
	}
}

// keepVisible brings back the top folder under the temporary one that holds a path, or what the path links to.
func (p plan) keepVisible(path string) {
	for _, path := range []string{path, resolved(path)} {
		if rest, inside := strings.CutPrefix(path, temporary+"/"); inside {
			top, _, _ := strings.Cut(rest, "/")
			p.add(visible, filepath.Join(temporary, top))
		}
	}
}

// accessTo is that of the nearest mount at or above a real path.
func (p plan) accessTo(path string) access {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if m, ok := p[path]; ok {
			return m.access
		}
	}
	return p[path].access
}

// pin makes a mount point of each writable folder above a protected path. Otherwise a worker could rename such a
// folder, and its next run would find the path unprotected.
func (p plan) pin() {
	for _, path := range slices.Collect(maps.Keys(p)) {
		if p[path].access < readOnly {
			continue
		}
		for dir := filepath.Dir(path); dir != "/" && p.accessTo(dir) == writable; dir = filepath.Dir(dir) {
			p.add(writable, dir)
		}
	}
}

// arguments are bubblewrap's, with each folder before what is in it. It keeps an empty file in scratch.
func (p plan) arguments(scratch string) ([]string, error) {
	// Not /dev/null, which `git add --all` would refuse.
	empty := filepath.Join(scratch, ".empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		return nil, err
	}
	p.pin()
	var args, last []string
	for _, path := range slices.SortedFunc(maps.Keys(p), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
		m := p[path]
		switch info, err := os.Stat(m.source); {
		case err != nil:
			return nil, err
		case m.access == writable:
			args = append(args, "--bind", m.source, path)
		case m.access != hidden:
			args = append(args, "--ro-bind", m.source, path)
		case info.IsDir():
			args, last = append(args, "--tmpfs", path), append(last, "--remount-ro", path)
		default:
			args = append(args, "--ro-bind", empty, path)
		}
	}
	return append(args, last...), nil
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
