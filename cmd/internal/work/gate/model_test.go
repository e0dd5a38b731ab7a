package gate_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
)

// model is what a game remembers, to tell whether the gate has kept its promises. It asks only plain git and the board.
type model struct {
	r     *rig
	cards []string
	// written and byHand are the files that a card's workers, and people, have added to it.
	written, byHand map[string][]string
	// approved is the diff that was last read and approved for a card, and branch the commit that its branch was last seen at.
	approved, branch map[string]string
	// judged is how many of the base's moves have been looked at, and landings how often each card was in them.
	judged   int
	landings map[string]int
	// stacked are the cards whose changes have been built on others, and givenUp those that a person has dropped.
	stacked, givenUp map[string]bool
	// broken is the first promise that did not hold.
	broken string
}

func newModel(r *rig) model {
	r.at(r.base, "git update-ref --create-reflog refs/heads/main $(git commit-tree -p main -m Begin main^{tree})")
	m := model{
		r: r, written: map[string][]string{}, byHand: map[string][]string{},
		approved: map[string]string{}, branch: map[string]string{}, landings: map[string]int{},
		stacked: map[string]bool{}, givenUp: map[string]bool{},
	}
	m.judged = len(m.bases())
	return m
}

func (m *model) breaks(format string, args ...any) {
	if m.broken == "" {
		m.broken = fmt.Sprintf(format, args...)
	}
}

// bases are the commits that the base has been at, oldest first.
func (m *model) bases() []string {
	commits := strings.Fields(m.r.at(m.r.base, "git log --walk-reflogs --format=%H main"))
	slices.Reverse(commits)
	return commits
}

func (m *model) holds() bool {
	bases := m.bases()
	for ; m.judged < len(bases); m.judged++ {
		m.judgeMove(bases[m.judged-1], bases[m.judged])
	}
	branches := map[string]string{}
	for line := range strings.Lines(m.r.at(m.r.base, "git for-each-ref --format='%(refname:lstrip=3) %(objectname)' refs/heads/board")) {
		card, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		branches[card] = commit
	}
	for _, card := range m.cards {
		m.judgeCard(card, branches[card])
	}
	return m.broken == ""
}

// judgeMove holds that what landed is exactly the diffs that were approved, each once, in a tree that passed against its real base.
func (m *model) judgeMove(from, to string) {
	landed := m.r.at(m.r.base, "git log --reverse --first-parent --format='%H %(trailers:key=Board-Card,valueonly,separator=)' "+from+".."+to)
	for line := range strings.Lines(landed) {
		commit, card, _ := strings.Cut(strings.TrimSpace(line), " ")
		if card == "" {
			continue
		}
		if m.landings[card]++; m.landings[card] > 1 {
			m.breaks("%s landed twice", card)
		}
		m.judgeOwner(card, strings.Split(m.r.at(m.r.base, "git diff -z --name-only --no-renames "+commit+"^ "+commit), "\x00"))
		m.judgeOrder(card)
		got, want := changedLines(m.r.at(m.r.base, "git -c core.quotePath=false diff "+commit+"^ "+commit)), changedLines(m.approved[card])
		// Deleting this file is the one edit that two may make alike, and the second then finds it done.
		if m.r.at(m.r.base, "git ls-tree "+commit+"^ broken") == "" {
			want = strings.TrimSuffix(strings.Replace(want+"\n", "diff --git a/broken b/broken\n", "", 1), "\n")
		}
		if got != want {
			m.breaks("what landed for %s was not the diff that was approved:\n%s\nbut:\n%s", card, want, got)
		}
		if tree := m.r.at(m.r.base, "git rev-parse "+to+"^{tree}"); !strings.Contains(m.r.at(m.r.home, "cat checked"), tree+" "+from+" pass") {
			m.breaks("the base moved from %s to the tree %s, which never passed against that base", from, tree)
		}
	}
}

// judgeOwner holds that a card's change has no file of another card's.
func (m *model) judgeOwner(card string, paths []string) {
	for _, other := range m.cards {
		for _, name := range slices.Concat(m.written[other], m.byHand[other]) {
			if other != card && slices.Contains(paths, name) {
				m.breaks("the file %q of %s is in the change of %s, and so lands under another card's approval", name, other, card)
			}
		}
	}
}

