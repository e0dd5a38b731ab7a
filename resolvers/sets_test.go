package resolvers_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestASetOfRunsIsAnsweredInOrderAndOneRefusalFailsNoOther(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	ada := owner.add("ada", `runtime: "codex"`)
	late, first, second := owner.create(`title: "c", assignee: "ada", priority: 5`), owner.create(`title: "a", assignee: "ada"`), owner.create(`title: "b", assignee: "ada"`)
	claims := ada.do(`mutation { cardsClaim(input: {first: 5}) { card { id } run { id } context } }`)
	equal(t, "cardsClaim.card.id", claims.at("cardsClaim.card.id"), strings.Join([]string{first, second, late}, ","))
	equal(t, "the brief is its own card's", strings.Contains(claims.all("cardsClaim.context")[1], second), "true")

	owner.do(`mutation { cardMove(input: {card: %q, status: BLOCKED}) { __typename } }`, second)
	reports := func(fields string) (list string) {
		for i, card := range claims.all("cardsClaim.card.id") {
			list += fmt.Sprintf("{card: %q, run: %q, %s} ", card, claims.all("cardsClaim.run.id")[i], fields)
		}
		return list
	}
	beats := ada.do(`mutation { cardsHeartbeat(input: {runs: [%s]}) { stop run { tokens } error { code } } }`, reports("tokens: 7"))
	equal(t, "cardsHeartbeat.stop", beats.at("cardsHeartbeat.stop"), "false,true,false")
	equal(t, "cardsHeartbeat.error.code", beats.at("cardsHeartbeat.error.code"), "LEASE_LOST")
	equal(t, "cardsHeartbeat.run.tokens", beats.at("cardsHeartbeat.run.tokens"), "7,7")
	for range 2 {
		finished := ada.do(`mutation { cardsFinish(input: {idempotencyKey: "k", runs: [%s]}) { card { id status } error { code } } }`, reports("outcome: DONE"))
		equal(t, "cardsFinish.card.id", finished.at("cardsFinish.card.id"), first+","+late)
		equal(t, "cardsFinish.card.status", finished.at("cardsFinish.card.status"), "DONE,DONE")
		equal(t, "cardsFinish.error.code", finished.at("cardsFinish.error.code"), "LEASE_LOST")
	}
}
