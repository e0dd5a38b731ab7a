package rulestest

import (
	"fmt"
	"strings"
	"testing"
)

func TestCreateStoresCardLinksMentionAndWakeup(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
	w.owner.do("board_member_update('ada', capabilities => '{code}', repos => '{acme/shop}')")
	first := w.ann.card("")
	card := w.ann.do(`board_card_create('red', 'Pay', 'By card', '{"objective": "Sell"}', 'ADA', 'shop', 'cart', 'BUILD',
		'coding', 'code', 'acme/shop', 1, ARRAY[$1, $1])`, first)["id"]

	w.ada.sees(`(red,Pay,"By card",Sell,ada,ann,shop,cart,build,coding,code,acme/shop,1,todo)`, `(board_slug, title, body,
		contract ->> 'objective', assignee, created_by, project_slug, feature_slug, kind, work_type, needs, repo, priority, status)
		FROM cards WHERE id = $1`, card)
	w.ada.sees(first, "depends_on FROM card_deps WHERE card_id = $1", card)
	w.ada.sees("@ada "+card+": Pay", "body FROM org_messages WHERE team_slug = 'red' AND card_id = $1", card)
	w.ada.sees("task", "reason FROM org_wakeups WHERE card_id = $1", card)
	w.hasEvents(card, "created")
}

func TestBadCardIsRefusedByNameAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_member_update('bob', repos => '{acme/shop}')")
	w.owner.do("board_member_update('sam', disabled => true)")
	for arguments, cause := range map[string]string{
		`title => NULL`:                                    "title must not be blank",
		`title => E' \t\u00a0'`:                            "title must not be blank",
		`title => repeat('é', 201)`:                        "201 characters",
		`body => repeat('x', 20001)`:                       "body is 20001",
		`assignee => 'nobody'`:                             `"nobody" is not on the roster; the members are: ada, ann`,
		`assignee => 'sam'`:                                "sam is disabled",
		`assignee => 'eve', board => 'red'`:                "eve cannot see the board red",
		`assignee => 'ada', needs => 'deploy'`:             "lacks the capability deploy",
		`work => 'coding'`:                                 "requires a repo",
		`work => 'coding', repo => 'x', assignee => 'bob'`: "does not reach the repo",
		`project => 'nope'`:                                `no project "nope"`,
		`feature => 'nope'`:                                `no feature "nope"`,
		`kind => 'chore'`:                                  "work, spec, build",
		`priority => 6`:                                    "from 1 to 5",
		`failure_limit => 0`:                               "failure limit",
		`scheduled_for => 'infinity'`:                      "the scheduled time",
		`contract => '[]'`:                                 "must be an object",
		`contract => '{"goal": "x"}'`:                      `unknown key "goal"`,
		`contract => '{"objective": 1}'`:                   "contract.objective",
		`contract => '{"returns": ["a", 1]}'`:              "contract.returns",
		`contract => '{"scope": "a"}'`:                     "contract.scope",
		`contract => '{"budget": 3}'`:                      "contract.budget",
		`contract => '{"budget": {"turns": 1.5}}'`:         "whole number",
		`contract => '{"budget": {"wakes": 0}}'`:           "contract.budget.wakes",
	} {
		if !strings.HasPrefix(arguments, "title") {
			arguments += ", title => 'x'"
		}
		contains(t, w.owner.refused(invalid, "board_card_create("+arguments+")"), cause)
	}
	contains(t, w.ann.refused(notFound, "board_card_create('nope', 'x')"), "main, red")
	w.ann.refused(notFound, "board_card_create(title => 'x', deps => '{t_000000}')")
	w.db.sees("0", "count(*) FROM cards")
	w.ann.do("board_card_create('main', repeat('é', 200), repeat('x', 20000))")
}

