package fleet

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// placeFile holds the path of the board.yaml that last named a repo on this machine.
func placeFile(repo string) (string, error) {
	state, err := datadir.StateDir()
	return filepath.Join(state, "files", url.PathEscape(repo)+".path"), err
}

// rememberPlace lets OpenRepo find a repo of this file from any folder.
func (f File) rememberPlace(repo string) error {
	path, err := placeFile(repo)
	if err != nil {
		return err
	}
	return datadir.WritePrivate(path, []byte(f.Path))
}

// OpenRepo opens a repo for a verb other than `board up`, and returns its entry too. It reads the file that was last
// used for the repo here, or else the one of the repository that it is run in. That is never a card's checkout, where a
// worker may have written the file.
func OpenRepo(ctx context.Context, f Fleet, name string) (*gate.Gate, Repo, error) {
	place, err := placeFile(name)
	if err != nil {
		return nil, Repo{}, err
	}
	remembered, _ := os.ReadFile(place) // It may never have been used here.
	paths := []string{string(remembered)}
	if top, err := git.In("", f.Environ).Run(ctx, "rev-parse", "--show-toplevel"); err == nil && !workspace.IsPersonal(top) {
		paths = append(paths, filepath.Join(top, DefaultFile))
	}
	for _, path := range paths {
		if f.File, err = loadOrDraft(path); err != nil {
			return nil, Repo{}, err
		} else if entry, found := f.File.Repos[name]; found {
			g, err := f.openGate(ctx, name)
			return g, entry, err
		}
	}
	return nil, Repo{}, fault.New(fault.NotFound, "this machine does not know where the repo %s is; run this once in your clone of it", name)
}

// loadOrDraft gives a file with no keys if there is no such folder.
func loadOrDraft(path string) (File, error) {
	file := File{Path: path}
	if _, err := os.Stat(filepath.Dir(path)); err != nil || path == "" { //nolint:gosec // Board wrote the path.
		return file, nil //nolint:nilerr // The repository has moved.
	}
	if info, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir()) { //nolint:gosec // Likewise.
		return Load(path)
	}
	content, err := Draft(filepath.Dir(path))
	if err != nil {
		return file, err
	}
	return file, document.File(path, content, &file.Keys)
}

func (f Fleet) openGate(ctx context.Context, name string) (*gate.Gate, error) {
	config := f.File.lane("")
	config.Environ = f.environ()
	machine, err := config.Machine()
	if err != nil {
		return nil, err
	}
	machine.Say = f.Say
	g := gate.New(f.File.spec(name), machine)
	if err := g.Open(ctx); err != nil {
		return nil, err
	}
	return g, f.File.rememberPlace(name)
}
