package trackers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"agentboard/cmd/internal/imports/records"
	"agentboard/store/fault"
)

const (
	defaultBoard = "main"
	// newColumns is where the positions of a converter's columns begin. The board puts each beside those of its status.
	newColumns = 1000
	mostNotes  = 50
)

// place is a key within one file, folder or repository.
type place struct{ origin, key string }

type converter struct {
	*Backlog
	out    *records.Writer
	person string
	// byName has each item under its key, and under that of its alias.
	byName   map[string]*item
	byPlace  map[place]*item
	runtimes map[string]string
	unplaced map[string]bool
}

// Convert writes the backlog as one file in the export format. person is the author of what has none.
func (b *Backlog) Convert(ctx context.Context, w io.Writer, person string) error {
	header := records.Header{Source: "tracker"}
	if len(b.localTimes) > 0 {
		slices.SortFunc(b.localTimes, time.Time.Compare)
		header.Zone, header.LocalTimes = b.Zone.String(), slices.Compact(b.localTimes)
	}
	c := &converter{
		Backlog: b, out: records.NewWriter(w, header), person: person,
		byName: map[string]*item{}, byPlace: map[place]*item{}, runtimes: map[string]string{}, unplaced: map[string]bool{},
	}
	items, err := c.distinct()
	if err != nil {
		return err
	}
	for _, it := range items {
		for _, held := range it.before {
			if other := c.find(it, held); other != nil {
				other.after = append(other.after, it.id)
			} else {
				c.repair(it, "its link to %.60q, which it holds back, was left out, since that is not in the source", held)
			}
		}
	}
	c.inherit(items)
	boards := map[string]bool{}
	for _, it := range items {
		if it.board = cmp.Or(it.board, defaultBoard); !boards[it.board] {
			boards[it.board] = true
			c.out.Add(records.Board{Slug: it.board, Name: it.board})
		}
		c.card(it)
		if err := cmp.Or(c.out.Err(), ctx.Err()); err != nil {
			return err
		}
	}
	for i, k := range b.columns {
		if boards[defaultBoard] && !slices.ContainsFunc(b.columns[:i], func(earlier column) bool { return earlier.name == k.name }) {
			c.out.Add(records.Column{Board: defaultBoard, Name: k.name, Status: string(k.state), Position: newColumns + i})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.runtimes)) {
		c.out.Add(records.Member{Name: name, Runtime: c.runtimes[name]})
	}
	c.report()
	return c.out.End()
}

// key is the same however an id is spelled, since a title may be one.
func key(it *item, id string) string {
	return string(it.format) + ":" + strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(id)), " "))
}

// find returns the item that a link leads to, which is never one of another repository.
func (c *converter) find(from *item, id string) *item {
	found := c.withID(from, id)
	if found != nil && from.repo != "" && found.repo != "" && found.repo != from.repo {
		return c.byPlace[place{from.repo, key(from, id)}]
	}
	return found
}

// withID looks in an item's own file first, since another file may number its items alike.
func (c *converter) withID(from *item, id string) *item {
	name := key(from, id)
	return cmp.Or(c.byPlace[place{from.origin, name}], c.byName[name])
}

func cardID(it *item) string {
	if records.IsCardID(it.id) {
		return it.id
	}
	return "t_" + records.ShortHash(key(it, it.id))
}

// distinct keeps the later of two copies of an item, as where pages of an export overlap. Two that only share an id are both kept.
func (c *converter) distinct() (items []*item, err error) {
	for _, it := range c.items {
		earlier, name := c.withID(it, it.id), key(it, it.id)
		switch {
		case earlier == nil:
		case c.isCopy(earlier, it):
			c.notes.count("skipped", "an item that came again was taken once")
			// Backlog.md may keep a stale copy of a task in its archive.
			if it.updated.After(earlier.updated) || it.updated.Equal(earlier.updated) && it.state != cancelled {
				*earlier = *it
			}
			continue
		case earlier.origin != it.origin && it.created.IsZero():
			return nil, fault.New(fault.Invalid, "%s and %s look like two projects: %.60q and %.60q have the same id. Import each into a board of its own with --board",
				earlier.origin, it.origin, earlier.title, it.title)
		default:
			it.id += "#" + records.ShortHash(fmt.Sprint(it.title, it.created))
			if earlier.origin == it.origin {
				c.repair(it, "another item has its id, so links to that id lead there")
			}
		}
		if c.withID(it, it.id) == nil {
			c.byName[key(it, it.id)], items = it, append(items, it)
			if near := (place{it.origin, name}); c.byPlace[near] == nil {
				c.byPlace[near] = it
			}
			if it.repo != "" {
				c.byPlace[place{it.repo, name}] = it
			}
		}
	}
	for _, it := range items {
		if it.alias != "" && c.find(it, it.alias) == nil {
			c.byName[key(it, it.alias)] = it
		}
	}
	return items, nil
}

// isCopy reports whether two items with one id are the same item. A date with no time of day is too common to tell.
func (c *converter) isCopy(a, b *item) bool {
	if a.created.Equal(b.created) {
		return a.title == b.title || !isMidnight(a.created) && !isMidnight(a.created.In(c.Zone))
	}
	return a.title == b.title && (a.origin == b.origin || a.created.IsZero() || b.created.IsZero())
}

func isMidnight(at time.Time) bool { return at.Format(time.TimeOnly) == "00:00:00" }

