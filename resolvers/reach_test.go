package resolvers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"agentboard/store/storetest"
)

func TestFiltersTakeListsRangesAndBranches(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.owner.write("labelCreate", `board: "main", name: "bug"`)
	c.owner.write("labelCreate", `board: "main", name: "ui"`)
	c.owner.write("boardCreate", `slug: "ops", name: "Ops"`)
	c.owner.create(`title: "a", assignee: "ada", priority: 1, labels: ["bug"], repo: "Shop"`)
	c.pat.create(`title: "b", assignee: "rex", priority: 2, labels: ["ui", "bug"]`)
	c.pat.create(`title: "c", status: BLOCKED`)
	c.owner.write("cardMove", "card: %q, status: DONE", c.owner.create(`title: "d", board: "ops", assignee: "pat"`))
	c.owner.write("cardMove", "card: %q, status: ARCHIVED", c.owner.create(`title: "e", assignee: "ada"`))
	storetest.Exec(t, c.owner.database, `UPDATE cards SET created_at = '2020-01-01Z', updated_at = '2021-01-01Z' WHERE title = 'a'`)
	for filter, want := range map[string]string{
		`assignees: ["ADA", "rex"]`:                                              "a,b",
		`labels: ["BUG", "ui"]`:                                                  "a,b",
		`labels: ["bug"], label: "ui"`:                                           "b",
		`priorities: [2, 3], createdBy: "Pat"`:                                   "b,c",
		`assignees: [], labels: [], priorities: []`:                              "a,b,c,d",
		`repo: "shop"`:                                                           "a",
		`blockKind: NEEDS_OWNER`:                                                 "c",
		`created: {until: "2020-01-01T00:00:01Z"}`:                               "a",
		`created: {until: "2020-01-01T00:00:00Z"}`:                               "",
		`updated: {since: "2021-01-01T00:00:01Z"}`:                               "b,c,d",
		`completed: {since: "2021-01-01T00:00:00Z"}`:                             "d",
		`not: {assignee: "ada"}`:                                                 "b,c,d",
		`not: {or: [{label: "ui"}, {board: "ops"}]}`:                             "a,c",
		`not: {status: [READY]}`:                                                 "c,d",
		`or: [{assignee: "ada"}, {q: "c"}]`:                                      "a,c",
		`or: [{status: [ARCHIVED]}, {board: "ops"}]`:                             "d,e",
		`status: [READY], or: [{status: [ARCHIVED]}, {priorities: [2]}]`:         "b",
		`board: "main", or: [{column: "blocked"}, {not: {not: {repo: "shop"}}}]`: "a,c",
	} {
		a := c.owner.do(`{ cards(filter: {%s}, sort: TITLE) { totalCount nodes { title } } cardGroups(filter: {%[1]s}, by: KIND) { cards(sort: TITLE) { nodes { title } } } }`, filter)
		equal(t, filter, a.at("cards.nodes.title")+" "+a.at("cardGroups.cards.nodes.title"), want+" "+want)
		equal(t, filter+", counted", a.at("cards.totalCount"), fmt.Sprint(len(a.all("cards.nodes.title"))))
	}
	equal(t, "a slip in a list", c.owner.try(`{ cards(filter: {assignees: ["adda"]}) { totalCount } }`).code(), "NOT_FOUND")
	equal(t, "too many parts", c.owner.try(`{ cards(filter: {or: [%s]}) { totalCount } }`, strings.Repeat("{}", 50)).code(), "INVALID")
	equal(t, "by label", c.owner.do(`{ cardGroups(by: LABEL) { key count cards(sort: TITLE) { nodes { title } } } }`).rows("cardGroups", "key", "count", "cards.nodes.title"),
		"[[bug 2 a,b] [ui 1 b] [ 2 c,d]]")
	equal(t, "by priority", c.owner.do(`{ cardGroups(by: PRIORITY) { key count } }`).rows("cardGroups", "key", "count"), "[[1 1] [2 1] [3 2]]")
}

// walk reads every page of a connection, and returns one field of each node.
func (m member) walk(connection, selection, path string) (all []string) {
	m.t.Helper()
	for after := ""; ; {
		a := m.do(`{ it: %s(first: 40, after: %q) { nodes { %s } pageInfo { hasNextPage endCursor } } }`, connection, after, selection)
		all, after = append(all, a.all("it.nodes."+path)...), a.at("it.pageInfo.endCursor")
		if a.at("it.pageInfo.hasNextPage") != "true" {
			return all
		}
	}
}

