package notify

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// message is also a webhook's body. A repeat has the same ID.
type message struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Text      string    `json:"text"`
	URL       string    `json:"url"`
	Data      any       `json:"data"`
	// subject has no card's text.
	subject string
}

// escapeMentions puts a zero-width space into whatever a chat service would take for a mention, a tag or a disguised link.
var escapeMentions = strings.NewReplacer("@", "@\u200b", "<", "<\u200b", "](", "]\u200b(").Replace

var needs = map[client.InboxKind]string{
	client.InboxKindQuestion: "A question", client.InboxKindAttention: "Take a look", client.InboxKindApproval: "To approve",
	client.InboxKindPlan:   "A plan to approve",
	client.InboxKindReview: "To review", client.InboxKindGaveUp: "Gave up", client.InboxKindBudget: "Out of budget", client.InboxKindBlocked: "Blocked",
}

func itemLine(item client.InboxItem, most int) string {
	line := needs[item.Kind] + ": " + display.Cut(display.Line(item.Card.Title), most/2)
	if item.Text != nil {
		line += " — " + display.Cut(display.Line(*item.Text), most)
	}
	return line
}

func itemMessage(site string, item client.InboxItem) message {
	return message{
		ID: "inbox:" + item.Id, Type: "inbox." + strings.ReplaceAll(scalar.Spell(item.Kind), "-", "_"), Timestamp: item.Since, Text: itemLine(item, 240),
		URL: site + "/inbox?item=" + url.QueryEscape(item.Id), Data: &item, subject: "Board: " + strings.ToLower(needs[item.Kind]),
	}
}

func summaryMessage(site string, count int, examples []client.InboxItem) message {
	text := fmt.Sprintf("%d things need you", count)
	m := message{Text: text + ".", URL: site + "/inbox", subject: "Board: " + text}
	if len(examples) > 0 {
		m.Text = text + ", among them:"
	}
	for _, item := range examples {
		m.Text += "\n" + itemLine(item, 100)
	}
	return m
}

func eventMessage(site string, event client.Change) message {
	m := message{
		ID: "event:" + client.Value(event.Cursor), Type: "event." + event.Kind, Timestamp: event.At,
		Text: display.EventLine(event.Event), URL: site, Data: &event,
	}
	if event.CardId != nil {
		m.URL += "/cards/" + *event.CardId
	}
	return m
}

func digestMessage(site string, due time.Time, digest client.Digest) message {
	return message{
		ID: fmt.Sprint("digest:", due.Unix()), Type: "digest", Timestamp: digest.Until, Text: strings.TrimSpace(display.Digest(digest, 100, site)),
		URL: site + "/digest?since=" + url.QueryEscape(digest.Since.UTC().Format(time.RFC3339)), Data: &digest, subject: "Board: the digest",
	}
}

func testMessage(site string) message {
	now := time.Now()
	return message{
		ID: fmt.Sprint("test:", now.UnixNano()), Type: "test", Timestamp: now, Text: "This is a test from Board. What needs you will come here.",
		URL: site + "/inbox", subject: "Board: a test",
	}
}
