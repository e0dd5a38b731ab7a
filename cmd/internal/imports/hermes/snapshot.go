package hermes

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	copyTries = 10
	// SQLite's headers: that of a database, and that of its write-ahead log.
	databaseHeader = 100
	walHeader      = 32
)

// copyDatabase copies a database that may be in use, with its log, into a new folder in scratch.
//
// While the log's header stays the same the log only grows, and it holds every page that is written to the database.
// So a copy of the database and then of the log is whole if the header did not change in between. With no log, the
// database itself must not have changed.
func copyDatabase(path, scratch string) (string, error) {
	// The log is beside the database itself, and not beside a link to it.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	for range copyTries {
		dir, err := os.MkdirTemp(scratch, "database")
		if err != nil {
			return "", err
		}
		private, before := filepath.Join(dir, "kanban.db"), generation(path)
		if err := copyFile(path, private); err != nil {
			return "", err
		}
		for _, suffix := range []string{"-wal", "-journal"} {
			if err := copyFile(path+suffix, private+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return "", err
			}
		}
		if bytes.Equal(before, generation(path)) {
			return private, checkLength(private)
		}
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
	}
	return "", errors.New("it changes faster than it can be copied; stop Hermes and try again")
}

func generation(path string) []byte {
	if header := head(path+"-wal", walHeader); len(header) == walHeader {
		return header
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return fmt.Append(nil, info.Size(), info.ModTime())
}

// head returns as much as can be read of a file's beginning.
func head(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, size))
	return start
}

// checkLength finds a database that is cut short, which SQLite would call malformed, if it noticed.
func checkLength(path string) error {
	info, err := os.Stat(path)
	if err != nil || len(head(path+"-wal", walHeader)) > 0 {
		return err
	}
	want := int64(databaseHeader)
	if header := head(path, databaseHeader); len(header) == databaseHeader {
		pageSize := int64(binary.BigEndian.Uint16(header[16:]))
		if pageSize == 1 {
			pageSize = 1 << 16
		}
		want = pageSize * int64(binary.BigEndian.Uint32(header[28:]))
	}
	if info.Size() < want {
		return fmt.Errorf("the database is cut short: it ends at byte %d of %d", info.Size(), want)
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
