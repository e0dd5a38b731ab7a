package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/github"
)

const (
	// checksStart is how long the host is given to start its first check, and workflowsStart how long if one is expected.
	checksStart, workflowsStart = 15 * time.Second, 2 * time.Minute
	// readingLife is how long a reading stands. Some things, such as resolving a conversation, leave the summary as it was.
	readingLife = 30 * time.Minute
	// mostUpdates is how often a branch may fall behind the base again before it could be merged.
	mostUpdates = 5
)

// follow takes one step with a pull request that the board has as open.
func (v *visit) follow(ctx context.Context, summary github.Summary) (wait, error) {
	switch {
	case summary.State == github.Merged && summary.BaseRefName == v.Gate.Base:
		return wait{}, v.merged(ctx, summary.MergeCommit.Oid)
	case summary.State == github.Merged:
		return needPerson("Its pull request was merged into %s, and not into %s. Move the card to ready for a new one, or archive it.", summary.BaseRefName, v.Gate.Base), nil
	case summary.State == github.Closed:
		return wait{}, v.report(ctx, client.LandingReportInput{Step: client.LandingStepClosed}, v.change)
	case summary.HeadRefOid != v.change.Head:
		return waitFor("Its branch has new commits, up to %.12s, which are being checked.", summary.HeadRefOid), nil
	case summary.Differs(v.summary):
		v.summary, v.read, v.refusals = summary, nil, 0
	case v.refusals >= mostRefusals:
		return v.refused(), nil
	}
	rules, err := v.baseRules(ctx)
	if err != nil {
		return wait{}, err
	}
	if v.read != nil && v.now().Sub(v.readAt) < readingLife {
		v.read.Summary = summary
		if why := v.obstacle(ctx, rules); why.text != "" && !v.conflicts() && summary.BaseRefName == v.target() {
			return why, nil
		}
	}
	return v.readAndAct(ctx, rules)
}

// readAndAct does nothing on an earlier reading, since someone may just have objected.
func (v *visit) readAndAct(ctx context.Context, rules github.Rules) (why wait, err error) {
	if v.read, err = v.host.Read(ctx, v.summary.Number); err != nil {
		return why, err
	}
	p := v.read
	if v.summary, v.readAt = p.Summary, v.now(); p.State != github.Open || p.HeadRefOid != v.change.Head {
		v.read = nil
		return v.follow(ctx, p.Summary)
	}
	if gone, err := v.hear(ctx); err != nil || gone {
		v.read = nil
		return why, err
	}
	if p.BaseRefName != v.target() {
		return v.keepTarget(ctx, p.Summary)
	} else if why = v.obstacle(ctx, rules); why.text != "" {
		return why, nil
	}
	if p.MergeStateStatus == behind && !p.IsMergeQueueEnabled {
		v.updates, v.updating = v.updates+1, true
		return waitFor("Its branch is being brought up to date with %s, as the rules ask.", v.Gate.Base), v.host.Update(ctx, p.Summary)
	}
	if passed, err := v.hasPassed(ctx); err != nil || !passed {
		v.read = nil
		return why, err
	}
	return v.mergeOnHost(ctx, rules)
}

// hasPassed reports whether the change had already passed the repo's checks as they are now. If they have been replaced it
// runs them, and reports false either way, since the pull request must then be read again.
func (v *visit) hasPassed(ctx context.Context) (bool, error) {
	if err := v.fetch(ctx); err != nil {
		return false, err
	}
	ran := false
	progress := gate.Progress{Note: func(string, ...any) { ran = true }}
	results, onlyWithOwn, err := v.Gate.JudgeBatch(ctx, v.change.Base, []gate.Landing{{ChangeRef: v.change, Commit: v.change.Head}}, progress)
	if err == nil {
		err = v.confirmChecks(ctx)
	}
	switch {
	case err != nil:
		return false, err
	case results.Failed() != nil:
		return false, v.sendBack(ctx, v.change, "It fails its checks as they are now.", results)
	case onlyWithOwn != "":
		return false, v.askPerson(ctx, v.change, onlyWithOwn)
	}
	return !ran, nil
}

// conflicts is about the base alone. A stack's own conflicts come to light when its lane brings it up to date.
func (v *visit) conflicts() bool {
	return v.read.Mergeable == "CONFLICTING" && v.read.BaseRefName == v.Gate.Base && len(v.below) == 0
}

// The host's words for whether a pull request can be merged.
const (
	behind   = "BEHIND"
	blocked  = "BLOCKED"
	unstable = "UNSTABLE"
)

func (v *visit) hasCheck(outcome github.Outcome) bool {
	return slices.ContainsFunc(v.read.Checks, func(c github.Check) bool { return c.Outcome == outcome })
}

// obstacle is what keeps the pull request from being merged or brought up to date, if anything does. Its text reaches
// briefs, so it has no check's own name.
func (v *visit) obstacle(ctx context.Context, rules github.Rules) wait {
	p, age := v.read, v.now().Sub(v.headSince)
	switch {
	case len(p.Objectors) > 0:
		return needPerson("%s asked for changes, and the agent has had its turn. It is merged once they approve, or their review is dismissed.", strings.Join(p.Objectors, " and "))
	case p.IsInMergeQueue:
		return waitFor("It is in the host's merge queue.")
	case v.hasCheck(github.Failed):
		return v.failedCheck()
	case v.hasCheck(github.Running):
		return waitFor("Its checks are running on the host.")
	case v.hasCheck(github.Stopped):
		return needPerson("One of its checks was cancelled, or waits for a person. Run that again on the host.")
	case len(v.below) > 0:
		return wait{text: fmt.Sprintf("It is merged after %s.", client.Value(v.below[len(v.below)-1].PullRequest)), isOthers: true}
	case p.IsDraft:
		return needPerson("Its pull request is a draft. Mark it as ready for review.")
	case p.Removal != nil:
		return needPerson("It was taken out of the merge queue, with the reason %q. Put it back there, or move the card to ready.", p.Removal.Reason)
	case age < max(pollPeriod(v.host), min(checksStart, v.Lease/4)), len(p.Checks) == 0 && age < workflowsStart && v.hasWorkflows(ctx):
		return waitFor("The host's checks may be about to start.")
	}
	return v.wanted(rules)
}

