package resolvers_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentboard/store/storetest"
)

const waitingClaim = `mutation { cardClaim(input: {waitSeconds: 300%s}) { card { id } } }`

func TestOneCardWakesOneOfManyWaitingClaims(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	const waiters = 60 // more than the pool has connections
	bot := owner.add("bot", `runtime: "sh"`)
	won := make(chan string, waiters)
	claims := r.statements.claims
	for range waiters {
		before := claims()
		go func() { won <- bot.try(waitingClaim, "").at("cardClaim.card.id") }()
		// It tries once when it arrives, and once more when it has joined the others.
		eventually(t, "it is waiting", func() bool { return claims() >= before+2 })
	}

	before := claims()
	id := owner.create(`title: "x", assignee: "bot"`)
	equal(t, "the winner's card", <-won, id)
	if tries := claims() - before; tries > 4 {
		t.Errorf("one card caused %d claims", tries)
	}

	var made, got []string
	for range waiters - 1 {
		made = append(made, owner.create(`title: "more", assignee: "bot"`))
	}
	for range made {
		got = append(got, <-won)
	}
	slices.Sort(made)
	slices.Sort(got)
	equal(t, "the other waiters' cards", got, fmt.Sprint(made))
}

func TestAWaitingClaimHearsOfWorkHoweverItArises(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fields, claim, before, after string }{
		"created from SQL": {`runtime: "sh"`, "", ``, `SELECT board_card_create(title => 'x', assignee => 'bot')`},
		"unassigned":       {`runtime: "sh"`, ", unassigned: true", ``, `SELECT board_card_create(title => 'x')`},
		"for another agent": {`runtime: "sh", role: DISPATCH`, "", `SELECT board_member_create('other', 'sh')`,
			`SELECT board_card_create(title => 'x', assignee => 'other')`},
		"the agent is resumed": {`runtime: "sh"`, "",
			`SELECT board_member_pause('bot'), board_card_create(title => 'x', assignee => 'bot')`, `SELECT board_member_resume('bot')`},
		"its time comes": {`runtime: "sh"`, "", ``,
			`SELECT board_card_create(title => 'x', assignee => 'bot', scheduled_for => now() + '1 second')`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, owner := newBoard(t)
			bot, login := owner.add("bot", c.fields), storetest.Login(t, r.database, "sb_org")
			storetest.Exec(t, login, `SET org.agent = 'owner';`+c.before)
			won := make(chan answer)
			go func() { won <- bot.try(waitingClaim, c.claim) }()
			eventually(t, "it is waiting", func() bool { return r.statements.claims() >= 2 })
			storetest.Exec(t, login, `SET org.agent = 'owner';`+c.after)
			equal(t, "claimed", (<-won).at("cardClaim.card.id"), owner.do(`{ cards { nodes { id } } }`).at("cards.nodes.id"))
		})
	}
}

func TestAWaitThatRunsOutIsNoError(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	equal(t, "answer", owner.add("bot", `runtime: "sh"`).do(`mutation { cardClaim(input: {waitSeconds: 1}) { runToken } }`).raw,
		`{"data":{"cardClaim":null}}`)
}

func TestCallsThatArriveTogetherEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	bots := make([]member, 2*runtime.GOMAXPROCS(0)+8)
	for i := range bots {
		bots[i] = owner.add(fmt.Sprint("bot", i), `runtime: "sh"`)
	}
	work := func(bot member, card, title, selection string, withRefusal bool) {
		claim := bot.try(`mutation { cardClaim(input: {}) { card { %s } run { id } context } }`, selection)
		if claim.at("cardClaim.card.id") != card || !strings.Contains(claim.at("cardClaim.context"), title) {
			t.Errorf("the claim of %s got %s", title, claim.raw)
		}
		const finish = `mutation { cardFinish(input: {card: %q, run: %q, outcome: DONE}) { card { status %s } } }`
		if withRefusal && bot.try(finish, card, "0", selection).code() != "NOT_FOUND" {
			t.Errorf("a finish of %s with no such run was not refused", title)
		}
		done := bot.try(finish, card, claim.at("cardClaim.run.id"), selection)
		if done.at("cardFinish.card.status") != "DONE" || done.at("cardFinish.card.id") != card {
			t.Errorf("the finish of %s got %s", title, done.raw)
		}
		if titles := claim.at("cardClaim.card.title") + done.at("cardFinish.card.title"); selection != "id" && titles != title+title {
			t.Errorf("the answers for %s have the titles %q", title, titles)
		}
	}
	rounds := 0
	eventually(t, "both verbs have gone in groups", func() bool {
		var round sync.WaitGroup
		start := make(chan struct{})
		for i, bot := range bots {
			title := fmt.Sprintf("Card %d of round %d.", i, rounds)
			card := owner.create(`title: %q, assignee: "bot%d"`, title, i)
			withRefusal := rounds%2 == 1 && i%4 == 0
			round.Go(func() {
				<-start
				work(bot, card, title, []string{"id", "id ... on Card { title }"}[i%2], withRefusal)
			})
		}
		close(start)
		round.Wait()
		rounds++
		return rounds > 2 && r.statements.naming("claim_group") > 0 && r.statements.naming("finish_group") > 0
	})
}
