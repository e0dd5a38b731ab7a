schema: ../../../schema.graphqls
operations: operations/*.graphql
generated: generated.go
package: client
optional: pointer
bindings:
  Time:
    type: time.Time
  JSON:
    type: encoding/json.RawMessage
  Int64:
    type: int64
