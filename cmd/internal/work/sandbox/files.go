package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// These functions write in folders that workers can write too. Each replaces whatever a worker has left in its way, and
// may be called by several runs at once.

// largestFile is far more than any login or settings hold.
const largestFile = 8 << 20

// makeFolders makes a name a real folder, and each one above it.
func makeFolders(root *os.Root, name string) error {
	if name == "." {
		return nil
	}
	if err := errors.Join(makeFolders(root, filepath.Dir(name)), removeOther(root, name, fs.FileMode.IsDir)); err != nil {
		return err
	}
	if err := root.Mkdir(name, 0o700); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return root.Chmod(name, 0o700)
}

// removeOther removes a name unless it is of the right kind.
func removeOther(root *os.Root, name string, right func(fs.FileMode) bool) error {
	if info, err := root.Lstat(name); err == nil && !right(info.Mode()) {
		return root.RemoveAll(name)
	}
	return nil
}

// removeName removes a name if it is there. It makes no folder for one that is not.
func removeName(root *os.Root, name string) error {
	if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(makeFolders(root, filepath.Dir(name)), root.RemoveAll(name))
}

// readFile is empty unless the name is a regular file. It never waits, as it would for a named pipe.
func readFile(root *os.Root, name string) []byte {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() { // A worker may have swapped it meanwhile.
		return nil
	}
	content, _ := io.ReadAll(io.LimitReader(file, largestFile)) // A file that cannot be read is as good as none.
	return content
}

func putFile(root *os.Root, name string, content []byte) error {
	if bytes.Equal(readFile(root, name), content) {
		return nil
	}
	return replace(root, name, func(draft string) error { return root.WriteFile(draft, content, 0o600) })
}

func putLink(root *os.Root, name, target string) error {
	if now, _ := root.Readlink(name); now == target {
		return nil
	}
	return replace(root, name, func(draft string) error { return root.Symlink(target, draft) })
}

func replace(root *os.Root, name string, write func(draft string) error) error {
	draft := name + "." + rand.Text()
	notFolder := func(mode fs.FileMode) bool { return !mode.IsDir() }
	if err := errors.Join(makeFolders(root, filepath.Dir(name)), removeOther(root, name, notFolder), write(draft)); err != nil {
		return err
	}
	return root.Rename(draft, name)
}

// removeAll also removes the folders that a tool has made read-only.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // What it misses, the removal reports.
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // It is a folder.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
