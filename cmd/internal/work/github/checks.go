package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Outcome is how a check stands.
type Outcome int

// A check that has Stopped was cancelled or waits for a person, and says nothing of the change.
// One that is Hidden is all that the token may not read.
const (
	Running Outcome = iota
	Passed
	Failed
	Stopped
	Hidden
)

func outcomeOf(state string) Outcome {
	switch state {
	case "SUCCESS", "NEUTRAL", "SKIPPED", "COMPLETED":
		return Passed
	case "FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE":
		return Failed
	case "CANCELLED", "ACTION_REQUIRED", "STALE":
		return Stopped
	}
	return Running
}

const tallyFields = "contexts(first: 1) { checkRunCountsByState { state count } statusContextCountsByState { state count } }"

// tally sums up a commit's checks. It does not change with each one that passes, since that needs no new look.
type tally struct {
	running   bool
	notPassed int
	// passed is counted only once all have ended.
	passed int
}

func (t *tally) UnmarshalJSON(data []byte) error {
	var rollup struct {
		Contexts map[string][]struct {
			State string
			Count int
		}
	}
	err := json.Unmarshal(data, &rollup)
	counts := map[Outcome]int{}
	for _, states := range rollup.Contexts {
		for _, s := range states {
			counts[outcomeOf(s.State)] += s.Count
		}
	}
	if *t = (tally{running: counts[Running] > 0, notPassed: counts[Failed] + counts[Stopped]}); !t.running {
		t.passed = counts[Passed]
	}
	return err
}

// Check is a check run or a commit status. Its words may be anyone's, so ask HearsCheck before you pass them on.
type Check struct {
	Outcome Outcome
	// By is the app or the person that made it.
	By *Actor

	run checkRun
}

// Is reports whether it has a name.
func (c Check) Is(name string) bool { return c.run.Name == name }

// Key is the same for every run of it, and holds none of its words.
func (c Check) Key() string {
	suite := c.run.CheckSuite
	return hashOf(fmt.Sprintf("%q %q %q %q", c.run.Name, suite.App.Slug, suite.WorkflowRun.Workflow.Name, suite.WorkflowRun.Event))
}

// checkRun has the fields of both kinds, under one set of names.
type checkRun struct {
	DatabaseID                    int64
	Name, Conclusion, State, Link string
	Summary                       string
	Creator                       *Actor
	CheckSuite                    struct {
		App         struct{ Slug string }
		WorkflowRun struct {
			DatabaseID int64
			Event      string
			Workflow   struct{ Name string }
		}
	}
}

type rollup struct {
	ID       string
	Contexts Connection[checkRun]
}

var (
	checkList = List{On: "StatusCheckRollup", Field: "contexts", Selection: `
		... on CheckRun { databaseId name conclusion link: detailsUrl summary checkSuite { app { slug } workflowRun { databaseId event workflow { name } } } }
		... on StatusContext { name: context state link: targetUrl summary: description creator ` + ActorFields + ` }`}
	rollupFields = "statusCheckRollup { id " + checkList.First() + " }"
)

// latestChecks keeps the last run of each check. It goes by id, since a run that waits to start has no time yet.
func (r Repo) latestChecks(ctx context.Context, all rollup) (checks []Check, err error) {
	if err := all.Contexts.ReadRest(ctx, r, all.ID, checkList); err != nil {
		return nil, err
	}
	slices.SortStableFunc(all.Contexts.Nodes, func(a, b checkRun) int { return cmp.Compare(b.DatabaseID, a.DatabaseID) })
	seen := map[string]bool{}
	for _, run := range all.Contexts.Nodes {
		if app := run.CheckSuite.App.Slug; app != "" {
			run.Creator = &Actor{Type: "Bot", Login: app}
		}
		check := Check{outcomeOf(cmp.Or(run.Conclusion, run.State)), run.Creator, run}
		if run.Name == "" {
			check.Outcome = Hidden
		}
		if !seen[check.Key()] {
			seen[check.Key()], checks = true, append(checks, check)
		}
	}
	return checks, nil
}

// ChecksOf reads the checks of any commit.
func (r Repo) ChecksOf(ctx context.Context, commit string) ([]Check, error) {
	answer, err := readRepository[struct {
		Object struct{ StatusCheckRollup rollup }
	}](ctx, r, "$commit: GitObjectID",
		"object(oid: $commit) { ... on Commit { "+rollupFields+" } }", Object{"commit": commit})
	if err != nil {
		return nil, err
	}
	return r.latestChecks(ctx, answer.Object.StatusCheckRollup)
}

// HearsCheck reports whether a check's name and output may reach an agent. A job of Actions may, unless a stranger had a
// hand in it: their fork's jobs attach to any commit that it shares, and their comments can start a workflow.
func (r Repo) HearsCheck(ctx context.Context, c Check) (bool, error) {
	workflow := c.run.CheckSuite.WorkflowRun
	if workflow.DatabaseID == 0 {
		return r.Hears(ctx, c.By)
	}
	type repository struct{ ID int64 }
	var run struct {
		Actor struct{ Type, Login string }
		Own   repository `json:"repository"`
		Head  repository `json:"head_repository"`
	}
	if err := r.Get(ctx, fmt.Sprint("actions/runs/", workflow.DatabaseID), &run); IsRefusal(err) {
		return false, nil
	} else if err != nil || run.Head != run.Own {
		return false, err
	} else if workflow.Event == "push" || workflow.Event == "merge_group" {
		return true, nil
	}
	return r.Hears(ctx, &Actor{run.Actor.Type, run.Actor.Login})
}

// Name gives the name and address of a check that is heard.
func (c Check) Name() (name, link string) { return c.run.Name, c.run.Link }

// Output is that of a check that is heard. For a job, it is the log up to the last error.
func (r Repo) Output(ctx context.Context, c Check) (string, error) {
	if c.run.CheckSuite.WorkflowRun.DatabaseID == 0 {
		return c.run.Summary, nil
	}
	// Newer versions of gh print a log that has colours only with this flag, which older ones do not know.
	get := request{path: r.restPath(fmt.Sprintf("actions/jobs/%d/logs", c.run.DatabaseID)), flags: []string{"--allow-escape-sequences"}}
	log, err := r.send(ctx, get)
	if err != nil && strings.Contains(err.Error(), "unknown flag") {
		get.flags = nil
		log, err = r.send(ctx, get)
	}
	if _, limited := errors.AsType[*LimitError](err); limited || ctx.Err() != nil {
		return "", err
	} else if err != nil { // Logs expire, and come from a host of their own.
		return "Its log could not be read.", nil //nolint:nilerr // The agent is told of the failure all the same.
	}
	return endOfLog(log), nil
}

var timesAndColours = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;:?]*[A-Za-z]`)

// endOfLog drops the cleaning up that follows a job's last error, and what is not text.
func endOfLog(log []byte) string {
	const mostBytes = 64 << 10
	if at := bytes.LastIndex(log, []byte("##[error]")); at >= 0 {
		line, _, _ := bytes.Cut(log[at:], []byte("\n"))
		log = log[:at+len(line)]
	}
	text := strings.ToValidUTF8(string(log[max(0, len(log)-mostBytes):]), "")
	return strings.ReplaceAll(timesAndColours.ReplaceAllString(text, ""), "\r\n", "\n")
}
