package hermes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/imports/records"
)

// card is the conversion of one card.
type card struct {
	*converter
	*document
	board *Board

	record   records.Card
	original object
	noted    []string
}

const (
	// urgent and its negative are the Hermes priorities from which a card is first or last of our five.
	urgent      = 10
	maxFailures = 1000
)

func (c *card) convert() {
	r, task := &c.record, c.task
	r.ID, r.Board, r.Title, r.Body = c.cardID(c.board, c.id()), c.board.Slug, task.text("title"), task.text("body")
	r.Import.SourceID, r.Import.Partial = c.id(), c.partial
	c.original = task.without("id", "title", "body", "result")
	maps.Copy(c.original, c.rest)
	if c.cleaned {
		c.repair("a NUL or bytes that are not UTF-8 were replaced by \ufffd")
	}
	if strings.TrimSpace(r.Title) == "" {
		r.Title = "(no title)"
		c.repair("it had no title")
	}
	r.Assignee, r.CreatedBy = c.member(task.text("assignee"), true), c.author(task.text("created_by"))
	r.CreatedAt, r.StartedAt, r.CompletedAt = c.time(task, "created_at"), c.time(task, "started_at"), c.time(task, "completed_at")
	r.UpdatedAt, r.Result = latest(r.CreatedAt, r.StartedAt, r.CompletedAt), task.text("result")
	r.StatusAt = r.UpdatedAt
	c.limits()
	c.priority()
	c.history()
	c.status()
	c.review()
	c.links()
	c.attach()
	c.workplace()
	c.out.Label(*r, task.text("tenant"))
	c.out.Add(*r)
	fields, err := json.Marshal(c.original)
	c.out.Fail(err)
	c.out.Add(records.Original{Card: r.ID, Source: runtime, SourceID: c.id(), Fields: fields, StatusAt: r.StatusAt})
}

var (
	// A skill is not a capability, which only one who has it may be given. A branch and a folder are another machine's.
	unplacedFields = []string{"branch_name", "workspace_path", "workspace_kind", "skills"}
	isModel        = pattern(`^[A-Za-z0-9][][A-Za-z0-9._:/@-]{0,199}$`)
)

func (c *card) workplace() {
	if model := strings.TrimSpace(c.task.text("model_override")); isModel().MatchString(model) {
		c.record.Model = model
	} else if model != "" {
		c.repair(fmt.Sprintf("the model %.40q is not a model's name here, and was left out", model))
	}
	for _, field := range unplacedFields {
		if value := c.task.word(field); value != "" && value != "[]" && value != "scratch" {
			c.unplaced[field]++
		}
	}
}

// repair tells the person, once for the card.
func (c *card) repair(text string) {
	if !slices.Contains(c.noted, text) {
		c.noted = append(c.noted, text)
		c.out.Add(records.Note{Card: c.record.ID, Kind: "repaired", Text: text})
	}
}

// time returns the zero time for a field that is empty or cannot be read.
func (c *card) time(o object, key string) time.Time {
	at, zoned, ok := o.instant(key)
	switch {
	case o.word(key) == "":
		return time.Time{}
	case !ok:
		c.repair(fmt.Sprintf("%s %.40q is not a time, and was left out", key, o.text(key)))
		return time.Time{}
	case !zoned:
		c.repair("a time with no zone was read as UTC")
	}
	return at
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func (c *card) limits() {
	r := &c.record
	terms := contractIn(r.Body)
	if seconds := c.task.count("max_runtime_seconds", maxBudget); seconds > 0 {
		terms.Budget["minutes"] = int64(math.Ceil(float64(seconds) / 60))
	}
	r.Contract = terms
	r.Failures, r.FailureLimit = c.task.count("consecutive_failures", maxFailures), c.task.count("max_retries", maxFailures)
	if retries, ok := c.task.number("max_retries"); ok && retries < 1 {
		r.FailureLimit = 1
	}
}

var priorityWords = map[string]float64{"critical": urgent, "urgent": urgent, "high": 1, "medium": 0, "normal": 0, "low": -1}

func (c *card) priority() {
	rank, ok := c.task.number("priority")
	if word := c.task.word("priority"); !ok && word != "" {
		rank = priorityWords[word]
		c.repair(fmt.Sprintf("the priority %.40q was read as %v", word, rank))
	}
	r := &c.record
	r.Import.Rank = rank
	switch {
	case rank >= urgent:
		r.Priority = 1
	case rank > 0:
		r.Priority = 2
	case rank == 0:
		r.Priority = 3
	case rank > -urgent:
		r.Priority = 4
	default:
		r.Priority = 5
	}
}

func (c *card) status() {
	r := &c.record
	switch r.Status = c.task.word("status"); r.Status {
	case "triage", "todo", "scheduled", "ready", "review":
	case "archived":
		return
	case "done":
		if r.CompletedAt.IsZero() {
			r.CompletedAt = c.orCreation(r.StatusAt)
			c.repair("it was done with no time of completion, and has that of its last event")
		}
		return
	case "blocked":
		c.block()
	case "running":
		r.Status = "ready"
		c.repair("it was running in Hermes, and here waits to be claimed again")
	default:
		c.repair(fmt.Sprintf("the status %.40q is unknown, so it is in triage", r.Status))
		r.Status = "triage"
	}
	r.CompletedAt = time.Time{} // Here that would meet the dependencies on it.
}

var blockKinds = map[string]string{
	"dependency": "dependency", "needs_input": "missing-input", "capability": "tool-error", "transient": "tool-error",
}

func (c *card) block() {
	kind, payload := c.newest("blocked", "dependency_wait", "block_loop_detected", "gave_up")
	r := &c.record
	r.BlockReason = cmp.Or(payload.text("reason"), payload.text("error"), c.task.text("last_failure_error"))
	if kind == "gave_up" {
		r.BlockReason = cmp.Or(payload.text("error"), r.BlockReason)
	}
	r.BlockKind = cmp.Or(blockKinds[cmp.Or(c.task.word("block_kind"), payload.word("kind"))], "other")
}

// review makes a card for the reviewer, since Hermes reviews on the card itself, and hands that to the reviewer.
func (c *card) review() {
	r := &c.record
	if r.Status != "review" {
		return
	}
	_, request := c.newest("review_requested")
	reviewer := c.member(cmp.Or(c.task.text("reviewer"), request.text("reviewer")), true)
	if reviewer == "" {
		return
	}
	if r.Assignee == reviewer {
		r.Assignee = c.member(request.text("implementer"), true)
	}
	if r.Assignee == reviewer {
		c.repair("it has no review card, since its reviewer did the work")
		return
	}
	review := records.Card{
		Board: r.Board, Title: "Review: " + r.Title, Contract: contract{}, Kind: "review", Status: "ready", Priority: r.Priority, Assignee: reviewer,
		CreatedBy: r.CreatedBy, CreatedAt: r.CreatedAt, StatusAt: r.StatusAt, UpdatedAt: r.UpdatedAt,
	}
	review.Import.SourceID, review.Import.Rank = c.id()+"/review", r.Import.Rank
	review.ID = "t_" + records.ShortHash(r.ID+"/review")
	c.out.Add(review)
	c.dependency(review.ID, c.id())
}

func (c *card) links() {
	for _, parent := range c.parents {
		c.dependency(c.record.ID, strings.TrimSpace(textOf(parent)))
	}
}

func (c *card) dependency(waiter, parent string) {
	var far any = map[string]string{"source_id": parent}
	if _, known := c.board.places[parent]; known {
		far = c.cardID(c.board, parent)
	}
	c.out.Add(records.Dependency{Card: waiter, DependsOn: far})
}