func TestCountsAndGroupsAreWholeAndLongListsGoOn(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	storetest.Exec(t, c.owner.database, `INSERT INTO cards (id, board_slug, title, status, assignee, created_by, priority)
		SELECT 't_' || md5(n::text), 'main', n, 'ready', (ARRAY['ada', 'pat', 'pat', NULL])[1 + n % 4], 'owner', 1 + n % 3 FROM generate_series(1, 300) n`)
	c.owner.statements.take()
	a := c.owner.do(`{ cardGroups(by: ASSIGNEE) { key count cards(first: 2) { totalCount nodes { assignee { name } } pageInfo { hasNextPage } } } }`)
	equal(t, "the groups", a.rows("cardGroups", "key", "count", "cards.totalCount", "cards.nodes.assignee.name", "cards.pageInfo.hasNextPage"),
		"[[ada 75 75 ada,ada true] [pat 150 150 pat,pat true] [ 75 75  true]]")
	equal(t, "the statements", len(c.owner.statements.take()), "3")

	c.pat.write("cardMove", "card: %q, status: RUNNING", c.pat.do(`{ myWork(first: 100) { id } }`).all("myWork.id")[99])
	mine := c.pat.walk("myWorkConnection", "id", "id")
	equal(t, "my work", len(mine), "225")
	equal(t, "in the order of myWork", slices.Equal(mine, c.pat.do(`{ myWork(first: 500) { id } }`).all("myWork.id")), "true")

	for _, fields := range []string{`status: TRIAGE`, `status: SCHEDULED`, `assignee: "rex", autoDispatch: false`} {
		c.owner.create(`title: "x", %s`, fields)
	}
	c.rex.write("cardClaim", "")
	stuck := c.owner.walk("stuckCardsConnection", "kind", "kind")
	equal(t, "the stuck cards", len(stuck), "153")
	equal(t, "their kinds", slices.Compact(stuck), "[agent_absent no_assignee manual triage parked]")

	storetest.Exec(t, c.owner.database, `INSERT INTO cards (id, board_slug, title, status, created_by)
		SELECT 't_' || md5(n::text), 'main', n, 'todo', 'owner' FROM generate_series(301, 10300) n`)
	a = c.owner.do(`{ all: cards(first: 0) { totalCount totalCountIsExact } board(slug: "main") { cards(filter: {status: [TODO]}, first: 1) { totalCount totalCountIsExact } } }`)
	equal(t, "past the bound", a.rows("all", "totalCount", "totalCountIsExact"), "[[10000 false]]")
	equal(t, "at the bound", a.rows("board.cards", "totalCount", "totalCountIsExact"), "[[10000 true]]")
}

func TestChangesToTheRosterAndThePlanReachThoseWhoMaySeeThem(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	c.owner.write("teamCreate", `slug: "red", name: "Red"`)
	c.owner.write("memberUpdate", `member: "ada", team: "red"`)
	// That an agent's lane has come up is news, which the server notes on a timer. Its later claims are none.
	c.ada.write("cardClaim", "")
	eventually(t, "ada's lane is noted", func() bool {
		storetest.Exec(t, c.owner.database, `SELECT board_private.note_lanes()`)
		return c.pat.do(`{ member(name: "ada") { hasLane } }`).at("member.hasLane") == "true"
	})
	start := c.pat.do(`{ orgCursor }`).at("orgCursor")
	follow := func(m member, since string) stream {
		return m.subscribe(`subscription { orgChanged(since: %q) { cursor kind action subjectId
			it: member { name } team { name } board { name } project { id name } feature { name } message { body } } }`, since)
	}
	hear := func(s stream, want ...string) (cursor string) {
		t.Helper()
		for _, line := range want {
			a := s.next()
			equal(t, a.raw, strings.Join(strings.Fields(fmt.Sprint(a.rows("orgChanged",
				"kind", "action", "it.name", "team.name", "board.name", "project.name", "feature.name", "message.body")[0])), " "), "["+line+"]")
			cursor = a.at("orgChanged.cursor")
		}
		return cursor
	}
	pat, ada := follow(c.pat, start), follow(c.ada, start)
	c.owner.write("projectCreate", `slug: "shop", name: "Shop"`)
	c.owner.write("featureCreate", `project: "shop", slug: "cart", name: "Cart"`)
	c.owner.write("boardUpdate", `board: "main", team: "red"`)
	c.ada.write("messagePost", `body: "Ours now"`)
	c.ada.write("cardClaim", "")
	c.owner.write("memberPause", `member: "rex"`)
	hear(ada, "PROJECT CREATED Shop ", "FEATURE CREATED Cart ", "BOARD UPDATED Main ", "MESSAGE CREATED Red Ours now", "MEMBER UPDATED rex ")
	cursor := hear(pat, "PROJECT CREATED Shop ", "FEATURE CREATED Cart ", "ACCESS UPDATED pat ", "MEMBER UPDATED rex ")

	c.owner.write("featureDelete", `project: "shop", feature: "cart"`)
	c.owner.write("memberUpdate", `member: "pat", team: "red"`)
	for _, s := range []stream{pat, follow(c.pat, cursor)} {
		hear(s, "FEATURE DELETED ", "MEMBER UPDATED pat ", "ACCESS UPDATED pat ")
	}

	storetest.Exec(t, c.owner.database, `UPDATE board_private.org_events SET at = at - interval '8 days'; SELECT board_private.sweep()`)
	late, ahead := follow(c.rex, start), follow(c.rex, "999999")
	hear(late, "ACCESS UPDATED rex ")
	hear(ahead, "ACCESS UPDATED rex ")
	c.owner.write("teamUpdate", `team: "red", name: "Crimson"`)
	hear(late, "TEAM UPDATED Crimson ")
	hear(ahead, "TEAM UPDATED Crimson ")
}

