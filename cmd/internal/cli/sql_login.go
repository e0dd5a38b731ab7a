package cli

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/store"
	"agentboard/store/fault"
	"agentboard/store/localpg"
)

func init() { register(groupConnect, sqlLoginVerb) }

// maxRoleBytes is where PostgreSQL would cut a name without saying so.
const maxRoleBytes = 63

type sqlLogin struct {
	Name      string `json:"name"`
	Role      string `json:"role"`
	URL       string `json:"url"`
	Statement string `json:"statement"`
	Created   bool   `json:"created"`
}

func sqlLoginVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql-login NAME",
		Short: "Create a PostgreSQL login for psql or SB_ORG_DB_URL, and print its URL",
		Long: `Create a PostgreSQL login, and print its URL. It is made in the database at DATABASE_URL, or else
in the private PostgreSQL of the server on this machine.

The login is in the role board_agent, and acts as whoever's bearer token it sets as org.token.
With --trusted it is in sb_org instead, and can act as any member, the owner too, by setting
org.agent. Where the database's user may not create roles, the statement for an administrator
is printed with the URL.`,
		Example: `  board sql-login agents
  export SB_ORG_DB_URL=$(board sql-login scripts --trusted --agent owner)`,
	}
	trusted := cmd.Flags().Bool("trusted", false, "put it in sb_org, which can act as anyone")
	agent := cmd.Flags().String("agent", "", "with --trusted: have the URL set org.agent to this `AGENT`")
	printOnly := cmd.Flags().Bool("print", false, "print the statement and do not run it")
	return a.localVerb(cmd, func(ctx context.Context, args []string) error {
		if *agent != "" && !*trusted || strings.ContainsAny(*agent, " \t\\") {
			return fault.New(fault.Invalid, "--agent takes a member's name, and needs --trusted; any other login sets org.token")
		}
		if args[0] == "" || len(args[0]) > maxRoleBytes {
			return fault.New(fault.Invalid, "a login's name has 1 to %d bytes", maxRoleBytes)
		}
		admin, err := a.adminURL()
		if err != nil {
			return err
		}
		login, err := planLogin(admin, args[0], cmp.Or(yes(*trusted, "sb_org"), "board_agent"), *agent)
		if err != nil {
			return err
		}
		if !*printOnly {
			err = login.create(ctx, admin)
		}
		if err != nil && !fault.Is(err, fault.Forbidden) {
			return err
		}
		if !login.Created && !a.json {
			a.note("The URL works once an administrator has run:\n\n  %s\n", login.Statement)
		}
		return errors.Join(a.print(login, login.URL), err)
	})
}

func (a *App) adminURL() (string, error) {
	if address := a.env("DATABASE_URL"); address != "" {
		return address, nil
	}
	dir, err := datadir.Dir()
	if err != nil {
		return "", err
	}
	content, err := os.ReadFile(filepath.Join(dir, localpg.URLFile))
	if err != nil {
		return "", fault.New(fault.Invalid, "found no private PostgreSQL (%v); run this where `board serve` runs, or set DATABASE_URL", err)
	}
	return strings.TrimSpace(string(content)), nil
}

func connectAdmin(ctx context.Context, admin string) (*pgx.Conn, error) {
	config, err := store.ParseURL(admin)
	if err != nil {
		return nil, fault.New(fault.Invalid, "DATABASE_URL is not a PostgreSQL URL")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // It may go through PgBouncer.
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "%v; the private PostgreSQL runs only while `board serve` does", err)
	}
	return conn, nil
}

func planLogin(admin, name, role, agent string) (*sqlLogin, error) {
	config, err := pgconn.ParseConfig(admin)
	if err != nil {
		return nil, fault.New(fault.Invalid, "DATABASE_URL is not a PostgreSQL URL")
	}
	address, err := url.Parse(admin)
	if err != nil || !strings.HasPrefix(address.Scheme, "postgres") {
		place := url.Values{"host": {config.Host}, "port": {strconv.Itoa(int(config.Port))}}
		address = &url.URL{Scheme: "postgres", RawQuery: place.Encode()}
	}
	settings := address.Query()
	for _, private := range []string{"user", "password", "options", "sslpassword", "sslcert", "sslkey"} {
		settings.Del(private)
	}
	maps.DeleteFunc(settings, func(name string, _ []string) bool { return strings.HasPrefix(name, "pool_") }) // psql knows none of them.
	if agent != "" {
		settings.Set("options", "-c org.agent="+agent)
	}
	password := rand.Text()
	address.User, address.Path = url.UserPassword(name, password), "/"+cmp.Or(config.Database, config.User)
	address.RawQuery = strings.ReplaceAll(settings.Encode(), "+", "%20") // libpq does not read + as a space.
	verifier, err := scramVerifier(password)
	return &sqlLogin{
		Name: name, Role: role, URL: address.String(),
		Statement: fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s' IN ROLE %s;", pgx.Identifier{name}.Sanitize(), verifier, role),
	}, err
}

// scramVerifier is a password as PostgreSQL stores it (RFC 5803), so that the password itself is in
// no statement and no log.
func scramVerifier(password string) (string, error) {
	const iterations = 4096
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}

func (l *sqlLogin) create(ctx context.Context, admin string) error {
	conn, err := connectAdmin(ctx, admin)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, l.Statement)
	l.Created = err == nil
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	const insufficientPrivilege, duplicateObject, undefinedObject = "42501", "42710", "42704"
	switch refusal.Code {
	case insufficientPrivilege:
		return fault.New(fault.Forbidden, "the database's user may not create this login")
	case duplicateObject:
		return fault.New(fault.Conflict, "a role named %s exists; choose another name, or remove that with DROP ROLE", l.Name)
	case undefinedObject:
		return fault.New(fault.Invalid, "this PostgreSQL has no role %s; start `board serve` on it once", l.Role)
	}
	return fault.New(fault.Invalid, "%s", refusal.Message)
}