func TestGiveRule(t *testing.T) {
	w := newWorld(t)
	run := w.hub.claim(w.hub.card("assignee => 'lead'"))
	for _, giver := range []struct {
		actor
		givesTo string
	}{
		{w.ann, "ann sam lead ada eve hub"},
		{w.hub, "sam lead ada eve hub"},
		{w.lead, "ann sam lead ada"},
		{w.ada, "ada"},
		{w.sam, "sam"},
		{run.actor, "lead"},
	} {
		own := giver.card("")
		for _, call := range []string{"board_card_create(title => 'x', assignee => $1)", "board_card_assign('" + own + "', $1)"} {
			var given []string
			for name := range strings.FieldsSeq("ann sam lead ada eve hub") {
				if _, err := giver.rehearse(call, name); err == nil {
					given = append(given, name)
				} else {
					equal(t, codeOf(err), forbidden)
				}
			}
			equal(t, strings.Join(given, " "), giver.givesTo)
		}
	}
}

func TestWhoSteersACard(t *testing.T) {
	w := newWorld(t)
	other := w.owner.card("")
	started, approved := w.ada.card("assignee => 'ada'"), w.ada.card("assignee => 'ada', status => 'triage'")
	w.ada.claim(started).finish("'partial'")
	w.lead.move(approved, "ready")
	reviewOfLead := w.owner.card("kind => 'review', assignee => 'bob', deps => ARRAY[$1]", w.owner.card("assignee => 'lead'"))

	for _, c := range []struct{ card, steerers string }{
		{w.owner.card("assignee => 'ada'"), "ann lead hub"},
		{w.owner.card("assignee => 'eve'"), "ann hub"},
		{w.owner.card("assignee => 'lead'"), "ann hub"},
		{w.owner.card("assignee => 'hub'"), "ann"},
		{w.ada.card("assignee => 'ada'"), "ann lead ada hub"},
		{w.ada.card("assignee => 'ada', status => 'blocked'"), "ann"},
		{started, "ann lead hub"},
		{approved, "ann lead hub"},
		{reviewOfLead, "ann hub"},
	} {
		for _, call := range []string{
			`board_card_update(%q, contract => '{"budget": {"wakes": 99}}')`, "board_card_assign(%q)",
			"board_card_flags(%q, needs => '')", "board_card_unlink(%q, '" + other + "')",
			"board_card_reorder(%q, '" + other + "')",
		} {
			call = strings.Replace(call, "%q", "'"+c.card+"'", 1)
			var steerers []string
			for _, a := range []actor{w.ann, w.lead, w.ada, w.bob, w.eve, w.hub} {
				if _, err := a.rehearse(call); err == nil {
					steerers = append(steerers, a.name)
				} else {
					equal(t, codeOf(err), forbidden)
				}
			}
			equal(t, fmt.Sprint(call, steerers), fmt.Sprint(call, strings.Fields(c.steerers)))
		}
	}
	w.ada.do("board_card_link($1, $2)", started, other)
	w.bob.refused(forbidden, "board_card_link($1, $2)", approved, other)
}

func TestUpdateChangesOnlyTheFieldsGiven(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("body => 'Body', repo => 'acme/shop', work => 'coding', assignee => 'ada'")
	w.ann.do("board_card_update($1, title => 'New')", card)
	w.ann.do("board_card_update($1, title => 'New')", card)
	w.ann.sees("(New,Body,acme/shop,2)", "(title, body, repo, version) FROM cards")
	w.ann.sees(`{"fields": ["title"]}`, "payload FROM card_events WHERE kind = 'updated'")

	w.ann.refused(invalid, "board_card_update($1, clear => '{repo}')", card)
	w.ann.refused(invalid, "board_card_update($1, clear => '{title}')", card)
	w.ann.refused(invalid, "board_card_update($1, needs => 'deploy')", card)
	w.ann.do("board_card_update($1, clear => '{body,work,repo}')", card)
	w.ann.sees("(New,,,)", "(title, body, work_type, repo) FROM cards")
}

