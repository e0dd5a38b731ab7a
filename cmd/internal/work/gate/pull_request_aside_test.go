package gate_test

import (
	"fmt"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/issues"
	"agentboard/cmd/internal/work/landing"
	"agentboard/store/storetest"
)

// sendBack has a writer comment on a line of the file "feature".
func (r *team) sendBack(card string) {
	r.t.Helper()
	r.on(card, func(p *githubtest.PullRequest) { p.CommentOnLine("wes", "feature", 1, "A nit") })
	r.look()
	r.want("its status", r.card(card).Status, client.CardStatusReady)
}

func (r *team) mergeByHand(card string) {
	r.on(card, func(p *githubtest.PullRequest) { p.State = "OPEN"; p.Merge("SQUASH") })
}

// labelIssue returns a new issue, its card, which is ada's, and a function that brings the two into step.
func (r *team) labelIssue() (issue *githubtest.Issue, card string, watch func()) {
	r.t.Helper()
	ctx := r.t.Context()
	host, err := r.gate.GitHub(ctx)
	r.check(err)
	w := &issues.Watcher{Board: r.owner, Host: host, Repo: "shop", Label: "board", Name: "here", Lease: time.Hour, Say: r.t.Logf, Mask: r.gate.WithoutSecrets}
	watch = func() {
		_, err := w.Round(ctx)
		r.check(err)
	}
	r.host.Do(func() { issue = r.host.OpenIssue("wes", "The cart is wrong", "Mend it").AddLabel("wes", "board") })
	watch()
	known, err := client.IssuesClaim(ctx, r.owner, client.IssuesClaimInput{Repo: "shop", Watcher: "here"})
	r.check(err)
	card = known.IssuesClaim[0].CardId
	_, err = client.CardAssign(ctx, r.owner, client.CardAssignInput{Card: card, Assignee: new("ada")})
	r.check(err)
	return issue, card, watch
}

func TestAPullRequestThatIsMergedOutOfTheQueueIsALanding(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(r *team, card string){
		"sent back": (*team).sendBack,
		"closed": func(r *team, card string) {
			r.on(card, (*githubtest.PullRequest).Close)
			r.look()
		},
		"while board up is down": func(r *team, card string) {
			r.sendBack(card)
			r.restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTeam(t, githubtest.Rules{Approvals: 1})
			card := r.open("Add it", "echo 1 > feature")
			leave(r, card)
			r.mergeByHand(card)
			r.at(r.base, "git branch -D board/"+card)
			r.pass(10 * time.Minute)
			r.wantMerged(card, "SQUASH")
			r.wantInbox("whatever was still asked of it has not landed")
		})
	}
}

func TestAReviewersLastCommitDoesNotHideThatAPullRequestWasMerged(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > feature")
	r.sendBack(card)
	storetest.Exec(t, r.database, `UPDATE card_changes SET pull_request = replace(pull_request, '/pull/', '-before-its-rename/pull/')`)
	r.at(r.home, "git clone -q -b board/"+card+" "+r.base+" reviewers; cd reviewers; echo 2 > feature; save Suggestion; git push -q")
	r.mergeByHand(card)
	r.at(r.base, "git branch -D board/"+card)
	r.pass(10 * time.Minute)
	r.want("its status and its change", []any{r.card(card).Status, r.change(card).State}, "[DONE LANDED]")
}

func TestACardThatIsForcedToDoneLeavesTheHostsQueueAndIsStillFollowed(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Queue: true})
	card := r.open("Add it", "echo 1 > feature")
	r.look()
	r.on(card, func(p *githubtest.PullRequest) { r.want("that it is in the queue", p.IsInMergeQueue, true) })
	r.force(card, client.CardStatusDone)
	r.look()
	r.on(card, func(p *githubtest.PullRequest) { r.want("that it is in the queue", p.IsInMergeQueue, false) })
	r.mergeByHand(card)
	r.pass(10 * time.Minute)
	r.wantMerged(card, "SQUASH")
	r.wantInbox()
}

