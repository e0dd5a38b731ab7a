package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
)

// maxResultChars is a last bound on any result. Tools page their lists well below it.
const maxResultChars = 80_000

type traits int

const (
	// writes is a default tool that changes the board.
	writes traits = 0
	// reads marks a tool that changes nothing, so that a client need not ask its user.
	reads traits = 1 << iota
	// extra marks a tool that is offered only on request.
	extra
)

type tool struct {
	name, description string
	traits            traits
	arguments         reflect.Type
	call              func(context.Context, Caller, json.RawMessage) (string, error)
}

var tools []tool

// register adds a tool. The fields of Args are its arguments: `jsonschema` tags describe them, and those
// that cannot be nil are required unless omitempty. A string Card and a *string Run default to the caller's.
//
// The SDK's typed AddTool would refuse what models often send, such as an id as a number or a word in another case.
func register[Args any](name, description string, t traits, call func(context.Context, *client.Client, Args) (string, error)) {
	tools = append(tools, tool{
		name: name, description: description, traits: t, arguments: reflect.TypeFor[Args](),
		call: func(ctx context.Context, caller Caller, raw json.RawMessage) (string, error) {
			var args Args
			raw, err := caller.withDefaults(ctx, name, raw, reflect.TypeFor[Args]())
			if err == nil {
				err = document.Arguments(raw, &args)
			}
			if err != nil {
				return "", err
			}
			return call(ctx, caller.Client, args)
		},
	})
}

// withDefaults adds the caller's card, run and repo to arguments that take them and leave them out.
func (c Caller) withDefaults(ctx context.Context, tool string, raw json.RawMessage, arguments reflect.Type) (json.RawMessage, error) {
	given := map[string]json.RawMessage{}
	if len(raw) > 0 && string(raw) != "null" && json.Unmarshal(raw, &given) != nil {
		return nil, fault.New(fault.Invalid, "the arguments must be an object")
	}
	// Models often send an empty value for an argument that they mean to leave out.
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == `""` || string(value) == "null" })
	missing := func(name string) bool { return !document.Gives(arguments, given, name) }
	card, takesCard := arguments.FieldByName("Card")
	if takesCard && document.Required(card) && missing("card") {
		own, err := c.ownCard(ctx)
		if err != nil {
			return nil, err
		}
		if own != "" {
			given["card"] = json.RawMessage(strconv.Quote(own))
		}
	}
	run, takesRun := arguments.FieldByName("Run")
	runIsOptional := takesRun && run.Type.Kind() == reflect.Pointer
	if runIsOptional && c.Run != "" && missing("run") {
		given["run"] = json.RawMessage(strconv.Quote(c.Run))
	}
	if c.Repo != nil && slices.Contains(cardMakers, tool) && missing("repo") {
		repo, err := c.Repo(ctx)
		if err != nil {
			return nil, err
		}
		if repo != nil {
			given["repo"], _ = json.Marshal(*repo) //nolint:errchkjson // It is a text.
		}
	}
	return json.Marshal(given)
}

// ownCard is the card of the run that the caller is inside, if any. It is never guessed from what an
// agent has open: a process that lost its run would then speak for another card.
func (c Caller) ownCard(ctx context.Context) (string, error) {
	if c.Card != "" {
		return c.Card, nil
	}
	answer, err := client.CurrentRun(ctx, c.Client)
	return client.Value(answer.CurrentRun).Card.Id, err
}

func result(text string, err error) *sdk.CallToolResult {
	if err != nil {
		refusal := fault.From(err)
		text = fmt.Sprintf("%s: %s", refusal.Code, refusal.Message)
	}
	return &sdk.CallToolResult{
		IsError: err != nil,
		Content: []sdk.Content{&sdk.TextContent{Text: display.Text(plaintext.CutMiddle(text, maxResultChars))}},
	}
}

func (t tool) definition() *sdk.Tool {
	// A tool that does not say is taken to destroy things and to reach outside, and Codex then wants a person's approval.
	return &sdk.Tool{Name: t.name, Description: t.description, InputSchema: schemaOf(t.arguments), Annotations: &sdk.ToolAnnotations{
		ReadOnlyHint:    t.traits&reads != 0,
		DestructiveHint: new(strings.HasSuffix(t.name, "_delete") || t.name == "card_purge"),
		OpenWorldHint:   new(false),
	}}
}

// schemaOf describes a type as document.Arguments reads it.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	known := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {Type: "object"}, reflect.TypeFor[time.Time](): {Type: "string"}}
	for enum, values := range document.Enums {
		known[enum] = &jsonschema.Schema{Type: "string"}
		for _, value := range values {
			known[enum].Enum = append(known[enum].Enum, scalar.Spell(value))
		}
	}
	describe := func(t reflect.Type) *jsonschema.Schema {
		schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
		if err != nil {
			panic(err) // A tool's arguments are ours, and every test lists them.
		}
		return schema
	}
	known[reflect.TypeFor[client.CardFilter]()] = describe(reflect.TypeFor[flatFilter]())
	schema := describe(t)
	shorten(schema)
	return schema
}

// flatFilter stands for a filter, whose own filters no finite schema could spell out.
type flatFilter struct {
	client.CardFilter

	Or  []json.RawMessage `json:"or" jsonschema:"Filters, of which one must match"`
	Not *json.RawMessage  `json:"not" jsonschema:"A filter that must not match"`
}

// shorten makes what may be null optional instead: a union costs tokens, and some models' APIs refuse it. The card is
// optional too, since it defaults to the caller's.
func shorten(schema *jsonschema.Schema) {
	if len(schema.Types) > 0 {
		schema.Type, schema.Types = schema.Types[len(schema.Types)-1], nil
	}
	if schema.Items != nil {
		shorten(schema.Items)
	}
	fields, required := schema.Properties, schema.Required
	schema.Properties, schema.Required, schema.AdditionalProperties = nil, nil, nil
	if len(fields) > 0 {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for i, name := range schema.PropertyOrder {
		key := document.SnakeCase(name)
		if slices.Contains(required, name) && fields[name].Types == nil && name != "card" {
			schema.Required = append(schema.Required, key)
		}
		shorten(fields[name])
		schema.Properties[key] = fields[name]
		schema.PropertyOrder[i] = key
	}
}
