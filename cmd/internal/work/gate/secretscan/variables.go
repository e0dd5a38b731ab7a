package secretscan

import (
	"strings"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/sandbox/environment"
)

// MarkedIn returns the variables of a file whose names mark them as secret. Some other program reads that file, so a line
// that breaks the rules of an agent's env file is taken as it stands.
func MarkedIn(content []byte) map[string]string {
	env := map[string]string{}
	if environment.ParseFile(content, env) == nil {
		return environment.Marked(env)
	}
	for line := range strings.Lines(plaintext.Text(content)) {
		name, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if _, whole := env[strings.TrimSpace(name)]; assigns && !whole && environment.ParseFile([]byte(line), env) != nil {
			env[strings.TrimSpace(name)] = strings.Trim(value, " \t\"'")
		}
	}
	return environment.Marked(env)
}
