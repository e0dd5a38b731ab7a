package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/parse"
	"agentboard/cmd/internal/render"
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

// register adds a tool. The fields of Args are its arguments: `help` tags describe them, and those
// that cannot be nil are required unless omitempty. A string Card and a *string Run default to the caller's.
func register[Args any](name, description string, t traits, call func(context.Context, *client.Client, Args) (string, error)) {
	tools = append(tools, tool{
		name: name, description: description, traits: t, arguments: reflect.TypeFor[Args](),
		call: func(ctx context.Context, caller Caller, raw json.RawMessage) (string, error) {
			var args Args
			raw, err := caller.withOwnRun(ctx, raw, reflect.TypeFor[Args]())
			if err == nil {
				err = parse.Arguments(raw, &args)
			}
			if err != nil {
				return "", err
			}
			return call(ctx, caller.Client, args)
		},
	})
}

// withOwnRun adds the caller's card and run to arguments that take them and leave them out.
func (c Caller) withOwnRun(ctx context.Context, raw json.RawMessage, arguments reflect.Type) (json.RawMessage, error) {
	given := map[string]json.RawMessage{}
	if len(raw) > 0 && string(raw) != "null" && json.Unmarshal(raw, &given) != nil {
		return nil, fault.New(fault.Invalid, "the arguments must be an object")
	}
	// Models often send an empty value for an argument that they mean to leave out.
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == `""` || string(value) == "null" })
	if card, ok := arguments.FieldByName("Card"); ok && parse.Required(card) && given["card"] == nil {
		own, err := c.ownCard(ctx)
		if err != nil {
			return nil, err
		}
		if own != "" {
			given["card"] = json.RawMessage(strconv.Quote(own))
		}
	}
	if run, ok := arguments.FieldByName("Run"); ok && run.Type.Kind() == reflect.Pointer && given["run"] == nil && c.Run != "" {
		given["run"] = json.RawMessage(strconv.Quote(c.Run))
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
		Content: []sdk.Content{&sdk.TextContent{Text: render.Text(client.CutMiddle(text, maxResultChars))}},
	}
}

func (t tool) definition() *sdk.Tool {
	definition := &sdk.Tool{Name: t.name, Description: t.description, InputSchema: schemaOf(t.arguments)}
	if t.traits&reads != 0 {
		definition.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
	}
	return definition
}

// schemaOf describes a type as parse.Arguments reads it. The SDK's own inference makes each optional
// field a union with null, which costs tokens and which some models' APIs refuse.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema := &jsonschema.Schema{Type: "string"}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
	case t == reflect.TypeFor[json.RawMessage]():
		schema.Type = "object"
	case kind == reflect.Struct:
		schema.Type, schema.Properties = "object", map[string]*jsonschema.Schema{}
		for field := range t.Fields() {
			key, property := parse.Key(field), schemaOf(field.Type)
			property.Description = field.Tag.Get("help")
			schema.Properties[key], schema.PropertyOrder = property, append(schema.PropertyOrder, key)
			if parse.Required(field) && field.Name != "Card" {
				schema.Required = append(schema.Required, key)
			}
		}
	case kind == reflect.Slice:
		schema.Type, schema.Items = "array", schemaOf(t.Elem())
	case kind == reflect.Bool:
		schema.Type = "boolean"
	case kind == reflect.Float64:
		schema.Type = "number"
	case kind != reflect.String:
		schema.Type = "integer"
	}
	for _, value := range parse.Enums[t] {
		schema.Enum = append(schema.Enum, parse.Spell(value))
	}
	return schema
}
