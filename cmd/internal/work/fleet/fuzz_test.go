package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/store/fault"
)

func FuzzFile(f *testing.F) {
	f.Add("agents:\n  Ada: &a {runtime: Claude-Code, silence: 90, sandbox: no, env: keys/ada.env, writable: ~/.npm, role: worker}\n  bob: {<<: *a}\n")
	f.Add("agents:\n  lint:\n    runtime: shell\n    command: [./lint.sh]\n    usage: codex\n    concurrency: 2\n    env-dir: keys\n")
	f.Add("agents: {a: {runtime: codex}}\nrepos:\n  app:\n    check:\n    - go vet\n    - go test\n    timeout: 5m\n  b: {land: pull-request, remote: origin, checks: {a: b}}\n")
	f.Add(`{"agents": {"a": {"runtime": "x", "acp": ["gemini", "--acp"]}}, "repos": {"r": {"check": "make"}}}`)
	f.Add("agents:\n\tada:")
	path := filepath.Join(f.TempDir(), DefaultFile)
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := Load(path)
		if err != nil {
			if !fault.Is(err, fault.Invalid) && !fault.Is(err, fault.TooLarge) || !strings.HasPrefix(fault.From(err).Message, path) {
				t.Fatalf("%v is no refusal that names the file", err)
			}
			return
		}
		for _, name := range file.names() {
			c := file.lane(name)
			if c.Runtime == "" || isPerson(c.Runtime) || len(c.Command) == 0 && !hasDriver(c.Runtime) || !filepath.IsAbs(c.Dir) {
				t.Fatalf("the lane of %q cannot run: %+v", name, c)
			}
		}
		for name := range file.Repos {
			if spec := file.spec(name); !filepath.IsAbs(spec.Path) || spec.Timeout <= 0 {
				t.Fatalf("the repo %q cannot be used: %+v", name, spec)
			}
		}
	})
}
