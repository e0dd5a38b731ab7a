package connect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/store/fault"
)

// DefaultURL is where `board serve` listens unless told otherwise.
const DefaultURL = "http://127.0.0.1:7420"

// LaneVariable is set for a lane's workers. One that drops its run token then has no credential at all,
// rather than the saved login or the owner's token of the user who started the lane.
const LaneVariable = "BOARD_LANE"

// Options steer the choice of a connection.
type Options struct {
	// LookupEnv reads the environment. Default: os.LookupEnv.
	LookupEnv func(string) (string, bool)
	// Unattended rules out the local server's owner.token, so that a bot never acts as the owner by accident.
	Unattended bool
}

// Target is a board, and a credential for it. One of URL and DatabaseURL is set.
type Target struct {
	URL         string
	DatabaseURL string
	Token       string
	// Agent is whom a trusted database login acts as.
	Agent string
	// Source says, for a person, where the choice came from.
	Source string
}

// Choose picks the first of: BOARD_URL and BOARD_TOKEN; SB_ORG_DB_URL; what `board login` saved; the
// local server's data folder. One that is set but unusable is an error: Choose never falls back to the next.
func Choose(options Options) (Target, error) {
	lookup := options.LookupEnv
	if lookup == nil {
		lookup = os.LookupEnv
	}
	address, hasURL := lookup("BOARD_URL")
	token, hasToken := lookup("BOARD_TOKEN")
	if _, inLane := lookup(LaneVariable); hasURL || hasToken || inLane {
		return fromVariables(strings.TrimSpace(address), strings.TrimSpace(token))
	}
	if database, ok := lookup("SB_ORG_DB_URL"); ok {
		return fromDatabase(database, func(name string) string {
			value, _ := lookup(name)
			return strings.TrimSpace(value)
		})
	}
	if saved, err := readLogin(); !errors.Is(err, fs.ErrNotExist) {
		return saved, err
	}
	if options.Unattended {
		return Target{}, fault.New(fault.Unauthenticated,
			"this command never uses the owner's token; make one with `board token create AGENT` and set BOARD_TOKEN")
	}
	return fromDataDir()
}

func fromVariables(address, token string) (Target, error) {
	if token == "" {
		return Target{}, fault.New(fault.Unauthenticated,
			"BOARD_TOKEN is empty or not set; set it to a token from `board token create AGENT`")
	}
	address, err := CheckURL(cmp.Or(address, LocalURL()))
	return Target{URL: address, Token: token, Source: "BOARD_TOKEN"}, err
}

func fromDatabase(database string, getenv func(string) string) (Target, error) {
	if strings.TrimSpace(database) == "" {
		return Target{}, fault.New(fault.Invalid, "SB_ORG_DB_URL is set but empty; give it a PostgreSQL URL, or unset it")
	}
	target := Target{DatabaseURL: database, Token: getenv("ORG_TOKEN"), Source: "SB_ORG_DB_URL"}
	if target.Token == "" {
		target.Agent = cmp.Or(getenv("ORG_AGENT"), getenv("BOARD_AGENT"))
	}
	return target, nil
}

func fromDataDir() (Target, error) {
	token, path, err := readDataFile(datadir.TokenFile)
	if err != nil || token == "" {
		return Target{}, fault.New(fault.Unauthenticated,
			"no board to talk to (%s cannot be read); start one with `board up` or `board serve`, run `board login URL`, or set BOARD_URL and BOARD_TOKEN",
			path)
	}
	return Target{URL: LocalURL(), Token: token, Source: path}, nil
}

// NeedsLocalServer reports whether no board is configured, and none is listening where this user's last did.
func NeedsLocalServer(ctx context.Context, lookup func(string) (string, bool)) bool {
	for _, name := range []string{"BOARD_URL", "BOARD_TOKEN", "SB_ORG_DB_URL", LaneVariable} {
		if _, set := lookup(name); set {
			return false
		}
	}
	if _, err := readLogin(); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	local, err := fromDataDir()
	if err != nil {
		return true
	}
	address, err := url.Parse(local.URL)
	if err != nil {
		return true
	}
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address.Host)
	return err != nil || connection.Close() != nil
}

// LocalURL is the address of the server that last started in this user's data folder, else DefaultURL.
func LocalURL() string {
	if address, _, err := readDataFile(datadir.URLFile); err == nil && address != "" {
		return address
	}
	return DefaultURL
}

func readDataFile(name string) (line, path string, err error) {
	dir, err := datadir.Dir()
	if err != nil {
		return "", name, err
	}
	path = filepath.Join(dir, name)
	content, err := os.ReadFile(path)
	return strings.TrimSpace(string(content)), path, err
}

// CheckURL accepts a server's address, with or without /graphql, and returns it without.
func CheckURL(address string) (string, error) {
	parsed, err := url.Parse(address)
	isHTTP := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
	if !isHTTP || parsed.Host == "" || parsed.User != nil {
		// The value is not shown: it may be a database URL with its password.
		return "", fault.New(fault.Invalid, "the board's address must look like %s or https://board.example.com", DefaultURL)
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/graphql"), nil
}
