package mcp

import (
	"context"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/serve/routes"
)

// sender is what a tool needs of the HTTP request that called it.
type sender struct {
	// request ends when the sender hangs up or cancels, which must end a waiting claim: nobody would get the card.
	request context.Context
	caller  Caller
}

type senderKey struct{}

// Handler serves streamable HTTP from the server's own routes. It keeps no sessions, so any
// replica can answer, and each request is judged by its own bearer token. ?tools=all offers all tools.
func Handler(api http.Handler, version string) http.Handler {
	server := func(allTools bool) func() *sdk.Server {
		return sync.OnceValue(func() *sdk.Server {
			return newServer(Config{Version: version, AllTools: allTools}, func(ctx context.Context) (context.Context, Caller) {
				from, _ := ctx.Value(senderKey{}).(sender)
				return from.request, from.caller
			})
		})
	}
	few, all := server(false), server(true)
	streamable := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		if r.URL.Query().Get("tools") == "all" {
			return all()
		}
		return few()
	}, &sdk.StreamableHTTPOptions{
		Stateless: true,
		// That check refuses a reverse proxy on the same machine. It guards servers that trust whoever
		// reaches them; this one takes only a bearer token, which a hostile page does not have.
		DisableLocalhostProtection: true,
	})
	var waiting waits
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := Caller{Client: client.OnBehalfOf(api, r)}
		if _, err := client.Me(r.Context(), caller.Client); err != nil {
			routes.Refuse(w, err)
			return
		}
		request, done := waiting.watch(r)
		defer done()
		streamable.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), senderKey{}, sender{request: request, caller: caller})))
	})
}
