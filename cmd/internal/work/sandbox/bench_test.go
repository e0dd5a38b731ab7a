package sandbox

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/provider"
)

// compare runs two things by turns, so that both meet the same load, and returns the median time of each.
func compare(b *testing.B, one, other func() time.Duration) (first, second time.Duration) {
	b.Helper()
	var ones, others []time.Duration
	for b.Loop() {
		ones, others = append(ones, one()), append(others, other())
	}
	slices.Sort(ones)
	slices.Sort(others)
	b.ReportMetric(0, "ns/op")
	return ones[len(ones)/2], others[len(others)/2]
}

// BenchmarkStart times a worker from its start to its first output, with this machine's own toolchains.
func BenchmarkStart(b *testing.B) {
	r := newRig(b)
	r.person = environment.Parse(os.Environ())
	start := func(off bool) func() time.Duration {
		box := r.shell().Box(r.site)
		box.Off, box.Network = off, []string{"localhost:8080"}
		box.Agent = Agent{Programs: provider.For("claude-code", nil), State: r.path("programs"), Variables: map[string]string{"HOME": r.home}}
		return func() time.Duration {
			began := time.Now()
			process, err := box.Start([]string{"echo"})
			r.check(err)
			_, err = io.ReadFull(process.Stdout, make([]byte, 1))
			took := time.Since(began)
			process.Stop(time.Second)
			process.Close()
			r.check(err)
			return took
		}
	}
	plain, confined := compare(b, start(true), start(false))
	b.ReportMetric(float64(confined-plain)/float64(time.Millisecond), "ms-added")
	b.ReportMetric(float64(confined)/float64(plain), "confined/plain")
}

// BenchmarkDownload has curl fetch a gigabyte over TLS from loopback, directly and through the proxy.
func BenchmarkDownload(b *testing.B) {
	const pieces = 1 << 10
	piece := make([]byte, 1<<20)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(pieces*len(piece)))
		for range pieces {
			_, _ = w.Write(piece)
		}
	}))
	defer server.Close()
	r := newRig(b)
	r.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	r.person["CURL_CA_BUNDLE"], r.site.Network = r.path("authority.pem"), []string{server.URL}
	download := func(off bool) func() time.Duration {
		return func() time.Duration {
			r.site.Off = off
			seconds, err := strconv.ParseFloat(r.pass("curl -fsS --noproxy '' -o /dev/null -w '%{time_total}' "+server.URL), 64)
			r.check(err)
			return time.Duration(seconds * float64(time.Second))
		}
	}
	direct, proxied := compare(b, download(true), download(false))
	b.ReportMetric(float64(proxied)/float64(direct), "proxied/direct")
	b.ReportMetric(pieces/proxied.Seconds(), "MiB/s")
}
