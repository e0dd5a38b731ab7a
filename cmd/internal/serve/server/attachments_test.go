package server_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"testing"

	"agentboard/cmd/internal/testkit/servertest"
)

func (c client) attach(card, name, content string) reply {
	c.t.Helper()
	return c.send(http.MethodPost, "/api/attachments?"+url.Values{"card": {card}, "name": {name}}.Encode(), content)
}

func TestAFileComesBackWholeAndOnlyAsADownload(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	noise := make([]byte, 5<<19) // two pieces and a half
	_, _ = rand.Read(noise)
	content := "<html><script>alert(1)</script>" + string(noise)
	uploader := c.with("Content-Type", "text/html").with("Idempotency-Key", "once")
	card := c.createCard("Has a file")
	path := uploader.attach(card, `a "b".html`, content).hasStatus(http.StatusCreated).header.Get("Location")
	uploader.attach(card, `a "b".html`, content).is("id", "1")
	c.query(`{ attachment(id: 1) { path } }`).is("data.attachment.path", path)

	got := c.get(path).hasStatus(http.StatusOK)
	if got.body != content {
		t.Errorf("%d bytes went in, and %d others came out", len(content), len(got.body))
	}
	for name, want := range map[string]string{
		"Content-Type":            "application/octet-stream",
		"Content-Disposition":     `attachment; filename="a \"b\".html"`,
		"X-Content-Type-Options":  "nosniff",
		"Content-Security-Policy": "default-src 'none'; sandbox",
	} {
		if got.header.Get(name) != want {
			t.Errorf("%s is %q, want %q", name, got.header.Get(name), want)
		}
	}
}

func TestOneMembersStalledUploadsHoldUpNobodyElse(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	card := c.createCard("Has a file")
	secret, _ := c.addMember("ada", "codex")
	reading := make(chan struct{}, 10)
	// The server says "100 Continue" when it begins to read a body.
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { reading <- struct{}{} }})
	for range cap(reading) {
		body, never := io.Pipe()
		defer never.Close()
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/api/attachments?name=slow&card="+card, body)
		if err != nil {
			t.Fatal(err)
		}
		request.Header = c.bearer(secret).with("Expect", "100-continue").header
		go func() {
			if response, err := c.http.Do(request); err == nil {
				_ = response.Body.Close()
			}
		}()
	}
	eventually(t, "the first uploads", func() bool { return len(reading) >= 2 })
	c.attach(card, "quick.txt", "text").hasStatus(http.StatusCreated)
	if len(reading) != 2 {
		t.Errorf("%d of one member's uploads are being read, want 2", len(reading))
	}
}

func TestFileRoutesRefuseWithTheirCause(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	c.mutate("teamCreate", object{"slug": "red", "name": "Red"}, "__typename").ok()
	c.mutate("boardUpdate", object{"board": "main", "team": "red"}, "__typename").ok()
	card := c.createCard("Private")
	path := c.attach(card, "a.txt", "secret").header.Get("Location")
	secret, _ := c.addMember("eve", "codex")

	for code, replies := range map[string][]reply{
		"UNAUTHENTICATED": {anonymous(t, s).get(path), anonymous(t, s).attach(card, "b.txt", "x")},
		"NOT_FOUND":       {c.bearer(secret).get(path), c.bearer(secret).attach(card, "b.txt", "x")},
		"TOO_LARGE":       {c.attach(card, "big", strings.Repeat("x", 27<<20))},
		"INVALID": {
			c.attach(card, "../a", "x"), c.attach(card, "a\x00", "x"), c.get("/api/attachments/first"),
			c.with("Content-Type", "multipart/form-data; boundary=b").attach(card, "form", "--b--"),
		},
	} {
		for _, r := range replies {
			r.is("error.code", code)
		}
	}
}
