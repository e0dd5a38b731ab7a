package resolvers_test

import (
	"slices"
	"strings"
	"testing"
)

func TestSortKeyGivesTheOrderOfEachColumn(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	for _, status := range []string{"TRIAGE", "DONE", "ARCHIVED"} {
		first := owner.create(`title: "First"`)
		cards := []string{first, owner.create(`title: "Urgent", priority: 1`), owner.create(`title: "Third"`), owner.create(`title: "Fourth"`)}
		owner.write("cardReorder", "card: %q, before: %q", cards[3], first)
		owner.write("cardsUpdate", `cards: ["%s"], status: %s`, strings.Join(cards, `", "`), status)
		owner.write("cardUpdate", `card: %q, title: "Edited"`, cards[2])
		keys := owner.do(`{ cards(filter: {status: [%s]}, sort: COLUMN) { nodes { sortKey } } }`, status).all("cards.nodes.sortKey")
		if len(keys) != len(cards) || !slices.IsSorted(keys) {
			t.Errorf("the keys of %s are out of order: %q", status, keys)
		}
	}
}

func TestEventSaysWhetherItsCardMatchesAFilter(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.write("labelCreate", `board: "main", name: "bug"`)
	since := owner.do(`{ cursor }`).at("cursor")
	subject := owner.create(`title: "Mend the cart", priority: 1`)
	review := owner.create(`title: "Look it over", kind: REVIEW, deps: [%q]`, subject)
	for filter, want := range map[string]string{
		`board: "main", q: "cart"`:              "true,false",
		`hasSubject: true`:                      "false,true",
		`label: "bug"`:                          "false,false",
		`or: [{priorities: [1]}, {kind: WORK}]`: "true,false",
	} {
		equal(t, filter, owner.do(`{ changes(since: %q) { events { matches(filter: {%s}) } } }`, since, filter).at("changes.events.matches"), want)
	}
	equal(t, "what the review waits for", owner.do(`{ card(id: %q) { waitingOn { card { title } } } }`, review).at("card.waitingOn.card.title"), "Mend the cart")
}

func TestFinishedReviewStaysWithItsArchivedSubject(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	subject := owner.create(`title: "Mend the cart"`)
	review := owner.create(`title: "Look it over", kind: REVIEW, deps: [%q]`, subject)
	owner.write("cardMove", "card: %q, status: DONE, force: true", review)
	owner.write("cardMove", "card: %q, status: ARCHIVED", subject)
	equal(t, "reviews", owner.do(`{ cards(filter: {hasSubject: true}) { nodes { id } } }`).at("cards.nodes.id"), review)
}

func TestProjectGraphHasCardsWithNoFeature(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.write("projectCreate", `slug: "shop", name: "Shop"`)
	done := owner.create(`title: "Done", project: "shop"`)
	owner.create(`title: "Open", project: "shop", deps: [%q]`, done)
	owner.write("cardMove", "card: %q, status: DONE", done)
	owner.write("cardMove", "card: %q, status: ARCHIVED", owner.create(`title: "Dropped", project: "shop"`))
	graph := owner.do(`{ project(slug: "shop") { graph { cards { title } dependencies { dependsOnId } } } }`)
	equal(t, "cards", graph.at("project.graph.cards.title"), "Open,Done")
	equal(t, "dependencies", graph.at("project.graph.dependencies.dependsOnId"), done)
}

func TestLabelKeepsItsFormerNames(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.write("labelCreate", `board: "main", name: "bug"`)
	owner.write("labelUpdate", `board: "main", label: "bug", name: "fault"`)
	owner.write("labelUpdate", `board: "main", label: "fault", name: "defect"`)
	owner.write("labelUpdate", `board: "main", label: "defect", color: "red"`)
	equal(t, "former names", owner.do(`{ board(slug: "main") { labels { formerNames } } }`).at("board.labels.formerNames"), "bug,fault")
}
