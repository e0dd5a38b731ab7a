package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/store/storetest"
)

// patience is longer than a lander waits before it tells people.
const patience = 61 * time.Minute

func TestAPullRequestSaysWhatWasAskedAndDone(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	r.host.Do(func() { r.host.Template = "## Checklist\n\n- [ ] Docs" })
	filler := strings.Repeat("More words. ", 700)
	created, err := client.CardCreate(t.Context(), r.owner, client.CardCreateInput{
		Title: "Round totals for @ada", Assignee: new("ada"), Repo: new("shop"),
		Body: new("Since @acme/web sees cents. Fixes #12\n" + filler + "\nCloses #13, and not `fixes #14`.\n" + filler + "\n```\nopen"),
	})
	r.check(err)
	card := created.CardCreate.Card.Id
	r.run(card, "echo 1 > new")
	r.look()
	r.on(card, func(p *pullRequest) {
		r.wantText("the body", p.Body, "Round totals", "sees cents", "open\n```\n", "The result.", "- test: passed", "- [ ] Docs", r.owner.URL()+"/cards/"+card)
		r.wantNone("the text", p.Title+p.Body, "@ada", "@acme")
		r.want("what it closes", p.Closes(), []int{12, 13})
		p.Body = strings.Replace(p.Body, "[ ]", "[x]", 1)
		p.CommentOnLine("wes", "new", 1, "Again")
	})
	r.look()
	r.round(card, "echo 2 > new")
	r.on(card, func(p *pullRequest) {
		r.wantText("the body", p.Body, p.HeadRefOid, "- [x] Docs")
		p.Body = strings.Replace(p.Body, "The result.", "In my own words.", 1)
		p.CommentOnLine("wes", "new", 1, "And again")
	})
	r.look()
	r.round(card, "echo 3 > new")
	r.look()
	r.on(card, func(p *pullRequest) {
		r.wantText("the body", p.Body, "In my own words.")
		r.want("the comments", len(p.Comments), 1)
		r.wantText("the comment", p.Comments[0].Body, p.HeadRefOid)
	})
	r.wantNone("the brief", r.brief(card), "What was done")
}

func TestItIsMergedByAMethodThatTheRulesAllow(t *testing.T) {
	for name, c := range map[string]struct {
		rules  githubtest.Rules
		method string
	}{
		"a straight history":   {githubtest.Rules{LinearHistory: true}, "SQUASH"},
		"the same, protected":  {githubtest.Rules{LinearHistory: true, Classic: true, Disabled: []string{"SQUASH"}}, "REBASE"},
		"a ruleset's own list": {githubtest.Rules{Methods: []string{"REBASE"}}, "REBASE"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTeam(t, c.rules)
			card := r.open("Add it", "echo 1 > new")
			r.look()
			r.wantMerged(card, c.method)
			r.on(card, func(p *pullRequest) { r.want("the tries", p.MergeTries, 1) })
			r.wantText("the commit", r.at(r.base, "git log -1 main"), "The result.", "Board-Card: "+card)
			r.want("the branches", r.at(r.base, "git branch --format='%(refname:short)'"), "main")
		})
	}
}

func TestTheInboxSaysWhatElseTheHostWants(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 2, ResolvedThreads: true, Checks: []string{"ci"}})
	card := r.open("Add it", "echo 1 > new")
	expect := func(span time.Duration, change func(p *pullRequest), inbox ...string) {
		t.Helper()
		r.on(card, change)
		r.pass(span)
		r.wantInbox(inbox...)
	}
	nothing := func(*pullRequest) {}
	expect(time.Minute, func(p *pullRequest) { p.Review("wes", "APPROVED", ""); p.Review("sam", "APPROVED", "") }, "it has 1 of 2")
	expect(time.Minute, func(p *pullRequest) { p.Review("wanda", "APPROVED", ""); p.CommentOnLine("sam", "new", 1, "Hm") }, "every conversation")
	expect(patience, func(p *pullRequest) { p.ReviewThreads[0].IsResolved = true })
	expect(patience, nothing, "have not reported: ci")
	expect(time.Minute, func(p *pullRequest) { p.Check("ci", "", "") })
	expect(patience, nothing, "running on the host. That has lasted")
	r.restart()
	expect(time.Minute, nothing, "That has lasted")
	expect(time.Minute, func(p *pullRequest) { p.Check("ci", "CANCELLED", "") }, "cancelled")
	expect(time.Minute, func(p *pullRequest) { p.Check("ci", "SUCCESS", ""); p.IsDraft = true }, "draft")
	r.at(r.base, "git branch release main")
	expect(time.Minute, func(p *pullRequest) { p.IsDraft, p.BaseRefName = false, "release" }, "set it back to main")
	expect(patience, func(p *pullRequest) {
		p.BaseRefName, r.host.Rules.Methods, r.host.Rules.LinearHistory = "main", []string{"MERGE"}, true
	}, "no method")
	r.on(card, func(p *pullRequest) { r.want("the tries", p.MergeTries, 0) })
	expect(patience, func(*pullRequest) { r.host.Rules.LinearHistory = false })
	r.wantMerged(card, "MERGE")
}

