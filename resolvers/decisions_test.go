package resolvers_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// crew is two people, a worker and a reviewer.
type crew struct{ owner, pat, ada, rex member }

func newCrew(t *testing.T) crew {
	t.Helper()
	_, owner := newBoard(t)
	owner.do(`mutation { boardUpdate(input: {board: "main", backoffSeconds: 0}) { __typename } }`)
	return crew{owner, owner.add("pat", `runtime: "human"`), owner.add("ada", `runtime: "codex"`), owner.add("rex", `runtime: "codex"`)}
}

func (m member) write(verb, fields string, args ...any) {
	m.t.Helper()
	m.do(`mutation { %s(input: {%s}) { __typename } }`, verb, fmt.Sprintf(fields, args...))
}

func (m member) refused(code, verb, fields string, args ...any) answer {
	m.t.Helper()
	a := m.try(`mutation { %s(input: {%s}) { __typename } }`, verb, fmt.Sprintf(fields, args...))
	if a.code() != code {
		m.t.Fatalf("%s(%s) → %s, want %s", verb, fmt.Sprintf(fields, args...), a.raw, code)
	}
	return a
}

// work claims a card and finishes it.
func (m member) work(card, report string) {
	m.t.Helper()
	run := m.do(`mutation { cardClaim(input: {card: %q}) { run { id } } }`, card).at("cardClaim.run.id")
	m.write("cardFinish", "card: %q, run: %q, %s", card, run, report)
}

func (m member) field(card, name string) string {
	m.t.Helper()
	return m.do(`{ card(id: %q) { %s } }`, card, name).at("card." + name)
}

func (m member) reviewsOf(card string) []string {
	m.t.Helper()
	return m.do(`{ card(id: %q) { dependents { nodes { id } } } }`, card).all("card.dependents.nodes.id")
}

// item returns the id and the actions of the caller's one inbox item for a card.
func (m member) item(card string) (id string, actions, labels []string) {
	m.t.Helper()
	for _, node := range m.do(`{ inbox(first: 500) { nodes { id card { id } actions { action label } } } }`).list("inbox.nodes") {
		if node.at("card.id") == card {
			return node.at("id"), node.all("actions.action"), node.all("actions.label")
		}
	}
	m.t.Fatalf("the inbox has nothing for %s", card)
	return "", nil, nil
}

func (m member) resolve(card, action, note string) {
	m.t.Helper()
	item, _, _ := m.item(card)
	m.write("inboxResolve", "item: %q, action: %s, note: %q", item, action, note)
}

// situations each put an item in every person's inbox, and return its card.
var situations = map[string]func(c crew) string{
	"question": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		c.ada.write("cardAsk", `card: %q, question: "Which?", block: true`, card)
		return card
	},
	"attention": func(c crew) string {
		card := c.owner.create(`title: "x"`)
		c.ada.write("attentionRaise", `card: %q, reason: "Look"`, card)
		return card
	},
	"stopped agent": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		c.ada.write("cardClaim", "card: %q", card)
		c.ada.write("cardRelease", "card: %q, trouble: CREDENTIALS", card)
		return card
	},
	"approval": func(c crew) string { return c.owner.create(`title: "x", assignee: "ada", status: BLOCKED`) },
	"review": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		review := c.owner.create(`title: "r", kind: REVIEW, deps: [%q]`, card)
		c.ada.work(card, "outcome: DONE")
		return review
	},
	"unreviewed": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		c.ada.work(card, `outcome: DONE, result: "Made", reviewer: "rex"`)
		c.owner.write("cardMove", "card: %q, status: ARCHIVED", c.owner.reviewsOf(card)[0])
		return card
	},
	"rejected": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		for range 2 {
			c.ada.work(card, `outcome: DONE, result: "Made", reviewer: "rex"`)
			c.rex.write("cardClaim", "card: %q", c.owner.reviewsOf(card)[0])
			c.rex.write("cardRedo", `card: %q, notes: "No"`, card)
		}
		return card
	},
	"gave up": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		c.ada.work(card, "outcome: FAILED, fatal: true")
		return card
	},
	"budget": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		c.ada.work(card, "outcome: BUDGET")
		return card
	},
	"blocked": func(c crew) string {
		card := c.owner.create(`title: "x", assignee: "ada"`)
		c.ada.work(card, `outcome: BLOCKED, result: "No key"`)
		return card
	},
}