func (c *converter) repair(it *item, format string, args ...any) {
	c.out.Add(records.Note{Card: cardID(it), Kind: "repaired", Text: fmt.Sprintf(format, args...)})
}

func (c *converter) card(it *item) {
	card := records.Card{
		ID: cardID(it), Board: it.board, Title: strings.Join(strings.Fields(it.title), " "), Body: it.body, Result: it.result, Status: string(cmp.Or(it.state, ready)),
		Column: it.column, Priority: cmp.Or(it.priority, 3), Assignee: c.member(it, it.assignee), CreatedBy: cmp.Or(c.member(it, it.author), c.person),
		ScheduledFor: it.notBefore, CreatedAt: it.created, UpdatedAt: cmp.Or(it.updated, it.closed, it.created), StatusAt: cmp.Or(it.closed, it.updated, it.created),
	}
	// Jira's keys are enough to know a card by.
	card.Import = records.Import{SourceID: key(it, it.id), Rank: it.rank, Timeless: it.format == "jira"}
	switch it.state {
	case ready:
		// The board blocks a card that comes in waiting for one that it cannot link.
		if slices.ContainsFunc(it.openBlockers, func(id string) bool { return c.find(it, id) == nil }) {
			card.Status = string(waiting)
		}
	case shelved:
		card.Status, card.CompletedAt = string(cancelled), card.StatusAt
	case done:
		card.CompletedAt = card.StatusAt
	case blocked:
		card.BlockKind, card.BlockReason, card.BlockCause = "other", "It was blocked where it came from.", "person"
	default:
	}
	c.out.Add(card)
	c.out.Label(card, it.labels...)
	c.links(it)
	slices.SortStableFunc(it.comments, func(a, b comment) int { return a.at.Compare(b.at) })
	for _, m := range it.comments {
		if at := cmp.Or(m.at, it.created); m.body != "" && !at.IsZero() {
			c.out.Add(records.Comment{Card: card.ID, Author: c.commenter(it, m.author), Body: m.body, CreatedAt: at})
		}
	}
	fields, err := json.Marshal(it.row.value())
	c.out.Fail(err)
	c.out.Add(records.Original{Card: card.ID, Source: string(it.format), SourceID: it.id, Fields: fields, StatusAt: card.StatusAt})
	for i, field := range it.row.parts {
		if !field.placed && !field.isEmpty() && field.text != "false" && field.text != "0" {
			c.unplaced[it.row.names[i]] = true
		}
	}
}

func (c *converter) links(it *item) {
	linked := map[string]bool{}
	for _, id := range it.after {
		// The board may know one that is not here from an earlier import.
		unseen := map[string]string{"source_id": key(it, id)}
		if it.repo != "" {
			unseen["url_part"] = it.repo
		}
		var far any = unseen
		if other := c.find(it, id); other == it {
			c.repair(it, "its link to itself was left out, since it closes a cycle")
			continue
		} else if other != nil {
			far, id = cardID(other), other.id
		}
		if !linked[id] {
			linked[id] = true
			c.out.Add(records.Dependency{Card: cardID(it), DependsOn: far})
		}
	}
	if it.parent == "" {
		return
	}
	parent := c.find(it, it.parent)
	above := parent
	for steps := 0; above != nil && above != it && steps < maxDepth; steps++ {
		above = c.find(it, above.parent)
	}
	switch {
	case parent == nil:
		c.repair(it, "its parent %.60q was left out, since that is not in the source", it.parent)
	case above != nil:
		it.parent = ""
		c.repair(it, "its parent was left out, since the parents above it have no end")
	default:
		c.out.Add(records.Relation{Card: cardID(it), Kind: "parent", Other: cardID(parent)})
	}
}

// member returns the roster's name for someone, or "" for nobody.
func (c *converter) member(it *item, spelling string) string {
	if before, _, isAddress := strings.Cut(spelling, "@"); isAddress && before != "" {
		spelling = before
	}
	if strings.TrimSpace(spelling) == "" || strings.EqualFold(spelling, "unassigned") {
		return ""
	}
	name := records.NameFor(spelling)
	if name == "any" { // On the board, that stands for any agent.
		name = "any-1"
	}
	// Names in these may be those of agents that have yet to join.
	if c.runtimes[name] = "human"; it.format == "beads" || it.format == "task-master" || it.format == BacklogMD || records.IsCardID(it.id) {
		c.runtimes[name] = records.UnknownRuntime
	}
	return name
}

// commenter is the tracker itself where the author is not known.
func (c *converter) commenter(it *item, author string) string {
	if name := c.member(it, author); name != "" {
		return name
	}
	c.runtimes[string(it.format)] = records.UnknownRuntime
	return string(it.format)
}

func (c *converter) report() {
	if names := slices.Sorted(maps.Keys(c.unplaced)); len(names) > 0 {
		c.out.Add(records.Note{Kind: "unplaced", Text: "these have no place here, and are in each card's original: " + strings.Join(names[:min(len(names), 2*mostNotes)], ", ")})
	}
	for _, said := range c.notes.said[:min(len(c.notes.said), mostNotes)] {
		text := said.text
		if times := c.notes.counts[said]; times > 0 {
			text += fmt.Sprintf(" (%d)", times)
		}
		c.out.Add(records.Note{Kind: said.kind, Text: text})
	}
}
