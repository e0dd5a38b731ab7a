package chaos

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"agentboard/store/storetest"
)

// The checker's findings begin with one of these.
const (
	lostWrite   = "an acknowledged write is lost"
	extraWrite  = "a write took effect twice, or unacknowledged"
	refused     = "a write was refused"
	ranTwice    = "a card did not have exactly one run, done"
	wrongEvents = "a subscriber's events differ from the feed"
)

// check lets the clients finish every card and the subscribers catch up. Then it compares what they were told with
// what the database holds, and returns what is wrong.
func (l *load) check(databaseURL string) (findings []string) {
	t := l.t
	l.stopping.Store(true)
	l.working.Wait()
	l.work(0) // for a card that another client's claim had locked, and then did not take
	conn := storetest.Connect(t, databaseURL)
	found := func(kind string, detail any) { findings = append(findings, fmt.Sprintf("%s: %v", kind, detail)) }

	stored := map[write]int{}
	var w write
	must(pgx.ForEachRow(must(conn.Query(t.Context(), `
		SELECT 'card', id, title FROM cards
		UNION ALL SELECT 'run', card_id, id::text FROM card_runs
		UNION ALL SELECT 'comment', card_id, body FROM card_comments
		UNION ALL SELECT 'finish', card_id, summary FROM card_runs WHERE outcome = 'done'`))(t),
		[]any{&w.kind, &w.card, &w.value}, func() error { stored[w]++; return nil }))(t)
	for _, w := range l.acknowledged {
		if stored[w]--; w.kind == "refusal" {
			found(refused, w)
		} else if stored[w] < 0 {
			found(lostWrite, w)
		}
	}
	for w, left := range stored {
		if left > 0 {
			found(extraWrite, w)
		}
	}

	for _, card := range must(pgx.CollectRows(must(conn.Query(t.Context(), `
		SELECT c.id FROM cards c
		WHERE c.status <> 'done' OR ARRAY(SELECT r.outcome FROM card_runs r WHERE r.card_id = c.id) IS DISTINCT FROM '{done}'
			OR (SELECT count(*) FROM card_events e WHERE e.card_id = c.id AND e.payload ->> 'to' = 'done') <> 1`))(t),
		pgx.RowTo[string]))(t) {
		found(ranTwice, card)
	}

	var feed []event
	eventually(t, "every event is published", func() bool {
		feed = must(pgx.CollectRows(must(conn.Query(t.Context(),
			`SELECT coalesce(e.cursor::text, ''), e.id::text FROM card_events e ORDER BY e.cursor`))(t), pgx.RowToStructByPos[event]))(t)
		return feed[len(feed)-1].Cursor != ""
	})
	for i, s := range l.subscribers {
		eventually(t, "the subscriber catches up", func() bool { return s.cursor() == feed[len(feed)-1].Cursor })
		if s.mu.Lock(); !slices.Equal(slices.DeleteFunc(slices.Clone(s.seen), l.wasUndone), feed) {
			found(wrongEvents, fmt.Sprintf("subscriber %d saw %d of %d", i, len(s.seen), len(feed)))
		}
		s.mu.Unlock()
	}
	t.Logf("checked %d acknowledged writes on %d cards, and %d events for each of %d subscribers",
		len(l.acknowledged), l.finishes.Load(), len(feed), len(l.subscribers))
	return findings
}

func (l *load) wasUndone(e event) bool {
	cursor, _ := strconv.ParseInt(e.Cursor, 10, 64) // one that is no number stays, and differs from the feed
	return slices.ContainsFunc(l.undone, func(s span) bool { return s.after < cursor && cursor < s.before })
}

func (l *load) mustPass(databaseURL string) {
	findings := l.check(databaseURL)
	for _, finding := range findings[:min(20, len(findings))] {
		l.t.Error(finding)
	}
}
