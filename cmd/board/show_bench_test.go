package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/servertest"
)

// BenchmarkShowAgainstCurl runs `board show` and curl in turn, as whole processes that send the same
// query to the same server, and reports the ratios of their median times.
func BenchmarkShowAgainstCurl(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "board")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	server := servertest.Start(b)
	c := client.New(server.URL, server.OwnerToken)
	defer c.Close()
	created, err := client.CardCreate(b.Context(), c, client.CardCreateInput{Title: "Fix the cart total", Body: new("It is a cent off.")})
	if err != nil {
		b.Fatal(err)
	}
	card := created.CardCreate.Card.Id
	// The client's own request is caught on its way, so that curl sends the very same.
	var request []byte
	catcher := client.InProcess(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { request, _ = io.ReadAll(r.Body) }))
	_, _ = client.CardShow(b.Context(), catcher, card, display.Shown)

	show := stopwatch{args: []string{binary, "show", card}}
	curl := stopwatch{args: []string{
		"curl", "-fsS", server.URL + "/graphql", "-d", string(request),
		"-H", "Content-Type: application/json", "-H", "Authorization: Bearer " + server.OwnerToken,
	}}
	env := []string{"PATH=" + os.Getenv("PATH"), "BOARD_URL=" + server.URL, "BOARD_TOKEN=" + server.OwnerToken}
	for b.Loop() {
		show.run(b, env)
		curl.run(b, env)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(show.wall), "show-ms")
	b.ReportMetric(median(curl.wall), "curl-ms")
	b.ReportMetric(median(show.wall)/median(curl.wall), "wall-ratio")
	b.ReportMetric(median(show.cpu)/median(curl.cpu), "cpu-ratio")
}

type stopwatch struct {
	args      []string
	wall, cpu []time.Duration
}

func (s *stopwatch) run(b *testing.B, env []string) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), s.args[0], s.args[1:]...)
	cmd.Env = env
	start := time.Now()
	output, err := cmd.CombinedOutput()
	s.wall = append(s.wall, time.Since(start))
	if err != nil || !bytes.Contains(output, []byte("a cent off")) {
		b.Fatalf("%s: %v\n%s", s.args[0], err, output)
	}
	s.cpu = append(s.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
