package client

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"agentboard/store/fault"
)

// request is an operation made ready to send, perhaps several times.
type request struct {
	body []byte
	// repeatable says that sending it twice has the effect of sending it once.
	repeatable bool
	// wait is how long the server may take over its answer, beyond the usual.
	wait time.Duration
}

// encode writes an operation as JSON, after giving the key to an input that takes one and has none. Unset fields are
// left out, so that the schema's defaults apply and an older server is not sent fields that it does not know.
func encode(operation *graphql.Request, idempotencyKey string) (req request, err error) {
	req.repeatable = strings.HasPrefix(strings.TrimSpace(operation.Query), "query")
	if input := inputOf(operation); input != nil {
		if keyed, ok := input.(interface{ GetIdempotencyKey() *string }); ok {
			if keyed.GetIdempotencyKey() == nil && idempotencyKey != "" {
				reflect.ValueOf(input).Elem().FieldByName("IdempotencyKey").Set(reflect.ValueOf(&idempotencyKey))
			}
			req.repeatable = keyed.GetIdempotencyKey() != nil
		}
		req.adjustFor(input)
	}
	req.adjustFor(operation.Variables)

	// Unlike encoding/json, this refuses bad bytes, and does not quietly replace them.
	req.body, err = json.Marshal(operation)
	if unfit, ok := errors.AsType[*jsontext.SyntacticError](err); ok && strings.Contains(err.Error(), "UTF-8") {
		return req, fault.New(fault.Invalid, "%s is not valid UTF-8; convert the text and try again", unfit.JSONPointer.LastToken())
	} else if err != nil {
		return req, fault.New(fault.Invalid, "the request cannot be written as JSON: %v", err)
	}
	return req, nil
}

// inputOf points at an operation's variable "input", or is nil.
func inputOf(operation *graphql.Request) any {
	if operation.Variables == nil {
		return nil
	}
	if input := reflect.Indirect(reflect.ValueOf(operation.Variables)).FieldByName("Input"); input.CanAddr() {
		return input.Addr().Interface()
	}
	return nil
}

// adjustFor marks the inputs that can be repeated without a key, and those that take long to answer.
func (r *request) adjustFor(input any) {
	switch input := input.(type) {
	case *CardHeartbeatInput, *TokenRevokeInput, *ImportAppendInput, *TransferDiscardInput:
		r.repeatable = true
	case *RunLogAppendInput:
		r.repeatable = input.Offset != nil
	case *ImportCommitInput, *ExportCreateInput, *MemberUpdateInput, *BoardUpdateInput, *TeamUpdateInput, *ProjectUpdateInput, *FeatureUpdateInput:
		r.wait = time.Hour // These may go through a whole history.
	case interface{ GetWaitSeconds() *int }:
		seconds := min(Value(input.GetWaitSeconds()), MaxWaitSeconds)
		r.wait = time.Duration(max(0, seconds)) * time.Second
	}
}
