package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Summary is as much of a pull request as tells whether it must be read again.
type Summary struct {
	ID, URL, State                               string
	Number, TotalCommentsCount                   int
	HeadRefName, HeadRefOid, BaseRefName         string
	Mergeable, MergeStateStatus, ReviewDecision  string
	IsDraft, IsMergeQueueEnabled, IsInMergeQueue bool
	UpdatedAt                                    time.Time
	MergeCommit                                  struct{ Oid string }
	AutoMergeRequest                             struct{ MergeMethod string }
	Tally                                        tally
}

// A poll costs a point for each 100 connections, and a summary has one. It asks for fewer, since the host gives a query only 10 seconds.
const (
	mostInPoll    = 50
	summaryFields = `id url state number totalCommentsCount headRefName headRefOid baseRefName mergeable mergeStateStatus reviewDecision
		isDraft isMergeQueueEnabled isInMergeQueue updatedAt mergeCommit { oid } autoMergeRequest { mergeMethod } tally: statusCheckRollup { ` + tallyFields + ` }`
)

// The states of a pull request.
const (
	Open   = "OPEN"
	Closed = "CLOSED"
	Merged = "MERGED"
)

// Differs reports whether it must be read again since an earlier summary. Whether it can be merged changes with each
// move of the base, and is no reason.
func (s Summary) Differs(earlier Summary) bool {
	s.Mergeable, s.MergeStateStatus = earlier.Mergeable, earlier.MergeStateStatus
	return s != earlier
}

// readRepository runs a query of the repository's fields. A token may be unable to see some, such as the checks, and a
// pull request may have been deleted. Such parts are left empty.
func readRepository[T any](ctx context.Context, r Repo, parameters, selection string, variables Object) (*T, error) {
	var answer struct{ Repository *T }
	query := fmt.Sprintf("query($owner: String!, $name: String! %s) { repository(owner: $owner, name: $name) { %s } }", parameters, selection)
	err := r.Query(ctx, query, variables, &answer)
	if answer.Repository != nil && (err == nil || IsRefusal(err, "FORBIDDEN", "NOT_FOUND")) {
		return answer.Repository, nil
	}
	return nil, fmt.Errorf("read %s: %w", r, cmp.Or(err, errors.New("the host gave nothing")))
}

// NumberOf is the number in a pull request's address, or 0 if there is none.
func NumberOf(address string) int {
	number, _ := strconv.Atoi(path.Base(address)) // It is then 0.
	return number
}

// Poll sums up some pull requests by their addresses, fifty to a request and a point. It leaves out those that are not there.
func (r Repo) Poll(ctx context.Context, addresses []string) (map[string]Summary, error) {
	summaries := map[string]Summary{}
	for batch := range slices.Chunk(addresses, mostInPoll) {
		var selection strings.Builder
		selection.WriteString("owner { login }") // A selection cannot be empty.
		for i, address := range batch {
			if number := NumberOf(address); number > 0 {
				fmt.Fprintf(&selection, " p%d: pullRequest(number: %d) { %s }", i, number, summaryFields)
			}
		}
		answer, err := readRepository[map[string]Summary](ctx, r, "", selection.String(), nil)
		if err != nil {
			return nil, err
		}
		for i, address := range batch {
			if found := (*answer)[fmt.Sprint("p", i)]; found.ID != "" {
				summaries[address] = found
			}
		}
	}
	return summaries, nil
}

// From lists the pull requests of one of the repository's branches, newest first. Anyone can open one, from that branch
// or from a fork's of the same name, so it lists only those of writers from the branch itself.
func (r Repo) From(ctx context.Context, branch string) ([]Summary, error) {
	return r.ofWriters(ctx, fmt.Sprintf("headRefName: %q", branch))
}

// Into lists the open pull requests of writers into a branch.
func (r Repo) Into(ctx context.Context, branch string) ([]Summary, error) {
	return r.ofWriters(ctx, fmt.Sprintf("baseRefName: %q, states: [OPEN]", branch))
}

func (r Repo) ofWriters(ctx context.Context, filter string) (found []Summary, err error) {
	type candidate struct {
		Summary
		IsCrossRepository, ViewerDidAuthor bool
		Author                             *Actor
	}
	list := List{"Repository", "pullRequests", filter, summaryFields + " isCrossRepository viewerDidAuthor author " + ActorFields}
	answer, err := readRepository[struct {
		ID           string
		PullRequests Connection[candidate]
	}](ctx, r, "", "id "+list.First(), nil)
	if err != nil {
		return nil, err
	} else if err := answer.PullRequests.ReadRest(ctx, r, answer.ID, list); err != nil {
		return nil, err
	}
	for _, p := range answer.PullRequests.Nodes {
		if p.IsCrossRepository {
			continue
		} else if heard, err := r.Hears(ctx, p.Author); err != nil {
			return nil, err
		} else if heard || p.ViewerDidAuthor {
			found = append(found, p.Summary)
		}
	}
	slices.SortFunc(found, func(a, b Summary) int { return b.Number - a.Number })
	return found, nil
}

// PullRequest is all that Board reads of one. Beside Body, which is never passed on, it holds only words that are heard.
type PullRequest struct {
	Summary
	Body    string
	Remarks []Remark
	// Checks has the latest run of each check on its head.
	Checks []Check
	// Approvals counts the writers who approve, and Objectors names those who have asked for changes and not approved since.
	Approvals  int
	Objectors  []string
	Unresolved int
	// Removal is set if someone other than Board has taken it out of the merge queue, at its present head.
	Removal *Removal

	// said has when Board wrote each of its comments, by its key.
	said map[string]time.Time
}

// Removal is a pull request's removal from the merge queue.
type Removal struct {
	Reason    string
	CreatedAt time.Time
	// BeforeCommit is the merge that the queue was testing.
	BeforeCommit struct{ Oid string }
}

// The last of these tells whether the pull request was thrown out of the queue as it now stands.
const lastQueueEvent = `timelineItems(last: 1, itemTypes: [ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT, PULL_REQUEST_COMMIT, HEAD_REF_FORCE_PUSHED_EVENT]) {
	nodes { ... on RemovedFromMergeQueueEvent { reason createdAt beforeCommit { oid } } } }`

// Read reads a pull request whole, which costs a point unless one of its lists has more than a page.
func (r Repo) Read(ctx context.Context, number int) (*PullRequest, error) {
	selection := fmt.Sprintf("pullRequest(number: %d) { %s body %s %s %s }", number, summaryFields, discussionFields, rollupFields, lastQueueEvent)
	answer, err := readRepository[struct {
		PullRequest struct {
			Summary
			discussion
			Body              string
			StatusCheckRollup rollup
			TimelineItems     Connection[Removal]
		}
	}](ctx, r, "", selection, nil)
	if err != nil {
		return nil, err
	}
	whole := answer.PullRequest
	if whole.ID == "" {
		return nil, &RefusedError{Message: fmt.Sprintf("the pull request %d of %s cannot be read", number, r)}
	}
	p := &PullRequest{Summary: whole.Summary, Body: whole.Body, said: map[string]time.Time{}}
	if err := r.readDiscussion(ctx, p, whole.discussion); err != nil {
		return nil, err
	}
	// An event of any other kind has no time.
	if events := whole.TimelineItems.Nodes; len(events) > 0 && p.said[dequeuedKey].Before(events[0].CreatedAt) {
		p.Removal = &events[0]
	}
	p.Checks, err = r.latestChecks(ctx, whole.StatusCheckRollup)
	return p, err
}
