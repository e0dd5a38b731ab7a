package trackers

import (
	"slices"
	"time"
)

// inherit holds each open child back as its source would. Here a parent holds nothing back, so the child gets the open
// dependencies of the parents above it, and is set aside when they are.
func (c *converter) inherit(items []*item) {
	own := map[*item][]string{}
	for _, it := range items {
		own[it] = it.after
	}
	for _, it := range items {
		if !it.isOpen() {
			continue
		}
		for _, parent := range c.ancestors(it) {
			if !parent.holdsChildren {
				break
			}
			it.setAsideWith(parent)
			for _, id := range own[parent] {
				// A parent often waits for its own children, which must not then wait for each other.
				other := c.find(parent, id)
				if other == nil || other.isOpen() && other != parent && !slices.Contains(c.ancestors(other), parent) && !c.waitsFor(other, it, map[*item]bool{}) {
					it.after = append(it.after, id)
					c.notes.add("assumed", "open children wait for what their parents wait for, as in the source")
				}
			}
		}
	}
}

// setAsideWith gives an item the deferral of a parent. Only Task Master holds back the children of one that is blocked or cancelled.
func (it *item) setAsideWith(parent *item) {
	switch {
	case it.state != ready:
	case parent.state == parked || parent.format == "task-master" && (parent.state == blocked || parent.state == cancelled):
		it.state, it.notBefore = parked, time.Time{}
	case parent.notBefore.After(it.notBefore):
		it.notBefore = parent.notBefore
	}
}

// ancestors are the parents above an item, the nearest first.
func (c *converter) ancestors(it *item) (above []*item) {
	for parent := c.find(it, it.parent); parent != nil && parent != it && len(above) < maxDepth; parent = c.find(parent, parent.parent) {
		above = append(above, parent)
	}
	return above
}

// waitsFor reports whether a chain of dependencies leads from one item to another.
func (c *converter) waitsFor(from, to *item, seen map[*item]bool) bool {
	if from == nil || seen[from] {
		return false
	}
	seen[from] = true
	return from == to || slices.ContainsFunc(from.after, func(id string) bool { return c.waitsFor(c.find(from, id), to, seen) })
}
