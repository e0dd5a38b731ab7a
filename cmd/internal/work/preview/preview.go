// Package preview runs a repo's preview command in the sandbox, and gives each web server that it starts an address.
//
// A browser sends a host's cookies to all its ports. So a preview listens on a loopback host of its own, which is never
// the board's: it neither gets nor sets the board's cookie, and to the board its page is another site.
package preview

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/entrance"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// searchPeriod is the time between looks for new servers.
const searchPeriod = 200 * time.Millisecond

// localAddress is how servers say where they listen.
var localAddress = regexp.MustCompile(`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)`)

// Preview is one run of the command.
type Preview struct {
	// Setup, if there is one, runs before Command.
	Setup, Command string
	// Output gets what the command prints.
	Output func(text []byte)
	// Ready is told the address of each server once that answers, and the port that it has in the sandbox. It may be
	// called concurrently.
	Ready func(address string, port uint16)
}

// Run returns when the command or ctx has ended, and nothing of the preview is left but its checkout.
func (p Preview) Run(ctx context.Context, checkout *workspace.Checkout) error {
	if p.Setup != "" {
		if result, err := checkout.Run(ctx, p.Setup, p.Output); err != nil || !result.Passed {
			return cmp.Or(err, failure("setup", result))
		}
	}
	result, err := p.runCommand(ctx, checkout)
	if err == nil && !result.Passed {
		return failure("preview", result)
	}
	return err
}

// failure repeats the end of a script's output, which says how it ended and which hosts it was refused.
func failure(what string, result sandbox.Result) error {
	lines := strings.Split(result.Output, "\n")
	return fault.New(fault.Conflict, "the %s failed:\n%s", what, strings.Join(lines[max(0, len(lines)-3):], "\n"))
}

func (p Preview) runCommand(ctx context.Context, checkout *workspace.Checkout) (sandbox.Result, error) {
	var working sync.WaitGroup
	defer working.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	door, err := entrance.OpenDoor(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	var seen sync.Map
	found := func(port uint16) {
		if _, known := seen.LoadOrStore(port, true); !known {
			working.Go(func() { p.serve(ctx, door, port) })
		}
	}
	script := sandbox.Script{Text: p.Command, Door: door, Live: p.Output, Variables: map[string]string{"BROWSER": "none"}}
	if checkout.Site().SharesLoopback() { // The machine's other ports are open there too, so only the command's output tells.
		script.Live = func(text []byte) {
			p.Output(text)
			for _, match := range localAddress.FindAllSubmatch(text, -1) {
				if port, err := strconv.ParseUint(string(match[1]), 10, 16); err == nil && port > 0 {
					found(uint16(port))
				}
			}
		}
	} else {
		working.Go(func() {
			for wait(ctx) {
				for _, port := range door.Ports(ctx) {
					found(port)
				}
			}
		})
	}
	return checkout.Serve(ctx, script)
}

func wait(ctx context.Context) (goOn bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(searchPeriod):
		return true
	}
}

// serve waits until a port answers HTTP, and then passes requests on to it until ctx ends.
func (p Preview) serve(ctx context.Context, door *entrance.Door, port uint16) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return door.Dial(ctx, port) }}
	defer transport.CloseIdleConnections()
	inner := &url.URL{Scheme: "http", Host: fmt.Sprint("localhost:", port), Path: "/"}
	for !answers(ctx, transport, inner) {
		if !wait(ctx) {
			return
		}
	}
	listener, err := listen(ctx)
	if err != nil {
		p.Output(fmt.Appendf(nil, "[Port %d cannot be given an address: %v]\n", port, err))
		return
	}
	server := &http.Server{Handler: proxy(transport, inner, listener.Addr().String()), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	p.Ready("http://"+listener.Addr().String(), port)
	_ = server.Serve(listener) // It ends with ctx.
}

func answers(ctx context.Context, transport http.RoundTripper, address *url.URL) bool {
	response, err := transport.RoundTrip((&http.Request{URL: address, Header: http.Header{}}).WithContext(ctx))
	if err == nil {
		_ = response.Body.Close() // Any answer will do.
	}
	return err == nil
}

// listen takes one of the many loopback hosts, so that previews share no cookies with each other either. macOS has
// only one beside the board's.
func listen(ctx context.Context) (net.Listener, error) {
	var part [2]byte
	_, _ = rand.Read(part[:]) // It cannot fail.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.62.%d.%d:0", part[0], part[1]%254+1))
	if err != nil {
		return new(net.ListenConfig).Listen(ctx, "tcp", "[::1]:0")
	}
	return listener, nil
}

// proxy has the server see requests to localhost, since development servers refuse hosts that they do not know.
func proxy(transport http.RoundTripper, inner *url.URL, outer string) http.Handler {
	pass := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(inner)
			if r.In.Header.Get("Origin") == "http://"+outer {
				r.Out.Header.Set("Origin", "http://"+inner.Host)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if to, err := response.Location(); err == nil && to.Host == inner.Host {
				to.Host = outer
				response.Header.Set("Location", to.String())
			}
			return nil
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != outer { // Another site may have pointed its own name here.
			http.Error(w, "This preview is at http://"+outer, http.StatusMisdirectedRequest)
			return
		}
		pass.ServeHTTP(w, r)
	})
}