func TestOfTwoDecidersExactlyOneTakesEffect(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	names, people := []string{"owner", "pat"}, []member{c.owner, c.pat}
	for name, arrange := range situations {
		for range 6 {
			card := arrange(c)
			item, actions, _ := c.pat.item(card)
			cursor := c.owner.do(`{ cursor }`).at("cursor")
			var answers [2]answer
			var both sync.WaitGroup
			for i, person := range people {
				both.Go(func() {
					answers[i] = person.try(`mutation { inboxResolve(input: {item: %q, action: %s, note: "Mine"}) { card { id } } }`,
						item, actions[rand.IntN(len(actions))])
				})
			}
			both.Wait()
			winner := map[string]int{",CONFLICT": 0, "CONFLICT,": 1}
			won, ok := winner[answers[0].code()+","+answers[1].code()]
			if !ok || !strings.Contains(answers[1-won].raw, names[won]+" got there first") {
				t.Fatalf("%s: %s\n%s", name, answers[0].raw, answers[1].raw)
			}
			actors := c.owner.do(`{ changes(since: %q) { events { actor { name } } } }`, cursor).at("changes.events.actor.name")
			if !strings.Contains(actors, names[won]) || strings.Contains(actors, names[1-won]) {
				t.Errorf("%s: %s won, and the events are by %s", name, names[won], actors)
			}
			c.owner.write("memberResume", `member: "ada"`)
		}
	}
}

func TestAStaleDecisionIsRefusedWhateverHasHappenedSince(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	card := situations["approval"](c)
	item, _, _ := c.pat.item(card)
	stale := func(item, card, status string) {
		t.Helper()
		if a := c.pat.refused("CONFLICT", "inboxResolve", "item: %q, action: APPROVE", item); !strings.Contains(a.raw, "owner got there first") {
			t.Error(a.raw)
		}
		equal(t, "the status", c.pat.field(card, "status"), status)
	}
	c.owner.resolve(card, "APPROVE", "")
	c.ada.write("cardClaim", "card: %q", card)
	stale(item, card, "RUNNING")
	c.ada.write("cardFinish", "card: %q, outcome: BLOCKED, blockKind: NEEDS_OWNER", card)
	stale(item, card, "BLOCKED")
	c.owner.write("cardMove", "card: %q, status: DONE", card)
	stale(item, card, "DONE")

	card = c.owner.create(`title: "x", assignee: "ada"`)
	c.ada.work(card, `outcome: DONE, reviewer: "pat"`)
	review := c.owner.reviewsOf(card)[0]
	item, _, _ = c.pat.item(review)
	c.owner.write("cardRedo", `card: %q, notes: "Again"`, card)
	c.ada.work(card, "outcome: DONE")
	stale(item, card, "REVIEW")

	item, _, _ = c.pat.item(review)
	c.owner.write("cardUpdate", `card: %q, title: "Renamed"`, review)
	c.pat.write("cardMove", "card: %q, status: RUNNING", review)
	c.pat.refused("INVALID", "inboxResolve", "item: %q, action: REDO", item)
	c.pat.refused("INVALID", "inboxResolve", "item: %q, action: ANSWER", item)
	c.ada.refused("CONFLICT", "inboxResolve", "item: %q, action: APPROVE", item)
	for range 2 {
		c.pat.write("inboxResolve", `item: %q, action: APPROVE, idempotencyKey: "k"`, item)
	}
	equal(t, "the subject", c.pat.field(card, "status"), "DONE")
}

func TestEachItemsFirstActionDoesWhatItsLabelSays(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	for name, want := range map[string]string{
		"question": "Answer: READY", "attention": "Clear: READY", "stopped agent": "Resume ada: READY",
		"approval": "Approve and let it run: READY", "review": "Approve as done: DONE", "unreviewed": "Accept as done: DONE",
		"rejected": "Run it again: READY", "gave up": "Try again: READY", "budget": "Grant its budget again: READY", "blocked": "Unblock: READY",
	} {
		card := situations[name](c)
		_, actions, labels := c.pat.item(card)
		c.pat.resolve(card, actions[0], "Fine")
		equal(t, name, labels[0]+": "+c.pat.field(card, "status"), want)
	}
	equal(t, "what is left", c.pat.do(`{ inboxCount }`).at("inboxCount"), "0")

	card := situations["rejected"](c)
	c.pat.resolve(card, "APPROVE", "Good enough")
	equal(t, "accepted work", c.pat.field(card, "status")+" "+c.pat.field(card, "result"), "DONE Made")
	equal(t, "its review", c.pat.field(c.pat.reviewsOf(card)[0], "status"), "ARCHIVED")
}

