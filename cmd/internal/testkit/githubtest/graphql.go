package githubtest

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

//go:embed *.graphql
var schemaFiles embed.FS

var schema = sync.OnceValue(func() *ast.Schema {
	var sources []*ast.Source
	names, _ := fs.Glob(schemaFiles, "*") // They are embedded.
	for _, name := range names {
		text, _ := schemaFiles.ReadFile(name)
		sources = append(sources, &ast.Source{Name: name, Input: string(text)})
	}
	return gqlparser.MustLoadSchema(sources...)
})

type object = map[string]any

// Args are a field's arguments. For a mutation, they are the fields of its input.
type Args map[string]any

// String is empty for an argument that was not given.
func (a Args) String(name string) string {
	text, _ := a[name].(string)
	return text
}

// Int is 0 for an argument that was not given.
func (a Args) Int(name string) int {
	n, _ := strconv.Atoi(fmt.Sprint(a[name]))
	return n
}

// Allows reports whether a list that filters, such as states, has a value or was not given.
func (a Args) Allows(name, value string) bool {
	list, given := a[name].([]any)
	return !given || slices.Contains(list, any(value))
}

// typedError is a GraphQL error with GitHub's type for it. Any other error is UNPROCESSABLE.
type typedError struct{ kind, message string }

func (e typedError) Error() string { return e.message }

// Query is the root of the reads.
type Query struct{ h *Host }

// Mutation is the root of the writes.
type Mutation struct{ h *Host }

// Node finds any object that has an id.
func (q Query) Node(args Args) (any, error) { return find[any](q.h, args.String("id")) }

func find[T any](h *Host, id string) (T, error) {
	node, ok := h.nodes[id].(T)
	if !ok {
		return node, typedError{"NOT_FOUND", fmt.Sprintf("Could not resolve to a node with the global id of '%s'", id)}
	}
	return node, nil
}

func (h *Host) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables object
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		return
	}
	operation, variables, cost, err := validate(request.Query, request.Variables)
	if err != nil {
		h.t.Errorf("GitHub would refuse this query: %v\n%s", err, request.Query)
		answer(w, http.StatusOK, object{"errors": []object{{"message": err.Error()}}})
		return
	} else if !h.charge(w, "graphql", &h.Points, cost.points()) {
		answer(w, http.StatusOK, object{"errors": []object{{"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}}})
		return
	}
	var root any = Query{h}
	if operation.Operation == ast.Mutation {
		root = Mutation{h}
	}
	run := &execution{variables: variables}
	body := object{"data": run.object(reflect.ValueOf(root), operation.SelectionSet)}
	if run.errors != nil {
		body["errors"] = run.errors
	}
	answer(w, http.StatusOK, body)
}

func validate(query string, given object) (operation *ast.OperationDefinition, variables object, cost size, err error) {
	document, invalid := gqlparser.LoadQueryWithRules(schema(), query, nil)
	if invalid != nil {
		return nil, nil, cost, invalid
	}
	operation = document.Operations[0]
	if variables, err = validator.VariableValues(schema(), operation, given); err == nil {
		err = cost.add(operation.SelectionSet, variables, 1)
	}
	return operation, variables, cost, err
}

// fieldsOf lists the fields that a selection asks of a type, or with no type, of any.
func fieldsOf(selections ast.SelectionSet, typeName string) (fields []*ast.Field) {
	within := func(condition string, inner ast.SelectionSet) {
		if typeName == "" || slices.Contains(schema().GetPossibleTypes(schema().Types[condition]), schema().Types[typeName]) {
			fields = append(fields, fieldsOf(inner, typeName)...)
		}
	}
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.Field:
			fields = append(fields, s)
		case *ast.InlineFragment:
			within(s.TypeCondition, s.SelectionSet)
		case *ast.FragmentSpread:
			within(s.Definition.TypeCondition, s.Definition.SelectionSet)
		}
	}
	return fields
}

type execution struct {
	variables object
	errors    []object
}

func (e *execution) object(value reflect.Value, selections ast.SelectionSet) object {
	typeName, out := reflect.Indirect(value).Type().Name(), object{}
	for _, field := range fieldsOf(selections, typeName) {
		args := Args(field.ArgumentMap(e.variables))
		if input, ok := args["input"].(object); ok {
			args = input
		}
		if field.Name == "__typename" {
			out[field.Alias] = typeName
		} else if result, err := resolve(value, field.Name, args); err != nil {
			typed := typedError{kind: "UNPROCESSABLE"}
			errors.As(err, &typed)
			out[field.Alias], e.errors = nil, append(e.errors, object{"type": typed.kind, "message": err.Error()})
		} else if isConnection(field) {
			out[field.Alias] = e.complete(reflect.ValueOf(page(result, args)), field)
		} else {
			out[field.Alias] = e.complete(result, field)
		}
	}
	return out
}

// resolve reads a key of a map, or a field or method of a struct. A method may take Args, and may also return an error.
func resolve(value reflect.Value, name string, args Args) (reflect.Value, error) {
	if fields, ok := reflect.TypeAssert[object](value); ok {
		return reflect.ValueOf(fields[name]), nil
	}
	for i := range value.NumMethod() {
		if method := value.Method(i); strings.EqualFold(value.Type().Method(i).Name, name) {
			results := method.Call([]reflect.Value{reflect.ValueOf(args)}[:method.Type().NumIn()])
			err, _ := reflect.TypeAssert[error](results[len(results)-1])
			return results[0], err
		}
	}
	field := reflect.Indirect(value).FieldByNameFunc(func(other string) bool { return other[0] <= 'Z' && strings.EqualFold(other, name) })
	if !field.IsValid() {
		return field, fmt.Errorf("the stand-in's %s lacks %s", value.Type(), name)
	}
	return field, nil
}

func (e *execution) complete(value reflect.Value, field *ast.Field) any {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	switch {
	case !value.IsValid(), value.IsZero() && !field.Definition.Type.NonNull && value.Kind() != reflect.Slice:
		return nil
	case len(field.SelectionSet) == 0:
		return value.Interface()
	case value.Kind() != reflect.Slice:
		return e.object(value, field.SelectionSet)
	}
	items := []any{}
	for _, item := range value.Seq2() {
		items = append(items, e.complete(item, field))
	}
	return items
}

// counted is a connection that has fields of its own. Any other is a slice.
type counted struct {
	items  any
	fields object
}

// page is the part of a list that the arguments ask for. A cursor is a position.
func page(list reflect.Value, args Args) object {
	connection := object{}
	if whole, ok := reflect.TypeAssert[counted](list); ok {
		list, connection = reflect.ValueOf(whole.items), whole.fields
	}
	from, to := min(args.Int("after"), list.Len()), list.Len()
	if last := args.Int("last"); last > 0 {
		from = max(from, to-last)
	} else {
		to = min(to, from+args.Int("first"))
	}
	connection["nodes"], connection["totalCount"] = list.Slice(from, to).Interface(), list.Len()
	connection["pageInfo"] = object{"hasNextPage": to < list.Len(), "endCursor": strconv.Itoa(to)}
	return connection
}
