package github

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/textproto"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentboard/cmd/internal/plaintext"
)

const (
	ghTimeout = 2 * time.Minute
	// ghSignedOut is gh's exit code when it has no token.
	ghSignedOut = 4
)

// Object is a request's variables, or a mutation's input.
type Object = map[string]any

// RefusedError is the host's own answer that it will not do one thing. Any other error would meet every request.
type RefusedError struct {
	// Type is that of a GraphQL error, such as NOT_FOUND. A REST answer has a Status.
	Type, Message string
	Status        int
}

func (e *RefusedError) Error() string { return e.Message }

// IsRefusal reports whether the host has refused a request, and with any types given, whether for one of those.
func IsRefusal(err error, types ...string) bool {
	refusal, ok := errors.AsType[*RefusedError](err)
	return ok && (len(types) == 0 || slices.Contains(types, refusal.Type))
}

// Query runs a GraphQL query, which must declare $owner and $name. After a refusal, answer has the parts that were given.
func (r Repo) Query(ctx context.Context, query string, variables Object, answer any) error {
	all := Object{"owner": r.Owner, "name": r.Name}
	maps.Copy(all, variables)
	return r.graphQL(ctx, query, all, answer)
}

// Mutate runs one mutation, such as addComment, and decodes a selection of its payload. The selection may be empty.
func (r Repo) Mutate(ctx context.Context, mutation string, input Object, selection string, payload any) error {
	query := fmt.Sprintf("mutation($input: %s%sInput!) { payload: %s(input: $input) { clientMutationId %s } }",
		strings.ToUpper(mutation[:1]), mutation[1:], mutation, selection)
	return r.graphQL(ctx, query, Object{"input": input}, &struct{ Payload any }{payload})
}

func (r Repo) graphQL(ctx context.Context, query string, variables Object, answer any) error {
	input, err := json.Marshal(Object{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	body, err := r.send(ctx, request{path: "graphql", input: input, writes: strings.HasPrefix(query, "mutation")})
	if err != nil {
		return err
	}
	whole := struct {
		Data   any
		Errors []RefusedError
	}{Data: answer}
	if err := json.Unmarshal(body, &whole); err != nil {
		return fmt.Errorf("read the answer of %s: %w", r.Host, err)
	} else if len(whole.Errors) > 0 {
		return &whole.Errors[0]
	}
	return nil
}

// Get reads a path of the REST API, below the repository's own.
func (r Repo) Get(ctx context.Context, path string, answer any) error {
	body, err := r.send(ctx, request{path: r.restPath(path)})
	if err != nil {
		return err
	}
	return json.Unmarshal(body, answer)
}

func (r Repo) restPath(path string) string { return "repos/" + r.Owner + "/" + r.Name + "/" + path }

type request struct {
	path   string
	input  []byte
	writes bool
	flags  []string
}

type response struct {
	status int
	header http.Header
	body   []byte
}

// send makes one request in its turn, and returns the body of a successful answer.
func (r Repo) send(ctx context.Context, q request) ([]byte, error) {
	limits := limitsOf(r.Host)
	if err := limits.begin(ctx, q); err != nil {
		return nil, err
	}
	answer, err := r.gh(ctx, q)
	if err == nil && r.Charge != nil {
		r.Charge(q.api())
	}
	switch err = cmp.Or(limits.end(q, answer), err); {
	case err != nil:
		return nil, err
	case answer.status == http.StatusUnauthorized:
		return nil, r.signedOut()
	case answer.status >= http.StatusInternalServerError:
		return nil, fmt.Errorf("%s answered with the status %d", r.Host, answer.status)
	case answer.status >= http.StatusBadRequest:
		return nil, &RefusedError{Status: answer.status, Message: fmt.Sprintf("%s (HTTP %d)", answer.complaint().Message, answer.status)}
	}
	return answer.body, nil
}

// complaint is the first error in an answer of either API, if it has one.
func (a response) complaint() RefusedError {
	var body struct {
		Message string
		Errors  []RefusedError
	}
	if _ = json.Unmarshal(a.body, &body); body.Message == "" && len(body.Errors) > 0 { // A body that is no object holds none.
		return body.Errors[0]
	}
	return RefusedError{Message: body.Message}
}

func (r Repo) signedOut() error {
	return fmt.Errorf("gh is not signed in to %s; run `gh auth login --hostname %[1]s`", r.Host)
}

// command runs gh outside any checkout, so that it reads no settings of a worker's.
func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "gh", args...) //nolint:gosec // No text of a card's is among the arguments.
	// The person's own settings must not colour the answer, or add to it.
	cmd.Env = append(slices.Clone(r.Environ), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "GH_DEBUG=0")
	cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = "/", &syscall.SysProcAttr{Setsid: true}, 10*time.Second
	return cmd
}

func (r Repo) gh(ctx context.Context, q request) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	args := append([]string{"api", q.path, "--hostname", r.Host, "--include"}, q.flags...)
	if q.input != nil {
		args = append(args, "--input", "-")
	}
	cmd := r.command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(q.input), &stderr
	out, err := cmd.Output()

	// gh also fails when the host refuses, and has then printed the answer.
	answer, answered := parseResponse(out)
	switch {
	case answered && (err == nil || answer.status >= http.StatusBadRequest || json.Valid(answer.body)):
		return answer, nil
	case errors.Is(err, exec.ErrNotFound):
		return response{}, errors.New("the program gh is not installed; get it from https://cli.github.com, and run `gh auth login`")
	case cmd.ProcessState.ExitCode() == ghSignedOut:
		return response{}, r.signedOut()
	}
	return response{}, fmt.Errorf("gh got no answer from %s: %s", r.Host, cmp.Or(plaintext.CutMiddle(strings.TrimSpace(stderr.String()), 1000), fmt.Sprint(err)))
}

// parseResponse reads what `gh api --include` prints. The body has been decoded already, whatever the headers say.
func parseResponse(out []byte) (answer response, ok bool) {
	head, body, _ := bytes.Cut(out, []byte("\n\r\n"))
	lines := textproto.NewReader(bufio.NewReader(strings.NewReader(string(head) + "\n\r\n")))
	first, _ := lines.ReadLine() // It is there, though it may be empty.
	header, err := lines.ReadMIMEHeader()
	words := strings.Fields(first)
	if err != nil || len(words) < 2 {
		return answer, false
	}
	status, err := strconv.Atoi(words[1])
	return response{status, http.Header(header), body}, err == nil
}
