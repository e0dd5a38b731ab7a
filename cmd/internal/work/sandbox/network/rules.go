// Package network is a sandbox's one way out: a proxy in the lane that passes the hosts that were named, forwards the
// local ports that were named, and remembers what it refused.
package network

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Open is the entry that allows every host but this machine.
const Open = "open"

// Registries are allowed without being named: the common package registries, the toolchains' downloads, and GitHub's
// download addresses. github.com itself is not, since anyone could push to a repository of their own there.
var Registries = strings.Fields(`
	registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io nodejs.org
	proxy.golang.org sum.golang.org storage.googleapis.com go.dev dl.google.com
	pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
	index.crates.io static.crates.io static.rust-lang.org
	rubygems.org index.rubygems.org
	repo.maven.apache.org repo1.maven.org maven.google.com plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
	api.nuget.org repo.packagist.org repo.hex.pm builds.hex.pm pub.dev
	cdn.playwright.dev playwright.download.prss.microsoft.com
	codeload.github.com raw.githubusercontent.com objects.githubusercontent.com release-assets.githubusercontent.com`)

// chatter lists the hosts to which agents' programs and browsers send statistics and look for updates. They work as well
// without, so a refusal of these is not worth telling.
var chatter = strings.Fields(`
	*.datadoghq.com *.sentry.io statsig.anthropic.com downloads.claude.ai ab.chatgpt.com clients2.google.com update.googleapis.com`)

var webPorts = map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}

// entry allows a host, or with "*." before it the hosts below that one. With no port, it allows the web's two.
type entry struct{ host, port string }

var hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\*\.)?[a-z0-9_][a-z0-9_.-]{0,252}$`) })

// parse takes a host, a host and a port, or a URL.
func parse(text string) (e entry, err error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	whole := text
	if !strings.Contains(text, "://") {
		whole = "//" + text
	}
	u, err := url.Parse(whole)
	if err == nil {
		e = entry{strings.TrimSuffix(u.Hostname(), "."), cmp.Or(u.Port(), webPorts[u.Scheme])}
	}
	_, notAddress := netip.ParseAddr(e.host)
	port, notNumber := strconv.ParseUint(cmp.Or(e.port, "80"), 10, 16)
	_, notBareNumber := strconv.Atoi(e.host)
	switch {
	case notAddress != nil && !hostName().MatchString(e.host), notNumber != nil, port == 0, notBareNumber == nil:
		return e, fmt.Errorf("%q is no host; write one like example.com, *.example.com or localhost:5432, or the word open", text)
	case e.local() && e.port == "":
		return e, fmt.Errorf("%s needs its port, as in localhost:5432", text)
	}
	return e, nil
}

// Check says what is wrong with entries that a person wrote.
func Check(entries []string) error {
	for _, text := range entries {
		e, err := parse(text)
		if err != nil {
			return err
		} else if strings.Contains(text, "/") && !strings.Contains(text, "://") {
			return fmt.Errorf("only a whole host can be allowed, so write %s in the place of %s", e, text)
		}
	}
	return nil
}

// local reports whether a client would look for the host on its own loopback.
func (e entry) local() bool {
	address, err := netip.ParseAddr(e.host)
	return e.host == "localhost" || strings.HasSuffix(e.host, ".localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

func (e entry) onWebPort() bool { return e.port == "" || e.port == "80" || e.port == "443" }

// String is the entry as board.yaml would have it.
func (e entry) String() string {
	if e.onWebPort() && !e.local() {
		return e.host
	}
	return net.JoinHostPort(e.host, e.port)
}

// Rules say where a sandbox may connect to.
type Rules struct {
	open    bool
	entries []entry
}

// NewRules passes over an entry that names no host, such as a mirror's setting that is empty.
func NewRules(entries []string) (r Rules) {
	for _, text := range entries {
		if e, err := parse(text); e == (entry{host: Open}) {
			r.open = true
		} else if err == nil && !slices.Contains(r.entries, e) {
			r.entries = append(r.entries, e)
		}
	}
	return r
}

// Entries lists the rules as board.yaml would.
func (r Rules) Entries() (all []string) {
	if r.open {
		all = append(all, Open)
	}
	for _, e := range r.entries {
		if !slices.Contains(all, e.String()) {
			all = append(all, e.String())
		}
	}
	return all
}

// verdict says whether a host is allowed, and why.
type verdict int

const (
	refused verdict = iota
	// matched is for a host that only a pattern allows. Whoever owns its name could point it at this machine.
	matched
	named
)

func (r Rules) judge(wanted entry) (v verdict) {
	for _, e := range r.entries {
		domain, isPattern := strings.CutPrefix(e.host, "*")
		switch {
		case e.port != wanted.port && (e.port != "" || !wanted.onWebPort()):
		case e.host == wanted.host:
			return named
		case isPattern && strings.HasSuffix(wanted.host, domain):
			v = matched
		}
	}
	if r.open {
		v = matched
	}
	if address, err := netip.ParseAddr(wanted.host); wanted.local() || err == nil && nearby(address) {
		return refused
	}
	return v
}

// nearby reports whether an address is this machine's own, or on its link, where a cloud hands out the machine's credentials.
func nearby(address netip.Addr) bool {
	if address = address.Unmap().WithZone(""); !address.IsGlobalUnicast() {
		return true
	}
	own, _ := net.InterfaceAddrs() // With none known, loopback is still refused.
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		prefix, err := netip.ParsePrefix(a.String())
		return err == nil && prefix.Addr() == address
	})
}

// Advice says which hosts were refused, and gives the line that would allow them. owner is "agent" or "repo".
func Advice(owner string, hosts []string) string {
	quoted := slices.Clone(hosts)
	for i, host := range hosts {
		if strings.HasPrefix(host, "[") {
			quoted[i] = strconv.Quote(host)
		}
	}
	return fmt.Sprintf("The sandbox refused %s. To allow that, give the %s this line in board.yaml: network: [%s]",
		strings.Join(hosts, ", "), owner, strings.Join(quoted, ", "))
}
