package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// The defaults of [Config].
const (
	DefaultListen                     = "127.0.0.1:7420"
	DefaultLeaseMinutes               = 60
	DefaultOwner                      = "owner"
	DefaultMaxStreamsPerMember        = 256
	DefaultMaxOperationsPerConnection = 100
	DefaultMaxRequestsPerSecond       = 500
	// DefaultKeepAlive is well under the 30 seconds after which the least
	// patient proxies drop an idle connection.
	DefaultKeepAlive = 10 * time.Second
)

// Config is a server's settings. A zero value means the default.
type Config struct {
	// Listen is the address to serve on. Port 0 takes a free one.
	Listen string
	// DataDir receives the owner's token and the server's address, and holds
	// the private PostgreSQL if there is one. It is required.
	DataDir string
	// DatabaseURL names a PostgreSQL to use in place of a private one.
	DatabaseURL string
	// DatabaseListenURL is a direct connection for LISTEN, needed when
	// DatabaseURL goes through a pooler in transaction mode.
	DatabaseListenURL string
	// Owner is the name of the member that the first start creates.
	Owner string
	// LeaseMinutes is the lease of a run whose claim, agent and board set none.
	// 0 never expires.
	LeaseMinutes *int

	// PublicURL is the address that browsers use, if a proxy stands between.
	PublicURL string
	// TrustedProxies are the addresses and networks whose X-Forwarded-For and
	// X-Forwarded-Proto are believed.
	TrustedProxies []string
	// CORSOrigins may call the API from a browser, with a bearer token.
	CORSOrigins []string
	// TLSCert and TLSKey are PEM files, read again when they change.
	TLSCert, TLSKey string
	// MetricsListen is where to serve Prometheus metrics. Default: nowhere.
	MetricsListen string
	// NotesURL turns note paths in cards into links.
	NotesURL string

	// MaxStreamsPerMember bounds a member's open websockets and event streams.
	MaxStreamsPerMember int
	// MaxOperationsPerConnection bounds what one websocket has running at once.
	MaxOperationsPerConnection int
	// MaxRequestsPerSecond is each member's rate.
	MaxRequestsPerSecond int
	// KeepAlive is how often an idle stream carries a ping.
	KeepAlive time.Duration

	Version string
	Logger  *slog.Logger
}

// normalize fills in the defaults, and refuses settings that cannot work.
func (c *Config) normalize() error {
	setDefault(&c.Listen, DefaultListen)
	setDefault(&c.LeaseMinutes, new(DefaultLeaseMinutes))
	setDefault(&c.Owner, DefaultOwner)
	setDefault(&c.MaxStreamsPerMember, DefaultMaxStreamsPerMember)
	setDefault(&c.MaxOperationsPerConnection, DefaultMaxOperationsPerConnection)
	setDefault(&c.MaxRequestsPerSecond, DefaultMaxRequestsPerSecond)
	setDefault(&c.KeepAlive, DefaultKeepAlive)
	setDefault(&c.Logger, slog.New(slog.DiscardHandler))

	switch {
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case c.DatabaseListenURL != "" && c.DatabaseURL == "":
		return errors.New("DATABASE_LISTEN_URL is set without DATABASE_URL")
	case c.MaxStreamsPerMember < 0, c.MaxOperationsPerConnection < 0, c.MaxRequestsPerSecond < 0:
		return errors.New("--max-streams-per-member, --max-requests-per-second and --max-operations-per-connection cannot be negative")
	}

	var err error
	if c.PublicURL != "" {
		if c.PublicURL, err = parseOrigin(c.PublicURL); err != nil {
			return fmt.Errorf("--public-url: %w", err)
		}
	}
	origins := make([]string, len(c.CORSOrigins))
	for i, origin := range c.CORSOrigins {
		if origins[i], err = parseOrigin(origin); err != nil {
			return fmt.Errorf("--cors-origins: %w", err)
		}
	}
	c.CORSOrigins = origins
	return nil
}

func setDefault[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// parseOrigin spells an origin as a browser does in its Origin header.
func parseOrigin(text string) (string, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || !isOrigin(u) {
		return "", fmt.Errorf("%q is not a scheme and host with no path, such as https://board.example.com", text)
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPort), nil
}

func isOrigin(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	namesOneHost := u.Host != "" && !strings.Contains(u.Host, "*")
	hasMore := strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" || u.User != nil
	return isHTTP && namesOneHost && !hasMore
}

func parseNetworks(texts []string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if address, err := netip.ParseAddr(text); err == nil {
			text = fmt.Sprintf("%s/%d", address, address.BitLen())
		}
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not an address or a network, such as 127.0.0.1 or 10.0.0.0/8", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
