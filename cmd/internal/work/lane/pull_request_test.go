package lane_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"agentboard/cmd/internal/client"
)

type object = map[string]any

// host stands in for the API that the real gh calls, with one pull request at most. Its branches are the rig's remote.
type host struct {
	*repoRig
	mu                    sync.Mutex
	branch, state, merged string
	created               int
	// verdict is the host's mergeStateStatus. failedAt and rejectedAt are the heads that a check and a reviewer have turned down.
	verdict, failedAt, rejectedAt string
	hidesChecks                   bool
}

func newHost(t *testing.T) *host {
	t.Helper()
	h := &host{repoRig: newRepoRig(t, "remote: origin", "land: pull-request"), verdict: "BLOCKED"}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	h.env = []string{"GH_REPO=github.localhost/acme/shop", "GH_HOST=github.localhost", "GH_TOKEN=made-up", "HTTP_PROXY=" + server.URL, "HTTPS_PROXY=" + server.URL}
	h.write("my shop/board.yaml", strings.Replace(h.read("my shop/board.yaml"), "lease: 20s", "lease: 10s", 1))
	return h
}

func (h *host) set(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *host) head() string {
	head, _ := h.tryIn(h.home, "rev-parse", "--quiet", "--verify", h.branch)
	return head
}

func (h *host) pullRequest() object {
	var checks, reviews []object
	if h.failedAt == h.head() {
		checks = append(checks, object{"__typename": "CheckRun", "name": "lint", "status": "COMPLETED", "conclusion": "FAILURE", "detailsUrl": "http://ci.localhost/7"})
	}
	if h.rejectedAt != "" {
		reviews = append(reviews, object{"author": object{"login": "reviewer"}, "state": "CHANGES_REQUESTED", "body": "Name it better", "commit": object{"oid": h.rejectedAt}})
	}
	return object{
		"id": "PR_1", "number": 1, "url": "http://github.localhost/acme/shop/pull/1", "state": h.state, "headRefName": h.branch, "baseRefName": "main",
		"headRefOid": h.head(), "mergeable": "MERGEABLE", "mergeStateStatus": h.verdict, "mergeCommit": object{"oid": h.merged},
		"headRepositoryOwner": object{"login": "acme"}, "reviews": object{"nodes": reviews},
		"statusCheckRollup": object{"nodes": []object{{"commit": object{"statusCheckRollup": object{"contexts": object{"nodes": checks}}}}}},
	}
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query, Head string
		Variables   struct{ Input object }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.URL.Path == "/repos/acme/shop/pulls" {
		h.created, h.branch, h.state = h.created+1, request.Head, "OPEN"
		w.WriteHeader(http.StatusCreated)
		return
	}
	data, err := h.answer(request.Query, request.Variables.Input)
	answer := object{"data": data}
	if err != nil {
		answer["errors"] = []object{{"message": err.Error()}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (h *host) answer(query string, input object) (object, error) {
	switch name := regexp.MustCompile(`(?:query|mutation) (\w+)|$`).FindStringSubmatch(query)[1]; name {
	case "RepositoryInfo":
		return object{"repository": object{"url": "http://github.localhost/acme/shop", "mergeCommitAllowed": true}}, nil
	case "PullRequestList":
		nodes := []object{}
		if h.created > 0 {
			nodes = append(nodes, h.pullRequest())
		}
		return object{"repository": object{"pullRequests": object{"nodes": nodes, "totalCount": len(nodes)}}}, nil
	case "PullRequestByNumber":
		if h.hidesChecks && strings.Contains(query, "statusCheckRollup") {
			return nil, errors.New("Resource not accessible by personal access token")
		}
		return object{"repository": object{"pullRequest": h.pullRequest()}}, nil
	case "PullRequestReopen":
		h.state = "OPEN"
		return object{"reopenPullRequest": object{"pullRequest": object{"id": "PR_1"}}}, nil
	case "PullRequestMerge":
		if input["expectedHeadOid"] != h.head() {
			return nil, errors.New("Head branch was modified")
		}
		h.state, h.merged = "MERGED", h.head()
		_, err := h.tryIn(h.home, "update-ref", "refs/heads/main", h.merged)
		return object{"mergePullRequest": object{"clientMutationId": ""}}, err
	default:
		if strings.Contains(query, "__type") { // gh asks what this host supports.
			return object{}, nil
		}
		return nil, fmt.Errorf("the stand-in lacks %s: %s", name, query)
	}
}

func (h *host) untilRound(card string, rounds int) string {
	h.t.Helper()
	h.until(fmt.Sprintf("round %d has its pull request", rounds), func() bool {
		return len(h.runs(card)) == rounds && h.change(card).State == client.ChangeStatePullRequest && h.card(card).Status == client.CardStatusReview
	})
	return h.change(card).Head
}

func TestOnePullRequestLastsThroughFailedChecksAndRequestedChanges(t *testing.T) {
	h := newHost(t)
	h.open()
	card := h.give("Add it", "echo $round > new", "--failure-limit", "5")
	head := h.untilRound(card, 1)
	h.set(func() { h.failedAt = head })
	head = h.untilRound(card, 2)
	h.wantText("the brief", h.brief(card), "The check lint failed: http://ci.localhost/7")
	h.set(func() { h.rejectedAt = head })
	head = h.untilRound(card, 3)
	h.wantText("the brief", h.brief(card), "reviewer asks for changes: Name it better")
	h.untilNote(card, "the host calls it blocked")
	h.set(func() { h.verdict, h.hidesChecks = "CLEAN", true })
	h.untilStatus(card, client.CardStatusDone)
	h.set(func() {
		if h.created != 1 || h.merged != head {
			t.Errorf("%d pull requests were made, and %s was merged, not %s", h.created, h.merged, head)
		}
	})
}

func TestAClosedPullRequestAsksAPersonAndIsReopened(t *testing.T) {
	h := newHost(t)
	h.open()
	card := h.give("Add it", "echo $round > new")
	h.untilRound(card, 1)
	h.set(func() { h.state = "CLOSED" })
	h.untilStatus(card, client.CardStatusBlocked)
	h.wantText("the inbox", h.board("inbox"), "was closed and not merged")
	h.board("move", card, "ready")
	head := h.untilRound(card, 2)
	h.set(func() { h.state, h.merged = "MERGED", head }) // by a person, on the host
	h.untilStatus(card, client.CardStatusDone)
	h.set(func() {
		if h.created != 1 {
			t.Errorf("%d pull requests were made", h.created)
		}
	})
}
