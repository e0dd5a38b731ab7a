package githubtest

import (
	"slices"
	"time"
)

// PullRequestReview is a review. Anyone may give one, whatever their role.
type PullRequestReview struct {
	Comment
	State       string
	SubmittedAt time.Time
}

// Review adds one that is APPROVED, CHANGES_REQUESTED, COMMENTED or PENDING.
func (p *PullRequest) Review(login, state, body string) *PullRequestReview {
	review := &PullRequestReview{State: state}
	if review.Comment = p.newComment(review, login, body); state != "PENDING" {
		review.SubmittedAt = review.CreatedAt
	}
	p.Reviews = append(p.Reviews, review)
	return review
}

// PullRequestReviewThread is the comments on one line.
type PullRequestReviewThread struct {
	ID, Path, DiffSide string
	IsResolved         bool
	Comments           []*PullRequestReviewComment

	on     *PullRequest
	line   int
	commit string
}

// PullRequestReviewComment is a comment in a thread.
type PullRequestReviewComment struct {
	Comment
	State          string
	OriginalLine   int
	OriginalCommit *Commit
}

// CommentOnLine starts a thread on a line of the present head.
func (p *PullRequest) CommentOnLine(login, path string, line int, body string) *PullRequestReviewThread {
	thread := &PullRequestReviewThread{Path: path, DiffSide: "RIGHT", on: p, line: line, commit: p.HeadRefOid}
	thread.ID = p.h.register(thread)
	p.ReviewThreads = append(p.ReviewThreads, thread)
	thread.Reply(login, body)
	return thread
}

// Reply adds a comment. As on GitHub, that comes with a review which has no text.
func (t *PullRequestReviewThread) Reply(login, body string) *PullRequestReviewComment {
	comment := &PullRequestReviewComment{State: "SUBMITTED", OriginalLine: t.line, OriginalCommit: t.on.h.commit(t.commit)}
	comment.Comment = t.on.newComment(comment, login, body)
	t.Comments = append(t.Comments, comment)
	t.on.Review(login, "COMMENTED", "")
	return comment
}

// TotalCommentsCount counts those on lines too.
func (p *PullRequest) TotalCommentsCount() int {
	total := len(p.Comments)
	for _, thread := range p.ReviewThreads {
		total += len(thread.Comments)
	}
	return total
}

// ReviewDecision goes by each writer's last verdict. It is empty unless the rules ask for approvals.
func (p *PullRequest) ReviewDecision() string {
	last, counts := map[string]string{}, map[string]int{}
	for _, review := range p.Reviews {
		user, _ := review.Author.(User)
		if slices.Contains([]string{"admin", "maintain", "write"}, p.h.Roles[user.Login]) && review.State != "COMMENTED" && review.State != "PENDING" {
			counts[last[user.Login]]--
			counts[review.State]++
			last[user.Login] = review.State
		}
	}
	switch wanted := p.rules().Approvals; {
	case wanted == 0:
		return ""
	case counts["CHANGES_REQUESTED"] > 0:
		return "CHANGES_REQUESTED"
	case counts["APPROVED"] < wanted:
		return "REVIEW_REQUIRED"
	}
	return "APPROVED"
}
