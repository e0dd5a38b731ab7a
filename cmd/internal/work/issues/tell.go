package issues

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
)

// tell brings the issue up to date with its card, and then records that on the board.
func (l *link) tell(ctx context.Context) error {
	if err := l.write(ctx); err != nil {
		if github.IsRefusal(err) {
			l.refused[l.state.CardId] = l.state.Stamp
		}
		return err
	}
	return l.report(ctx, client.IssueReportInput{Shown: &l.state.Stamp})
}

func (l *link) write(ctx context.Context) error {
	if l.issue == nil {
		return nil
	}
	card, key := l.state.CardId, statusKey(l.state.CardId)
	if first := l.statusCard(); first != "" && first != card {
		return l.keepOne(ctx, key, "")
	} else if first == "" && !l.state.Live && !l.state.Started {
		return nil // The issue was never told of it.
	}
	if err := l.keepOne(ctx, key, fmt.Sprintf("This issue is the card `%s` on Board. %s", card, l.state.Standing)); err != nil {
		return err
	}
	if l.issue.State != github.Open { // No reply is heard there, so questions stay on the board.
		return nil
	}
	for _, q := range l.state.Questions {
		text, err := l.Mask(ctx, strings.Join(append([]string{q.Text + "\n"}, q.Options...), "\n- "))
		if err != nil {
			return err
		}
		text = "The agent has a question. A reply here, from anyone who may write to this repository, answers it.\n\n" + github.Quiet(text)
		if err := l.keepOne(ctx, questionKey(card, q.Id), text); err != nil {
			return err
		}
	}
	if l.state.Landed {
		return l.Host.CloseIssue(ctx, l.issue)
	}
	return nil
}

// keepOne leaves the issue with one comment of a key, which has this text. For an empty text it leaves none.
func (l *link) keepOne(ctx context.Context, key, text string) error {
	extra := slices.DeleteFunc(slices.Clone(l.marked), func(c markedComment) bool { return c.key != key })
	var err error
	if body := github.Mark(key) + text; text != "" && len(extra) == 0 {
		err = l.Host.Comment(ctx, l.issue.ID, body)
	} else if text != "" {
		if extra[0].Body != body {
			err = l.Host.EditComment(ctx, extra[0].ID, body)
		}
		extra = extra[1:]
	}
	for _, c := range extra {
		if err == nil {
			err = l.Host.DeleteComment(ctx, c.ID)
		}
	}
	return err
}
