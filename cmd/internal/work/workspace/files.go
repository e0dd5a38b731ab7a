package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agentboard/cmd/internal/work/sandbox"
)

// ErrLocked is the answer of TryLock while another holds the lock.
var ErrLocked = errors.New("another has the lock")

// TryLock locks a file until it is closed, in this process and in all that have inherited it. Its holder may remove it.
func TryLock(path string) (*os.File, error) {
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && sandbox.StillAtItsPath(lock) {
		return lock, nil
	}
	_ = lock.Close() // Nothing was written.
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return nil, fmt.Errorf("lock %s: %w", path, err)
}

// Lock waits until TryLock succeeds.
func Lock(ctx context.Context, path string) (*os.File, error) {
	for {
		if lock, err := TryLock(path); !errors.Is(err, ErrLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Unlock removes a lock's file and releases it. A file that cannot be removed is taken over by the next holder.
func Unlock(lock *os.File) { _ = errors.Join(os.Remove(lock.Name()), lock.Close()) }

// CardLock is the file that keeps a second worker off a card on this machine.
func CardLock(state, card string) string { return filepath.Join(state, filepath.Base(card)+".lock") }

// WriteFile replaces a file of Board's own at once, so that a crash leaves either the old content or the new.
func WriteFile(path string, content []byte) error {
	draft := path + "." + rand.Text()
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// put replaces whatever has a name in a folder that a worker controls. No link can lead it out of that folder.
func put(root *os.Root, name string, content io.Reader, mode fs.FileMode) error {
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.RemoveAll(name)); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func putText(root *os.Root, name, text string) error {
	return put(root, name, strings.NewReader(text), 0o600)
}

// putCopy copies a plain file with its mode, and passes over anything else.
func putCopy(root *os.Root, name, source string) error {
	info, _ := os.Stat(source) // Then there is nothing to copy.
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return put(root, name, file, info.Mode().Perm())
}

// openPlain opens a worker's file only if it is a plain one. Opening a pipe would wait for ever.
func openPlain(root *os.Root, name string) (*os.File, error) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file: %w", name, fs.ErrNotExist)
	}
	return root.Open(name)
}

// readPlain returns a worker's file, or "" if it is not a plain one.
func readPlain(root *os.Root, name string) string {
	file, err := openPlain(root, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(file) // What was read is all that there is to go by.
	return string(content)
}

// readText returns a file of the person's or of Board's, or "" if there is none.
func readText(path string) string {
	content, _ := os.ReadFile(path) // Each of these files is optional.
	return string(content)
}

func exists(path string) bool {
	_, err := os.Lstat(path) //nolint:gosec // It only looks.
	return err == nil
}

func existsIn(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

func isFolderIn(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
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

// removeGitLocks removes the lock files that a killed git has left in its folder, and reports whether there were any.
// The caller must know that no git is at work there.
func removeGitLocks(root *os.Root, gitDir string) (found bool) {
	_ = fs.WalkDir(root.FS(), gitDir, func(path string, entry fs.DirEntry, _ error) error { // Git names any that stays.
		switch {
		case entry == nil:
		case entry.IsDir() && entry.Name() == "objects":
			return fs.SkipDir
		case strings.HasSuffix(path, ".lock"):
			found = root.RemoveAll(path) == nil || found
		}
		return nil
	})
	return found
}

// Listed writes some items on lines of their own, for a message. Of many, it gives the first and their number.
func Listed(items []string) string {
	const most = 20
	text := "\n  " + strings.Join(items[:min(len(items), most)], "\n  ")
	if len(items) > most {
		text += fmt.Sprintf("\n  and %d more", len(items)-most)
	}
	return text
}

func readDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	if !isFolderIn(root, name) {
		return nil, fs.ErrNotExist
	}
	return fs.ReadDir(root.FS(), name)
}
