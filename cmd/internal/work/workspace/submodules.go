package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// module is a submodule as Board has filled it.
type module struct {
	Name, URL, Commit string
	// Edits sums up how its files differed from that commit once the setup had run.
	Edits string
}

// origin is where a repository's submodules may be fetched from. Only a commit that the person has accepted says so,
// or a worker could have the lane fetch any address with the person's logins.
type origin struct {
	// checkout is the person's own, which need not exist, and url is the address that relative ones start from.
	checkout, url string
	trusted       string
}

// declared lists the submodules that a commit's .gitmodules names, by path.
func (r *Repo) declared(ctx context.Context, commit string) map[string]module {
	byName := map[string]map[string]string{}
	for _, setting := range r.Store.Config(ctx, `^submodule\..+\.(path|url)$`, "--blob", commit+":.gitmodules") {
		name := strings.TrimPrefix(strings.TrimSuffix(setting[0], path.Ext(setting[0])), "submodule.")
		if byName[name] == nil {
			byName[name] = map[string]string{}
		}
		byName[name][path.Ext(setting[0])] = setting[1]
	}
	modules := map[string]module{}
	for name, keys := range byName {
		modules[keys[".path"]] = module{Name: name, URL: keys[".url"]}
	}
	return modules
}

func (r *Repo) topOrigin(ctx context.Context, base string) origin {
	return origin{checkout: r.Path, url: cmp.Or(r.remoteURL(ctx, cmp.Or(r.Remote, "origin")), r.Path), trusted: base}
}

// fetchModule gives the store a submodule's commit, from the person's own copy or else from its address.
func (r *Repo) fetchModule(ctx context.Context, from origin, at string, m module) (err error) {
	ref := moduleRefs + m.Commit
	if r.Store.Commit(ctx, ref) != "" {
		return nil
	}
	fetch := func(store git.Git, url string) error {
		return r.writeStore(ctx, store, append(slices.Clip(fetchCommand), "--", url, m.Commit+":"+ref)...)
	}
	own := filepath.Join(from.checkout, at, ".git")
	if exists(own) && fetch(r.Store, own) == nil {
		return nil
	} else if m.URL == "" {
		return errors.New("the base's .gitmodules gives it no address")
	}
	return fetch(r.Store.With("GIT_PROTOCOL_FROM_USER=0"), m.URL) // Git allows a submodule only the usual protocols.
}

// known is a submodule as the trusted commit and the person's settings describe it.
func (r *Repo) known(ctx context.Context, from origin, m module, commit string) module {
	m.Commit = commit
	if from.checkout == r.Path && m.Name != "" {
		m.URL = cmp.Or(r.Person.Setting(ctx, "submodule."+m.Name+".url"), m.URL)
	}
	if strings.HasPrefix(m.URL, "../") || strings.HasPrefix(m.URL, "./") {
		host, rest := "", from.url
		if at := strings.Index(rest, "://"); at >= 0 {
			host, rest = rest[:at+3], rest[at+3:]
		} else if at := strings.IndexByte(rest, ':'); at >= 0 {
			host, rest = rest[:at+1], rest[at+1:]
		}
		m.URL = host + path.Join(rest, m.URL)
	}
	return m
}

// CheckSubmodule says why a commit that a change links to could not be fetched by someone else, or returns nil.
func (r *Repo) CheckSubmodule(ctx context.Context, base string, link git.Entry) error {
	from := r.topOrigin(ctx, base)
	return r.fetchModule(ctx, from, link.Path, r.known(ctx, from, r.declared(ctx, base)[link.Path], link.ID))
}

// fillSubmodules checks out each submodule whose commit in the index is not the one in filled, which it updates.
func (c *clone) fillSubmodules(ctx context.Context, base string, filled map[string]module) error {
	if !existsIn(c.root, ".gitmodules") {
		return nil
	}
	return c.fillFrom(ctx, c.repo.topOrigin(ctx, base), filled)
}

