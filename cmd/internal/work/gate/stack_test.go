package gate_test

import (
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

// chain runs three cards, each of which needs the file of the one before.
func (r *rig) chain() (a, b, c string) {
	r.t.Helper()
	a = r.give("A", "echo 1 > a")
	b = r.give("B", "cp a b", a)
	return a, b, r.give("C", "cp b c", b)
}

// landedInOrder lists the cards that the base's own line of commits names, the first first.
func (r *rig) landedInOrder() []string {
	r.t.Helper()
	return strings.Fields(r.at(r.base, "git log --reverse --first-parent --format='%(trailers:key=Board-Card,valueonly)' main"))
}

func TestAStackIsApprovedInAnyOrderAndLandsInItsOwn(t *testing.T) {
	for land, merges := range map[client.Land]string{client.LandMerge: "3", client.LandSquash: "0"} {
		t.Run(string(land), func(t *testing.T) {
			r := newRig(t, options{stack: true, land: land, remote: land == client.LandSquash})
			a := r.give("A", "echo 1 > a")
			r.person("touch mine; save Mine; git push -q origin main || :")
			b := r.give("B", "cp a b; test -e mine; git diff --quiet main", a)
			c := r.give("C", "cp b c", b)
			r.wantChange(b, "REVIEW b")
			r.wantChange(c, "REVIEW c")

			r.land(c, b)
			r.wantFiles("cart mine")
			r.land(a)
			r.wantFiles("a b c cart mine")
			r.want("the order", r.landedInOrder(), []string{a, b, c})
			r.want("the merges", r.at(r.base, "git rev-list --count --first-parent --merges main"), merges)
			r.sweeper.Sweep(t.Context())
			r.want("the branches and workspaces", r.at(r.base, "git branch --list 'board/*'")+strings.Join(r.gate.Repo().Cards(), " "), "")
		})
	}
}

func TestARedoRestacksThoseAboveAndKeepsTheirApprovals(t *testing.T) {
	for _, land := range []client.Land{client.LandMerge, client.LandSquash} {
		t.Run(string(land), func(t *testing.T) {
			r := newRig(t, options{stack: true, land: land})
			a := r.give("A", "sed -i 10s/$/a/ cart; touch old")
			b := r.give("B", "sed -i 12s/$/b/ cart", a)
			c := r.give("C", "touch c", b)
			r.land(c)
			read := r.change(b).Head
			r.decide(a, client.InboxActionRedo)
			r.run(a, "sed -i '10s/$/\\nagain/' cart; rm old")
			before := r.checkRuns()
			r.tend()
			r.want("the checks that ran", r.checkRuns()-before, 2)
			r.wantChange(b, "REVIEW cart")
			r.wantChange(c, "QUEUED c")

			_, err := client.CardMove(t.Context(), r.owner, client.CardMoveInput{Card: b, Status: new(client.CardStatusDone), Head: &read})
			r.check(err)
			r.land(a)
			r.wantFiles("c cart")
			r.want("the cart", r.at(r.base, "git show main:cart | sed -n 10,13p | xargs"), "10a again 11 12b")
			r.want("the order", r.landedInOrder(), []string{a, b, c})
		})
	}
}

func TestARestackThatAltersTheDiffNeedsANewApproval(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch a")
	b := r.give("B", "touch b shared", a)
	r.land(b)
	r.decide(a, client.InboxActionRedo)
	r.run(a, "touch shared")
	r.land(a)
	r.wantChange(b, "REVIEW b")
	r.wantFiles("a cart shared")
}

func TestARestackThatConflictsOrFailsGoesToItsAgent(t *testing.T) {
	r := newRig(t, options{stack: true, check: "test ! -e uses || test -e used"})
	a := r.give("A", "sed -i 10s/$/a/ cart; touch used")
	b, c := r.give("B", "sed -i 10s/$/b/ cart", a), r.give("C", "touch uses", a)
	r.decide(a, client.InboxActionRedo)
	r.run(a, "sed -i 10s/a/A/ cart; rm used")
	r.tend()
	r.wantChange(b, "FAILED cart")
	r.wantChange(c, "FAILED uses")

	r.run(b, "grep -q '^<<<<<<<' cart; git checkout -q main cart; sed -i 10s/$/b/ cart")
	r.run(c, "mv uses c")
	r.land(a, b, c)
	r.wantFiles("c cart")
	r.want("the line", r.at(r.base, "git show main:cart | sed -n 10p"), "10Ab")
}

func TestACardThatRunsWhileALowerOneIsRedoneIsRestackedAfterwards(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch old")
	b := r.create("B", a)
	c := r.create("C", b)
	r.runUntil(t.Context(), b, func(dir string) {
		r.decide(a, client.InboxActionRedo)
		r.run(a, "mv old new")
		r.at(dir, "touch b")
	})
	r.want("C, above a change that is outdated", r.card(c).Status, client.CardStatusTodo)
	r.tend()
	r.run(c, "test -e new; test ! -e old; touch c")
	r.land(a, b, c)
	r.wantFiles("b c cart new")
}

func TestAWorkspaceKeepsItsFloorWhenItsBranchIsGivenAnother(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch a")
	b := r.give("B", "touch b", a)
	r.decide(a, client.InboxActionRedo)
	r.run(a, "touch a2")
	was := r.change(b).Head
	r.tend()
	restacked := r.change(b).Head
	r.person("git branch -f board/" + b + " " + was)
	r.force(b, client.CardStatusReady) // This waives the link, so the run takes A out.
	r.runUntil(t.Context(), b, func(string) { r.person("git branch -f board/" + b + " " + restacked) })
	r.wantChange(b, "REVIEW b")
	r.want("its branch", r.person("git ls-tree --name-only board/"+b+" | xargs"), "b cart")
}

func TestADiamondHasBothSides(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch a")
	b, c := r.give("B", "sed -i 1s/$/b/ cart", a), r.give("C", "sed -i 40s/$/c/ cart", a)
	d := r.give("D", "grep -q 1b cart; grep -q 40c cart; touch d", b, c)
	r.wantChange(d, "REVIEW d")
	r.land(d, a, b)
	r.wantFiles("a cart")
	r.land(c)
	r.wantFiles("a cart d")
	r.want("the merges", r.at(r.base, "git rev-list --count --first-parent --merges main"), 4)
}

func TestSidesOfADiamondThatConflictAreResolvedOnceWithNoPerson(t *testing.T) {
	r := newRig(t, options{stack: true})
	b, c := r.give("B", "sed -i 1s/$/b/ cart"), r.give("C", "sed -i 1s/$/c/ cart")
	d := r.create("D", b, c)
	r.want("D's worker started", r.run(d, ":"), false)
	first, second := min(b, c), max(b, c)
	r.wantChange(second, "RETURNED cart")
	r.run(second, "grep -q '^<<<<<<<' cart; git checkout -q main cart; sed -i 1s/.*/both/ cart")
	r.run(d, "grep -q both cart; touch d")
	r.land(d, second, first)
	r.want("the order", r.landedInOrder(), []string{first, second, d})
}

func TestARestackThatTheRemoteRefusesDoesNotWaitInSilence(t *testing.T) {
	r := newRig(t, options{stack: true, remote: true})
	a := r.give("A", "touch a")
	b := r.give("B", "touch b", a)
	r.decide(a, client.InboxActionRedo)
	r.run(a, "touch more")
	r.at(r.base, `printf '#!/bin/sh\necho Commits must be signed; exit 1\n' > hooks/pre-receive; chmod +x hooks/pre-receive`)
	r.follow(t.Context())
	r.want("its status", r.card(b).Status, client.CardStatusReady)
	r.wantText("its checks", r.change(b).Checks[0].Output, "Commits must be signed")
}

func TestNoneOfADroppedCardLands(t *testing.T) {
	for how, drop := range map[string]func(r *rig, b, c string){
		"was archived":           func(r *rig, b, _ string) { r.force(b, client.CardStatusArchived) },
		"is done, and did not":   func(r *rig, b, _ string) { r.force(b, client.CardStatusDone) },
		"it no longer waits for": func(r *rig, b, c string) { r.unlink(c, b) },
		"has left the repo": func(r *rig, b, _ string) {
			_, err := client.CardUpdate(r.t.Context(), r.owner, client.CardUpdateInput{Card: b, Repo: new("shed")})
			r.check(err)
		},
	} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t, options{stack: true})
			a, b, c := r.chain()
			d := r.give("D", "touch d", c)
			r.land(b, c, d)
			drop(r, b, c)
			if r.change(b).State == client.ChangeStateQueued { // A card that was only unlinked may land under its own approval.
				_, err := client.ApprovalWithdraw(t.Context(), r.owner, client.ApprovalWithdrawInput{Card: b})
				r.check(err)
				r.want("how a dropped change is still queued", how, "it no longer waits for")
			}
			r.land(a)
			r.wantFiles("a cart")
			items := r.dropped()
			if len(items) != 1 || items[0].Card.Id != c {
				t.Fatalf("the items are %+v, want one on C", items)
			}
			r.wantText("the item", *items[0].Text, b, how)

			r.goOnWithout(items[0])
			r.tend()
			r.wantFiles("a c cart d")
			r.want("B's file in the history", r.at(r.base, "git log --full-history --format=%h main -- b"), "")
		})
	}
}

