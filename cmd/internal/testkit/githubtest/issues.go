package githubtest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Issue is one of the repository's.
type Issue struct {
	Conversation
	ID, URL, State, Title, Body string
	Number                      int
	LastEditedAt                time.Time
	Labels                      []Label
	// UserContentEdits has the newest first. It is empty until the first edit, which also adds the original.
	UserContentEdits []*UserContentEdit

	original UserContentEdit
	events   []any
}

// Label is one that an issue has.
type Label struct{ Name string }

// LabeledEvent is the giving of a label, in an issue's timeline.
type LabeledEvent struct {
	CreatedAt time.Time
	Actor     any
	Label     Label
}

// RenamedTitleEvent is a change of the title.
type RenamedTitleEvent struct{ PreviousTitle string }

// ReopenedEvent is a reopening.
type ReopenedEvent struct {
	CreatedAt time.Time
	Actor     any
}

// UserContentEdit is one version of a body.
type UserContentEdit struct {
	EditedAt, DeletedAt time.Time
	Editor              any
	Diff                string
}

// OpenIssue files an issue as someone.
func (h *Host) OpenIssue(login, title, body string) *Issue {
	i := &Issue{Conversation: Conversation{h: h, UpdatedAt: h.now()}, State: open, Title: title, Body: body, Number: h.nextNumber()}
	i.ID, i.URL = h.register(i), fmt.Sprintf("https://%s/issues/%d", h.Address(), i.Number)
	i.original = UserContentEdit{EditedAt: i.UpdatedAt, Editor: actor(login), Diff: body}
	h.Issues = append(h.Issues, i)
	h.onMerge = append(h.onMerge, func(p *PullRequest) {
		if slices.Contains(p.Closes(), i.Number) {
			i.Close()
		}
	})
	return i
}

func (i *Issue) touch() time.Time {
	i.UpdatedAt = i.h.now()
	return i.UpdatedAt
}

// AddLabel gives it a label, as someone, and makes that label if the repository lacks it.
func (i *Issue) AddLabel(login, name string) *Issue {
	i.RemoveLabel(name)
	i.Labels = append(i.Labels, Label{name})
	i.events = append(i.events, LabeledEvent{i.UpdatedAt, actor(login), Label{name}})
	i.h.Labels = append(i.h.Labels, name)
	return i
}

// RemoveLabel takes a label off.
func (i *Issue) RemoveLabel(name string) {
	i.touch()
	i.Labels = slices.DeleteFunc(i.Labels, func(l Label) bool { return l.Name == name })
}

// Rename changes its title.
func (i *Issue) Rename(title string) {
	i.touch()
	i.events, i.Title = append(i.events, RenamedTitleEvent{i.Title}), title
}

// Edit changes its body, as someone. The host keeps the original and the latest 99 versions.
func (i *Issue) Edit(login, body string) {
	i.Body, i.LastEditedAt = body, i.touch()
	older := i.UserContentEdits[:min(max(len(i.UserContentEdits)-1, 0), 98)]
	i.UserContentEdits = slices.Concat([]*UserContentEdit{{EditedAt: i.UpdatedAt, Editor: actor(login), Diff: body}}, older, []*UserContentEdit{&i.original})
}

// Close closes it.
func (i *Issue) Close() {
	i.touch()
	i.State = "CLOSED"
}

// Reopen opens it again, as someone.
func (i *Issue) Reopen(login string) {
	i.events, i.State = append(i.events, ReopenedEvent{i.touch(), actor(login)}), open
}

// Delete removes it for good.
func (i *Issue) Delete() {
	delete(i.h.nodes, i.ID)
	i.h.Issues = slices.DeleteFunc(i.h.Issues, func(other *Issue) bool { return other == i })
}

// TimelineItems has only the kinds of event that the stand-in knows.
func (i *Issue) TimelineItems() []any { return i.events }

// Label finds one, whatever its case.
func (r *Repository) Label(args Args) *Label {
	for _, name := range r.h.Labels {
		if strings.EqualFold(name, args.String("name")) {
			return &Label{name}
		}
	}
	return nil
}

// Issues lists them, oldest first.
func (r *Repository) Issues(args Args) []*Issue {
	return slices.DeleteFunc(slices.Clone(r.h.Issues), func(i *Issue) bool {
		return !args.Allows("states", i.State) || !slices.ContainsFunc(i.Labels, func(l Label) bool { return args.Allows("labels", l.Name) })
	})
}

// CloseIssue closes one as Viewer.
func (m Mutation) CloseIssue(input Args) (any, error) {
	issue, err := find[*Issue](m.h, input.String("issueId"))
	if err == nil {
		issue.Close()
	}
	return object{}, err
}

// UpdateIssueComment edits a comment as Viewer.
func (m Mutation) UpdateIssueComment(input Args) (any, error) {
	comment, err := find[*IssueComment](m.h, input.String("id"))
	if err != nil {
		return nil, err
	} else if err := checkBody(input.String("body")); err != nil {
		return nil, err
	}
	comment.Edit(Viewer, input.String("body"))
	return object{}, nil
}

// DeleteIssueComment deletes one.
func (m Mutation) DeleteIssueComment(input Args) (any, error) {
	comment, err := find[*IssueComment](m.h, input.String("id"))
	if err == nil {
		delete(m.h.nodes, comment.ID)
		comment.on.Comments = slices.DeleteFunc(comment.on.Comments, func(other *IssueComment) bool { return other == comment })
	}
	return object{}, err
}
