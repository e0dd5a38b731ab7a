package store

import (
	"testing"
	"time"

	"agentboard/graph/model"
)

func TestARemovalSendsFollowersBackToTheTable(t *testing.T) {
	t.Parallel()
	f := newFeed()
	f.advance(nil, 0)
	add := func(place int64, kind string) {
		f.advance([]*entry{{Event: &model.Event{Place: &place, Kind: kind}, readAt: time.Now().Add(time.Hour)}}, place)
	}
	add(1, "commented")
	if entries, _, covered, _ := f.after(0); !covered || len(entries) != 1 {
		t.Fatalf("the window has %d events, covered %t; want the comment", len(entries), covered)
	}
	add(2, "comment_deleted")
	if entries, head, covered, _ := f.after(0); covered || len(entries) != 0 || head != 2 {
		t.Errorf("the window still has %d events up to %d, covered %t", len(entries), head, covered)
	}
}
