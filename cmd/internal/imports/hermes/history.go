package hermes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"agentboard/cmd/internal/imports/records"
)

var outcomes = map[string]string{
	"completed": "done", "review_requested": "done", "changes_requested": "done",
	"blocked": "blocked", "timed_out": "budget",
	"crashed": "failed", "spawn_failed": "failed", "gave_up": "failed",
	"reclaimed": "lost", "stale": "lost",
	"rate_limited": "released", "scheduled": "released",
}

// quietEvents leave a card in its status.
var quietEvents = []string{"heartbeat", "commented", "assigned", "edited", "reprioritized", "linked", "unlinked", "attached"}

func (c *card) history() {
	r := &c.record
	for _, event := range c.events {
		kind, payload, at := cmp.Or(event.word("kind"), "unknown"), event.object("payload"), c.time(event, "created_at")
		if payload == nil {
			payload = object{}
		}
		if event.has("run_id") && !payload.has("run_id") {
			payload["run_id"] = event["run_id"]
		}
		if r.UpdatedAt = latest(r.UpdatedAt, at); !slices.Contains(quietEvents, kind) {
			r.StatusAt = latest(r.StatusAt, at)
		}
		c.out.Add(records.Event{Board: r.Board, Card: r.ID, Kind: kind, Payload: payload, At: c.orCreation(at)})
	}
	spellings := map[string]string{}
	for _, comment := range c.comments {
		author := c.author(comment.text("author"))
		if spelling := comment.text("author"); spelling != author && spelling != "" {
			spellings[author] = spelling
		}
		at := c.orCreation(c.time(comment, "created_at"))
		c.out.Add(records.Comment{Card: r.ID, Author: author, Body: comment.text("body"), CreatedAt: at})
	}
	if len(spellings) > 0 {
		set(c.original, "comment_authors", spellings)
	}
	c.convertRuns()
}

// orCreation stands in for a missing time with one that is the same at every import.
func (c *card) orCreation(at time.Time) time.Time {
	return cmp.Or(at, c.record.CreatedAt, time.Unix(0, 0).UTC())
}

// newest returns the kind and the payload of the last event of some kinds.
func (c *card) newest(kinds ...string) (kind string, payload object) {
	for _, event := range slices.Backward(c.events) {
		if kind := event.word("kind"); slices.Contains(kinds, kind) {
			return kind, event.object("payload")
		}
	}
	return "", nil
}

func (c *card) convertRuns() {
	var originals []object
	summary := ""
	for i, run := range c.runs {
		converted := c.run(run)
		if run.word("outcome") == "completed" {
			summary = converted.Summary
		}
		if i == len(c.runs)-1 {
			converted.LogSize = c.log(converted.ID)
		}
		c.out.Add(converted)
		originals = append(originals, run.without("summary", "error", "metadata"))
	}
	if len(originals) > 0 {
		set(c.original, "runs", originals)
	}
	c.record.Result = cmp.Or(c.record.Result, summary)
}

func (c *card) run(run object) records.Run {
	c.serial++
	agent := cmp.Or(c.member(run.text("profile"), true), c.record.Assignee)
	if agent == "" {
		agent = c.author("")
	}
	r := records.Run{
		ID: c.serial, Card: c.record.ID, Agent: agent, ClaimedBy: agent, Runtime: runtime, RunID: run.text("id"),
		ClaimedAt: c.orCreation(c.time(run, "started_at")), FinishedAt: c.time(run, "ended_at"),
		Summary: run.text("summary"), Metadata: run.object("metadata"), Error: run.text("error"), Imported: true, LogEnded: true,
	}
	outcome := run.word("outcome")
	switch r.Outcome = outcomes[outcome]; {
	case outcome == "" && r.FinishedAt.IsZero():
		r.Outcome, r.Error = "lost", cmp.Or(r.Error, "It was still open when the card was imported.")
		r.FinishedAt = c.record.UpdatedAt
		c.repair("its open run was closed as lost, which counts as no failure")
	case r.Outcome == "":
		r.Outcome = "cancelled"
		c.repair(fmt.Sprintf("a run's outcome %.40q is unknown, and was read as cancelled", outcome))
	}
	r.FinishedAt = latest(r.FinishedAt, r.ClaimedAt)
	return r
}