func TestAnotherLanderClosesThePullRequestOfOneThatHasGone(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	other := &landing.Lander{Board: r.agent, Gate: r.gate, Lease: time.Minute, Clock: r.lander.Clock}
	_, err := other.Once(t.Context())
	r.check(err)
	card := r.open("Add it", "echo 1 > feature")
	r.lander = other
	r.check(r.move(card, client.CardStatusArchived, ""))
	r.look()
	r.on(card, func(p *githubtest.PullRequest) { r.want("its pull request", p.State, "CLOSED") })
}

func TestTheNoticeOfAPullRequestThatCouldNotBeStoppedGoesWithItsNextApproval(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.open("Add it", "echo 1 > feature")
	r.host.Do(func() { r.host.SignedOut = true })
	r.check(r.move(card, client.CardStatusReady, "One more thing"))
	r.pass(10 * time.Minute)
	r.pass(10 * time.Minute)
	r.wantInbox("the host may still merge it")
	r.run(card, "echo 1 > more")
	r.host.Do(func() { r.host.SignedOut = false })
	r.look()
	r.wantInbox()
}

func TestAPullRequestThatTheHostWillNotOpenIsInTheInbox(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.give("Add it", "echo 1 > feature")
	r.at(r.base, "git branch -D board/"+card)
	for range 4 {
		r.turn(time.Minute)
	}
	r.wantInbox("The host has refused 3 times")
}

func TestARoundThatOutlivesItsPullRequestLandsByItselfAndBothAreReverted(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	_, card, watch := r.labelIssue()
	r.run(card, "echo 1 > feature")
	r.look()
	r.sendBack(card)
	r.runUntil(t.Context(), card, func(dir string) {
		r.mergeByHand(card)
		r.at(dir, "echo 1 > nit")
	})
	for range 3 {
		watch()
		r.look()
	}
	r.wantFiles("cart feature nit")
	r.want("its status", r.card(card).Status, client.CardStatusDone)
	reverts, err := client.CardReverts(t.Context(), r.owner, r.revert(card))
	r.check(err)
	r.want("the landings to revert", len(reverts.Card.Reverts), 2)
}

func TestAPullRequestThatCannotBeStoppedIsInTheInboxAndKeepsItsCardFromBeingPurged(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Queue: true})
	card := r.open("Add it", "echo 1 > feature")
	r.look()
	r.host.Do(func() { r.host.SignedOut = true })
	r.check(r.move(card, client.CardStatusArchived, ""))
	for range 3 {
		r.pass(10 * time.Minute)
	}
	r.wantInbox("the host may still merge it")
	_, err := client.CardPurge(t.Context(), r.owner, client.CardPurgeInput{Card: card})
	r.wantText("the purge's refusal", fmt.Sprint(err), "may still be open")

	r.host.Do(func() { r.host.SignedOut = false })
	r.pass(10 * time.Minute)
	r.on(card, func(p *githubtest.PullRequest) { r.want("its pull request", p.State, "CLOSED") })
	r.wantInbox()
	_, err = client.CardPurge(t.Context(), r.owner, client.CardPurgeInput{Card: card})
	r.check(err)
}

func TestReopeningTheIssueOfARevertedCardHasItTriedAgain(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	issue, card, watch := r.labelIssue()
	r.run(card, "echo 1 > feature")
	r.look()
	r.look()
	watch()
	r.revert(card)
	(&gate.Assistant{Gate: r.gate, Board: r.agent}).Check(t.Context())
	r.look()
	r.look()
	watch()
	r.want("its status", r.card(card).Status, client.CardStatusBlocked)

	time.Sleep(time.Second) // The host's times are in whole seconds.
	r.host.Do(func() { issue.Reopen("wes") })
	watch()
	r.want("its status", r.card(card).Status, client.CardStatusReady)
}
