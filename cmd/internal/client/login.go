package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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
	return path, WritePrivate(path, append(content, '\n'))
}

// WritePrivate replaces a file in one step, with mode 0600, making its folder if need be.
func WritePrivate(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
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
