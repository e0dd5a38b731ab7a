package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Only what exists can be mounted read-only. So a name that a worker must not create is held by a placeholder: an
// empty folder, which git passes over, and which its sticky bit tells from the user's own. Each worker holds a shared
// lock on it, and the last to end removes it.

// holdPlace returns the lock on a path's placeholder, or nil if the path needs none.
func holdPlace(path string) (*os.File, error) {
	for {
		switch err := os.Mkdir(path, 0o700|fs.ModeSticky); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
			return nil, nil // A worker could not create it either.
		case err != nil && !errors.Is(err, fs.ErrExist):
			return nil, err
		}
		if info, err := os.Lstat(path); err == nil && (!info.IsDir() || info.Mode()&fs.ModeSticky == 0) {
			return nil, nil // It is the user's own.
		}
		lock, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_SH); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		if StillAtItsPath(lock) {
			return lock, nil
		}
		_ = lock.Close() // The last worker removed it meanwhile.
	}
}

func leavePlace(lock *os.File) {
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && StillAtItsPath(lock) {
		_ = syscall.Rmdir(lock.Name()) // It stays if someone has put it to use.
	}
	_ = lock.Close()
}

// StillAtItsPath reports whether an open file has been neither removed nor replaced. If it has, a lock on it is void.
func StillAtItsPath(file *os.File) bool {
	opened, err := file.Stat()
	named, _ := os.Lstat(file.Name())
	return err == nil && os.SameFile(opened, named)
}

// ClearPlace removes a placeholder that no worker holds, as one that a killed lane left. It reports whether one remains.
func ClearPlace(path string) (held bool) {
	isPlaceholder := func() bool {
		info, err := os.Lstat(path)
		return err == nil && info.IsDir() && info.Mode()&fs.ModeSticky != 0
	}
	if lock, err := os.Open(path); err == nil && isPlaceholder() {
		leavePlace(lock)
	} else if err == nil {
		_ = lock.Close() // It was only looked at.
	}
	return isPlaceholder()
}
