package githubtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// AutoMergeRequest is someone's wish that the host merge a pull request once it can.
type AutoMergeRequest struct{ MergeMethod string }

// AddedToMergeQueueEvent is in a pull request's timeline.
type AddedToMergeQueueEvent struct{ CreatedAt time.Time }

// RemovedFromMergeQueueEvent names the commit that the queue was testing.
type RemovedFromMergeQueueEvent struct {
	ID, Reason   string
	CreatedAt    time.Time
	BeforeCommit *Commit
}

// IsMergeQueueEnabled says whether its base has a queue.
func (p *PullRequest) IsMergeQueueEnabled() bool { return p.rules().Queue }

// Mergeable is about conflicts alone.
func (p *PullRequest) Mergeable() string {
	switch {
	case p.State != open:
		return "UNKNOWN"
	case p.trial().conflicts:
		return "CONFLICTING"
	}
	return "MERGEABLE"
}

// MergeStateStatus does not look at drafts, or at the methods that are allowed.
func (p *PullRequest) MergeStateStatus() string {
	rules, passing, decision := p.rules(), p.passing(), p.ReviewDecision()
	switch {
	case p.State != open:
		return "UNKNOWN"
	case p.trial().conflicts:
		return "DIRTY"
	case decision != "" && decision != "APPROVED",
		slices.ContainsFunc(rules.Checks, func(name string) bool { return !passing[name] }),
		rules.ResolvedThreads && slices.ContainsFunc(p.ReviewThreads, func(t *PullRequestReviewThread) bool { return !t.IsResolved }):
		return "BLOCKED"
	case rules.UpToDate && p.trial().behind:
		return "BEHIND"
	case slices.Contains(slices.Collect(maps.Values(passing)), false):
		return "UNSTABLE"
	}
	return "CLEAN"
}

func (p *PullRequest) checkReady() error {
	p.MergeTries++
	if status := p.MergeStateStatus(); p.IsDraft || status != "CLEAN" && status != "UNSTABLE" {
		return errors.New("the pull request is not mergeable")
	}
	return nil
}

// MergePullRequest merges one if the rules allow that.
func (m Mutation) MergePullRequest(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		switch err, rules, method := p.checkReady(), p.rules(), input.String("mergeMethod"); {
		case err != nil:
			return err
		case rules.Queue:
			return errors.New("changes must be made through the merge queue")
		case slices.Contains(rules.Disabled, method), rules.Methods != nil && !slices.Contains(rules.Methods, method), rules.LinearHistory && method == "MERGE":
			return fmt.Errorf("the method %s is not allowed on this branch", method)
		case rules.Hook != "":
			return errors.New(rules.Hook)
		default:
			return p.merge(method, input.String("commitBody"))
		}
	})
}

// Merge merges it as an administrator or the queue would. A rebase makes one commit, as a squash does.
func (p *PullRequest) Merge(method string) {
	if err := p.merge(method, ""); err != nil {
		p.h.t.Errorf("merge #%d: %v", p.Number, err)
	}
}

func (p *PullRequest) merge(method, body string) error {
	subject, merged := fmt.Sprintf("%s (#%d)", p.Title, p.Number), []string(nil)
	if method == "MERGE" {
		subject, merged = fmt.Sprintf("Merge pull request #%d from acme/%s", p.Number, p.HeadRefName), []string{p.HeadRefOid}
	}
	commit, err := p.h.commitOn(p.BaseRefName, p.trial().tree, subject+"\n\n"+body, merged...)
	if err == nil { // This ref outlasts the branch.
		err = p.h.git().Do(p.h.t.Context(), "update-ref", fmt.Sprintf("refs/pull/%d/head", p.Number), p.HeadRefOid)
	}
	if err != nil {
		return err
	}
	p.State, p.MergedBy, p.MergeCommit, p.IsInMergeQueue, p.UpdatedAt = "MERGED", method, p.h.commit(commit), false, p.h.now()
	for _, then := range p.h.onMerge {
		then(p)
	}
	return nil
}

// EnqueuePullRequest puts one in the queue. It stays there until a test calls Merge or Dequeue.
func (m Mutation) EnqueuePullRequest(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		if err := p.checkReady(); err != nil {
			return err
		} else if !p.rules().Queue || p.IsInMergeQueue {
			return errors.New("the branch has no merge queue, or the pull request is in it already")
		}
		p.IsInMergeQueue, p.TimelineItems = true, append(p.TimelineItems, AddedToMergeQueueEvent{m.h.now()})
		return nil
	})
}

// Dequeue takes it out of the queue, and returns the commit that the queue was testing.
func (p *PullRequest) Dequeue(reason string) *Commit {
	event := &RemovedFromMergeQueueEvent{Reason: reason, CreatedAt: p.h.now(), BeforeCommit: p.h.commit(fmt.Sprintf("%040d", len(p.h.nodes)))}
	event.ID, p.UpdatedAt = p.h.register(event), event.CreatedAt
	p.IsInMergeQueue, p.TimelineItems = false, append(p.TimelineItems, event)
	return event.BeforeCommit
}

// DequeuePullRequest refuses one that is not in the queue.
func (m Mutation) DequeuePullRequest(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		if !p.IsInMergeQueue {
			return errors.New("the pull request is not in the merge queue")
		}
		p.Dequeue("manual")
		return nil
	})
}

// DisablePullRequestAutoMerge withdraws its AutoMergeRequest.
func (m Mutation) DisablePullRequestAutoMerge(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		p.AutoMergeRequest = nil
		return nil
	})
}
