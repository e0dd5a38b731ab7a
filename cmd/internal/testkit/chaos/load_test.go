package chaos

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const clients = 24

// load is 24 clients of one agent that create, claim, comment on and finish cards, a third of them in sets, and
// two subscribers on each replica.
type load struct {
	t            *testing.T
	replicas     []*replica
	owner, agent string
	subscribers  []*subscriber
	finishes     atomic.Int64

	mu           sync.Mutex
	acknowledged []write
	undone       []span      // by restores
	diskFull     atomic.Bool // whether an error has said so

	cycle    sync.RWMutex // each client holds it from a create to a finish
	stopping atomic.Bool
	working  sync.WaitGroup
}

// write is something that a server said was done. Its value is a card's title, a comment's body, a run or a result.
type write struct{ kind, card, value string }

type subscriber struct {
	reading sync.Mutex // held to stall it

	mu   sync.Mutex
	seen []event
}

type event struct{ Cursor, ID string }

// span is the cursors between two, without either.
type span struct{ after, before int64 }

func startLoad(t *testing.T, replicas []*replica, owner string) *load {
	t.Helper()
	l := newLoad(t, replicas, owner)
	var listening sync.WaitGroup
	for i := range 2 * len(replicas) {
		s := &subscriber{}
		l.subscribers = append(l.subscribers, s)
		listening.Go(func() {
			for t.Context().Err() == nil {
				s.listen(t.Context(), replicas[i%len(replicas)], owner)
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
	for i := range clients {
		l.working.Go(func() { l.work(i) })
	}
	t.Cleanup(func() {
		l.working.Wait()
		listening.Wait()
	})
	return l
}

func newLoad(t *testing.T, replicas []*replica, owner string) *load {
	t.Helper()
	l := &load{t: t, replicas: replicas, owner: owner}
	var made struct{ Secret string }
	l.mutate(0, owner, `memberCreate(input: {name: "bot", runtime: "chaos", KEY}) { __typename }`, nil)
	l.mutate(0, owner, `tokenCreate(input: {member: "bot"}) { secret }`, &made)
	l.agent = made.Secret
	return l
}

type claim struct{ Card, Run struct{ ID string } }

func (c *claim) finishing(result string) string {
	return fmt.Sprintf(`cardFinish(input: {card: %q, run: %q, outcome: DONE, result: %q, KEY}) { __typename }`, c.Card.ID, c.Run.ID, result)
}

func (l *load) work(client int) {
	for l.t.Context().Err() == nil {
		if stopping := l.stopping.Load(); !l.workOnce(client, stopping) && stopping {
			return
		}
	}
}

// workOnce reports whether there was anything to claim.
func (l *load) workOnce(client int, stopping bool) bool {
	l.cycle.RLock()
	defer l.cycle.RUnlock()
	if !stopping {
		l.create(client)
	}
	if client%3 == 2 {
		return l.workSet(client) > 0
	}
	won := l.claim(client)
	if won != nil {
		l.finish(client, won)
	}
	return won != nil
}

// pause waits until no client has a request in flight or a run open, and keeps them so. The test's end resumes them too.
func (l *load) pause() (resume func()) {
	l.cycle.Lock()
	resume = sync.OnceFunc(l.cycle.Unlock)
	l.t.Cleanup(resume)
	return resume
}

func (l *load) create(client int) (card string) {
	var made claim
	title := rand.Text()
	if l.mutate(client, l.owner, fmt.Sprintf(`cardCreate(input: {title: %q, assignee: "bot", KEY}) { card { id } }`, title), &made) {
		l.acknowledge("card", made.Card.ID, title)
	}
	return made.Card.ID
}

func (l *load) claim(client int) *claim { return l.claimWith(client, "") }

func (l *load) claimWith(client int, input string) (won *claim) {
	if l.mutate(client, l.agent, `cardClaim(input: {`+input+` KEY}) { card { id } run { id } }`, &won) && won != nil {
		l.acknowledge("run", won.Card.ID, won.Run.ID)
	}
	return won
}

func (l *load) finish(client int, won *claim) {
	text := rand.Text()
	if l.mutate(client, l.agent, fmt.Sprintf(`cardComment(input: {card: %q, body: %q, KEY}) { __typename }`, won.Card.ID, text), nil) {
		l.acknowledge("comment", won.Card.ID, text)
	}
	if l.mutate(client, l.agent, won.finishing(text), nil) {
		l.acknowledge("finish", won.Card.ID, text)
		l.finishes.Add(1)
	}
}

// workSet claims up to four cards at once, renews and finishes them together, and returns how many it got.
func (l *load) workSet(client int) int {
	var won []claim
	if !l.mutate(client, l.agent, `cardsClaim(input: {first: 4, KEY}) { card { id } run { id } }`, &won) || len(won) == 0 {
		return 0
	}
	var beats, reports string
	text := rand.Text()
	for _, c := range won {
		l.acknowledge("run", c.Card.ID, c.Run.ID)
		beats += fmt.Sprintf("{card: %q, run: %q}", c.Card.ID, c.Run.ID)
		reports += fmt.Sprintf("{card: %q, run: %q, outcome: DONE, result: %q}", c.Card.ID, c.Run.ID, text+c.Run.ID)
	}
	var renewed, finished []struct{ Error *struct{ Message string } }
	l.mutate(client, l.agent, `cardsHeartbeat(input: {runs: [`+beats+`]}) { error { message } }`, &renewed)
	l.mutate(client, l.agent, `cardsFinish(input: {runs: [`+reports+`], KEY}) { error { message } }`, &finished)
	for i, result := range append(finished, renewed...) {
		if c := won[i%len(won)]; result.Error != nil {
			l.acknowledge("refusal", c.Card.ID, result.Error.Message)
		} else if i < len(finished) {
			l.acknowledge("finish", c.Card.ID, text+c.Run.ID)
			l.finishes.Add(1)
		}
	}
	return len(won)
}

func (l *load) acknowledge(kind, card, value string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged = append(l.acknowledged, write{kind, card, value})
}

func post(ctx context.Context, to *replica, token, accept, query string) (*http.Response, error) {
	body, _ := json.Marshal(map[string]string{"query": query})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+to.address+"/graphql", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}, "Authorization": {"Bearer " + token}}
	return web.Do(request)
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

type refusal struct {
	Message    string
	Extensions struct{ Code string }
}

// mutate reports whether a mutation was a success. A refusal is kept for the checker.
func (l *load) mutate(client int, token, field string, into any) bool {
	refused := l.send(client, token, field, into)
	if refused != nil {
		l.acknowledge("refusal", field, refused.Message)
	}
	return refused == nil
}

// send repeats a mutation with one idempotency key, on each replica in turn, until it has an answer.
func (l *load) send(client int, token, field string, into any) *refusal {
	query := "mutation { answer: " + strings.Replace(field, "KEY})", fmt.Sprintf("idempotencyKey: %q})", rand.Text()), 1) + " }"
	for try := client; l.t.Context().Err() == nil; try++ {
		var result struct {
			Data   struct{ Answer any }
			Errors []refusal
		}
		result.Data.Answer = into
		response, err := post(l.t.Context(), l.replicas[try%len(l.replicas)], token, "application/json", query)
		if err == nil {
			err = errors.Join(json.NewDecoder(response.Body).Decode(&result), response.Body.Close())
		}
		switch {
		case err != nil:
		case len(result.Errors) == 0:
			return nil
		case !slices.Contains([]string{"UNAVAILABLE", "RATE_LIMITED"}, result.Errors[0].Extensions.Code):
			return &result.Errors[0]
		case strings.Contains(result.Errors[0].Message, "disk is full"):
			l.diskFull.Store(true)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return &refusal{Message: "the test has ended"}
}

// listen follows the feed from the last event seen, until the connection ends.
func (s *subscriber) listen(ctx context.Context, on *replica, token string) {
	response, err := post(ctx, on, token, "text/event-stream", fmt.Sprintf(`subscription { cardChanged(since: %q) { cursor id } }`, s.cursor()))
	if err != nil {
		return
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		var result struct{ Data struct{ CardChanged *event } }
		if data, ok := strings.CutPrefix(line, "data: "); ok && json.Unmarshal([]byte(data), &result) == nil && result.Data.CardChanged != nil {
			s.record(*result.Data.CardChanged)
		}
	}
}

func (s *subscriber) record(e event) {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = append(s.seen, e)
}

func (s *subscriber) cursor() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.seen) == 0 {
		return "0"
	}
	return s.seen[len(s.seen)-1].Cursor
}

// progress waits until so many more cards are finished.
func (l *load) progress(cards int64) {
	goal := l.finishes.Load() + cards
	eventually(l.t, "the work goes on", func() bool { return l.finishes.Load() >= goal })
}
