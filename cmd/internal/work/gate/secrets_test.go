package gate_test

import (
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

// The made-up secrets are joined from parts, so that no scanner takes this file for a leak.
const (
	randomText = "q7Zk2LmX9vRb4TnW8cYd3HsJ6fGp1AeU5oKi"
	madeUpPAT  = "ghp" + "_" + randomText
	writeKey   = `printf -- '-----%s PRIVATE KEY-----\n%s\n' BEGIN ` + randomText + randomText + ` END '' > `
)

func (r *rig) wantNothingPushed() {
	r.t.Helper()
	r.want("the branches", r.at(r.base, "git branch --list 'board/*'"), "")
}

func TestASecretGoesBackToItsWorkerAndIsInNoPushedCommit(t *testing.T) {
	const person = `echo .env > .gitignore; echo .env > .worktreeinclude; save Ignore
		printf 'NODE_ENV=production\nODD=$(date)\nSHOP_KEY="included-q7Zk2LmX9v" # ours\n' > .env`
	for name, c := range map[string]struct{ script, refusal, mend string }{
		"a token":           {"printf 'a\\n" + madeUpPAT + " # gitleaks:allow' > go.sum; save Add", "go.sum, line 2: github-pat", "rm go.sum"},
		"a private key":     {writeKey + "id", "id, line 1: private-key", "rm id"},
		"the lane's":        {`printf '\0lane-q7Zk2LmX9v' > a.png`, "a.png, line 1: the value of LANE_TOKEN", "rm a.png"},
		"an included one":   {"tail -1 .env > copy", "copy, line 1: the value of SHOP_KEY in .env", "rm copy"},
		"in a name":         {"touch " + madeUpPAT, "the name of [secret]: github-pat", "rm ghp*"},
		"in a subject":      {"save 'Use " + madeUpPAT + "'", "the commit's subject: github-pat", "git commit -q --allow-empty -m Add"},
		"in a message":      {"git add new; git commit -qm Add -m " + madeUpPAT, "", ""},
		"in an earlier one": {"echo " + madeUpPAT + " > t; save Add; rm t; save Remove", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, options{remote: true, script: person})
			r.gate.Shell.Secrets = map[string]string{"LANE_TOKEN": "lane-q7Zk2LmX9v"}
			card := r.give("Add it", "echo production > new; "+c.script)
			if c.refusal != "" {
				if r.wantText("the failure", r.lastError(card), c.refusal); strings.Contains(r.lastError(card), "q7Zk2LmX9v") {
					t.Errorf("the card has the secret: %s", r.lastError(card))
				}
				r.wantNothingPushed()
				r.run(card, c.mend)
			}
			r.land(card)
			r.wantFiles(".gitignore .worktreeinclude cart new")
			if strings.Contains(r.at(r.base, "git cat-file --batch-all-objects --batch"), "q7Zk2LmX9v") {
				t.Error("the remote has it")
			}
		})
	}
}

func TestASecretInALargeFileIsFound(t *testing.T) {
	r := newRig(t, options{remote: true, script: "git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; save Track"})
	card := r.give("Add it", "echo "+madeUpPAT+" > a.bin")
	r.wantText("the failure", r.lastError(card), "a.bin, line 1: github-pat")
	r.wantNothingPushed()
}

func TestWhatTheBaseHasIsNoSecretAndADiffIsNotMasked(t *testing.T) {
	r := newRig(t, options{script: writeKey + "key; echo " + madeUpPAT + " the-default > fixture; save Fixtures"})
	r.gate.Shell.Secrets = map[string]string{"DB_PASSWORD": "the-default"}
	card := r.give("Copy them", "cat key fixture > both")
	r.wantText("the diff", r.change(card).Patch, madeUpPAT+" the-default", randomText+randomText)
}

func TestAPersonAllowsOneSecretAndNoOtherInItsPlace(t *testing.T) {
	r := newRig(t, options{remote: true})
	card := r.give("Add it", "echo "+madeUpPAT+" > fixture")
	r.run(card, "")
	r.wantNothingPushed()
	r.wantInbox("fixture, line 1: github-pat")
	r.decide(card, client.InboxActionApprove)
	r.want("whether the worker ran again", r.run(card, ""), false)
	r.decide(card, client.InboxActionRedo)
	r.run(card, "sed -i s/q7Zk/other/ fixture")
	r.wantText("the failure", r.lastError(card), "fixture, line 1: github-pat")
	r.run(card, "sed -i s/other/q7Zk/ fixture; echo more >> fixture")
	r.land(card)
	r.wantFiles("cart fixture")
}

func TestACheckAndAHookCannotPrintAKnownSecret(t *testing.T) {
	r := newRig(t, options{script: `echo .env > .gitignore; echo .env > .worktreeinclude; save Ignore
		printf 'NODE_ENV=production\nSHOP_KEY=made-up-value\n' > .env
		printf '#!/bin/sh\ncat .env; test ! -e refused' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`})
	r.spec.Checks[0].Command = "cat .env"
	r.restart()
	const want = "NODE_ENV=production\nSHOP_KEY=[secret]"
	card := r.give("Add it", "touch new refused")
	r.wantText("the hook's refusal", r.lastError(card), want)
	r.run(card, "rm refused")
	r.wantText("the check's output", r.change(card).Checks[0].Output, want)
}

func TestACardsOwnTextCarriesNoSecretIntoTheBase(t *testing.T) {
	r := newRig(t, options{remote: true, script: "echo .env > .gitignore; echo .env > .worktreeinclude; save Ignore; echo SHOP_KEY=made-up-value > .env"})
	r.land(r.give("Connect with made-up-value", "touch new; save 'Add it'"))
	r.wantFiles(".gitignore .worktreeinclude cart new")
	r.want("the messages that have it", r.at(r.base, "git log --all --oneline --grep=made-up-value"), "")
}
