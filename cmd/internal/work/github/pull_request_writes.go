package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"agentboard/cmd/internal/plaintext"
)

const (
	dequeuedKey = "dequeued"
	// mostTitleCharacters is the host's limit.
	mostTitleCharacters = 256
)

// Board's part of a body lies between two marks. The first has a hash of the text, which shows whether anyone has edited it.
var ownPart = regexp.MustCompile(`(?s)` + markStart + `description (\w+) -->\n(.*?)\n` + markStart + `end -->\n?`)

func hashOf(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func framed(description string) string {
	return Mark("description "+hashOf(description)) + description + "\n" + Mark("end")
}

// Create opens a pull request with a description, and below that the repository's template.
func (r Repo) Create(ctx context.Context, head, base, title, description string) (created Summary, err error) {
	type template struct{ Filename, Body string }
	repository, err := readRepository[struct {
		ID                   string
		PullRequestTemplates []template
	}](ctx, r, "", "id pullRequestTemplates { filename body }", nil)
	if err != nil {
		return created, err
	}
	// The host lists the templates from every place where it looks. Of a folder of several, it applies none by itself.
	body := framed(description)
	all := repository.PullRequestTemplates
	if at := slices.IndexFunc(all, func(t template) bool {
		return len(all) == 1 || strings.EqualFold(strings.TrimSuffix(t.Filename, path.Ext(t.Filename)), "pull_request_template")
	}); at >= 0 {
		const roomForLaterRounds = 1000
		body += "\n" + plaintext.CutMiddle(all[at].Body, MostCharacters-roomForLaterRounds-utf8.RuneCountInString(body))
	}
	if letters := []rune(title); len(letters) > mostTitleCharacters {
		title = string(letters[:mostTitleCharacters-1]) + "…"
	}
	input := Object{"repositoryId": repository.ID, "headRefName": head, "baseRefName": base, "title": title, "body": body}
	err = r.Mutate(ctx, "createPullRequest", input, "pullRequest { id url }", &struct{ PullRequest *Summary }{&created})
	return created, err
}

// Describe replaces Board's part of the body. If someone has edited that part, the description is a comment instead.
func (r Repo) Describe(ctx context.Context, p *PullRequest, description string) error {
	body := strings.ReplaceAll(p.Body, "\r\n", "\n") // A browser saves every line so.
	part := ownPart.FindStringSubmatch(body)
	if part != nil && part[1] == hashOf(description) {
		return nil
	}
	if part != nil && part[1] == hashOf(part[2]) {
		if body = strings.Replace(body, part[0], framed(description), 1); utf8.RuneCountInString(body) <= MostCharacters {
			return r.Mutate(ctx, "updatePullRequest", Object{"pullRequestId": p.ID, "body": body}, "", nil)
		}
	}
	if key := "round " + hashOf(description); p.said[key].IsZero() {
		return r.say(ctx, p, key, description)
	}
	return nil
}

func (r Repo) say(ctx context.Context, p *PullRequest, key, text string) error {
	return r.Mutate(ctx, "addComment", Object{"subjectId": p.ID, "body": Mark(key) + text}, "", nil)
}

// Retarget changes the branch that a pull request would be merged into.
func (r Repo) Retarget(ctx context.Context, p Summary, base string) error {
	return r.Mutate(ctx, "updatePullRequest", Object{"pullRequestId": p.ID, "baseRefName": base}, "", nil)
}

// Close closes a pull request unmerged, and then says why.
func (r Repo) Close(ctx context.Context, p *PullRequest, why string) error {
	if err := r.Mutate(ctx, "closePullRequest", Object{"pullRequestId": p.ID}, "", nil); err != nil {
		return err
	}
	return r.say(ctx, p, closedKey, why)
}

const closedKey, resumedKey = "closed", "resumed"

// WasClosedByBoard reports whether Close has closed it, and Resume has not taken it up since.
func (p *PullRequest) WasClosedByBoard() bool { return p.said[closedKey].After(p.said[resumedKey]) }

// Resume says why one that Close had closed is Board's again. Of any other it says nothing.
func (r Repo) Resume(ctx context.Context, p *PullRequest, why string) error {
	if !p.WasClosedByBoard() {
		return nil
	}
	return r.say(ctx, p, resumedKey, why)
}

// Reopen opens one that was closed.
func (r Repo) Reopen(ctx context.Context, p Summary) error {
	return r.Mutate(ctx, "reopenPullRequest", Object{"pullRequestId": p.ID}, "", nil)
}

// Merge merges a pull request, or puts it in the host's queue, if it is still at the head that was read.
// It returns the commit of the merge, which is empty for one that was queued.
func (r Repo) Merge(ctx context.Context, p Summary, method, message string) (commit string, err error) {
	input := Object{"pullRequestId": p.ID, "expectedHeadOid": p.HeadRefOid}
	if p.IsMergeQueueEnabled {
		return "", r.Mutate(ctx, "enqueuePullRequest", input, "", nil)
	}
	input["mergeMethod"], input["commitBody"] = method, message
	var payload struct{ PullRequest Summary }
	err = r.Mutate(ctx, "mergePullRequest", input, "pullRequest { mergeCommit { oid } }", &payload)
	return payload.PullRequest.MergeCommit.Oid, err
}

// Update has the host merge the base into a pull request's branch, if that is still at the head that was read.
func (r Repo) Update(ctx context.Context, p Summary) error {
	return r.Mutate(ctx, "updatePullRequestBranch", Object{"pullRequestId": p.ID, "expectedHeadOid": p.HeadRefOid}, "", nil)
}

// Halt keeps the host from merging a pull request by itself, through its queue or auto-merge, and then says why.
func (r Repo) Halt(ctx context.Context, p *PullRequest, why string) (err error) {
	switch {
	case p.IsInMergeQueue:
		err = r.Mutate(ctx, "dequeuePullRequest", Object{"id": p.ID}, "", nil)
	case p.AutoMergeRequest.MergeMethod != "":
		err = r.Mutate(ctx, "disablePullRequestAutoMerge", Object{"pullRequestId": p.ID}, "", nil)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return r.say(ctx, p, dequeuedKey, "Board has stopped this from being merged automatically. "+why)
}
