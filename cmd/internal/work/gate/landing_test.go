package gate_test

import (
	"fmt"
	"os/exec"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestASquashIsOneCommitThatAPersonWouldKeep(t *testing.T) {
	r := newRig(t, options{land: client.LandSquash})
	titled, named := r.give("The title", "touch a"), r.give("Another", "touch b; save Draft; touch c; save 'feat: add two'; touch d")
	r.land(titled, named)
	r.want("the history", r.person("git log --format='%s|%an|%cn|%(trailers:key=Board-Card,valueonly,separator=)' main; git rev-list --merges main"),
		fmt.Sprintf("feat: add two|ada|Person|%s\nThe title|ada|Person|%s\nOpen|Person|Person|", named, titled))
	r.wantText("the message", r.person("git log -1 --format=%b"), "The result.")

	r.person("git config --global --remove-section user")
	r.land(r.give("Nameless", "touch e"))
	r.want("the committer", r.person("git log -1 --format=%cn"), "Board")
}

func TestALandingIsSignedOrWaitsInTheInbox(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Fatal("this needs ssh-keygen; run `make packages`")
	}
	r := newRig(t, options{})
	r.person("git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true")
	card := r.give("Add it", "touch new")
	r.land(card)
	r.tend()
	r.wantInbox("could not sign")
	r.person(`ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "person@example.com $(cat ~/key.pub)" > ~/signers; git config gpg.ssh.allowedSignersFile ~/signers`)
	r.restart()
	r.tend()
	r.want("the signature", r.person("git log -1 --format='%G? %H'"), "G "+client.Value(r.change(card).LandedCommit))
	r.wantInbox()
}

func TestACommitThatWasTakenOffTheBaseDoesNotLandAgain(t *testing.T) {
	r := newRig(t, options{script: "touch regret; save Regret"})
	waiting, redone := r.give("Wait", "touch a"), r.give("Redo", "touch b")
	r.person("git reset -q --hard HEAD~")
	r.decide(redone, client.InboxActionRedo)
	r.run(redone, "touch c")
	r.land(waiting, redone)
	r.wantFiles("a b c cart")
	r.want("the commits that say so", r.person("git log --oneline --grep=Regret main"), "")
}

func TestAPersonsCommitOnTheBranchIsCheckedAndShownBeforeItLands(t *testing.T) {
	r := newRig(t, options{land: client.LandSquash})
	card := r.give("Add it", "touch new")
	r.person("git switch -q board/" + card + "; touch mine; save Mine; git switch -q main")
	r.decide(card, client.InboxActionApprove)
	_, err := r.lander.Once(t.Context())
	r.check(err)
	r.tend()
	r.wantFiles("cart")
	r.wantText("the round", client.Value(r.change(card).RoundPatch), "b/mine")
	r.land(card)
	r.wantFiles("cart mine new")
	r.wantText("the message", r.person("git log -1 --format=%b"), "Co-authored-by: Person")
}

func TestACardThatHasLandedUnknownToTheBoardDoesNotRunAgain(t *testing.T) {
	for _, land := range []client.Land{client.LandMerge, client.LandSquash} {
		t.Run(string(land), func(t *testing.T) {
			r := newRig(t, options{land: land})
			landed := r.give("Add it", "echo once >> log")
			r.land(landed)
			// The board knows no more of this card than a restored backup would of the first.
			restored := r.create("Add it")
			r.person("git log -1 --format=%B | sed s/" + landed + "/" + restored + "/ | git commit -q --amend -F -")
			r.want("whether the worker ran", r.run(restored, "echo twice >> log"), false)
			r.want("its status", r.card(restored).Status, client.CardStatusDone)

			_, err := client.CardMove(t.Context(), r.owner, client.CardMoveInput{Card: restored, Status: new(client.CardStatusReady), Force: new(true)})
			r.check(err)
			r.want("whether it runs when it is opened again", r.run(restored, "touch more"), true)
			r.person("git commit -q --amend --no-edit --date=2020-01-01T00:00:00Z")
			r.decide(restored, client.InboxActionRedo)
			r.want("whether it runs after the base is rebased", r.run(restored, ""), true)
			r.land(restored)
			r.wantFiles("cart log more")
		})
	}
}

