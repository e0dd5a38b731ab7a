package imports

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"agentboard/cmd/internal/imports/hermes"
	"agentboard/cmd/internal/imports/trackers"
	"agentboard/cmd/internal/plaintext"
)

const (
	databaseName = "kanban.db"
	stdinName    = "standard input"
	// sniffed is how much of a source's beginning tells its format.
	sniffed = 64 << 10
)

func (r *reader) readPath(ctx context.Context, path string) error {
	if path == "-" {
		return refusal(stdinName, r.readStream(ctx, stdinName, 0, interruptible(ctx, r.Stdin)))
	}
	info, err := os.Stat(path)
	if err != nil {
		return refusal(path, err)
	}
	if info.IsDir() {
		return r.readFolder(ctx, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return refusal(path, err)
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if info.Mode().IsRegular() && isDatabase(in) {
		return r.readDatabase(ctx, path)
	}
	return refusal(path, r.readStream(ctx, path, info.Size(), in))
}

// interruptible lets Ctrl-C end a read from a terminal or a pipe, which is then left behind.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	out, feed := io.Pipe()
	stop := context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(feed, in)
		feed.CloseWithError(err)
	}()
	return out
}

func (r *reader) readDatabase(ctx context.Context, path string) error {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	board, _, err := r.addDatabase(ctx, path)
	if err != nil {
		return refusal(path, err)
	}
	slug := ""
	if filepath.Base(filepath.Dir(dir)) == "boards" {
		slug = filepath.Base(dir)
	}
	board.IdentifyFrom(dir, slug)
	board.Files = []string{filepath.Join(dir, "kanban"), dir}
	return nil
}

func (r *reader) addDatabase(ctx context.Context, path string) (*hermes.Board, map[string]int, error) {
	if err := r.require(HermesDB); err != nil {
		return nil, nil, err
	}
	board, err := r.newBoard()
	if err != nil {
		return nil, nil, err
	}
	rows, err := board.AddDatabase(ctx, path, r.file.scratch)
	return board, rows, err
}

func begins(in *bufio.Reader, offset int, magic string) bool {
	start, _ := in.Peek(offset + len(magic)) // A source that is shorter is something else.
	return len(start) > offset && string(start[offset:]) == magic
}

func isDatabase(in *bufio.Reader) bool { return begins(in, 0, "SQLite format 3\x00") }

func (r *reader) readStream(ctx context.Context, name string, size int64, source io.Reader) error {
	in := bufio.NewReader(source)
	if begins(in, 0, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return damaged(err, 0)
		}
		in = bufio.NewReader(&unpacking{from: unpacked, most: r.MaxUnpacked})
	}
	switch {
	case begins(in, 257, "ustar"):
		return r.readArchive(ctx, in)
	case isDatabase(in):
		path := filepath.Join(r.file.scratch, databaseName)
		if err := save(os.Create, path, in); err != nil {
			return err
		}
		_, _, err := r.addDatabase(ctx, path)
		return err
	case begins(in, 0, "PK\x03\x04"):
		return errors.New("this is a zip archive or an Excel workbook; unpack an archive, and save a workbook as CSV")
	case begins(in, 0, "PGDMP"):
		return errors.New("this is a backup; put it back with `board restore`")
	}
	text := bufio.NewReaderSize(plaintext.Decode(in), sniffed)
	start, err := text.Peek(sniffed)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if isExport(start) {
		return r.readExport(ctx, name, text)
	}
	if bytes.IndexByte(start[:min(len(start), 16)], 0) >= 0 {
		return unknown("this is not JSON, or any text in UTF-8 or marked UTF-16")
	} else if isHermes(start) || r.From == HermesJSON && trackers.Open(start, r.Options.Options).Format() == "" {
		return r.readHermesJSON(ctx, name, text)
	}
	return r.readText(ctx, name, size, text)
}

func save(create func(string) (*os.File, error), path string, content io.Reader) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
