package rulestest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE of each refusal.
const (
	invalid         = "KB400"
	unauthenticated = "KB401"
	forbidden       = "KB403"
	notFound        = "KB404"
	conflict        = "KB409"
	leaseLost       = "KB410"
	tooLarge        = "KB413"
	cycle           = "KB420"
	runRequired     = "KB421"
)

// reporter is what testing.T and rapid.T share.
type reporter interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// row holds a result's columns as PostgreSQL prints them. A null is empty.
type row map[string]string

// actor is one credential on one connection.
type actor struct {
	t           reporter
	conn        *pgx.Conn
	name, token string
}

func (a actor) with(token string) actor {
	a.token = token
	return a
}

// run sends one statement under the actor's token, and returns its rows and the name of the first column.
func (a actor) run(statement string, args ...any) (found []row, first string, err error) {
	ctx := context.Background()
	if data := a.conn.PgConn().CustomData(); data["token"] != a.token {
		if _, err := a.conn.Exec(ctx, "SELECT set_config('org.token', $1, false)", a.token); err != nil {
			return nil, "", err
		}
		data["token"] = a.token
	}
	if a.conn.PgConn().TxStatus() == 'T' { // Some rules disconnect a client that idles in a transaction, as a stalled test does.
		statement += "\n; SET LOCAL idle_in_transaction_session_timeout = 0"
	}
	rows, _ := a.conn.Query(ctx, statement, append([]any{pgx.QueryExecModeSimpleProtocol}, args...)...)
	found, err = pgx.CollectRows(rows, func(r pgx.CollectableRow) (row, error) {
		first = r.FieldDescriptions()[0].Name
		result := row{}
		for i, field := range r.FieldDescriptions() {
			result[field.Name] = string(r.RawValues()[i])
		}
		return result, nil
	})
	return found, first, err
}

// try selects everything from a function call, or from a table and its conditions.
func (a actor) try(from string, args ...any) ([]row, error) {
	rows, _, err := a.run("SELECT * FROM "+from, args...)
	return rows, err
}

// rehearse is try, in a transaction that it rolls back.
func (a actor) rehearse(from string, args ...any) ([]row, error) {
	a.t.Helper()
	a.exec("BEGIN")
	defer a.exec("ROLLBACK")
	return a.try(from, args...)
}

func (a actor) all(from string, args ...any) []row {
	a.t.Helper()
	rows, err := a.try(from, args...)
	if err != nil {
		a.t.Fatalf("%s: %.300s: %v", a.name, from, err)
	}
	return rows
}

// do is all for exactly one row.
func (a actor) do(from string, args ...any) row {
	a.t.Helper()
	rows := a.all(from, args...)
	if len(rows) != 1 {
		a.t.Fatalf("%s: %.300s: got %d rows, want one", a.name, from, len(rows))
	}
	return rows[0]
}

// value selects an expression, and joins its rows with spaces.
func (a actor) value(selected string, args ...any) string {
	a.t.Helper()
	rows, first, err := a.run("SELECT "+selected, args...)
	if err != nil {
		a.t.Fatalf("%s: %.300s: %v", a.name, selected, err)
	}
	values := make([]string, len(rows))
	for i, r := range rows {
		values[i] = r[first]
	}
	return strings.Join(values, " ")
}

func (a actor) exec(statement string, args ...any) {
	a.t.Helper()
	if _, _, err := a.run(statement, args...); err != nil {
		a.t.Fatalf("%s: %v", statement, err)
	}
}

// sees fails the test unless an expression has the value wanted.
func (a actor) sees(want, selected string, args ...any) {
	a.t.Helper()
	if got := a.value(selected, args...); got != want {
		a.t.Errorf("%s: %.300s %.100v:\n got %.500q\nwant %.500q", a.name, selected, args, got, want)
	}
}

// refused fails the test unless the call gets this SQLSTATE, and returns the message.
func (a actor) refused(code, from string, args ...any) string {
	a.t.Helper()
	_, err := a.try(from, args...)
	if codeOf(err) != code {
		a.t.Fatalf("%s: %.300s %.100v: got error %v, want %s", a.name, from, args, err, code)
	}
	return messageOf(err)
}

func codeOf(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func messageOf(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Message
	}
	return ""
}

func equal[T any](t reporter, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %.500v, want %.500v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t reporter, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000q", part, text)
		}
	}
}

func lacks(t reporter, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %.2000q", part, text)
		}
	}
}
