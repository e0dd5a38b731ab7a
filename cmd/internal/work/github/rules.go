package github

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// The methods of merging.
const (
	MergeCommit = "MERGE"
	Squash      = "SQUASH"
	Rebase      = "REBASE"
)

// Rules is what a repository's settings, its branch protection and its rulesets together ask of a pull request into one branch.
type Rules struct {
	// Protected says that the branch has any rule at all.
	Protected bool
	// Methods are those that all of them allow, in the order of the constants.
	Methods                     []string
	Approvals                   int
	Checks                      []string
	ResolvedThreads, Signatures bool
}

// protection is a branch protection rule, as an administrator sees it or as it bears on anyone else.
type protection struct {
	RequiredApprovingReviewCount                          int
	RequiredStatusCheckContexts                           []string
	RequiresLinearHistory, RequiresConversationResolution bool
	RequiresSignatures                                    bool
}

const protectionFields = "requiredApprovingReviewCount requiredStatusCheckContexts requiresLinearHistory requiresConversationResolution"

type rulesetRule struct {
	Type       string
	Parameters struct {
		AllowedMergeMethods            []string
		RequiredApprovingReviewCount   int
		RequiredReviewThreadResolution bool
		RequiredStatusChecks           []struct{ Context string }
	}
}

var ruleList = List{On: "Ref", Field: "rules", Selection: `type parameters {
	... on PullRequestParameters { allowedMergeMethods requiredApprovingReviewCount requiredReviewThreadResolution }
	... on RequiredStatusChecksParameters { requiredStatusChecks { context } } }`}

// Rules reads the rules of a branch.
func (r Repo) Rules(ctx context.Context, branch string) (rules Rules, err error) {
	answer, err := readRepository[struct {
		MergeCommitAllowed, SquashMergeAllowed, RebaseMergeAllowed bool
		Ref                                                        struct {
			ID                                  string
			RefUpdateRule, BranchProtectionRule *protection
			Rules                               Connection[rulesetRule]
		}
	}](ctx, r, "$ref: String!", `mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed ref(qualifiedName: $ref) { id `+ruleList.First()+`
		refUpdateRule { requiresSignatures `+protectionFields+` }
		branchProtectionRule { requiresSignatures: requiresCommitSignatures `+protectionFields+` } }`, Object{"ref": "refs/heads/" + branch})
	if err != nil {
		return rules, err
	} else if err := answer.Ref.Rules.ReadRest(ctx, r, answer.Ref.ID, ruleList); err != nil {
		return rules, err
	}
	allowed := map[string]bool{MergeCommit: answer.MergeCommitAllowed, Squash: answer.SquashMergeAllowed, Rebase: answer.RebaseMergeAllowed}
	rules.Methods = slices.DeleteFunc([]string{MergeCommit, Squash, Rebase}, func(method string) bool { return !allowed[method] })
	if p := cmp.Or(answer.Ref.BranchProtectionRule, answer.Ref.RefUpdateRule); p != nil {
		rules.add(*p)
	}
	for _, rule := range answer.Ref.Rules.Nodes {
		given := rule.Parameters
		rules.add(protection{
			RequiredApprovingReviewCount: given.RequiredApprovingReviewCount, RequiresConversationResolution: given.RequiredReviewThreadResolution,
			RequiresLinearHistory: rule.Type == "REQUIRED_LINEAR_HISTORY", RequiresSignatures: rule.Type == "REQUIRED_SIGNATURES",
		})
		for _, check := range given.RequiredStatusChecks {
			rules.Checks = append(rules.Checks, check.Context)
		}
		if len(given.AllowedMergeMethods) > 0 {
			rules.Methods = slices.DeleteFunc(rules.Methods, func(method string) bool {
				return !slices.ContainsFunc(given.AllowedMergeMethods, func(other string) bool { return strings.EqualFold(other, method) })
			})
		}
	}
	return rules, nil
}

func (r *Rules) add(p protection) {
	r.Protected, r.Approvals = true, max(r.Approvals, p.RequiredApprovingReviewCount)
	r.Checks = append(r.Checks, p.RequiredStatusCheckContexts...)
	r.ResolvedThreads, r.Signatures = r.ResolvedThreads || p.RequiresConversationResolution, r.Signatures || p.RequiresSignatures
	if p.RequiresLinearHistory {
		r.Methods = slices.DeleteFunc(r.Methods, func(method string) bool { return method == MergeCommit })
	}
}
