package mcp

import (
	"fmt"
	"strings"
	"testing"
)

func TestCallsInFlightAreAnsweredAfterTheInputEnds(t *testing.T) {
	const calls = 50
	var in, out strings.Builder
	fmt.Fprintln(&in, `{"jsonrpc": "2.0", "id": "first", "method": "initialize", "params": `+
		`{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`)
	fmt.Fprintln(&in, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	for id := range calls {
		fmt.Fprintf(&in, `{"jsonrpc": "2.0", "id": %d, "method": "tools/list"}`+"\n", id)
	}
	if err := ServeStdio(t.Context(), Config{}, Caller{}, strings.NewReader(in.String()), &out); err != nil {
		t.Error(err)
	}
	if got := strings.Count(out.String(), `"serverInfo"`) + strings.Count(out.String(), `"card_claim"`); got != calls+1 {
		t.Errorf("%d of %d calls were answered", got, calls+1)
	}
}
