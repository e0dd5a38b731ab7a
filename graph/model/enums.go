package model

import (
	"fmt"
	"io"
	"strings"

	"github.com/99designs/gqlgen/graphql"
)

// An enum holds the word that SQL uses, such as "needs-owner" for NEEDS_OWNER. The schema checks the choices.
type (
	// CardStatus is described in the schema, as are its values.
	CardStatus string
	// CardKind is described in the schema, as are its values.
	CardKind string
	// WorkType is described in the schema, as are its values.
	WorkType string
	// BlockKind is described in the schema, as are its values.
	BlockKind string
	// RelationKind is described in the schema, as are its values.
	RelationKind string
	// RunOutcome is described in the schema, as are its values.
	RunOutcome string
	// Trouble is described in the schema, as are its values.
	Trouble string
	// StepKind is described in the schema, as are its values.
	StepKind string
	// Role is described in the schema, as are its values.
	Role string
	// CardSort is described in the schema, as are its values.
	CardSort string
	// FeatureStage is described in the schema, as are its values.
	FeatureStage string
	// StatsGroup is described in the schema, as are its values.
	StatsGroup string
	// InboxKind is described in the schema, as are its values.
	InboxKind string
	// ReportSection is described in the schema, as are its values.
	ReportSection string
	// ReportState is described in the schema, as are its values.
	ReportState string
	// Land is described in the schema, as are its values.
	Land string
	// RepoState is described in the schema, as are its values.
	RepoState string
	// ChangeState is described in the schema, as are its values.
	ChangeState string
	// LandingStep is described in the schema, as are its values.
	LandingStep string
	// TakeoverStep is described in the schema, as are its values.
	TakeoverStep string
	// SpendGroup is described in the schema, as are its values.
	SpendGroup string
	// CardGrouping is described in the schema, as are its values.
	CardGrouping string
	// OrgChangeKind is described in the schema, as are its values.
	OrgChangeKind string
	// OrgChangeAction is described in the schema, as are its values.
	OrgChangeAction string
	// InboxAction is described in the schema, as are its values.
	InboxAction string
	// Period is described in the schema, as are its values.
	Period string
	// DigestKind is described in the schema, as are its values.
	DigestKind string
)

func marshalWord[W ~string](w io.Writer, word W) {
	graphql.MarshalString(strings.ToUpper(strings.ReplaceAll(string(word), "-", "_"))).MarshalGQL(w)
}

func unmarshalWord[W ~string](word *W, value any) error {
	name, ok := value.(string)
	if !ok {
		return fmt.Errorf("%v is not the name of an enum value", value)
	}
	*word = W(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
	return nil
}

// MarshalGQL writes the GraphQL name.
func (e CardStatus) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *CardStatus) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e CardKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *CardKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e WorkType) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *WorkType) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e BlockKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *BlockKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e RelationKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *RelationKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e RunOutcome) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *RunOutcome) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e Role) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *Role) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e CardSort) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *CardSort) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e FeatureStage) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *FeatureStage) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e StatsGroup) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *StatsGroup) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e InboxKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *InboxKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e ReportSection) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *ReportSection) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e ReportState) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *ReportState) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e Trouble) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *Trouble) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e StepKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *StepKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e SpendGroup) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *SpendGroup) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e CardGrouping) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *CardGrouping) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e OrgChangeKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *OrgChangeKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e OrgChangeAction) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *OrgChangeAction) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e InboxAction) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *InboxAction) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e Land) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *Land) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e RepoState) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *RepoState) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e ChangeState) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *ChangeState) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e LandingStep) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *LandingStep) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e TakeoverStep) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *TakeoverStep) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e Period) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *Period) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }

// MarshalGQL writes the GraphQL name.
func (e DigestKind) MarshalGQL(w io.Writer) { marshalWord(w, e) }

// UnmarshalGQL reads the GraphQL name.
func (e *DigestKind) UnmarshalGQL(value any) error { return unmarshalWord(e, value) }
