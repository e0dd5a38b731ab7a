package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agentboard/graph/model"
	"agentboard/store/fault"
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
	ctx, cancel := context.WithTimeout(ctx, renameTimeout)
	defer cancel()
	return Call[T](ctx, s, function, input)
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

// encoder turns inputs into arguments. PostgreSQL's text cannot hold a NUL or invalid UTF-8, so those never reach a
// rule: they are refused here, by field, or with clean replaced by U+FFFD.
type encoder struct{ clean bool }

func (e encoder) statement(function string, input any) (string, params, error) {
	fields, err := e.object("", reflect.Indirect(reflect.ValueOf(input)))
	if err != nil {
		return "", nil, err
	}
	var args params
	var named []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, err := argument(fields[name])
		if err != nil {
			return "", nil, fault.New(fault.Invalid, "%s: %v", name, err)
		}
		named = append(named, fmt.Sprintf("%q => %s", name, args.add(value)))
	}
	return fmt.Sprintf("SELECT to_json(answer) FROM %s(%s) answer", function, strings.Join(named, ", ")), args, nil
}

// argument leaves it to PostgreSQL to parse numbers and objects, so that it says when one does not fit.
func argument(value any) (any, error) {
	switch value.(type) {
	case string, []string, []byte, bool, time.Time:
		return value, nil
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// jsonValue keeps a JSON scalar from being taken for a text or a boolean argument.
type jsonValue struct{ value any }

func (j jsonValue) MarshalJSON() ([]byte, error) { return json.Marshal(j.value) }

func (e encoder) value(field string, v reflect.Value) (any, error) {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return v.Interface(), nil
		}
		return e.value(field, v.Elem())
	}
	switch typed := v.Interface().(type) {
	case time.Time, json.Number, []byte:
		return typed, nil
	case model.JSON:
		return e.json(field, typed)
	case []string:
		return encodeList(v, func(item reflect.Value) (string, error) { return e.text(field, item.String()) })
	}
	switch v.Kind() {
	case reflect.String:
		return e.text(field, v.String())
	case reflect.Slice:
		return encodeList(v, func(item reflect.Value) (any, error) { return e.value(field, item) })
	case reflect.Struct:
		return e.object(field+".", v)
	case reflect.Map:
		return e.entries(field, v)
	default:
		return v.Interface(), nil
	}
}

func (e encoder) object(prefix string, v reflect.Value) (map[string]any, error) {
	fields := map[string]any{}
	for field, value := range v.Fields() {
		if (value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice) && value.IsNil() {
			continue
		}
		if field.Anonymous {
			inner, err := e.object(prefix, value)
			if maps.Copy(fields, inner); err != nil {
				return nil, err
			}
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		encoded, err := e.value(prefix+name, value)
		if err != nil {
			return nil, err
		}
		fields[snakeCase(name)] = encoded
	}
	return fields, nil
}

func (e encoder) json(field string, text model.JSON) (any, error) {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&decoded); err != nil {
		return nil, fault.New(fault.Invalid, "%s is not JSON: %v", field, err)
	}
	encoded, err := e.value(field, reflect.ValueOf(&decoded))
	return jsonValue{encoded}, err
}

func (e encoder) entries(field string, v reflect.Value) (map[string]any, error) {
	entries := map[string]any{}
	for key, value := range v.Seq2() {
		name, err := e.text(field, key.String())
		if err != nil {
			return nil, err
		}
		if entries[name], err = e.value(field, value); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (e encoder) text(field, text string) (string, error) {
	switch {
	case e.clean:
		return cleaned(text), nil
	case strings.Contains(text, "\x00"):
		return "", fault.New(fault.Invalid, "%s contains a NUL character; remove it", field)
	case !utf8.ValidString(text):
		return "", fault.New(fault.Invalid, "%s is not valid UTF-8", field)
	}
	return text, nil
}

func cleaned(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

func encodeList[T any](v reflect.Value, encode func(reflect.Value) (T, error)) (items []T, err error) {
	items = make([]T, v.Len())
	for i := range items {
		if items[i], err = encode(v.Index(i)); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, letter := range name {
		if unicode.IsUpper(letter) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}