func TestAnEarlierRoundDoesNotLandAfterALaterOne(t *testing.T) {
	r := newRig(t, options{land: client.LandSquash})
	card := r.give("Add it", "touch good bad")
	// The board is as a backup from before the second round would have it.
	r.person(fmt.Sprintf("touch good; save 'Add it\n\nBoard-Card: %s\nBoard-Change: %040d'", card, 2))
	r.land(card)
	r.want("its status", r.card(card).Status, client.CardStatusDone)
	r.wantFiles("cart good")
}

func TestAnEditInTheWayHoldsOnlyTheChangeThatTouchesIt(t *testing.T) {
	r := newRig(t, options{})
	cards := []string{r.give("A", "touch a"), r.give("Cart", "echo 41 >> cart"), r.give("B", "touch b")}
	r.person("echo mine > cart")
	r.land(cards...)
	r.wantFiles("a b cart")
	r.wantInbox("cart")
	r.person("git stash -q")
	r.tend()
	r.want("its status", r.card(cards[1]).Status, client.CardStatusDone)
	r.wantInbox()
}

func TestARemoteThatRefusesEveryLandingIsOneItemInTheInbox(t *testing.T) {
	r := newRig(t, options{remote: true})
	r.at(r.base, `printf '#!/bin/sh\n[ $1 != refs/heads/main ] || [ -z "$(git rev-list --merges $3)" ] || { echo No merges; exit 1; }\n' > hooks/update; chmod +x hooks/update`)
	r.land(r.give("A", "touch a"), r.give("B", "touch b"))
	r.wantInbox("No merges")
	_, err := client.RepoSet(t.Context(), r.owner, client.RepoSetInput{Name: "shop", Land: new(client.LandSquash)})
	r.check(err)
	r.restart() // A lander that has been refused waits before it asks again.
	r.tend()
	r.wantFiles("a b cart")
	r.wantInbox()
}

func TestABaseThatOutrunsTheChecksIsInTheInbox(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "touch new")
	r.spec.Checks[0].Command = "git -C ~/shop -c user.name=Person -c user.email=person@example.com commit -q --allow-empty -m Another"
	r.restart()
	r.decide(card, client.InboxActionApprove)
	for range 3 {
		_, err := r.lander.Once(t.Context())
		r.check(err)
	}
	r.wantInbox("keeps moving")
}

func TestTheMendOfABrokenBaseIsFoundAnywhereInTheQueue(t *testing.T) {
	r := newRig(t, options{})
	var cards []string
	for i := range 32 {
		cards = append(cards, r.give("Add", fmt.Sprint("touch file", i)))
	}
	r.person("touch broken; save Break")
	cards = append(cards, r.give("Mend", "rm broken"))
	before := r.checkRuns()
	r.land(cards...)
	for _, card := range cards {
		r.want("a card's status", r.card(card).Status, client.CardStatusDone)
	}
	if runs := r.checkRuns() - before; runs > 6 {
		t.Errorf("the checks ran %d times", runs)
	}
}

func TestTheMendOfABrokenBaseLandsThoughItConflictsWithAChangeThatIsHeld(t *testing.T) {
	r := newRig(t, options{})
	held := r.give("Edit", "sed -i '1s/$/ mine/' cart")
	r.person("touch broken; save Break")
	mend := r.give("Mend", "rm broken; sed -i '1s/$/ mended/' cart")
	r.land(held, mend)
	r.want("the mend", r.card(mend).Status, client.CardStatusDone)
	r.wantText("the other's note", client.Value(r.change(held).Note), "It conflicts with main")
}

func TestTheDigestCallsNoCardNextThatWaitsForAPersonsReview(t *testing.T) {
	r := newRig(t, options{})
	first := r.give("First", "touch a")
	last := first
	for range 2 {
		answer, err := client.CardCreate(t.Context(), r.owner, client.CardCreateInput{Title: "Later", Assignee: new("ada"), Deps: []string{last}})
		r.check(err)
		last = answer.CardCreate.Card.Id
	}
	next := func() (count int) {
		answer, err := client.DigestGet(t.Context(), r.owner, nil, nil, nil)
		r.check(err)
		for _, section := range answer.Digest.Sections {
			if section.Kind == client.DigestKindNext {
				count = len(section.Lines)
			}
		}
		return count
	}
	r.want("the cards that are next", next(), 0)
	r.decide(first, client.InboxActionApprove)
	r.want("the cards that are next once it is approved", next(), 2)
}
