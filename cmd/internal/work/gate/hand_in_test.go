package gate_test

import (
	"context"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestACheckSeesTheRealBaseAndIsNotWorkedOutTwice(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "echo 'trailing ' > new")
	r.wantText("the failure", r.lastError(card), "trailing whitespace")
	r.run(card, "echo tidy > new")
	before := r.checkRuns()
	r.restart()
	r.land(card)
	r.wantFiles("cart new")
	r.want("the runs of the check at landing", r.checkRuns()-before, 0)
}

func TestACheckThatFailsOnceIsFlakyAndBlamesNobody(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "touch new ~/flaky")
	if change := r.change(card); change.State != client.ChangeStateReview || !change.Checks[0].Flaky {
		t.Errorf("the change is %s, with the checks %+v", change.State, change.Checks)
	}
}

func TestAChangeThatFailsAsTheBaseDoesWaitsAtNoCost(t *testing.T) {
	for name, mend := range map[string]func(*rig){
		"the base":    func(r *rig) { r.person("rm broken; save Mend") },
		"the command": func(r *rig) { r.spec.Checks[0].Command = "true"; r.restart() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, options{script: "touch broken; save Break"})
			card := r.give("Add it", "touch new")
			r.run(card, "")
			r.tend()
			before := r.checkRuns()
			r.tend()
			r.want("its state, and further runs of the check", []any{r.change(card).State, r.checkRuns() - before}, "[WAITING 0]")
			r.wantInbox(`fails the check "test" too`)
			mend(r)
			r.tend()
			r.land(card)
			r.want("its status", r.card(card).Status, client.CardStatusDone)
			r.wantInbox()
		})
	}
}

func TestALargeChangeGoesBackAndThenToAPerson(t *testing.T) {
	r := newRig(t, options{remote: true})
	junk := r.give("Leave junk", "mkdir node_modules; (cd node_modules; seq 1001 | xargs touch); touch real; save All")
	r.wantText("the failure", r.lastError(junk), "node_modules/ (1001 file(s)")
	r.run(junk, "echo node_modules > .gitignore; git rm -rq --cached node_modules; save Tidy")
	r.land(junk)
	r.want("the paths in the base's history", r.at(r.base, "git log --all --format= --name-only | sort -u | xargs"), ".gitignore cart real")

	needed := r.give("Add data", "head -c 21000000 /dev/zero > data")
	r.wantText("the failure", r.lastError(needed), "data (1 file(s), 21.0 MB)")
	r.run(needed, "")
	r.want("the branches", r.at(r.base, "git branch --list 'board/*'"), "")
	r.decide(needed, client.InboxActionApprove)
	r.want("whether the worker ran again", r.run(needed, ""), false)
	r.land(needed)
	r.wantFiles(".gitignore cart data real")
}

func TestTheLimitIsOnTheWholeChangeAndCountsLargeFiles(t *testing.T) {
	r := newRig(t, options{script: "echo '*.bin filter=lfs' > .gitattributes; save Large"})
	card := r.give("Grow", "head -c 12000000 /dev/zero > a.bin; touch broken")
	r.run(card, "rm broken; head -c 9000000 /dev/zero > b")
	r.wantText("the failure", r.lastError(card), "a.bin (1 file(s), 12.0 MB)", "b (1 file(s), 9.0 MB)")
}

func TestAWorkerWhoseBulkKeepsChangingComesToAPerson(t *testing.T) {
	r := newRig(t, options{})
	card := r.create("Leave junk")
	for i := 0; r.card(card).Status == client.CardStatusReady && i < 10; i++ {
		r.run(card, "head -c $((21 + $(ls | wc -l)))000000 /dev/zero > data$$")
	}
	r.wantInbox("larger than")
}

