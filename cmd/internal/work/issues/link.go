package issues

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
	"agentboard/store/fault"
)

// link is one issue, just read, and its card. The issue is nil if it is gone. The state is nil if there is no card, and
// at first also if the card is finished.
type link struct {
	*Watcher
	issue *github.Issue
	state *client.CardIssue
	// marked is the comments that any board has written, oldest first.
	marked []markedComment
}

// markedComment has a key of the form "status CARD" or "question CARD ID".
type markedComment struct {
	github.Comment
	key string
}

func statusKey(card string) string             { return "status " + card }
func questionKey(card, question string) string { return "question " + card + " " + question }

// isOwnTrouble reports whether an error is about one issue, so that the others can go on.
func isOwnTrouble(err error) bool {
	return github.IsRefusal(err) || errors.Is(err, github.ErrTextLost) || fault.Is(err, fault.Invalid) || fault.Is(err, fault.Conflict) ||
		fault.Is(err, fault.NotFound)
}

func (l *link) named(err error) error {
	if err == nil || l.issue == nil {
		return err
	}
	return fmt.Errorf("the issue %d: %w", l.issue.Number, err)
}

// follow makes the issue's card, passes on what writers have said, or stops the card.
func (l *link) follow(ctx context.Context) error {
	if l.issue == nil {
		return l.stop(ctx, "Its issue has been deleted, or moved to another repository.")
	}
	for _, c := range l.issue.Comments.Nodes {
		if key, err := l.Host.KeyOf(ctx, c); err != nil {
			return err
		} else if key != "" {
			l.marked = append(l.marked, markedComment{c, key})
		}
	}
	if l.issue.State != github.Open {
		if merged, err := l.isMerged(ctx); merged || err != nil {
			return err
		}
		return l.stop(ctx, "Its issue was closed.")
	}
	label, accepted := l.Label, time.Time{}
	if l.state != nil && (strings.EqualFold(l.state.Label, label) || !l.issue.Has(label)) { // board.yaml may name another label by now.
		label, accepted = l.state.Label, l.state.AskedAt
	}
	asked, err := l.Host.AsLabelled(ctx, l.issue, label, accepted)
	switch {
	case errors.Is(err, github.ErrTextLost) && !asked.AskedAt.After(accepted): // The card has that text already.
	case err != nil:
		return err
	case asked == nil:
		return l.stop(ctx, "The label was taken off its issue.")
	}
	return l.take(ctx, label, asked)
}

// isMerged reports whether the card's own pull request is merged. That closes the issue before the board hears of it.
func (l *link) isMerged(ctx context.Context) (bool, error) {
	if l.state == nil || l.state.PullRequest == nil {
		return false, nil
	}
	found, err := l.Host.Poll(ctx, []string{*l.state.PullRequest})
	return found[*l.state.PullRequest].State == github.Merged, err
}

func (l *link) stop(ctx context.Context, why string) error {
	if l.state == nil || !l.state.Live {
		return nil
	}
	err := l.report(ctx, client.IssueReportInput{Stop: &why})
	if err == nil && !l.state.Live {
		l.Say("%s is stopped. %s", l.state.CardId, why)
	}
	return err
}

func (l *link) report(ctx context.Context, input client.IssueReportInput) error {
	input.Card = l.state.CardId
	answer, err := client.IssueReport(ctx, l.Board, input)
	if err == nil {
		l.state = &answer.IssueReport
	}
	return err
}

func (l *link) take(ctx context.Context, label string, asked *github.Labelling) error {
	comments, err := l.newComments(ctx, asked.Body)
	if err != nil {
		return err
	}
	// The card's text goes into its pull request, which must close no other issue.
	title, body := github.WithoutClosing(display.Line(asked.Title)), github.WithoutClosing(asked.Body)
	answer, err := client.IssueTake(ctx, l.Board, client.IssueTakeInput{
		Repo: l.Repo, Issue: l.Host.Host + " " + l.issue.ID, Label: label, AskedAt: asked.AskedAt, Title: title,
		Body:     strings.TrimSpace(fmt.Sprintf("Fixes #%d, which %s labelled: %s\n\n%s", l.issue.Number, asked.By, l.issue.URL, body)),
		Comments: comments, StatusCard: client.Optional(l.statusCard()),
	})
	switch {
	case err != nil:
		return err
	case answer.IssueTake == nil && l.reads[l.issue.ID].times == 0:
		l.Say("The issue %d is left alone, since a comment there says that it is %s, which is not on this board.", l.issue.Number, l.statusCard())
	case answer.IssueTake != nil:
		if l.state == nil && answer.IssueTake.Live {
			l.Say("The issue %d is %s.", l.issue.Number, answer.IssueTake.CardId)
		}
		l.state = answer.IssueTake
	}
	return nil
}

// statusCard is the card that the first status comment names. It settles which board has an issue that several watch.
func (l *link) statusCard() string {
	for _, c := range l.marked {
		if card, isStatus := strings.CutPrefix(c.key, statusKey("")); isStatus {
			return card
		}
	}
	return ""
}

// newComments is those that the card has not had. Only the ones that are heard have their text.
func (l *link) newComments(ctx context.Context, labelled string) (comments []client.IssueCommentInput, err error) {
	var asked []string
	unheard := sync.OnceValues(func() (string, error) {
		// A reply may also quote the lines that the issue has gained since its label. They count as nobody's.
		gained := slices.DeleteFunc(strings.Split(l.issue.Body, "\n"), func(line string) bool { return strings.Contains(labelled, strings.TrimSpace(line)) })
		return l.Host.Unheard(ctx, append(slices.Clone(l.issue.Comments.Nodes), github.Comment{Body: strings.Join(gained, "\n")}))
	})
	for _, c := range l.issue.Comments.Nodes {
		if l.state != nil {
			if at := slices.IndexFunc(l.marked, func(m markedComment) bool { return m.ID == c.ID }); at >= 0 {
				if question, isQuestion := strings.CutPrefix(l.marked[at].key, questionKey(l.state.CardId, "")); isQuestion {
					asked = append(asked, question)
				}
			}
			if slices.Contains(l.state.CommentsSeen, c.ID) {
				continue
			}
		}
		comment := client.IssueCommentInput{Id: c.ID}
		if heard, err := l.Host.HearsComment(ctx, c); err != nil {
			return nil, err
		} else if heard {
			others, err := unheard()
			if err != nil {
				return nil, err
			}
			text := github.WithoutQuotesOf(others, strings.ReplaceAll(c.Body, "\r\n", "\n"))
			comment.Text = new(fmt.Sprintf("%s wrote on the issue:\n\n%s", c.Author, text))
			if c.Author.Type == "User" { // A bot's comment is no reply.
				comment.Answers = slices.Clone(asked)
			}
		}
		comments = append(comments, comment)
	}
	return comments, nil
}
