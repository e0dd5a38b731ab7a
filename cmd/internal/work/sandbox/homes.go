package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// home is where an agent program keeps its state, beside settings that name commands for it to run. The person's own
// copy would run whatever a worker wrote there. So the worker gets a home of its own, which links to the person's
// settings, and shares only the login, since a program that renews its login voids the old one.
type home struct {
	// variable moves the home from folder, in the user's own.
	variable, folder string
	login            string
	settings         []string
	// profile is a file of both settings and state, of which the worker gets a copy. It is beside the default home.
	profile string
	// project are the settings that the program reads from a working folder.
	project []string
}

var homes = []home{
	{
		variable: "CLAUDE_CONFIG_DIR", folder: ".claude", login: ".credentials.json", profile: ".claude.json",
		settings: []string{"settings.json", "CLAUDE.md", "rules", "agents", "commands", "skills", "plugins", "output-styles"},
		project:  []string{".claude", ".mcp.json"},
	},
	{
		variable: "CODEX_HOME", folder: ".codex", login: "auth.json",
		settings: []string{"config.toml", "AGENTS.md", "rules", "prompts", "hooks.json"},
		project:  []string{".codex"},
	},
}

// stand sets up the worker's home in the place of the person's, and returns the paths that it must not change.
func (h home) stand(b Box, p plan, env map[string]string) (guarded []string, err error) {
	persons := cmp.Or(env[h.variable], filepath.Join(env["HOME"], h.folder))
	own := filepath.Join(resolved(b.State), h.folder[1:])
	if err := os.MkdirAll(own, 0o700); err != nil {
		return nil, err
	}
	// An earlier worker may have left links here, which must lead the lane nowhere.
	root, err := os.OpenRoot(own)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	for _, name := range h.settings {
		err = errors.Join(err, link(root, name, filepath.Join(persons, name)))
	}
	if h.profile != "" {
		profile := filepath.Join(cmp.Or(env[h.variable], env["HOME"]), h.profile)
		guarded, err = append(guarded, profile), errors.Join(err, refresh(root, h.profile, profile))
	}
	login := filepath.Join(persons, h.login)
	if info, absent := os.Stat(login); absent == nil && info.Mode().IsRegular() {
		p[filepath.Join(own, h.login)] = mount{access: writable, source: login}
	}
	if left, absent := root.Lstat(h.login); absent == nil && (!left.Mode().IsRegular() || left.Size() == 0 && !exists(login)) {
		err = errors.Join(err, root.RemoveAll(h.login))
	}

	p.keepVisible(persons)
	p.add(writable, own)
	env[h.variable] = own
	for _, name := range h.project {
		if !b.Own {
			guarded = append(guarded, filepath.Join(b.Dir, name))
		}
	}
	return append(guarded, persons), err
}

// link makes name a link to target, if that exists. Another of the agent's runs may be reading it.
func link(root *os.Root, name, target string) error {
	if now, _ := root.Readlink(name); now == target || !exists(target) {
		return nil
	}
	return replace(root, name, func(draft string) error { return root.Symlink(target, draft) })
}

// refresh copies source to name, unless name is newer.
func refresh(root *os.Root, name, source string) error {
	original, absent := os.Stat(source)
	if absent != nil || !original.Mode().IsRegular() {
		return nil //nolint:nilerr // There is nothing to copy.
	}
	if copied, err := root.Lstat(name); err == nil && copied.ModTime().After(original.ModTime()) {
		return nil
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return replace(root, name, func(draft string) error { return root.WriteFile(draft, content, 0o600) })
}

func replace(root *os.Root, name string, write func(draft string) error) error {
	draft := name + "." + rand.Text()
	if err := write(draft); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = root.RemoveAll(name) // If that fails, so does the renaming.
	}
	return root.Rename(draft, name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
