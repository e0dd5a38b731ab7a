package imports

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"agentboard/cmd/internal/imports/hermes"
	"agentboard/cmd/internal/imports/trackers"
)

// each calls take with every object of a source, and the line on which it begins.
func (r *reader) each(ctx context.Context, name string, in *bufio.Reader, take func(object []byte, line int) error) error {
	s := newSplitter(in)
	for {
		object, line, err := s.next()
		if errors.Is(err, io.EOF) || errors.As(err, new(trackers.LineError)) && !s.sawJSON && len(s.noise) > 0 {
			break
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := take(object, line); err != nil {
			return trackers.LineError{Line: line, Cause: err}
		}
	}
	switch {
	case !s.sawJSON && len(s.noise) == 0:
		return errors.New("this is empty")
	case !s.sawJSON:
		return trackers.LineError{Line: s.noise[0], Cause: unknown("this is not JSON, a sheet with a title column, or a task list")}
	case len(s.noise) == 1:
		r.Warn("%s:%d: passed over a line that is not JSON", name, s.noise[0])
	case len(s.noise) > 1:
		r.Warn("%s:%d: passed over this line and %d more that are not JSON", name, s.noise[0], len(s.noise)-1)
	}
	return nil
}

func (r *reader) readHermesJSON(ctx context.Context, name string, in *bufio.Reader) (err error) {
	if r.loose == nil {
		if r.loose, err = r.newBoard(); err != nil {
			return err
		}
	}
	claimed := r.From == HermesJSON
	return r.each(ctx, name, in, func(object []byte, _ int) error {
		if claimed = claimed || hermes.Claims(object); !claimed {
			return unknown("no reader knows this JSON")
		} else if err := r.require(HermesJSON); err != nil {
			return err
		}
		return r.loose.Add(object)
	})
}

// isExport reports whether the first object in the beginning of a source is an export's header.
func isExport(start []byte) bool {
	first, _, err := newSplitter(bufio.NewReader(bytes.NewReader(start))).next()
	var header struct {
		Format string `json:"format"`
	}
	return err == nil && json.Unmarshal(first, &header) == nil && header.Format == "board-export"
}

// readExport copies an export, with each record on the line where it began, so that the board's refusals name the
// right place.
func (r *reader) readExport(ctx context.Context, name string, in *bufio.Reader) error {
	if err := r.require(Export); err != nil {
		return err
	}
	if r.file.Name != "" {
		return errAlone(r.file.Name)
	}
	r.file.Name = name
	var last bytes.Buffer
	at := 1
	err := r.write(func(w *bufio.Writer) error {
		return r.each(ctx, name, in, func(object []byte, line int) error {
			if !utf8.Valid(object) {
				return errors.New("this is not UTF-8 text")
			}
			if last.Len() > 0 {
				line = max(line, at+1)
			}
			_, _ = w.Write(bytes.Repeat([]byte("\n"), line-at)) // The writer keeps its first error.
			at = line
			last.Reset()
			if err := json.Compact(&last, object); err != nil {
				return err
			}
			_, err := w.Write(last.Bytes())
			return err
		})
	})
	var end struct {
		Type string `json:"type"`
	}
	if err == nil && (json.Unmarshal(last.Bytes(), &end) != nil || end.Type != "end") {
		return trackers.LineError{Line: at, Cause: errors.New(`the export is cut short: its last record is not of the type "end"`)}
	}
	return err
}
