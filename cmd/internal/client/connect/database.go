package connect

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/jackc/pgx/v5/pgconn"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/serve/files"
	"agentboard/resolvers"
	"agentboard/store"
	"agentboard/store/fault"
)

// openDatabase runs the server's own schema in this process, over the target's database login.
func (t Target) openDatabase(ctx context.Context) (*client.Client, error) {
	database, err := store.Open(ctx, store.Config{URL: t.DatabaseURL, Direct: true})
	if err != nil {
		return nil, err
	}
	// With no server, there is no other log for the cause of an internal error.
	api := resolvers.NewServer(resolvers.Config{Store: database, Logger: slog.Default()})
	api.AddTransport(transport.POST{})
	api.AroundRootFields(func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
		if _, err := database.Authenticate(ctx); err != nil {
			graphql.AddError(ctx, explainLogin(err))
			return graphql.Null
		}
		return next(ctx)
	})
	mux := http.NewServeMux()
	mux.Handle("/graphql", api)
	files.Mount(mux, files.Config{Store: database, Logger: slog.Default(), Admit: func(r *http.Request) (context.Context, error) {
		if _, err := database.Authenticate(r.Context()); err != nil {
			return nil, explainLogin(err)
		}
		return r.Context(), nil
	}})
	c := client.InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credential := store.Credential{Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), Agent: t.Agent}
		mux.ServeHTTP(w, r.WithContext(store.WithCredential(r.Context(), credential)))
	}))
	return c.WithToken(t.Token).WithRetry(client.DefaultRetry, nil).Owning(database.Close), nil
}

// explainLogin adds what the server keeps from its callers, since here the login is the user's own.
func explainLogin(err error) error {
	refusal := fault.From(err)
	cause, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case refusal.Code == fault.Unauthenticated:
		return fault.New(refusal.Code, "%s. With SB_ORG_DB_URL, set ORG_TOKEN, or ORG_AGENT for a login in sb_org", refusal.Message)
	case answered && (strings.HasPrefix(cause.Code, "28") || cause.Code == "42501"):
		return fault.New(fault.Unauthenticated, "SB_ORG_DB_URL: %s; `board sql-login` makes a login", cause.Message)
	case answered && (cause.Code == "3D000" || cause.Code == "42883" || cause.Code == "42704"):
		return fault.New(fault.Invalid, "SB_ORG_DB_URL: %s; name a database that `board serve` has set up", cause.Message)
	case refusal.Code == fault.Unavailable && refusal.Unwrap() != nil:
		return fault.New(refusal.Code, "SB_ORG_DB_URL: %v", refusal.Unwrap())
	}
	return err
}
