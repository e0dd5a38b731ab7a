schema:
  - schema.graphqls

exec:
  package: graph
  filename: graph/generated.go

model:
  package: model
  filename: graph/model/generated.go

# No resolver stubs are generated: resolvers/ has a file per noun, and the compiler names what is missing.
# A field that its struct in graph/model lacks gets a resolver.
autobind:
  - agentboard/graph/model

omit_complexity: true # resolvers/cost.go works from the query alone
omit_gqlgen_version_in_file_notice: true
omit_root_models: true
skip_mod_tidy: true
skip_validation: true

models:
  ID:
    model:
      - github.com/99designs/gqlgen/graphql.ID
      - agentboard/graph/model.Serial
  Int:
    model: github.com/99designs/gqlgen/graphql.Int
  Int64:
    model: github.com/99designs/gqlgen/graphql.Int64
  String:
    model: agentboard/graph/model.String
  Time:
    model: agentboard/graph/model.Time
  CardsHeartbeatResult:
    fields:
      error:
        fieldName: Refusal
  CardsFinishResult:
    fields:
      error:
        fieldName: Refusal
  RunLogsAppendResult:
    fields:
      error:
        fieldName: Refusal
