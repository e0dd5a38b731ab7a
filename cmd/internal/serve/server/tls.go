package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

// certificate follows a pair of PEM files, so that a renewal needs no restart.
type certificate struct {
	config Config

	mu       sync.Mutex
	current  *tls.Certificate
	modified [2]time.Time
}

// newTLSConfig returns nil when the server is to speak plain HTTP.
func newTLSConfig(config Config) (*tls.Config, error) {
	if config.TLSCert == "" {
		return nil, nil
	}
	c := &certificate{config: config}
	if err := c.reload(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.get}, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reload(); err != nil {
		c.config.Logger.Warn("keeping the certificate in use", "error", err)
	}
	return c.current, nil
}

func (c *certificate) reload() error {
	var modified [2]time.Time
	for i, path := range []string{c.config.TLSCert, c.config.TLSKey} {
		if info, err := os.Stat(path); err == nil {
			modified[i] = info.ModTime()
		}
	}
	if c.current != nil && modified == c.modified {
		return nil
	}
	c.modified = modified
	pair, err := tls.LoadX509KeyPair(c.config.TLSCert, c.config.TLSKey)
	if err != nil {
		return fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	c.current = &pair
	return nil
}

func (s *Server) warnOfPlainHTTP(listener net.Listener) {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() && s.config.TLSCert == "" {
		s.config.Logger.Warn("serving plain HTTP beyond loopback: anyone on the network path can read tokens and passwords. "+
			"Use --tls-cert and --tls-key, or let only a TLS proxy or a private network reach this address", "address", address.String())
	}
}
