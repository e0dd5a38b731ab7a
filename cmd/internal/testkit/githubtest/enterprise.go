package githubtest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// StartEnterprise starts a host with a name of its own, which gh reaches over TLS and at Enterprise's paths.
func StartEnterprise(t testing.TB) *Host {
	t.Helper()
	h := start(t)
	h.Name = "github." + strings.ToLower(rand.Text()) + ".test"
	public, private, keyErr := ed25519.GenerateKey(nil)
	subject := &x509.Certificate{DNSNames: []string{h.Name, h.logHost()}, NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, subject, subject, public, private)
	trusted := filepath.Join(t.TempDir(), "trusted.pem")
	if err := errors.Join(keyErr, err, os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600)); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(h)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	h.secure = server.Listener.Addr().String()
	h.Environ = append(h.Environ, "GH_ENTERPRISE_TOKEN="+token, "SSL_CERT_FILE="+trusted, "SSL_CERT_DIR="+filepath.Dir(trusted))
	return h
}

// tunnel joins a connection to the host's own TLS port.
func (h *Host) tunnel(w http.ResponseWriter) {
	server, err := new(net.Dialer).DialContext(h.t.Context(), "tcp", h.secure)
	if err != nil {
		refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	gh, _, _ := http.NewResponseController(w).Hijack() // HTTP/1 always allows it.
	_, _ = io.WriteString(gh, "HTTP/1.1 200 OK\r\n\r\n")
	for _, ends := range [][2]net.Conn{{gh, server}, {server, gh}} {
		go func() {
			_, _ = io.Copy(ends[0], ends[1]) // Either end may hang up.
			_ = ends[0].Close()
		}()
	}
}