func TestSecondEditOfOneVersionIsAConflict(t *testing.T) {
	w := newWorld(t)
	edit := "board_card_update('" + w.ann.card("") + "', expected_version => 1, body => "
	equal(t, tally(race(w.crowd(w.ann, 2), edit+"'mine')", edit+"'yours')")), map[string]int{"won": 1, conflict: 1})
}

func TestAssignMovesTheWakeupButNotARunningCard(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.lead.do("board_card_assign($1, 'bob')", card)
	w.ann.sees("bob", "agent FROM org_wakeups")
	w.ann.sees("ada", "payload ->> 'previous' FROM card_events WHERE kind = 'assigned'")
	w.bob.claim(card)
	w.ann.refused(conflict, "board_card_assign($1, 'ada')", card)
}

func TestOnlyAPersonSetsShipNow(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.hub.refused(forbidden, "board_card_flags($1, true)", card)
	w.hub.refused(forbidden, "board_card_create(title => 'x', ship_now => true)")
	equal(t, w.ann.do("board_card_flags($1, true)", card)["ship_now"], "t")
	w.hub.refused(forbidden, "board_card_flags($1, false)", card)
	w.hub.refused(invalid, "board_card_flags($1, needs => 'merge')", card)
	w.hasEvents(card, "created flagged")
}

func TestReorderNeverRunsOutOfRoom(t *testing.T) {
	w := newWorld(t)
	const queue = "id FROM cards ORDER BY priority, position"
	head, a, b := w.ann.card(""), w.ann.card(""), w.ann.card("priority => 5")
	for range 60 {
		w.ann.do("board_card_reorder($1, after => $2)", b, head)
		a, b = b, a
		w.ann.sees(head+" "+a+" "+b, queue)
	}
	w.ann.do("board_card_reorder($1, before => $2)", b, head)
	w.ann.sees(b+" "+head+" "+a, queue)
	w.ann.refused(invalid, "board_card_reorder($1)", a)
	w.ann.refused(invalid, "board_card_reorder($1, $1)", a)
}

func TestCardIsFoundByTheBeginningOfItsID(t *testing.T) {
	w := newWorld(t)
	w.db.exec(`WITH made AS (
		INSERT INTO cards (id, board_slug, title, status, created_by)
		SELECT unnest('{t_abc111,t_abc222}'::text[]), 'main', 'x', 'triage', 'ann' RETURNING id)
		INSERT INTO card_events (board_slug, card_id, kind, payload) SELECT 'main', id, 'created', '{"to": "triage"}' FROM made`)
	w.ada.sees("t_abc111", "id FROM board_card('ABC1')")
	contains(t, w.ada.refused(invalid, "board_card('t_abc')"), "t_abc111, t_abc222")
	w.ada.refused(notFound, "board_card('ab')")
	w.ada.refused(notFound, "board_card(NULL)")
}

func TestLatestSummaryIsTheRunsElseTheAssigneesComment(t *testing.T) {
	w := newWorld(t)
	const summary = "summary FROM board_card_summaries(ARRAY[$1])"
	card := w.cardIn("ready")
	w.ada.do("board_card_comment($1, 'On it')", card)
	w.ann.do("board_card_comment($1, 'Thanks')", card)
	w.ann.sees("On it", summary, card)
	w.ada.complete(card)
	w.ann.sees("It works.", summary, card)
}

func TestSpreadingPositionsOutLeavesAnEventOnEachCard(t *testing.T) {
	w := newWorld(t)
	mark := w.ann.card("")
	for range 30 {
		before := w.db.value("jsonb_object_agg(id, position) FROM cards")
		last := w.db.value("max(id) FROM card_events")
		w.ann.do("board_card_reorder($1, after => $2)", w.ann.card(""), mark)
		w.db.sees("", `id FROM cards c WHERE position <> ($1::jsonb ->> id)::float8
			AND NOT EXISTS (SELECT FROM card_events e WHERE e.card_id = c.id AND e.id > $2)`, before, last)
	}
	w.db.sees("t", "count(*) > 0 FROM card_events WHERE actor IS NULL")
}
