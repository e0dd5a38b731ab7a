package resolvers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const tracker = `{ projects { slug counts { count } features { slug counts { count } verifications { nodes { id } }
	cards(first: 10) { nodes {
		id assignee { runtime } createdBy { role team { name } } board { name } project { name } feature { name }
		waitingOn { kind } moves { status } verbs spent { wakes } latestSummary commentCount hiddenDependencyCount
		currentRun { id }
		comments(first: 5) { nodes { author { runtime } } } events(first: 5) { nodes { kind card { title } } }
		runs(first: 5) { nodes { agent { runtime } } }
		dependsOn(first: 5) { nodes { title waitingOn { kind } } } dependents(first: 5) { nodes { title } }
	} } } } }`

func TestNestedReadsCostTheSameStatementsForAnyNumberOfCards(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	owner.do(`mutation { teamCreate(input: {slug: "t", name: "T"}) { __typename } memberUpdate(input: {member: "owner", team: "t"}) { __typename } }`)
	grow := func(project string, features, cards int) {
		owner.do(`mutation { projectCreate(input: {slug: %q, name: "P"}) { __typename } }`, project)
		for f := range features {
			owner.do(`mutation { featureCreate(input: {project: %q, slug: "f%d", name: "F"}) { __typename } }`, project, f)
			deps := "[]"
			for range cards {
				id := owner.create(`title: "x", assignee: "owner", project: %q, feature: "f%d", deps: %s`, project, f, deps)
				owner.do(`mutation { cardComment(input: {card: %q, body: "hi"}) { __typename } }`, id)
				if deps == "[]" {
					owner.do(`mutation { cardMove(input: {card: %q, status: RUNNING}) { __typename } }`, id)
				}
				deps = fmt.Sprintf("[%q]", id)
			}
		}
	}
	read := func() (cards int, statements []string) {
		r.statements.take()
		cards = len(owner.do(tracker).all("projects.features.cards.nodes.id"))
		for _, sent := range r.statements.take() {
			statements = append(statements, sent.SQL)
		}
		slices.Sort(statements)
		return cards, statements
	}

	grow("small", 1, 2)
	cards, few := read()
	equal(t, "cards at first", cards, "2")
	grow("a", 3, 4)
	grow("b", 3, 4)
	cards, many := read()
	equal(t, "cards after growing", cards, "26")
	equal(t, "statements", strings.Join(many, "\n"), strings.Join(few, "\n"))
}

func TestEachParentGetsItsOwnPage(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	for card, comments := range []int{3, 0, 2} {
		id := owner.create(`title: "c%d"`, card)
		for i := range comments {
			owner.do(`mutation { cardComment(input: {card: %q, body: "c%d.%d"}) { __typename } }`, id, card, i)
		}
	}
	page := owner.do(`{ cards { nodes { id comments(first: 2) { nodes { body } pageInfo { hasNextPage endCursor } }
		newest: comments(first: 1, newestFirst: true) { nodes { body } } } } }`)
	equal(t, "first pages", page.at("cards.nodes.comments.nodes.body"), "c0.0,c0.1,c2.0,c2.1")
	equal(t, "more", page.at("cards.nodes.comments.pageInfo.hasNextPage"), "true,false,false")
	equal(t, "newest", page.at("cards.nodes.newest.nodes.body"), "c0.2,c2.1")
	rest := owner.do(`{ card(id: %q) { comments(after: %q) { nodes { body } } } }`,
		page.all("cards.nodes.id")[0], page.all("cards.nodes.comments.pageInfo.endCursor")[0])
	equal(t, "the rest", rest.at("card.comments.nodes.body"), "c0.2")
}

func TestEverySortPagesThroughEveryCardOnce(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.add("bot", `runtime: "sh"`)
	d := owner.create(`title: "d", priority: 3, assignee: "owner"`)
	owner.create(`title: "B", priority: 5, status: TRIAGE`)
	a := owner.create(`title: "a", priority: 1, assignee: "bot"`)
	c := owner.create(`title: "c", priority: 3, assignee: "bot"`)
	gone := owner.create(`title: "gone"`)
	owner.do(`mutation { x: cardMove(input: {card: %q, status: ARCHIVED}) { __typename }
		a: cardMove(input: {card: %q, status: DONE}) { __typename } d: cardMove(input: {card: %q, status: DONE}) { __typename }
		cardUpdate(input: {card: %q, body: "edited"}) { __typename } }`, gone, a, d, c)

	for arguments, want := range map[string]string{
		"sort: DISPATCH": "adcB", "sort: PRIORITY": "adcB", "sort: PRIORITY_DESC": "Bdca", "sort: CREATED": "dBac",
		"sort: CREATED_DESC": "caBd", "sort: UPDATED": "cdaB", "sort: STATUS": "Bcad", "sort: ASSIGNEE": "acdB", "sort: TITLE": "aBcd",
		"sort: COMPLETED_DESC, filter: {status: [DONE, READY]}": "dac",
		"filter: {status: [DONE]}":                              "da",
		"filter: {status: [ARCHIVED]}":                          "gone",
		`filter: {assignee: "BOT"}`:                             "ac",
		"filter: {unassigned: true}":                            "B",
		`filter: {q: "EDIT"}`:                                   "c",
	} {
		for path, query := range map[string]string{"": "{ %s }", "board.": `{ board(slug: "main") { %s } }`} {
			got, after := "", ""
			for more := true; more; {
				page := owner.do(query, fmt.Sprintf(
					`cards(%s, first: 1, after: %q) { nodes { title } pageInfo { hasNextPage endCursor } }`, arguments, after))
				got += page.at(path + "cards.nodes.title")
				after, more = page.at(path+"cards.pageInfo.endCursor"), page.at(path+"cards.pageInfo.hasNextPage") == "true"
			}
			equal(t, path+arguments, got, want)
		}
	}
	equal(t, "counts", owner.do(`{ board(slug: "main") { counts { count } } }`).at("board.counts.count"), "1,0,0,1,0,0,0,2")
}

