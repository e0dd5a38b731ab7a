package migrations

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// unprepared sends a statement without leaving it prepared on the connection.
const unprepared = pgx.QueryExecModeExec

// checkServer refuses a PostgreSQL on which the rules would misbehave.
func checkServer(ctx context.Context, tx pgx.Tx) error {
	const oldestMajor = 15
	var major int
	var encoding string
	err := tx.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')`,
		unprepared).Scan(&major, &encoding)
	switch {
	case err != nil:
		return fmt.Errorf("read the PostgreSQL version: %w", err)
	case major < oldestMajor:
		return fmt.Errorf("the database runs PostgreSQL %d; board needs %d or newer", major, oldestMajor)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s; create one with ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	return nil
}

// missingRoles selects the statements that have yet to be run in this cluster.
// Since PostgreSQL 16, being a member of a role no longer implies SET ROLE.
const missingRoles = `
SELECT ARRAY(SELECT format('CREATE ROLE %I NOLOGIN;', name)
             FROM unnest(ARRAY['board_agent', 'sb_org']) name WHERE to_regrole(name) IS NULL)
    || ARRAY(SELECT format('GRANT board_agent TO %I;', session_user)
             WHERE pg_has_role(session_user, to_regrole('board_agent'),
                     CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END) IS NOT TRUE)`

// ensureRoles makes the client roles, and lets the connecting user become the
// one under which requests run.
func ensureRoles(ctx context.Context, tx pgx.Tx) error {
	var statements []string
	if err := tx.QueryRow(ctx, missingRoles, unprepared).Scan(&statements); err != nil {
		return fmt.Errorf("look for the board's roles: %w", err)
	}
	if len(statements) == 0 {
		return nil
	}
	script := strings.Join(statements, "\n  ")
	_, err := tx.Exec(ctx, script)
	const insufficientPrivilege = "42501"
	switch {
	case sqlState(err) == insufficientPrivilege:
		return fmt.Errorf("this database user may not set up the board's roles. Have an administrator run this once, then start again:\n\n  %s", script)
	case err != nil:
		return fmt.Errorf("set up the board's roles: %w", err)
	}
	return nil
}
