package gate_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/landing"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// check fails while there is a file "broken", and once for each time that ~/flaky is made. ~/checked gets its verdicts.
const check = `verdict=pass; [ ! -e broken ] && ! rm ~/flaky 2>/dev/null && git diff --check main || verdict=fail
echo "$(git rev-parse HEAD^{tree}) $(git rev-parse main) $verdict" >> ~/checked; [ $verdict = pass ]`

// rig is a board, a person's repository and its gate. A test plays the lane itself, one step at a time, so it never waits.
type rig struct {
	t            testing.TB
	home         string
	database     string
	owner, agent *client.Client
	spec         gate.Spec
	// base is the repository that has the base: the person's, or their remote.
	base string

	gate     *gate.Gate
	lander   *landing.Lander
	follower *gate.Follower
	sweeper  *gate.Sweeper
	// wrapper, if it is set, is put before each git command of the store's.
	wrapper []string
}

type options struct {
	remote bool
	land   client.Land
	stack  bool
	// check, if it is set, runs after the usual one.
	check   string
	protect []string
	// script is run by the person, in their repository, before the gate opens.
	script string
}

func newRig(t *testing.T, o options) *rig {
	t.Helper()
	t.Parallel()
	return startRig(t, o)
}

func startRig(t testing.TB, o options) *rig {
	t.Helper()
	server, ctx := servertest.Start(t), t.Context()
	r := &rig{t: t, home: t.TempDir(), database: server.DatabaseURL, owner: client.New(server.URL, server.OwnerToken)}
	t.Cleanup(r.owner.Close)
	r.base = filepath.Join(r.home, "shop")
	r.spec = gate.Spec{
		Spec:   workspace.Spec{Name: "shop", Path: r.base, Base: "main", Timeout: time.Minute, Unconfined: true},
		Checks: []gate.Check{{Name: "test", Command: check}}, Protect: o.protect,
	}
	if o.check != "" {
		r.spec.Checks = append(r.spec.Checks, gate.Check{Name: "own", Command: o.check})
	}
	r.at(r.home, "git config --global user.name Person; git config --global user.email person@example.com; git config --global core.logAllRefUpdates always\n"+
		"git init -q -b main shop; cd shop; seq 40 > cart; save Open\n"+o.script)
	if o.remote {
		r.person("git clone -q --bare . ../remote.git; git remote add origin ../remote.git")
		r.spec.Remote, r.base = "origin", filepath.Join(r.home, "remote.git")
	}
	_, err := client.MemberCreate(ctx, r.owner, client.MemberCreateInput{Name: "ada", Runtime: "shell"})
	r.check(err)
	token, err := client.TokenCreate(ctx, r.owner, client.TokenCreateInput{Member: "ada"})
	r.check(err)
	r.agent = r.owner.WithToken(*token.TokenCreate.Secret)
	_, err = client.BoardUpdate(ctx, r.owner, client.BoardUpdateInput{Board: "main", BackoffSeconds: new(0)})
	r.check(err)
	_, err = client.RepoSet(ctx, r.owner, client.RepoSetInput{Name: "shop", Checked: new(true), Reviewer: new("owner"), Land: client.Optional(o.land), Stack: &o.stack})
	r.check(err)
	r.restart()
	return r
}

// restart begins as a new process would, with only what is on disk.
func (r *rig) restart() {
	r.t.Helper()
	env := map[string]string{"PATH": os.Getenv("PATH"), "HOME": r.home}
	r.gate = gate.New(r.spec, gate.Machine{State: filepath.Join(r.home, "state"), Environ: r.environ(), Shell: sandbox.Shell{Env: env}, Say: r.t.Logf})
	r.check(r.gate.Open(r.t.Context()))
	r.gate.Repo().Store.Wrapper = r.wrapper
	r.lander = &landing.Lander{Board: r.agent, Gate: r.gate, Lease: time.Minute}
	r.follower, r.sweeper = &gate.Follower{Gate: r.gate, Board: r.agent}, &gate.Sweeper{Gate: r.gate, Board: r.agent}
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) environ() []string { return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home} }