func TestARefusalNamesTheInputAtFault(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	card := c.owner.create(`title: "x"`)
	for call, want := range map[string]string{
		`cardCreate(input: {title: " "})`:                                   "title",
		`cardCreate(input: {title: "a\u0000"})`:                             "title",
		`cardCreate(input: {title: "x", priority: 9})`:                      "priority",
		`cardCreate(input: {title: "x", failureLimit: 0})`:                  "failureLimit",
		`cardCreate(input: {title: "x", assignee: "nobody"})`:               "assignee",
		`cardCreate(input: {title: "x", board: "none"})`:                    "board",
		`cardCreate(input: {title: "x", project: "none"})`:                  "project",
		`cardCreate(input: {title: "x", labels: ["none"]})`:                 "labels",
		`cardCreate(input: {title: "x", deps: ["t_000000"]})`:               "deps",
		`cardCreate(input: {title: "x", work: CODING})`:                     "repo",
		`cardCreate(input: {title: "x", scheduledFor: "soon"})`:             "scheduledFor",
		`cardCreate(input: {title: "x", contract: {budget: {tokens: 0}}})`:  "contract.budget.tokens",
		`cardLink(input: {card: "CARD", dependsOn: "t_000000"})`:            "dependsOn",
		`cardMove(input: {card: "CARD", column: "none"})`:                   "column",
		`cardMove(input: {card: "CARD", status: DONE, expectedVersion: 9})`: "expectedVersion",
		`cardMove(input: {card: "CARD", status: REVIEW})`:                   "",
		`cardComment(input: {card: "CARD", body: ""})`:                      "body",
		`cardClaim(input: {waitSeconds: 999})`:                              "waitSeconds",
		`memberCreate(input: {name: "ada", runtime: "codex"})`:              "name",
		`memberUpdate(input: {member: "ada", maxRuns: 0})`:                  "maxRuns",
		`boardCreate(input: {slug: "No Slug", name: "x"})`:                  "slug",
		`boardUpdate(input: {board: "main", leaseMinutes: -1})`:             "leaseMinutes",
		`inboxResolve(input: {item: "x", action: APPROVE})`:                 "item",
	} {
		a := c.owner.try(`mutation { %s { __typename } }`, strings.ReplaceAll(call, "CARD", card))
		if a.code() == "" || a.Errors[0].Extensions.Field != want {
			t.Errorf("%s → %s, want the field %q", call, a.raw, want)
		}
	}
	equal(t, "an argument", c.owner.try(`{ cards(first: 501) { totalCount } }`).Errors[0].Extensions.Field, "first")
}

func TestDeferredFieldsComeWithTheRest(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	card := owner.create(`title: "x", assignee: "owner"`)
	for range 2 {
		a := owner.do(`{ card(id: %q) { id ... @defer { assignee { role } } ...Late @defer(label: "late") } } fragment Late on Card { board { name } }`, card)
		equal(t, a.raw, a.rows("card", "assignee.role", "board.name"), "[[OWNER Main]]")
		equal(t, "more to come", strings.Contains(a.raw, "hasNext"), "false")
	}
}
