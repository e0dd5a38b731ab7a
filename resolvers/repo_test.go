package resolvers_test

import (
	"strings"
	"testing"
)

func TestLaneReadsOpenChangesAndManyCardsAtOnce(t *testing.T) {
	_, owner := newBoard(t)
	ada := owner.add("ada", `runtime: "codex"`)
	owner.do(`mutation { repoSet(input: {name: "shop", land: SQUASH}) { __typename }
		teamCreate(input: {slug: "red", name: "Red"}) { __typename }
		boardCreate(input: {slug: "red", name: "Red", team: "red"}) { __typename } }`)
	card, hidden := owner.create(`title: "Total it", assignee: "ada", repo: "shop"`), owner.create(`title: "Hidden", board: "red"`)
	claim := func() string {
		return ada.do(`mutation { cardClaim(input: {card: %q, repos: ["shop"]}) { run { id } } }`, card).at("cardClaim.run.id")
	}
	base, head, next := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	const files = `files: [{path: "a.go", added: 1, removed: 0, binary: false, leftOut: false}]`

	ada.do(`mutation { changeObject(input: {card: %q, run: %s, key: "big", text: "It is too large."}) { __typename } }`, card, claim())
	item := owner.do(`{ card(id: %q) { objection { item } } }`, card).at("card.objection.item")
	owner.do(`mutation { inboxResolve(input: {item: %q, action: APPROVE}) { __typename } }`, item)
	ada.do(`mutation { changeSubmit(input: {card: %q, run: %s, base: %q, head: %q, result: "Totalled.", %s}) { __typename } }`, card, claim(), base, head, files)
	ada.do(`mutation { changeRevise(input: {card: %q, expectedHead: %q, base: %q, head: %q, %s}) { __typename } }`, card, head, base, next, files)

	open := ada.do(`{ repo(name: "shop") { open { state head author result card { allowedObjection objection { key } } } } }`)
	equal(t, "the open change", open.raw, `{"data":{"repo":{"open":[{"state":"QUEUED","head":"`+next+
		`","author":"ada","result":"Totalled.","card":{"allowedObjection":"big","objection":null}}]}}}`)
	equal(t, "a repo that is not there", ada.try(`{ repo(name: "shed") { name } }`).code(), "NOT_FOUND")
	equal(t, "the cards", ada.do(`{ cardsById(ids: [%q, %q, "t_gone"]) { id } }`, card, hidden).at("cardsById.id"), card)
}
