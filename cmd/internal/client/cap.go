package client

import (
	"cmp"
	"strings"
)

// CapIsOn reports whether a cap has this agent, project and board, and this period if one is given.
func CapIsOn(k Cap, on CapDeleteInput) bool {
	same := func(a, b *string) bool { return strings.EqualFold(Value(a), Value(b)) }
	return same(k.Agent, on.Agent) && same(k.Project, on.Project) && same(k.Board, on.Board) && k.Per == cmp.Or(Value(on.Per), k.Per)
}
