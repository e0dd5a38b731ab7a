package client

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/Khan/genqlient/graphql"

	"agentboard/store/fault"
)

// request is an operation made ready to send, perhaps several times.
type request struct {
	body []byte
	// repeatable says that sending it twice has the effect of sending it once.
	repeatable bool
	// wait is how long the server was asked to hold its answer.
	wait time.Duration
}

// encode writes an operation as JSON. Unset variables and input fields are left out, so that the
// schema's defaults apply and an older server is not sent fields that it does not know. genqlient's
// omitempty cannot do that: it would also drop a required false and a list that was emptied on purpose.
func encode(operation *graphql.Request, idempotencyKey string) (request, error) {
	e := encoder{key: idempotencyKey}
	variables, err := e.value("", reflect.ValueOf(operation.Variables))
	if err != nil {
		return request{}, err
	}
	var body bytes.Buffer
	out := json.NewEncoder(&body)
	out.SetEscapeHTML(false)
	if err := out.Encode(graphql.Request{Query: operation.Query, OpName: operation.OpName, Variables: variables}); err != nil {
		return request{}, fault.New(fault.Invalid, "the request cannot be written as JSON: %v", err)
	}
	isQuery := strings.HasPrefix(strings.TrimSpace(operation.Query), "query")
	return request{body: body.Bytes(), repeatable: isQuery || e.repeatable, wait: e.wait}, nil
}

type encoder struct {
	key        string
	repeatable bool
	wait       time.Duration
}

func (e *encoder) value(name string, v reflect.Value) (any, error) {
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil, nil
	}
	switch input := v.Interface().(type) {
	case json.Marshaler:
		return input, nil
	case CardHeartbeatInput, TokenRevokeInput, ImportAppendInput, TransferDiscardInput:
		e.repeatable = true
	case ImportCommitInput, ExportCreateInput, MemberUpdateInput, BoardUpdateInput, TeamUpdateInput, ProjectUpdateInput, FeatureUpdateInput:
		e.wait = time.Hour
	case RunLogAppendInput:
		e.repeatable = input.Offset != nil
	}
	switch v.Kind() {
	case reflect.Struct:
		return e.object(v)
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			var err error
			if list[i], err = e.value(name, v.Index(i)); err != nil {
				return nil, err
			}
		}
		return list, nil
	case reflect.String:
		// encoding/json would replace the bad bytes and say nothing.
		if !utf8.ValidString(v.String()) {
			return nil, fault.New(fault.Invalid, "%s is not valid UTF-8; convert the text and try again", name)
		}
	default:
	}
	return v.Interface(), nil
}

func (e *encoder) object(v reflect.Value) (map[string]any, error) {
	object := map[string]any{}
	for field, value := range v.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		unset := (value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice) && value.IsNil()
		switch {
		case name == "idempotencyKey" && unset && e.key != "":
			object[name], e.repeatable = e.key, true
			continue
		case unset:
			continue
		case name == "idempotencyKey":
			e.repeatable = true
		case name == "waitSeconds":
			e.wait = time.Duration(max(0, min(reflect.Indirect(value).Int(), MaxWaitSeconds))) * time.Second
		}
		var err error
		if object[name], err = e.value(name, value); err != nil {
			return nil, err
		}
	}
	return object, nil
}
