package rulestest

// verb is one move of the random game. In its call, <a|b> is one of the choices
// and <name> a value from picks. $card is the card in play.
type verb struct {
	weight int
	on     string // a condition that the card in play usually meets
	by     side   // who usually calls
	call   string
}

type side int

const (
	owner    side = iota
	assignee      // or any bot, if the card has none
	runToken      // of the card's last run
	database      // its owner, running a statement that lets time pass
)

// picks are the queries whose rows a <name> is drawn from.
var picks = map[string]string{
	"other":      "id FROM cards ORDER BY position",
	"member":     "name FROM org_agents ORDER BY name",
	"bot":        "name FROM org_agents WHERE runtime = 'codex' ORDER BY name",
	"board":      "slug FROM boards ORDER BY slug",
	"dependency": "depends_on FROM card_deps JOIN cards c ON c.id = depends_on WHERE card_id = $card ORDER BY c.position",
	"run":        "id FROM card_runs WHERE card_id = $card ORDER BY id DESC LIMIT 2",
	"wakeup":     "id FROM org_wakeups ORDER BY id",
	"comment":    "id FROM card_comments ORDER BY id",
	"attachment": "id FROM card_attachments ORDER BY id",
	"token":      "id FROM board_tokens WHERE label = 'spare' ORDER BY id",
	"item":       "n.id FROM set_config('org.token', $owner, true) token, board_inbox(nullif(token, token)) n ORDER BY n.since, n.kind",
	"status":     "unnest(board_private.statuses())",
	"column":     "name FROM board_columns WHERE board_slug = 'main' ORDER BY position",
}

const (
	anyCard = "true"
	ready   = "status = 'ready'"
	running = "status = 'running'"
	linked  = "id IN (SELECT card_id FROM card_deps)"
	asked   = "id IN (SELECT card_id FROM card_attention WHERE cleared_at IS NULL)"
)

