package server_test

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

// runCommand runs `board serve` until stop is called, and returns its greeting.
func runCommand(t *testing.T) (greeting string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	output, input := io.Pipe()
	cmd := server.Command()
	cmd.SetArgs([]string{"--log-level", "error"})
	cmd.SetOut(input)
	result := make(chan error, 1)
	go func() {
		result <- cmd.ExecuteContext(ctx)
		_ = input.Close()
	}()
	for lines := bufio.NewScanner(output); !strings.Contains(greeting, "Data") && lines.Scan(); {
		greeting += lines.Text() + "\n"
	}
	return greeting, func() {
		cancel()
		if err := <-result; err != nil {
			t.Fatal(err)
		}
	}
}

func readLine(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

func TestFirstStartNeedsNothingSetUp(t *testing.T) {
	dir := storetest.DataDir(t)
	t.Setenv(datadir.Variable, dir)
	t.Setenv("DATABASE_URL", "")
	t.Setenv("BOARD_LISTEN", "127.0.0.1:0")
	t.Setenv("ORG_OWNER", "grace")
	local := func() client {
		return owner(t, &servertest.Server{URL: readLine(t, dir, datadir.URLFile), OwnerToken: readLine(t, dir, datadir.TokenFile)})
	}

	greeting, stop := runCommand(t)
	c := local()
	link := regexp.MustCompile(regexp.QuoteMeta(c.url) + `/login#(\S+)`).FindStringSubmatch(greeting)
	if link == nil {
		t.Fatalf("no sign-in link in %q", greeting)
	}
	c.mutate("signInWithLink", object{"secret": link[1]}, "member { name }").is("data.signInWithLink.member.name", "grace")
	card := c.createCard("kept")
	if info, err := os.Stat(filepath.Join(dir, datadir.TokenFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}
	stop()

	greeting, stop = runCommand(t)
	defer stop()
	if strings.Contains(greeting, "/login#") {
		t.Errorf("a later start wrote a secret to a pipe: %q", greeting)
	}
	local().query(`{ cards { nodes { id } } }`).is("data.cards.nodes.id", card)
}

func TestBadSettingIsNamedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	for cause, config := range map[string]server.Config{
		"--listen takes":    {Listen: "7420"},
		"is in use":         {Listen: taken.Listener.Addr().String()},
		"--public-url":      {PublicURL: "https://example.com/board"},
		"--cors-origins":    {CORSOrigins: []string{"*"}},
		"--trusted-proxies": {TrustedProxies: []string{"proxy"}},
		"go together":       {TLSCert: "cert.pem"},
		"absent.pem":        {TLSCert: "absent.pem", TLSKey: "absent.pem"},
	} {
		config.DataDir = filepath.Join(t.TempDir(), "data")
		if _, err := server.Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		if _, err := os.Stat(config.DataDir); err == nil {
			t.Errorf("%s: the data folder was made", cause)
		}
	}
}

func TestRecoversByItselfWhenTheDatabaseComesBack(t *testing.T) {
	t.Parallel()
	config := localpg.Config{Dir: storetest.DataDir(t)}
	startDatabase := func() *localpg.Server {
		database, err := localpg.Start(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = database.Close() })
		return database
	}
	database := startDatabase()
	// The test answers no pings while it restarts the database.
	c := owner(t, servertest.Start(t, func(config *server.Config) { config.DatabaseURL, config.KeepAlive = database.URL(), time.Hour }))
	stream := c.connect(currentProtocol).subscribe("1", changesFromNow(c))
	before := c.createCard("before")
	stream.next().is("data.cardChanged.cardId", before)

	if err := database.Close(); err != nil {
		t.Fatal(err)
	}
	c.query(whoAmI).refused("UNAVAILABLE")
	c.bearer("unchecked").query(whoAmI).hasStatus(http.StatusServiceUnavailable).refused("UNAVAILABLE")
	c.mutate("cardCreate", object{"title": "during"}, "card { id }").refused("UNAVAILABLE")
	c.get("/readyz").hasStatus(http.StatusServiceUnavailable)
	c.get("/healthz").hasStatus(http.StatusOK)

	startDatabase()
	eventually(t, "the server to be ready", func() bool { return c.get("/readyz").status == http.StatusOK })
	after := c.createCard("after")
	stream.next().is("data.cardChanged.cardId", after)
}

func TestScheduleHoldsAcrossARestart(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	secret, _ := c.addMember("ada", "codex")
	due := time.Now().Add(2 * time.Second).In(time.FixedZone("", -(9*60+30)*60))
	c.mutate("cardCreate", object{"title": "later", "assignee": "ada", "scheduledFor": due.Format(time.RFC3339Nano)}, "card { id }").ok()
	s.Restart()

	claim := c.bearer(secret).mutate("cardClaim", object{"waitSeconds": 30}, "run { claimedAt }")
	claimed, err := time.Parse(time.RFC3339Nano, claim.at("data.cardClaim.run.claimedAt"))
	if err != nil || claimed.Before(due.Truncate(time.Millisecond)) {
		t.Fatalf("due at %v, claimed at %v (%v)", due, claimed, err)
	}
}

func TestShutdownAnswersAWaitingRequest(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	secret, _ := c.addMember("ada", "codex")
	answers := make(chan reply, 1)
	go func() {
		defer close(answers)
		answers <- c.bearer(secret).query(`mutation {
			cardCreate(input: {title: "begun"}) { card { id } }
			cardClaim(input: {waitSeconds: 50}) { runToken } }`)
	}()
	eventually(t, "the request to begin", func() bool { return strings.Contains(c.query(`{ cards { nodes { title } } }`).body, "begun") })
	s.Stop()
	(<-answers).hasStatus(http.StatusServiceUnavailable).refused("UNAVAILABLE", "shutting down")
}

func TestMetricsAreOnlyOnTheirOwnListener(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(config *server.Config) { config.MetricsListen = "127.0.0.1:0" })
	c := owner(t, s)
	c.connect(currentProtocol)
	c.mutate("cardCreate", object{"title": " "}, "card { id }").refused("INVALID")
	if strings.Contains(c.get("/metrics").body, "board_database_up") {
		t.Error("the public listener serves metrics")
	}
	c.url = regexp.MustCompile(`url=(\S+)/metrics`).FindStringSubmatch(s.Logs())[1]
	mentions(t, c.get("/metrics").body, "board_database_up 1", "board_streams_open 1",
		`board_graphql_errors_total{code="INVALID"} 1`, `board_http_requests_total{route="/graphql",status="200"} 1`)
}

func TestServesTLSAndSecuresTheCookie(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(http.NotFoundHandler())
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	s := servertest.Start(t, func(config *server.Config) { config.TLSCert, config.TLSKey = file, file })
	c := owner(t, s)
	c.http = donor.Client()
	mentions(t, c.redeem(c.loginLink("owner")).header.Get("Set-Cookie"), "__Host-board_session=", "Secure")

	if err := os.WriteFile(file, []byte("half a renewal"), 0o600); err != nil {
		t.Fatal(err)
	}
	c.http.CloseIdleConnections()
	c.query(whoAmI).ok()
	mentions(t, s.Logs(), "keeping the certificate in use")
}
