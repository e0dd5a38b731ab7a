package network

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestEntriesAreReadAsPeopleWriteThem(t *testing.T) {
	written := []string{" Docs.Example.com. ", "https://api.example.com/v1", "http://127.0.0.1", "*.example.org:8443", "[::1]:5432", "192.0.2.7", "OPEN"}
	want := []string{"open", "docs.example.com", "api.example.com", "127.0.0.1:80", "*.example.org:8443", "[::1]:5432", "192.0.2.7"}
	if got := NewRules(written).Entries(); Check(written) != nil || !slices.Equal(got, want) {
		t.Errorf("they are read as %q, %v", got, Check(written))
	}
	for entry, want := range map[string]string{
		"localhost": "needs its port", "5432": "is no host", "a b": "is no host", "example.com:99999": "is no host", "*": "is no host",
		"a.example.com, b.example.com": "is no host", "": "is no host", "example.com/docs": "only a whole host",
	} {
		if err := Check([]string{entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", entry, err, want)
		}
	}
}

func TestOnlyItsOwnEntryAllowsAnAddressOfThisMachineOrItsLink(t *testing.T) {
	for _, address := range []string{"localhost:81", "app.localhost:81", "127.0.0.2:81", "[::1]:81", "[::ffff:127.0.0.1]:81", "0.0.0.0:81", "169.254.7.7:81", "[fe80::7]:81"} {
		wanted, err := parse(address)
		if err != nil || NewRules([]string{Open}).judge(wanted) != refused || NewRules([]string{address}).judge(wanted) != named {
			t.Errorf("%s is judged wrongly, or gives %v", address, err)
		}
	}
}

func TestANameThatOnlyAPatternAllowsMayNotLeadToThisMachine(t *testing.T) {
	service := httptest.NewServer(http.NotFoundHandler())
	defer service.Close()
	at, _ := url.Parse(service.URL)
	proxy := NewProxy(NewRules([]string{Open}), nil, nil)
	defer proxy.Close()
	// The dialer is asked directly, as it would be for a name that resolves to loopback.
	if conn, err := proxy.dial(t.Context(), "tcp", "localhost:"+at.Port()); err == nil || len(proxy.Refused()) != 1 {
		t.Errorf("it connected as %v, and refused %q", conn, proxy.Refused())
	}
}
