package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/store/fault"
)

type savedLogin struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// LoginFile is where `board login` keeps its address and token.
func LoginFile() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find the configuration folder: %w", err)
	}
	return filepath.Join(dir, "board", "login.json"), nil
}

// SaveLogin keeps an address and a token for later commands, in a file that only this user reads.
func SaveLogin(address, token string) (path string, err error) {
	if path, err = LoginFile(); err != nil {
		return "", err
	}
	content, err := json.Marshal(savedLogin{URL: address, Token: token})
	if err != nil {
		return "", err
	}
	return path, datadir.WritePrivate(path, append(content, '\n'))
}

// readLogin answers fs.ErrNotExist if nothing was saved.
func readLogin() (Target, error) {
	path, err := LoginFile()
	if err != nil {
		return Target{}, fs.ErrNotExist // A user with no home has saved nothing.
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Target{}, err
	}
	var saved savedLogin
	if err != nil || json.Unmarshal(content, &saved) != nil || saved.URL == "" || saved.Token == "" {
		return Target{}, fault.New(fault.Unauthenticated, "%s holds no usable login; run `board login URL` again, or `board logout`", path)
	}
	return Target{URL: saved.URL, Token: saved.Token, Source: path}, nil
}
