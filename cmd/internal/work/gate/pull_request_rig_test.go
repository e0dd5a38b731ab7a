package gate_test

import (
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/store/storetest"
)

// team is a rig whose remote is on the stand-in for GitHub, where wes and wanda may write, and rex may read. Its repo
// has no reviewer. The lander's clock moves only when a test says so.
type team struct {
	*rig
	host *githubtest.Host
	now  time.Time
}

func newTeam(t *testing.T, rules githubtest.Rules) *team {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs gh many times")
	}
	r := &team{rig: newRig(t, options{remote: true, land: client.LandPullRequest, stack: true}), host: githubtest.StartEnterprise(t), now: time.Now()}
	r.host.Do(func() {
		r.host.Git, r.host.Rules = r.base, rules
		r.host.Roles["wes"], r.host.Roles["wanda"], r.host.Roles["rex"] = "write", "maintain", "read"
	})
	_, err := client.RepoSet(t.Context(), r.owner, client.RepoSetInput{Name: "shop", Clear: []string{"reviewer"}})
	r.check(err)
	r.spec.Hosted, r.spec.Bots = r.host.Address(), []string{"linter"}
	r.restart()
	return r
}

func (r *team) restart() {
	r.t.Helper()
	r.rig.restart()
	r.gate.Environ = append(r.gate.Environ, r.host.Environ...)

	r.lander.Clock = func() time.Time { return r.now }
}

// pass lets some time go by, and then follows the branches and gives the lander one turn.
func (r *team) pass(span time.Duration) {
	r.t.Helper()
	r.follow(r.t.Context())
	r.turn(span)
}

func (r *team) turn(span time.Duration) {
	r.t.Helper()
	r.now = r.now.Add(span)
	storetest.Exec(r.t, r.database, "UPDATE board_private.landings SET lease_until = now()") // This ends its rest.
	_, _ = r.lander.Once(r.t.Context())                                                      // It reports its errors on the board.
}

func (r *team) look() {
	r.t.Helper()
	r.pass(time.Minute)
}

// open gives a card, and opens its pull request.
func (r *team) open(title, script string, after ...string) string {
	r.t.Helper()
	card := r.give(title, script, after...)
	r.look()
	r.want("its state", r.change(card).State, client.ChangeStatePullRequest)
	return card
}

// on reads or changes a card's pull request.
func (r *team) on(card string, f func(p *githubtest.PullRequest)) {
	r.t.Helper()
	r.host.Do(func() { f(r.host.PullRequestFrom("board/" + card)) })
}

// round expects that a card has come back. It returns the brief, runs the card, and brings the pull request up to date.
func (r *team) round(card, script string) (brief string) {
	r.t.Helper()
	r.want("its status", r.card(card).Status, client.CardStatusReady)
	brief = r.brief(card)
	r.run(card, script)
	r.look()
	return brief
}

func (r *team) brief(card string) string {
	r.t.Helper()
	answer, err := client.CardContext(r.t.Context(), r.owner, card)
	r.check(err)
	return answer.Card.Context
}

func (r *team) wantWait(card, text string) {
	r.t.Helper()
	change := r.change(card)
	r.want("its state", change.State, client.ChangeStatePullRequest)
	r.wantText("its note", client.Value(change.Note), text)
}

func (r *team) wantMerged(card, method string) {
	r.t.Helper()
	change := r.change(card)
	if change.State != client.ChangeStateLanded {
		r.t.Fatalf("%s is %s: %s", card, change.State, client.Value(change.Note))
	}
	r.want("its status", r.card(card).Status, client.CardStatusDone)
	r.on(card, func(p *githubtest.PullRequest) {
		r.want("its merge", []string{p.MergedBy, p.HeadRefOid, p.MergeCommit.Oid}, []string{method, change.Head, *change.LandedCommit})
	})
}

func (r *team) wantNone(what, got string, unwanted ...string) {
	r.t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			r.t.Errorf("%s has %q:\n%s", what, text, got)
		}
	}
}
