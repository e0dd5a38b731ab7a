// Package fault is the one table of errors: each has a SQLSTATE, a GraphQL code, an HTTP status and an exit code.
package fault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// Code is the kind of an error, as clients see it in extensions.code.
type Code string

// The codes. Clients branch on them, so none is ever renamed.
const (
	Internal        Code = "INTERNAL"
	Invalid         Code = "INVALID"
	TooLarge        Code = "TOO_LARGE"
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	NotFound        Code = "NOT_FOUND"
	Conflict        Code = "CONFLICT"
	Cycle           Code = "CYCLE"
	RunRequired     Code = "RUN_REQUIRED"
	LeaseLost       Code = "LEASE_LOST"
	Unavailable     Code = "UNAVAILABLE"
	RateLimited     Code = "RATE_LIMITED"
)

// The SQLSTATEs are those that refuse() raises, in migrations/rules.
var table = map[Code]struct {
	sqlState   string
	http, exit int
}{
	Internal:        {"", http.StatusInternalServerError, 1},
	Invalid:         {"KB400", http.StatusBadRequest, 2},
	TooLarge:        {"KB413", http.StatusRequestEntityTooLarge, 2},
	Unauthenticated: {"KB401", http.StatusUnauthorized, 4},
	Forbidden:       {"KB403", http.StatusForbidden, 4},
	NotFound:        {"KB404", http.StatusNotFound, 5},
	Conflict:        {"KB409", http.StatusConflict, 6},
	Cycle:           {"KB420", http.StatusConflict, 6},
	RunRequired:     {"KB421", http.StatusConflict, 6},
	LeaseLost:       {"KB410", http.StatusConflict, 7},
	Unavailable:     {"KB503", http.StatusServiceUnavailable, 75},
	RateLimited:     {"KB429", http.StatusTooManyRequests, 75},
}

// HTTPStatus is the code's status on the JSON routes. An unknown code counts as Internal.
func (c Code) HTTPStatus() int { return table[c.known()].http }

// ExitCode is the code's exit status in the CLI. An unknown code counts as Internal.
func (c Code) ExitCode() int { return table[c.known()].exit }

func (c Code) known() Code {
	if _, ok := table[c]; ok {
		return c
	}
	return Internal
}

// Error is a failure whose Message is safe to show to the caller. What lay behind it is for the log: see Unwrap.
type Error struct {
	Code    Code
	Message string
	// Field is the input at fault, if one is: a path such as contract.budget, in snake_case or camelCase.
	Field string
	// Cards are those that stood in the way of a change to many.
	Cards []string
	cause error
}

// New makes an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// About refuses the value of an input. The message is its name, and then the problem.
func About(field, problem string, args ...any) *Error {
	return &Error{Code: Invalid, Message: field + " " + fmt.Sprintf(problem, args...), Field: field}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error that From translated, if any.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether err translates to code.
func Is(err error, code Code) bool { return err != nil && From(err).Code == code }

// From translates any error. One that it does not know becomes Internal, with its text withheld.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	code, message := translate(err)
	translated := &Error{Code: code, Message: message, cause: err}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, "KB") {
		translated.Field = refusal.ColumnName
		_ = json.Unmarshal([]byte(refusal.Hint), &translated.Cards) // Most have no hint.
	}
	return translated
}

// DiskFull is the message for a database that has no room to write.
const DiskFull = "the database's disk is full; nothing that was acknowledged is lost, and the board goes on once there is room"

const (
	unavailable = "the database is not answering; try again shortly"
	internal    = "internal error; the server's log has the cause"
)

func translate(err error) (Code, string) {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return Unavailable, unavailable
	} else if errors.Is(err, syscall.ENOSPC) {
		return Unavailable, "the disk is full; make room, and try again"
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return translateState(refusal)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return Unavailable, "the request ended before it was answered; try again"
	}
	_, network := errors.AsType[net.Error](err)
	if network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) {
		return Unavailable, unavailable
	}
	return Internal, internal
}

func translateState(err *pgconn.PgError) (Code, string) {
	for code, row := range table {
		if row.sqlState == err.Code {
			return code, err.Message
		}
	}
	switch err.Code {
	case "23503", "23505": // a foreign or unique key, which the rules had checked a moment earlier
		return Conflict, "someone else changed the same thing at the same moment; look again and retry"
	case "55P03":
		return Unavailable, "another transaction has held what this needs for longer than the limit on waiting for a lock; try again shortly"
	case "57014":
		return Unavailable, "this ran past the time limit for one statement; ask for less, or try again shortly"
	case "53100":
		return Unavailable, DiskFull
	case "25006", "40001", "40P01": // a standby, or a lost race for locks
		return Unavailable, "the database is busy; try again shortly"
	}
	switch class := err.Code[:min(2, len(err.Code))]; class {
	case "22": // a value that does not fit its type
		return Invalid, strings.TrimSuffix(err.Message, ".")
	case "08", "53", "57":
		return Unavailable, unavailable
	}
	return Internal, internal
}
