package github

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

	"agentboard/cmd/internal/plaintext"
)

// Remote is one repository on a host.
type Remote struct {
	// URL is its remote's address.
	URL     string
	Environ []string
}

// PullRequest is what `gh pr list --json` tells.
type PullRequest struct {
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
func (r Remote) gh(ctx context.Context, answer any, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...) //nolint:gosec // Each value follows its flag.
	// The person's own GH_REPO, if there is one, comes later and so holds.
	cmd.Dir, cmd.Env = "/", append([]string{"GH_REPO=" + r.URL, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1"}, r.Environ...)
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

// PullRequests lists those from one branch to another, whatever their state.
func (r Remote) PullRequests(ctx context.Context, head, base string) (all []PullRequest, err error) {
	err = r.gh(ctx, &all, "pr", "list", "--head", head, "--base", base, "--state", "all", "--json", pullRequestFields)
	return slices.DeleteFunc(all, func(p PullRequest) bool { return p.IsCrossRepository }), err
}

// Reopen opens a pull request that was closed.
func (r Remote) Reopen(ctx context.Context, p *PullRequest) error {
	return r.gh(ctx, nil, "pr", "reopen", fmt.Sprint(p.Number))
}

// Merge merges a pull request, if it is still at the head that was read.
func (r Remote) Merge(ctx context.Context, p *PullRequest) error {
	hosted, err := r.view(ctx)
	if err != nil {
		return err
	}
	return r.gh(ctx, nil, "pr", "merge", fmt.Sprint(p.Number), hosted.mergeMethod(), "--match-head-commit", p.HeadRefOid)
}

// Objections lists what its author must mend in a pull request, as it stands at its head.
func (r Remote) Objections(ctx context.Context, p *PullRequest) (text string) {
	// A fine-grained token may be unable to read checks. The host's own verdict on the merge still holds.
	var rollup struct{ StatusCheckRollup []hostCheck }
	_ = r.gh(ctx, &rollup, "pr", "view", fmt.Sprint(p.Number), "--json", "statusCheckRollup")
	if p.Mergeable == "CONFLICTING" {
		text += "\nIt conflicts with the base."
	} else if p.MergeStateStatus == "BEHIND" {
		text += "\nThe host wants it brought up to date with the base."
	}
	for _, check := range rollup.StatusCheckRollup {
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

func (r Remote) view(ctx context.Context) (hosted hostedRepo, err error) {
	name := r.URL
	for _, entry := range r.Environ {
		if own, ok := strings.CutPrefix(entry, "GH_REPO="); ok {
			name = own
		}
	}
	err = r.gh(ctx, &hosted, "repo", "view", name, "--json", "url,mergeCommitAllowed,squashMergeAllowed")
	return hosted, err
}

// Create opens a pull request. It goes through the API, since `gh pr create` wants to be run in a checkout.
func (r Remote) Create(ctx context.Context, head, base, title, body string) error {
	hosted, err := r.view(ctx)
	if err != nil {
		return err
	}
	address, err := url.Parse(hosted.URL)
	if err != nil {
		return err
	}
	return r.gh(ctx, nil, "api", "repos"+address.Path+"/pulls", "--hostname", address.Host, "-f", "head="+head, "-f", "base="+base,
		"-f", "title="+title, "-f", "body="+body)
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
