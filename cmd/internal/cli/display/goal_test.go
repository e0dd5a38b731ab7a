package display

import (
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
)

func TestAPlanSaysWhatWouldKeepACardFromStarting(t *testing.T) {
	card := client.Card{AutoDispatch: new(false)}
	card.Needs, card.ScheduledFor = new("gpu"), new(time.Date(2040, 6, 15, 0, 0, 0, 0, time.UTC))
	shown := Plan(client.Plan{Cards: []client.PlanCard{{Card: card}}})
	for _, want := range []string{"needs gpu", "not before 2040-06", "started by hand"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is missing from:\n%s", want, shown)
		}
	}
}
