package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

var pointerForm = regexp.MustCompile(`\Aversion https://\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n`)

// largeFiles finds which of some files LFS covers at a commit. It gives the object of each, or "" for one that is not a pointer.
func (r *Repo) largeFiles(ctx context.Context, commit string, files []git.Entry) (map[string]string, error) {
	filters, err := r.Filters(ctx, commit, slices.Collect(maps.Keys(pathsOf(files))))
	if err != nil {
		return nil, err
	}
	var blobs []string
	for _, file := range files {
		if filters[file.Path] == LFS && file.IsFile() {
			blobs = append(blobs, file.ID)
		}
	}
	objects := map[string]string{}
	err = r.Store.Blobs(ctx, blobs, func(blob string, size int64, content io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(content, 1024))
		if pointer := pointerForm.FindSubmatch(start); pointer != nil {
			objects[blob] = string(pointer[1])
		} else if size > 0 {
			objects[blob] = ""
		}
		return err
	})
	return objects, err
}

// BadLargeFiles lists those of some files that LFS covers at a commit, and that are not a pointer to an object in the store.
func (r *Repo) BadLargeFiles(ctx context.Context, commit string, files []git.Entry) (paths []string, err error) {
	objects, err := r.largeFiles(ctx, commit, files)
	for _, file := range files {
		if object, covered := objects[file.ID]; covered && (object == "" || !exists(largeObject(r.storeLFS(), object))) {
			paths = append(paths, file.Path)
		}
	}
	return paths, err
}

// Sizes gives the size of each of a commit's files. For one in LFS, that is its object's.
func (r *Repo) Sizes(ctx context.Context, commit string, files []git.Entry) ([]int64, error) {
	var ids []string
	for _, file := range files {
		ids = append(ids, file.ID)
	}
	sizes, err := r.Store.Sizes(ctx, ids)
	if err != nil {
		return nil, err
	}
	objects, err := r.largeFiles(ctx, commit, files)
	for i, id := range ids {
		if objects[id] == "" {
			continue
		}
		if info, err := os.Stat(largeObject(r.storeLFS(), objects[id])); err == nil {
			sizes[i] = info.Size()
		}
	}
	return sizes, err
}

func largeObject(lfs, id string) string { return filepath.Join(lfs, "objects", id[:2], id[2:4], id) }

func (r *Repo) storeLFS() string { return filepath.Join(r.storeDir(), "lfs") }

func (r *Repo) personsLFS(ctx context.Context) string {
	dir := cmp.Or(r.Person.Setting(ctx, "lfs.storage"), "lfs")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.gitDir, dir)
	}
	return dir
}

// fetchLargeFiles gives the store each object that a commit points to. A clone's git-lfs finds them there by itself.
func (r *Repo) fetchLargeFiles(ctx context.Context, commit string) error {
	if !r.hasAttribute(ctx, commit, "filter="+LFS) {
		return nil
	}
	files, err := r.Store.Files(ctx, commit)
	if err != nil {
		return err
	}
	objects, err := r.largeFiles(ctx, commit, files)
	if err != nil || len(objects) == 0 {
		return err
	}
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return RepoErrorf("it keeps files in Git LFS, and git-lfs is not installed")
	}
	persons := r.personsLFS(ctx)
	copyAll := func() (err error) {
		for _, object := range objects {
			if object != "" {
				err = errors.Join(err, copyObject(persons, r.storeLFS(), object))
			}
		}
		return err
	}
	if copyAll() == nil {
		return nil
	}
	// The person's repository fetches the rest, since it has the address and the login.
	if err := r.withStoreObjects().Do(ctx, "lfs", "fetch", "--include=", "--exclude=", cmp.Or(r.Remote, "origin"), commit); err != nil {
		return fmt.Errorf("the Git LFS files of %.12s cannot be fetched: %w", commit, err)
	}
	return copyAll()
}

// sendLargeFiles gives the repo's home each object that a commit's new history points to, before it gets any pointer.
func (r *Repo) sendLargeFiles(ctx context.Context, commit, known string) error {
	if !r.hasAttribute(ctx, commit, "filter="+LFS) {
		return nil
	}
	blobs, err := r.NewBlobs(ctx, commit, known, baseRef)
	if err != nil {
		return err
	}
	objects, err := r.largeFiles(ctx, commit, blobs)
	// What the store lacks came from the home, in someone else's commit.
	held := slices.DeleteFunc(slices.Collect(maps.Values(objects)), func(id string) bool { return id == "" || !exists(largeObject(r.storeLFS(), id)) })
	if err != nil || len(held) == 0 {
		return err
	}
	persons := r.personsLFS(ctx)
	for _, object := range held {
		err = errors.Join(err, copyObject(r.storeLFS(), persons, object))
	}
	for some := range slices.Chunk(held, 500) {
		if err == nil && r.Remote != "" {
			err = r.Person.Do(ctx, append([]string{"lfs", "push", "--object-id", r.Remote}, some...)...)
		}
	}
	if err != nil {
		return RefusedError(fmt.Sprintf("%s did not take the Git LFS files: %v", r.Home(), err))
	}
	return nil
}

// takeLargeFiles copies the objects that were made in a clone into the store.
func (c *clone) takeLargeFiles() error {
	made, _ := fs.Glob(c.root.FS(), ".git/lfs/objects/??/??/"+strings.Repeat("[0-9a-f]", 64)) // The pattern is well formed.
	for _, name := range made {
		id := filepath.Base(name)
		err := keepObject(c.repo.storeLFS(), id, func() (*os.File, error) { return openPlain(c.root, name) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyObject(from, to, id string) error {
	return keepObject(to, id, func() (*os.File, error) { return os.Open(largeObject(from, id)) })
}

// keepObject stores an object unless it is there already. Content that does not match its id counts as missing.
func keepObject(lfs, id string, open func() (*os.File, error)) error {
	path := largeObject(lfs, id)
	if exists(path) {
		return nil
	}
	source, err := open()
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	draft, err := os.CreateTemp(lfs, "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(draft, sum), source)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	} else if fmt.Sprintf("%x", sum.Sum(nil)) != id {
		return fmt.Errorf("%s is damaged: %w", source.Name(), fs.ErrNotExist)
	}
	return os.Rename(draft.Name(), path)
}
