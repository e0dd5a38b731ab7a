package backup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/migrations"
	"agentboard/store/backup"
	"agentboard/store/fault"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask returns the text that a query gives the holder of a token.
func ask(t *testing.T, server *localpg.Server, token, query string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), server.URL())
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `SELECT set_config('org.token', $1, false)`, token)
	must(t, err)
	must(t, conn.QueryRow(t.Context(), query).Scan(&answer))
	return answer
}

func start(t *testing.T, dir string) *localpg.Server {
	t.Helper()
	server, err := localpg.Start(t.Context(), localpg.Config{Dir: dir, Disposable: true})
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

const everything = `SELECT string_agg(line, E'\n') FROM board_export() line`

// savedRecords leaves out what a restore adds: the pause, and its inbox item.
const savedRecords = `SELECT string_agg((line::jsonb #- '{data,paused}')::text, E'\n') FROM board_export() line
	WHERE line NOT LIKE '%A backup was restored%' AND line::jsonb ->> 'type' IS DISTINCT FROM 'end'`

func TestARestoreKeepsRevocationsAndSpendAndPausesTheBoards(t *testing.T) {
	t.Parallel()
	ctx, dir, path := t.Context(), storetest.DataDir(t), filepath.Join(t.TempDir(), "board.dump")
	server := start(t, dir)
	must(t, migrations.Apply(ctx, storetest.Connect(t, server.URL())))
	owner := ask(t, server, "", `SELECT board_private.bootstrap('owner')`)
	do := func(token, call string) { ask(t, server, token, `SELECT count(*)::text FROM `+call) }
	is := func(want, query string) {
		t.Helper()
		if got := ask(t, server, owner, query); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	hire := func(name string) string {
		do(owner, `board_member_create('`+name+`', 'codex')`)
		return ask(t, server, owner, `SELECT secret FROM board_token_create('`+name+`')`)
	}
	claim := func(token, name string) string {
		card := ask(t, server, owner, `SELECT id FROM board_card_create(title => 'Work', project => 'shop', assignee => '`+name+`')`)
		do(token, `board_card_claim(card => '`+card+`')`)
		return card
	}
	do(owner, `board_project_create('shop', 'Shop') p, board_board_create('side', 'Side') b, board_cap_set(100, 'month') k`)
	ada, bob := hire("ada"), hire("bob")
	hire("eve")
	open := claim(ada, "ada")
	do(ada, `board_card_heartbeat('`+open+`', cost_usd => 1)`)
	must(t, backup.Write(ctx, dir, path))

	do(ada, `board_card_heartbeat('`+open+`', cost_usd => 5)`)
	do(bob, `board_card_finish('`+claim(bob, "bob")+`', 'done', cost_usd => 20)`)
	newcomer := hire("new")
	do(newcomer, `board_card_finish('`+claim(newcomer, "new")+`', 'done', cost_usd => 30)`)
	do(owner, `board_tokens t, board_token_revoke(t.id) WHERE t.member = 'bob'`)
	do(owner, `board_member_update('eve', name => 'eva', disabled => true)`)

	for range 2 {
		_, err := backup.Restore(ctx, dir, path, backup.Options{Force: true, OwnerToken: owner})
		must(t, err)
		is("ada owner", `SELECT string_agg(member, ' ' ORDER BY member) FROM board_tokens WHERE revoked_at IS NULL`)
		is("eve", `SELECT string_agg(name, ' ') FROM org_agents WHERE disabled`)
		is("shop 55 55", `SELECT concat_ws(' ', s.key, s.cost_usd, k.spent::float8) FROM board_spend(group_by => 'project') s, board_private.cap_sums k`)
		is("true 1", `SELECT bool_and(paused) || ' ' || (SELECT count(*) FROM board_inbox() WHERE text LIKE 'A backup was restored%') FROM boards`)
	}
	do(ada, `board_card_heartbeat('`+open+`', cost_usd => 6)`)
	is("56", `SELECT cost_usd::text FROM board_spend()`)
	do(owner, `boards b, board_board_resume(b.slug)`)
	do(owner, `board_reclaim()`)
	is("0", `SELECT count(*)::text FROM board_inbox()`)
}

func TestARestoreKeepsWhatNarrowedAccessOrSpending(t *testing.T) {
	t.Parallel()
	ctx, dir, path := t.Context(), storetest.DataDir(t), filepath.Join(t.TempDir(), "board.dump")
	server := start(t, dir)
	must(t, migrations.Apply(ctx, storetest.Connect(t, server.URL())))
	first := ask(t, server, "", `SELECT board_private.bootstrap('owner')`)
	token := first
	do := func(calls ...string) {
		for _, call := range calls {
			ask(t, server, token, `SELECT count(*)::text FROM `+call)
		}
	}
	do(`board_team_create('old', 'Old')`, `board_board_create('side', 'Side')`, `board_board_create('gone', 'Gone')`,
		`board_member_create('ada', 'codex', 'lead', 'old')`, `board_member_create('ann', 'human')`,
		`board_cap_set(100, 'month')`, `board_cap_set(5, 'day')`, `board_schedule_create('0 7 * * *', '{"title": "Daily"}')`)
	secret := ask(t, server, token, `SELECT id FROM board_card_create(title => 'Secret')`)
	must(t, backup.Write(ctx, dir, path))

	do(`board_team_create('new', 'New')`, `board_board_update('side', team => 'new')`, `board_board_delete('gone')`,
		`board_member_update('ada', role => 'member', clear => '{team}')`, `board_member_update('ann', role => 'owner')`,
		`board_cap_set(50, 'month')`, `board_cap_set(9, 'day')`, `board_project_create('shop', 'Shop')`, `board_cap_set(7, project => 'shop')`,
		`board_member_create('bob', 'codex')`, `schedules s, board_schedule_delete(s.id)`,
		`board_card_move('`+secret+`', 'archived')`, `board_card_purge('`+secret+`')`)
	work := ask(t, server, token, `SELECT id FROM board_card_create(title => 'Work', project => 'shop', assignee => 'bob')`)
	token = ask(t, server, first, `SELECT secret FROM board_token_create('bob')`)
	do(`board_card_claim(card => '`+work+`')`, `board_card_finish('`+work+`', 'done', cost_usd => 3)`)
	token = ask(t, server, first, `SELECT secret FROM board_token_create('ann')`)
	do(`board_member_update('owner', role => 'member')`)

	result, err := backup.Restore(ctx, dir, path, backup.Options{Force: true, OwnerToken: first})
	must(t, err)
	if result.Token == "" {
		t.Fatal("the token of an owner whose role was lowered is an owner's again")
	}
	for query, want := range map[string]string{
		`concat_ws(' ', name, role, team_slug) FROM org_agents`:   "ada member, ann member, bob member, owner owner",
		`concat_ws(' ', slug, team_slug) FROM boards`:             "gone, main, side new",
		`concat_ws(' ', per, project_slug, usd::int) FROM caps`:   "day 5, day shop 7, month 50",
		`paused::text FROM schedules`:                             "true",
		`key || cost_usd FROM board_spend(group_by => 'project')`: "shop3",
		`key || cost_usd FROM board_spend(group_by => 'agent')`:   "bob3",
	} {
		if got := ask(t, server, result.Token, `SELECT string_agg(t, ', ' ORDER BY t) FROM (SELECT `+query+`) x (t)`); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	for _, want := range []string{secret, "the board gone", "recurring cards"} {
		if !strings.Contains(result.Notice, want) {
			t.Errorf("the notice lacks %q: %s", want, result.Notice)
		}
	}
}

func TestABackupComesBackTheSame(t *testing.T) {
	t.Parallel()
	ctx, dir, path := t.Context(), storetest.DataDir(t), filepath.Join(t.TempDir(), "board.dump")
	if err := backup.Write(ctx, dir, path); !fault.Is(err, fault.NotFound) {
		t.Errorf("a backup of an empty folder: %v", err)
	}
	server := start(t, dir)
	must(t, migrations.Apply(ctx, storetest.Connect(t, server.URL())))
	token := ask(t, server, "", `SELECT board_private.bootstrap('owner')`)
	ask(t, server, token, `SELECT (board_attachment_create((board_card_create(title => 'Saved')).id, 'a', '\x00ff')).name`)
	saved := ask(t, server, token, savedRecords)
	must(t, backup.Write(ctx, dir, path))
	const claim = `SELECT run_id::text FROM board_card_claim(card => (SELECT id FROM board_card_create(title => 'Later', assignee => 'owner')))`
	lostRun := ask(t, server, token, claim)
	later, cursor := ask(t, server, token, everything), ask(t, server, token, `SELECT board_cursor()::text`)

	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path+".cut", whole[:len(whole)*9/10], 0o600))
	if _, err := backup.Restore(ctx, dir, path+".cut", backup.Options{Force: true}); !fault.Is(err, fault.Invalid) {
		t.Errorf("a backup that is cut short: %v", err)
	}
	if _, err := backup.Restore(ctx, dir, path, backup.Options{}); !fault.Is(err, fault.Conflict) {
		t.Errorf("over cards, without force: %v", err)
	}
	if ask(t, server, token, everything) != later {
		t.Error("a refused restore changed the database")
	}

	fresh, err := backup.Restore(ctx, dir, path, backup.Options{Force: true, OwnerToken: token})
	must(t, err)
	if got := ask(t, server, token, savedRecords); got != saved || fresh.Token != "" {
		t.Errorf("while it serves, with the new token %q:\n%s\nwant:\n%s", fresh.Token, got, saved)
	}
	if got := ask(t, server, token, `SELECT string_agg(kind, ' ') FROM board_changes(`+cursor+`)`); got != "board_restored attention_raised" {
		t.Errorf("a follower goes on with %q", got)
	}
	if run := ask(t, server, token, claim); run == lostRun {
		t.Errorf("run %s was given out again", run)
	}

	elsewhere := storetest.DataDir(t)
	fresh, err = backup.Restore(ctx, elsewhere, path, backup.Options{})
	must(t, err)
	if !strings.Contains(fresh.Notice, "revoked since: owner.") {
		t.Errorf("with nothing to carry over, it says: %s", fresh.Notice)
	}
	if got := ask(t, start(t, elsewhere), fresh.Token, savedRecords); got != saved {
		t.Errorf("in a new folder:\n%s\nwant:\n%s", got, saved)
	}
}
