package githubtest

import "slices"

// Rules are the repository's settings for merging, and what it asks of a pull request into main. At first it asks nothing.
type Rules struct {
	// Disabled are the methods that the settings turn off. Methods, if it is set, has those that a ruleset allows.
	Disabled, Methods []string
	Approvals         int
	Checks            []string
	// UpToDate requires a branch to hold the base, and Queue requires the merge queue.
	LinearHistory, ResolvedThreads, UpToDate, Queue bool
	// Classic shows them as a branch protection rule, and not as a ruleset.
	Classic bool
	// Hook, if it is set, is the message with which a pre-receive hook refuses every merge.
	Hook string
}

func (p *PullRequest) rules() Rules {
	if p.BaseRefName == defaultBranch {
		return p.h.Rules
	}
	return Rules{Disabled: p.h.Rules.Disabled}
}

// MergeCommitAllowed is a setting of the repository's, whatever a branch's rules say.
func (r *Repository) MergeCommitAllowed() bool { return !slices.Contains(r.h.Rules.Disabled, "MERGE") }

// SquashMergeAllowed is likewise.
func (r *Repository) SquashMergeAllowed() bool { return !slices.Contains(r.h.Rules.Disabled, "SQUASH") }

// RebaseMergeAllowed is likewise.
func (r *Repository) RebaseMergeAllowed() bool { return !slices.Contains(r.h.Rules.Disabled, "REBASE") }

// PullRequestParameters are those of a ruleset's rule PULL_REQUEST.
type PullRequestParameters struct {
	AllowedMergeMethods            []string
	RequiredApprovingReviewCount   int
	RequiredReviewThreadResolution bool
}

// RequiredStatusChecksParameters are those of its rule REQUIRED_STATUS_CHECKS.
type RequiredStatusChecksParameters struct{ RequiredStatusChecks []object }

// Ref is a branch as one who is no administrator sees it, which is without its branchProtectionRule.
func (r *Repository) Ref(args Args) map[string]any {
	rules, ref := r.h.Rules, object{"id": "REF_" + args.String("qualifiedName"), "rules": []object{}}
	switch {
	case args.String("qualifiedName") != "refs/heads/"+defaultBranch:
	case rules.Classic:
		ref["refUpdateRule"] = object{
			"requiredApprovingReviewCount": rules.Approvals, "requiredStatusCheckContexts": rules.Checks, "requiresSignatures": false,
			"requiresLinearHistory": rules.LinearHistory, "requiresConversationResolution": rules.ResolvedThreads,
		}
	default:
		ref["rules"] = rules.ruleset()
	}
	return ref
}

func (r Rules) ruleset() (rules []object) {
	add := func(applies bool, kind string, parameters any) {
		if applies {
			rules = append(rules, object{"type": kind, "parameters": parameters})
		}
	}
	var checks []object
	for _, name := range r.Checks {
		checks = append(checks, object{"context": name})
	}
	add(r.Methods != nil || r.Approvals > 0 || r.ResolvedThreads, "PULL_REQUEST", PullRequestParameters{r.Methods, r.Approvals, r.ResolvedThreads})
	add(checks != nil, "REQUIRED_STATUS_CHECKS", RequiredStatusChecksParameters{checks})
	add(r.LinearHistory, "REQUIRED_LINEAR_HISTORY", nil)
	add(r.Queue, "MERGE_QUEUE", nil)
	return rules
}