func TestACardKeepsItsWorkOnTopOfOneThatWasOnceBuiltOnIt(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch a")
	b := r.give("B", "touch b", a)
	r.unlink(b, a)
	r.goOnWithout(r.dropped()[0])
	r.tend()
	_, err := client.CardLink(t.Context(), r.owner, client.CardLinkInput{Card: a, DependsOn: b})
	r.check(err)
	r.decide(a, client.InboxActionRedo)
	r.run(a, "touch again")
	r.wantChange(a, "REVIEW a again")
	r.land(b, a)
	r.wantFiles("a again b cart")
}

func TestALowerChangeThatIsSentBackAtLandingHoldsThoseAbove(t *testing.T) {
	r := newRig(t, options{stack: true})
	a, b, c := r.chain()
	r.person("echo mine > b; save Mine")
	r.land(a, b, c)
	r.wantFiles("a b cart")
	r.wantChange(b, "RETURNED b")
	r.wantChange(c, "QUEUED c")
	r.run(b, "echo both > b")
	r.land(b)
	r.want("the order", r.landedInOrder(), []string{a, b, c})
}

func TestAStackWhosePushIsRefusedCanStillBeMoved(t *testing.T) {
	r := newRig(t, options{stack: true})
	a, b, c := r.chain()
	r.person("echo in the way > a")
	r.land(a, b, c)
	r.wantChange(b, "QUEUED b")
	r.wantChange(c, "QUEUED c")
	r.person("rm a")
	r.tend()
	r.wantFiles("a b c cart")
}

