package datadir

import (
	"fmt"
	"os"
	"path/filepath"
)

// StateDir returns the folder, which need not exist yet, where this user's lanes keep what lasts between runs:
// agents' tokens and conversations. The sandbox hides it from workers.
func StateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "board"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the lanes' state folder: %w; set XDG_STATE_HOME", err)
	}
	return filepath.Join(home, ".local", "state", "board"), nil
}