// judgeOrder holds that a card which has just landed was not dropped, and came after all that it depends on.
func (m *model) judgeOrder(card string) {
	if m.givenUp[card] {
		m.breaks("%s was dropped, and has landed", card)
	}
	for _, lower := range m.dependencies(card) {
		if m.landings[lower] == 0 && (!m.givenUp[lower] || m.r.card(lower).Status != client.CardStatusDone) {
			m.breaks("%s landed before %s, which it depends on", card, lower)
		}
	}
}

func (m *model) dependencies(card string) (cards []string) {
	answer, err := client.CardChanges(m.r.t.Context(), m.r.owner, card)
	m.r.check(err)
	for _, lower := range answer.Card.DependsOn.Nodes {
		cards = append(cards, client.Value(lower.Change).Card.Id)
	}
	return cards
}

// changedLines is a diff without what a move of the base may alter: the lines around a change, and their numbers.
func changedLines(patch string) string {
	return strings.Join(regexp.MustCompile(`(?m)^(diff |[-+]).*`).FindAllString(patch, -1), "\n")
}

// judgeCard holds that no commit of its branch is gone, and that a change which is put forward has every file that was handed in.
func (m *model) judgeCard(card, branch string) {
	change := m.r.change(card)
	if last := m.branch[card]; last != "" && last != branch {
		if _, err := m.r.try(m.r.base, "git merge-base --is-ancestor "+last+" "+branch); branch != "" && err != nil || branch == "" && m.landings[card] == 0 {
			m.breaks("the commit %s of %s is gone from its branch", last, card)
		}
	}
	m.branch[card] = branch
	if len(change.StandsOn) > 0 {
		m.stacked[card] = true
	}
	var paths []string
	for _, file := range change.Files {
		paths = append(paths, file.Path)
	}
	m.judgeOwner(card, paths)
	wanted := m.written[card]
	switch status := m.r.card(card).Status; {
	case m.givenUp[card]:
		return
	case status == client.CardStatusDone && m.landings[card] == 0:
		m.breaks("%s is done, and its work is gone", card)
	case status == client.CardStatusDone:
		wanted = slices.Concat(wanted, m.byHand[card])
	case status != client.CardStatusReview:
		return
	}
	for _, name := range wanted {
		if !slices.Contains(paths, name) {
			m.breaks("the file %q of %s is gone from its change", name, card)
		}
	}
}

// judgeInbox holds that every card which cannot move is in the inbox: by itself, by its review, by its repo's one item, or
// by the item of a card that it waits for.
func (m *model) judgeInbox() {
	told, repoTold, droppedTold := map[string]bool{}, false, len(m.r.dropped()) > 0
	for _, item := range m.r.inbox() {
		subject, err := client.ChangeShow(m.r.t.Context(), m.r.owner, item.Card.Id)
		m.r.check(err)
		if subject.Card.Kind == client.CardKindReview {
			told[subject.Card.DependsOn.Nodes[0].Id] = true
		}
		told[item.Card.Id] = true
		repoTold = repoTold || client.Value(subject.Card.Change).Stuck
	}
	for _, card := range m.cards {
		status, change := m.r.card(card).Status, m.r.change(card)
		// One that had not begun when its dependency was archived is left to `board stuck`, as it is with no stacks.
		waits := slices.ContainsFunc(m.dependencies(card), func(lower string) bool {
			return m.landings[lower] == 0 && (!m.givenUp[lower] || droppedTold || change.State == "")
		})
		stranded := droppedTold && slices.ContainsFunc(change.StandsOn, func(lower client.ChangeBelow) bool { return m.landings[lower.CardId] == 0 })
		if status != client.CardStatusDone && !m.givenUp[card] && !told[card] && !waits && !stranded && (!change.Stuck || !repoTold) {
			m.breaks("%s is %s, with a change that is %s, and is in no inbox", card, status, change.State)
		}
	}
}
