package imports

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/store/fault"
)

const (
	// DefaultMaxUnpacked is how many bytes a compressed source may hold.
	DefaultMaxUnpacked = 4 << 30
	maxArchiveEntries  = 500_000
	maxManifest        = 1 << 20
)

// unpacking bounds what a decompressor gives, and says where it fails.
type unpacking struct {
	from       io.Reader
	read, most int64
	err        error
}

func (u *unpacking) Read(p []byte) (n int, err error) {
	if u.err != nil {
		return 0, u.err
	}
	n, err = u.from.Read(p)
	if u.read += int64(n); u.read > u.most {
		u.err = errUnpacksPast(u.most)
	} else if err != nil && !errors.Is(err, io.EOF) {
		u.err = damaged(err, u.read)
	}
	return n, cmp.Or(u.err, err)
}

func errUnpacksPast(most int64) error {
	return fault.New(fault.TooLarge, "it unpacks to more than %d MiB; if you trust it, unpack it yourself and import what it holds", most>>20)
}

func damaged(err error, unpacked int64) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the archive is cut short, after %d unpacked bytes", unpacked)
	}
	return fmt.Errorf("the archive is damaged, after %d unpacked bytes: %w", unpacked, err)
}

// manifest is the manifest.json of a `hermes kanban boards export` archive.
type manifest struct {
	Format  string         `json:"format"`
	Version int            `json:"format_version"`
	Board   string         `json:"board"`
	Name    string         `json:"board_name"`
	Counts  map[string]int `json:"counts"`
}

func (r *reader) readArchive(ctx context.Context, in io.Reader) error {
	dir, err := os.MkdirTemp(r.file.scratch, "archive")
	if err != nil {
		return err
	}
	if err := r.unpack(ctx, in, dir); err != nil {
		return err
	}
	about, err := readManifest(filepath.Join(dir, "manifest.json"))
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, databaseName)); err != nil {
		return errors.New("the archive has no kanban.db")
	}
	board, rows, err := r.addDatabase(ctx, filepath.Join(dir, databaseName))
	if err != nil {
		return fmt.Errorf("%s: %w", databaseName, err)
	}
	for _, table := range slices.Sorted(maps.Keys(about.Counts)) {
		if found, ok := rows[table]; ok && found < about.Counts[table] {
			return fmt.Errorf("manifest.json counts %d rows in %s, but kanban.db has %d", about.Counts[table], table, found)
		}
	}
	board.IdentifyFrom(dir, about.Board)
	board.Identify(about.Board, cmp.Or(about.Name, board.Name))
	board.Files = []string{dir}
	return nil
}

func readManifest(path string) (about manifest, err error) {
	file, err := os.Open(path)
	if err != nil {
		return about, errors.New("this archive is not a Hermes board: its top folder has no manifest.json")
	}
	defer file.Close()
	switch err := json.NewDecoder(io.LimitReader(file, maxManifest)).Decode(&about); {
	case err != nil:
		return about, fmt.Errorf("manifest.json: %w", err)
	case about.Format != "hermes-kanban-board":
		return about, fmt.Errorf("manifest.json has the format %.40q, and not hermes-kanban-board", about.Format)
	case about.Version != 1:
		return about, fmt.Errorf("manifest.json has the format_version %d, and this board reads only 1", about.Version)
	}
	return about, nil
}

// unpack writes what is in the archive's one top folder into dir.
func (r *reader) unpack(ctx context.Context, in io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	archive, room := tar.NewReader(in), r.MaxUnpacked
	for range maxArchiveEntries {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, in) // gzip's checksum comes last.
			return err
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		// By the header, since a sparse file takes more room than it does in the archive.
		if room -= header.Size; room < 0 {
			return errUnpacksPast(r.MaxUnpacked)
		}
		if err := unpackEntry(root, header, archive); err != nil {
			return fmt.Errorf("entry %.200q: %w", header.Name, err)
		}
	}
	return fault.New(fault.TooLarge, "the archive has more than %d entries", maxArchiveEntries)
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	_, name, inFolder := strings.Cut(filepath.Clean(header.Name), "/")
	switch {
	case header.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case !filepath.IsLocal(header.Name):
		return errors.New("it points outside the archive's folder")
	case header.Typeflag == tar.TypeDir:
		return nil
	case header.Typeflag != tar.TypeReg:
		return errors.New("it is a link or a device, and only files are unpacked")
	case !inFolder:
		return nil
	}
	if _, err := root.Lstat(name); err == nil {
		return errors.New("it comes twice, or the archive has several top folders")
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return save(root.Create, name, content)
}
