package store

import (
	"maps"
	"sync"
	"time"
)

const (
	// callerFreshFor is how long a credential is admitted without being checked again.
	callerFreshFor = 5 * time.Second
	// callerKeptFor is how long its member is remembered. The next check uses that member's share of the connections,
	// so a fleet does not queue in the one share for unknown callers.
	callerKeptFor = 10 * time.Minute
)

// callers caches who holds each credential, which saves a round trip on each request. It grants nothing, since each
// statement checks the credential again.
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
	return last.Caller, time.Since(last.at) < callerFreshFor && last.at.After(c.invalidated)
}

func (c *callers) put(credential Credential, caller Caller, at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[string]checkedCaller{}
	}
	if time.Since(c.swept) > callerKeptFor {
		maps.DeleteFunc(c.known, func(_ string, last checkedCaller) bool { return time.Since(last.at) > callerKeptFor })
		c.swept = time.Now()
	}
	c.known[credential.key()] = checkedCaller{caller, at}
}

func (c *callers) drop(credential Credential) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, credential.key())
}

func (c *callers) invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.invalidated = time.Now()
}
