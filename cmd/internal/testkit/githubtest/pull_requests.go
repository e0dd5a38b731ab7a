package githubtest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

const open = "OPEN"

// PullRequest follows its branches in Host.Git. As on GitHub, it is closed when either is deleted with git.
type PullRequest struct {
	Conversation
	ID, URL, State, Title, Body          string
	Number                               int
	Author                               any
	HeadRefName, HeadRefOid, BaseRefName string
	IsCrossRepository, IsDraft           bool
	Reviews                              []*PullRequestReview
	ReviewThreads                        []*PullRequestReviewThread

	IsInMergeQueue   bool
	AutoMergeRequest *AutoMergeRequest
	TimelineItems    []any
	MergeCommit      *Commit
	// MergedBy is the method of its merge, and MergeTries counts the requests to merge it or to queue it.
	MergedBy   string
	MergeTries int
}

// PullRequestCommit is a push, in a timeline.
type PullRequestCommit struct{ Commit *Commit }

// OpenPullRequest opens one as someone, and refuses nothing.
func (h *Host) OpenPullRequest(login, head, base, title, body string) *PullRequest {
	p := &PullRequest{
		Conversation: Conversation{h: h, UpdatedAt: h.now()}, State: open, Title: title, Body: body, Number: h.nextNumber(),
		Author: actor(login), HeadRefName: head, HeadRefOid: h.branches[head], BaseRefName: base,
	}
	p.ID, p.URL = h.register(p), fmt.Sprintf("https://%s/pull/%d", h.Address(), p.Number)
	h.PullRequests = append(h.PullRequests, p)
	return p
}

// PullRequestFrom is the newest that Viewer has opened from a branch, or nil.
func (h *Host) PullRequestFrom(branch string) *PullRequest {
	for _, p := range slices.Backward(h.PullRequests) {
		if p.HeadRefName == branch && p.ViewerDidAuthor() {
			return p
		}
	}
	return nil
}

// ViewerDidAuthor says whether the signed-in person opened it.
func (p *PullRequest) ViewerDidAuthor() bool { return p.Author == actor(Viewer) }

// Close closes it unmerged.
func (p *PullRequest) Close() { p.State, p.IsInMergeQueue, p.UpdatedAt = "CLOSED", false, p.h.now() }

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:acme/shop)?#(\d+)`)

// Closes lists the issues that its merge closes. Keywords count only in one that is for the default branch.
func (p *PullRequest) Closes() (issues []int) {
	for _, found := range closingKeyword.FindAllStringSubmatch(p.Body, -1) {
		if number, _ := strconv.Atoi(found[1]); p.BaseRefName == defaultBranch && !slices.Contains(issues, number) { // It is all digits.
			issues = append(issues, number)
		}
	}
	return issues
}

// Owner is acme.
func (*Repository) Owner() User { return User{"acme"} }

// PullRequest finds one by its number.
func (r *Repository) PullRequest(args Args) (*PullRequest, error) {
	for _, p := range r.h.PullRequests {
		if p.Number == args.Int("number") {
			return p, nil
		}
	}
	return nil, typedError{"NOT_FOUND", fmt.Sprintf("Could not resolve to a PullRequest with the number of %d.", args.Int("number"))}
}

// PullRequests lists those that the arguments allow. A fork's branch matches by its name alone.
func (r *Repository) PullRequests(args Args) []*PullRequest {
	differs := func(name, value string) bool { return args.String(name) != "" && args.String(name) != value }
	return slices.DeleteFunc(slices.Clone(r.h.PullRequests), func(p *PullRequest) bool {
		return differs("headRefName", p.HeadRefName) || differs("baseRefName", p.BaseRefName) || !args.Allows("states", p.State)
	})
}

// PullRequestTemplates has Host.Template, if that is set.
func (r *Repository) PullRequestTemplates() []map[string]any {
	if r.h.Template == "" {
		return nil
	}
	return []object{{"filename": "pull_request_template.md", "body": r.h.Template}}
}

