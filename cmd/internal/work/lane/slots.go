package lane

import (
	"context"
	"sync"
)

// Slots counts an agent's open runs and claims. A lane and the one that replaces it share one count, so that together
// they keep to the newer one's Concurrency.
type Slots struct {
	mu    sync.Mutex
	taken int
	// freed is closed and replaced when a slot comes free.
	freed chan struct{}
}

// NewSlots returns a count with none taken.
func NewSlots() *Slots { return &Slots{freed: make(chan struct{})} }

// take waits until fewer than most are taken. It reports false if ctx ends first.
func (s *Slots) take(ctx context.Context, most int) bool {
	for ctx.Err() == nil {
		s.mu.Lock()
		isFree, freed := s.taken < most, s.freed
		if isFree {
			s.taken++
		}
		s.mu.Unlock()
		if isFree {
			return true
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return false
}

func (s *Slots) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	close(s.freed)
	s.freed = make(chan struct{})
}
