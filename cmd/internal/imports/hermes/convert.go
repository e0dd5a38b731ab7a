package hermes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"agentboard/cmd/internal/imports/records"
)

// runtime is that of the members who were given work, and the name of the author where Hermes has none.
const runtime = "hermes"

type converter struct {
	out *records.Writer
	// serial is the last id given to a run or an attachment.
	serial int64

	person   string
	runtimes map[string]string // of each member
	holders  map[string]*Board // the first board that has each id
	// unplaced counts the cards that have each field of unplacedFields.
	unplaced map[string]int
}

// Convert writes boards as one file in the export format. person is the member whom Hermes calls "user".
func Convert(ctx context.Context, w io.Writer, boards []*Board, person string) error {
	c := &converter{
		out: records.NewWriter(w, records.Header{Source: runtime}), person: person,
		runtimes: map[string]string{}, holders: map[string]*Board{}, unplaced: map[string]int{},
	}
	for _, b := range boards {
		if err := c.board(ctx, b); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.runtimes)) {
		c.out.Add(records.Member{Name: name, Runtime: c.runtimes[name]})
	}
	for _, field := range slices.Sorted(maps.Keys(c.unplaced)) {
		c.out.Add(records.Note{Kind: "unplaced", Text: fmt.Sprintf("%s has no place here, and is in each card's original (%d)", field, c.unplaced[field])})
	}
	return c.out.End()
}

func (c *converter) board(ctx context.Context, b *Board) error {
	c.out.Add(records.Board{Slug: b.Slug, Name: b.Name})
	for _, text := range b.skipped {
		c.out.Add(records.Note{Kind: "skipped", Text: text})
	}
	for _, e := range b.entries {
		d, err := b.load(e)
		if err := cmp.Or(err, c.out.Err(), ctx.Err()); err != nil {
			return err
		}
		(&card{converter: c, board: b, document: d}).convert()
	}
	return nil
}

// cardID is a card's id in the file: its own, unless that is of another form or another board has it too.
func (c *converter) cardID(b *Board, id string) string {
	if c.holders[id] == nil {
		c.holders[id] = b
	}
	if c.holders[id] == b && records.IsCardID(id) {
		return id
	}
	return "t_" + records.ShortHash(b.Slug+"/"+id)
}

// member returns the roster's name for an assignee or an author, or "" for none.
func (c *converter) member(spelling string, works bool) string {
	if strings.TrimSpace(spelling) == "" {
		return ""
	}
	name := records.NameFor(spelling)
	switch {
	case name == "user" || name == c.person:
		return c.person
	case works:
		c.runtimes[name] = runtime
	default:
		c.runtimes[name] = cmp.Or(c.runtimes[name], records.UnknownRuntime)
	}
	return name
}

func (c *converter) author(spelling string) string {
	return c.member(cmp.Or(strings.TrimSpace(spelling), runtime), false)
}