func (r *rig) try(dir, script string, env ...string) (string, error) {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", `save() { git add -A; git commit -qm "$1"; }`+"\n"+script)
	cmd.Dir, cmd.Env = dir, append(r.environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s\n%w\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// at runs a script. In it, `save SUBJECT` commits everything.
func (r *rig) at(dir, script string) string {
	r.t.Helper()
	out, err := r.try(dir, script)
	r.check(err)
	return out
}

func (r *rig) person(script string) string {
	r.t.Helper()
	return r.at(r.spec.Path, script)
}

func (r *rig) create(title string, after ...string) string {
	r.t.Helper()
	answer, err := client.CardCreate(r.t.Context(), r.owner, client.CardCreateInput{Title: title, Assignee: new("ada"), Repo: new("shop"), Deps: after})
	r.check(err)
	return answer.CardCreate.Card.Id
}

// give creates a card, and runs it once.
func (r *rig) give(title, script string, after ...string) string {
	r.t.Helper()
	card := r.create(title, after...)
	r.run(card, script)
	return card
}

// run does one run of a card, whose worker is a script. It reports whether that was started.
func (r *rig) run(card, script string) (started bool) {
	r.t.Helper()
	r.runUntil(r.t.Context(), card, func(dir string) {
		r.t.Helper()
		started = true
		r.at(dir, "export GIT_CONFIG_GLOBAL=/dev/null\n"+script)
	})
	return started
}

// runUntil does what a lane does with a card. The end of life is a crash, after which the run is released.
func (r *rig) runUntil(life context.Context, card string, worker func(dir string)) {
	r.t.Helper()
	ctx := r.t.Context()
	won, err := client.CardClaim(ctx, r.agent, client.CardClaimInput{Card: &card, Repos: []string{"shop"}})
	r.check(err)
	claim := won.CardClaim
	job := gate.Job{Card: workspace.Card{ID: card, Title: claim.Card.Title, Agent: "ada"}, Claim: claim, Board: r.agent, Note: func(string, ...any) {}}
	work, err := r.gate.Begin(life, job)
	if err == nil {
		defer work.Close(ctx)
		if !work.Finished {
			worker(work.Site().Dir)
			r.check(work.Done(ctx, "The result."))
		}
		err = work.HandIn(life, gate.Usage{})
	}
	run := r.agent.WithToken(claim.RunToken)
	if mend, ok := errors.AsType[workspace.WorkError](err); ok && life.Err() == nil {
		_, err = client.CardFinish(ctx, run, client.CardFinishInput{Card: card, Outcome: client.RunOutcomeFailed, Result: new(string(mend))})
	} else if err != nil && life.Err() != nil || errors.Is(err, gate.ErrStackUnready) {
		if _, err = client.CardRelease(ctx, run, client.CardReleaseInput{Card: card}); fault.Is(err, fault.LeaseLost) || fault.Is(err, fault.Unauthenticated) {
			err = nil // Only the answer to its submission was lost.
		}
	}
	r.check(err)
}

// tend follows the branches, and lands all that can land.
func (r *rig) tend() {
	r.t.Helper()
	r.follow(r.t.Context())
	for range 20 {
		if progress, _ := r.lander.Once(r.t.Context()); !progress {
			return
		}
	}
	r.t.Fatal("the lander does not come to rest")
}

func (r *rig) follow(life context.Context) {
	r.t.Helper()
	answer, err := client.RepoOpen(r.t.Context(), r.agent, "shop")
	r.check(err)
	if err := r.follower.Follow(life, answer.Repo.Open); life.Err() == nil {
		r.check(err)
	}
}

func (r *rig) card(id string) client.Card {
	r.t.Helper()
	answer, err := client.CardGet(r.t.Context(), r.owner, id)
	r.check(err)
	return *answer.Card
}

func (r *rig) change(card string) client.ChangeDetail {
	r.t.Helper()
	answer, err := client.ChangeShow(r.t.Context(), r.owner, card)
	r.check(err)
	return client.Value(answer.Card.Change)
}

func (r *rig) lastError(card string) string {
	r.t.Helper()
	answer, err := client.RunList(r.t.Context(), r.owner, card, 1, nil, true)
	r.check(err)
	return client.Value(answer.Card.Runs.Nodes[0].Error)
}

func (r *rig) inbox() []client.InboxItem {
	r.t.Helper()
	answer, err := client.Inbox(r.t.Context(), r.owner, nil, 200, nil)
	r.check(err)
	return answer.Inbox.Nodes
}

// decide resolves the inbox item of a card, or that of its review.
func (r *rig) decide(card string, action client.InboxAction) {
	r.t.Helper()
	for _, item := range r.inbox() {
		subject, err := client.ChangeShow(r.t.Context(), r.owner, item.Card.Id)
		r.check(err)
		reviews := subject.Card.Kind == client.CardKindReview && subject.Card.DependsOn.Nodes[0].Id == card
		if reviews || item.Card.Id == card && !isAboutDropped(item) {
			_, err := client.InboxResolve(r.t.Context(), r.owner, client.InboxResolveInput{Item: item.Id, Action: action, Note: new("Decided.")})
			r.check(err)
			return
		}
	}
	r.t.Fatalf("%s has no item in the inbox: %+v", card, r.inbox())
}

// land approves some cards, and tends the repo.
func (r *rig) land(cards ...string) {
	r.t.Helper()
	for _, card := range cards {
		r.decide(card, client.InboxActionApprove)
	}
	r.tend()
}

func (r *rig) checkRuns() int {
	r.t.Helper()
	return len(strings.Fields(r.at(r.home, "touch checked; cut -d' ' -f3 checked")))
}

func (r *rig) want(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("%s is %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (r *rig) wantText(what, got string, wants ...string) {
	r.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}

func (r *rig) wantFiles(want string) {
	r.t.Helper()
	r.want("the base", strings.Join(strings.Fields(r.at(r.base, "git ls-tree -r --name-only main")), " "), want)
}

// wantInbox compares the inbox with one piece of the text of each item.
func (r *rig) wantInbox(texts ...string) {
	r.t.Helper()
	items := r.inbox()
	if len(items) != len(texts) {
		r.t.Fatalf("the inbox has %d items, want %d: %+v", len(items), len(texts), items)
	}
	for i, item := range items {
		r.wantText("the inbox", client.Value(item.Text), texts[i])
	}
}

func isAboutDropped(item client.InboxItem) bool {
	return strings.HasPrefix(client.Value(item.Text), "This is built on")
}

// dropped returns the inbox items about dropped cards, without waiting for the server's next round to place them.
func (r *rig) dropped() []client.InboxItem {
	r.t.Helper()
	storetest.Exec(r.t, r.database, "SET search_path = board_private, public; SELECT take_lock('holdups'); SELECT place_holdups()")
	return slices.DeleteFunc(r.inbox(), func(item client.InboxItem) bool { return !isAboutDropped(item) })
}

func (r *rig) goOnWithout(item client.InboxItem) {
	r.t.Helper()
	_, err := client.InboxResolve(r.t.Context(), r.owner, client.InboxResolveInput{Item: item.Id, Action: client.InboxActionRetry})
	r.check(err)
}

// force moves a card as a person who insists.
func (r *rig) force(card string, status client.CardStatus) {
	r.t.Helper()
	_, err := client.CardMove(r.t.Context(), r.owner, client.CardMoveInput{Card: card, Status: &status, Force: new(true)})
	r.check(err)
}

func (r *rig) unlink(card, dependency string) {
	r.t.Helper()
	_, err := client.CardUnlink(r.t.Context(), r.owner, client.CardLinkInput{Card: card, DependsOn: dependency})
	r.check(err)
}

// wantChange compares a change's state and the paths of its files.
func (r *rig) wantChange(card, want string) {
	r.t.Helper()
	change := r.change(card)
	got := []string{string(change.State)}
	for _, file := range change.Files {
		got = append(got, file.Path)
	}
	r.want("the change of "+r.card(card).Title, strings.Join(got, " "), want)
}
