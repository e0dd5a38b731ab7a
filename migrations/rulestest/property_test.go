package rulestest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const movesPerGame = 300

// game plays in one transaction on the owner's connection, so that each starts from the same roster.
type game struct {
	t       *rapid.T
	db      actor
	members map[string]string // tokens by name
	runs    map[string]string // the last run token of each card
	callers []string          // every token so far
	card    string
}

func (w *world) newGame(t *rapid.T) *game {
	g := &game{t: t, db: w.db, members: map[string]string{}, runs: map[string]string{}}
	g.db.t = t
	for _, a := range []actor{w.owner, w.ann, w.sam, w.lead, w.ada, w.bob, w.eve, w.hub} {
		g.members[a.name] = a.token
		g.callers = append(g.callers, a.token)
	}
	return g
}

func TestRandomVerbsKeepTheInvariants(t *testing.T) {
	w := newShop(t, stackingShop)
	w.stackOf(3) // Chance alone seldom brings a change as far as review.
	var deck []verb
	for _, v := range verbs {
		deck = append(deck, slices.Repeat([]verb{v}, v.weight)...)
	}
	accepted := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		g := w.newGame(t)
		g.db.exec("BEGIN")
		defer g.db.exec("ROLLBACK")
		for range movesPerGame {
			if v := draw(t, deck); g.play(v) {
				accepted[v.call]++
				checkInvariants(g.db)
			}
		}
	})
	// A game in which nearly everything is refused would prove nothing. Under -short there is one game, which cannot play every verb.
	for _, v := range verbs {
		if v.weight >= 3 && accepted[v.call] == 0 && !testing.Short() {
			t.Errorf("never accepted: %s", v.call)
		}
	}
}

func TestEveryWriteIsAVerbOfTheRandomGame(t *testing.T) {
	w := newWorld(t)
	var calls strings.Builder
	for _, v := range verbs {
		calls.WriteString(v.call)
	}
	for _, name := range w.keyedWrites() {
		if !regexp.MustCompile(name + `\b`).MatchString(calls.String()) {
			t.Errorf("add %s to verbs", name)
		}
	}
}

// draw is even-handed, where rapid favours the first of a list.
func draw[T any](t *rapid.T, choices []T) T {
	var n int
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 12, 12).Draw(t, "") {
		n *= 2
		if bit {
			n++
		}
	}
	return choices[n%len(choices)]
}

func (g *game) usually() bool { return draw(g.t, []bool{true, true, true, false}) }

// pick draws one of a query's rows, or 0, which names nothing.
func (g *game) pick(query string) string {
	values := strings.Fields(g.db.value(g.withCard(query)))
	if len(values) == 0 {
		return "0"
	}
	return draw(g.t, values)
}

func (g *game) withCard(sql string) string {
	return strings.NewReplacer("$card", "'"+g.card+"'", "$owner", "'"+g.members["owner"]+"'").Replace(sql)
}

// placeholder matches an innermost one, once => is out of the way.
var placeholder = regexp.MustCompile(`<[^<>]*>`)

func (g *game) fill(call string) string {
	call = strings.ReplaceAll(call, "=>", ":=")
	for placeholder.MatchString(call) {
		call = placeholder.ReplaceAllStringFunc(call, func(found string) string {
			found = strings.Trim(found, "<>")
			if query, ok := picks[found]; ok {
				return g.pick(query)
			}
			return draw(g.t, strings.Split(found, "|"))
		})
	}
	return g.withCard(call)
}

func (g *game) caller(usual side) string {
	if !g.usually() {
		return draw(g.t, g.callers)
	}
	if token, ok := g.runs[g.card]; ok && usual == runToken {
		return token
	}
	if usual == owner {
		return g.members["owner"]
	}
	if token, ok := g.members[g.db.value("assignee FROM cards WHERE id = $1", g.card)]; ok {
		return token
	}
	return g.members[draw(g.t, []string{"ada", "bob", "eve", "hub"})]
}

// play makes one move, and reports whether the rules accepted it.
func (g *game) play(v verb) bool {
	g.card = "0"
	if g.usually() {
		g.card = g.pick("id FROM cards WHERE " + v.on + " ORDER BY position")
	}
	if g.card == "0" {
		g.card = g.pick(picks["other"])
	}
	call := g.fill(v.call)
	if v.by == database {
		g.t.Log(call)
		g.db.exec(call)
		return true
	}

	a := g.db.with(g.caller(v.by))
	a.exec("SAVEPOINT move; SET ROLE board_agent")
	rows, err := a.try(call)
	g.t.Logf("caller %d: %s: %v", slices.Index(g.callers, a.token), call, err)
	if err != nil {
		a.exec("ROLLBACK TO move; RELEASE move")
		if !strings.HasPrefix(codeOf(err), "KB") {
			g.t.Fatalf("%s: %v", call, err)
		}
		return false
	}
	a.exec("RESET ROLE; RELEASE move")
	if len(rows) == 1 && rows[0]["run_token"] != "" {
		g.runs[rows[0]["card_id"]] = rows[0]["run_token"]
		g.callers = append(g.callers, rows[0]["run_token"])
	}
	return true
}
