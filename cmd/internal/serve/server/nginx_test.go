package server_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	api "agentboard/cmd/internal/client"
	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
)

// documentedLocation is the nginx block of docs/server.md.
func documentedLocation(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../../../docs/server.md")
	block := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("the page has no nginx block: %v", err)
	}
	return string(block[1])
}

// startNginx puts nginx, as the docs set it up, in front of a server, and returns its URL. It runs as one process of
// the test's own user, with all its files in a temporary folder.
func startNginx(t *testing.T, upstream string) string {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // where Debian has it, outside an ordinary user's PATH
	}
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	dir, address := t.TempDir(), free.Addr().String()
	settings := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(settings, fmt.Appendf(nil, `daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log off;
			client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
			server { listen %s; %s }
		}`, address, strings.ReplaceAll(documentedLocation(t), "http://127.0.0.1:7420", upstream)), 0o600); err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	nginx := exec.CommandContext(t.Context(), program, "-p", dir, "-c", settings, "-e", "stderr")
	nginx.Stderr = &output
	_ = free.Close()
	if err := nginx.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = nginx.Wait(); t.Failed() { // The end of the test's context kills it.
			t.Logf("nginx said:\n%s", &output)
		}
	})
	eventually(t, "nginx", func() bool {
		_, err := os.Stat(filepath.Join(dir, "nginx.pid")) // It is written once nginx listens.
		return err == nil
	})
	return "http://" + address
}

// behindNginx returns the owner's client, and one with no credential.
func behindNginx(t *testing.T) (signedIn, nobody client) {
	t.Helper()
	s := servertest.Start(t, func(c *server.Config) { c.TrustedProxies = []string{"127.0.0.1"} })
	nobody = anonymous(t, s)
	nobody.url = startNginx(t, s.URL)
	nobody = nobody.with("Origin", nobody.url)
	return nobody.bearer(s.OwnerToken), nobody
}

func TestTheDocsNginxCarriesSubscriptions(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, subscribe func(client, string) subscriber) { //nolint:thelper // a test's body
		c, _ := behindNginx(t)
		stream := subscribe(c, changesFromNow(c))
		for range 2 {
			card := c.createCard("Through nginx")
			stream.next().is("data.cardChanged.cardId", card)
		}
	})
}

func TestTheDocsNginxCarriesTheLargestAttachment(t *testing.T) {
	t.Parallel()
	c, _ := behindNginx(t)
	card, largest := c.createCard("Has a file"), strings.Repeat("0123456789abcdef", 25<<20/16)
	path := c.attach(card, "largest", largest).hasStatus(http.StatusCreated).header.Get("Location")
	if got := c.get(path).hasStatus(http.StatusOK).body; got != largest {
		t.Errorf("%d bytes went in, and %d others came out", len(largest), len(got))
	}
	// The refusal is the board's, which names the limit, and not a page of nginx's.
	c.attach(card, "larger", largest+"x").is("error.code", "TOO_LARGE")
}

func TestTheDocsNginxSaysHowABrowserCame(t *testing.T) {
	t.Parallel()
	c, browser := behindNginx(t)
	cookie := browser.with("X-Forwarded-Proto", "https").redeem(c.loginLink("owner")).ok().header.Get("Set-Cookie")
	if cookie == "" || strings.Contains(cookie, "Secure") {
		t.Errorf("over plain HTTP, the cookie is %q", cookie)
	}
}

func TestTheDocsNginxOutwaitsAClaim(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(documentedLocation(t), "proxy_read_timeout ")
	value, _, _ := strings.Cut(rest, ";")
	if timeout, err := time.ParseDuration(value); err != nil || timeout <= api.MaxWaitSeconds*time.Second {
		t.Errorf("proxy_read_timeout is %q, and a claim may wait %d s", value, api.MaxWaitSeconds)
	}
}
