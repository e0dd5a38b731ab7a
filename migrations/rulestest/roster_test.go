package rulestest

import "testing"

func TestOnlyTheOwnerManagesRosterTeamsAndTokens(t *testing.T) {
	w := newWorld(t)
	ownersRun := w.owner.claim(w.owner.card(""))
	for _, a := range []actor{w.ann, w.lead, w.hub, ownersRun.actor} {
		for _, call := range []string{
			"board_team_create('x', 'X')", "board_team_update('red', name => 'X')", "board_team_delete('blue')",
			"board_member_create('x', 'codex')", "board_member_update('ann', role => 'owner')", "board_token_create('ada')",
		} {
			a.refused(forbidden, call)
		}
	}
	w.db.sees("", "board_private.bootstrap('usurper')")
}

func TestRosterRefusesWhatCannotBe(t *testing.T) {
	w := newWorld(t)
	for call, code := range map[string]string{
		"board_member_create('x', 'codex', 'owner')":       invalid,
		"board_member_create('x', 'human', 'dispatch')":    invalid,
		"board_member_create('x y', 'codex')":              invalid,
		"board_member_create('x', 'codex', team => 'no')":  invalid,
		"board_member_create('x', 'codex', max_runs => 0)": invalid,
		"board_member_create('ADA', 'codex')":              conflict,
		"board_member_update('bob', 'ada')":                conflict,
		"board_member_update('nobody')":                    notFound,
		"board_member_update('owner', role => 'member')":   conflict,
		"board_member_update('owner', disabled => true)":   conflict,
		"board_team_create('Red Team', 'X')":               invalid,
		"board_team_create('red', 'X')":                    conflict,
		"board_team_update('red', 'blue')":                 conflict,
		"board_team_delete('red')":                         conflict,
		"board_board_create('-x', 'X')":                    invalid,
		"board_board_create('main', 'X')":                  conflict,
		"board_board_update('red', 'main')":                conflict,
		"board_board_update('red', failure_limit => 0)":    invalid,
		"board_token_create('ada', NULL, '2001-01-01Z')":   invalid,
		"board_names_check(member => 'nobody')":            notFound,
		"board_names_check(team => 'no')":                  notFound,
		"board_names_check(project => 'no')":               notFound,
	} {
		w.owner.refused(code, call)
	}
}

func TestLeadManagesOnlyItsTeamsBoards(t *testing.T) {
	w := newWorld(t)
	equal(t, w.lead.do("board_board_create('ops', 'Ops', 'red', failure_limit => 1)")["failure_limit"], "1")
	w.lead.sees("1", "failure_limit FROM boards WHERE slug = 'ops'")
	w.lead.do("board_board_pause('ops')")
	for _, call := range []string{
		"board_board_create('x', 'X')", "board_board_create('x', 'X', 'blue')", "board_board_pause('main')",
		"board_board_update('main', team => 'red')", "board_board_update('ops', clear => '{team}')",
	} {
		w.lead.refused(forbidden, call)
	}
	w.ann.refused(forbidden, "board_board_resume('ops')")
}

func TestMemberSeesAndRevokesOnlyItsOwnTokens(t *testing.T) {
	w := newWorld(t)
	own := w.ada.value("id FROM board_tokens")
	equal(t, w.ada.do("board_authenticate()")["name"], "ada")
	w.owner.sees(own, "id FROM board_tokens WHERE last_seen_at IS NOT NULL")
	w.bob.refused(notFound, "board_token_revoke($1)", own)

	run := w.ada.claim(w.cardIn("ready"))
	run.sees("", "id FROM board_tokens")
	run.refused(forbidden, "board_token_revoke($1)", own)
	w.ada.do("board_token_revoke($1)", own)
	run.refused(unauthenticated, "board_authenticate()")
}

func TestDisablingAMemberEndsItsRuns(t *testing.T) {
	w := newWorld(t)
	run := w.hub.claim(w.cardIn("ready"))
	w.owner.do("board_member_update('ada', disabled => true)")
	w.hasRuns(run.card, "cancelled")
	w.ann.waitsOn(run.card, "agent_disabled")
	w.hub.findsNothing("")
}

func TestRenamesCarryThrough(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
	w.ann.do("board_feature_verify('shop', 'cart', true)")
	run := w.ada.claim(w.ada.card("board => 'red', assignee => 'ada', feature => 'cart'"))
	run.do("board_card_comment($1, 'Started')", run.card)

	w.owner.do("board_member_update('ada', 'adele')")
	w.owner.do("board_team_update('red', 'rouge')")
	w.owner.do("board_board_update('red', 'work')")
	w.owner.do("board_project_update('shop', 'store')")
	w.owner.do("board_feature_update('store', 'cart', 'basket')")

	run.finish("'done'")
	w.ada.sees("(work,adele,adele,store,basket)", "(board_slug, assignee, created_by, project_slug, feature_slug) FROM cards")
	w.ada.sees("(work,adele,4)", "(board_slug, actor, count(*)) FROM card_events WHERE card_id = $1 GROUP BY board_slug, actor", run.card)
	w.ada.sees("(adele,adele,rouge,basket)",
		"(c.author, r.agent, m.team_slug, v.feature_slug) FROM card_comments c, card_runs r, org_messages m, verifications v")
	w.eve.sees("0", "count(*) FROM card_events")
}

func TestDeletingAProjectOrAFeatureLeavesItsCards(t *testing.T) {
	w := newWorld(t)
	w.ada.refused(forbidden, "board_project_create('shop', 'Shop')")
	w.lead.do("board_project_create('shop', 'Shop') p, unnest('{cart,pay}'::text[]) s, board_feature_create('shop', s, s) f LIMIT 1 OFFSET 1")
	w.ann.card("feature => 'cart'")
	w.ann.card("feature => 'pay'")
	const homes = "(project_slug, feature_slug) FROM cards ORDER BY position"
	for _, call := range []string{"board_project_delete('shop')", "board_feature_delete('shop', 'cart')", "board_feature_verify('shop', 'cart', true)"} {
		w.lead.refused(forbidden, call)
	}
	w.ann.do("board_feature_delete('shop', 'cart')")
	w.ann.sees("(shop,) (shop,pay)", homes)
	w.ann.do("board_project_delete('shop')")
	w.ann.sees("(,) (,)", homes)
}

func TestFeatureNeedsItsProjectOnlyWhenTwoShareItsSlug(t *testing.T) {
	w := newWorld(t)
	w.ann.all("unnest('{a,b}'::text[]) s, board_project_create(s, s) p, board_feature_create(p.slug, 'cart', 'Cart') f")
	contains(t, w.ann.refused(invalid, "board_card_create(title => 'x', feature => 'cart')"), "a, b")
	card := w.ann.card("project => 'a', feature => 'cart'")
	w.ann.sees("(b,)", "(project_slug, feature_slug) FROM board_card_update($1, project => 'b')", card)
	w.ann.refused(conflict, "board_feature_create('a', 'pay', 'Pay', stage => 'live')")
}
