package rulestest

import "testing"

const pipeline = `[
	{"node": "verify", "title": "Verify", "kind": "verify", "assignee": "bob", "after": ["build"]},
	{"node": "review", "title": "Review", "kind": "review", "assignee": "bob", "after": ["build"]},
	{"node": "build", "title": "Build", "work": "ops", "assignee": "ada", "after": ["spec"]},
	{"node": "spec", "title": "Spec", "assignee": "ada", "contract": {"objective": "Plan"}}]`

func TestGraphRunsFromSpecToVerification(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
	w.lead.sees("(spec,ready) (build,todo) (verify,todo) (review,todo)",
		"(node, status) FROM board_graph_apply('cart', $1, 'red', feature => 'cart')", pipeline)
	for _, agent := range []actor{w.ada, w.ada, w.bob, w.bob} {
		agent.next().finish("'done'")
	}
	w.ann.sees("spec review build verify", "node FROM cards WHERE graph = 'cart' AND board_slug = 'red' ORDER BY completed_at")
	w.ann.sees("t", "passed FROM verifications WHERE feature_slug = 'cart'")
}

func TestGraphAppliedAgainAddsOnlyNewNodes(t *testing.T) {
	w := newWorld(t)
	equal(t, tally(race(w.crowd(w.ann, 4), "board_graph_apply('g', '"+pipeline+"')")), map[string]int{"won": 4})
	w.ann.sees("4", "count(*) FROM cards")
	w.ann.sees("(spec,f) (docs,t)", `(node, created) FROM board_graph_apply('g', $1)`,
		`[{"node": "spec", "title": "Spec"}, {"node": "docs", "title": "Docs", "after": ["spec", "`+w.ann.card("")+`"]}]`)
	w.ann.sees("2", "count(*) FROM card_deps d JOIN cards c ON c.id = d.card_id WHERE c.node = 'docs'")
}

func TestDryRunMeetsEveryRuleAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.ann.sees("4", "count(*) FROM board_graph_apply('g', $1, dry_run => true) WHERE created AND card_id IS NULL", pipeline)
	contains(t, w.ada.refused(forbidden, "board_graph_apply('g', $1, dry_run => true)", pipeline), `node "verify"`)
	w.db.sees("0", "count(*) FROM card_events WHERE card_id IS NOT NULL")
}

func TestMistakeInAGraphNamesItsNodeAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ code, node, cause string }{
		{invalid, `{"node": "b"}`, `node "b": title`},
		{invalid, `{"title": "B"}`, "node 2"},
		{invalid, `7`, "node 2"},
		{invalid, `{"node": "a", "title": "B"}`, `"a" appears twice`},
		{invalid, `{"node": "b", "title": "B", "colour": "red"}`, `node "b" has the unknown key "colour"`},
		{invalid, `{"node": "b", "title": "B", "priority": "high"}`, `node "b"`},
		{invalid, `{"node": "b", "title": "B", "assignee": "nobody"}`, `node "b": assignee`},
		{invalid, `{"node": "b", "title": "B", "after": "a"}`, "must be a list"},
		{invalid, `{"node": "b", "title": "B", "after": ["c"]}`, `node "b": it comes after "c"`},
		{cycle, `{"node": "b", "title": "B", "after": ["c"]}, {"node": "c", "title": "C", "after": ["b"]}`, "b, c"},
	} {
		contains(t, w.ann.refused(c.code, "board_graph_apply('g', $1)", `[{"node": "a", "title": "A"}, `+c.node+`]`), c.cause)
	}
	w.ann.refused(invalid, "board_graph_apply('g', '[]')")
	w.ann.refused(invalid, "board_graph_apply('g', '{}')")
	w.db.sees("0", "count(*) FROM cards")
}

func TestAGraphInReverseIsCreatedFromItsFarEnd(t *testing.T) {
	w := newWorld(t)
	w.ann.sees("n500 n1", `(array_agg(node))[1] || ' ' || (array_agg(node))[500] FROM board_graph_apply('g', (
		SELECT jsonb_agg(jsonb_build_object('node', 'n' || n, 'title', 'A', 'after', CASE WHEN n < 500 THEN ARRAY['n' || n + 1] END))
		FROM generate_series(1, 500) n), dry_run => true)`)
}
