package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/elazarl/goproxy"
	"golang.org/x/net/http/httpproxy"

	"agentboard/cmd/internal/work/sandbox/entrance"
)

const (
	// JavaOptions is the variable that every Java program reads, since Java passes over the usual ones.
	JavaOptions = "JAVA_TOOL_OPTIONS"

	dialTime = 30 * time.Second
	// mostRefusals bounds what a worker can put on its card by asking for host after host.
	mostRefusals = 20
)

// Variables point the common tools at a proxy.
func Variables(address string) map[string]string {
	host, port, _ := net.SplitHostPort(address)
	env := map[string]string{
		// Node 22 warns at each start that its proxy is experimental, which fails any test that wants an empty standard error.
		"NODE_USE_ENV_PROXY": "1", "NODE_NO_WARNINGS": "1",
		"YARN_HTTP_PROXY": "http://" + address, "YARN_HTTPS_PROXY": "http://" + address,
		JavaOptions: fmt.Sprintf("-Dhttp.proxyHost=%s -Dhttp.proxyPort=%s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s "+
			"-Daether.connector.http.useSystemProperties=true", host, port),
	}
	for name, value := range map[string]string{"HTTP_PROXY": "http://" + address, "HTTPS_PROXY": "http://" + address, "NO_PROXY": "localhost,127.0.0.1,::1,0.0.0.0,.localhost"} {
		env[name], env[strings.ToLower(name)] = value, value
	}
	return env
}

// Proxy serves one sandbox.
type Proxy struct {
	rules Rules
	// next gives the lane's own proxy for a URL, or nil.
	next func(*url.URL) (*url.URL, error)
	// nextProxies are the addresses that it may give.
	nextProxies map[entry]bool
	handler     *goproxy.ProxyHttpServer
	server      *http.Server
	// life ends with Close, and takes every connection with it.
	life context.Context //nolint:containedctx // It is the proxy's own lifetime.
	end  context.CancelFunc

	mu        sync.Mutex
	refusals  []string
	onRefusal func(host string)
}

// NewProxy makes a proxy, which goes on through the one that the lane's variables name. onRefusal may be nil. It hears once
// of each host that is refused.
func NewProxy(rules Rules, lane map[string]string, onRefusal func(host string)) *Proxy {
	either := func(name string) string { return cmp.Or(lane[name], lane[strings.ToLower(name)]) }
	next := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	silent := log.New(io.Discard, "", 0)
	p := &Proxy{rules: rules, next: next.ProxyFunc(), onRefusal: onRefusal, handler: goproxy.NewProxyHttpServer()}
	p.nextProxies = map[entry]bool{}
	for _, e := range NewRules([]string{next.HTTPProxy, next.HTTPSProxy}).entries {
		p.nextProxies[entry{e.host, cmp.Or(e.port, "80")}] = true
	}
	p.life, p.end = context.WithCancel(context.Background())
	p.server = &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: silent}
	p.handler.Logger, p.handler.KeepAcceptEncoding, p.handler.ConnectDial = silent, true, p.tunnel
	p.handler.Tr = &http.Transport{
		Proxy:       func(r *http.Request) (*url.URL, error) { return p.next(r.URL) },
		DialContext: p.dial, DisableCompression: true, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12},
	}
	return p
}

// Locals are the addresses on this machine's loopback that the sandbox must have on its own.
func (p *Proxy) Locals() (addresses []string) {
	for _, e := range p.rules.entries {
		if e.local() {
			addresses = append(addresses, e.String())
		}
	}
	return addresses
}

// Services are the other machines' ports that were named and are not the web's, such as a database's. Their clients know
// nothing of proxies.
func (p *Proxy) Services() (addresses []string) {
	for _, e := range p.rules.entries {
		if !e.local() && !e.onWebPort() && !strings.HasPrefix(e.host, "*") && net.ParseIP(e.host) == nil {
			addresses = append(addresses, e.String())
		}
	}
	return addresses
}

// Serve answers as an HTTP proxy, in the background.
func (p *Proxy) Serve(listener net.Listener) {
	go func() { _ = p.server.Serve(listener) }() // It ends with Close.
}

// Forward passes each connection on to one of Locals or Services, in the background.
func (p *Proxy) Forward(listener net.Listener, address string) {
	context.AfterFunc(p.life, func() { _ = listener.Close() })
	go func() {
		for p.life.Err() == nil {
			client, err := listener.Accept()
			if err != nil {
				time.Sleep(10 * time.Millisecond) // The lane may be short of files for a moment.
				continue
			}
			go func() {
				defer client.Close()
				if server, err := new(net.Dialer).DialContext(p.life, "tcp", address); err == nil {
					defer server.Close()
					defer context.AfterFunc(p.life, func() { _ = server.Close() })()
					entrance.Join(client, server)
				}
			}()
		}
	}()
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.end()
	_ = p.server.Close() // Its listeners have nothing to flush.
	p.handler.Tr.CloseIdleConnections()
}

// Refused lists the hosts that were refused, as board.yaml would name them.
func (p *Proxy) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refusals)
}

// ServeHTTP refuses at once, so that no tool is left waiting.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wanted, err := parse(net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), webPorts[r.URL.Scheme], "80")))
	switch {
	case err != nil || strings.HasPrefix(wanted.host, "*"):
		http.Error(w, "This is the proxy of Board's sandbox, and the request names no host.", http.StatusBadRequest)
	case p.rules.judge(wanted) == refused:
		p.note(wanted)
		http.Error(w, Advice("agent or the repo", []string{wanted.String()}), http.StatusForbidden)
	default:
		p.handler.ServeHTTP(w, r)
	}
}

func (p *Proxy) note(wanted entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	host := wanted.String()
	if NewRules(chatter).judge(wanted) != refused || slices.Contains(p.refusals, host) || len(p.refusals) == mostRefusals {
		return
	}
	if p.refusals = append(p.refusals, host); p.onRefusal != nil {
		p.onRefusal(host)
	}
}

// tunnel connects to a host that is allowed, through the lane's own proxy if it has one.
func (p *Proxy) tunnel(network, address string) (net.Conn, error) {
	next, err := p.next(&url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	} else if next == nil {
		return p.dial(p.life, network, address)
	}
	through := p.handler.NewConnectDialToProxyWithHandler(next.String(), func(r *http.Request) {
		if password, _ := next.User.Password(); next.User != nil {
			r.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(next.User.Username()+":"+password)))
		}
	})
	if through == nil {
		return nil, fmt.Errorf("the lane's own proxy must be an HTTP one, and is %s", next.Scheme)
	}
	return through(network, address)
}

// dial connects to a host that is allowed, or to the lane's own proxy.
func (p *Proxy) dial(_ context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTime}
	if wanted, err := parse(address); err != nil {
		return nil, err
	} else if p.rules.judge(wanted) != named && !p.nextProxies[wanted] {
		dialer.Control = func(_, found string, _ syscall.RawConn) error {
			if at, err := netip.ParseAddrPort(found); err != nil || nearby(at.Addr()) {
				p.note(wanted)
				return errors.New("the sandbox reaches this machine only at an address that is named")
			}
			return nil
		}
	}
	conn, err := dialer.DialContext(p.life, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(p.life, func() { _ = conn.Close() }) // Most are closed long before.
	return conn, nil
}
