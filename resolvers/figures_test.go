package resolvers_test

import (
	"fmt"
	"testing"

	"agentboard/store/storetest"
)

// rows writes each row of a list as its fields.
func (a answer) rows(path string, fields ...string) (rows [][]string) {
	for _, node := range a.list(path) {
		var row []string
		for _, field := range fields {
			row = append(row, node.at(field))
		}
		rows = append(rows, row)
	}
	return rows
}

func TestProgressAndTheGraphOutlastTheSweep(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.owner.write("projectCreate", `slug: "shop", name: "Shop"`)
	c.owner.write("featureCreate", `project: "shop", slug: "cart", name: "Cart"`)
	c.owner.write("labelCreate", `board: "main", name: "ui"`)
	cards := c.owner.do(`mutation { graphApply(input: {name: "g", project: "shop", feature: "cart", nodes: [{node: "a", title: "A", labels: ["UI"]},
		{node: "b", title: "B", after: ["a"]}, {node: "c", title: "C"}, {node: "d", title: "D", after: ["b"]}, {node: "e", title: "Dropped"}]}) {
		nodes { card { id } } } }`).all("graphApply.nodes.card.id")
	c.owner.create(`title: "No feature", project: "shop"`)
	c.owner.write("cardsUpdate", "cards: [%q, %q, %q], status: DONE", cards[0], cards[1], cards[2])
	c.owner.write("cardMove", "card: %q, status: ARCHIVED", cards[4])
	storetest.Exec(t, c.owner.database, `UPDATE cards SET completed_at = completed_at - interval '31 days'; SELECT board_private.sweep()`)
	equal(t, "swept", c.owner.field(cards[0], "status"), "ARCHIVED")

	a := c.owner.do(`{ project(slug: "shop") { progress { done total } features { progress { done total }
		graph { more cards { title labels { name } } dependencies { cardId dependsOnId } } } } }`)
	equal(t, "the project", a.rows("project.progress", "done", "total"), "[[3 5]]")
	equal(t, "the feature", a.rows("project.features.progress", "done", "total"), "[[3 4]]")
	equal(t, "its cards", a.rows("project.features.graph.cards", "title", "labels.name"), "[[A ui] [B ] [C ] [D ]]")
	equal(t, "its links", a.rows("project.features.graph.dependencies", "cardId", "dependsOnId"), fmt.Sprint([][]string{{cards[1], cards[0]}, {cards[3], cards[1]}}))
}

func TestEachAgentIsCreditedWithItsOwnRuns(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	card := c.owner.create(`title: "x", assignee: "ada"`)
	c.ada.work(card, "outcome: PARTIAL, costUsd: 5, tokens: 50")
	c.owner.write("cardAssign", `card: %q, assignee: "rex"`, card)
	c.rex.work(card, "outcome: DONE, costUsd: 1, tokens: 10")
	a := c.owner.do(`{ agents: stats(groupBy: AGENT) { key finished costUsdPerCard tokensPerCard } all: stats { finished costUsdPerCard }
		spend(groupBy: AGENT) { key costUsd } }`)
	equal(t, "by agent", a.rows("agents", "key", "finished", "costUsdPerCard", "tokensPerCard"), "[[ada 0 5 50] [rex 1 1 10]]")
	equal(t, "in all", a.rows("all", "finished", "costUsdPerCard"), "[[1 6]]")
	equal(t, "spend", a.rows("spend", "key", "costUsd"), "[[ada 5] [rex 1]]")
}

func TestABudgetGrantedAgainDoesNotHideWhatWasSpent(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	card := c.owner.create(`title: "x", assignee: "ada"`)
	c.ada.work(card, "outcome: BUDGET, costUsd: 12.5")
	c.owner.resolve(card, "RETRY", "")
	c.ada.work(card, "outcome: DONE, costUsd: 0.1")
	a := c.owner.do(`{ card(id: %q) { spent { costUsd } spentTotal { costUsd wakes } } }`, card)
	equal(t, "spent", a.rows("card", "spent.costUsd", "spentTotal.costUsd", "spentTotal.wakes"), "[[0.1 12.6 2]]")
}

