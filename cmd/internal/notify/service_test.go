package notify

import (
	"net/url"
	"strings"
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
