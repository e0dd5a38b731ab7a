package github

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// mostRevisions is how many the host keeps of a text: the first, and the latest of the others.
const mostRevisions = 100

// ErrTextLost says that an issue's text as it was labelled cannot be known.
var ErrTextLost = errors.New("the text that was labelled has been deleted from its history; read it, and give it the label again")

// Labelling is what a writer asked for by giving an issue a label.
type Labelling struct {
	By, Title, Body string
	// AskedAt is when they did, or when a writer reopened the issue since.
	AskedAt time.Time
}

// AsLabelled is the issue as it stood when it was last given a label. It is nil unless a person who may write gave it:
// a template or a bot labels whatever a stranger files. Events up to the time accepted have been judged before.
func (r Repo) AsLabelled(ctx context.Context, i *Issue, label string, accepted time.Time) (asked *Labelling, err error) {
	events := i.TimelineItems.Nodes
	last := -1
	for at, e := range events {
		if e.Type == "LabeledEvent" && strings.EqualFold(e.Label.Name, label) {
			last = at
		}
	}
	byWriter := func(e issueEvent) (bool, error) {
		if e.CreatedAt.Equal(accepted) || e.Type == "LabeledEvent" && e.CreatedAt.Before(accepted) {
			return true, nil
		} else if e.Actor == nil || e.Actor.Type != "User" {
			return false, nil
		}
		return r.Hears(ctx, e.Actor)
	}
	if last < 0 || !i.Has(label) {
		return nil, nil //nolint:nilnil // Nobody has asked.
	} else if heard, err := byWriter(events[last]); !heard {
		return nil, err
	}
	given, since := events[last], events[last+1:]
	asked = &Labelling{By: given.Actor.String(), Title: i.Title, AskedAt: given.CreatedAt}
	for _, e := range slices.Backward(since) {
		if e.Type == "RenamedTitleEvent" {
			asked.Title = e.PreviousTitle
		} else if e.Type == "ReopenedEvent" && e.CreatedAt.After(asked.AskedAt) {
			if heard, err := byWriter(e); err != nil {
				return nil, err
			} else if heard {
				asked.AskedAt = e.CreatedAt
			}
		}
	}
	body, err := i.bodyAt(given)
	asked.Body = withoutHiddenText(strings.ReplaceAll(body, "\r\n", "\n"))
	return asked, err
}

// bodyAt is the body at an event. Times are in whole seconds, so an edit in the event's own counts only if its actor made it.
func (i *Issue) bodyAt(e issueEvent) (string, error) {
	if i.LastEditedAt == nil || i.LastEditedAt.Before(e.CreatedAt) {
		return i.Body, nil
	}
	revisions := slices.Clone(i.UserContentEdits.Nodes)
	slices.Reverse(revisions) // The host lists the newest first.
	slices.SortStableFunc(revisions, func(a, b revision) int { return a.EditedAt.Compare(b.EditedAt) })
	seen := 0
	for at, v := range revisions {
		if v.EditedAt.Before(e.CreatedAt) || v.EditedAt.Equal(e.CreatedAt) && at == seen+1 && v.Editor.String() == e.Actor.String() {
			seen = at
		}
	}
	if len(revisions) < 2 || revisions[seen].DeletedAt != nil || revisions[seen].Diff == nil || seen == 0 && len(revisions) >= mostRevisions {
		return "", ErrTextLost
	}
	return *revisions[seen].Diff, nil
}

// Code comes first among these, since a comment within code is shown.
var codeOrComment = regexp.MustCompile("(?ms)^ {0,3}```[^`\n]*$.*?(?:^ {0,3}```|\\z)|^ {0,3}~~~.*?(?:^ {0,3}~~~|\\z)|`[^`\n]+`|<!--.*?-->|^ {0,3}<!--.*")

// withoutHiddenText leaves out HTML comments, which the host does not show to the person who gives the label.
func withoutHiddenText(markdown string) string {
	return strings.TrimSpace(codeOrComment.ReplaceAllStringFunc(markdown, func(match string) string {
		if strings.HasPrefix(strings.TrimSpace(match), "<!--") {
			return ""
		}
		return match
	}))
}