func TestABotResolvesItsOwnReview(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	card := c.owner.create(`title: "x", assignee: "ada"`)
	c.ada.work(card, `outcome: DONE, reviewer: "rex"`)
	review := c.owner.reviewsOf(card)[0]
	c.rex.resolve(review, "REDO", "Add a test")
	c.ada.work(card, "outcome: DONE")
	c.rex.write("cardClaim", "card: %q", review)
	c.rex.resolve(review, "APPROVE", "")
	equal(t, "the subject", c.owner.field(card, "status"), "DONE")
}

func TestOneReviewersApprovalIsOnlyThatReview(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	inReview := func() (card, mine, other string) {
		card = c.owner.create(`title: "x", assignee: "ada"`)
		mine = c.owner.create(`title: "r", kind: REVIEW, assignee: "pat", deps: [%q]`, card)
		other = c.owner.create(`title: "r", kind: REVIEW, assignee: "rex", deps: [%q]`, card)
		c.ada.work(card, "outcome: DONE")
		c.rex.write("cardClaim", "card: %q", other)
		return card, mine, other
	}
	statuses := func(cards ...string) (all []string) {
		for _, card := range cards {
			all = append(all, c.owner.field(card, "status"))
		}
		return all
	}
	card, mine, other := inReview()
	_, _, labels := c.pat.item(mine)
	equal(t, "the label", labels[0], "Approve my part")
	c.pat.write("cardMove", "card: %q, status: DONE", card)
	equal(t, "after a reviewer's approval", statuses(card, mine, other), "[REVIEW DONE RUNNING]")
	c.rex.write("cardFinish", "card: %q, outcome: DONE", other)
	equal(t, "after both", statuses(card), "[DONE]")

	card, mine, other = inReview()
	c.owner.write("cardMove", "card: %q, status: DONE", card)
	equal(t, "after another person's word", statuses(card, mine, other), "[DONE ARCHIVED ARCHIVED]")
	c.rex.refused("LEASE_LOST", "cardHeartbeat", "card: %q", other)

	card, mine, other = inReview()
	c.owner.write("cardMove", "card: %q, status: ARCHIVED", card)
	equal(t, "archived", statuses(card, mine, other), "[ARCHIVED ARCHIVED ARCHIVED]")
	c.owner.write("cardMove", "card: %q, status: TRIAGE", card)
	equal(t, "brought back", statuses(card, mine, other), "[TRIAGE TODO TODO]")
}

func TestAnEditOfWhatHasChangedIsAConflict(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.owner.write("teamCreate", `slug: "red", name: "Red"`)
	c.owner.write("projectCreate", `slug: "shop", name: "Shop"`)
	c.owner.write("featureCreate", `project: "shop", slug: "cart", name: "Cart"`)
	for _, e := range []struct{ noun, which, other, mine string }{
		{"board", `board: "main"`, `team: "red"`, `name: "N", clear: ["team"]`},
		{"member", `member: "rex"`, `disabled: true`, `name: "rexy", disabled: false`},
		{"team", `team: "red"`, `name: "Other"`, `slug: "blue"`},
		{"feature", `project: "shop", feature: "cart"`, `stage: BUILD`, `slug: "bag", stage: IDEA`},
		{"project", `project: "shop"`, `description: "Other"`, `slug: "store", name: "Store"`},
	} {
		update := func(fields string) string {
			return c.owner.do(`mutation { it: %sUpdate(input: {%s, %s}) { it: %[1]s { version } } }`, e.noun, e.which, fields).at("it.it.version")
		}
		seen := update("")
		now := update(e.other + ", expectedVersion: " + seen)
		c.owner.refused("CONFLICT", e.noun+"Update", "%s, %s, expectedVersion: %s", e.which, e.mine, seen)
		equal(t, e.noun+"'s version after the refusal", update(""), now)
		update(e.mine + ", expectedVersion: " + now)
	}
	seen := c.owner.do(`{ member(name: "ada") { version } }`).at("member.version")
	c.owner.write("memberPause", `member: "ada"`)
	c.owner.write("memberResume", `member: "ada"`)
	c.owner.write("memberUpdate", `member: "ada", maxRuns: 2, expectedVersion: %s`, seen)

	card := c.owner.create(`title: "x", assignee: "ada"`)
	seen = c.owner.field(card, "version")
	c.ada.work(card, `outcome: DONE, reviewer: "pat"`)
	for verb, fields := range map[string]string{"cardMove": "status: READY", "cardAssign": `assignee: "owner"`, "cardRedo": `notes: "No"`} {
		c.owner.refused("CONFLICT", verb, "card: %q, %s, expectedVersion: %s", card, fields, seen)
	}
	c.owner.write("cardRedo", `card: %q, notes: "No", expectedVersion: %s`, card, c.owner.field(card, "version"))
}

