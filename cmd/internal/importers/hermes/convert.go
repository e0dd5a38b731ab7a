package hermes

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	// runtime is that of the members who were given work, and the name of the author where Hermes has none.
	runtime = "hermes"
	// authorRuntime is that of the members who only wrote something. Hermes does not say whether they are people.
	authorRuntime = "imported"
)

type converter struct {
	out     *json.Encoder
	err     error
	records int
	// serial is the last id given to a run or an attachment.
	serial int64

	person   string
	runtimes map[string]string // of each member
	holders  map[string]*Board // the first board that has each id
	labels   map[labelRecord]string
}

// Convert writes boards as one file in the export format. person is the member whom Hermes calls "user".
func Convert(ctx context.Context, w io.Writer, boards []*Board, person string) error {
	c := &converter{
		out: json.NewEncoder(w), person: person,
		runtimes: map[string]string{}, holders: map[string]*Board{}, labels: map[labelRecord]string{},
	}
	c.out.SetEscapeHTML(false)
	_, c.err = io.WriteString(w, `{"format": "board-export", "version": 1, "source": "hermes"}`+"\n")
	for _, b := range boards {
		if err := c.board(ctx, b); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.runtimes)) {
		c.write(memberRecord{Name: name, Runtime: c.runtimes[name]})
	}
	c.write(endRecord{Records: c.records})
	return c.err
}

func (c *converter) board(ctx context.Context, b *Board) error {
	c.write(boardRecord{Slug: b.Slug, Name: b.Name})
	for _, text := range b.skipped {
		c.write(noteRecord{Kind: "skipped", Text: text})
	}
	for _, e := range b.entries {
		d, err := b.load(e)
		if err := cmp.Or(err, c.err, ctx.Err()); err != nil {
			return err
		}
		(&card{converter: c, board: b, document: d}).convert()
	}
	return nil
}

// write keeps the first error, and writes nothing after it.
func (c *converter) write(r record) {
	if c.err == nil {
		c.records++
		c.err = c.out.Encode(struct {
			Type string `json:"type"`
			Data record `json:"data"`
		}{r.recordType(), r})
	}
}

// cardID is a card's id in the file: its own, unless that is of another form or another board has it too.
func (c *converter) cardID(b *Board, id string) string {
	if c.holders[id] == nil {
		c.holders[id] = b
	}
	if c.holders[id] == b && isCardID(id) {
		return id
	}
	return "t_" + shortHash(b.Slug+"/"+id)
}

// member returns the roster's name for an assignee or an author, or "" for none.
func (c *converter) member(spelling string, works bool) string {
	if strings.TrimSpace(spelling) == "" {
		return ""
	}
	name := nameFor(spelling)
	switch {
	case name == "user" || name == c.person:
		return c.person
	case works:
		c.runtimes[name] = runtime
	default:
		c.runtimes[name] = cmp.Or(c.runtimes[name], authorRuntime)
	}
	return name
}

func (c *converter) author(spelling string) string {
	return c.member(cmp.Or(strings.TrimSpace(spelling), runtime), false)
}

// label returns a tenant's label. Labels differ by more than their case, so the first spelling stands for all.
func (c *converter) label(b *Board, tenant string) string {
	key := labelRecord{Board: b.Slug, Name: strings.ToLower(tenant)}
	if c.labels[key] == "" {
		c.labels[key] = tenant
		c.write(labelRecord{Board: b.Slug, Name: tenant})
	}
	return c.labels[key]
}
