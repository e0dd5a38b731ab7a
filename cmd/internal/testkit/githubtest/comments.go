package githubtest

import (
	"errors"
	"time"
	"unicode/utf8"
)

// Comment is what comments of every kind, and reviews, have in common.
type Comment struct {
	ID, Body                string
	Author, Editor          any
	CreatedAt, LastEditedAt time.Time
	IsMinimized             bool

	on *Conversation
}

// ViewerDidAuthor says whether it is the signed-in person's.
func (c *Comment) ViewerDidAuthor() bool { return c.Author == actor(Viewer) }

// Edit replaces the text, as someone.
func (c *Comment) Edit(login, body string) {
	c.Body, c.Editor, c.LastEditedAt = body, actor(login), c.on.h.now()
}

// IssueComment is a comment on an issue, or in a pull request's conversation.
type IssueComment struct{ Comment }

// Conversation is the part that an issue and a pull request share.
type Conversation struct {
	Comments  []*IssueComment
	UpdatedAt time.Time

	h *Host
}

// Say adds a comment. A login that ends in "[bot]" is a bot's.
func (c *Conversation) Say(login, body string) *IssueComment {
	comment := &IssueComment{}
	comment.Comment = c.newComment(comment, login, body)
	c.Comments = append(c.Comments, comment)
	return comment
}

func (c *Conversation) newComment(node any, login, body string) Comment {
	c.UpdatedAt = c.h.now()
	return Comment{ID: c.h.register(node), Body: body, Author: actor(login), CreatedAt: c.UpdatedAt, on: c}
}

// AddComment comments as Viewer.
func (m Mutation) AddComment(input Args) (map[string]any, error) {
	subject, err := find[interface {
		Say(login, body string) *IssueComment
	}](m.h, input.String("subjectId"))
	if err = errors.Join(err, checkBody(input.String("body"))); err != nil {
		return nil, err
	}
	return object{"commentEdge": object{"node": subject.Say(Viewer, input.String("body"))}}, nil
}

func checkBody(body string) error {
	if utf8.RuneCountInString(body) > 65536 {
		return errors.New("the body is too long (maximum is 65536 characters)")
	}
	return nil
}
