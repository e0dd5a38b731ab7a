package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// mostLinks is as many as Linux follows in one path.
const mostLinks = 40

// access is what a worker finds at a path. Of two for the same path, the greater holds.
type access int

const (
	// absent is the access to whatever a plan does not show.
	absent access = iota
	// temporary is an empty folder that goes with the sandbox.
	temporary
	// private is a folder of the sandbox's own home.
	private
	// link is a symbolic link, as the machine has it.
	link
	visible
	writable
	// guarded is read-only, even inside what is writable.
	guarded
	hidden
)

// mount puts source at a path in the sandbox. A link's source is its target.
type mount struct {
	access access
	source string
}

// plan is all that a sandbox sees of the machine's files, by the real path of each.
type plan map[string]mount

func (p plan) put(path string, m mount) {
	if p[path].access <= m.access {
		p[path] = m
	}
}

// add shows a path, with the links that lead to it. It passes over a path that does not exist.
func (p plan) add(a access, path string) {
	if target, links, err := trace(path); err == nil {
		p.addLinks(links)
		p.put(target, mount{a, target})
	}
}

func (p plan) addLinks(links map[string]string) {
	for path, target := range links {
		p.put(path, mount{link, target})
	}
}

// follow is for a path that nobody named. It shows the links on the way, and returns where they lead. It follows no
// link that a worker could have made.
func (p plan) follow(path string) (target string, ok bool) {
	target, links, err := trace(path)
	if err != nil {
		return "", false
	}
	for at := range links {
		if p.accessTo(filepath.Dir(at)) == writable {
			return "", false
		}
	}
	p.addLinks(links)
	return target, true
}

// show makes visible a path that nobody named, unless it would bring a whole home with it.
func (p plan) show(path string) {
	if target, ok := p.follow(path); ok && !p.holdsHome(target) {
		p.put(target, mount{visible, target})
	}
}

func (p plan) holdsHome(dir string) bool {
	for path, m := range p {
		if m.access == private && within(path, dir) {
			return true
		}
	}
	return false
}

// hide covers a path if it would be seen, or if the way to something that is seen leads through it.
func (p plan) hide(path string) {
	target, _, err := trace(path)
	if err != nil {
		return
	}
	leadsOn := slices.ContainsFunc(p.paths(), func(other string) bool { return within(other, target) })
	if leadsOn && !p.holdsHome(target) || p.accessTo(target) >= visible {
		p.put(target, mount{hidden, target})
	}
}

// cover puts a folder at another path, in the place of all that the plan has there.
func (p plan) cover(path, folder string) {
	maps.DeleteFunc(p, func(other string, _ mount) bool { return within(other, path) })
	p[path] = mount{writable, folder}
}

// nearest returns the path of the mount that decides for a path, or "" if there is none.
func (p plan) nearest(path string) string {
	for ; p[path].access == absent; path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return ""
		}
	}
	return path
}

// accessTo says what a worker may do with the machine's own file at a real path.
func (p plan) accessTo(path string) access {
	if at := p.nearest(path); p[at].source == at {
		return p[at].access
	}
	return absent
}

// settle drops what a folder above it shows already. It also makes a mount point of each writable folder above a
// protected path, or a worker could rename such a folder, and its next run would find the path unprotected.
func (p plan) settle() {
	for _, path := range p.paths() {
		above := p.accessTo(filepath.Dir(path))
		switch a := p[path].access; {
		case (a == link || a == visible) && path != "/" && above >= visible && above != hidden && (a == link || p[path].source == path):
			delete(p, path)
		case a >= guarded:
			for dir := filepath.Dir(path); dir != "/" && p.accessTo(dir) == writable; dir = filepath.Dir(dir) {
				p.put(dir, mount{writable, dir})
			}
		}
	}
}

// paths has each folder before what is in it.
func (p plan) paths() []string { return slices.Sorted(maps.Keys(p)) }

// trace follows an absolute path to its end, and returns each link on the way with that link's target.
func trace(path string) (target string, links map[string]string, err error) {
	if !filepath.IsAbs(path) {
		return "", nil, fs.ErrNotExist
	}
	target, links = "/", map[string]string{}
	for rest, followed := strings.Split(path, "/"), 0; len(rest) > 0; {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil {
			return "", nil, err
		} else if info.Mode()&fs.ModeSymlink == 0 {
			target = next
			continue
		}
		if followed++; followed > mostLinks {
			return "", nil, syscall.ELOOP
		}
		if links[next], err = os.Readlink(next); err != nil {
			return "", nil, err
		} else if filepath.IsAbs(links[next]) {
			target = "/"
		}
		rest = append(strings.Split(links[next], "/"), rest...)
	}
	return target, links, nil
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

// within reports whether a path is a folder's own, or lies in it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
