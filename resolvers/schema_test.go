package resolvers_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/vektah/gqlparser/v2/ast"

	"agentboard/graph"
	"agentboard/store/storetest"
)

func schema() *ast.Schema { return graph.NewExecutableSchema(graph.Config{}).Schema() }

func TestEverythingInTheSchemaIsDescribed(t *testing.T) {
	t.Parallel()
	for name, definition := range schema().Types {
		if definition.BuiltIn {
			continue
		}
		described := map[string]string{name: definition.Description}
		for _, field := range definition.Fields {
			described[name+"."+field.Name] = field.Description
		}
		for _, value := range definition.EnumValues {
			described[name+"."+value.Name] = value.Description
		}
		for what, description := range described {
			if description == "" && !strings.Contains(what, ".__") {
				t.Errorf("%s has no description", what)
			}
		}
	}
}

func TestIntrospectionStaysUnderTheLimits(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	if !slices.Contains(owner.do("%s", introspection.Query).all("__schema.types.name"), "Card") {
		t.Error("the schema has no Card")
	}
}

// The store passes input fields by name, so a slip would otherwise show only when that field is first used.
func TestEveryInputFieldIsAnArgumentOfItsFunction(t *testing.T) {
	t.Parallel()
	snake := func(name string) string {
		return strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(name, "_$0"))
	}
	// These never reach SQL: the server waits, and checks passwords and codes.
	inGo := []string{"cardClaim.waitSeconds", "cardsClaim.waitSeconds", "passwordSet.password", "passwordSet.code", "passwordSet.presentPassword",
		"signIn", "signInWithLink"}
	conn := storetest.Connect(t, storetest.Database(t))
	for _, mutation := range schema().Mutation.Fields {
		input := mutation.Arguments.ForName("input")
		if input == nil || slices.Contains(inGo, mutation.Name) {
			continue
		}
		var arguments []string
		if err := conn.QueryRow(t.Context(), `SELECT proargnames[1:pronargs] FROM pg_proc WHERE proname = $1`,
			"board_"+snake(mutation.Name)).Scan(&arguments); err != nil {
			t.Errorf("%s has no function: %v", mutation.Name, err)
			continue
		}
		for _, field := range schema().Types[input.Type.Name()].Fields {
			if !slices.Contains(arguments, snake(field.Name)) && !slices.Contains(inGo, mutation.Name+"."+field.Name) {
				t.Errorf("%s.%s is no argument of its function, which has %v", mutation.Name, field.Name, arguments)
			}
		}
	}
}
