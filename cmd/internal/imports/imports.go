// Package imports moves boards in and out. Whatever it reads becomes one file in the export format, which it
// sends in parts; what to keep, merge or hold is then decided in SQL.
package imports

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agentboard/cmd/internal/imports/hermes"
	"agentboard/cmd/internal/imports/trackers"
	"agentboard/store/fault"
)

// Format is a kind of source.
type Format = trackers.Format

// The formats beside those of trackers. A Hermes home and a `boards export` archive are HermesDB.
const (
	HermesJSON Format = "hermes-json"
	HermesDB   Format = "hermes-db"
	Export     Format = "board"
)

// Formats lists them all.
var Formats = append(trackers.Formats(), HermesJSON, HermesDB, Export)

// Options steer Read.
type Options struct {
	trackers.Options
	// From is the format that every source must have. Default: whichever each turns out to be.
	From Format
	// Person is the member whom Hermes calls "user".
	Person string
	// Stdin is the source named "-".
	Stdin io.Reader
	// Uploads are sources that are not on this machine's disk. They are read after the paths.
	Uploads []Upload
	// Warn hears of what was passed over. It may be nil.
	Warn func(format string, args ...any)
	// MaxUnpacked is how many bytes a compressed source may hold. Default: DefaultMaxUnpacked.
	MaxUnpacked int64
}

// Upload is a file that was sent to the server.
type Upload struct {
	Name    string
	Content []byte
}

// File is everything that was read, in the export format. Close it when done.
type File struct {
	// Name is that of the source, if that was an export, whose lines are then this file's.
	Name    string
	scratch string
}

func (f *File) path() string { return filepath.Join(f.scratch, "import.jsonl") }

// IsExport reports whether the source was a board's own export, and not another tracker's file.
func (f *File) IsExport() bool { return f.Name != "" }

// Open returns the file's content.
func (f *File) Open() (*os.File, error) { return os.Open(f.path()) }

// Close removes the file.
func (f *File) Close() error { return os.RemoveAll(f.scratch) }

// reader gathers the sources of one import.
type reader struct {
	Options
	file   *File
	boards []*hermes.Board
	// loose is the board of the cards that were given as JSON, which does not say whose they are.
	loose   *hermes.Board
	backlog *trackers.Backlog
}

// Read reads files, folders and archives to their end, and changes none of them. A refusal names the source and the
// place in it.
func Read(ctx context.Context, paths []string, options Options) (*File, error) {
	scratch, err := os.MkdirTemp("", "board-import-")
	if err != nil {
		return nil, err
	}
	r := &reader{Options: options, file: &File{scratch: scratch}}
	r.MaxUnpacked = cmp.Or(r.MaxUnpacked, DefaultMaxUnpacked)
	r.Zone = cmp.Or(r.Zone, time.UTC)
	if r.Warn == nil {
		r.Warn = func(string, ...any) {}
	}
	err = r.readAll(ctx, paths)
	for _, board := range r.boards {
		err = errors.Join(err, board.Close())
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), r.file.Close())
	}
	return r.file, nil
}

func (r *reader) readAll(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if err := r.readPath(ctx, path); err != nil {
			return err
		}
	}
	for _, upload := range r.Uploads {
		if err := r.readStream(ctx, upload.Name, 0, bytes.NewReader(upload.Content)); err != nil {
			return refusal(upload.Name, err)
		}
	}
	if r.file.Name != "" && (len(r.boards) > 0 || r.backlog != nil) {
		return errAlone(r.file.Name)
	}
	if r.file.Name != "" {
		return nil
	}
	if r.backlog != nil && len(r.boards) > 0 {
		return fault.New(fault.Invalid, "a Hermes board is imported apart from other trackers' files")
	} else if r.backlog != nil {
		return r.write(func(w *bufio.Writer) error { return r.backlog.Convert(ctx, w, r.Person) })
	}
	slugs := map[string]bool{}
	for _, board := range r.boards {
		if slugs[board.Slug] {
			return fault.New(fault.Invalid, "two of the sources are both for the board %s; import them one at a time", board.Slug)
		}
		slugs[board.Slug] = true
	}
	return r.write(func(w *bufio.Writer) error { return hermes.Convert(ctx, w, r.boards, r.Person) })
}

func (r *reader) write(content func(*bufio.Writer) error) error {
	file, err := os.Create(r.file.path())
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	return errors.Join(content(w), w.Flush(), file.Close())
}

func (r *reader) newBoard() (*hermes.Board, error) {
	board, err := hermes.NewBoard(r.file.scratch)
	if err == nil {
		r.boards = append(r.boards, board)
	}
	return board, err
}

// require holds a source to the format that was asked for.
func (r *reader) require(found Format) error {
	if r.From != "" && r.From != found {
		return fault.New(fault.Invalid, "this looks like %s, and not %s", found, r.From)
	}
	return nil
}

func errAlone(name string) error {
	return fault.New(fault.Invalid, "%s is a board export, which is imported by itself", name)
}

// refusal puts a source's name before what is wrong with it.
func refusal(name string, err error) error {
	if err == nil {
		return nil
	}
	code := fault.Invalid
	if known, ok := errors.AsType[*fault.Error](err); ok {
		code = known.Code
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == name {
		err = pathErr.Err
	}
	if placed, ok := errors.AsType[trackers.LineError](err); ok {
		return fault.New(code, "%s:%d: %v", name, placed.Line, placed.Cause)
	}
	return fault.New(code, "%s: %v", name, err)
}
