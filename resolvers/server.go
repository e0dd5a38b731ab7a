// Package resolvers serves schema.graphqls from the store. A resolver turns its arguments into one store call.
package resolvers

import (
	"context"
	"log/slog"

	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/vektah/gqlparser/v2/ast"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

// Config is what the resolvers need.
type Config struct {
	Store *store.Store
	// Logger gets the causes of internal errors, which callers are not shown. The default discards them.
	Logger *slog.Logger
	// Version, NotesURL and PublicURL are the answers to Query.server.
	Version, NotesURL, PublicURL string
}

// NewServer returns the schema with its limits and errors. The caller adds transports, and puts a credential in each
// request's context with store.WithCredential.
func NewServer(config Config) *handler.Server {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	r := &root{store: config.Store, config: config}
	server := handler.New(graph.NewExecutableSchema(graph.Config{Resolvers: r}))
	server.SetQueryCache(undeferred{lru.New[*ast.QueryDocument](cachedQueries)})
	server.SetParserTokenLimit(maxTokens)
	server.SetErrorPresenter(r.present)
	server.SetRecoverFunc(r.recovered)
	server.Use(extension.Introspection{})
	server.Use(extension.AutomaticPersistedQuery{Cache: persisted{lru.New[string](persistedQueries)}})
	server.Use(rateLimit{config.Store})
	server.Use(costLimit{})
	server.AroundResponses(r.limitSize)
	server.AroundOperations(r.deliver)
	return server
}

type root struct {
	store  *store.Store
	config Config
}

type (
	query        struct{ *root }
	mutation     struct{ *root }
	subscription struct{ *root }
)

func (r *root) Query() graph.QueryResolver               { return query{r} }
func (r *root) Mutation() graph.MutationResolver         { return mutation{r} }
func (r *root) Subscription() graph.SubscriptionResolver { return subscription{r} }

func (r query) Server(ctx context.Context) (*model.ServerInfo, error) {
	info := &model.ServerInfo{Version: r.config.Version}
	if r.config.PublicURL != "" {
		info.PublicURL = &r.config.PublicURL
	}
	if r.config.NotesURL != "" {
		info.NotesURL = &r.config.NotesURL
	}
	_, err := r.store.Me(ctx)
	return info, err
}
