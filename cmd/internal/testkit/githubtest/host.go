// Package githubtest is a loopback stand-in for GitHub, for the real gh to talk to. It has one repository, acme/shop.
//
// It checks each query against the part of GitHub's schema that is in its .graphql files, and counts its points as
// GitHub does. A GraphQL type is the Go type of that name, and a field is its field or method of that name. So a new
// part of the API is a .graphql file, and a Go file beside it.
package githubtest

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// Viewer is whom gh is signed in as.
const Viewer = "operator"

const token = "made-up"

// Host is the stand-in. Read and change it, and all that it holds, only inside Do.
type Host struct {
	// Name is the host's, and Environ is what makes gh use it. Whatever else gh asks for with that is refused.
	Name    string
	Environ []string

	// Roles are the collaborators' by login: admin, maintain, write, triage or read. At first only Viewer has one.
	Roles map[string]string
	// SignedOut refuses gh's token.
	SignedOut bool
	Limits

	// Git is the bare repository that holds the branches. Pull requests need it.
	Git          string
	PullRequests []*PullRequest
	Issues       []*Issue
	Labels       []string
	Rules        Rules
	// Template is the repository's, for pull requests. HidesChecks makes the token one that may not read checks.
	Template    string
	HidesChecks bool

	t      testing.TB
	mu     sync.Mutex
	routes *http.ServeMux
	nodes  map[string]any
	clock  time.Time
	// secure is the address at which an Enterprise host speaks TLS.
	secure string
	// numbers counts the issues and the pull requests together.
	numbers int
	// branches are as of the last look. trials are by their two commits, and rollups by their one.
	branches map[string]string
	trials   map[string]trial
	rollups  map[string]*StatusCheckRollup
	jobs     []*CheckRun
	onMerge  []func(*PullRequest)
}

// Start starts github.localhost, which gh treats as it does github.com. Repos of one host share their rate limits and
// permissions within a process, so a test that uses the client in its own process needs StartEnterprise.
func Start(t testing.TB) *Host {
	t.Helper()
	h := start(t)
	h.Name = "github.localhost"
	h.Environ = append(h.Environ, "GH_TOKEN="+token)
	return h
}

func start(t testing.TB) *Host {
	t.Helper()
	h := &Host{t: t, Roles: map[string]string{Viewer: "write"}, routes: http.NewServeMux(), nodes: map[string]any{}}
	h.trials, h.rollups = map[string]trial{}, map[string]*StatusCheckRollup{}
	h.nodes[repositoryID] = &Repository{h}
	h.routes.HandleFunc("POST /graphql", h.serveGraphQL)
	h.handle("GET collaborators/{login}/permission", h.servePermission)
	h.handle("GET actions/runs/{id}", h.withJob(serveRun))
	h.handle("GET actions/jobs/{id}/logs", h.withJob(h.redirectToLog))
	h.routes.HandleFunc("GET /logs/{id}", h.withJob(serveLog))
	proxy := httptest.NewServer(h)
	t.Cleanup(proxy.Close)
	h.Environ = []string{"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "GH_CONFIG_DIR=" + t.TempDir()}
	return h
}

// Address is the repository's, as board.yaml takes it.
func (h *Host) Address() string { return h.Name + "/acme/shop" }

// Do runs a function while no request is being answered.
func (h *Host) Do(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notice()
	f()
}

// handle adds a route of the REST API, such as "GET branches/{name}", below the repository's own.
func (h *Host) handle(pattern string, handler http.HandlerFunc) {
	h.routes.HandleFunc(strings.Replace(pattern, " ", " /repos/acme/shop/", 1), func(w http.ResponseWriter, r *http.Request) {
		if h.charge(w, "core", &h.Requests, 1) {
			handler(w, r)
		} else {
			refuse(w, http.StatusForbidden, "API rate limit exceeded for user ID 1.")
		}
	})
}

// ServeHTTP answers as a proxy would, for this host alone.
func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if name, _, _ := net.SplitHostPort(r.Host); r.Method == http.MethodConnect && (name == h.Name || name == h.logHost()) {
		h.tunnel(w)
		return
	}
	switch {
	case r.Host == h.logHost() && strings.HasPrefix(r.URL.Path, "/logs/"):
		h.routes.ServeHTTP(w, r)
		return
	case r.Host == h.Name && r.URL.Path == "/api/graphql":
		r.URL.Path = "/graphql"
	case r.Host == h.Name && strings.HasPrefix(r.URL.Path, "/api/v3/"):
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/api/v3")
	case r.Host != "api."+h.Name:
		refuse(w, http.StatusBadGateway, "The stand-in is not "+r.Host)
		return
	}
	if h.SignedOut || r.Header.Get("Authorization") != "token "+token {
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	} else if !h.throttle(w) {
		h.notice()
		h.routes.ServeHTTP(w, r)
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // gh may have been killed.
}

func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, object{"message": message})
}

// register gives an object the id by which Query.node finds it.
func (h *Host) register(node any) (id string) {
	id = fmt.Sprint("N_", len(h.nodes))
	h.nodes[id] = node
	return id
}

func (h *Host) nextNumber() int {
	h.numbers++
	return h.numbers
}

// now is in whole seconds, as GitHub's times are, and is later each time.
func (h *Host) now() time.Time {
	if h.clock = h.clock.Add(time.Second); h.clock.Before(time.Now()) {
		h.clock = time.Now().UTC().Truncate(time.Second)
	}
	return h.clock
}