var verbs = []verb{
	{8, anyCard, owner, `board_card_create('<main|main|main|red>', 'A card', assignee => <NULL|'<bot>'|'<bot>'|'<member>'>,
		status => <NULL|NULL|NULL|'triage'|'blocked'>, deps => <NULL|ARRAY[$card]|ARRAY[$card, '<other>']>,
		contract => '<{}|{}|{"budget": {"tokens": 100, "wakes": 2, "minutes": 5}}>', kind => '<work|work|verify>',
		failure_limit => <NULL|1>, scheduled_for => <NULL|NULL|NULL|now() + '1 day'>)`},
	{2, running, runToken, `board_card_create(title => 'More', assignee => org_me(), idempotency_key => <NULL|'a'>)`},
	{3, anyCard, owner, `board_card_create(title => 'Review', kind => 'review', assignee => <NULL|'<bot>'>, deps => ARRAY[$card])`},
	{2, anyCard, owner, `board_graph_apply('<g|h|i>', '[{"node": "a", "title": "A", "assignee": "<bot>", "after": ["<other>"]},
		{"node": "b", "title": "B", "kind": "review", "assignee": "<bot>", "after": ["a"]},
		{"node": "c", "title": "C", "after": ["a", "b"]}]', dry_run => <false|false|true>)`},
	{3, anyCard, owner, `board_card_update($card, <kind => 'review'|kind => 'work'|priority => 1|title => ''|needs => 'web'|
		scheduled_for => now() + '1 day'|clear => '{scheduled_for,needs}'|auto_dispatch => false|feature => 'f'>)`},
	{3, anyCard, owner, `board_card_create(title => 'A goal', kind => 'goal', assignee => '<bot>', contract => '<{}|{"budget": {"usd": 1}}>')`},
	{6, "kind = 'goal' AND status = 'ready'", assignee, `board_card_claim(card => $card) c,
		board_graph_apply(c.card_id, '[{"node": "a", "title": "A"}, {"node": "b", "title": "B", "after": ["a"]}]') n,
		board_card_finish(CASE WHEN n.node IS NOT NULL THEN c.card_id END, 'done') f`},
	{6, "kind = 'goal' AND status = 'review'", owner, `board_goals(ARRAY[$card]) g, board_plan_approve(g.card_id, g.plan_version) c`},
	{2, "goal IS NOT NULL", owner, `board_card_create(title => 'A part', parent => $card)`},
	{3, anyCard, owner, `board_card_assign($card, <NULL|'<member>'|'<bot>'>)`},
	{5, "id IN (SELECT card_id FROM board_private.card_undos)", owner, `board_card_undo($card)`},
	{2, "id IN (SELECT card_id FROM card_changes WHERE state = 'queued')", owner, `board_approval_withdraw($card)`},
	{1, anyCard, owner, `board_cap_create(100, per => 'month')`},
	{1, anyCard, owner, `board_card_flags($card, <true|false>)`},
	{1, anyCard, owner, `board_card_reorder($card, <before|after> => '<other>')`},
	{5, anyCard, owner, `board_card_link($card, '<other>')`},
	{3, linked, owner, `board_card_unlink($card, '<dependency>')`},
	{9, anyCard, owner, `board_card_move($card, '<status>', <NULL|'A note'>, <false|false|true>)`},
	{4, "status IN ('blocked', 'triage', 'done', 'review')", owner, `board_card_move($card, 'ready')`},
	{2, linked, owner, `board_card_move($card, <'blocked', block_kind => 'dependency'|'scheduled', scheduled_for => now() + '1 day'>)`},
	{2, anyCard, assignee, `board_card_comment($card, 'Look, @<member>', <NULL|NULL|'a'>)`},
	{1, anyCard, owner, `board_message_post('<red|blue>', 'Look, @<member>', <NULL|$card>)`},
	{1, anyCard, owner, `board_wakeup_dismiss(<wakeup>)`},

	{6, ready, assignee, `board_card_claim(<unassigned|any_agent> => <true|false>)`},
	{1, anyCard, assignee, `board_lane_stop()`},
	{12, ready, assignee, `board_card_claim(card => $card)`},
	{3, running, runToken, `board_card_heartbeat($card, <1|500>, run => <NULL|<run>>)`},
	{9, running, runToken, `board_card_finish($card, 'done', 'It works.', reviewer => <NULL|NULL|'<bot>'|'<bot>'|'any'>)`},
	{5, running, runToken, `board_card_finish($card, <'partial'|'failed'|'failed', fatal => true|'budget'|'blocked'|
		'blocked', block_kind => 'dependency'|'done', verification => '{"passed": false}'>)`},
	{3, ready, assignee, `board_cards_claim(<1|3>, unassigned => <true|false>)`},
	{3, running, assignee, `board_cards_finish(jsonb_build_array(jsonb_build_object('card', $card, 'outcome', '<done|failed|partial>'),
		jsonb_build_object('card', '<other>', 'outcome', '<done|blocked>')))`},
	{2, anyCard, owner, `board_cards_update(ARRAY[$card, '<other>'], <status => '<status>'|assignee => '<bot>'|assignee => 'any'|priority => 2|clear => '{assignee}'>)`},
	{4, anyCard, owner, `board_inbox_resolve('<item>', '<approve|approve|retry|redo|archive|answer|clear>', 'A note')`},
	{2, anyCard, owner, `board_repo_set('shop', reviewer => <NULL|NULL|'<bot>'|'<bot>'|'any'>, land => '<merge|squash|none>') p, board_card_update($card, repo => p.name) c`},
	{3, anyCard, owner, `board_repo_set('shop') p, board_card_create(title => 'A change', assignee => '<bot>', repo => p.name) c`},
	{1, anyCard, owner, `board_repo_delete('shop')`},
	{4, "id IN (SELECT card_id FROM card_changes)", owner, `board_repo_set('shop', stack => <true|true|true|false>) p,
		board_card_create(title => 'On top', assignee => '<bot>', repo => p.name, deps => ARRAY[$card]) c`},
	{2, "id IN (SELECT card_id FROM card_changes)", assignee, `board_pull_request_report($card, 'https://example.com/pull/1',
		'<merged|merged|halted|settled|trouble>', repeat('<c|d>', 40), repeat('b', 40), 'Why')`},
	{1, "id IN (SELECT card_id FROM card_changes)", assignee, `board_change_conflict($card, repeat('b', 40), 'It conflicts.',
		ARRAY(SELECT card_id FROM card_changes WHERE card_id < $card LIMIT 1))`},
	{6, "status = 'ready' AND repo IS NOT NULL", assignee, `board_card_claim(card => $card, repos => '{shop}') c,
		board_change_submit(c.card_id, c.run_id, repeat('a', 40), repeat('b', 40), files => '<[]|[{"path": "a"}]|[{"path": "a"}]|[{"path": "board.yaml"}]>',
			checks => '[{"name": "test", "passed": <true|true|false>, "flaky": <true|false>, "fails_on_base": <true|true|false>}]',
			stands_on => (SELECT jsonb_agg(jsonb_build_object('card', b, 'head', repeat('<b|b|b|e>', 40))) FROM board_card_stacks(ARRAY[$card]) k, unnest(k.below) b),
			landed_commit => <NULL|NULL|NULL|NULL|NULL|repeat('c', 40)>) s`},
	{3, "status = 'ready' AND repo IS NOT NULL", assignee, `board_card_claim(card => $card, repos => '{shop}') c,
		board_change_object(c.card_id, c.run_id, '<big|big|secret>', 'It is too large.') o`},
	{3, "id IN (SELECT card_id FROM card_changes WHERE state IN ('review', 'waiting', 'queued'))", assignee,
		`board_change_revise($card, repeat('b', 40), repeat('<a|d>', 40), repeat('b', 40), 'A person committed.', files => '<[]|[{"path": "a"}]|[{"path": "a"}]>',
			checks => '[{"name": "test", "passed": <true|false>, "fails_on_base": <true|true|false>}]')`},
	{2, "repo IS NOT NULL", owner, `board_card_take_over($card, 'laptop', '<one|one|two>', <false|true>)`},
	{2, "id IN (SELECT card_id FROM card_takeovers)", owner, `board_takeover_report($card, '<saved|kept|returned|approved>', repeat('b', 40), 'Why')`},
	{3, "repo IS NOT NULL AND status NOT IN ('done', 'archived')", owner, `board_card_take_over($card, 'laptop', 'one', true) t,
		board_takeover_report(t.id, '<saved|approved|approved>', repeat('b', 40), 'Why') r`},
	{2, "id IN (SELECT card_id FROM card_changes WHERE state = 'landed')", owner, `board_card_revert($card, force => <false|true>)`},
	{3, "block_cause = 'unchecked'", assignee, `board_change_revise($card, '', repeat('a', 40), repeat('b', 40), files => '<[]|[{"path": "a"}]>',
		checks => '[{"name": "test", "passed": <true|true|false>}]')`},
	{2, anyCard, assignee, `board_repo_report('shop', '<preparing|ready|check-fails|unusable|unusable>', 'The output')`},
	{3, "status = 'review' AND repo IS NOT NULL", assignee, `board_landing_claim('shop') l,
		board_landing_report('shop', l.fence::text, '<landed|returned|closed|pushing|base-fails|own-files|held|stuck|repo-stuck>',
			jsonb_build_array(jsonb_build_object('card', $card, 'head', repeat('b', 40))), repeat('c', 40), 'Why') r,
		board_landing_report('shop', l.fence::text, CASE WHEN r THEN 'end' END) e`},
	{2, anyCard, owner, `board_repo_set('shop') p, board_issues_claim(p.name, '<a|b>') w,
		board_issue_take(p.name, '<a|b>', 'board', <'2026-01-01'|now()>, 'An issue', 'Its text', '[{"id": "<a|b|c>", "text": "More"}]') i`},
	{1, "id IN (SELECT card_id FROM card_issues)", owner, `board_issue_report($card, <NULL|'It was closed.'>)`},
	{2, anyCard, owner, `board_card_conclude($card, '<done|blocked>', 'A note')`},
	{3, ready, assignee, `board_card_finish($card, '<done|done|partial|failed>', run => <NULL|NULL|<run>>)`},
	{2, running, runToken, `board_card_release($card, retry_at => <NULL|NULL|now() + '1 hour'>)`},
	{4, "kind = 'review' AND status IN ('ready', 'running')", assignee, `board_card_redo($card, 'Again')`},
	{2, "status = 'review'", owner, `board_card_redo($card, 'Again')`},
	{1, running, runToken, `board_run_log_append(<run>, 'naïve', <NULL|0|3|20>)`},

	{2, running, database, `UPDATE card_runs SET <lease_until|claimed_at> = now() - interval '1 hour' WHERE card_id = $card`},
	{2, "status = 'scheduled'", database, `UPDATE cards SET scheduled_for = now() WHERE id = $card AND status = 'scheduled'`},
	{1, "status = 'done'", database, `UPDATE cards SET completed_at = completed_at - interval '31 days' WHERE id = $card`},
	{3, anyCard, owner, `board_reclaim()`},
	{1, anyCard, owner, `board_sweep()`},

	{1, anyCard, owner, `board_member_pause('<bot>')`},
	{3, anyCard, owner, `board_member_resume('<bot>')`},
	{1, anyCard, owner, `board_member_create('<new|new2>', 'codex')`},
	{1, anyCard, owner, `board_member_update(<'bob', disabled => <true|false>|'<bot>', max_runs => 2|'<bot>', team => '<red|blue>'>)`},
	{1, anyCard, owner, `board_token_create('<bot>', 'spare') t, board_token_revoke(<t.id|<token>>) r`},
	{1, anyCard, owner, `board_team_create('green', 'Green') t, board_team_update(t.slug, 'lime') u, board_team_delete(u.slug) d`},
	{1, anyCard, owner, `board_board_create('<red|extra>', 'Board', 'red')`},
	{1, anyCard, owner, `board_board_update('<board>', <backoff_seconds => 0|chain_limit => 1|failure_limit => 2>)`},
	{1, anyCard, owner, `board_board_pause('red') p, board_board_resume(<p.slug|'main'>) r`},
	{1, anyCard, owner, `board_project_create('<p|q>', 'P') p, board_feature_create(p.slug, 'f', 'F') f,
		board_feature_verify(p.slug, f.slug, true) v, board_feature_update(p.slug, v.slug, stage => 'live') u,
		board_project_update(u.project_slug, <NULL|'r'>) r`},
	{1, anyCard, owner, `board_feature_delete(NULL, 'f') f, board_project_delete(f.project_slug) p`},

	{2, anyCard, owner, `board_cap_set(<1|1|100>, <agent => '<bot>'|board => '<board>'|per => 'week'>)`},
	{2, anyCard, owner, `board_cap_delete(<agent => '<bot>'|board => '<board>'|per => 'week'>)`},
	{2, running, runToken, `board_card_heartbeat($card, cost_usd => <0.9|2>)`},
	{1, anyCard, owner, `board_schedule_create('0 7 * * *', '{"title": "Again", "assignee": "<bot>"}') s, board_schedule_update(s.id, paused => true) u,
		board_schedule_run(u.id) r, board_schedule_delete(CASE WHEN r.id IS NOT NULL THEN s.id END) d`},
	{1, anyCard, owner, `board_receiver_set('phone', '{}', <NULL|'It refused'>)`},

	{1, anyCard, assignee, `board_attention_raise($card, 'Look', <NULL|'<member>'>)`},
	{3, running, runToken, `board_card_ask($card, 'Which?', block => <true|true|false>)`},
	{1, anyCard, owner, `board_card_ask($card, 'Which?', block => <true|false>)`},
	{3, asked, owner, `board_card_answer($card, 'That one')`},
	{1, asked, owner, `board_attention_clear($card, 'Seen')`},
	{1, running, runToken, `board_card_report($card, '[{"section": "plan", "item_id": "<a|b>", "text": "Step"}]')`},
	{1, anyCard, owner, `board_attachment_create($card, 'a.txt', 'text')`},
	{1, anyCard, owner, `board_card_comment($card, '', uploads => ARRAY[board_upload_create('u', 'a.png', 'image')])`},
	{1, anyCard, owner, `board_attachment_delete(<attachment>)`},
	{1, anyCard, owner, `board_comment_delete(<comment>)`},
	{2, "status = 'archived'", owner, `board_card_purge($card)`},
	{1, anyCard, owner, `board_board_delete('<red|extra>', <true|false>)`},

	{1, anyCard, owner, `board_column_create('main', '<doing|later>', '<status>', <NULL|1>)`},
	{1, anyCard, owner, `board_column_update('main', '<column>', <wip_limit => 5|entry => true|clear => '{wip_limit}'>)`},
	{1, anyCard, owner, `board_column_delete('main', '<column>')`},
	{3, anyCard, owner, `board_card_move($card, "column" => '<column>', force => <true|false>)`},
	{1, anyCard, owner, `board_flows_load('main', '[{"name": "strict", "moves": [{"from": "*", "to": ["ready"]}]}]')`},
	{1, anyCard, owner, `board_board_flow_set('main', '<strict|free-roam|free-roam>')`},
	{1, anyCard, owner, `board_card_flow_set($card, <NULL|'strict'>)`},
	{1, anyCard, owner, `board_label_create('main', '<bug|ui|old>') l, board_label_update('main', l.name, color => '#ff0000') u`},
	{1, anyCard, owner, `board_label_delete('main', '<bug|ui|old>')`},
	{1, anyCard, owner, `board_card_label($card, <add|remove> => '{<bug|ui>}')`},
	{1, anyCard, owner, `board_card_ext_set($card, '{"a": <1|null>}')`},
	{2, anyCard, owner, `<board_card_relate|board_card_unrelate>($card, '<parent|child|relates|duplicates>', '<other>')`},
	{2, anyCard, owner, `<board_card_place|board_card_unplace>($card, '<board>')`},
	{1, anyCard, owner, `board_import_append('file', 0, (SELECT string_agg(l, chr(10)) FROM board_export('<board>') l)) sent,
		board_import_commit('file', sent::int, <NULL|'extra'|'main'>, <false|false|true>) report`},

	{2, anyCard, assignee, `board_card_<waits|moves|verbs|spent|summaries|reports>(ARRAY[$card])`},
	{1, anyCard, assignee, `<board_card_context($card)|board_stuck_cards()|board_inbox()|board_my_work()|board_stats()>`},
}
