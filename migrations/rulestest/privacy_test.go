package rulestest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// sharedTables are read by every member. Each other table must get a row in stage.
var sharedTables = []string{"teams", "org_agents", "projects", "features", "repos"}

// scene names things by the parameter that takes them.
type scene struct{ hidden, missing map[string]string }

// stage fills the team red's board with things that say "classified".
func (w *world) stage() scene {
	w.t.Helper()
	w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
	w.owner.do("board_token_create('ada', 'classified')")
	w.lead.do("board_board_create('gone', 'classified', 'red')")
	w.ann.do("board_card_create('gone', 'classified')")
	w.owner.do("board_board_delete('gone', true)")

	w.lead.do("board_board_update('red', name => 'classified')")
	w.lead.do("board_column_create('red', 'classified', 'ready') c, board_label_create('red', 'classified') l")
	w.lead.do(`board_flows_load('red', '[{"name": "classified", "moves": [{"from": "*", "to": ["*"]}]}]')`)
	verify := w.ann.do("board_card_create('red', 'classified', kind => 'verify', feature => 'cart')")["id"]
	w.ada.claim(verify).finish("'done', 'classified'")
	w.ann.do("board_repo_set('shop')")
	w.ann.do(`board_cap_set(5, board => 'red') k, board_schedule_create('0 7 * * *', '{"board": "red", "title": "classified"}') s`)
	changed := w.ann.do("board_card_create('red', 'classified', assignee => 'ada', repo => 'shop')")["id"]
	w.ada.do(`board_card_claim(card => $1, repos => '{shop}') c,
		board_change_submit(c.card_id, c.run_id, repeat('a', 40), repeat('b', 40), files => '[{"path": "classified"}]', patch => 'classified') s`, changed)
	w.ann.do("board_card_take_over($1, 'classified', 'classified')", changed)
	w.db.exec("INSERT INTO card_reverts VALUES ($1, 1, $2, 'classified')", changed, verify)
	purged := w.ann.do("board_card_create('red', 'classified')")["id"]
	w.ada.claim(purged).finish("'done', 'classified'")
	w.owner.do("board_card_move($1, 'archived') a, board_card_purge(a.id) p", purged)
	card := w.ann.do("board_card_create('red', 'classified', assignee => 'ada', deps => ARRAY[$1], labels => '{classified}')", verify)["id"]
	w.ann.do("board_card_create('red', 'classified', status => 'blocked', assignee => 'bob', parent => $1)", card)
	w.ann.do("board_card_place($1, 'main')", card)
	w.ann.do("board_message_post('red', 'classified')")
	run := w.ada.claim(card)
	run.do(`board_run_log_append($1, 'classified', steps => '[{"number": 1, "kind": "said", "text": "classified"}]')`, run.id)
	run.spend(1)
	run.do("board_card_comment($1, 'classified')", card)
	run.do("board_attention_raise($1, 'classified')", card)
	run.do(`board_card_report($1, '[{"section": "about", "text": "classified"}]')`, card)
	run.do("board_attachment_create($1, 'classified', 'classified')", card)
	w.db.exec("INSERT INTO card_originals (card_id, source, source_id) VALUES ($1, 'hermes', 'classified')", card)
	w.db.exec("INSERT INTO card_issues VALUES ($1, 'classified', 'classified', now(), '')", changed)
	w.owner.do("board_import_append('x', 1, 'classified')")

	return scene{
		hidden:  map[string]string{"card": card, "other": verify, "board": "red", "run": run.id, "id": "1", "q": "classified"},
		missing: map[string]string{"card": "t_000000000000", "other": "t_000000000001", "board": "xyz", "run": "987", "id": "987", "q": "unheard"},
	}
}

// readable returns the columns that a client may read, by table.
func (w *world) readable() map[string]string {
	w.t.Helper()
	tables := map[string]string{}
	for _, r := range w.db.all(`(
		SELECT c.relname, string_agg(quote_ident(a.attname), ', ') AS columns FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relnamespace = 'public'::regnamespace AND c.relkind IN ('r', 'v', 'm', 'p') AND a.attnum > 0 AND NOT a.attisdropped
			AND has_column_privilege('board_agent', c.oid, a.attnum, 'SELECT') GROUP BY 1) t`) {
		tables[r["relname"]] = r["columns"]
	}
	return tables
}

