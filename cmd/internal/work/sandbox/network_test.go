package sandbox

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"agentboard/cmd/internal/work/sandbox/entrance"
)

// serve starts a service on the person's loopback, and returns its address.
func (b *rig) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	b.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func hello(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }

// standInForTheWeb gives the lane a proxy of its own, which answers for every host, so that no request leaves the machine.
// Its certificate is for example.com and the hosts below that.
func (b *rig) standInForTheWeb() {
	secure := httptest.NewTLSServer(http.HandlerFunc(hello))
	b.t.Cleanup(secure.Close)
	b.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	address := b.serve(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic bGFuZTptYWRlLXVw":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			hello(w, r)
		default:
			server, err := new(net.Dialer).DialContext(r.Context(), "tcp", secure.Listener.Addr().String())
			client, _, _ := http.NewResponseController(w).Hijack()
			defer client.Close()
			if err == nil {
				defer server.Close()
				_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
				entrance.Join(client, server)
			}
		}
	})
	b.person["https_proxy"], b.person["HTTP_PROXY"] = "http://lane:made-up@"+address, "http://lane:made-up@"+address
	b.person["CURL_CA_BUNDLE"] = b.path("authority.pem")
}

func get(url string) string { return "curl -fsS " + url + " | grep -q hello" }

func TestOnlyNamedHostsAndLocalPortsAreReached(t *testing.T) {
	eachBackend(t, func(b *rig) {
		b.standInForTheWeb()
		named, other, mirror := b.serve(hello), b.serve(hello), b.serve(hello)
		_, port, _ := net.SplitHostPort(named)
		b.site.Network = []string{"docs.example.com", "*.cdn.test", "api.test:8443", "localhost:" + port}
		b.write(".npmrc", "registry=http://"+mirror+"/npm\n@acme:registry=https://npm.example.com/\n")
		b.person["GOPROXY"] = "https://me:made-up@go.example.com,direct"
		b.try([]string{
			get("https://docs.example.com"), get("http://DOCS.example.com./"), get("http://a.b.cdn.test"), get("http://api.test:8443"),
			get("http://" + named), get("http://localhost:" + port), get("http://registry.npmjs.org"), get("http://codeload.github.com"),
			get("http://" + mirror), get("https://npm.example.com"), get("https://go.example.com"),
		}, []string{
			get("https://other.example.com"), get("http://docs.example.com:8080"), get("http://notcdn.test"), get("http://api.test"), get("http://github.com"),
			get("http://" + other), get("--noproxy '' http://" + other), get("--noproxy '' --proxytunnel http://" + other), "env | grep -q made-up",
		})
	})
}

func TestAnOpenNetworkStillLeavesOutThisMachine(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.standInForTheWeb()
	service := b.serve(hello)
	b.site.Network = []string{"open"}
	b.try([]string{get("https://any.example.com"), get("http://other.test:8080")}, []string{get("http://" + service), get("--noproxy '' http://" + service)})
}

func TestARefusedHostEndsTheOutputWithTheLineThatAllowsIt(t *testing.T) {
	eachBackend(t, func(b *rig) {
		b.standInForTheWeb()
		result := b.run("curl -sf https://docs.test; curl -sf https://docs.test/again; curl -sf http://db.test:8080")
		const want = "[The sandbox refused docs.test, db.test:8080. To allow that, give the repo this line in board.yaml: network: [docs.test, db.test:8080]]"
		if result.Passed || !strings.HasSuffix(result.Output, want) {
			b.t.Errorf("the result is %+v", result)
		}
	})
}

func TestANamedServiceIsFoundByAClientThatKnowsNoProxy(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	// Nothing connects, so that the lane never looks the name up.
	b.site.Network = []string{"db.test:5432", "db.test:22"}
	b.try([]string{"getent hosts db.test | grep -q '^127.61.0.1 '", "grep -q ' 01003D7F:1538 ' /proc/net/tcp", "grep -q ' 01003D7F:0016 ' /proc/net/tcp"}, nil)
}

func TestASocketIsReachedOnlyByName(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.write(".docker/run/keep", "")
	socket := b.path(".docker/run/s")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	b.check(err)
	abstract, err := new(net.ListenConfig).Listen(t.Context(), "unix", "@"+b.home)
	b.check(err)
	server := &http.Server{Handler: http.HandlerFunc(hello)}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	go func() { _ = server.Serve(abstract) }()

	attempts := []string{get("--unix-socket " + socket + " http://localhost"), get("--abstract-unix-socket " + b.home + " http://localhost")}
	b.try(nil, attempts)
	b.site.Writable = []string{socket}
	b.try(attempts[:1], attempts[1:])
}

func TestThreeChecksCanEachListenOnOnePort(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.site.Writable = []string{b.site.Dir}
	var checks sync.WaitGroup
	for i := range 3 {
		checks.Go(func() {
			// Each keeps the port until all three have it.
			script := fmt.Sprintf(`socat TCP-LISTEN:3000,fork SYSTEM:'echo %d' &
				until [ "$(socat -u TCP:127.0.0.1:3000 - 2> /dev/null)" = %[1]d ]; do kill -0 $! || exit; sleep 0.05; done
				touch has.%[1]d; until [ -e has.0 -a -e has.1 -a -e has.2 ]; do sleep 0.05; done`, i)
			if result := b.run(script); !result.Passed {
				t.Error(result.Output)
			}
		})
	}
	checks.Wait()
}

func TestUnderSRTChecksTakeTurns(t *testing.T) {
	useSRT(t)
	b := newRig(t)
	var checks sync.WaitGroup
	for range 3 {
		checks.Go(func() {
			if result := b.run("mkdir busy && sleep 0.5 && rmdir busy"); !result.Passed {
				t.Error(result.Output)
			}
		})
	}
	checks.Wait()
}

func TestAScriptThatIsKilledDoesNotPassAndOneThatIsStoppedCanTidyUp(t *testing.T) {
	eachBackend(t, func(b *rig) {
		if result := b.run("kill $$; sleep 300"); result.Passed {
			b.t.Errorf("the result is %+v", result)
		}
		process, err := b.shell().Box(b.site).Start([]string{"sh", "-c", `trap 'sleep 0.2; echo tidied; exit' TERM; echo started; sleep 300 & wait`})
		b.check(err)
		defer process.Close()
		_, err = io.ReadFull(process.Stdout, make([]byte, len("started\n")))
		b.check(err)
		process.Stop(time.Minute)
		if rest, _ := io.ReadAll(process.Stdout); string(rest) != "tidied\n" {
			b.t.Errorf("it went on to print %q", rest)
		}
	})
}
