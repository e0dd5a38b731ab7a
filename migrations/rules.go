package migrations

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"agentboard/migrations/internal/ledger"
)

// The database remembers which objects the rules declared, so an upgrade can
// remove those that they no longer do and leave a user's own alone. Policies,
// triggers and private functions are dropped and made again, so they may change
// in any way. Public functions are replaced in place, since a user's view may
// depend on one: each is first marked with a cost that CREATE OR REPLACE
// resets, and one that still has it afterwards is obsolete.
const retiredCost = 987654

// object is a function, policy or trigger.
type object struct {
	Name    string // as DROP takes it, such as "policy visible on public.cards"
	Retired bool
}

func listObjects(ctx context.Context, tx pgx.Tx) ([]object, error) {
	rows, _ := tx.Query(ctx, `
		SELECT id.type || ' ' || id.identity, o.retired
		FROM (SELECT tableoid, oid, procost = $1 AS retired FROM pg_proc
		      WHERE pronamespace IN ('public'::regnamespace, 'board_private'::regnamespace) AND prokind IN ('f', 'p')
		      UNION ALL SELECT tableoid, oid, false FROM pg_policy
		      UNION ALL SELECT tableoid, oid, false FROM pg_trigger WHERE NOT tgisinternal) o,
		     pg_identify_object(o.tableoid, o.oid, 0) id
		WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = o.tableoid AND objid = o.oid AND deptype = 'e')
		ORDER BY 1`, unprepared, retiredCost)
	objects, err := pgx.CollectRows(rows, pgx.RowToStructByPos[object])
	if err != nil {
		return nil, fmt.Errorf("list functions, policies and triggers: %w", err)
	}
	return objects, nil
}

// retireRules clears the way for an upgrade, given what the rules last declared.
func retireRules(ctx context.Context, tx pgx.Tx, declared []string) error {
	objects, err := listObjects(ctx, tx)
	if err != nil {
		return err
	}
	var script strings.Builder
	var private []string
	for _, o := range objects {
		switch {
		case !slices.Contains(declared, o.Name):
		case strings.HasPrefix(o.Name, "function board_private."):
			private = append(private, strings.TrimPrefix(o.Name, "function "))
		case strings.HasPrefix(o.Name, "function "):
			fmt.Fprintf(&script, "ALTER %s COST %d;\n", o.Name, retiredCost)
		default:
			fmt.Fprintf(&script, "DROP %s;\n", o.Name)
		}
	}
	if err := runScript(ctx, tx, "retire the old rules", script.String()); err != nil {
		return err
	}
	return dropFunctions(ctx, tx, private)
}

// applyRules runs the rule files, drops the retired functions that they did
// not replace, and returns what they declared.
func applyRules(ctx context.Context, tx pgx.Tx, schema fs.FS) ([]string, error) {
	before, err := listObjects(ctx, tx)
	if err != nil {
		return nil, err
	}
	if err := runRuleFiles(ctx, tx, schema); err != nil {
		return nil, err
	}
	after, err := listObjects(ctx, tx)
	if err != nil {
		return nil, err
	}
	var declared, obsolete []string
	for _, o := range after {
		switch {
		case o.Retired:
			obsolete = append(obsolete, strings.TrimPrefix(o.Name, "function "))
		case !slices.Contains(before, o):
			declared = append(declared, o.Name)
		}
	}
	return declared, dropFunctions(ctx, tx, obsolete)
}

func runRuleFiles(ctx context.Context, tx pgx.Tx, schema fs.FS) error {
	// Functions pin this path with SET search_path FROM CURRENT. Their bodies go
	// unchecked so that one may call another that is defined later.
	_, err := tx.Exec(ctx, `SET LOCAL search_path = board_private, public, pg_temp; SET LOCAL check_function_bodies = off`)
	if err != nil {
		return fmt.Errorf("set the search path: %w", err)
	}
	names, err := ledger.RuleFiles(schema)
	if err != nil {
		return err
	}
	for _, name := range names {
		script, err := fs.ReadFile(schema, name)
		if err != nil {
			return err
		}
		if err := runScript(ctx, tx, name, string(script)); err != nil {
			return err
		}
	}
	return nil
}

func dropFunctions(ctx context.Context, tx pgx.Tx, signatures []string) error {
	if len(signatures) == 0 {
		return nil
	}
	err := runScript(ctx, tx, "drop obsolete functions", "DROP FUNCTION "+strings.Join(signatures, ", "))
	const stillDependedOn = "2BP01"
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == stillDependedOn {
		return fmt.Errorf("this upgrade removes a function that an object of yours uses; change or drop that object and start again: %s", pgErr.Detail)
	}
	return err
}
