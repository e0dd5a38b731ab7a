package gate_test

import (
	"testing"

	"agentboard/cmd/internal/client"
)

// newProtectedRig has no reviewer. Its check runs each executable file of test/, unless a file "skip" is beside them.
func newProtectedRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, options{
		stack: true, protect: []string{"test/"},
		check:  `for t in test/*; do [ -e test/skip ] || [ ! -x "$t" ] || "$t" || exit 1; done`,
		script: "mkdir test; echo 'grep -qx 1 cart' > test/one; chmod +x test/one; save Test",
	})
	_, err := client.RepoSet(t.Context(), r.owner, client.RepoSetInput{Name: "shop", Clear: []string{"reviewer"}})
	r.check(err)
	return r
}

func TestAChangeThatPassesOnlyWithItsOwnTestsNeedsAPerson(t *testing.T) {
	for how, c := range map[string]struct{ script, files string }{
		"edit":   {"echo true > test/one", "test/one cart"},
		"delete": {"rm test/one", "test/one cart"},
		"rename": {"mv test/one zone", "zone cart"},
		"mode":   {"chmod -x test/one", "test/one cart"},
		"add":    {"touch test/skip", "test/skip cart"},
		"link":   {"rm -r test; ln -s gone test", "test/one cart test"},
	} {
		t.Run(how, func(t *testing.T) {
			r := newProtectedRig(t)
			card := r.give("Weaken", "sed -i 1d cart; "+c.script)
			r.tend()
			r.wantChange(card, "REVIEW "+c.files)
			change := r.change(card)
			r.want("the marks", []bool{change.PassesOnlyWithOwn, change.NeedsPerson, change.Files[0].Protected, change.Files[1].Protected}, "[true true true false]")
			r.wantText("its note", *change.Note, `the check "own" fails`)
			r.wantText("the patch's start", change.Patch[:24], "diff --git a/test/")
			r.land(card)
			r.want("the card", r.card(card).Status, client.CardStatusDone)
		})
	}
}

func TestAddingATestNeedsNobody(t *testing.T) {
	r := newProtectedRig(t)
	r.give("Add", "touch a; echo 'test -e a' > 'test/:two'; chmod +x test/*; echo 'test -s cart' >> test/one")
	r.tend()
	r.wantFiles("a cart test/:two test/one")
	r.wantInbox()
}

// The lower card gains a test that the upper one's settings switch off, and that its work would fail.
func TestProtectHoldsThroughARestack(t *testing.T) {
	r := newProtectedRig(t)
	a := r.give("A", "touch a board.yaml")
	b := r.give("B", "touch b test/skip", a)
	r.wantChange(b, "QUEUED test/skip b")
	r.decide(a, client.InboxActionRedo)
	r.run(a, "echo 'test ! -e b' > test/two; chmod +x test/two")
	r.land(a)
	r.wantChange(b, "REVIEW test/skip b")
	r.want("it passes only with its own", r.change(b).PassesOnlyWithOwn, true)
}

func TestProtectHoldsInTheMergeQueue(t *testing.T) {
	r := newProtectedRig(t)
	other, b := r.give("Other", "touch other"), r.give("B", "touch b test/skip")
	r.person("echo 'test ! -e b' > test/two; chmod +x test/two; save Test")
	r.tend()
	r.wantChange(other, "LANDED other")
	r.wantChange(b, "REVIEW test/skip b")
	r.wantText("its note", *r.change(b).Note, "only with its own")
	r.land(b)
	r.wantChange(b, "LANDED test/skip b")
}
