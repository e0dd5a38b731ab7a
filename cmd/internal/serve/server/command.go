package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/store/fault"
)

// Command returns `board serve`, which runs until its context ends.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Serve the API and the pages, after bringing the database up to date.

With DATABASE_URL the server uses that PostgreSQL (15 or newer). Without, it runs
a private one in its data folder, BOARD_DATA_DIR. The first start creates the
owner, writes their token to owner.token there, and prints a sign-in link.

Each flag can also be set in the environment: --public-url as BOARD_PUBLIC_URL.`,
		Example: `  board serve
  DATABASE_URL=postgres://board@db.internal/board board serve
  board serve --public-url https://board.example.com --trusted-proxies 127.0.0.1`,
		Args: cobra.NoArgs,
	}
	settings := newSettings("info")
	cmd.Flags().AddFlagSet(settings.flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := settings.start(cmd)
		if err != nil {
			return err
		}
		select {
		case <-cmd.Context().Done():
		case err = <-s.Failed():
		}
		s.config.Logger.Info("shutting down")
		return errors.Join(err, s.Close())
	}
	return cmd
}

// StartWithin starts the server of `board serve` for another command, with settings from the environment alone.
func StartWithin(cmd *cobra.Command) (*Server, error) { return newSettings("warn").start(cmd) }

// settings are what flags and variables choose.
type settings struct {
	flags               *pflag.FlagSet
	config              Config
	logLevel, logFormat string
}

func newSettings(logLevel string) *settings {
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	s := &settings{flags: flags}
	flags.StringVar(&s.config.Listen, "listen", DefaultListen, "`address` to serve on")
	flags.StringVar(&s.config.PublicURL, "public-url", "", "`URL` at which browsers reach the server through a proxy")
	flags.StringSliceVar(&s.config.TrustedProxies, "trusted-proxies", nil, "`networks` whose X-Forwarded-For and X-Forwarded-Proto are believed")
	flags.StringSliceVar(&s.config.CORSOrigins, "cors-origins", nil, "`origins` whose pages may call the API with a bearer token")
	flags.StringVar(&s.config.TLSCert, "tls-cert", "", "PEM `file` of the certificate chain, to serve HTTPS")
	flags.StringVar(&s.config.TLSKey, "tls-key", "", "PEM `file` of the certificate's key")
	flags.StringVar(&s.config.MetricsListen, "metrics-listen", "", "`address` to serve Prometheus metrics on")
	flags.StringVar(&s.config.NotesURL, "notes-url", "", "base `URL` that makes note paths in cards into links")
	flags.IntVar(&s.config.MaxStreamsPerMember, "max-streams-per-member", DefaultMaxStreamsPerMember, "most websockets and event streams that one member may hold")
	flags.IntVar(&s.config.MaxOperationsPerConnection, "max-operations-per-connection", DefaultMaxOperationsPerConnection, "most subscriptions on one websocket")
	flags.IntVar(&s.config.MaxRequestsPerSecond, "max-requests-per-second", DefaultMaxRequestsPerSecond, "each member's rate, apart from heartbeats and finishes")
	s.config.LeaseMinutes = flags.Int("lease-minutes", DefaultLeaseMinutes, "lease of a run whose claim, agent and board set none; 0 never expires")
	flags.StringVar(&s.logLevel, "log-level", logLevel, "debug, info, warn or error")
	flags.StringVar(&s.logFormat, "log-format", "text", "text or json")
	return s
}

func (s *settings) start(cmd *cobra.Command) (_ *Server, err error) {
	if err := readEnvironment(s.flags, &s.config); err != nil {
		return nil, fault.New(fault.Invalid, "%v", err)
	}
	if s.config.Logger, err = newLogger(cmd.ErrOrStderr(), s.logLevel, s.logFormat); err != nil {
		return nil, fault.New(fault.Invalid, "%v", err)
	}
	s.config.Version = cmd.Root().Version
	server, err := Start(cmd.Context(), s.config)
	if err == nil {
		server.greet(cmd.Context(), cmd.OutOrStdout())
	}
	return server, err
}

// readEnvironment sets each flag that was not given from its variable, and the
// settings that have no flag.
func readEnvironment(flags *pflag.FlagSet, config *Config) error {
	config.DatabaseURL = os.Getenv("DATABASE_URL")
	config.DatabaseListenURL = os.Getenv("DATABASE_LISTEN_URL")
	config.Owner = os.Getenv("ORG_OWNER")
	var err error
	config.DataDir, err = datadir.Dir()
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "BOARD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
			err = errors.Join(err, fmt.Errorf("%s: %q is not a valid %s", variable, value, flag.Value.Type()))
		}
	})
	return err
}

func newLogger(to io.Writer, levelName, format string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, fmt.Errorf("--log-level is %q; choose debug, info, warn or error", levelName)
	}
	options := &slog.HandlerOptions{Level: level}
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(to, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(to, options)), nil
	default:
		return nil, fmt.Errorf("--log-format is %q; choose text or json", format)
	}
}

// greet says where the server is. The link is a secret, so after the first
// start it goes only to a terminal, and not into a service's journal.
func (s *Server) greet(ctx context.Context, out io.Writer) {
	signIn := "run `board login-link`"
	file, isFile := out.(*os.File)
	if s.firstStart || (isFile && term.IsTerminal(int(file.Fd()))) {
		if link, err := s.ownerLink(ctx); err == nil {
			signIn = link + "  (works once, for 15 minutes)"
		} else {
			s.config.Logger.Debug("no sign-in link for the owner", "error", err)
		}
	}
	fmt.Fprintf(out, "Board is running at %s\n\n  Sign in   %s\n  API       %[1]s/graphql\n  Explorer  %[1]s/graphiql\n  Data      %[3]s\n\n",
		s.publicURL(), signIn, s.config.DataDir)
}
