package lane

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver"
)

// mailboxSize is the most heartbeats' comments that wait for an agent. Later ones stay on the board until there is room.
const mailboxSize = 8

// mail carries other people's comments from a run's heartbeats to its agent.
type mail struct {
	agent string
	// after is the last comment that the brief or a heartbeat brought. Only the heartbeats use it.
	after   string
	waiting chan []client.Comment
}

func newMail(run client.Run) *mail {
	return &mail{agent: run.Agent.Name, after: cmp.Or(client.Value(run.LastComment), "0"), waiting: make(chan []client.Comment, mailboxSize)}
}

func (m *mail) post(comments []client.Comment) {
	if len(comments) == 0 {
		return
	}
	select {
	case m.waiting <- comments:
		m.after = comments[len(comments)-1].Id
	default:
	}
}

// deliver offers each comment as a message, with any new pictures, until ctx ends. It tells heard of those that were taken.
func (m *mail) deliver(ctx context.Context, pictures *pictures, heard func(driver.Step)) <-chan driver.Message {
	messages := make(chan driver.Message)
	offer := func(comment client.Comment) {
		quoted := "> " + strings.ReplaceAll(comment.Body, "\n", "\n> ")
		place := strings.Replace(display.Place(comment), " on", ", at", 1)
		message, taken := pictures.addTo(ctx, fmt.Sprintf("%s commented on your card%s:\n\n%s", comment.Author.Name, place, quoted))
		select {
		case messages <- message:
			taken()
			heard(driver.Step{Kind: driver.Heard, Text: comment.Author.Name + ": " + comment.Body})
		case <-ctx.Done():
		}
	}
	go func() {
		for {
			select {
			case comments := <-m.waiting:
				for _, comment := range comments {
					if comment.Author.Name != m.agent {
						offer(comment)
					}
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages
}
