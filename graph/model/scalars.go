// Package model holds the API's types. Records are written by hand, with the names of their SQL columns as JSON
// tags; inputs and payloads are generated from the schema.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/99designs/gqlgen/graphql"
)

// JSON is the scalar for any JSON value, kept as its text.
type JSON []byte

// MarshalGQLContext writes the value as it is, within the answer's Room.
func (j JSON) MarshalGQLContext(ctx context.Context, w io.Writer) error {
	if !fits(ctx, len(j)) {
		j = JSON("null")
	}
	_, err := w.Write(j)
	return err
}

// UnmarshalGQLContext takes any value.
func (j *JSON) UnmarshalGQLContext(_ context.Context, value any) (err error) {
	*j, err = json.Marshal(value)
	return err
}

// MarshalJSON writes the value as it is.
func (j JSON) MarshalJSON() ([]byte, error) { return json.RawMessage(j).MarshalJSON() }

// UnmarshalJSON keeps the text of a column.
func (j *JSON) UnmarshalJSON(text []byte) error { return (*json.RawMessage)(j).UnmarshalJSON(text) }

// MarshalTime writes an instant in UTC, whatever the database's zone.
func MarshalTime(t time.Time) graphql.Marshaler {
	return graphql.MarshalString(t.UTC().Format(time.RFC3339Nano))
}

// UnmarshalTime requires a zone, since the server's would be a guess.
func UnmarshalTime(value any) (time.Time, error) {
	text, _ := value.(string)
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return t, fmt.Errorf("%.80q is not a time like 2027-01-31T09:00:00+01:00", fmt.Sprint(value))
	}
	return t, nil
}

// MarshalSerial writes a numeric key as an ID.
func MarshalSerial(id int64) graphql.Marshaler {
	return graphql.MarshalString(strconv.FormatInt(id, 10))
}

// UnmarshalSerial reads an ID as a numeric key.
func UnmarshalSerial(value any) (int64, error) { return graphql.UnmarshalInt64(value) }
