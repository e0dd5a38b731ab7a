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
	"agentboard/cmd/internal/work/sandbox/environment"
)

var (
	// boardLogins would let a worker act on the board as someone other than its run. No worker has them.
	boardLogins = []string{"BOARD_TOKEN", "SB_ORG_DB_URL", "ORG_TOKEN", "ORG_AGENT", datadir.Variable}
	// databaseVariables may lead to the board's database. A worker has them only by name, or from its agent's file.
	databaseVariables = []string{
		"DATABASE_URL", "DATABASE_LISTEN_URL", "PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER",
		"PGPASSWORD", "PGPASSFILE", "PGSERVICE", "PGSERVICEFILE", "PGSSLCERT", "PGSSLKEY", "PGOPTIONS",
	}
)

// workerEnv is an agent's variables, less those that name its run.
type workerEnv struct {
	// env holds all that its worker has with no sandbox. fromFile holds those that its env file sets.
	env, fromFile map[string]string
	// secretVariables are the lane's and the file's whose names mark them as secret.
	secretVariables map[string]string
	// secrets are masked in all that the run sends.
	secrets environment.Secrets
}

// environment reads an agent's env file, if it has one. An error goes to the board, so it never holds a variable's value.
func (l *lane) environment(agent string) (own workerEnv, err error) {
	path := l.EnvFile
	if l.EnvDir != "" && path == "" {
		path = filepath.Join(l.EnvDir, agent+".env")
	}
	own = workerEnv{env: l.inherited(), secretVariables: environment.Marked(environment.Parse(l.Environ))}
	if path != "" {
		if own.fromFile, err = l.readEnvFile(path); errors.Is(err, fs.ErrNotExist) {
			return own, fmt.Errorf("the agent %s has no environment file; create %s", agent, path)
		} else if err != nil {
			return own, fmt.Errorf("the environment file of the agent %s, %s, cannot be used: %w", agent, path, err)
		}
		addSecrets(own.secretVariables, own.fromFile, path)
		own.secrets = own.secrets.WithFile(own.fromFile)
		own.env = environment.Plain(own.env)
		maps.Copy(own.env, l.withoutBoardLogins(own.fromFile))
	}
	own.secrets = own.secrets.WithAll(own.secretVariables)
	return own, nil
}

// readEnvFile returns the variables that a file sets. Its values may use the lane's plain ones.
func (l *lane) readEnvFile(path string) (map[string]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	before := environment.Plain(l.person())
	env := maps.Clone(before)
	err = environment.ParseFile(content, env)
	maps.DeleteFunc(env, func(name, value string) bool {
		old, had := before[name]
		return had && old == value
	})
	return env, err
}

// addSecrets adds a file's secret variables. One whose name is taken gets the file's name after its own.
func addSecrets(secrets, fromFile map[string]string, path string) {
	for name, value := range environment.Marked(fromFile) {
		if other, taken := secrets[name]; taken && other != value {
			name += " in " + filepath.Base(path)
		}
		secrets[name] = value
	}
}

// envFilesAt returns an env file, or those in a folder.
func envFilesAt(path string) (files []string) {
	if !isFolder(path) {
		return []string{path}
	}
	names, _ := fs.Glob(os.DirFS(path), "*.env") // The pattern is well formed.
	for _, name := range names {
		files = append(files, filepath.Join(path, name))
	}
	return files
}

// shell is the same for every agent, so that a check means the same in a run and in the queue. It has no token of the board's.
func (l *lane) shell() sandbox.Shell {
	person, secrets := l.person(), environment.Marked(environment.Parse(l.Environ))
	maps.DeleteFunc(person, func(name, _ string) bool { return strings.HasPrefix(name, "BOARD_") })
	for _, place := range absolute(append(slices.Clone(l.FleetEnv), l.EnvFile, l.EnvDir)) {
		for _, path := range envFilesAt(place) {
			fromFile, _ := l.readEnvFile(path) // That agent's own runs say what is wrong with it.
			addSecrets(secrets, fromFile, path)
		}
	}
	return sandbox.Shell{
		Env: environment.ForTools(person), Person: person, Hidden: l.ownSecrets(),
		Secrets: secrets, Copy: environment.Secrets{}.WithAll(secrets).Copy,
	}
}

// variables name the run to its worker. An agent's file cannot change them.
func (r *run) variables() map[string]string {
	return map[string]string{
		"BOARD_URL": r.board.URL(), "BOARD_TOKEN": r.won.RunToken, connect.LaneVariable: "1",
		"BOARD_CARD": r.won.Card.Id, "BOARD_RUN": r.won.Run.Id, "BOARD_AGENT": r.won.Run.Agent.Name, client.OutboxVariable: r.outbox,
	}
}

// person holds the variables of the lane's that can be named for a worker.
func (l *lane) person() map[string]string { return l.withoutBoardLogins(environment.Parse(l.Environ)) }

// withoutBoardLogins removes, in place, the variables through which a worker could act as someone else.
func (l *lane) withoutBoardLogins(env map[string]string) map[string]string {
	maps.DeleteFunc(env, func(name, value string) bool {
		return slices.Contains(boardLogins, name) || l.Token != "" && strings.Contains(value, l.Token)
	})
	return env
}

// inherited is the part of the lane's environment that a worker gets with no sandbox and no env file.
func (l *lane) inherited() map[string]string {
	env := l.person()
	maps.DeleteFunc(env, func(name, value string) bool {
		return slices.Contains(databaseVariables, name) || environment.IsDatabaseURL(value)
	})
	return env
}

// TokenIn returns the BOARD_TOKEN that an agent's env file sets, if any.
func TokenIn(envFile string) string {
	env := map[string]string{}
	if content, err := os.ReadFile(envFile); err != nil || environment.ParseFile(content, env) != nil {
		return "" // Check says what is wrong with the file.
	}
	return strings.TrimSpace(env["BOARD_TOKEN"])
}
