package imports_test

import (
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const history = `SELECT concat_ws(' ', (SELECT count(*) FROM cards), (SELECT count(*) FROM card_deps), (SELECT count(*) FROM card_comments),
	(SELECT count(*) FROM card_events WHERE cursor < 0), (SELECT count(*) FROM card_runs))`

func TestAHermesBoardArrivesWholeAndStartsNothing(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newKanban(t, t.TempDir())
	before := content(t, k.path) + content(t, k.path+"-wal")
	report := s.load(k.path)
	same(t, "the source", content(t, k.path)+content(t, k.path+"-wal") == before, true)
	noted(t, report, "waived t_00000007", "repaired t_000000b2 its open run was closed as lost")
	same(t, "paused", strings.Join(report.PausedBoards, " "), "main")

	s.is(history, "8 4 3 4 3")
	s.is(`SELECT concat_ws(' ', right(id, 2), status, priority, assignee, created_by, block_kind, block_reason, result) FROM cards ORDER BY created_at`,
		"a1 done 1 planner owner The cheap one.; b2 ready 2 builder owner; c3 todo 3 builder owner; d4 ready 3 builder map-desk; "+
			"e5 blocked 3 planner owner dependency No legend yet; f6 archived 3 owner; 07 ready 2 builder owner; 08 scheduled 5 builder hermes")
	s.is(`SELECT concat_ws(' ', contract, failure_limit, failures) FROM cards WHERE contract <> '{}' ORDER BY id`,
		`{"budget": {"turns": 12, "tokens": 50000}, "returns": ["A name", "A price"], "objective": "Pick one."} 0; {"budget": {"minutes": 2}} 2 0`)
	s.is(`SELECT outcome FROM card_runs WHERE imported ORDER BY id`, "done; failed; lost")
	s.is(`SELECT label FROM card_labels`, "maps; maps")
	s.is(`SELECT fields ->> 'created_by' FROM card_originals WHERE card_id = 't_000000d4'`, "Map Desk")
	s.is(`SELECT count(*) FROM org_wakeups`, "0")
	s.is(`SELECT kind FROM board_changes(0)`, "board_imported")

	const claim = `SELECT card_id FROM board_card_claim()`
	same(t, "a claim on the paused board", s.sql("builder", claim), "")
	s.sql("owner", `SELECT board_board_resume('main')`)
	for _, want := range []string{"t_00000007", "t_000000b2", "t_000000d4", ""} {
		same(t, "the next claim", s.sql("builder", claim), want)
	}
	s.sql("builder", `SELECT board_card_finish('t_000000d4', 'done', 'Drawn'), board_card_finish('t_000000b2', 'done', 'Cached')`)
	s.is(`SELECT status FROM cards WHERE id IN ('t_000000c3', 't_000000e5') ORDER BY id`, "ready; blocked")
}

func TestACardWhoseLinksAreUnknownIsHeldUntilTheyArrive(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newKanban(t, t.TempDir())
	const publish = `SELECT concat_ws(' ', status, block_kind) FROM cards WHERE id = 't_000000c3'`
	list, shown := file(t, k.list()), k.show()

	noted(t, s.load(file(t, shown[2])), "held t_000000c3", `its link to "t_000000b2" was left out`)
	noted(t, s.load(list), "held t_000000c3")
	s.is(publish, "blocked needs-owner")
	s.load(file(t, strings.Join(shown, "\n")))
	s.is(publish, "todo")

	s.load(list)
	s.is(publish, "todo")
	s.is(history, "8 4 3 4 3")
	s.is(`SELECT concat(result, block_reason) FROM cards WHERE id IN ('t_000000a1', 't_000000e5') ORDER BY id`, "The cheap one.; No legend yet")
}

func TestASecondImportBringsOnlyWhatChangedThereAndNotHere(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newKanban(t, t.TempDir())
	older := file(t, strings.Join(k.show(), ""))
	s.load(k.path)
	s.sql("owner", `SELECT board_board_resume('main'), board_card_update('t_000000d4', title => 'Mine'), board_card_comment('t_000000b2', 'Here')`)
	before := s.export("")
	same(t, "the same again", tally(s.load(k.path)), [4]int{0, 0, 8, 0})
	same(t, "the export after it", s.export(""), before)

	k.exec(`UPDATE tasks SET title = 'Theirs' WHERE id = 't_000000d4';
		UPDATE tasks SET status = 'done', completed_at = 1700000100 WHERE id = 't_000000b2';
		UPDATE task_runs SET outcome = 'completed', ended_at = 1700000100, summary = 'Cached' WHERE id = 3;
		INSERT INTO task_comments VALUES (4, 't_000000b2', 'builder', 'There', 1700000099);
		INSERT INTO tasks (id, title, status, priority, created_at) VALUES ('t_00000009', 'New', 'ready', 9, 1700000101)`)
	report := s.load(k.path)
	same(t, "a newer one", tally(report), [4]int{1, 1, 6, 1})
	noted(t, report, "kept t_000000d4 it was changed here")
	s.is(`SELECT title FROM cards WHERE status = 'ready' ORDER BY priority, position`, "New; Trace the coast; Publish the map; Mine")
	s.is(`SELECT outcome FROM card_runs ORDER BY id`, "done; failed; done")
	s.is(`SELECT body FROM card_comments ORDER BY id OFFSET 1`, "Yes.; Yes.; Here; There")
	s.is(`SELECT paused FROM boards`, "t")

	noted(t, s.load(older), "kept t_000000b2 a newer copy")
}

func TestDirtyValuesAreRepairedAndReported(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newKanban(t, t.TempDir())
	k.exec(`DELETE FROM tasks; DELETE FROM task_links; DELETE FROM task_events; DELETE FROM task_runs;
		INSERT INTO tasks (id, title, body, status, priority, created_at, assignee) VALUES
			('by hand', 'a' || char(0) || CAST(x'ff' AS TEXT) || 'b', printf('%.*c', 1500000, 'é'), 'Done', 'high', '2024-03-01 10:00:00', '夜勤'),
			('t_111111', '', NULL, 'wontfix', '12', '2024-03-01T12:00:00+02:00', NULL),
			('t_222222', 'Loop', NULL, 'todo', NULL, 'yesterday', NULL),
			('t_333333', 'Loop', NULL, 'todo', NULL, 1709287200000, NULL),
			('t_444444', 'Judged', NULL, 'review', 0, 1709287200, 'critic');
		INSERT INTO task_links VALUES ('t_222222', 't_333333'), ('t_333333', 't_222222'), ('t_gone', 't_111111'), ('t_111111', 't_111111');
		INSERT INTO task_events VALUES (1, 't_444444', 'review_requested', '{"reviewer": "critic", "implementer": "builder"}', 1709287201),
			(2, 't_111111', 'odd', 'no JSON', NULL), (3, 't_111111', 'odd', '{"half": "\ud800"}', NULL);
		INSERT INTO task_runs VALUES (1, 't_111111', NULL, NULL, 5, 'exploded', NULL)`)
	noted(t, s.load(k.path), "renamed by hand", "repaired by hand a NUL", `priority "high"`, "no zone", "no time of completion",
		"had no title", `status "wontfix"`, `"yesterday" is not a time`, "closes a cycle", `"t_gone" was left out`, `outcome "exploded"`,
		`task_comments has 3 rows of "t_000000b2"`)
	s.is(`SELECT concat_ws(' ', title, status, priority, assignee, length(body)) FROM cards
		WHERE created_at = '2024-03-01 10:00Z' ORDER BY title COLLATE "C"`,
		"(no title) triage 1; Judged review 3 builder; Loop blocked 3; Review: Judged ready 3 critic; a\ufffd\ufffdb done 2 "+
			s.sql("owner", `SELECT name FROM org_agents WHERE name ~ '^[0-9a-f]{6}$'`)+" 1500000")
	same(t, "the same again", tally(s.load(k.path)), [4]int{0, 0, 6, 0})

	s.load(k.exec(`UPDATE tasks SET status = 'done', completed_at = 1709287300 WHERE id = 't_444444'`).path)
	s.is(`SELECT status FROM cards WHERE kind = 'review'`, "archived")
}

func TestAHomeBringsEveryBoardWithItsFiles(t *testing.T) {
	t.Parallel()
	s, home := newSite(t), t.TempDir()
	secret := save(t, filepath.Join(home, "secret.txt"), "key")
	newKanban(t, home).exec(`INSERT INTO task_attachments VALUES
		(1, 't_000000a1', 'prices.csv', '/elsewhere/attachments/t_000000a1/prices.csv', 1700000012),
		(2, 't_000000a1', '../../../secret.txt', '` + secret + `', 1700000012)`)
	save(t, filepath.Join(home, "kanban/attachments/t_000000a1/prices.csv"), "a\x00b")
	save(t, filepath.Join(home, "kanban/logs/t_000000b2.log"), "warming\xff")
	newKanban(t, filepath.Join(home, "kanban/boards/sea"))
	save(t, filepath.Join(home, "kanban/boards/sea/board.json"), `{"name": "Sea charts"}`)

	_, err := s.try("one", false, home)
	refused(t, err, "several boards (main, sea)")
	noted(t, s.load(home), `attachment "secret.txt" was left out`, "renamed t_000000a1")
	s.is(`SELECT name || ' ' || (SELECT count(*) FROM cards c JOIN card_deps d ON d.card_id = c.id JOIN cards u ON u.id = d.depends_on
		WHERE c.board_slug = slug AND u.board_slug = slug) FROM boards WHERE paused ORDER BY slug`, "Main 4; Sea charts 4")
	s.is(`SELECT concat_ws(' ', name, size, bytes, sha256 = encode(sha256(bytes), 'hex')) FROM card_attachments, card_attachment_pieces`,
		`prices.csv 3 \x610062 t`)
	s.is(`SELECT text FROM card_logs`, "warming\ufffd")
	same(t, "one of its boards again", tally(s.load(filepath.Join(home, "kanban/boards/sea"))), [4]int{0, 0, 8, 0})
}

func TestAssigneesWhoCannotSeeTheBoardAreNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sql("owner", `SELECT board_team_create('maps', 'Maps'), board_board_update('main', team => 'maps')`)
	noted(t, s.load(newKanban(t, t.TempDir()).path), "builder has cards on the board main, and sees them only once it joins the team maps")
}

