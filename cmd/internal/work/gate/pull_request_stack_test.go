package gate_test

import (
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
)

// wantShown compares the branch that an open pull request is for, and the files that the host would show in it.
func (r *team) wantShown(card, base, files string) {
	r.t.Helper()
	r.on(card, func(p *pullRequest) {
		shown := strings.Fields(r.at(r.base, "git diff --name-only "+p.BaseRefName+"..."+p.HeadRefName))
		r.want("the pull request", []string{p.State, p.BaseRefName, strings.Join(shown, " ")}, []string{"OPEN", base, files})
	})
}

func TestAStackIsAChainOfPullRequests(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1, LinearHistory: true})
	approve := func(p *pullRequest) { p.Review("wes", "APPROVED", "") }
	low := r.give("Low", "echo 1 > low")
	middle := r.give("Middle", "echo 2 >> low; echo 1 > middle", low)
	top := r.give("Top", "echo 1 > top", middle)
	r.look()
	r.wantShown(low, "main", "low")
	r.wantShown(middle, "board/"+low, "low middle")
	r.wantShown(top, "board/"+middle, "top")
	r.on(top, func(p *pullRequest) { r.wantText("the body", p.Body, r.host.PullRequests[1].URL) })

	r.on(top, approve)
	r.on(middle, func(p *pullRequest) { p.CommentOnLine("wes", "middle", 1, "Add another") })
	r.look()
	r.round(middle, "echo 1 > more")
	r.look()
	r.wantShown(top, "board/"+middle, "top")
	r.wantWait(top, "It is merged after")

	r.on(low, approve)
	r.look()
	r.wantMerged(low, "SQUASH")
	r.look()
	r.wantShown(middle, "main", "low middle more")
	r.wantShown(top, "board/"+middle, "top")
	r.look()
	r.wantInbox("approving reviews")

	r.on(middle, approve)
	for range 4 {
		r.look()
	}
	r.wantMerged(middle, "SQUASH")
	r.wantMerged(top, "SQUASH")
	r.wantFiles("cart low middle more top")
	r.host.Do(func() { r.want("the pull requests", len(r.host.PullRequests), 3) })
}

func TestAPullRequestThatIsMergedIntoTheOneBelowLandsWithThat(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	low := r.open("Low", "echo 1 > low")
	top := r.open("Top", "echo 1 > top", low)
	r.on(top, func(p *pullRequest) { p.Merge("MERGE") })
	r.turn(patience)
	r.want("its status", r.card(top).Status, client.CardStatusReview)
	r.on(low, func(p *pullRequest) { p.Review("wes", "APPROVED", "") })
	for range 5 {
		r.look()
	}
	r.wantMerged(low, "MERGE")
	r.want("its status", r.card(top).Status, client.CardStatusDone)
	r.wantFiles("cart low top")
}

func TestNoCommitOfADroppedCardComesWithAPullRequest(t *testing.T) {
	for name, rules := range map[string]githubtest.Rules{"squash": {}, "no squash": {Disabled: []string{"SQUASH"}}, "a queue": {Queue: true}} {
		t.Run(name, func(t *testing.T) {
			r := newTeam(t, rules)
			low := r.give("Low", "echo 1 > low")
			top := r.give("Top", "echo 1 > top", low)
			r.force(low, client.CardStatusArchived)
			r.goOnWithout(r.dropped()[0])
			r.look()
			r.look()
			if name == "squash" {
				r.wantMerged(top, "SQUASH")
				r.want("the history of the dropped file", r.at(r.base, "git log --full-history --oneline main -- low"), "")
			} else {
				r.wantInbox("commits of " + low)
			}
		})
	}
}
