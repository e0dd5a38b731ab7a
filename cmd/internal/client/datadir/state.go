package datadir

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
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

// WritePrivate replaces a file in one step, with mode 0600, making its folder if need be.
func WritePrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600, renameio.WithStaticPermissions(0o600))
}
