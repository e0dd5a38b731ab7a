package lane_test

import (
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
)

// The tests of work/gate go through each case a step at a time.
func TestBoardUpTakesAPullRequestThroughAReview(t *testing.T) {
	host := githubtest.Start(t)
	b := newRepoRig(t, "remote: origin", "land: pull-request", "github: "+host.Address())
	b.env = host.Environ
	host.Do(func() { host.Git, host.Rules.Approvals, host.Roles["wes"] = b.home, 1, "write" })
	b.open()
	card := b.give("Add it", "echo $round > new")
	b.untilNote(card, "approving reviews")
	host.Do(func() {
		host.PullRequests[0].Check("lint", "FAILURE", "Too short")
		host.PullRequests[0].Review("wes", "CHANGES_REQUESTED", "Name it better")
	})
	b.untilNote(card, "wes asked for changes")
	b.wantText("the brief", b.brief(card), "Name it better", "Too short")
	host.Do(func() { host.PullRequests[0].Review("wes", "APPROVED", "") })
	b.untilStatus(card, client.CardStatusDone)
	b.wantText("the base", b.in(b.home, "show", "main:new"), "2")
}