func TestRareAndCommonWordsAreFoundAlike(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	for i := range 4 {
		owner.create(`title: "Café %d"`, i)
	}
	id := owner.create(`title: "Fix src/pay/cart.go", body: "支払いを直す"`)
	for q, want := range map[string]int{"cafe": 4, "caf 2": 1, "cart": 1, "払い": 1, id: 1, "?!": 0, "cart cafe": 0} {
		equal(t, q, len(owner.do(`{ cards(filter: {q: %q}) { nodes { id } } }`, q).all("cards.nodes.id")), fmt.Sprint(want))
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	deep := "{ cards { nodes { " + strings.Repeat("dependsOn(first: 1) { nodes { ", 25) + "id" + strings.Repeat(" }", 53)
	bomb := "{ me { ...f0 } }"
	for i := range 40 {
		bomb += fmt.Sprintf(" fragment f%d on Member { ...f%d ...f%[2]d }", i, i+1)
	}
	for _, c := range []struct{ query, code, cause string }{
		{`mutation { cardCreate(input: {title: "a\u0000b"}) { __typename } }`, "INVALID", "title contains a NUL"},
		{`mutation { cardCreate(input: {title: "a", contract: {scope: ["\u0000"]}}) { __typename } }`, "INVALID", "contract.scope"},
		{`mutation { cardCreate(input: {title: "a", scheduledFor: "tomorrow"}) { __typename } }`, "INVALID", "scheduledFor"},
		{`mutation { cardCreate(input: {title: "a", priority: 99999999999}) { __typename } }`, "INVALID", "99999999999"},
		{`mutation { cardCreate(input: {title: "a", assignee: "nobody"}) { __typename } }`, "INVALID", "nobody"},
		{`{ cards(after: "junk") { nodes { id } } }`, "INVALID", "after is not a cursor"},
		{`{ cards(first: 501) { nodes { id } } }`, "INVALID", "first is 501"},
		{`{ cards(filter: {q: "\u0000"}) { nodes { id } } }`, "INVALID", "q contains a NUL"},
		{`{ cards(filter: {assignee: "nobody"}) { nodes { id } } }`, "NOT_FOUND", "nobody"},
		{`{ changes(since: "junk") { cursor } }`, "INVALID", "since"},
		{`{ changes(since: "999") { cursor } }`, "INVALID", "since"},
		{`{ changes(waitSeconds: 301) { cursor } }`, "INVALID", "waitSeconds"},
		{`{ card(id: "t_000000") { id } }`, "NOT_FOUND", "t_000000"},
		{`{ run(id: "x") { id } }`, "NOT_FOUND", "no run x"},
		{`{ nothing }`, "INVALID", "nothing"},
		{deep, "INVALID", "depth limit"},
		{`{ cards(first: 500) { nodes { dependsOn(first: 500) { nodes { id } } } } }`, "TOO_LARGE", "cost limit"},
		{bomb + " fragment f40 on Member { name }", "TOO_LARGE", "cost limit"},
	} {
		if a := owner.try("%s", c.query); a.code() != c.code || !strings.Contains(a.raw, c.cause) {
			t.Errorf("%.100s\n→ %s\nwant %s naming %q", c.query, a.raw, c.code, c.cause)
		}
	}
	equal(t, "cursor after refusals", owner.do(`{ cursor }`).at("cursor"), "0")
}

func TestAFinalReportIsCleanedAndNotRefused(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	bot := owner.add("bot", `runtime: "sh"`)
	id := owner.create(`title: "x", assignee: "bot"`)
	worker := member{bot.replica, bot.do(`mutation { cardClaim(input: {}) { runToken } }`).at("cardClaim.runToken")}
	const finish = `mutation { cardFinish(input: {card: %q, outcome: DONE, result: "a\u0000b", metadata: {k: ["\u0000", null, 1]}}) {
		card { result board { name } assignee { runtime } waitingOn { kind } runs { nodes { metadata } } } } }`
	for range 2 { // the repeat comes with the token of a closed run
		done := worker.do(finish, id)
		equal(t, "result", done.at("cardFinish.card.result"), "a\ufffdb")
		equal(t, "metadata", done.at("cardFinish.card.runs.nodes.metadata.k"), "\ufffd,1")
	}
	equal(t, "any other read", worker.try(`{ cards { nodes { id } } }`).code(), "LEASE_LOST")
}

func TestAnotherTeamsMemberGetsNothingOfATeamBoard(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.do(`mutation { a: teamCreate(input: {slug: "red", name: "R"}) { __typename } b: teamCreate(input: {slug: "blue", name: "B"}) { __typename }
		boardCreate(input: {slug: "vault", name: "secret", team: "red"}) { __typename }
		projectCreate(input: {slug: "p", name: "P"}) { __typename } featureCreate(input: {project: "p", slug: "f", name: "F"}) { __typename } }`)
	insider, outsider := owner.add("in", `runtime: "sh", team: "red"`), owner.add("out", `runtime: "human", team: "blue", role: LEAD`)
	const everyEvent = `kind boardSlug cardId payload card { title }`
	live := outsider.subscribe(`subscription { cardChanged(since: "0") { %s } }`, everyEvent)

	before := owner.create(`title: "before"`)
	checked := owner.create(`board: "vault", title: "secret", assignee: "in", project: "p", feature: "f", kind: VERIFY`)
	insider.do(`mutation { cardFinish(input: {card: %q, outcome: DONE, result: "secret"}) { __typename } }`, checked)
	hidden := owner.create(`board: "vault", title: "secret", body: "secret", assignee: "in", project: "p", feature: "f"`)
	run := insider.do(`mutation { cardClaim(input: {}) { run { id } } }`).at("cardClaim.run.id")
	insider.do(`mutation { runLogAppend(input: {run: %q, text: "secret"}) { next } cardComment(input: {card: %q, body: "secret"}) { __typename }
		cardLink(input: {card: %[2]q, dependsOn: %q}) { __typename } messagePost(input: {body: "secret"}) { __typename } }`, run, hidden, before)
	owner.create(`board: "vault", title: "secret", assignee: "in", status: BLOCKED`)
	after := owner.create(`title: "after", deps: [%q, %q]`, hidden, checked)
	last := owner.create(`title: "last"`)

	cards := `nodes { id title context latestSummary hiddenDependencyCount waitingOn { text cardId } events { nodes { ` + everyEvent + ` } }
		dependsOn { nodes { id } } dependents { nodes { id } } }`
	everything := `{ boards { slug name counts { count } } cards(first: 10) { ` + cards + ` } found: cards(filter: {q: "secret"}) { nodes { id } }
		projects { counts { count } cards { nodes { id } } features { cards { nodes { id } } verifications { nodes { cardId evidence } } } }
		members { openRuns { nodes { card { id } } } } teams { messages { nodes { body } } } wakeups { nodes { card { id } } }
		stuckCards { card { id } problem advice } stats { finished } changes(since: "0") { events { ` + everyEvent + ` } } }`
	seen := outsider.do("%s", everything)
	equal(t, "hidden dependencies", seen.at("cards.nodes.hiddenDependencyCount"), "0,2,0")
	equal(t, "the project's counts", slices.Compact(seen.all("projects.counts.count")), "[0]")
	equal(t, "finished", seen.at("stats.finished"), "0")

	texts := []string{seen.raw, outsider.try(`mutation { cardLink(input: {card: %q, dependsOn: %q}) { __typename } }`, before, after).raw}
	for event := (answer{}); event.at("cardChanged.cardId") != last; {
		event = live.next()
		texts = append(texts, event.raw)
	}
	for _, secret := range []string{"secret", "vault", hidden, checked} {
		if !strings.Contains(insider.do("%s", everything).raw, secret) {
			t.Errorf("the query does not show %s even to the team", secret)
		}
		for _, text := range texts {
			if strings.Contains(text, secret) {
				t.Errorf("%s leaked in %s", secret, text)
			}
		}
	}

	for _, c := range []struct{ query, hidden, missing string }{
		{`{ card(id: %q) { id } }`, hidden, "t_000000000000"},
		{`mutation { cardComment(input: {card: %q, body: "x"}) { __typename } }`, hidden, "t_000000000000"},
		{`{ board(slug: %q) { slug } }`, "vault", "nowhere"},
		{`{ changes(board: %q) { cursor } }`, "vault", "nowhere"},
		{`{ run(id: %q) { id } }`, run, "987"},
	} {
		got, want := outsider.try(c.query, c.hidden), outsider.try(c.query, c.missing)
		equal(t, c.query, got.code(), "NOT_FOUND")
		equal(t, c.query, got.Errors[0].Message, strings.ReplaceAll(want.Errors[0].Message, c.missing, c.hidden))
	}
	equal(t, "following the card", outsider.subscribe(`subscription { cardChanged(card: %q) { kind } }`, hidden).next().code(), "NOT_FOUND")
	equal(t, "following the log", outsider.subscribe(`subscription { runLog(run: %q) { text } }`, run).next().code(), "NOT_FOUND")
}
