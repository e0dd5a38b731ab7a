package landing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
)

const ghTimeout = 2 * time.Minute

// pullRequest is what `gh pr list --json` tells.
type pullRequest struct {
	Number                                              int
	URL, State, HeadRefOid, Mergeable, MergeStateStatus string
	IsCrossRepository                                   bool
	MergeCommit                                         struct{ Oid string }
	Reviews                                             []review
}

type review struct {
	Author      struct{ Login string }
	State, Body string
	Commit      struct{ Oid string }
}

const pullRequestFields = "number,url,state,headRefOid,mergeable,mergeStateStatus,isCrossRepository,mergeCommit,reviews"

// hostCheck is a check run, or with Context a commit status.
type hostCheck struct{ Name, Context, Conclusion, State, DetailsURL, TargetURL string }

// gh runs outside any checkout, so that it reads no settings of a worker's and moves no branch of the person's.
func (t *turn) gh(ctx context.Context, answer any, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...) //nolint:gosec // Each value follows its flag.
	// The person's own GH_REPO, if there is one, comes later and so holds.
	cmd.Dir, cmd.Env = "/", append([]string{"GH_REPO=" + t.Repo.URL(), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1"}, t.Environ...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("gh %s %s: %s (%w)", args[0], args[1], plaintext.CutMiddle(strings.TrimSpace(stderr.String()), 1000), err)
	} else if answer == nil {
		return nil
	}
	return json.Unmarshal(out, answer)
}

// findPullRequest returns a card's one pull request, or nil. One that landed an earlier head is over and done with.
func (t *turn) findPullRequest(ctx context.Context, change client.ChangeRef) (*pullRequest, error) {
	var all []pullRequest
	err := t.gh(ctx, &all, "pr", "list", "--head", change.Branch, "--base", t.Repo.Base, "--state", "all", "--json", pullRequestFields)
	for _, found := range all {
		if !found.IsCrossRepository && (found.State != "MERGED" || found.HeadRefOid == change.Head || change.State == client.ChangeStatePullRequest) {
			return &found, nil
		}
	}
	return nil, err
}

func (t *turn) followPullRequests(ctx context.Context, changes []client.ChangeRef) error {
	for _, change := range changes {
		if err := t.follow(ctx, change); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			if err.Error() != client.Value(change.Note) {
				t.Say("%s waits: %s", change.Card.Id, display.Line(err.Error()))
			}
			if err := t.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld, Text: new(err.Error())}, change); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow takes one step with a change's pull request. An error says what it waits for.
func (t *turn) follow(ctx context.Context, change client.ChangeRef) error {
	found, err := t.findPullRequest(ctx, change)
	switch {
	case err != nil:
		return err
	case found != nil && found.State == "MERGED":
		return t.landed(ctx, found.MergeCommit.Oid, change)
	case change.State != client.ChangeStatePullRequest || found == nil:
		return t.open(ctx, change, found)
	case found.State == "CLOSED":
		return t.report(ctx, client.LandingReportInput{Step: client.LandingStepClosed}, change)
	case found.HeadRefOid != change.Head:
		return fmt.Errorf("its branch is at %.12s, which is not the commit that was approved here", found.HeadRefOid)
	}

	// A fine-grained token may be unable to read checks. The host's own verdict, below, still holds.
	var rollup struct{ StatusCheckRollup []hostCheck }
	_ = t.gh(ctx, &rollup, "pr", "view", fmt.Sprint(found.Number), "--json", "statusCheckRollup")
	if why := objections(found, rollup.StatusCheckRollup); why != "" {
		return t.sendBack(ctx, change, fmt.Sprintf("Its pull request, %s, cannot be merged.%s", found.URL, why), nil)
	} else if found.MergeStateStatus != "CLEAN" && found.MergeStateStatus != "HAS_HOOKS" {
		return fmt.Errorf("the host calls it %s", strings.ToLower(found.MergeStateStatus))
	}
	hosted, err := t.view(ctx)
	if err != nil {
		return err
	}
	if err := t.gh(ctx, nil, "pr", "merge", fmt.Sprint(found.Number), hosted.mergeMethod(), "--match-head-commit", change.Head); err != nil {
		return err
	}
	if found, err = t.findPullRequest(ctx, change); found != nil && found.State == "MERGED" {
		return t.landed(ctx, found.MergeCommit.Oid, change)
	}
	return err
}

// open makes the pull request, or takes up the one that an earlier round made. It is merged no sooner than the next turn,
// so that the host's checks have begun.
func (t *turn) open(ctx context.Context, change client.ChangeRef, found *pullRequest) (err error) {
	if found == nil {
		if err = t.create(ctx, change); err == nil {
			found, err = t.findPullRequest(ctx, change)
		}
	} else if found.State == "CLOSED" {
		err = t.gh(ctx, nil, "pr", "reopen", fmt.Sprint(found.Number))
	}
	if err != nil || found == nil {
		return err
	}
	t.Say("%s has its pull request: %s", change.Card.Id, found.URL)
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepOpened, Text: &found.URL}, change)
}

// objections lists what its author must mend in a pull request, as it stands at its head.
func objections(p *pullRequest, checks []hostCheck) (text string) {
	if p.Mergeable == "CONFLICTING" {
		text += "\nIt conflicts with the base."
	} else if p.MergeStateStatus == "BEHIND" {
		text += "\nThe host wants it brought up to date with the base."
	}
	for _, check := range checks {
		if slices.Contains([]string{"FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE"}, cmp.Or(check.Conclusion, check.State)) {
			text += fmt.Sprintf("\nThe check %s failed: %s", cmp.Or(check.Name, check.Context), cmp.Or(check.DetailsURL, check.TargetURL))
		}
	}
	heard := map[string]bool{}
	for _, r := range slices.Backward(p.Reviews) {
		if r.State == "COMMENTED" || heard[r.Author.Login] {
			continue
		}
		if heard[r.Author.Login] = true; r.State == "CHANGES_REQUESTED" && r.Commit.Oid == p.HeadRefOid {
			text += fmt.Sprintf("\n%s asks for changes: %s", r.Author.Login, r.Body)
		}
	}
	return text
}

// hostedRepo is what `gh repo view --json` tells.
type hostedRepo struct {
	URL                                    string
	MergeCommitAllowed, SquashMergeAllowed bool
}

func (t *turn) view(ctx context.Context) (hosted hostedRepo, err error) {
	name := t.Repo.URL()
	for _, entry := range t.Environ {
		if own, ok := strings.CutPrefix(entry, "GH_REPO="); ok {
			name = own
		}
	}
	err = t.gh(ctx, &hosted, "repo", "view", name, "--json", "url,mergeCommitAllowed,squashMergeAllowed")
	return hosted, err
}

// create goes through the API, since `gh pr create` wants to be run in a checkout.
func (t *turn) create(ctx context.Context, change client.ChangeRef) error {
	hosted, err := t.view(ctx)
	if err != nil {
		return err
	}
	address, err := url.Parse(hosted.URL)
	if err != nil {
		return err
	}
	return t.gh(ctx, nil, "api", "repos"+address.Path+"/pulls", "--hostname", address.Host, "-f", "head="+change.Branch, "-f", "base="+t.Repo.Base,
		"-f", "title="+display.Line(change.Card.Title), "-f", "body=Board-Card: "+change.Card.Id)
}

// mergeMethod is a merge commit, unless the host allows none.
func (h hostedRepo) mergeMethod() string {
	switch {
	case h.MergeCommitAllowed:
		return "--merge"
	case h.SquashMergeAllowed:
		return "--squash"
	}
	return "--rebase"
}
