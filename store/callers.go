package store

import (
	"maps"
	"sync"
	"time"
)

// A check at the door stands for callersLife. For callersMemory, the next check still takes that member's share of the
// connections, so that a fleet does not queue in the one share that strangers have.
const callersLife, callersMemory = 5 * time.Second, 10 * time.Minute

// callers saves a busy client a round trip at the door. It grants nothing: each statement checks the credential again.
type callers struct {
	mu                 sync.Mutex
	known              map[string]checkedCaller
	invalidated, swept time.Time
}

type checkedCaller struct {
	Caller
	at time.Time
}

// get returns who last held a credential, if anyone, and whether that check still stands.
func (c *callers) get(credential Credential) (_ Caller, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.known[credential.key()]
	return last.Caller, time.Since(last.at) < callersLife && last.at.After(c.invalidated)
}

func (c *callers) put(credential Credential, caller Caller, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[string]checkedCaller{}
	}
	if time.Since(c.swept) > callersMemory {
		maps.DeleteFunc(c.known, func(_ string, last checkedCaller) bool { return time.Since(last.at) > callersMemory })
		c.swept = time.Now()
	}
	c.known[credential.key()] = checkedCaller{caller, at}
}

func (c *callers) drop(credential Credential) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, credential.key())
}

// invalidate has every credential checked again.
func (c *callers) invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.invalidated = time.Now()
}
