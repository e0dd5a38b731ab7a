package workspace

import (
	"context"
	"io"
	"os"
)

// Content returns a file of a commit, or for one in LFS its object. It returns nothing if the commit has no such plain
// file, if the store lacks the object, or if it is longer than most bytes.
func (r *Repo) Content(ctx context.Context, commit, path string, most int64) (content []byte, err error) {
	files, err := r.Store.Files(ctx, commit, path)
	if err != nil || len(files) != 1 || files[0].Path != path || !files[0].IsFile() {
		return nil, err
	}
	if sizes, err := r.Sizes(ctx, commit, files); err != nil || sizes[0] > most {
		return nil, err
	}
	objects, err := r.largeFiles(ctx, commit, files)
	if err != nil {
		return nil, err
	} else if object := objects[files[0].ID]; object != "" {
		content, _ = os.ReadFile(largeObject(r.storeLFS(), object))
		return content, nil
	}
	err = r.Store.Blobs(ctx, []string{files[0].ID}, func(_ string, _ int64, blob io.Reader) (err error) {
		content, err = io.ReadAll(blob)
		return err
	})
	return content, err
}