func (a actor) dump(tables map[string]string) map[string]string {
	a.t.Helper()
	rows := map[string]string{}
	for table, columns := range tables {
		rows[table] = a.value("ROW(" + columns + ")::text FROM " + table + " ORDER BY 1")
	}
	return rows
}

// probes returns a call of every public function, about the things given.
func (w *world) probes(things map[string]string) []string {
	w.t.Helper()
	about := map[string]string{
		"card": things["card"], "depends_on": things["other"], "other": things["other"], "board": things["board"],
		"run": things["run"], "id": things["id"], "q": things["q"], "label": things["q"], "boards": "{" + things["board"] + "}",
		"ids text[]": "{" + things["card"] + "}", "ids bigint[]": "{" + things["id"] + "}",
		"wakeup": "(1,ada,task," + things["card"] + ",,)", "outcome": "done", "status": "ready", "kind": "relates",
		"place text[]": "{0,1,0,t_}", "time_zone": "UTC", "cards": "{" + things["card"] + "}", "labels text[]": "{" + things["q"] + "}",
		"item": "blocked:" + things["card"] + ":1", "items": "{blocked:" + things["card"] + ":1}",
		"card jsonb": `{"title": "x", "board": "` + things["board"] + `"}`, "schedule": things["id"], "usd": "1",
		"names text[]": "{ada}", "asked_at": "2026-01-01", "id text": "the-senders-own", "title": "x", "nodes": `[{"node": "a", "title": "A"}]`,
	}
	filler := map[string]string{"text": "x", "bytea": "x", "jsonb": "[]", "bigint": "0", "integer": "1", "boolean": "true"}
	arguments := map[string][]string{}
	for _, p := range w.db.all(`(
		SELECT proname, proargnames[n + 1] AS name, proargtypes[n]::regtype AS type, n >= pronargs - pronargdefaults AS optional
		FROM pg_proc LEFT JOIN generate_series(0, pronargs - 1) n ON true WHERE pronamespace = 'public'::regnamespace ORDER BY n) p`) {
		value, known := about[p["name"]]
		if typed, isTyped := about[p["name"]+" "+p["type"]]; isTyped {
			value, known = typed, true
		}
		if !known && p["optional"] == "f" {
			if value, known = filler[p["type"]]; !known {
				w.t.Fatalf("give probes a value for %s of %s", p["name"], p["proname"])
			}
		}
		list := arguments[p["proname"]]
		if known {
			list = append(list, fmt.Sprintf("%q => '%s'", p["name"], value))
		}
		arguments[p["proname"]] = list
	}
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		calls = append(calls, name+"("+strings.Join(arguments[name], ", ")+")")
	}
	return calls
}

// outsiders are members of every role but owner who are not in the team red.
func (w *world) outsiders() []actor {
	return []actor{
		w.eve, w.hub, w.member("pat", "'human', team => 'blue'"), w.member("chief", "'codex', 'lead', 'blue'"),
		w.eve.claim(w.eve.card("")).actor,
	}
}

func TestTeamsWorkChangesNothingThatAnOutsiderReads(t *testing.T) {
	w := newWorld(t)
	tables, outsiders := w.readable(), w.outsiders()
	maps.DeleteFunc(tables, func(table, _ string) bool { return slices.Contains(sharedTables, table) })
	var before []map[string]string
	for _, a := range append(outsiders, w.owner) {
		before = append(before, a.dump(tables))
	}
	w.stage()
	for table, rows := range w.owner.dump(tables) {
		if rows == before[len(outsiders)][table] {
			t.Errorf("stage writes nothing to %s, so its privacy goes untested", table)
		}
	}
	for i, a := range outsiders {
		for table, rows := range a.dump(tables) {
			if rows != before[i][table] {
				t.Errorf("%s reads in %s: %s", a.name, table, rows)
			}
		}
	}
}