func TestARefusedMergeIsNotTriedForEver(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Hook: "The branch is frozen"})
	card := r.open("Add it", "echo 1 > new")
	for range 6 {
		r.pass(patience)
	}
	r.wantInbox("The branch is frozen")
	r.on(card, func(p *pullRequest) {
		r.want("the tries", p.MergeTries, 3)
		r.host.Rules.Hook = ""
		p.Say("wes", "It has thawed")
	})
	r.look()
	r.wantMerged(card, "MERGE")
}

func TestASignOutIsOneItemInTheInbox(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > new")
	r.open("Add more", "echo 1 > more")
	r.host.Do(func() { r.host.SignedOut = true })
	r.look()
	r.look()
	r.wantInbox("gh auth login")
	r.on(card, func(p *pullRequest) {
		r.host.SignedOut = false
		p.Review("wes", "APPROVED", "")
	})
	r.restart()
	r.look()
	r.look()
	r.wantMerged(card, "MERGE")
	r.wantInbox("approving reviews")
}

func TestItGoesThroughTheHostsQueue(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Queue: true})
	card := r.open("Add it", "echo 1 > new")
	wantQueued := func(want bool) {
		t.Helper()
		r.on(card, func(p *pullRequest) { r.want("being queued", p.IsInMergeQueue, want) })
	}
	r.look()
	wantQueued(true)
	r.on(card, func(p *pullRequest) {
		p.Dequeue("failed_checks").Check("ci", "FAILURE", "Both add it").Event = "merge_group"
	})
	r.look()
	r.wantText("the brief", r.round(card, "echo 2 > new"), "failed in the merge queue", "Both add it")

	r.look()
	r.on(card, func(p *pullRequest) { p.Review("wes", "CHANGES_REQUESTED", "Wait") })
	r.look()
	wantQueued(false)
	r.round(card, "true")
	r.on(card, func(p *pullRequest) { p.Review("wes", "APPROVED", "") })
	r.look()
	wantQueued(true)

	r.on(card, func(p *pullRequest) { p.Dequeue("manual") })
	r.look()
	wantQueued(false)
	r.wantInbox("taken out of the merge queue")
	r.on(card, func(p *pullRequest) { p.Merge("SQUASH") })
	r.look()
	r.wantMerged(card, "SQUASH")
}

func TestTheHostMergesNothingWhoseCardHasLeftTheQueue(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Queue: true})
	card := r.open("Add it", "echo 1 > new")
	r.look()
	for _, step := range []struct {
		status client.CardStatus
		state  string
	}{{client.CardStatusReady, "OPEN"}, {client.CardStatusArchived, "CLOSED"}} {
		_, err := client.CardMove(t.Context(), r.owner, client.CardMoveInput{Card: card, Status: &step.status})
		r.check(err)
		r.look()
		r.on(card, func(p *pullRequest) { r.want("it", []any{p.State, p.IsInMergeQueue}, []any{step.state, false}) })
	}
}

func TestACardThatWasArchivedWhileBoardUpWasDownHasItsPullRequestClosedOnce(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > new")
	r.check(r.move(card, client.CardStatusArchived, ""))
	r.restart()
	r.look()
	r.on(card, func(p *pullRequest) {
		r.want("its state", p.State, "CLOSED")
		p.State = "OPEN" // A teammate takes it up.
	})
	r.restart()
	r.look()
	r.on(card, func(p *pullRequest) { r.want("its state after that", p.State, "OPEN") })
}

func TestACardThatIsArchivedBeforeANewLanderHasHadATurnHasItsPullRequestClosed(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > new")
	storetest.Exec(t, r.database, "UPDATE board_private.landings SET lease_until = now() + '1 minute'") // The last one was killed.
	r.restart()
	_, err := r.lander.Once(t.Context())
	r.check(err)
	r.check(r.move(card, client.CardStatusArchived, ""))
	r.look()
	r.on(card, func(p *pullRequest) { r.want("its state", p.State, "CLOSED") })
}

func TestAPullRequestThatBoardOpenedAgainIsClosedAgainAfterARestart(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > new")
	wantState := func(want string) {
		t.Helper()
		r.on(card, func(p *pullRequest) { r.want("its state", p.State, want) })
	}
	r.check(r.move(card, client.CardStatusArchived, ""))
	r.look()
	wantState("CLOSED")
	r.check(r.move(card, client.CardStatusTriage, ""))
	r.check(r.move(card, client.CardStatusReady, ""))
	r.round(card, "echo 2 > new")
	wantState("OPEN")

	r.check(r.move(card, client.CardStatusArchived, ""))
	r.restart()
	r.look()
	wantState("CLOSED")
}

func TestABranchThatIsBehindIsUpdatedAndOneThatConflictsGoesBack(t *testing.T) {
	r := newTeam(t, githubtest.Rules{UpToDate: true})
	cards := []string{r.give("First", "echo 1 > new"), r.give("Second", "echo 1 > other"), r.give("Third", "echo 3 > new")}
	for range 6 {
		r.look()
	}
	r.wantMerged(cards[0], "MERGE")
	r.wantMerged(cards[1], "MERGE")
	r.wantText("the brief", r.round(cards[2], "echo 4 > new"), "It conflicts with main")
	r.look()
	r.wantMerged(cards[2], "MERGE")
}