func TestSpendCountsRunsWhateverBecameOfTheirCards(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.owner.write("teamCreate", `slug: "red", name: "Red"`)
	c.owner.write("boardCreate", `slug: "red", name: "Red", team: "red"`)
	c.owner.write("projectCreate", `slug: "shop", name: "Shop"`)
	for i, report := range []string{"FAILED, costUsd: 10", "BLOCKED, costUsd: 10.1", "PARTIAL, costUsd: 19.9", "PARTIAL, tokens: 7"} {
		card := c.owner.create(`title: "x", assignee: "ada", project: "shop"`)
		c.ada.work(card, "outcome: "+report)
		if i > 0 {
			c.owner.write("cardMove", "card: %q, status: ARCHIVED", card)
		}
		if i == 2 {
			c.owner.write("cardPurge", "card: %q", card)
		}
	}
	c.owner.work(c.owner.create(`title: "x", board: "red", assignee: "owner"`), "outcome: DONE, costUsd: 2")
	c.owner.work(c.owner.create(`title: "By hand", assignee: "owner"`), "outcome: DONE")
	c.owner.write("memberUpdate", `member: "ada", name: "ann"`)
	spend := func(m member, arguments string) [][]string {
		return m.do(`{ spend(%s) { key runs tokens costUsd runsWithoutCost } }`, arguments).rows("spend", "key", "runs", "tokens", "costUsd", "runsWithoutCost")
	}
	equal(t, "for an outsider", spend(c.pat, "groupBy: TOTAL"), "[[ 4 7 40 1]]")
	a := c.pat.do(`{ spend { cost { usd partial estimated } } stats { spent { usd partial } } digest { spend { cost { usd partial } } } }`)
	equal(t, "how whole", a.rows("spend.cost", "usd", "partial", "estimated"), "[[40 true false]]")
	equal(t, "elsewhere", fmt.Sprint(a.rows("stats.spent", "usd", "partial"), a.rows("digest.spend.cost", "usd", "partial")), "[[40 true]] [[40 true]]")
	equal(t, "by project", spend(c.owner, "groupBy: PROJECT"), "[[shop 4 7 40 1] [ 1 0 2 0]]")
	equal(t, "by agent", spend(c.owner, `groupBy: AGENT, board: "main"`), "[[ann 4 7 40 1]]")
	equal(t, "before any", spend(c.owner, `until: "2020-01-01T00:00:00Z"`), "[[ 0 0 0 0]]")

	storetest.Exec(t, c.owner.database, `UPDATE card_runs SET claimed_at = '2026-06-01 20:00Z', model = 'm' WHERE cost_usd = 2;
		UPDATE card_charges h SET at = r.claimed_at FROM card_runs r WHERE r.id = h.run_id AND r.model = 'm';
		UPDATE cards SET completed_at = '2026-06-01 20:00Z' WHERE board_slug = 'red'`)
	const june = `board: "red", since: "2026-05-01T00:00:00Z", `
	equal(t, "by model", spend(c.owner, june+"groupBy: MODEL"), "[[m 1 0 2 0]]")
	for zone, day := range map[string]string{`null`: "2026-06-01", `"Pacific/Auckland"`: "2026-06-02", `"Japan"`: "2026-06-02"} {
		a := c.owner.do(`{ spend(%s groupBy: DAY, timeZone: %s) { key } stats(%[1]s groupBy: DAY, timeZone: %s) { key } }`, june, zone)
		equal(t, zone, a.at("spend.key")+" "+a.at("stats.key"), day+" "+day)
	}
	for _, zone := range []string{"Mars/Olympus", "+12:00", "IST", ""} {
		a := c.owner.try(`{ spend(timeZone: %q) { key } }`, zone)
		equal(t, zone, a.code()+" "+a.Errors[0].Extensions.Field, "INVALID timeZone")
	}
}
