package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"agentboard/store/fault"
)

// hangUp, as a scripted answer, closes the connection after the request was read.
const hangUp = ""

// scripted serves the answers in turn, and returns a way to read the variables that it was sent.
func scripted(t *testing.T, answers ...string) (*Client, func() []string) {
	t.Helper()
	var mu sync.Mutex
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Variables json.RawMessage }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		mu.Lock()
		answer := answers[min(len(sent), len(answers)-1)]
		sent = append(sent, string(body.Variables))
		mu.Unlock()
		if answer == hangUp {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return New(server.URL, "secret").WithRetry(time.Minute, nil), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(sent)
	}
}

func refusal(code fault.Code) string {
	return fmt.Sprintf(`{"errors":[{"message":"100%% refused","extensions":{"code":%q}}]}`, code)
}

func TestUnsetInputsAreLeftOutButFalseAndEmptyAreSent(t *testing.T) {
	c, sent := scripted(t, `{"data":{}}`)
	input := MemberUpdateInput{Member: "ada", Disabled: new(false), Repos: []string{}}
	if _, err := MemberUpdate(t.Context(), c.WithRetry(0, nil), input); err != nil {
		t.Fatal(err)
	}
	if want := `{"input":{"member":"ada","repos":[],"disabled":false}}`; sent()[0] != want {
		t.Errorf("sent %s, want %s", sent()[0], want)
	}
}

func TestAWriteWhoseAnswerIsLostIsRepeatedWithTheSameKey(t *testing.T) {
	c, sent := scripted(t, hangUp, refusal(fault.Unavailable), `{"data":{"cardComment":{"comment":{"id":"7"}}}}`)
	answer, err := CardComment(t.Context(), c, CardCommentInput{Card: "t_1", Body: "hi"})
	if err != nil || answer.CardComment.Comment.Id != "7" {
		t.Fatalf("got %+v, %v", answer, err)
	}
	if got := sent(); len(got) != 3 || got[0] != got[2] || !strings.Contains(got[0], "idempotencyKey") {
		t.Errorf("sent %q", got)
	}
}

func TestAWriteWithoutAKeyIsNotRepeated(t *testing.T) {
	c, sent := scripted(t, hangUp)
	if _, err := TokenCreate(t.Context(), c, TokenCreateInput{Member: "ada"}); !fault.Is(err, fault.Unavailable) || len(sent()) != 1 {
		t.Errorf("got %v after %d requests", err, len(sent()))
	}
}

func TestARefusalKeepsItsCodeAndIsNotRepeated(t *testing.T) {
	c, sent := scripted(t, refusal(fault.LeaseLost))
	_, err := CardHeartbeat(t.Context(), c, CardHeartbeatInput{Card: "t_1"})
	if !fault.Is(err, fault.LeaseLost) || fault.From(err).Message != "100% refused" || len(sent()) != 1 {
		t.Errorf("got %v after %d requests", err, len(sent()))
	}
}

func TestSomethingThatIsNoBoardIsNamed(t *testing.T) {
	c, _ := scripted(t, "<html>")
	if _, err := Me(t.Context(), c); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c.URL()) {
		t.Errorf("got %v", err)
	}
}

func TestInvalidUTF8IsRefusedRatherThanChanged(t *testing.T) {
	c, sent := scripted(t, `{"data":{}}`)
	_, err := CardCreate(t.Context(), c, CardCreateInput{Title: "ok", Body: new("caf\xe9")})
	if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "body") || len(sent()) != 0 {
		t.Errorf("got %v after %d requests", err, len(sent()))
	}
}

func TestFollowResumesFromItsCursorAfterAnOutage(t *testing.T) {
	c, sent := scripted(t,
		`{"data":{"changes":{"events":[],"cursor":"4"}}}`,
		hangUp,
		`{"data":{"changes":{"events":[{"id":"9"}],"cursor":"5"}}}`)
	done := errors.New("done")
	err := Follow(t.Context(), c.WithRetry(0, nil), Feed{}, func(page ChangePage) error {
		if len(page.Events) > 0 {
			return done
		}
		return nil
	})
	if got := sent(); !errors.Is(err, done) || len(got) != 3 || !strings.Contains(got[2], `"since":"4"`) {
		t.Errorf("got %v after sending %q", err, got)
	}
}

func TestRetryingForeverEndsWithTheContext(t *testing.T) {
	c, _ := scripted(t, hangUp)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Me(ctx, c.WithRetry(RetryForever, func(error) { cancel() })); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAFinalReportIsCleanedAndCutWithMarks(t *testing.T) {
	report := CleanReport("`start` 🎉\x00\xff" + strings.Repeat("é", 1<<20) + "the end")
	for _, want := range []string{"`start` 🎉\uFFFD\uFFFD", "characters cut", "the end", "were replaced"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	if n := utf8.RuneCountInString(report); n > 20_000 || !utf8.ValidString(report) {
		t.Errorf("the report has %d characters, valid: %t", n, utf8.ValidString(report))
	}
	if got := CleanReport("fine"); got != "fine" {
		t.Errorf("a clean report became %q", got)
	}
}
