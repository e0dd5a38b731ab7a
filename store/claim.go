package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"agentboard/graph/model"
)

// A waiting claim holds no connection. When a queue may have work, one goroutine gives its waiters a turn each,
// oldest first, and stops when the work is taken: 500 waiters and one card make one claim, not 500. An offer is only
// a hint, and board_card_claim decides.

const (
	// askAgain keeps a waiting agent from looking absent.
	askAgain = time.Minute
	// turnLimit keeps a claim that is stuck on a lock from holding up the others.
	turnLimit = time.Second
)

// wish is what a waiter would take. If one waiter finds nothing, so would the others with the same wish.
type wish struct {
	member, agent, board, repo string
	dispatch, unassigned       bool
}

// drawsFrom reports whether a queue is worth a try. A queue is an agent's name, or "" for the unassigned cards.
func (w wish) drawsFrom(queue string) bool {
	switch {
	case queue == "":
		return w.unassigned
	case w.agent != "":
		return queue == w.agent
	}
	return w.dispatch || queue == w.member
}

type waiter struct {
	wish wish
	turn chan chan<- bool // answered with whether it won
	gone chan struct{}
}

type waiters struct {
	woken chan struct{}

	mu      sync.Mutex
	waiting []*waiter
	offers  map[string]int // how many cards each queue may have
}

func newWaiters() *waiters { return &waiters{woken: make(chan struct{}, 1), offers: map[string]int{}} }

func (ws *waiters) join(wish wish) (w *waiter, leave func()) {
	w = &waiter{wish: wish, turn: make(chan chan<- bool), gone: make(chan struct{})}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.waiting = append(ws.waiting, w)
	return w, func() {
		close(w.gone)
		ws.mu.Lock()
		defer ws.mu.Unlock()
		ws.waiting = slices.DeleteFunc(ws.waiting, func(other *waiter) bool { return other == w })
	}
}

func (ws *waiters) empty() bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return len(ws.waiting) == 0
}

func (ws *waiters) offer(queue string, cards int) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.waiting) == 0 {
		return
	}
	ws.offers[queue] = min(ws.offers[queue]+cards, math.MaxInt16)
	select {
	case ws.woken <- struct{}{}:
	default:
	}
}

// offerFor offers the queues of cards that are ready, and of agents whose run ended and may have freed a place.
func (ws *waiters) offerFor(entries []*entry) {
	for _, e := range entries {
		if e.Card != nil && (e.Card.Status == "ready" || e.Event.Kind == "finished") {
			ws.offer(e.Card.AssigneeName, 1)
		}
	}
}

func (ws *waiters) dispatch(ctx context.Context) {
	for {
		select {
		case <-ws.woken:
		case <-ctx.Done():
			return
		}
		ws.mu.Lock()
		offers, waiting := maps.Clone(ws.offers), slices.Clone(ws.waiting)
		clear(ws.offers)
		ws.mu.Unlock()

		dry := map[wish]bool{}
		for queue, cards := range offers {
			for _, w := range waiting {
				if cards == 0 || dry[w.wish] || !w.wish.drawsFrom(queue) {
					continue
				}
				if tried, won := w.giveTurn(); won {
					cards--
				} else {
					dry[w.wish] = tried
				}
			}
		}
	}
}

func (w *waiter) giveTurn() (tried, won bool) {
	answer, limit := make(chan bool, 1), time.After(turnLimit)
	select {
	case w.turn <- answer:
	case <-w.gone:
		return false, false
	case <-limit:
		return false, false
	}
	select {
	case won, tried = <-answer:
	case <-limit:
	}
	return tried, won
}

// offerReadyQueues finds the work that no event announces, such as a pause running out.
func (s *Store) offerReadyQueues(ctx context.Context) error {
	if s.waiters.empty() {
		return nil
	}
	queues, err := query[string](ctx, s, asServer, `SELECT to_json(board_private.ready_queues())`)
	for _, queue := range queues {
		s.waiters.offer(*queue, math.MaxInt16)
	}
	return err
}

// CardClaim returns the claim that it won, or none if there was nothing to claim within the wait.
func (s *Store) CardClaim(ctx context.Context, in model.CardClaimInput) (claim *model.Claim, won bool, err error) {
	wait, err := waitTime(in.WaitSeconds)
	if err != nil {
		return nil, false, err
	}
	in.WaitSeconds = nil
	try := func() {
		var claims []*model.Claim
		if claims, err = callRows[model.Claim](ctx, s, "board_card_claim", in); len(claims) > 0 {
			claim, won = claims[0], true
		}
	}
	if try(); won || err != nil || wait == 0 {
		return claim, won, err
	}

	caller, err := s.Authenticate(ctx)
	if err != nil {
		return nil, false, err
	}
	guarded, done, err := s.follow(ctx)
	if err != nil {
		return nil, false, err
	}
	defer done()
	w, leave := s.waiters.join(wishOf(caller, in))
	defer leave()
	// Work that came between the first try and joining was offered to nobody.
	s.waiters.offer(cmp.Or(w.wish.agent, w.wish.member), 1)

	period := askAgain
	if s.config.Direct {
		period = directPoll
	}
	for over := time.After(wait); !won && err == nil; {
		select {
		case answer := <-w.turn:
			if try(); err == nil {
				answer <- won
			}
			close(answer)
		case <-time.After(period):
			try()
		case <-over:
			return nil, false, nil
		case <-guarded.Done():
			err = context.Cause(guarded)
		}
	}
	return claim, won, err
}

func wishOf(caller Caller, in model.CardClaimInput) wish {
	return wish{
		member: caller.Name, dispatch: caller.Role == "dispatch",
		agent: strings.ToLower(orZero(in.Agent)), board: orZero(in.Board), repo: orZero(in.Repo), unassigned: orZero(in.Unassigned),
	}
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
