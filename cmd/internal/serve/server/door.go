package server

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"agentboard/store/fault"
)

var (
	errNoCredential = fault.New(fault.Unauthenticated, "no credential: send `Authorization: Bearer TOKEN`, or sign in")
	errNotBearer    = fault.New(fault.Unauthenticated, "Authorization must be `Bearer` and a token")
	errCrossOrigin  = fault.New(fault.Forbidden, "this request comes from another origin's page, which may not use the sign-in cookie. "+
		"If the board is behind a proxy, start it with --public-url")
)

// door finds where a request comes from and which credential it carries.
// The database checks that credential.
type door struct {
	publicURL string
	proxies   []netip.Prefix
	origins   *http.CrossOriginProtection
}

func newDoor(config Config) (*door, error) {
	proxies, err := parseNetworks(config.TrustedProxies)
	if err != nil {
		return nil, fmt.Errorf("--trusted-proxies: %w", err)
	}
	d := &door{publicURL: config.PublicURL, proxies: proxies, origins: http.NewCrossOriginProtection()}
	if d.publicURL != "" {
		err = d.origins.AddTrustedOrigin(d.publicURL)
	}
	return d, err
}

// secret returns the request's credential. An Authorization header is final:
// however bad, it never falls back to the cookie.
func (d *door) secret(r *http.Request) (string, error) {
	if values, sent := r.Header["Authorization"]; sent {
		return bearerToken(values[0])
	}
	cookie, err := r.Cookie(d.cookieName(r))
	if err != nil || cookie.Value == "" {
		return "", errNoCredential
	}
	if d.crossOrigin(r) {
		return "", errCrossOrigin
	}
	if strings.HasPrefix(cookie.Value, keyedPrefix) {
		return cookie.Value + r.Header.Get(keyHeader), nil
	}
	return cookie.Value, nil
}

func bearerToken(authorization string) (string, error) {
	words := strings.Fields(authorization)
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return "", errNotBearer
	}
	return words[1], nil
}

// crossOrigin reports whether another origin's page made the request. The
// standard check passes every GET, which a websocket begins with, so the
// request is judged as if it were a POST.
func (d *door) crossOrigin(r *http.Request) bool {
	asWrite := *r
	asWrite.Method = http.MethodPost
	return d.origins.Check(&asWrite) != nil
}

// secure reports whether the browser reached the server over TLS.
func (d *door) secure(r *http.Request) bool {
	if r.TLS != nil || (d.trusts(peer(r)) && r.Header.Get("X-Forwarded-Proto") == "https") {
		return true
	}
	return strings.HasPrefix(d.publicURL, "https://")
}

// clientAddress is the nearest hop that is not a trusted proxy. The client may
// have made up any hop beyond that.
func (d *door) clientAddress(r *http.Request) netip.Addr {
	client := peer(r)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		address, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !d.trusts(client) {
			break
		}
		client = address.Unmap()
	}
	return client
}

func (d *door) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(d.proxies, func(network netip.Prefix) bool { return network.Contains(address) })
}

func peer(r *http.Request) netip.Addr {
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address is in no network
	return address.Addr().Unmap()
}

// authenticate returns ctx acting as the holder of secret, and their name.
func (s *Server) authenticate(ctx context.Context, secret string) (context.Context, string, error) {
	ctx, caller, err := s.store.Admit(ctx, secret)
	if err != nil {
		return nil, "", err
	}
	noteOf(ctx).member = caller.Name
	return ctx, caller.Name, nil
}