func TestACardThatChangesNothingKeepsItsPlaceInAStack(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch a")
	b := r.give("B", ":", a)
	c := r.give("C", "cp a c", b)
	r.land(c)
	r.wantFiles("cart")
	r.land(a)
	r.tend()
	r.wantFiles("a c cart")
	r.want("B", r.card(b).Status, client.CardStatusDone)
}

func TestAStackIsKeptInOrderWhereNothingLands(t *testing.T) {
	r := newRig(t, options{stack: true, land: client.LandNone})
	a, b, c := r.chain()
	r.land(b)
	r.wantChange(b, "QUEUED b")
	r.land(a)
	r.wantChange(b, "KEPT b")
	r.decide(c, client.InboxActionRedo)
	r.run(c, "cat a b > c")
	r.land(c)
	r.wantChange(c, "KEPT c")
}

func TestAPersonsMergeOfTheBaseIsNotAStackedCardsWork(t *testing.T) {
	r := newRig(t, options{stack: true})
	a := r.give("A", "touch a")
	b := r.give("B", "touch b", a)
	r.person("touch mine; save Mine; git checkout -q board/" + b + "; git merge -q --no-edit main; touch byhand; save More; git checkout -q main")
	r.tend()
	r.wantChange(b, "REVIEW b byhand")
}

func TestAWorkersCommitCannotPassForAFloor(t *testing.T) {
	r := newRig(t, options{stack: true, land: client.LandNone})
	a := r.create("A")
	r.run(a, "touch hidden; git add -A; git commit -q -m Build -m 'Board-Stack: "+a+"'; touch shown")
	r.wantChange(a, "REVIEW hidden shown")
}
