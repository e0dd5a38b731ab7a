package workspace

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// LFS is the one filter that Board honours.
const LFS = "lfs"

// hasAttribute reports whether any file of attributes that holds at a commit has some text in it.
func (r *Repo) hasAttribute(ctx context.Context, commit, text string) bool {
	if own := r.infoFile("attributes") + r.userFile(ctx, "core.attributesFile", "attributes"); own != "" && strings.Contains(own, text) {
		return true
	}
	found, err := r.Store.Is(ctx, "grep", "--quiet", "--fixed-strings", "-e", text, commit, "--", ":(glob)**/.gitattributes")
	return found || err != nil
}

// Filters gives the filter of each of some paths that has one, by the attributes that hold at a commit.
func (r *Repo) Filters(ctx context.Context, commit string, paths []string) (map[string]string, error) {
	filters := map[string]string{}
	if len(paths) == 0 || !r.hasAttribute(ctx, commit, "filter=") {
		return filters, nil
	}
	index := filepath.Join(r.Dir, "checks", "index-"+rand.Text())
	defer os.Remove(index)
	// The person's repository knows their own files of attributes.
	reader := r.withStoreObjects().With("GIT_INDEX_FILE="+index).Set("core.sparseCheckout", "false").Set("core.splitIndex", "false")
	if err := reader.Do(ctx, "read-tree", "--no-recurse-submodules", commit); err != nil {
		return nil, err
	}
	var out strings.Builder
	err := reader.Lines("\x00", paths).Write(ctx, &out, "check-attr", "--cached", "--stdin", "-z", "filter")
	for answer := range slices.Chunk(strings.Split(out.String(), "\x00"), 3) {
		if len(answer) == 3 && !slices.Contains([]string{"unspecified", "unset", "set", ""}, answer[2]) {
			filters[answer[0]] = answer[2]
		}
	}
	return filters, err
}

// withStoreObjects is git with the person's settings and the store's objects. It must write no ref.
func (r *Repo) withStoreObjects() git.Git {
	return r.Person.With("GIT_OBJECT_DIRECTORY="+filepath.Join(r.storeDir(), "objects"),
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+fmt.Sprintf("%q", filepath.Join(r.gitDir, "objects")))
}

// AsPerson is git for making a commit in the store under the person's own settings, such as how they sign.
func (r *Repo) AsPerson() git.Git { return r.withStoreObjects().Set("i18n.commitEncoding", "UTF-8") }
