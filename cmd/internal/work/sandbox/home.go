package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A sandbox's home has two parts. Its top is a folder made for one run, and each folder in that comes from the lasting
// home, which several runs use at once. A folder that a run makes at the top joins the lasting home when the run ends.
// So caches last, and the files in which tools look for their settings do not.

const (
	// runsFolder, in a lasting home, has a folder for each run. No sandbox sees it whole.
	runsFolder = ".runs"
	// settingsFolder is new for each run, like the files at the top.
	settingsFolder = ".config"
)

// home is one run's.
type home struct {
	// path is the person's home, by its real path.
	path string
	// lasting and top are the two parts, and run is the folder that holds top and the sandbox's own files.
	lasting, top, run string
	lock              *os.File
	// fresh are the names at the top that do not last.
	fresh map[string]bool
}

// openHome makes a run's folder. Its path is the same for each run in one working folder, since tools record it where
// nothing can be mounted.
func openHome(path, lasting, dir string) (*home, error) {
	runs := filepath.Join(lasting, runsFolder)
	for _, name := range []string{runsFolder, ".cache", ".local"} {
		if err := os.MkdirAll(filepath.Join(lasting, name), 0o700); err != nil {
			return nil, err
		}
	}
	left, _ := os.ReadDir(runs) // If it cannot be read, making a folder in it fails too.
	for _, entry := range left {
		if lock, _ := lockFolder(filepath.Join(runs, entry.Name())); lock != nil { // A lane was killed.
			_ = errors.Join(removeAll(lock.Name()), lock.Close()) // The next run tries again.
		}
	}
	// Node looks for packages in each folder above the working one.
	h := &home{path: resolved(path), lasting: resolved(lasting), fresh: map[string]bool{settingsFolder: true, runsFolder: true, "node_modules": true}}
	for slot := 0; h.lock == nil; slot++ {
		h.run = filepath.Join(h.lasting, runsFolder, fmt.Sprintf("%.4x-%d", sha256.Sum256([]byte(dir)), slot))
		err := os.Mkdir(h.run, 0o700)
		if err == nil {
			h.lock, err = lockFolder(h.run)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	h.top = filepath.Join(h.run, "home")
	if err := os.MkdirAll(filepath.Join(h.top, settingsFolder), 0o700); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// lockFolder returns nil if another has the lock.
func lockFolder(path string) (*os.File, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && StillAtItsPath(lock) {
		return lock, nil
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, errors.Join(err, lock.Close())
}

// close keeps the folders that the run has made, unless another run was first with the same name.
func (h *home) close() {
	entries, _ := os.ReadDir(h.top) // What cannot be kept is only a cache.
	for _, entry := range entries {
		if entry.IsDir() && !h.fresh[entry.Name()] {
			_ = os.Rename(filepath.Join(h.top, entry.Name()), filepath.Join(h.lasting, entry.Name()))
		}
	}
	_ = errors.Join(removeAll(h.run), h.lock.Close()) // The next run removes what is left.
}

// inside returns a path's name in the home, if the plan leaves its folder to the home.
func (h *home) inside(p plan, path string) (name string, ok bool) {
	if path == h.path || p.nearest(filepath.Dir(path)) != h.path || p[h.path].access != private {
		return "", false
	}
	return strings.TrimPrefix(path, h.path+"/"), true
}

// edit changes a name in whichever part of the home holds it. Earlier runs may have left links there, which the root
// keeps from leading the lane anywhere else.
func (h *home) edit(name string, change func(root *os.Root) error) error {
	part := h.lasting
	if first, _, nested := strings.Cut(name, "/"); !nested || first == settingsFolder {
		part, h.fresh[first] = h.top, true
	}
	root, err := os.OpenRoot(part)
	if err != nil {
		return err
	}
	defer root.Close()
	return change(root)
}

// furnish readies the home for a run.
func (h *home) furnish(l *layout) error {
	return errors.Join(h.writeSettings(l.plan, l.settings), h.removeImpostors(l.plan, filepath.SplitList(l.env["PATH"])))
}

// writeSettings puts files in the home, and removes those that are given as empty.
func (h *home) writeSettings(p plan, files map[string]string) (err error) {
	for name, content := range files {
		path := filepath.Join(h.path, name)
		if _, ok := h.inside(p, path); !ok || p[path].access != absent {
			continue // The person has named their own.
		}
		err = errors.Join(err, h.edit(name, func(root *os.Root) error {
			if content != "" {
				return putFile(root, name, []byte(content))
			}
			return removeName(root, name)
		}))
	}
	return err
}

// removeImpostors removes each program that an earlier run has left on the PATH under the name of one of the person's.
// It could answer for every later check. A program with a name of its own stays, since a setup may have installed it.
func (h *home) removeImpostors(p plan, dirs []string) (err error) {
	for _, dir := range dirs {
		folder, ok := h.inside(p, resolved(dir))
		if !ok {
			continue
		}
		err = errors.Join(err, h.edit(folder+"/", func(root *os.Root) error {
			if err := makeFolders(root, folder); err != nil {
				return err
			}
			entries, err := fs.ReadDir(root.FS(), folder)
			for _, entry := range entries {
				name := filepath.Join(folder, entry.Name())
				if !entry.IsDir() && p[filepath.Join(h.path, name)].access == absent && lookPath(entry.Name(), dirs) != "" {
					err = errors.Join(err, root.RemoveAll(name))
				}
			}
			return err
		}))
	}
	return err
}

// folders are those of the lasting home.
func (h *home) folders() (names []string) {
	entries, _ := os.ReadDir(h.lasting) // It was read a moment ago.
	for _, entry := range entries {
		if entry.IsDir() && !h.fresh[entry.Name()] {
			names = append(names, entry.Name())
		}
	}
	return names
}

// mount readies a mount point for each thing that the plan lays over the home, and adds the lasting folders.
func (h *home) mount(p plan, workDir string) error {
	if p[h.path].access != private {
		return nil // The person has named their own.
	}
	p[h.path] = mount{private, h.top}
	// Tools look for settings and packages in each folder above the working one, so those must not last either.
	for dir := filepath.Dir(workDir); within(dir, h.path) && dir != h.path; dir = filepath.Dir(dir) {
		holdsCaches := filepath.Dir(dir) == h.path && (filepath.Base(dir) == "go" || filepath.Base(dir)[0] == '.')
		if _, ok := h.inside(p, dir); ok && !holdsCaches {
			p.put(dir, mount{access: temporary})
		}
	}
	for _, path := range p.paths() {
		name, ok := h.inside(p, path)
		if !ok {
			continue
		}
		m := p[path]
		if err := h.edit(name, func(root *os.Root) error { return putMountPoint(root, name, m) }); err != nil {
			return err
		} else if m.access == link {
			delete(p, path)
		}
	}
	for _, name := range h.folders() {
		p.put(filepath.Join(h.path, name), mount{private, filepath.Join(h.lasting, name)})
	}
	return nil
}

// link stands in for mount where nothing can be mounted. The home is then at its own real path, which link returns, and
// has a link to each lasting folder and to each thing of the person's that the plan shows.
func (h *home) link(p plan) (string, error) {
	if p[h.path].access != private {
		return h.path, nil // The person has named their own.
	}
	var err error
	for _, path := range p.paths() {
		if name, ok := h.inside(p, path); ok && p[path].access != hidden {
			err = errors.Join(err, h.edit(name, func(root *os.Root) error { return putLink(root, name, resolved(path)) }))
		}
	}
	for _, name := range h.folders() {
		lasting := filepath.Join(h.lasting, name)
		err = errors.Join(err, os.Symlink(lasting, filepath.Join(h.top, name)))
		p.put(lasting, mount{writable, lasting})
	}
	p.put(h.top, mount{writable, h.top})
	return h.top, err
}

// withOwnPrograms is for a home at its own path. It adds to a PATH the folders where tools will install programs.
func (h *home) withOwnPrograms(path string) string {
	for _, dir := range filepath.SplitList(path) {
		if name, ok := strings.CutPrefix(resolved(dir), h.path+"/"); ok {
			path += string(filepath.ListSeparator) + filepath.Join(h.top, name)
		}
	}
	return path
}

func putMountPoint(root *os.Root, name string, m mount) error {
	if m.access == link {
		return putLink(root, name, m.source)
	} else if m.access == temporary || isFolder(m.source) {
		return makeFolders(root, name)
	}
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
		return nil // To replace it would take the mount from other runs.
	}
	if err := errors.Join(makeFolders(root, filepath.Dir(name)), removeOther(root, name, fs.FileMode.IsRegular)); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
