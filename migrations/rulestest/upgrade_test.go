package rulestest

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"agentboard/migrations"
	"agentboard/store/storetest"
)

// tablesOfVersion2 is a schema with the numbered files of that version, and no rules.
func tablesOfVersion2(t *testing.T) fs.FS {
	t.Helper()
	schema := fstest.MapFS{"versions.json": {Data: []byte(`[{"version": 2}]`)}, "rules/none.sql": {}}
	names, err := fs.Glob(migrations.Files(), "*.up.sql")
	equal(t, err, nil)
	for _, name := range names {
		if name < "0014" {
			script, _ := fs.ReadFile(migrations.Files(), name)
			schema[name] = &fstest.MapFile{Data: script}
		}
	}
	return schema
}

func TestAnUpgradeRepairsWhatEarlierVersionsLeft(t *testing.T) {
	t.Parallel()
	db := actor{t: t, conn: storetest.Connect(t, storetest.EmptyWithLocale(t, "C"))}
	equal(t, migrations.ApplyFS(t.Context(), db.conn, tablesOfVersion2(t)), nil)
	db.exec(`
		INSERT INTO org_agents (name, runtime, role, disabled)
		VALUES ('owner', 'human', 'owner', false), ('ann', 'human', 'member', false), ('gone', 'codex', 'member', true);
		INSERT INTO board_tokens (member, secret_hash) SELECT name, sha256(('bt_' || name)::bytea) FROM org_agents;
		INSERT INTO board_private.sessions (member, secret_hash, expires_at) VALUES ('ann', sha256('bs_old'), 'infinity');
		INSERT INTO cards (id, board_slug, title, status, block_kind, failures, assignee, created_by, project_slug, feature_slug)
		VALUES ('t_aaaaaa', 'lost', 'ПРИВЕТ', 'blocked', 'tool-error', 3, 'a', 'b', 'shop', 'cart');
		INSERT INTO card_words VALUES ('t_aaaaaa', array_to_tsvector('{ПРИВЕТ}'));
		INSERT INTO card_runs (card_id, agent, runtime, claimed_by, finished_at, outcome) VALUES ('t_aaaaaa', 'c', 'codex', 'd', now(), 'failed');
		INSERT INTO card_comments (card_id, author, body) VALUES ('t_aaaaaa', 'e', 'Hello')`)
	equal(t, migrations.Apply(t.Context(), db.conn), nil)

	owner := db.with("bt_owner")
	owner.sees("(lost,a,b,shop,cart,failures)", "(board_slug, assignee, created_by, project_slug, feature_slug, block_cause) FROM cards")
	owner.sees("a b c d e gone", "name FROM org_agents WHERE disabled ORDER BY name")
	owner.sees("t_aaaaaa", "board_search('привет')")
	owner.sees("archived", "status FROM board_card_move('t_aaaaaa', 'archived')")
	db.with("bt_ann").refused(notFound, "board_card('t_aaaaaa')")
	db.with("bs_old").refused(unauthenticated, "org_me()")
	owner.do("board_member_update('gone', disabled => false)")
	db.with("bt_gone").refused(unauthenticated, "org_me()")
}
