package cli

import (
	"bytes"
	"context"
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"agentboard/cmd/internal/client"
)

const (
	demoPastFeature = "catalogue"
	demoPastDays    = 24
)

// demoPast is an export of some weeks of made-up, finished cards. Only an import can give cards dates in the past.
func demoPast(board string, now time.Time) string {
	type row = map[string]any
	var file bytes.Buffer
	records := 0
	add := func(kind string, data row) {
		records++
		_ = json.NewEncoder(&file).Encode(row{"type": kind, "data": data}) // It is plain data.
	}
	file.WriteString(`{"format": "board-export", "version": 2}` + "\n")
	add("board", row{"slug": board, "name": board})
	chance := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // The figures are made up.
	jobs := []struct{ agent, model, title string }{
		{"demo-planner", "demo-large", "Specify"}, {"demo-builder", "demo-large", "Build"}, {"demo-builder", "demo-small", "Mend"},
		{"demo-reviewer", "demo-small", "Check"}, {"demo-writer", "demo-small", "Describe"},
	}
	parts := []string{"the product page", "price lists", "stock counts", "pictures", "categories", "the size guide", "gift cards"}
	for day := demoPastDays; day > 0; day-- {
		for range 1 + chance.IntN(3+(demoPastDays-day)/5) {
			job, tokens := jobs[chance.IntN(len(jobs))], 20_000+chance.IntN(200_000)
			card := fmt.Sprintf("t_%.6x", sha256.Sum256(fmt.Append(nil, board, records)))
			began := now.AddDate(0, 0, -day).Add(-time.Duration(chance.IntN(300)) * time.Minute)
			ended := began.Add(time.Duration(tokens/100) * time.Second)
			add("card", row{
				"id": card, "board_slug": board, "title": job.title + " " + parts[chance.IntN(len(parts))], "status": "archived",
				"assignee": job.agent, "created_by": "demo-planner", "project_slug": demoProject, "feature_slug": demoPastFeature,
				"created_at": began, "started_at": began, "completed_at": ended, "updated_at": ended,
			})
			add("run", row{
				"id": records, "card_id": card, "agent": job.agent, "runtime": demoRuntime, "claimed_by": job.agent, "model": job.model,
				"claimed_at": began, "finished_at": ended, "outcome": "done", "tokens": tokens, "cost_usd": float64(tokens) * dollarsPerToken,
			})
		}
	}
	add("end", row{"records": records})
	return file.String()
}

func importDemoPast(ctx context.Context, c *client.Client, board string) error {
	transfer := cryptorand.Text()
	if _, err := client.ImportAppend(ctx, c, client.ImportAppendInput{Transfer: transfer, Text: demoPast(board, time.Now())}); err != nil {
		return err
	}
	if _, err := client.ImportCommit(ctx, c, client.ImportCommitInput{Transfer: transfer, Board: &board, Parts: 1}); err != nil {
		return err
	}
	_, err := client.BoardResume(ctx, c, client.BoardPauseInput{Board: board}) // An import pauses it.
	return err
}
