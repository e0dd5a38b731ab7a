package cli

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

var csvColumns = []string{
	"id", "board", "title", "status", "priority", "assignee", "created_by", "project", "feature", "kind", "block_kind",
	"block_reason", "result", "scheduled_for", "created_at", "started_at", "completed_at", "updated_at", "body",
}

// printCSV writes cards for a spreadsheet. Without the byte order mark, Excel would not read them as UTF-8.
func printCSV(a *App, cards []client.Card) error {
	if _, err := io.WriteString(a.Out, "\ufeff"); err != nil {
		return err
	}
	rows := [][]string{csvColumns}
	for _, card := range cards {
		row := []string{
			card.Id, card.Board.Slug, card.Title, scalar.Spell(card.Status), strconv.Itoa(card.Priority),
			display.Assignee(card.Assignee, card.AnyAgent), card.CreatedBy.Name, client.Value(card.Project).Slug, client.Value(card.Feature).Slug,
			scalar.Spell(card.Kind), scalar.Spell(client.Value(card.BlockKind)), client.Value(card.BlockReason), client.Value(card.Result),
			csvTime(card.ScheduledFor), csvTime(&card.CreatedAt), csvTime(card.StartedAt), csvTime(card.CompletedAt),
			csvTime(&card.UpdatedAt), client.Value(card.Body),
		}
		for i := range row {
			row[i] = csvCell(row[i])
		}
		rows = append(rows, row)
	}
	out := csv.NewWriter(a.Out)
	out.UseCRLF = true
	return out.WriteAll(rows)
}

// csvCell keeps text from being run as a formula.
func csvCell(text string) string {
	text = display.Text(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r\n") == 0 {
		return "'" + text
	}
	return text
}

// csvTime is in UTC, in a form that spreadsheets take for a time.
func csvTime(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(time.DateTime)
}
