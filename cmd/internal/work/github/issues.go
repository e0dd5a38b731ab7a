package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// IssuesInRead is how many issues can be read for one point: each has four lists.
const IssuesInRead = 25

// Listed is as much of an issue as tells whether it must be read again.
type Listed struct {
	ID        string
	UpdatedAt time.Time
}

// Labelled lists the open issues that have a label, oldest first, at a point for each hundred.
func (r Repo) Labelled(ctx context.Context, label string) (all []Listed, err error) {
	const selection = `label(name: $label) { name }
		issues(first: 100, after: $after, labels: [$label], states: [OPEN], orderBy: {field: CREATED_AT, direction: ASC}) {
			nodes { id updatedAt } pageInfo { hasNextPage endCursor } }`
	for variables := (Object{"label": label}); ; {
		// A part that is refused is an error here, since an empty list would look like an answer.
		var answer struct {
			Repository struct {
				Label  *struct{}
				Issues Connection[Listed]
			}
		}
		query := "query($owner: String!, $name: String!, $label: String!, $after: String) { repository(owner: $owner, name: $name) { " + selection + " } }"
		if err := r.Query(ctx, query, variables, &answer); err != nil {
			return nil, fmt.Errorf("read the issues of %s: %w", r, err)
		} else if answer.Repository.Label == nil {
			return nil, fmt.Errorf("%s has no label %q; make it there, or mend `issues` in board.yaml", r, label)
		}
		page := answer.Repository.Issues
		if all = append(all, page.Nodes...); !page.PageInfo.HasNextPage {
			return all, nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
}

// Issue is all that Board reads of one. Anyone may have written its text, so take that from AsLabelled.
type Issue struct {
	Listed
	URL, State, Title, Body string
	Number                  int
	Labels                  Connection[struct{ Name string }]
	Comments                Connection[Comment]
	TimelineItems           Connection[issueEvent]
	LastEditedAt            *time.Time
	UserContentEdits        Connection[revision]
}

type issueEvent struct {
	Type          string `json:"__typename"`
	CreatedAt     time.Time
	Actor         *Actor
	Label         struct{ Name string }
	PreviousTitle string
}

// revision is one version of a body. Despite its name, Diff is the whole text.
type revision struct {
	EditedAt  time.Time
	DeletedAt *time.Time
	Editor    *Actor
	Diff      *string
}

var (
	issueLabels   = List{On: "Issue", Field: "labels", Selection: "name"}
	issueComments = List{On: "Issue", Field: "comments", Selection: CommentFields}
	issueEvents   = List{"Issue", "timelineItems", "itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT, REOPENED_EVENT]", fmt.Sprintf(`__typename
		... on LabeledEvent { createdAt actor %s label { name } }
		... on ReopenedEvent { createdAt actor %[1]s }
		... on RenamedTitleEvent { previousTitle }`, ActorFields)}
	issueRevisions = List{On: "Issue", Field: "userContentEdits", Selection: "editedAt deletedAt diff editor " + ActorFields}
)

// Issues reads up to IssuesInRead issues by their ids. It leaves out those that have been deleted or moved away.
func (r Repo) Issues(ctx context.Context, ids []string) (map[string]*Issue, error) {
	var selection strings.Builder
	for i, id := range ids {
		fmt.Fprintf(&selection, " i%d: node(id: %q) { ...issue }", i, id)
	}
	query := fmt.Sprintf("query { %s } fragment issue on Issue { id updatedAt url state title body number lastEditedAt %s %s %s %s }",
		selection.String(), issueLabels.First(), issueComments.First(), issueEvents.First(), issueRevisions.First())
	var answer map[string]*Issue
	if err := r.graphQL(ctx, query, nil, &answer); err != nil && !IsRefusal(err, "NOT_FOUND") {
		return nil, fmt.Errorf("read the issues of %s: %w", r, err)
	}
	issues := map[string]*Issue{}
	for _, issue := range answer {
		if issue == nil {
			continue
		} else if err := issue.Comments.ReadRest(ctx, r, issue.ID, issueComments); err != nil {
			return nil, err
		} else if err := issue.TimelineItems.ReadRest(ctx, r, issue.ID, issueEvents); err != nil {
			return nil, err
		}
		issues[issue.ID] = issue
	}
	return issues, nil
}

// Has reports whether the issue has a label now. The host ignores case in their names.
func (i *Issue) Has(label string) bool {
	return slices.ContainsFunc(i.Labels.Nodes, func(l struct{ Name string }) bool { return strings.EqualFold(l.Name, label) })
}

// CloseIssue closes an issue as completed.
func (r Repo) CloseIssue(ctx context.Context, i *Issue) error {
	return r.Mutate(ctx, "closeIssue", Object{"issueId": i.ID, "stateReason": "COMPLETED"}, "", nil)
}

// Comment adds a comment to an issue or a pull request. The body begins with a Mark.
func (r Repo) Comment(ctx context.Context, subject, body string) error {
	return r.Mutate(ctx, "addComment", Object{"subjectId": subject, "body": body}, "", nil)
}

// EditComment replaces a comment's text, which notifies nobody.
func (r Repo) EditComment(ctx context.Context, id, body string) error {
	return r.Mutate(ctx, "updateIssueComment", Object{"id": id, "body": body}, "", nil)
}

// DeleteComment deletes a comment.
func (r Repo) DeleteComment(ctx context.Context, id string) error {
	return r.Mutate(ctx, "deleteIssueComment", Object{"id": id}, "", nil)
}
