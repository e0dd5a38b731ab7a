package fleet

import (
	"encoding/json"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestACardThatWaitsForAPersonIsNoWork(t *testing.T) {
	t.Parallel()
	for card, want := range map[string]bool{
		`{"waitingOn": [{"kind": "landing"}], "change": {"state": "QUEUED"}}`:       true,
		`{"waitingOn": [{"kind": "landing"}], "change": {"state": "PULL_REQUEST"}}`: false,
		`{"waitingOn": [{"kind": "time"}], "scheduledFor": "2001-01-01T00:00:00Z"}`: true,
		`{"waitingOn": [{"kind": "time"}], "scheduledFor": "2101-01-01T00:00:00Z"}`: false,
		`{"waitingOn": [{"kind": "agent_paused"}], "assignee": {}}`:                 false,
		`{"waitingOn": [{"kind": "repo_preparing"}, {"kind": "cap"}]}`:              false,
		`{"waitingOn": []}`: false,
	} {
		var waiting client.WaitingCard
		if err := json.Unmarshal([]byte(card), &waiting); err != nil || goesOnByItself(waiting) != want {
			t.Errorf("%s: want %t: %v", card, want, err)
		}
	}
}