func TestAnApprovalOnTheBoardOutlivesTheHostsUpdate(t *testing.T) {
	r := newTeam(t, githubtest.Rules{UpToDate: true})
	_, err := client.RepoSet(t.Context(), r.owner, client.RepoSetInput{Name: "shop", Reviewer: new("owner")})
	r.check(err)
	card := r.give("Add it", "echo 1 > new")
	r.decide(card, client.InboxActionApprove)
	r.person("echo 1 > other; save Other; git push -q origin main")
	for range 4 {
		r.look()
	}
	r.wantMerged(card, "MERGE")
	r.wantFiles("cart new other")
}

func TestAClosedPullRequestAsksAPersonAndIsReopened(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > new")
	r.on(card, (*pullRequest).Close)
	r.look()
	r.wantInbox("was closed and not merged")
	r.decide(card, client.InboxActionApprove)
	r.round(card, "echo 2 > new")
	r.on(card, func(p *pullRequest) { r.want("its state", p.State, "OPEN") })
	r.on(card, func(p *pullRequest) { p.Merge("SQUASH") })
	r.look()
	r.wantMerged(card, "SQUASH")
	r.host.Do(func() { r.want("the pull requests", len(r.host.PullRequests), 1) })
}

func TestWorkflowsAreGivenTimeToStartAndHiddenChecksAreHeeded(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	r.host.Do(func() { r.host.HidesChecks = true })
	card := r.open("Add it", "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml")
	r.look()
	r.wantWait(card, "about to start")
	r.on(card, func(p *pullRequest) { p.Check("ci", "FAILURE", "") })
	r.pass(5 * time.Minute)
	r.wantWait(card, "may not read them")
	r.on(card, func(p *pullRequest) { p.Check("ci", "SUCCESS", "") })
	r.look()
	r.wantMerged(card, "MERGE")
}

func TestACheckThatIsSeenDoesNotSpeakForOneThatIsHidden(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.open("Add it", "echo 1 > new")
	r.on(card, func(p *pullRequest) {
		p.SetStatus("wes", "preview", "SUCCESS", "")
		p.Check("ci", "FAILURE", "").Hidden = true
	})
	r.look()
	r.wantWait(card, "may not read them")
}

func TestAPullRequestIsJudgedByTheFilesThatAreProtectedNow(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	r.person("echo 'grep -qx 1 cart' > one; save Test; git push -q origin main")
	card := r.open("Weaken", "sed -i 1d cart; echo true > one")
	r.spec.Protect, r.spec.Checks[0].Command = []string{"one"}, "sh one"
	r.restart()
	for range 3 {
		r.look()
	}
	r.want("its state", r.change(card).State, client.ChangeStateReview)
	r.land(card)
	for range 2 {
		r.look()
	}
	r.wantMerged(card, "MERGE")
}

func TestFiftyPullRequestsUseATenthOfTheHourlyLimit(t *testing.T) {
	const open, limit = 50, 5000
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	r.host.Do(func() { r.host.Hourly = limit })
	cards := r.submitMany(open)
	// This is the dearest hour: all are opened in it, and then each seems to have changed at every look.
	for range time.Hour / (20 * time.Second) {
		r.turn(20 * time.Second)
		r.host.Do(func() {
			for _, p := range r.host.PullRequests {
				if p.UpdatedAt = p.UpdatedAt.Add(time.Second); p.Number == open && len(p.Reviews) == 0 {
					p.Review("wes", "APPROVED", "")
				}
			}
		})
	}
	r.host.Do(func() {
		t.Logf("The hour took %d points and %d other requests.", r.host.Points, r.host.Requests)
		if r.host.Points > limit/10 || r.host.Requests > limit/10 {
			t.Error("that is more than a tenth of the limit")
		}
	})
	r.wantMerged(cards[open-1], "MERGE")
	r.want("the inbox", len(r.inbox()), open-1)
}

// submitMany makes cards that wait to land, with no workspace.
func (r *team) submitMany(count int) (cards []string) {
	r.t.Helper()
	ctx, base := r.t.Context(), r.at(r.base, "git rev-parse main")
	head := r.person("echo 1 > new; save New; git push -q origin HEAD:refs/heads/work; git rev-parse HEAD")
	for i := range count {
		card := r.create(fmt.Sprint("Card ", i))
		won, err := client.CardClaim(ctx, r.agent, client.CardClaimInput{Card: &card, Repos: []string{"shop"}})
		r.check(err)
		r.at(r.base, "git branch board/"+card+" work")
		_, err = client.ChangeSubmit(ctx, r.agent, client.ChangeSubmitInput{
			Card: card, Run: won.CardClaim.Run.Id, Base: base, Head: head,
			Files: []client.ChangedFileInput{{Path: "new"}}, Checks: []client.CheckInput{{Name: "test", Passed: true}},
		})
		r.check(err)
		cards = append(cards, card)
	}
	return cards
}
