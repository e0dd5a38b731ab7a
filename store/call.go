package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentboard/store/fault"
	"agentboard/store/pgtext"
)

// Call runs a board_* function. Each field of the input that is set becomes the named argument of the same name in
// snake_case, so a new argument needs only its place in the schema and in the function.
func Call[T any](ctx context.Context, s *Store, function string, input any) (*T, error) {
	sql, args, err := encoder{}.statement(function, input)
	if err != nil {
		return nil, err
	}
	return queryOne[T](ctx, s, asWriter, sql, args...)
}

// renameTimeout allows for rewriting a long history.
const renameTimeout = time.Hour

// callRenaming is Call for an update that may change a name.
func callRenaming[T any](ctx context.Context, s *Store, function string, input any) (*T, error) {
	return Call[T](withTimeLimit(ctx, renameTimeout), s, function, input)
}

// callRows is Call for a function that returns any number of rows.
func callRows[T any](ctx context.Context, s *Store, function string, e encoder, input any) ([]*T, error) {
	sql, args, err := e.statement(function, input)
	if err != nil {
		return nil, err
	}
	return query[T](ctx, s, asWriter, sql, args...)
}

// callCleaned is Call for a worker's own output, which must get through whatever bytes it holds.
func callCleaned[T any](ctx context.Context, s *Store, function string, input any) (*T, error) {
	sql, args, err := encoder{clean: true}.statement(function, input)
	if err != nil {
		return nil, err
	}
	return queryOne[T](ctx, s, asWriter, sql, args...)
}

// encoder turns inputs into arguments. PostgreSQL's text cannot hold a NUL, so a field that has one is refused by name.
// If clean is set, the NUL is replaced instead.
type encoder struct{ clean bool }

func (e encoder) statement(function string, input any) (string, params, error) {
	var fields map[string]json.RawMessage
	encoded, err := json.Marshal(input)
	if err := errors.Join(err, json.Unmarshal(encoded, &fields)); err != nil {
		return "", nil, fault.New(fault.Invalid, "the input cannot be written as JSON: %v", err)
	}
	var args params
	var named []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := pgtext.CleanJSON(string(fields[name]))
		if !e.clean && value != string(fields[name]) {
			return "", nil, fault.About(name+pathToNUL(fields[name]), "contains a NUL character; remove it")
		}
		named = append(named, fmt.Sprintf("%q => %s", name, args.add(argument(value))))
	}
	return fmt.Sprintf("SELECT to_json(answer) FROM %s(%s) answer", function, strings.Join(named, ", ")), args, nil
}

// pathToNUL names the field of an object that holds a NUL, as ".scope".
func pathToNUL(value json.RawMessage) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(value, &fields) // What is no object has no fields.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field := string(fields[name]); pgtext.CleanJSON(field) != field {
			return "." + name + pathToNUL(fields[name])
		}
	}
	return ""
}

// argument leaves it to PostgreSQL to parse numbers, times and objects, so that it says when one does not fit.
func argument(value string) any {
	var text string
	var texts []string
	var numbers []int64
	switch {
	case value[0] == '"' && json.Unmarshal([]byte(value), &text) == nil:
		return text
	case (value == "[]" || strings.HasPrefix(value, `["`)) && json.Unmarshal([]byte(value), &texts) == nil:
		return texts
	case value[0] == '[' && json.Unmarshal([]byte(value), &numbers) == nil:
		return numbers
	}
	return value
}
