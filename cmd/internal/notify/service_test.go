package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/discord"
)

func TestALongTextIsSplitAndLosesNothing(t *testing.T) {
	text := strings.Repeat("A line\n", 900) + strings.Repeat("日", 3000)
	parts := split(text, usualLongest)
	for _, part := range parts {
		if len(part) > 4096 || !utf8.ValidString(part) {
			t.Errorf("a part has %d bytes, or a broken character", len(part))
		}
	}
	if strings.ReplaceAll(strings.Join(parts, ""), "\n", "") != strings.ReplaceAll(text, "\n", "") {
		t.Error("the parts do not make the text")
	}
}

func TestAnotherTryGoesOnFromThePartThatFailed(t *testing.T) {
	var requests atomic.Int32
	arrived := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			http.Error(w, "{}", http.StatusBadRequest)
			return
		}
		body, _ := io.ReadAll(r.Body)
		arrived <- string(body[:1])
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	s, err := newService(&url.URL{Scheme: "ntfy", Host: server.Listener.Addr().String(), Path: "/topic", RawQuery: "scheme=http"})
	if err != nil {
		t.Fatal(err)
	}
	long := message{Text: strings.Repeat("a", 3000) + "\n" + strings.Repeat("b", 3000)}
	if first, second := s.send(t.Context(), long), s.send(t.Context(), long); first == nil || second != nil {
		t.Fatalf("the two tries gave %v and %v", first, second)
	}
	if len(arrived) != 2 || <-arrived != "a" || <-arrived != "b" {
		t.Error("the parts did not arrive once each, in order")
	}
}

// Discord's host cannot be changed, so this sends nothing, and asks shoutrrr what it would send.
func TestDiscordGetsEveryLineOfADigest(t *testing.T) {
	s, err := newService(&url.URL{Scheme: "discord", User: url.User("token"), Host: "1"})
	if err != nil {
		t.Fatal(err)
	}
	var chat discord.Service
	if err := chat.Initialize(s.address, nil); err != nil {
		t.Fatal(err)
	}
	digest, got := strings.Join(strings.Split("abcdefghijklmnop", ""), "\n"), ""
	for _, batch := range discord.CreateItemsFromPlain(digest, chat.Config.SplitLines) {
		for _, item := range batch {
			got += item.Text
		}
	}
	if got != digest {
		t.Errorf("Discord would get %q", got)
	}
}
