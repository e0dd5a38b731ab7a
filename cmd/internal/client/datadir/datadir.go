// Package datadir names the folder where a local server keeps its state, and
// the files in it through which the CLI finds that server.
package datadir

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Variable is the environment variable that chooses the data folder.
const Variable = "BOARD_DATA_DIR"

// The names of the files in the data folder. Each holds one line.
const (
	// TokenFile holds the owner's token, from the first start.
	TokenFile = "owner.token"
	// URLFile holds the address of the server that last started here.
	URLFile = "server.url"
)

// rootDir is outside root's home because PostgreSQL runs under another
// account, which cannot enter that.
const rootDir = "/var/lib/board"

// Dir returns the absolute path of the data folder, which need not exist yet.
func Dir() (string, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return filepath.Abs(dir)
	}
	return defaultDir()
}

// Candidates returns the folders where this user's server may keep its data: the chosen one, and the default.
func Candidates() []string {
	chosen, _ := Dir()
	usual, _ := defaultDir()
	return []string{chosen, usual}
}

func defaultDir() (string, error) {
	if os.Geteuid() == 0 {
		return rootDir, nil
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "board"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the data folder: %w; set %s", err, Variable)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "board"), nil
	}
	return filepath.Join(home, ".local", "share", "board"), nil
}
