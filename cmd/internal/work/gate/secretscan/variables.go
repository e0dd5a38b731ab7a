package secretscan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/sandbox/environment"
)

// assignment finds a name and its value as an env file, JSON, YAML or TOML writes them, also in a comment.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"\r\n]*)"|'([^'\r\n]*)'|([^\s{\[]\S*))`)
})

// MarkedIn returns the values in a file whose names mark them as secret. Some other program reads that file, so it may
// be in any of the usual forms, and may give one name several values.
func MarkedIn(content []byte) map[string]string {
	env := map[string]string{}
	_ = environment.ParseFile(content, env) // What it could read has the values that span lines.
	marked := environment.Marked(env)
	for i, match := range assignment().FindAllStringSubmatch(plaintext.Text(content), -1) {
		for name, value := range environment.Marked(map[string]string{match[1]: cmp.Or(match[2], match[3], strings.Trim(match[4], `"'`))}) {
			if marked[name] != "" {
				name = fmt.Sprintf("%s (%d)", name, i+1)
			}
			if !slices.Contains(slices.Collect(maps.Values(marked)), value) {
				marked[name] = value
			}
		}
	}
	return marked
}
