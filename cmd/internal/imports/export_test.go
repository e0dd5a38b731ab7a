package imports_test

import (
	"strings"
	"testing"

	"agentboard/store/storetest"
)

func siteWithEverything(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	_, err := s.try("old", false, newKanban(t, t.TempDir()).path)
	must(t, err)
	storetest.Exec(t, storetest.Login(t, s.server.DatabaseURL, "sb_org"), content(t, "testdata/everything.sql"))
	return s
}

func TestEveryTableAndColumnIsExportedOrLeftOutOnPurpose(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.is(`SELECT relname FROM pg_class c
		WHERE relkind IN ('r', 'p') AND relnamespace IN ('public'::regnamespace, 'board_private'::regnamespace)
			AND oid NOT IN (SELECT source FROM record_types())
			AND relname NOT IN (
				'board_tokens', 'sessions', 'run_tokens', 'accounts', 'login_links', 'sign_in_failures', -- secrets
				'card_words',                                                                            -- made again from the cards
				'idempotency', 'locks', 'settings', 'schema_state', 'import_marks', 'transfer_parts',    -- of this database alone
				'repo_lanes', 'landings', 'issue_watchers',                                              -- of its lanes' last minutes
				'org_events',                                                                            -- a feed of the last days
				'purged_cards', 'pauses', 'receivers', 'restored_boards', 'card_undos', 'uploads',       -- of this database alone
				'cap_sums',                                                                              -- made again from the runs
				'streaks', 'breaker_trips'                                                               -- of its lanes' last minutes
			)`, "")
	s.is(`SELECT name || '.' || c FROM record_types(), unnest(left_out) c`,
		"team.id; team.version; member.id; member.version; member.last_seen_at; member.asked_at; member.has_lane; member.takes_any_agent; project.id; project.version; "+
			"feature.id; feature.version; repo.id; repo.state; repo.state_text; repo.state_at; board.id; board.version; event.cursor")
	s.is(`SELECT name FROM record_types() t, pg_attribute a
		WHERE a.attrelid = t.source AND a.attidentity <> '' AND a.attname <> ALL (t.left_out) AND t.natural_key IS NULL`, "")
}

func TestAnExportComesBackTheSameInAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	first := siteWithEverything(t)
	exported := first.export("")
	for name := range strings.SplitSeq(first.sql("owner", `SELECT name FROM record_types()`), "; ") {
		same(t, "testdata/everything.sql makes a "+name, strings.Contains(exported, `{"type": "`+name+`"`), true)
	}
	same(t, "a secret in the export", strings.Contains(exported, "secret"), false)

	second, path := newSite(t), file(t, exported)
	report := second.load(path)
	for _, note := range report.Notes {
		same(t, "the kind of a note", note.Kind, "member")
	}
	sameLines(t, second.export(""), exported)
	for _, s := range []*site{first, second} {
		same(t, "the same again", tally(s.load(path)), [4]int{0, 0, 16, 0})
		sameLines(t, s.export(""), exported)
	}
	second.sql("ada", `SELECT board_card_comment(id, 'On'), board_card_finish(id, 'done', 'Built') FROM cards WHERE title = 'Build'`)
	second.is(`SELECT kind FROM board_changes(0, 'maps') LIMIT 2`, "board_imported; commented")
	second.is(`SELECT count(*) FROM board_search('specify')`, "1")

	first.sql("owner", `SELECT board_card_update(id, title => title || '!') FROM cards WHERE title IN ('Build', 'Soon')`)
	same(t, "a newer export", tally(second.load(file(t, first.export("")))), [4]int{0, 1, 14, 1})
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	wanted := strings.Split(want, "\n")
	for i, line := range strings.Split(got, "\n") {
		if i >= len(wanted) || line != wanted[i] {
			t.Fatalf("line %d is\n%.1500s\nwant\n%.1500s", i+1, line, wanted[min(i, len(wanted)-1)])
		}
	}
	same(t, "the length", len(got), len(want))
}