func (v *visit) hasWorkflows(ctx context.Context) bool {
	files, _ := v.Gate.Repo().Store.Files(ctx, v.change.Head, ".github/workflows") // It then has none that are known.
	return len(files) > 0
}

// failedCheck is for a failure that starts no round: the agent has had it at this head, or may not hear it.
func (v *visit) failedCheck() wait {
	if v.unheard != nil {
		return needPerson("A check by %s has failed, and no agent is told of that. If it is an app that you trust, add it to `bots` in board.yaml. "+
			"Or say on the card what to mend, and move that to ready.", v.unheard)
	}
	return needPerson("A check fails on the host, and the agent has changed nothing for it. Run it again there, or say on the card what to mend and move that to ready.")
}

// wanted is what the base's rules still ask for. An administrator's token could merge over them, so Board never tries.
func (v *visit) wanted(rules github.Rules) wait {
	p := v.read
	var wants []string
	if p.ReviewDecision != "" && p.ReviewDecision != "APPROVED" || p.MergeStateStatus == blocked && p.Approvals < rules.Approvals {
		if missing := rules.Approvals - p.Approvals; missing > 0 {
			wants = append(wants, fmt.Sprintf("approving reviews, of which it has %d of %d", p.Approvals, rules.Approvals))
		} else {
			wants = append(wants, "another review, such as a code owner's or one of the last push")
		}
	}
	if p.MergeStateStatus == blocked && rules.ResolvedThreads && p.Unresolved > 0 {
		wants = append(wants, "every conversation to be resolved")
	}
	absent := slices.DeleteFunc(slices.Clone(rules.Checks), func(name string) bool {
		return slices.ContainsFunc(p.Checks, func(c github.Check) bool { return c.Is(name) })
	})
	switch status := p.MergeStateStatus; {
	case len(wants) > 0:
		return needPerson("The host wants %s.", strings.Join(wants, ", and "))
	case status == blocked && len(absent) > 0:
		return waitFor("The host wants checks that have not reported: %s.", strings.Join(absent, ", "))
	case p.IsMergeQueueEnabled && (status == blocked || status == behind): // The queue itself says whether it takes it.
	case status == blocked && rules.Signatures:
		return needPerson("The host wants signed commits, and an agent's are not signed. Someone who may bypass that rule must merge it.")
	case status == blocked:
		return needPerson("A rule of %s blocks it, and the host does not say which. Its page does.", v.Gate.Base)
	case status == behind && v.updates >= mostUpdates:
		return needPerson("%s has moved each of the %d times that it was brought up to date. Merge it on the host, or give the branch a merge queue.", v.Gate.Base, mostUpdates)
	case status == behind && v.updating && v.updates == 0: // Each merge would put the others behind again.
		return waitFor("It is behind %s, and another pull request is brought up to date first.", v.Gate.Base)
	case status == unstable && (len(p.Checks) == 0 || v.hasCheck(github.Hidden)):
		return waitFor("The host has checks that have not passed, and gh's token may not read them.")
	case !slices.Contains([]string{"CLEAN", "HAS_HOOKS", unstable, behind}, status): // An earlier run of a check may leave it unstable.
		return waitFor("The host has not yet said that it can be merged.")
	case len(rules.Methods) == 0 && !p.IsMergeQueueEnabled:
		return needPerson("The repository's settings and the rules of %s together allow no method of merging.", v.Gate.Base)
	}
	return wait{}
}

func (v *visit) mergeOnHost(ctx context.Context, rules github.Rules) (wait, error) {
	repo, method := v.Gate.Repo(), cmp.Or(rules.Methods...)
	// Any other method would bring back the commits that were taken off the base, the branch or its stack.
	if slices.Contains(rules.Methods, github.Squash) && !v.read.IsMergeQueueEnabled &&
		(repo.BringsBack(ctx, repo.SyncedBase(ctx), v.change.Base) || repo.HasBridge(ctx, v.change.Base, v.change.Head)) {
		method = github.Squash
	} else if dropped, err := v.droppedBelow(ctx); err != nil {
		return wait{}, err
	} else if len(dropped) > 0 {
		return needPerson("Its branch still has the commits of %s, which it went on without. Only a squash leaves those out of %s, "+
			"and Board cannot choose that here. Squash it on the host.", strings.Join(dropped, " and "), v.Gate.Base), nil
	}
	result, err := v.quiet(ctx, github.WithoutClosing(client.Value(v.change.Result)))
	if err != nil {
		return wait{}, err
	}
	commit, err := v.host.Merge(ctx, v.read.Summary, method, v.Gate.MergeMessage(ctx, v.change, result))
	if err != nil {
		return wait{}, err
	} else if commit == "" {
		return waitFor("It is in the host's merge queue."), nil
	}
	return wait{}, v.merged(ctx, commit)
}
