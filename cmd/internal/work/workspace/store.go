package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// The store's refs. Beside these it has the person's tags and remote branches, under their usual names.
const (
	baseRef = "refs/board/base"
	// pushedRefs are the cards' branches as the home has them, and savedRefs as their workspaces do.
	pushedRefs, savedRefs = "refs/board/pushed/", "refs/board/cards/"
	moduleRefs            = "refs/board/modules/"
)

// signInSettings are those with which the person's repository reaches its remotes.
const signInSettings = `^(credential|http|protocol|ssh)\.|^core\.(sshcommand|gitproxy|askpass)$`

func (r *Repo) storeDir() string { return filepath.Join(r.Dir, "store.git") }

func (r *Repo) openStore(ctx context.Context, environ []string) error {
	// No object is ever pruned, since a workspace may borrow it.
	r.Store = git.In(r.Dir, environ).With("GIT_DIR="+r.storeDir(), "GIT_NO_REPLACE_OBJECTS=1", "GIT_DEFAULT_REF_FORMAT=files").
		As("Board", "board"+AgentDomain).Set("gc.pruneExpire", "never").Set("log.showSignature", "false").
		Set("i18n.commitEncoding", "UTF-8").Set("i18n.logOutputEncoding", "UTF-8")
	if !exists(filepath.Join(r.storeDir(), "objects")) {
		if err := r.writeStore(ctx, r.Store, "init", "--quiet", "--bare", "--template=", "--object-format="+r.format); err != nil {
			return err
		}
	}
	shared := r.Store.Config(ctx, signInSettings)
	for _, setting := range slices.Concat(r.Person.Config(ctx, signInSettings), r.Person.Config(ctx, mergeSettings)) {
		if !slices.Contains(shared, setting) && !strings.HasSuffix(setting[0], ".driver") {
			r.Store = r.Store.Set(setting[0], setting[1])
		}
	}
	r.Store = r.Store.Set("remote.person.url", r.gitDir).Set("remote.home.url", r.fetchURL)
	r.sharePartialClone(ctx)
	return os.MkdirAll(filepath.Join(r.storeDir(), "lfs", "objects"), 0o700)
}

// sharePartialClone makes the store a partial clone if the person's repository is one. It asks that repository for
// what it lacks, and then the remotes that the person's own git would ask.
func (r *Repo) sharePartialClone(ctx context.Context) {
	promisors := r.Person.Config(ctx, `^remote\..*\.promisor$`)
	if r.partial = len(promisors) > 0; !r.partial {
		return
	}
	filter, remotes := "blob:none", []string{"person", "home"}
	for i, setting := range promisors {
		section := strings.TrimSuffix(setting[0], ".promisor")
		if own := r.Person.Setting(ctx, section+".partialCloneFilter"); strings.HasPrefix(own, "tree:") {
			filter = own
		}
		name := fmt.Sprint("promisor", i)
		r.Store, remotes = r.Store.Set("remote."+name+".url", r.remoteURL(ctx, strings.TrimPrefix(section, "remote."))), append(remotes, name)
	}
	for _, name := range remotes {
		r.Store = r.Store.Set("remote."+name+".promisor", "true").Set("remote."+name+".partialCloneFilter", filter)
		if name == "person" || name == "home" && r.Remote == "" {
			r.Store = r.Store.Set("remote."+name+".uploadPack", "git -c uploadpack.allowFilter=true upload-pack")
		}
	}
}

// fill fetches what a partial store lacks of a commit's files. A clone cannot do that for itself in the sandbox.
func (r *Repo) fill(ctx context.Context, commit string) error {
	for r.partial {
		objects, err := r.Store.Run(ctx, "rev-list", "--objects", "--no-walk", "--no-object-names", "--missing=print", commit)
		var missing []string
		for line := range strings.FieldsSeq(objects) {
			if id, ok := strings.CutPrefix(line, "?"); ok {
				missing = append(missing, id)
			}
		}
		if err != nil || len(missing) == 0 {
			return err
		}
		// Packing them makes git fetch them all in one request.
		if err := r.Store.Lines("\n", missing).Do(ctx, "pack-objects", "--quiet", "--stdout", "--window=0"); err != nil {
			return RepoErrorf("it is a partial clone, and the files of %.12s cannot be fetched: %w", commit, err)
		}
	}
	return nil
}