func (c *clone) fillFrom(ctx context.Context, from origin, filled map[string]module) error {
	index, err := c.git.Index(ctx)
	if err != nil {
		return err
	}
	declared := c.repo.declared(ctx, from.trusted)
	for _, link := range index {
		if link.Mode != git.ModeSubmodule || filled[link.Path].Commit == link.ID && existsIn(c.root, link.Path+"/.git") {
			continue
		}
		// What a worker has done in one stays there, and handing in refuses it.
		if !isFolderIn(c.root, link.Path) && existsIn(c.root, link.Path) || c.hasWork(ctx, link.Path, filled[link.Path]) {
			continue
		}
		m := c.repo.known(ctx, from, declared[link.Path], link.ID)
		if err := c.repo.fetchModule(ctx, from, link.Path, m); err != nil {
			if !exists(filepath.Join(from.checkout, link.Path, ".git")) {
				continue // The person works without it too.
			}
			return fmt.Errorf("the submodule %s cannot be fetched at %.12s: %w", link.Path, link.ID, err)
		}
		if err := c.fillModule(ctx, link.Path, m, origin{filepath.Join(from.checkout, link.Path), m.URL, m.Commit}); err != nil {
			return fmt.Errorf("the submodule %s: %w", link.Path, err)
		}
		m.URL = git.WithoutLogins(m.URL)
		filled[link.Path] = m
	}
	return nil
}

// fillModule puts a new checkout in the place of a submodule's folder, whole or not at all.
func (c *clone) fillModule(ctx context.Context, path string, m module, from origin) error {
	const draft, old = ".git/new-module", ".git/old-module"
	if err := errors.Join(c.root.RemoveAll(draft), c.root.RemoveAll(old), c.root.Mkdir(draft, 0o750), c.root.MkdirAll(path, 0o750)); err != nil {
		return err
	}
	if err := c.checkOutModule(ctx, draft, m, from); err != nil {
		return err
	}
	return errors.Join(c.root.Rename(path, old), c.root.Rename(draft, path), c.root.RemoveAll(old))
}

func (c *clone) checkOutModule(ctx context.Context, path string, m module, from origin) error {
	inner, err := c.within(path)
	if err != nil {
		return err
	}
	defer inner.root.Close()
	inner.settings.config = slices.Clone(inner.settings.config)
	for i, setting := range inner.settings.config {
		if setting[0] == "remote.origin.url" {
			inner.settings.config[i][1] = git.WithoutLogins(m.URL)
		}
	}
	if err := inner.initialize(m.Commit, nil); err != nil {
		return err
	}
	if err := inner.checkOut(ctx, m.Commit); err != nil || !existsIn(inner.root, ".gitmodules") {
		return err
	}
	filled := map[string]module{}
	return errors.Join(inner.fillFrom(ctx, from, filled), inner.configure(nil, moduleSettings(filled)...))
}

// edits sums up how a submodule's folder differs from the commit that it is at. It is empty if it does not.
func (c *clone) edits(ctx context.Context, path string) string {
	if !existsIn(c.root, path+"/.git") {
		if entries, _ := readDir(c.root, path); len(entries) > 0 { // A missing folder has no edits.
			return "files"
		}
		return ""
	}
	inner := at(c.git, filepath.Join(c.git.Dir, path))
	status, err := inner.Run(ctx, "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none")
	if err == nil && status == "" {
		return ""
	}
	patch, _ := inner.Run(ctx, "diff-index", "--patch", "--binary", "HEAD") // The status alone still tells most edits.
	return shortHash(status + patch)
}

// hasWork reports whether a submodule's folder holds edits or commits that Board and the setup did not put there.
func (c *clone) hasWork(ctx context.Context, path string, filled module) bool {
	if edits := c.edits(ctx, path); edits != "" && edits != filled.Edits {
		return true
	} else if !existsIn(c.root, path+"/.git") {
		return false
	}
	tips, err := at(c.git, filepath.Join(c.git.Dir, path)).Run(ctx, "rev-list", "--no-walk", "--all", "HEAD")
	return err != nil || slices.ContainsFunc(strings.Fields(tips), func(tip string) bool { return c.repo.Store.Commit(ctx, tip) == "" })
}

// moduleSettings tell git that these submodules are initialized.
func moduleSettings(modules map[string]module) (config [][2]string) {
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		if m := modules[path]; m.Name != "" {
			config = append(config, [2]string{"submodule." + m.Name + ".url", m.URL}, [2]string{"submodule." + m.Name + ".active", "true"})
		}
	}
	return config
}