func TestADryRunOrARefusalWritesNothing(t *testing.T) {
	t.Parallel()
	s, k := newSite(t), newKanban(t, t.TempDir())
	s.sql("owner", `SELECT board_member_create('lead', 'human', 'lead')`)
	before := s.export("")
	report, err := s.try("", true, k.path)
	must(t, err)
	same(t, "the dry run", tally(report), [4]int{8, 0, 0, 0})

	token, err := client.TokenCreate(t.Context(), s.client, client.TokenCreateInput{Member: "lead"})
	must(t, err)
	other := &site{t: t, client: s.client.WithToken(*token.TokenCreate.Secret)}
	_, err = other.try("", false, k.path)
	same(t, "another's import is forbidden", fault.Is(err, fault.Forbidden), true)
	_, err = client.ExportCreate(t.Context(), other.client, client.ExportCreateInput{})
	same(t, "another's export is forbidden", fault.Is(err, fault.Forbidden), true)

	same(t, "the export", s.export(""), before)
	s.is(`SELECT count(*) FROM board_private.transfer_parts`, "0")
}

func TestAPurgedCardIsNotImportedAgain(t *testing.T) {
	t.Parallel()
	s, source := newSite(t), newKanban(t, t.TempDir())
	s.load(source.path)
	exported := file(t, s.export(""))
	card := s.sql("owner", `SELECT id FROM cards c WHERE status <> 'running' AND NOT EXISTS (SELECT FROM card_deps d WHERE d.depends_on = c.id) ORDER BY id LIMIT 1`)
	s.sql("owner", `SELECT board_card_move(id, 'archived') FROM cards WHERE status <> 'archived' AND id = '`+card+`'`)
	s.sql("owner", `SELECT board_card_purge('`+card+`')`)
	left := s.sql("owner", `SELECT count(*) FROM cards`)
	for _, path := range []string{source.path, exported} {
		noted(t, s.load(path), "was purged here")
		s.is(`SELECT count(*) FROM cards`, left)
	}
}

func TestChatIDsStayOut(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	source := newKanban(t, t.TempDir()).exec(`CREATE TABLE kanban_notify_subs (task_id TEXT, platform TEXT, chat_id TEXT);
		INSERT INTO kanban_notify_subs VALUES ('t_000000a1', 'telegram', '5550001234')`)
	report := s.load(source.path)
	if strings.Contains(s.export(""), "5550001234") {
		t.Error("a chat's id was kept")
	}
	noted(t, report, "private chats")
}
