// Package hermes reads the boards of Hermes kanban, and converts them to the records of a board export.
//
// Every form of input is first brought to one: the document that `hermes kanban show --json` prints for a card. These
// wait in a file, so that memory holds only an index of them.
package hermes

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/imports/records"
	"agentboard/store/pgtext"
)

// document is what `show --json` prints. A card from `list --json` has only the task.
type document struct {
	task                                object
	parents                             []json.RawMessage
	comments, events, runs, attachments []object
	// rest is everything else beside the task.
	rest object
	// partial is set if the source says nothing of the card's links and history.
	partial bool
	// cleaned is set if the source had a NUL or invalid UTF-8.
	cleaned bool
}

func (d *document) id() string { return strings.TrimSpace(d.task.text("id")) }

func parseDocument(text []byte) (*document, error) {
	d := &document{}
	storable := pgtext.CleanJSON(string(text))
	d.cleaned = storable != string(text)
	text = []byte(storable)
	var top object
	if err := json.Unmarshal(text, &top); err != nil {
		return nil, err
	}
	if _, shown := top["task"]; !shown {
		d.task, d.partial = top, true
		return d, d.check()
	}
	d.task, d.partial = top.object("task"), !top.has("parents")
	d.rest = top.without("task", "parents", "children", "comments", "events", "runs", "attachments")
	return d, errors.Join(d.check(), list(top, "parents", &d.parents), list(top, "comments", &d.comments),
		list(top, "events", &d.events), list(top, "runs", &d.runs), list(top, "attachments", &d.attachments))
}

func list[T any](o object, key string, into *[]T) error {
	if o.has(key) && json.Unmarshal(o[key], into) != nil {
		return fmt.Errorf("%q is not a list as Hermes writes it", key)
	}
	return nil
}

func (d *document) check() error {
	for _, key := range []string{"id", "title", "status"} {
		if _, ok := d.task[key]; !ok || key == "id" && d.id() == "" {
			return fmt.Errorf("this is not a Hermes card: it has no %q", key)
		}
	}
	return nil
}

// Claims reports whether an object is surely a Hermes card. Other trackers too have an id, a title and a status.
func Claims(text []byte) bool {
	var top object
	if json.Unmarshal(text, &top) != nil {
		return false
	} else if top.object("task").has("id") {
		top = top.object("task")
	}
	return records.IsCardID(strings.TrimSpace(top.text("id"))) || slices.ContainsFunc(ownFields, func(field string) bool { return top[field] != nil })
}

var ownFields = []string{"tenant", "workspace_kind", "max_retries", "max_runtime_seconds", "block_kind", "model_override", "consecutive_failures"}

// Board is one Hermes board, gathered from any number of files. Close it when done.
type Board struct {
	Slug, Name string
	// Files are the folders that may hold attachments/ and logs/.
	Files []string

	spool   *os.File
	size    int64
	entries []entry
	places  map[string]int // of each id in entries
	skipped []string
}

// entry is where a card's document is in the spool.
type entry struct {
	id          string
	start, size int64
	partial     bool
}

// NewBoard returns an empty board, which keeps its cards in a file in the folder scratch.
func NewBoard(scratch string) (*Board, error) {
	spool, err := os.CreateTemp(scratch, "cards")
	return &Board{Slug: "main", Name: "Main", spool: spool, places: map[string]int{}}, err
}

// Close frees the board's file.
func (b *Board) Close() error { return b.spool.Close() }

// Add takes one card, as `list --json` or `show --json` prints it. Of two copies it keeps the fuller, else the later.
func (b *Board) Add(text []byte) error {
	d, err := parseDocument(text)
	if err != nil {
		return err
	}
	id, partial := d.id(), d.partial
	added := entry{id: id, start: b.size, size: int64(len(text)), partial: partial}
	if place, known := b.places[id]; !known {
		b.places[id], b.entries = len(b.entries), append(b.entries, added)
	} else if !partial || b.entries[place].partial {
		b.entries[place] = added
	}
	b.size += added.size
	_, err = b.spool.Write(text)
	return err
}

func (b *Board) load(e entry) (*document, error) {
	text := make([]byte, e.size)
	if _, err := b.spool.ReadAt(text, e.start); err != nil {
		return nil, err
	}
	return parseDocument(text)
}

// Identify gives the board the slug and the name that Hermes has for it. Hermes's default board is main.
func (b *Board) Identify(slug, name string) {
	if slug = strings.TrimSpace(slug); slug == "" || slug == "default" {
		return
	}
	b.Slug, b.Name = strings.ReplaceAll(records.NameFor(slug), ".", "-"), slug
	if strings.TrimSpace(name) != "" {
		b.Name = name
	}
}

// IdentifyFrom is Identify by the board.json in a folder, if there is one. slug is for a board that it does not name.
func (b *Board) IdentifyFrom(dir, slug string) {
	var about object
	if text, err := os.ReadFile(filepath.Join(dir, "board.json")); err == nil {
		text = []byte(pgtext.CleanJSON(string(text)))
		_ = json.Unmarshal(text, &about) // Hermes too does without a board.json that it cannot read.
	}
	if slug == "" {
		slug = about.text("slug")
	}
	b.Identify(slug, about.text("name"))
}
