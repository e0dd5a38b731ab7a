package lane

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/work/sandbox"
)

var (
	// otherDoors lead to the board as someone other than the run. No worker has them.
	otherDoors = []string{"SB_ORG_DB_URL", "ORG_TOKEN", "ORG_AGENT", datadir.Variable}
	// databaseVariables may lead to the board's database. A worker has them only from its agent's file.
	databaseVariables = []string{
		"DATABASE_URL", "DATABASE_LISTEN_URL", "PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER",
		"PGPASSWORD", "PGPASSFILE", "PGSERVICE", "PGSERVICEFILE", "PGSSLCERT", "PGSSLKEY", "PGOPTIONS",
	}
	// plainVariables, with LC_*, are all that a worker with a file of its own takes from the lane. Any
	// other could be a credential.
	plainVariables = []string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "BOARD_RETRY",
	}
)

// environment is the worker's, less what names its run. It also returns the secrets in it. An error goes to the
// board, so it never holds a variable's value.
func (l *lane) environment(agent string) (map[string]string, secrets, error) {
	path := l.EnvFile
	if l.EnvDir != "" && path == "" {
		path = filepath.Join(l.EnvDir, agent+".env")
	}
	env := inherited(l.Environ, path != "")
	before := maps.Clone(env)
	if path != "" {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("the agent %s has no environment file; create %s", agent, path)
		}
		if err == nil {
			err = readEnvFile(content, env)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the environment file of the agent %s, %s, cannot be used: %w", agent, path, err)
		}
	}
	var found secrets
	for name, value := range env {
		if isSecret(name, value, before[name] != value) {
			found = found.with(value)
		}
	}
	maps.DeleteFunc(env, func(name, value string) bool {
		return slices.Contains(otherDoors, name) || l.Token != "" && strings.Contains(value, l.Token)
	})
	return env, found, nil
}

// shell is the same for every agent, so that a check means the same in a run and in the queue. It has no token of the board's.
func (l *lane) shell() sandbox.Shell {
	env := inherited(l.Environ, false)
	var found secrets
	maps.DeleteFunc(env, func(name, value string) bool {
		if isSecret(name, value, false) {
			found = found.with(value)
		}
		return strings.HasPrefix(name, "BOARD_") || slices.Contains(otherDoors, name) || l.Token != "" && strings.Contains(value, l.Token)
	})
	return sandbox.Shell{Env: env, Hidden: l.ownSecrets(), Copy: found.copy}
}

// variables name the run to its worker. An agent's file cannot change them.
func (r *run) variables() map[string]string {
	return map[string]string{
		"BOARD_URL": r.board.URL(), "BOARD_TOKEN": r.won.RunToken, connect.LaneVariable: "1",
		"BOARD_CARD": r.won.Card.Id, "BOARD_RUN": r.won.Run.Id, "BOARD_AGENT": r.won.Run.Agent.Name, client.OutboxVariable: r.outbox,
	}
}

// inherited is the part of the lane's environment that a worker gets.
func inherited(environ []string, plainOnly bool) map[string]string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		plain := slices.Contains(plainVariables, name) || strings.HasPrefix(name, "LC_")
		database := slices.Contains(databaseVariables, name) ||
			strings.HasPrefix(value, "postgres://") || strings.HasPrefix(value, "postgresql://")
		if plain || !plainOnly && !database {
			env[name] = value
		}
	}
	return env
}

// TokenIn returns the BOARD_TOKEN that an agent's env file sets, if any.
func TokenIn(envFile string) string {
	env := map[string]string{}
	if content, err := os.ReadFile(envFile); err != nil || readEnvFile(content, env) != nil {
		return "" // Check says what is wrong with the file.
	}
	return strings.TrimSpace(env["BOARD_TOKEN"])
}