func TestOneBoardIsCopiedBesideItselfUnderNewIDs(t *testing.T) {
	t.Parallel()
	s := siteWithEverything(t)
	report, err := s.try("copy", false, file(t, s.export("maps")))
	must(t, err)
	same(t, "the copy", tally(report), [4]int{6, 0, 0, 0})
	same(t, "paused", strings.Join(report.PausedBoards, " "), "copy")
	for _, rows := range []string{
		`card_deps r JOIN cards u ON u.id = r.depends_on JOIN cards c ON c.id = r.card_id AND c.board_slug = u.board_slug`,
		`card_relations r JOIN cards u ON u.id = r.other_id JOIN cards c ON c.id = r.card_id AND c.board_slug = u.board_slug`,
		`card_events e JOIN card_runs r ON r.id = (e.payload ->> 'run')::bigint AND r.card_id = e.card_id JOIN cards c ON c.id = e.card_id`,
		`card_attention a JOIN card_comments m ON m.id = a.comment_id AND m.card_id = a.card_id JOIN cards c ON c.id = a.card_id`,
		`card_attachment_pieces p JOIN card_attachments a ON a.id = p.attachment_id JOIN cards c ON c.id = a.card_id`,
		`card_reverts v JOIN cards u ON u.id = v.card_id JOIN cards c ON c.id = v.revert_id AND c.board_slug = u.board_slug`,
		`card_logs l JOIN card_runs r ON r.id = l.run_id JOIN cards c ON c.id = r.card_id`,
	} {
		s.is(`SELECT count(*) > 0 AND 2 * count(*) FILTER (WHERE c.board_slug = 'copy') = count(*) FROM `+rows+` WHERE c.board_slug <> 'old'`, "t")
	}
	s.is(`SELECT count(*) FROM org_wakeups w JOIN cards c ON c.id = w.card_id WHERE c.board_slug = 'copy'`, "0")

	other := newSite(t)
	other.sql("owner", `SELECT board_board_create('maps', 'Open to all'), board_card_create('maps', 'Ours')`)
	noted(t, other.load(file(t, s.export("main"))), "held", "since that card is not here")
	maps := file(t, s.export("maps"))
	_, err = other.try("", false, maps)
	refused(t, err, "belongs to the team maps")
	_, err = other.try("maps", false, maps)
	must(t, err)
	other.load(file(t, s.export("main")))
	other.is(`SELECT status FROM cards WHERE title = 'Later'`, "todo")
}

// The first version is read by every later release, whatever columns were added since.
const firstVersion = `{"format": "board-export", "version": 1}
{"type": "board", "data": {"slug": "main", "name": "Main"}}
{"type": "card", "data": {"id": "t_abcdef", "board_slug": "main", "title": "Old", "status": "ready", "created_by": "owner"}}
{"type": "end", "data": {"records": 2}}
`

func TestADamagedExportIsRefusedWithItsPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, c := range []struct{ old, damage, want string }{
		{`"version": 1`, `"version": 99`, "cards.json: the export is of version 99"},
		{`{"type": "end", "data": {"records": 2}}`, ``, "cards.json:3: the export is cut short"},
		{`"records": 2`, `"records": 3`, "has 2 records, but its last line counts 3"},
		{`"type": "card"`, `"type": "kard"`, `cards.json:3: this board knows no record of the type "kard"`},
		{`"title"`, `"tittle"`, `cards.json:3: this board knows no field "tittle"`},
		{`"title": "Old"`, `"title": "Old", "priority": 9`, "cards.json:3: priority is 9"},
		{`"owner"`, `"nobody"`, "cards.json:3: the card has a value of created_by that names nothing here or in the file"},
		{`"title": "Old", `, ``, "cards.json:3: the card has no title"},
		{`"t_abcdef"`, `"t_../abcdef"`, "cards.json:3: the card has a value of id that is not allowed"},
		{`"title": "Old"`, `"title": "Old", "created_at": "last week"`, `cards.json:3: the card has "last week" as its created_at`},
		{`"title": "Old"`, `"title": "Old", "failures": "many"`, `cards.json:3: the card has "many" as its failures`},
		{`"title": "Old"`, `"title": "Old", "kind": "chore"`, `cards.json:3: `},
		{`"name": "Main"`, `"name": "Main", "lease_minutes": "soon"`, `cards.json:2: the board has "soon" as its lease_minutes`},
		{`"ready"`, `"running"`, "t_abcdef is running, but has no open run"},
	} {
		_, err := s.try("", false, file(t, strings.Replace(firstVersion, c.old, c.damage, 1)))
		refused(t, err, c.want)
	}
	s.is(`SELECT count(*) FROM cards`, "0")
	same(t, "undamaged", tally(s.load(file(t, firstVersion))), [4]int{1, 0, 0, 0})
}
