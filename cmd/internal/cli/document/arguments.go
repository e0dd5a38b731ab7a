package document

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
)

// Enums has the values of each of the API's enums that an input can hold.
var Enums = map[reflect.Type][]string{
	reflect.TypeFor[client.BlockKind]():     values(client.AllBlockKind),
	reflect.TypeFor[client.CardKind]():      values(client.AllCardKind),
	reflect.TypeFor[client.CardSort]():      values(client.AllCardSort),
	reflect.TypeFor[client.CardStatus]():    values(client.AllCardStatus),
	reflect.TypeFor[client.FeatureStage]():  values(client.AllFeatureStage),
	reflect.TypeFor[client.InboxAction]():   values(client.AllInboxAction),
	reflect.TypeFor[client.SpendGroup]():    values(client.AllSpendGroup),
	reflect.TypeFor[client.Period]():        values(client.AllPeriod),
	reflect.TypeFor[client.Land]():          values(client.AllLand),
	reflect.TypeFor[client.ReportSection](): values(client.AllReportSection),
	reflect.TypeFor[client.ReportState]():   values(client.AllReportState),
	reflect.TypeFor[client.RelationKind]():  values(client.AllRelationKind),
	reflect.TypeFor[client.Role]():          values(client.AllRole),
	reflect.TypeFor[client.RunOutcome]():    values(client.AllRunOutcome),
	reflect.TypeFor[client.StatsGroup]():    values(client.AllStatsGroup),
	reflect.TypeFor[client.StepKind]():      values(client.AllStepKind),
	reflect.TypeFor[client.Trouble]():       values(client.AllTrouble),
	reflect.TypeFor[client.WorkType]():      values(client.AllWorkType),
}

func values[T ~string](enum []T) []string {
	all := make([]string, len(enum))
	for i, value := range enum {
		all[i] = string(value)
	}
	return all
}

// Arguments fills the struct at into from the JSON object of a call, as leniently as a file is read:
// keys and words in any case, an id as a number, one value for a list. An unknown key is refused, and
// so is that of a required field which is set already. No content is an empty object.
func Arguments[T any](content []byte, into *T) error {
	content = bytes.TrimSpace(plaintext.DecodeBytes(content))
	if len(content) == 0 || string(content) == "null" {
		content = []byte("{}")
	}
	if !utf8.Valid(content) {
		return fault.New(fault.Invalid, "the request is not valid UTF-8")
	}
	if err := json.Unmarshal(content, new(json.RawMessage)); err != nil {
		return fault.New(fault.Invalid, "the request is not valid JSON: %v", err)
	}
	root, err := jsonDocument(string(content))
	if err != nil {
		return err
	}
	d := decoder{now: time.Now()}
	return d.decode(root, reflect.ValueOf(into).Elem())
}

// Key is a field's JSON name in snake_case.
func Key(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return SnakeCase(name)
}

// SnakeCase spells a name that is in camelCase as SQL does.
func SnakeCase(name string) string {
	var key strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			key.WriteByte('_')
		}
		key.WriteRune(unicode.ToLower(r))
	}
	return key.String()
}

// Required reports whether a call must give a field: one that cannot be nil, and is not omitempty.
func Required(field reflect.StructField) bool {
	kind := field.Type.Kind()
	return kind != reflect.Pointer && kind != reflect.Slice && !strings.HasSuffix(field.Tag.Get("json"), ",omitempty")
}

// Gives reports whether a call has a field of a struct, under any of the names that Arguments takes for it.
func Gives(arguments reflect.Type, call map[string]json.RawMessage, name string) bool {
	fields := map[string]bool{}
	for _, field := range reflect.VisibleFields(arguments) {
		fields[scalar.Fold(Key(field))] = true
	}
	for key := range call {
		if fieldFor(fields, key) == name {
			return true
		}
	}
	return false
}
