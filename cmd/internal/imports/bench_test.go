package imports_test

import (
	"fmt"
	"testing"
	"time"
)

// manyCards makes a chain of cards in tens, each with a body, a comment, two events and a run.
const manyCards = `
	DELETE FROM tasks; DELETE FROM task_links; DELETE FROM task_comments; DELETE FROM task_events; DELETE FROM task_runs;
	WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
	INSERT INTO tasks (id, title, body, assignee, status, priority, created_at)
	SELECT printf('t_%%08x', i * 2654435761 %% 4294967296), 'Survey sheet ' || i, 'Walk the coast, and note every light and buoy on the way.',
		'agent' || (i %% 20), iif(i %% 10 = 1, 'ready', 'todo'), i %% 7 - 3, 1700000000 + i FROM n;
	INSERT INTO task_links SELECT p.id, t.id FROM tasks t JOIN tasks p ON p.rowid = t.rowid - 1 WHERE t.status = 'todo';
	INSERT INTO task_comments SELECT NULL, id, 'user', 'Mind the tide.', created_at FROM tasks;
	INSERT INTO task_events SELECT NULL, tasks.id, k.value, '{"lock": "desk:1"}', created_at FROM tasks, json_each('["created", "claimed"]') k;
	INSERT INTO task_runs SELECT NULL, id, assignee, created_at, created_at + 1, 'reclaimed', NULL FROM tasks`

// rows writes cards newest first, as trackers do, in chains of ten. Its format takes a number, that of the card before, a time and a kind of link.
func rows(b *testing.B, head, format string, cards int) string {
	b.Helper()
	text := []byte(head)
	for i := cards; i > 0; i-- {
		before, link := fmt.Sprint(i-1), "blocks"
		if i%10 == 1 {
			before, link = "", "related"
		}
		text = fmt.Appendf(text, format+"\n", i, before, time.Unix(int64(1700000000+i), 0).UTC().Format(time.RFC3339), link)
	}
	return file(b, string(text))
}

// BenchmarkImportGrowth reports how many times as long ten times the cards take.
func BenchmarkImportGrowth(b *testing.B) {
	for name, source := range map[string]func(b *testing.B, cards int) string{
		"hermes": func(b *testing.B, cards int) string {
			b.Helper()
			return newKanban(b, b.TempDir()).exec(fmt.Sprintf(manyCards, cards)).path
		},
		"csv": func(b *testing.B, cards int) string {
			b.Helper()
			return rows(b, "ID,Title,Notes,Labels,Created,After\n", "%[1]d,Survey sheet %[1]d,Walk the coast.,%[4]s,%[3]s,%[2]s", cards)
		},
		"json": func(b *testing.B, cards int) string {
			b.Helper()
			return rows(b, "", `{"id": "%[1]d", "title": "Survey sheet %[1]d", "description": "Walk the coast.", "issue_type": "task", "labels": ["%[4]s"], `+
				`"created_at": "%[3]s", "dependencies": [{"depends_on_id": "%[2]s", "type": "%[4]s"}]}`, cards)
		},
	} {
		b.Run(name, func(b *testing.B) {
			seconds := func(cards int) float64 {
				s, path := newSite(b), source(b, cards)
				start := time.Now()
				same(b, "cards", s.load(path).Created, cards)
				return time.Since(start).Seconds()
			}
			for b.Loop() {
				small, large := seconds(10_000), seconds(100_000)
				b.ReportMetric(small, "s/10k")
				b.ReportMetric(large, "s/100k")
				b.ReportMetric(large/small, "times")
			}
		})
	}
}
