package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const actions = "github-actions"

// CheckRun is one run of a check. It has no Conclusion while it runs.
type CheckRun struct {
	DatabaseID                            int
	Name, Conclusion, DetailsURL, Summary string
	// App made it. One of GitHub Actions is a job with a Log, which Actor's Event started, here or in a Fork.
	App, Log, Actor, Event string
	Fork                   bool
	// Hidden makes it null in a list, as it is for a token that may read only commit statuses.
	Hidden bool
}

// StatusContext is a commit status.
type StatusContext struct {
	Context, State, TargetURL, Description string
	Creator                                any
}

// StatusCheckRollup is the checks of one commit. It keeps the runs that a later one has replaced.
type StatusCheckRollup struct {
	ID string

	runs     []*CheckRun
	statuses []*StatusContext
}

func (h *Host) rollupOf(commit string) *StatusCheckRollup {
	if h.rollups[commit] == nil {
		h.rollups[commit] = &StatusCheckRollup{}
		h.rollups[commit].ID = h.register(h.rollups[commit])
	}
	return h.rollups[commit]
}

// Check adds a job of GitHub Actions to a commit.
func (c *Commit) Check(name, conclusion, log string) *CheckRun {
	h := c.h
	run := &CheckRun{DatabaseID: len(h.jobs) + 1, Name: name, Conclusion: conclusion, App: actions, Log: log, Actor: Viewer, Event: "pull_request"}
	run.DetailsURL = fmt.Sprintf("https://%s/actions/runs/%d/job/%[2]d", h.Address(), run.DatabaseID)
	rollup := h.rollupOf(c.Oid)
	h.jobs, rollup.runs = append(h.jobs, run), append(rollup.runs, run)
	return run
}

// Check adds a job of GitHub Actions to its present head.
func (p *PullRequest) Check(name, conclusion, log string) *CheckRun {
	return p.h.commit(p.HeadRefOid).Check(name, conclusion, log)
}

// SetStatus gives its present head a commit status, in place of any of that name.
func (p *PullRequest) SetStatus(login, name, state, description string) {
	rollup := p.h.rollupOf(p.HeadRefOid)
	rollup.statuses = slices.DeleteFunc(rollup.statuses, func(s *StatusContext) bool { return s.Context == name })
	rollup.statuses = append(rollup.statuses, &StatusContext{name, state, "https://ci.test/" + name, description, actor(login)})
}

// StatusCheckRollup is nil if it has no checks.
func (c *Commit) StatusCheckRollup() (*StatusCheckRollup, error) {
	if c.h.HidesChecks {
		return nil, typedError{"FORBIDDEN", "Resource not accessible by personal access token"}
	}
	return c.h.rollups[c.Oid], nil
}

// StatusCheckRollup is that of its head.
func (p *PullRequest) StatusCheckRollup() (*StatusCheckRollup, error) {
	return p.h.commit(p.HeadRefOid).StatusCheckRollup()
}

// Contexts lists the checks of both kinds, and counts them by state.
func (r *StatusCheckRollup) Contexts() any {
	var all []any
	runs, statuses := map[string]int{}, map[string]int{}
	for _, run := range r.runs {
		if all = append(all, run); run.Hidden {
			all[len(all)-1] = nil
		}
		runs[cmp.Or(run.Conclusion, "IN_PROGRESS")]++
	}
	for _, status := range r.statuses {
		all = append(all, status)
		statuses[status.State]++
	}
	listed := func(counts map[string]int) (list []object) {
		for state, count := range counts {
			list = append(list, object{"state": state, "count": count})
		}
		return list
	}
	return counted{all, object{"checkRunCountsByState": listed(runs), "statusContextCountsByState": listed(statuses)}}
}

// passing says by name whether the latest run of each check on its head has passed.
func (p *PullRequest) passing() map[string]bool {
	passing := map[string]bool{}
	if rollup := p.h.rollups[p.HeadRefOid]; rollup != nil {
		for _, run := range rollup.runs {
			passing[run.Name] = slices.Contains([]string{"SUCCESS", "NEUTRAL", "SKIPPED"}, run.Conclusion)
		}
		for _, status := range rollup.statuses {
			passing[status.Context] = status.State == "SUCCESS"
		}
	}
	return passing
}

// CheckSuite gives each job a workflow run of its own, with the job's id.
func (r *CheckRun) CheckSuite() map[string]any {
	suite := object{"app": object{"slug": r.App}}
	if r.App == actions {
		suite["workflowRun"] = object{"databaseId": r.DatabaseID, "event": r.Event, "workflow": object{"name": "CI"}}
	}
	return suite
}

func (h *Host) withJob(serve func(http.ResponseWriter, *http.Request, *CheckRun)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if id, err := strconv.Atoi(r.PathValue("id")); err != nil || id < 1 || id > len(h.jobs) || h.jobs[id-1].App != actions {
			refuse(w, http.StatusNotFound, "Not Found")
		} else {
			serve(w, r, h.jobs[id-1])
		}
	}
}

func serveRun(w http.ResponseWriter, _ *http.Request, job *CheckRun) {
	who, head := object{"login": job.Actor, "type": "User"}, 1
	if strings.HasSuffix(job.Actor, "[bot]") {
		who["type"] = "Bot"
	}
	if job.Fork {
		head = 2
	}
	answer(w, http.StatusOK, object{"actor": who, "repository": object{"id": 1}, "head_repository": object{"id": head}})
}

// redirectToLog sends gh to another host, as GitHub does.
func (h *Host) redirectToLog(w http.ResponseWriter, r *http.Request, job *CheckRun) {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	http.Redirect(w, r, fmt.Sprintf("%s://%s/logs/%d", scheme, h.logHost(), job.DatabaseID), http.StatusFound)
}

func (h *Host) logHost() string { return "logs." + h.Name }

func serveLog(w http.ResponseWriter, _ *http.Request, job *CheckRun) {
	w.Header().Set("Content-Type", "text/plain")
	log := []byte("\ufeff")
	for line := range strings.Lines(job.Log) {
		log = fmt.Append(log, "2026-01-02T03:04:05.0000000Z ", line)
	}
	_, _ = w.Write(log) // gh may have been killed.
}