func TestAFeatureGoesLiveOnlyWhileItsLatestCheckIsAPass(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.write("projectCreate", `slug: "shop", name: "Shop"`)
	owner.write("featureCreate", `project: "shop", slug: "cart", name: "Cart"`)
	const cart = `project: "shop", feature: "cart", `
	owner.write("featureVerify", cart+"passed: true")
	owner.write("featureVerify", cart+"passed: false")
	owner.refused("CONFLICT", "featureUpdate", cart+"stage: LIVE")
	owner.write("featureVerify", cart+"passed: true")
	owner.write("featureUpdate", cart+"stage: LIVE")
	owner.write("featureVerify", cart+"passed: false")
	owner.write("featureUpdate", cart+`name: "Still editable", stage: LIVE`)
}

func TestManyCardsChangeAllOrNone(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.owner.write("labelCreate", `board: "main", name: "bug"`)
	var cards []string
	for range 4 {
		cards = append([]string{c.owner.create(`title: "x", assignee: "ada"`)}, cards...)
	}
	list := `["` + strings.Join(cards, `", "`) + `"]`
	c.ada.write("cardClaim", "card: %q", cards[1])
	c.ada.write("cardClaim", "card: %q", cards[3])

	a := c.owner.refused("CONFLICT", "cardsUpdate", `cards: %s, assignee: "rex", priority: 1`, list)
	equal(t, "those in the way", a.Errors[0].Extensions.Cards, fmt.Sprint([]string{cards[1], cards[3]}))
	equal(t, "the first card", c.owner.field(cards[0], "priority"), "3")
	a = c.owner.refused("CONFLICT", "cardsUpdate", `cards: %s, priority: 1, expectedVersions: [1, 1, 1, 2]`, list)
	equal(t, "the stale one", a.Errors[0].Extensions.Cards, fmt.Sprint(cards[1:2]))
	a = c.owner.refused("NOT_FOUND", "cardsUpdate", `cards: [%q, "t_nope"], priority: 1`, cards[0])
	equal(t, "the missing one", a.Errors[0].Extensions.Cards, "[t_nope]")
	c.ada.refused("FORBIDDEN", "cardsUpdate", `cards: %s, status: DONE`, list)
	c.owner.refused("INVALID", "cardsUpdate", `cards: [%s], priority: 1`, strings.Repeat(`"t_abc", `, 501))

	for range 2 {
		a = c.owner.do(`mutation { cardsUpdate(input: {cards: %s, status: READY, assignee: "rex", priority: 1, addLabels: ["BUG"], idempotencyKey: "k"}) {
			cards { id status priority assignee { name } labels { name } } } }`, list)
		equal(t, "the order", a.all("cardsUpdate.cards.id"), fmt.Sprint(cards))
		for _, card := range a.list("cardsUpdate.cards") {
			equal(t, "each", []string{card.at("status"), card.at("priority"), card.at("assignee.name"), card.at("labels.name")}, "[READY 1 rex bug]")
		}
	}
	c.owner.write("cardsUpdate", `cards: %s, clear: ["assignee"], status: TRIAGE`, list)
	c.owner.write("cardMove", "card: %q, status: READY", cards[2])
	c.owner.write("cardMove", "card: %q, status: READY, before: %q", cards[0], cards[2])
	c.owner.write("cardMove", "card: %q, status: READY, after: %q", cards[3], cards[0])
	equal(t, "as placed", c.owner.do(`{ cards(filter: {status: [READY], unassigned: true}) { nodes { id } } }`).all("cards.nodes.id"),
		fmt.Sprint([]string{cards[0], cards[3], cards[2]}))
}
