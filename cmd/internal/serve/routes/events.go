package routes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"agentboard/cmd/internal/client"
)

// writeTimeout ends the stream of a reader that has stopped reading. It can resume.
const writeTimeout = 30 * time.Second

// streamEvents sends the feed as server-sent events, each with its cursor as its id.
func streamEvents(w http.ResponseWriter, c call) error {
	var query struct {
		Board string `json:"board,omitempty"`
		Since string `json:"since,omitempty"`
	}
	if err := readQuery(c, &query); err != nil {
		return err
	}
	feed := client.Feed{Since: cmp.Or(c.Header.Get("Last-Event-ID"), query.Since), Board: query.Board}
	started := false
	err := client.Follow(c.Context(), c.client, feed, func(page client.ChangePage) error {
		if !started {
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Accel-Buffering", "no")
			started = true
		}
		text, err := frames(page)
		if err != nil {
			return err
		}
		_ = c.connection.SetWriteDeadline(time.Now().Add(writeTimeout)) // Without one, the stream still works.
		_, err = w.Write(text)
		return errors.Join(err, c.connection.Flush())
	})
	if started {
		return nil // The reader learns why when it reconnects.
	}
	return err
}

func frames(page client.ChangePage) ([]byte, error) {
	var text bytes.Buffer
	for _, change := range page.Events {
		data, err := json.Marshal(eventOf(change.Event))
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "id: %s\ndata: %s\n\n", client.Value(change.Cursor), data)
	}
	if len(page.Events) == 0 {
		// An id with no data is no event, but gives a reader that has had none a place to resume from.
		fmt.Fprintf(&text, ": waiting\nid: %s\n\n", page.Cursor)
	}
	return text.Bytes(), nil
}
