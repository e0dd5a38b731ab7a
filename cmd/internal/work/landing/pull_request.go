package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
)

const (
	// patience is how long a wait in which nobody need act may last, before people are told of it.
	patience = time.Hour
	// mostRefusals is how often the host may refuse a step with a pull request that stays as it is.
	mostRefusals = 3
	// rulesLife is how long the base's rules are taken to stand.
	rulesLife = 10 * time.Minute
	// shortLimit is the longest stop for a rate limit that is sat out with no word.
	shortLimit = 5 * time.Minute
	// watchLife is how long a watch is kept after its card has last needed it.
	watchLife = 24 * time.Hour
)

// pullRequests is what a lander remembers of the host. All of it can be lost: the board and the host hold the truth.
type pullRequests struct {
	allowance
	watches map[string]*watch
	polled  time.Time
	// nextTidying is when those that are out of the queue are next asked about.
	nextTidying time.Time

	rules     github.Rules
	rulesRead time.Time
}

// watch is what is remembered of one card's pull request.
type watch struct {
	used time.Time
	// summary is the last that was seen, and visited is when it last had its turn.
	summary github.Summary
	visited time.Time
	// read is the whole of it as of readAt, once that has been heard, and for as long as the summary stays the same.
	read   *github.PullRequest
	readAt time.Time
	// head is the change's, since headSince.
	head      string
	headSince time.Time
	// waitsFor is the text of a wait in which nobody need act, since waitingSince.
	waitsFor     string
	waitingSince time.Time
	// refusal is the host's last, and refusals counts them.
	refusal  error
	refusals int
	// unheard made a check that has failed, and that no agent may hear.
	unheard *github.Actor
	// updates counts the times that its branch was brought up to date.
	updates int
	// halted says that the card has left the queue, and that the host will not merge it by itself.
	halted bool
	// failures counts the times in a row that it could not be looked after there.
	failures int
}

// wait is why a pull request cannot be merged now.
type wait struct {
	text string
	// needsPerson puts it in the inbox at once. One that isOthers never goes there, since the other change's own wait does.
	needsPerson, isOthers bool
}

func waitFor(format string, args ...any) wait { return wait{text: fmt.Sprintf(format, args...)} }

func needPerson(format string, args ...any) wait {
	return wait{text: fmt.Sprintf(format, args...), needsPerson: true}
}

// tour is a turn that goes round the pull requests.
type tour struct {
	*turn
	host github.Repo
	// changes are the turn's by their cards, as they now stand.
	changes map[string]client.ChangeRef
	// updating says that a branch has been brought up to date, and is yet to be merged.
	updating bool
}

// visit is one change's part of a tour.
type visit struct {
	*tour
	*watch
	change client.ChangeRef
	// below are the changes of this turn that it stands on, the lowest first.
	below []client.ChangeRef
}

func (l *Lander) now() time.Time {
	if l.Clock != nil {
		return l.Clock()
	}
	return time.Now()
}

// hosted is the repo on its host, with each request charged to the lander's allowance.
func (l *Lander) hosted(ctx context.Context) (github.Repo, error) {
	host, err := l.Gate.GitHub(ctx)
	host.Charge = func(api string) { l.pulls.charge(api, l.now(), host.Period()) }
	return host, err
}

// followPullRequests opens the pull requests that are missing, and at each poll takes one step with every other.
func (t *turn) followPullRequests(ctx context.Context, changes []client.ChangeRef) error {
	host, err := t.hosted(ctx)
	if err != nil || !t.pulls.allows(t.now()) {
		return err
	}
	err = (&tour{turn: t, host: host, changes: map[string]client.ChangeRef{}}).visitAll(ctx, changes)
	if limit, ok := errors.AsType[*github.LimitError](err); ok && time.Until(limit.Until) < shortLimit {
		return nil
	}
	return err
}

