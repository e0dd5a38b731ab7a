package githubtest

import (
	"os"
	"strings"

	"agentboard/cmd/internal/work/git"
)

const defaultBranch = "main"

func (h *Host) git() git.Git {
	return git.In(h.Git, []string{"PATH=" + os.Getenv("PATH")}).As("GitHub", "noreply@"+h.Name)
}

// notice takes in what has been pushed since the last look.
func (h *Host) notice() {
	if h.Git == "" {
		return
	}
	listed, err := h.git().Run(h.t.Context(), "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	if err != nil {
		return // The test has ended.
	}
	h.branches = map[string]string{}
	for line := range strings.Lines(listed) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		h.branches[name] = commit
	}
	for _, p := range h.PullRequests {
		switch head := h.branches[p.HeadRefName]; {
		case p.State != open || p.IsCrossRepository:
		case head == "" || h.branches[p.BaseRefName] == "":
			p.Close()
		case head != p.HeadRefOid:
			p.HeadRefOid, p.UpdatedAt, p.IsInMergeQueue = head, h.now(), false
			p.TimelineItems = append(p.TimelineItems, PullRequestCommit{h.commit(head)})
		}
	}
}

// trial is what merging one commit into another would give.
type trial struct {
	tree              string
	conflicts, behind bool
}

func (p *PullRequest) trial() trial {
	h, base := p.h, p.h.branches[p.BaseRefName]
	tried, known := h.trials[base+p.HeadRefOid]
	if !known {
		tree, conflicts, err := h.git().MergeTrees(h.t.Context(), base, p.HeadRefOid)
		tried = trial{tree, err != nil || len(conflicts) > 0, !h.git().Contains(h.t.Context(), p.HeadRefOid, base)}
		h.trials[base+p.HeadRefOid] = tried
	}
	return tried
}

// commitOn adds a commit to a branch, with any further parents.
func (h *Host) commitOn(branch, tree, message string, merged ...string) (string, error) {
	tip := h.branches[branch]
	commit, err := h.git().NewCommit(h.t.Context(), tree, message, append([]string{tip}, merged...)...)
	if err == nil {
		err = h.git().Do(h.t.Context(), "update-ref", "refs/heads/"+branch, commit, tip)
	}
	h.notice()
	return commit, err
}

// Commit is any commit of the repository.
type Commit struct {
	Oid string

	h *Host
}

func (h *Host) commit(oid string) *Commit { return &Commit{oid, h} }

// Object finds a commit.
func (r *Repository) Object(args Args) *Commit { return r.h.commit(args.String("oid")) }