func TestWhatMustNotLeaveTheMachineIsInNoPushedCommit(t *testing.T) {
	const person = `echo '*.key filter=git-crypt' > .gitattributes; echo .env > .gitignore; save Guard; echo .env > .worktreeinclude; echo plain > .env`
	for name, c := range map[string]struct{ script, refusal, mend string }{
		"a filtered file":            {"echo plain > a.key; save Key", "a.key (filter=git-crypt)", "rm a.key"},
		"with its attribute removed": {"echo plain > a.key; : > .gitattributes", "a.key (filter=git-crypt)", "rm a.key; git checkout -q main .gitattributes"},
		"an included file":           {"git add -f .env; git commit -qm Env", "", ""},
		"conflict markers":           {`printf '<<<<<<< a\nplain\n' > doc`, "conflict markers", "rm doc"},
		"a link to nothing":          {"git update-index --add --cacheinfo 160000,$(git rev-parse HEAD | tr 0-9 1-90),lib; mkdir lib", "nobody else could fetch", "rmdir lib"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, options{remote: true, script: person})
			card := r.give("Add it", "touch new; "+c.script)
			if c.refusal != "" {
				r.wantText("the failure", r.lastError(card), c.refusal)
				r.want("the branches", r.at(r.base, "git branch --list 'board/*'"), "")
				r.run(card, c.mend)
			}
			r.land(card)
			r.wantFiles(".gitattributes .gitignore cart new")
			if stored := r.at(r.base, "git cat-file --batch-all-objects --batch"); strings.Contains(stored, "plain") {
				t.Error("the remote has it")
			}
		})
	}
}

func TestAChangeToTheIncludeListNeedsAPerson(t *testing.T) {
	r := newRig(t, options{})
	r.want("whether it needs a person", r.change(r.give("Widen it", "echo id_rsa > .worktreeinclude")).NeedsPerson, true)
}

func TestARemoteThatRefusesOneCardsFileHoldsUpOnlyThatCard(t *testing.T) {
	r := newRig(t, options{remote: true})
	r.at(r.base, `printf '#!/bin/sh\n! git log --format= --name-only $3 | grep video || { echo Too large; exit 1; }\n' > hooks/update; chmod +x hooks/update`)
	card := r.give("Add a video", "touch video new")
	r.wantText("the failure", r.lastError(card), "Too large")
	r.run(card, "rm video")
	r.land(card)
	r.wantFiles("cart new")
}

func TestARoundShowsOnlyWhatTheWorkerDidSince(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Edit", "sed -i 's/^1$/first/' cart")
	r.decide(card, client.InboxActionRedo)
	r.person("sed -i 's/^40$/theirs/' cart; save Theirs")
	r.run(card, `head -c 9 /dev/zero > logo; seq 100000 > huge; chmod +x cart`)
	change := r.change(card)
	if patch := client.Value(change.RoundPatch); strings.Contains(patch, "theirs") || strings.Contains(patch, "first") || len(change.RoundFiles) != 3 {
		t.Fatalf("the round has the files %+v, and the patch:\n%s", change.RoundFiles, patch)
	}
	cart, huge, logo := change.RoundFiles[0], change.RoundFiles[1], change.RoundFiles[2]
	r.want("the mode, and what is not shown", []any{client.Value(cart.NewMode), huge.LeftOut, logo.Binary}, "[100755 true true]")
}

func TestWorkThatWasHandedInIsNotDoneAgain(t *testing.T) {
	r := newRig(t, options{})
	card := r.create("Append")
	cutOff := func() {
		life, crash := context.WithCancel(t.Context())
		defer crash()
		r.runUntil(life, card, func(dir string) {
			r.at(dir, "echo once >> log")
			crash()
		})
		r.restart()
	}
	cutOff()
	r.want("whether the worker ran again", r.run(card, "echo twice >> log"), false)
	r.decide(card, client.InboxActionRedo)
	cutOff()
	_, err := client.CardComment(t.Context(), r.owner, client.CardCommentInput{Card: card, Body: "One more thing."})
	r.check(err)
	r.want("whether the worker ran for a new comment", r.run(card, ""), true)
}

func TestAWorkspaceGoesOnlyWhenAllItsWorkIsElsewhere(t *testing.T) {
	r := newRig(t, options{land: client.LandSquash})
	landed, stashed, unfinished := r.give("Land", "touch new"), r.give("Stash", "touch aside; git stash -qu"), r.give("Stop", "touch broken")
	r.land(landed)
	r.at(r.home, "touch state/repos/*/cards/"+unfinished+"/broken; cd state/repos/*/cards/"+unfinished+"; touch later")
	for _, card := range []string{stashed, unfinished} {
		_, err := client.CardMove(t.Context(), r.owner, client.CardMoveInput{Card: card, Status: new(client.CardStatusArchived), Force: new(true)})
		r.check(err)
	}
	r.sweeper.Sweep(t.Context())
	r.want("the workspaces", r.gate.Repo().Cards(), []string{stashed})
	r.want("the branches", r.person("git for-each-ref --format='%(refname:short)' refs/heads/board | xargs -n1 git ls-tree --name-only | xargs"), "broken cart later")
}
