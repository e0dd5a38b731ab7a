package store

import (
	"context"
	"maps"
	"math"
	"slices"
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

// claimFilter is what a waiter would take. If one waiter finds nothing, so would the others with the same filter.
type claimFilter struct {
	// name and id are those of the agent whose cards it takes. Both are empty for all of a dispatcher's agents.
	name, id            string
	member, board, repo string
	repos               string // the repos that it has
	unassigned          bool
	anyAgent            bool
}

// A queue is an agent's name or id, or one of these.
const (
	unassignedQueue = ""
	anyAgentQueue   = "*"
)

// drawsFrom reports whether a queue is worth a try.
func (w claimFilter) drawsFrom(queue string) bool {
	switch queue {
	case unassignedQueue:
		return w.unassigned
	case anyAgentQueue:
		return w.unassigned || w.anyAgent
	}
	return w.id == "" || queue == w.name || queue == w.id
}

type waiter struct {
	filter claimFilter
	turn   chan chan<- bool // answered with whether it won
	gone   chan struct{}
}

type waiters struct {
	woken chan struct{}

	mu      sync.Mutex
	waiting []*waiter
	offers  map[string]int // how many cards each queue may have
}

func newWaiters() *waiters { return &waiters{woken: make(chan struct{}, 1), offers: map[string]int{}} }

func (ws *waiters) join(filter claimFilter) (w *waiter, leave func()) {
	w = &waiter{filter: filter, turn: make(chan chan<- bool), gone: make(chan struct{})}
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
			ws.offerCard(e.Card, e.Event.Kind == "released")
		}
	}
}

// offerCard offers a card's queue. A card for any agent that was given back may now be open to others than its assignee.
func (ws *waiters) offerCard(card *model.Card, released bool) {
	if card.AnyAgent && (card.AssigneeName == "" || released) {
		ws.offer(anyAgentQueue, 1)
	}
	ws.offer(card.AssigneeName, 1)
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

		dry := map[claimFilter]bool{}
		for queue, cards := range offers {
			for _, w := range waiting {
				if cards == 0 || dry[w.filter] || !w.filter.drawsFrom(queue) {
					continue
				}
				if tried, won := w.giveTurn(); won {
					cards--
				} else {
					dry[w.filter] = tried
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
