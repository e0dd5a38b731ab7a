package gate_test

import (
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/workspace"
)

// A reload tells the board of a repo's first check before the gate that has it takes over.
func TestARunThatHandsInAsItsRepoGetsItsFirstCheckMeetsThatCheck(t *testing.T) {
	r, ctx := newRig(t, options{}), t.Context()
	checked := r.gate
	r.spec.Checks = nil
	r.restart()
	card := r.create("Add it")
	won, err := client.CardClaim(ctx, r.agent, client.CardClaimInput{Card: &card, Repos: []string{"shop"}})
	r.check(err)
	work, err := r.gate.Begin(ctx, gate.Job{
		Card: workspace.Card{ID: card, Title: "Add it", Agent: "ada"}, Claim: won.CardClaim, Board: r.agent,
		Note: func(format string, _ ...any) {
			if strings.HasPrefix(format, "Waiting") {
				checked.Succeed(r.gate)
			}
		},
	})
	r.check(err)
	defer work.Close(ctx)
	r.at(work.Site().Dir, "touch new")
	r.check(work.Done(ctx, "The result."))
	r.check(work.HandIn(ctx, gate.Usage{}))
	r.wantChange(card, "REVIEW new")
	r.want("the runs of the check", r.checkRuns(), 1)
}
