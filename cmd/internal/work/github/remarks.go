package github

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// Remark is a review or a comment that is heard.
type Remark struct {
	Comment
	// Requests marks a review that asks for changes, and still stands.
	Requests bool
	// Pending says that it wants more work. That is such a review, or a comment in an open thread whose author has not approved since.
	Pending bool
	// Path is empty for a remark on the whole, and Line is 0 for one on a whole file. Both are as of Commit.
	Path, Commit string
	Line         int
	OnOldFile    bool
}

type discussion struct {
	Comments      Connection[Comment]
	Reviews       Connection[review]
	ReviewThreads Connection[thread]
}

type review struct {
	Comment
	State       string
	SubmittedAt time.Time
}

type thread struct {
	ID, Path, DiffSide string
	IsResolved         bool
	Comments           Connection[struct {
		Comment
		State          string
		OriginalLine   int
		OriginalCommit struct{ Oid string }
	}]
}

var (
	commentList      = List{On: "PullRequest", Field: "comments", Selection: CommentFields}
	reviewList       = List{On: "PullRequest", Field: "reviews", Selection: CommentFields + " state submittedAt"}
	replyList        = List{On: "PullRequestReviewThread", Field: "comments", Selection: CommentFields + " state originalLine originalCommit { oid }"}
	threadList       = List{On: "PullRequest", Field: "reviewThreads", Selection: "id path diffSide isResolved " + replyList.First()}
	discussionFields = commentList.First() + reviewList.First() + threadList.First()
)

// readDiscussion fills in what people have said, oldest first.
func (r Repo) readDiscussion(ctx context.Context, p *PullRequest, d discussion) error {
	if err := cmp.Or(d.Comments.ReadRest(ctx, r, p.ID, commentList), d.Reviews.ReadRest(ctx, r, p.ID, reviewList), d.ReviewThreads.ReadRest(ctx, r, p.ID, threadList)); err != nil {
		return err
	}
	verdicts, err := r.verdicts(ctx, d.Reviews.Nodes)
	if err != nil {
		return err
	}
	for _, login := range slices.Sorted(maps.Keys(verdicts)) {
		if state := verdicts[login].State; state == "APPROVED" {
			p.Approvals++
		} else if state == "CHANGES_REQUESTED" {
			p.Objectors = append(p.Objectors, login)
		}
	}
	all := reviewRemarks(d.Reviews.Nodes, verdicts)
	for _, t := range d.ReviewThreads.Nodes {
		if err := t.Comments.ReadRest(ctx, r, t.ID, replyList); err != nil {
			return err
		} else if !t.IsResolved {
			p.Unresolved++
		}
		all = append(all, t.remarks(verdicts)...)
	}
	for _, c := range d.Comments.Nodes {
		if key, err := r.KeyOf(ctx, c); err != nil {
			return err
		} else if key != "" {
			p.said[key] = c.CreatedAt
		}
		all = append(all, Remark{Comment: c})
	}
	everything := make([]Comment, 0, len(all)+len(d.Reviews.Nodes))
	for _, v := range d.Reviews.Nodes {
		everything = append(everything, v.Comment)
	}
	for _, remark := range all {
		everything = append(everything, remark.Comment)
		if heard, err := r.HearsComment(ctx, remark.Comment); err != nil {
			return err
		} else if heard {
			p.Remarks = append(p.Remarks, remark)
		}
	}
	unheard, err := r.Unheard(ctx, everything)
	for i, remark := range p.Remarks {
		p.Remarks[i].Body = WithoutQuotesOf(unheard, remark.Body)
	}
	slices.SortStableFunc(p.Remarks, func(a, b Remark) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return err
}

// verdicts has the last review with a verdict of each account that is heard. A dismissal leaves it with none that counts.
func (r Repo) verdicts(ctx context.Context, reviews []review) (map[string]review, error) {
	last := map[string]review{}
	for _, v := range reviews {
		if v.State == "COMMENTED" || v.State == "PENDING" {
			continue
		} else if heard, err := r.Hears(ctx, v.Author); err != nil {
			return nil, err
		} else if heard && !v.SubmittedAt.Before(last[v.Author.String()].SubmittedAt) {
			last[v.Author.String()] = v
		}
	}
	return last, nil
}

// reviewRemarks leaves out the reviews that are unsent or dismissed, and the requests that their authors have dropped.
func reviewRemarks(reviews []review, verdicts map[string]review) (remarks []Remark) {
	for _, v := range reviews {
		switch v.State {
		case "CHANGES_REQUESTED":
			if verdicts[v.Author.String()].State == v.State {
				remarks = append(remarks, Remark{Comment: v.Comment, Requests: true, Pending: true})
			}
		case "APPROVED", "COMMENTED":
			if strings.TrimSpace(v.Body) != "" {
				remarks = append(remarks, Remark{Comment: v.Comment})
			}
		}
	}
	return remarks
}

func (t thread) remarks(verdicts map[string]review) (remarks []Remark) {
	for _, c := range t.Comments.Nodes {
		verdict := verdicts[c.Author.String()]
		settled := t.IsResolved || verdict.ID != "" && verdict.State != "CHANGES_REQUESTED" && !verdict.SubmittedAt.Before(c.CreatedAt)
		if c.State != "PENDING" {
			remarks = append(remarks, Remark{
				Comment: c.Comment, Pending: !settled, Path: t.Path, Commit: c.OriginalCommit.Oid, Line: c.OriginalLine, OnOldFile: t.DiffSide == "LEFT",
			})
		}
	}
	return remarks
}
