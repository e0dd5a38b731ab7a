package gate_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/cmd/internal/work/gate"
)

// assist does a lane's part of takeovers and reverts, and lands what it can.
func (r *rig) assist() {
	r.t.Helper()
	assistant := &gate.Assistant{Gate: r.gate, Board: r.agent}
	if assistant.MoveFiles(r.t.Context()) || assistant.Check(r.t.Context()) {
		r.t.Fatal("the assistant has left something to try again")
	}
	r.tend()
}

func (r *rig) revert(card string) string {
	r.t.Helper()
	answer, err := client.CardRevert(r.t.Context(), r.owner, client.CardRevertInput{Card: card, Note: new("It is too slow.")})
	r.check(err)
	return answer.CardRevert.Card.Id
}

func (r *rig) move(card string, status client.CardStatus, note string) error {
	_, err := client.CardMove(r.t.Context(), r.owner, client.CardMoveInput{Card: card, Status: &status, Note: client.Optional(note)})
	return err
}

func (r *rig) brief(card string) string {
	r.t.Helper()
	answer, err := client.CardContext(r.t.Context(), r.owner, card)
	r.check(err)
	return answer.Card.Context
}

func TestACardInTheMiddleOfTenIsReverted(t *testing.T) {
	t.Parallel()
	for _, land := range []client.Land{client.LandMerge, client.LandSquash} {
		t.Run(string(land), func(t *testing.T) {
			r := newRig(t, options{land: land, remote: land == client.LandSquash})
			var cards []string
			for i := range 10 {
				cards = append(cards, r.give(fmt.Sprint("Add ", i), fmt.Sprintf("touch %d; sed -i '%ds/$/ edited/' cart", i, 4*i+1)))
			}
			r.land(cards...)
			r.land(r.give("Edit it again", "sed -i '13s/$/ twice/' cart"))
			r.sweeper.Sweep(t.Context())
			line := func(n int) string { return r.at(r.base, fmt.Sprintf("git show main:cart | sed -n %dp", n)) }

			clean := r.revert(cards[5])
			r.want("a second asking", r.revert(cards[5]), clean)
			r.assist()
			r.wantFiles("0 1 2 3 4 6 7 8 9 cart")
			r.want("the lines", line(21)+", "+line(25), "21, 25 edited")
			r.want("the revert", r.card(clean).Status, client.CardStatusDone)
			r.wantText("the first card", client.Value(r.card(cards[5]).BlockReason), "It was reverted by "+clean)
			r.want("a later asking", r.revert(cards[5]), clean)
			r.wantInbox()

			conflicting := r.revert(cards[3])
			r.assist()
			r.wantText("the agent's brief", r.brief(conflicting), "conflicts with what has landed since, in:\n> cart", client.Value(r.change(cards[3]).LandedCommit))
			r.run(conflicting, "rm 3; sed -i '13s/ edited//' cart")
			r.tend()
			r.want("the first card before the review", r.card(cards[3]).Status, client.CardStatusDone)
			r.land(conflicting)
			r.wantFiles("0 1 2 4 6 7 8 9 cart")
			r.want("the first card", r.card(cards[3]).Status, client.CardStatusBlocked)

			r.check(r.move(cards[5], client.CardStatusReady, "Use an index."))
			r.wantText("the next brief", r.brief(cards[5]), "was reverted by "+clean, "It is too slow.", "Use an index.")
			r.run(cards[5], "test ! -e 5; touch 5 index")
			r.land(cards[5])
			r.wantFiles("0 1 2 4 5 6 7 8 9 cart index")
			r.revert(cards[5])
			r.assist()
			r.wantFiles("0 1 2 4 6 7 8 9 cart")
		})
	}
}

func TestARevertThatFailsItsChecksGoesToAnAgent(t *testing.T) {
	r := newRig(t, options{script: "touch broken; save Break"})
	mend := r.give("Mend", "rm broken; touch mend")
	r.land(mend)
	revert := r.revert(mend)
	r.assist()
	r.wantText("the brief", r.brief(revert), `The check "test" failed`)
	r.run(revert, "test ! -e mend; rm broken")
	r.want("the change", r.change(revert).State, client.ChangeStateReview)
	r.land(revert)
	r.wantFiles("cart")
}

