// Package issues makes cards of a repository's labelled issues on GitHub, and keeps each issue and its card in step.
//
// It keeps nothing that matters in memory. The board has what each card has taken from its issue, and the issue has the
// marks of the comments that were written there. So any step may be repeated, by this machine or by another.
package issues

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
)

// mostToldInRound keeps a heap of new issues from holding up a question, since the host wants a second between writes.
const mostToldInRound = 10

// Watcher watches one repo's issues.
type Watcher struct {
	// Board acts as a person.
	Board *client.Client
	Host  github.Repo
	// Repo is the repo's name on the board.
	Repo, Label string
	// Name tells this machine's watcher from others, and is the same after a restart.
	Name  string
	Lease time.Duration
	// Mask takes the secrets out of a text that is to be written to the host.
	Mask func(ctx context.Context, text string) (string, error)
	Say  func(format string, args ...any)

	due   time.Time
	reads map[string]reading
	// refused has the stamp of each card that the host would not be told of.
	refused map[string]string
}

// reading says how often an issue has been read at one time of change. That time is in whole seconds, so an issue is
// read twice, in case it changed again within the second.
type reading struct {
	updatedAt time.Time
	times     int
}

// Once renews the lease on watching, and does a round if one is due. It must be called well within each lease.
func (w *Watcher) Once(ctx context.Context) error {
	if time.Now().Before(w.due) {
		_, err := w.claim(ctx, w.Lease)
		return err
	}
	pause, err := w.Round(ctx)
	w.due = time.Now().Add(pause)
	return err
}

func (w *Watcher) claim(ctx context.Context, lease time.Duration) ([]client.CardIssue, error) {
	answer, err := client.IssuesClaim(ctx, w.Board, client.IssuesClaimInput{Repo: w.Repo, Watcher: w.Name, LeaseSeconds: new(int(lease.Seconds()))})
	if err != nil {
		return nil, err
	}
	return answer.IssuesClaim, nil
}

// Round brings the issues and their cards into step, unless another machine watches them. It returns the pause that
// keeps issues to three quarters of their tenth of the host's hourly limit, which leaves room for a first round.
func (w *Watcher) Round(ctx context.Context) (pause time.Duration, err error) {
	states, err := w.claim(ctx, w.Lease)
	if err != nil || states == nil {
		return 0, err
	}
	spent := map[string]int{}
	w.Host.Charge = func(api string) { spent[api]++ } // No request here costs more than a point.
	err = w.round(ctx, states)
	return w.Host.Period() * time.Duration(max(spent["graphql"], spent["rest"])) * 2 / 3, err
}

func (w *Watcher) round(ctx context.Context, states []client.CardIssue) error {
	listed, err := w.Host.Labelled(ctx, w.Label)
	if err != nil {
		_, _ = w.claim(ctx, time.Second) // Another machine may be able to ask the host. If this fails, the lease runs out later.
		return err
	}
	if w.reads == nil {
		w.reads, w.refused = map[string]reading{}, map[string]string{}
	}
	known := map[string]*client.CardIssue{}
	for i, s := range states {
		if id, isHere := strings.CutPrefix(s.Issue, w.Host.Host+" "); isHere {
			known[id] = &states[i]
		}
	}

	toTell := mostToldInRound
	var troubles []error
	for ids := range slices.Chunk(w.toRead(listed, known), github.IssuesInRead) {
		issues, err := w.Host.Issues(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			link := link{Watcher: w, issue: issues[id], state: known[id]}
			err := link.follow(ctx)
			if err == nil && w.isBehind(link.state) && toTell > 0 {
				toTell--
				err = link.tell(ctx)
			}
			if err != nil && !isOwnTrouble(err) {
				return err
			}
			troubles = append(troubles, link.named(err))
			w.noteRead(id, link.issue)
		}
	}
	return errors.Join(troubles...)
}

// toRead is the issues that are behind their cards, those with news first, then those that have left the list, and
// then those that have changed.
func (w *Watcher) toRead(listed []github.Listed, known map[string]*client.CardIssue) (ids []string) {
	var behind, left []string
	for id, s := range known {
		if w.isBehind(s) {
			behind = append(behind, id)
		}
		if s.Live && !slices.ContainsFunc(listed, func(l github.Listed) bool { return l.ID == id }) {
			left = append(left, id)
		}
	}
	urgency := func(id string) int {
		switch s := known[id]; {
		case len(s.Questions) > 0:
			return 0
		case s.Started || !s.Live:
			return 1
		}
		return 2
	}
	slices.SortFunc(behind, func(a, b string) int {
		return cmp.Or(urgency(a)-urgency(b), known[a].AskedAt.Compare(known[b].AskedAt), strings.Compare(a, b))
	})
	ids = behind[:min(len(behind), mostToldInRound)]
	add := func(id string) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, id := range left {
		add(id)
	}
	for _, l := range listed {
		if last := w.reads[l.ID]; last.times < 2 || !last.updatedAt.Equal(l.UpdatedAt) {
			add(l.ID)
		}
	}
	return ids
}

func (w *Watcher) isBehind(s *client.CardIssue) bool {
	return s != nil && !s.Shown && w.refused[s.CardId] != s.Stamp
}

func (w *Watcher) noteRead(id string, issue *github.Issue) {
	if issue == nil || issue.State != github.Open {
		delete(w.reads, id)
	} else if last := w.reads[id]; last.updatedAt.Equal(issue.UpdatedAt) {
		w.reads[id] = reading{last.updatedAt, last.times + 1}
	} else {
		w.reads[id] = reading{issue.UpdatedAt, 1}
	}
}
