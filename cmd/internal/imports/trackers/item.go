package trackers

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// state is a status of ours. An item that is ready may turn out to wait, which the board works out.
type state string

const (
	ready    state = "ready"
	waiting  state = "todo"
	triage   state = "triage"
	parked   state = "scheduled"
	blocked  state = "blocked"
	inReview state = "review"
	done     state = "done"
	// cancelled is archived unfinished, and shelved is archived after it was done.
	cancelled state = "archived"
	shelved   state = "shelved"
)

// item is a card to be, in its source's terms.
type item struct {
	format Format
	// origin is the file or folder within which its links are first looked up.
	origin string
	// row is what it was read from. What of that has no other place goes to Card.original.
	row *node
	// alias is another name by which a parent or a link may be given.
	id, alias           string
	title, body, result string
	state               state
	// board and column are empty but for the sources that have them. rank orders the cards of one priority, the larger first.
	board, column    string
	priority         int
	rank             float64
	labels           []string
	assignee, author string
	// It waits for the items that come in after, and holds back those in before.
	parent                   string
	after, before            []string
	created, updated, closed time.Time
	comments                 []comment
	// repo is the part of a GitHub issue's URL that names its repository, and openBlockers are those in after that it says are open.
	repo         string
	openBlockers []string
	// notBefore is the time until which it is deferred.
	notBefore time.Time
	// holdsChildren says that its source offers none of its children while it waits or is set aside.
	holdsChildren bool
}

type comment struct {
	author, body string
	at           time.Time
}

type column struct {
	name  string
	state state
}

func byWord[T comparable](groups map[T]string) map[string]T {
	found := map[string]T{}
	for meaning, group := range groups {
		for word := range strings.SplitSeq(group, ", ") {
			found[fold(word)] = meaning
		}
	}
	return found
}

var states = byWord(map[state]string{
	ready: "open, new, ready, to do, pending, backlog, not started, in progress, doing, started, running, hooked, reopened, selected for development, " +
		"por hacer, tareas por hacer, en curso, zu erledigen, offen, in Arbeit, à faire, en cours, a fazer, itens pendentes, em andamento",
	triage: "triage, needs triage, draft", parked: "deferred, pinned, scheduled, on hold, parked", blocked: "blocked, bloqueada", inReview: "review, in review, needs review, code review, en revisión",
	done: "done, closed, complete, completed, finished, resolved, fixed, shipped, listo, hecho, finalizada, cerrada, resuelta, fertig, erledigt, geschlossen, " +
		"terminé, terminé(e), fermée, concluído, itens concluídos",
	cancelled: "cancelled, canceled, archived, archive, won't do, won't fix, duplicate, rejected, not planned, cancelada, no se hará, duplicado, abgebrochen, annulé, cancelado",
})

// waitingWord matches a folded status that is none of states and says that the item waits, such as "Needs approval".
var waitingWord = regexp.MustCompile(`^(a?wait|needs|blocked|pending|onhold|paused|stalled|stuck)|approval$`)

// stateOf is "" for a word that it does not know.
func stateOf(word string) state {
	known := states[fold(word)]
	if known == "" && waitingWord.MatchString(fold(word)) {
		return blocked
	}
	return known
}

// state takes a word that it does not know as open, and says so.
func (s *Source) state(word string) state {
	if known := stateOf(word); known != "" {
		return known
	} else if word != "" {
		s.notes.count("assumed", fmt.Sprintf("the status %.40q was read as open", word))
	}
	return ready
}

func (it *item) isOpen() bool {
	return it.state != done && it.state != cancelled && it.state != shelved
}

// deferUntil has an item wait for a time, if that is still to come.
func (it *item) deferUntil(at time.Time) {
	if at.After(time.Now()) && (it.state == ready || it.state == parked) {
		it.state, it.notBefore = ready, at
	}
}

// openState is state for an item that is known to be open.
func openState(word string) state {
	if known := stateOf(word); known != "" && known != done && known != cancelled {
		return known
	}
	return ready
}

var priorities = byWord(map[int]string{
	1: "1, P0, highest, urgent, critical, blocker, más alta, muy alta, höchste, sehr hoch, la plus haute, altíssima",
	2: "2, P1, high, alta, hoch, haute, élevée",
	3: "3, P2, medium, normal, major, none, no priority, media, mittel, moyenne",
	4: "4, P3, low, minor, baja, niedrig, basse, faible, baixa",
	5: "5, P4, lowest, trivial, más baja, muy baja, niedrigste, sehr niedrig, la plus basse, baixíssima",
})

// priority is 0 where there is none.
func (s *Source) priority(word string) int {
	known := priorities[fold(strings.TrimSuffix(word, ".0"))]
	if known == 0 && word != "" {
		s.notes.count("assumed", fmt.Sprintf("the priority %.40q was read as 3, the middle", word))
	}
	return known
}

// sections adds fields to a body, each under its name.
func sections(body string, row *node, headings ...string) string {
	for _, heading := range headings {
		if text := row.take(heading); text != "" {
			body += "\n\n## " + heading + "\n\n" + text
		}
	}
	return strings.TrimSpace(body)
}

// tally gathers what the report says of a whole source.
type tally struct {
	said   []remark
	counts map[remark]int
}

type remark struct{ kind, text string }

// add says a thing once, and count adds how often it held.
func (t *tally) add(kind, text string) {
	if _, known := t.counts[remark{kind, text}]; known {
		return
	} else if t.counts == nil {
		t.counts = map[remark]int{}
	}
	t.said, t.counts[remark{kind, text}] = append(t.said, remark{kind, text}), 0
}

func (t *tally) count(kind, text string) {
	t.add(kind, text)
	t.counts[remark{kind, text}]++
}