// writeStore runs a command that writes the store's refs, while no other does. The command holds the lock too, in case
// it outlives a lane that is killed. So any lock of git's own that it meets is a stale one.
func (r *Repo) writeStore(ctx context.Context, store git.Git, args ...string) error {
	lock, err := Lock(ctx, filepath.Join(r.Dir, "store.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	store.Locks = []*os.File{lock}
	if err = store.Do(ctx, args...); err == nil {
		return nil
	}
	root, openErr := os.OpenRoot(r.Dir)
	if openErr != nil {
		return errors.Join(err, openErr)
	}
	defer root.Close()
	if !removeGitLocks(root, "store.git") {
		return err
	}
	return store.Do(ctx, args...)
}

var fetchCommand = []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--update-shallow", "--recurse-submodules=no", "--no-auto-gc"}

// fetch fetches from the person's repository, or from the repo's home.
func (r *Repo) fetch(ctx context.Context, remote string, refspecs ...string) error {
	args := slices.Concat(fetchCommand, []string{remote}, refspecs)
	err := r.writeStore(ctx, r.Store, args...)
	if err == nil || !r.partial {
		return err
	}
	// A clone that has no trees for some commits cannot send those commits. They come from where it got them.
	upstream := []string{"promisor0", "+refs/heads/*:refs/board/upstream/heads/*", "+refs/tags/*:refs/board/upstream/tags/*"}
	if r.writeStore(ctx, r.Store, slices.Concat(fetchCommand, upstream)...) != nil {
		return err
	}
	return r.writeStore(ctx, r.Store, args...)
}

// Sync fetches the base and the cards' branches, and returns the commit that the base points to now.
func (r *Repo) Sync(ctx context.Context) (base string, err error) {
	branch := "refs/heads/" + r.Base
	err = r.fetch(ctx, "home", "+"+branch+":"+baseRef, "+refs/heads/board/*:"+pushedRefs+"*")
	switch {
	case err == nil:
		return r.Store.Run(ctx, "rev-parse", "--verify", baseRef)
	case git.ExitedWith(r.Store.Do(ctx, "ls-remote", "--exit-code", "home", branch), 2):
		return "", RepoErrorf("%s has no commit on a branch %s; make a first commit there, or name another base", r.Home(), r.Base)
	}
	return "", RepoErrorf("%s cannot be fetched from: %w", r.Home(), err)
}

// FetchRef brings the commits of one of the home's refs into the store, under no name.
func (r *Repo) FetchRef(ctx context.Context, ref string) error { return r.fetch(ctx, "home", ref) }

// fetchPersons copies the person's tags and remote branches. Their own branches and stashes stay private.
func (r *Repo) fetchPersons(ctx context.Context) error {
	if err := r.fetch(ctx, "person", "+refs/tags/*:refs/tags/*", "+refs/remotes/*:refs/remotes/*"); err != nil {
		return RepoErrorf("the tags and branches of %s cannot be read: %w", r.Path, err)
	}
	return nil
}

// Pack lets git pack the store's objects, if there are enough of them. A store that is not packed is only slower.
func (r *Repo) Pack(ctx context.Context) { _ = r.writeStore(ctx, r.Store, "gc", "--auto", "--quiet") }

// Pushed is the commit of a card's branch as of the last Sync, or "" if it had none.
func (r *Repo) Pushed(ctx context.Context, card string) string {
	return r.Store.Commit(ctx, pushedRefs+card)
}

// AllPushed is Pushed for every card that has a branch.
func (r *Repo) AllPushed(ctx context.Context) (map[string]string, error) {
	refs, err := refsOf(ctx, r.Store, pushedRefs)
	heads := map[string]string{}
	for name, commit := range refs {
		heads[strings.TrimPrefix(name, pushedRefs)] = commit
	}
	return heads, err
}

func refsOf(ctx context.Context, g git.Git, prefixes ...string) (map[string]string, error) {
	out, err := g.Run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, prefixes...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = id
	}
	return refs, err
}

// take copies a clone's commit into the store. Only a pack leaves the sandbox, and the store checks each object in it.
func (r *Repo) take(ctx context.Context, from git.Git, commit, known string) error {
	if !r.partial && r.Store.Commit(ctx, commit) != "" {
		return nil
	}
	return from.Lines("\n", []string{commit, "^" + known}).Read(ctx, func(pack io.Reader) error {
		return r.Store.Input(pack).Do(ctx, "index-pack", "--stdin", "--strict")
	}, "pack-objects", "--quiet", "--revs", "--local", "--stdout")
}