// checkBranches refuses a second open pull request between two branches, and one with nothing to merge.
func (h *Host) checkBranches(head, base string) error {
	switch {
	case h.branches[head] == "" || h.branches[base] == "":
		return fmt.Errorf("the refs %s and %s must both be branches", head, base)
	case h.git().Contains(h.t.Context(), h.branches[base], h.branches[head]):
		return fmt.Errorf("there are no commits between %s and %s", base, head)
	case slices.ContainsFunc(h.PullRequests, func(p *PullRequest) bool {
		return p.State == open && !p.IsCrossRepository && p.HeadRefName == head && p.BaseRefName == base
	}):
		return fmt.Errorf("a pull request already exists for acme:%s", head)
	}
	return nil
}

// CreatePullRequest opens one as Viewer.
func (m Mutation) CreatePullRequest(input Args) (map[string]any, error) {
	head, base, title := input.String("headRefName"), input.String("baseRefName"), input.String("title")
	_, err := find[*Repository](m.h, input.String("repositoryId"))
	if err = errors.Join(err, m.h.checkBranches(head, base), checkBody(input.String("body"))); err != nil {
		return nil, err
	} else if title == "" || utf8.RuneCountInString(title) > 256 {
		return nil, errors.New("the title must have from 1 to 256 characters")
	}
	return object{"pullRequest": m.h.OpenPullRequest(Viewer, head, base, title, input.String("body"))}, nil
}

// change applies a mutation to the pull request that its input names. That must be in a state, and at any head that is expected.
func (m Mutation) change(input Args, state string, apply func(*PullRequest) error) (object, error) {
	p, err := find[*PullRequest](m.h, input.String("pullRequestId")+input.String("id"))
	switch expected := input.String("expectedHeadOid"); {
	case err != nil:
		return nil, err
	case p.State != state:
		return nil, fmt.Errorf("the pull request is %s", p.State)
	case expected != "" && expected != p.HeadRefOid:
		return nil, errors.New("the head branch was modified")
	}
	if err := apply(p); err != nil {
		return nil, err
	}
	p.UpdatedAt = m.h.now()
	return object{"pullRequest": p}, nil
}

// UpdatePullRequest sets its body or its base.
func (m Mutation) UpdatePullRequest(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		if base := input.String("baseRefName"); base != "" && base != p.BaseRefName {
			if err := m.h.checkBranches(p.HeadRefName, base); err != nil {
				return err
			}
			p.BaseRefName = base
		}
		if body, given := input["body"].(string); given {
			if err := checkBody(body); err != nil {
				return err
			}
			p.Body = body
		}
		return nil
	})
}

// UpdatePullRequestBranch merges the base into its branch.
func (m Mutation) UpdatePullRequestBranch(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		tried := p.trial()
		if tried.conflicts || !tried.behind {
			return errors.New("the base has no new commits, or they conflict")
		}
		_, err := m.h.commitOn(p.HeadRefName, tried.tree, fmt.Sprintf("Merge branch '%s' into %s", p.BaseRefName, p.HeadRefName), m.h.branches[p.BaseRefName])
		return err
	})
}

// ClosePullRequest closes one that is open.
func (m Mutation) ClosePullRequest(input Args) (map[string]any, error) {
	return m.change(input, open, func(p *PullRequest) error {
		p.Close()
		return nil
	})
}

// ReopenPullRequest refuses one whose branch has been rewritten since it was closed.
func (m Mutation) ReopenPullRequest(input Args) (map[string]any, error) {
	return m.change(input, "CLOSED", func(p *PullRequest) error {
		if err := m.h.checkBranches(p.HeadRefName, p.BaseRefName); err != nil {
			return err
		} else if !m.h.git().Contains(m.h.t.Context(), m.h.branches[p.HeadRefName], p.HeadRefOid) {
			return errors.New("its branch was force-pushed or recreated")
		}
		p.State = open
		return nil
	})
}
