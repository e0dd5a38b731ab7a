package rulestest

import (
	"slices"
	"strings"
	"testing"

	"agentboard/store/storetest"
)

const (
	ourSchemas  = "('public'::regnamespace, 'board_private'::regnamespace)"
	clientRoles = "unnest('{board_agent,sb_org,public}'::text[]) client"
	denied      = "42501"
)

func TestCatalogLeavesNothingOpen(t *testing.T) {
	w := newWorld(t)
	const (
		functions = "p.oid::regprocedure FROM pg_proc p WHERE p.pronamespace IN " + ourSchemas + " AND "
		relations = "c.oid::regclass FROM pg_class c WHERE c.relnamespace IN " + ourSchemas + " AND "
	)
	for fault, query := range map[string]string{
		"has no search path that ends in pg_temp": functions + `(prosecdef OR pronamespace = 'public'::regnamespace)
			AND NOT EXISTS (SELECT FROM unnest(proconfig) s WHERE s ~ '^search_path=(board_private, )?public, pg_temp$')`,
		"may be run by anyone": functions + "has_function_privilege('public', p.oid, 'EXECUTE')",
		"is public, but not for clients": functions + `pronamespace = 'public'::regnamespace
			AND NOT (has_function_privilege('board_agent', p.oid, 'EXECUTE') AND has_function_privilege('sb_org', p.oid, 'EXECUTE'))`,
		"is private, but open to clients": functions + `pronamespace <> 'public'::regnamespace AND proname NOT LIKE 'policy\_%'
			AND EXISTS (SELECT FROM ` + clientRoles + ` WHERE has_function_privilege(client, p.oid, 'EXECUTE'))`,
		"has no row security": relations + "relnamespace = 'public'::regnamespace AND relkind NOT IN ('i', 'S') AND NOT relrowsecurity",
		"may be written by a client": relations + `relkind = 'r' AND EXISTS (SELECT FROM ` + clientRoles + `
			WHERE has_table_privilege(client, c.oid, 'DELETE, TRUNCATE, TRIGGER')
				OR has_any_column_privilege(client, c.oid, 'INSERT, UPDATE, REFERENCES'))`,
		"may be read by anyone": relations + "relkind = 'r' AND has_any_column_privilege('public', c.oid, 'SELECT')",
		"is private, but may be read": relations + `relkind = 'r' AND relnamespace <> 'public'::regnamespace
			AND EXISTS (SELECT FROM ` + clientRoles + ` WHERE has_any_column_privilege(client, c.oid, 'SELECT'))`,
		"is a sequence open to clients":      relations + `relkind = 'S' AND relacl IS NOT NULL`,
		"has a policy for more than reading": "polrelid::regclass FROM pg_policy WHERE polcmd <> 'r'",
		"may use the private schema, or create objects": "client FROM " + clientRoles + `
			WHERE has_schema_privilege(client, 'board_private', 'USAGE, CREATE') OR has_schema_privilege(client, 'public', 'CREATE')`,
	} {
		if found := w.db.value(query); found != "" {
			t.Errorf("%s %s", found, fault)
		}
	}
	w.owner.refused(denied, "(SELECT secret_hash FROM board_tokens) t")
}

func TestTemporaryTableCannotStandInForOurs(t *testing.T) {
	w := newWorld(t)
	w.ada.exec("CREATE TEMPORARY TABLE org_agents AS SELECT * FROM org_agents; UPDATE org_agents SET role = 'owner'")
	w.ada.refused(forbidden, "board_team_create('mine', 'Mine')")
}

func TestBadCredentialIsRefusedAndNeverFallsBack(t *testing.T) {
	w := newWorld(t)
	w.cardIn("ready")
	expired, revoked := w.owner.do("board_token_create('ada', expires_at => now() + '1 day')"), w.owner.do("board_token_create('ada')")
	w.db.exec("UPDATE board_tokens SET expires_at = now() WHERE id = $1", expired["id"])
	w.owner.do("board_token_revoke($1)", revoked["id"])
	w.owner.do("board_member_update('bob', disabled => true)")

	trusted := actor{t: t, conn: storetest.Connect(t, storetest.Login(t, w.url, "sb_org"))}
	trusted.exec("SET org.agent = 'ann'")
	trusted.sees("ann", "org_me()")
	trusted.sees("ann", "created_by FROM board_card_create(title => 'x')")
	trusted.with(w.ada.token).sees("ada", "org_me()")
	for _, token := range []string{"bt_wrong", "br_", "bs_", " ", expired["secret"], revoked["secret"], w.bob.token} {
		trusted.with(token).refused(unauthenticated, "org_me()")
		trusted.with(token).refused(unauthenticated, "cards")
	}
	trusted.exec("SET org.agent = 'bob'")
	trusted.refused(unauthenticated, "org_me()")
}

func TestNamingAnAgentGivesAnUntrustedLoginNothing(t *testing.T) {
	w := newWorld(t)
	s := w.stage()
	nobody := w.apart(actor{t: t, name: "nobody"})
	nobody.exec("SET org.agent = 'owner'")
	for table := range w.readable() {
		nobody.refused(unauthenticated, "(SELECT count(*) FROM "+table+") n")
	}
	for _, call := range w.probes(s.hidden) {
		if !strings.HasPrefix(call, "board_search_query(") { // it reads nothing
			nobody.refused(unauthenticated, call)
		}
	}

	stranger := actor{t, storetest.Connect(t, storetest.Login(t, w.url, "")), "stranger", w.owner.token}
	stranger.refused(denied, "cards")
	stranger.refused(denied, "org_me()")
}

// keyedWrites names the public functions that take an idempotency key.
func (w *world) keyedWrites() []string {
	w.t.Helper()
	// An export takes a key, but is a read: it only sets its answer aside.
	return strings.Fields(w.db.value(`proname FROM pg_proc
		WHERE pronamespace = 'public'::regnamespace AND 'idempotency_key' = ANY (proargnames) AND proname <> 'board_export_create'`))
}

func TestReadOnlyTokenWritesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.stage()
	reader := w.owner.with(w.owner.do("board_token_create('owner', read_only => true)")["secret"])
	before := w.owner.dump(w.readable())
	writes := w.keyedWrites()
	for _, call := range w.probes(s.hidden) {
		if name, _, _ := strings.Cut(call, "("); slices.Contains(writes, name) {
			contains(t, reader.refused(forbidden, call), "read-only")
		} else if _, err := reader.try(call); err != nil && !strings.HasPrefix(codeOf(err), "KB") {
			t.Errorf("%s: %v", call, err)
		}
	}
	for table, rows := range w.owner.dump(w.readable()) {
		if table != "card_events" && table != "board_tokens" && table != "org_agents" { // cursors, and when last seen
			equal(t, rows, before[table])
		}
	}
	reader.sees("", "verb FROM board_card_verbs(ARRAY[$1])", s.hidden["card"])
}

func TestWritesNeedReadCommitted(t *testing.T) {
	w := newWorld(t)
	w.ann.exec("SET default_transaction_isolation = 'repeatable read'")
	contains(t, w.ann.refused(invalid, "board_card_create(title => 'x')"), "READ COMMITTED")
}
