// Package graph is the executable schema that gqlgen generates from schema.graphqls.
package graph

//go:generate go -C .. tool gqlgen generate
//go:generate go run ./retag -snake model/generated.go