func (t *tour) visitAll(ctx context.Context, changes []client.ChangeRef) (err error) {
	var addresses []string
	for _, change := range changes {
		w := t.watchOf(change)
		t.changes[change.Card.Id], t.updating = change, t.updating || w.updates > 0 && !change.Stuck
		if change.State == client.ChangeStatePullRequest {
			addresses = append(addresses, client.Value(change.PullRequest))
		}
	}
	began := t.now()
	var summaries map[string]github.Summary
	if len(addresses) > 0 && began.Sub(t.pulls.polled) >= pollPeriod(t.host) {
		if summaries, err = t.host.Poll(ctx, addresses); err != nil {
			return err
		}
	}
	// Those that the allowance did not reach last time come first, so that no busy pull request holds up the rest.
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b client.ChangeRef) int { return t.watchOf(a).visited.Compare(t.watchOf(b).visited) })
	for _, change := range changes {
		opened := change.State == client.ChangeStatePullRequest
		v := &visit{tour: t, watch: t.watchOf(change), change: change, below: t.below(change)}
		if opened && summaries == nil || !t.pulls.allows(t.now()) || slices.ContainsFunc(v.below, hasLanded) {
			continue
		}
		if err := v.step(ctx, summaries[client.Value(change.PullRequest)]); err != nil {
			return err
		}
		v.visited = began
	}
	if summaries != nil {
		t.pulls.polled = began
	}
	return nil
}

func (p *pullRequests) watch(card string) *watch {
	if p.watches == nil {
		p.watches = map[string]*watch{}
	}
	if p.watches[card] == nil {
		p.watches[card] = &watch{}
	}
	p.watches[card].used = time.Now()
	return p.watches[card]
}

func (t *turn) watchOf(change client.ChangeRef) *watch {
	w := t.pulls.watch(change.Card.Id)
	if w.head != change.Head {
		w.head, w.headSince, w.read, w.refusals, w.waitsFor = change.Head, t.now(), nil, 0, ""
	}
	w.halted, w.failures = false, 0
	return w
}

// step opens or follows the pull request, and says on the board what it then waits for. A refusal is this change's
// trouble alone, and any other error is the repo's.
func (v *visit) step(ctx context.Context, summary github.Summary) error {
	var why wait
	var err error
	switch {
	case v.change.State == client.ChangeStatePullRequest && summary.HeadRefName == v.change.Branch:
		why, err = v.follow(ctx, summary)
	case v.refusals < mostRefusals:
		why, err = v.open(ctx)
	default:
		why = v.refused()
	}
	if github.IsRefusal(err) {
		v.refusal, v.refusals, v.pulls.rulesRead = err, v.refusals+1, time.Time{}
		why, err = v.refused(), nil
	}
	if err != nil {
		return err
	}
	return v.hold(ctx, why)
}

func (v *visit) refused() wait {
	if v.refusals < mostRefusals {
		return waitFor("The host has refused, and is asked again: %v", v.refusal)
	}
	return needPerson("The host has refused %d times: %v\n\nBoard asks again when the change or its pull request changes, as by a comment, "+
		"or when `board up` starts again.", mostRefusals, v.refusal)
}

// hold records a wait, or with none that nothing holds the change. It writes only what is news.
func (v *visit) hold(ctx context.Context, why wait) error {
	if why.text != v.waitsFor {
		v.waitsFor, v.waitingSince = why.text, v.now()
	}
	note, link := client.Value(v.change.Note), "\n\n"+client.Value(v.change.PullRequest)
	overdue := strings.TrimSpace(why.text + " That has lasted for over an hour." + link)
	if why.needsPerson {
		why.text = strings.TrimSpace(why.text + link)
	} else if why.text != "" && !why.isOthers && (v.now().Sub(v.waitingSince) >= patience || note == overdue) {
		why = wait{text: overdue, needsPerson: true}
	}
	switch {
	case why.text == note && why.needsPerson == v.change.Stuck:
		return nil
	case why.needsPerson:
		v.Gate.Say("%s waits: %s", v.change.Card.Id, display.Line(why.text))
		return v.report(ctx, client.LandingReportInput{Step: client.LandingStepStuck, Text: &why.text}, v.change)
	case v.change.Stuck && why.text != "": // One wait does not end another that needs a person.
		if err := v.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld}, v.change); err != nil {
			return err
		}
	}
	return v.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld, Text: client.Optional(why.text)}, v.change)
}

// baseRules reads the rules of the base now and then.
func (v *visit) baseRules(ctx context.Context) (_ github.Rules, err error) {
	if v.now().Sub(v.pulls.rulesRead) >= rulesLife {
		if v.pulls.rules, err = v.host.Rules(ctx, v.Gate.Base); err == nil {
			v.pulls.rulesRead = v.now()
		}
	}
	return v.pulls.rules, err
}