func TestEveryFunctionTreatsHiddenAsMissing(t *testing.T) {
	w := newWorld(t)
	s := w.stage()
	hidden, missing := w.probes(s.hidden), w.probes(s.missing)
	// What the caller gave may be repeated to it.
	outcome := func(a actor, call string, things map[string]string) string {
		rows, err := a.rehearse(call)
		text := fmt.Sprint(codeOf(err), messageOf(err), rows)
		for _, name := range []string{"card", "other", "board", "run", "id", "q"} {
			text = strings.NewReplacer(`"`+things[name]+`"`, "?", " "+things[name]+"[", " ?[").Replace(text)
		}
		return text
	}
	for _, a := range w.outsiders() {
		for i, call := range hidden {
			if strings.HasPrefix(call, "board_search_query(") { // it reads nothing
				continue
			}
			got := outcome(a, call, s.hidden)
			lacks(t, got, "classified", s.hidden["card"], s.hidden["other"])
			if call == missing[i] {
				continue
			}
			if want := outcome(a, missing[i], s.missing); got != want {
				t.Errorf("%s: %s:\n hidden %s\nmissing %s", a.name, call, got, want)
			}
		}
		a.sees("0", "finished FROM board_stats()")
		a.sees("", "card_id FROM board_stuck_cards() WHERE card_id NOT IN (SELECT id FROM cards)")
		a.sees("main", "DISTINCT board_slug FROM board_changes(0, first => 500)")
		a.refused(notFound, "board_card($1)", s.hidden["card"][:8])
		lacks(t, a.refused(notFound, "board_names_check('xyz')"), "red")
	}
}

func TestHiddenDependencyIsOnlyCounted(t *testing.T) {
	w := newWorld(t)
	first := w.ann.card("assignee => 'eve'")
	secret := w.ann.do("board_card_create('red', 'classified', assignee => 'ada', deps => ARRAY[$1])", first)["id"]
	last := w.ann.card("assignee => 'eve'")
	w.ann.do("board_card_link($1, $2)", last, secret)

	w.eve.sees("0", "count(*) FROM card_deps")
	w.eve.sees("1", "count FROM board_card_hidden_dependencies(ARRAY[$1])", last)
	w.eve.sees(`(hidden_dependency,"Waits for a card that you cannot see.",)`, "(kind, text, other_id) FROM board_card_waits(ARRAY[$1])", last)
	contains(t, w.eve.refused(cycle, "board_card_link($1, $2)", first, last), first+" → "+last+" → (1 hidden) → "+first)
	w.eve.refused(notFound, "board_card_link($1, $2)", first, secret)
	w.eve.refused(notFound, "board_card_create(title => 'x', deps => ARRAY[$1])", secret)

	w.eve.complete(first)
	w.ada.claim(secret).finish(`'done', 'classified', metadata => '{"classified": 1}'`)
	for _, brief := range []string{w.ann.value("board_card_context($1)", last), w.eve.claim(last).context} {
		contains(t, brief, "1 dependencies on boards that you cannot see")
		lacks(t, brief, "classified", secret)
	}
	lacks(t, fmt.Sprint(w.eve.dump(w.readable())), "classified", secret)
	w.hub.do("board_card_unlink($1, $2)", last, secret)
}

func TestBoardGivenToATeamTakesItsHistoryAlong(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("done")
	w.owner.do("board_board_update('main', team => 'red')")
	lacks(t, fmt.Sprint(w.eve.dump(w.readable())), card)
}

func TestNotificationNamesACardOnlyOnEveryonesBoard(t *testing.T) {
	w := newWorld(t)
	listener := w.apart(actor{t: t})
	w.ann.value("board_cursor()")
	listener.exec("LISTEN board")
	heard := func(want string) {
		t.Helper()
		notification, err := listener.conn.WaitForNotification(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		equal(t, notification.Payload, want)
	}
	// Once as it is written, and once as it is published.
	w.ann.card("board => 'red'")
	heard("")
	w.ann.value("board_cursor()")
	heard("")
	open := w.ann.card("")
	heard(open)
	w.ann.value("board_cursor()")
	heard(open)
}

func TestAChainNamesItsRootOnlyToThoseWhoSeeIt(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_create('open', 'Open')")
	private, open := w.ann.card("board => 'red', assignee => 'ada'"), w.ann.card("board => 'open', assignee => 'ada'")
	w.ada.claim(private).actor.card("board => 'main'")
	w.ada.claim(open).actor.card("board => 'main'")
	const roots = "coalesce(chain_root, '-') FROM cards WHERE chain_depth = 1 ORDER BY position"
	w.eve.sees("- "+open, roots)
	w.owner.do("board_board_update('open', team => 'red')")
	w.eve.sees("- -", roots)
	w.eve.sees("2", "count(DISTINCT chain) FROM cards")
}