func TestARevertTakesOutExactlyWhatTheCardLanded(t *testing.T) {
	r := newRig(t, options{})
	byHand, twice, gone := r.give("By hand", "touch a; save A; touch b"), r.give("Twice", "touch c"), r.give("Gone", "touch d")
	r.decide(byHand, client.InboxActionApprove)
	r.person("git merge -q --ff-only board/" + byHand + "; touch mine; save Mine")
	r.land(twice, gone)
	r.check(r.move(twice, client.CardStatusReady, "More."))
	r.run(twice, "touch e")
	r.land(twice)
	r.person("rm d; save Remove")
	for _, card := range []string{byHand, twice, gone} {
		r.revert(card)
	}
	r.assist()
	r.wantFiles("cart mine")
	for _, card := range []string{byHand, twice, gone} {
		r.want("that the card says it was reverted", strings.HasPrefix(client.Value(r.card(card).BlockReason), "It was reverted"), true)
	}
}

func TestALaterCommitOfTheSameSizeIsNotTakenForTheCards(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("By hand", "sed -i '1s/$/ agent/' cart")
	r.decide(card, client.InboxActionApprove)
	r.person("git merge -q --ff-only board/" + card + "; sed -i '30s/$/ person/' cart; save Mine")
	r.tend()
	r.revert(card)
	r.assist()
	r.want("the edited lines", r.person("grep ' ' cart"), "30 person")
}

func TestALandingIsRevertedThoughItsCardHasANewChange(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "touch first")
	r.land(card)
	r.check(r.move(card, client.CardStatusReady, "More."))
	r.run(card, "touch second")
	revert := r.revert(card)
	r.want("a second asking", r.revert(card), revert)
	r.assist()
	r.wantFiles("cart")
	r.land(card)
	r.wantFiles("cart second")
}

func TestARevertThatCannotReachItsRepoIsInTheInbox(t *testing.T) {
	r := newRig(t, options{remote: true})
	card := r.give("Add it", "touch new")
	r.land(card)
	preflight, stop := context.WithCancel(t.Context())
	go func() {
		r.gate.AwaitTried(preflight)
		stop()
	}()
	r.gate.KeepReady(preflight, r.agent)
	r.revert(card)
	r.at(r.home, "mv remote.git away.git")
	(&gate.Assistant{Gate: r.gate, Board: r.agent}).Check(t.Context())
	ready, _ := r.gate.Ready()
	r.want("that the repo counts as ready", ready, false)
	_, err := client.RepoReport(t.Context(), r.agent, client.RepoReportInput{Repo: "shop", State: client.RepoStateUnusable, Text: new("It cannot be fetched from.")})
	r.check(err)
	r.wantInbox("It cannot be fetched from.")
}

func TestAPullRequestThatWasRebasedIsRevertedWhole(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Methods: []string{"REBASE"}})
	card := r.open("Add it", "touch a; save A; touch b")
	r.look()
	r.wantMerged(card, "REBASE")
	revert := r.revert(card)
	(&gate.Assistant{Gate: r.gate, Board: r.agent}).Check(t.Context())
	r.look()
	r.look()
	r.wantMerged(revert, "REBASE")
	r.wantFiles("cart")
	r.want("the first card", r.card(card).Status, client.CardStatusBlocked)
}

func TestACheckoutThatOutlivedARevertedLandingIsNotTakenForLanded(t *testing.T) {
	t.Parallel()
	for _, land := range []client.Land{client.LandMerge, client.LandSquash} {
		t.Run(string(land), func(t *testing.T) {
			r := newRig(t, options{land: land})
			card := r.give("Add it", "touch agents")
			dir := r.takeOver(card)
			r.at(dir, "touch mine; save Mine")
			r.check(r.approveOwn(card))
			r.at(dir, "echo x >> mine") // This keeps the checkout, and keeps it from being brought up to date.
			r.assist()
			r.revert(card)
			r.assist()
			r.wantFiles("cart")

			r.takeOver(card)
			r.at(dir, "git checkout -q mine")
			r.wantText("the approval's refusal", fmt.Sprint(r.approveOwn(card)), "no commit")
			r.assist()
			r.want("the card", r.card(card).Status, client.CardStatusBlocked)
		})
	}
}
