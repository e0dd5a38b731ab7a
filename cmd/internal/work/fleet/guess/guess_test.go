package guess

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentboard/cmd/internal/work/git"
)

type files = map[string]string

// guessed commits the files, and returns the guess with a line for each part. A file that begins with #! is executable.
func guessed(t *testing.T, committed files, missing ...string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	for name, text := range committed {
		mode := os.FileMode(0o600)
		if strings.HasPrefix(text, "#!") {
			mode = 0o700
		}
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), mode))
	}
	repository := git.In(dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"})
	check(repository.Do(t.Context(), "init", "--template="))
	check(repository.Do(t.Context(), "add", "."))
	tree, err := repository.Run(t.Context(), "write-tree")
	check(err)
	// A fresh clone would not have this.
	check(os.WriteFile(filepath.Join(dir, "pnpm-lock.yaml"), nil, 0o600))

	commands, err := For(t.Context(), repository, tree, func(program string) bool { return !slices.Contains(missing, program) })
	check(err)
	lines := []string{commands.Setup}
	for _, c := range commands.Checks {
		lines = append(lines, c.Name+": "+c.Command)
	}
	if commands.Preview != "" {
		lines = append(lines, "preview: "+commands.Preview)
	}
	return strings.TrimSpace(strings.Join(append(lines, commands.Notes...), "\n"))
}

func TestEachKindOfProjectGetsCommandsThatWorkInAFreshClone(t *testing.T) {
	const (
		tested   = `{"scripts": {"test": "mocha"}}`
		built    = `{"scripts": {"build": "tsc", "test": "mocha"}}`
		npm      = "npm install --no-package-lock\n"
		venv     = "python3 -m venv .venv && .venv/bin/pip install "
		bundle   = "bundle config set --local path vendor/bundle && bundle install\n"
		yarn4    = "npx --yes --package @yarnpkg/cli-dist@4.4.1 yarn"
		workflow = ".github/workflows/ci.yml"
		none     = "No tests were found, so changes are not checked. Give the repo a `check` that says when a change is good."
	)
	pinned := func(manager string) string { return `{"packageManager": "` + manager + `", ` + tested[1:] }
	for name, c := range map[string]struct {
		files   files
		missing string
		want    string
	}{
		"Go, whose Makefile needs other tools": {files{"go.mod": "", "go.sum": "", "Makefile": "test: lint\n\trichgo test"}, "", "go mod download\ntest: go test ./..."},
		"vendored Go":                          {files{"go.mod": "", "go.sum": "", "vendor/modules.txt": ""}, "", "test: go test ./..."},
		"a Go workspace": {
			files{"go.work": "use (\n\t./api\n)", "api/go.mod": "", "api/a_test.go": "", "old/go.mod": "", "old/a_test.go": ""}, "",
			"api test: cd api && go test ./...",
		},
		"only a Makefile":   {files{"Makefile": "test := no\ncheck: all\n"}, "", "test: make check"},
		"a Cargo workspace": {files{"Cargo.toml": "[workspace]", "core/Cargo.toml": ""}, "", "cargo fetch\ntest: cargo test --workspace"},

		"npm":                    {files{"package.json": "\uFEFF" + tested + "\r\n", "package-lock.json": ""}, "", "npm ci\ntest: npm test"},
		"npm with no lock file":  {files{"package.json": tested}, "", npm + "test: npm test"},
		"pnpm":                   {files{"package.json": tested, "pnpm-lock.yaml": ""}, "", "pnpm install --frozen-lockfile\ntest: pnpm test"},
		"pnpm, not installed":    {files{"package.json": pinned("pnpm@9.1.0+sha512.1f")}, "pnpm", "npx --yes pnpm@9.1.0 install\ntest: npx --yes pnpm@9.1.0 test"},
		"a stale lock file":      {files{"package.json": pinned("npm@10.0.0"), "yarn.lock": "", "package-lock.json": ""}, "", "npm ci\ntest: npm test"},
		"Yarn 1":                 {files{"package.json": tested, "yarn.lock": ""}, "", "yarn install --frozen-lockfile\ntest: yarn test"},
		"Yarn 4, committed":      {files{"package.json": pinned("yarn@4.4.1"), "yarn.lock": "", ".yarnrc.yml": "yarnPath: y.cjs"}, "", "yarn install --immutable\ntest: yarn test"},
		"Yarn 4, not committed":  {files{"package.json": pinned("yarn@4.4.1"), "yarn.lock": ""}, "", yarn4 + " install --immutable\ntest: " + yarn4 + " test"},
		"Bun with a script":      {files{"package.json": tested, "bun.lock": ""}, "", "bun install --frozen-lockfile\ntest: bun run test"},
		"Bun's own runner":       {files{"package.json": "{}", "bun.lockb": "", "a.test.ts": ""}, "", "bun install --frozen-lockfile\ntest: bun test"},
		"npm's stand-in script":  {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "", none},
		"a broken package.json":  {files{"package.json": `{"scripts": `}, "", none},
		"watching by default":    {files{"package.json": `{"scripts": {"test": "react-scripts test"}}`}, "", npm + "test: CI=true npm test"},
		"watching, or else once": {files{"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest"}}`}, "", npm + "test: npm run test:ci"},
		"always watching":        {files{"package.json": `{"scripts": {"test": "jest --watchAll -i"}}`}, "", npm + "test: CI=true npx --call 'jest -i'"},
		"tests only in packages": {
			files{"package.json": `{"workspaces": ["p/*"], "scripts": {"build": "tsc -b"}}`, "p/a/package.json": tested}, "",
			npm + "build: npm run build\ntest: npm test --workspaces --if-present",
		},
		"CI builds first": {
			files{"package.json": built, workflow: "jobs:\n  a:\n    steps:\n    - run: npm run build\n    - run: npm test"}, "",
			npm + "build: npm run build\ntest: npm test",
		},
		"CI builds in another job": {
			files{"package.json": built, workflow: "jobs:\n  a:\n    steps:\n    - run: npm run build\n  b:\n    steps:\n    - run: npm test"}, "",
			npm + "test: npm test",
		},
		"tests of built files": {files{"package.json": built, "test/a.js": "require('../dist/a')"}, "", npm + "build: npm run build\ntest: npm test"},

		"uv": {
			files{"pyproject.toml": "[dependency-groups]\ndocs = ['sphinx']\ntests = ['pytest']", "uv.lock": "", "tests/test_a.py": ""}, "",
			"uv sync --frozen --group tests\ntest: uv run python -m pytest",
		},
		"Poetry": {
			files{"pyproject.toml": "[tool.poetry.group.qa.dependencies]\npytest = '*'", "test_a.py": ""}, "",
			"poetry install --no-interaction --with qa\ntest: poetry run python -m pytest",
		},
		"pip with an extra": {
			files{"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ndev = ['pytest']", "test_a.py": ""}, "",
			venv + "-e '.[dev]' pytest\ntest: .venv/bin/python -m pytest",
		},
		"Django":                   {files{"requirements.txt": "", "manage.py": "", "shop/tests.py": ""}, "", venv + "-r requirements.txt pytest\ntest: .venv/bin/python manage.py test\npreview: .venv/bin/python manage.py runserver"},
		"Python with no tests":     {files{"requirements.txt": "mkdocs"}, "", none},
		"Maven's wrapper":          {files{"pom.xml": "", "core/pom.xml": "", "mvnw": "#!", ".mvn/wrapper/maven-wrapper.properties": ""}, "", "test: ./mvnw --batch-mode test"},
		"a wrapper with no mode":   {files{"gradlew": "", "gradle/wrapper/gradle-wrapper.jar": ""}, "", "test: bash gradlew --no-daemon test"},
		"a wrapper with no jar":    {files{"gradlew": "#!", "build.gradle.kts": ""}, "", "test: gradle --no-daemon test"},
		"RSpec":                    {files{"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, "", bundle + "test: bundle exec rspec"},
		"Rake":                     {files{"Gemfile": "", "Rakefile": "", "test/a.rb": ""}, "", bundle + "test: bundle exec rake test"},
		"a tool that is missing":   {files{"pom.xml": ""}, "mvn", "test: mvn --batch-mode test\nThe checks need mvn, which is not on the PATH. Install it before `board up`."},
		"two projects in a folder": {files{"go.mod": "", "package.json": tested}, "", npm + "go test: go test ./...\nnpm test: npm test"},
		"projects in subfolders": {
			files{"go.mod": "", "ada's app/package.json": tested, "examples/a/package.json": tested, "android/build.gradle": ""}, "gradle",
			`(cd 'ada'\''s app' && npm install --no-package-lock)` + "\ntest: go test ./...\n" + `ada's app test: cd 'ada'\''s app' && npm test` +
				"\nThe tests in android are not checked, because gradle is not on the PATH.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := guessed(t, c.files, c.missing); got != c.want {
				t.Errorf("the guess is\n%s\nand should be\n%s", got, c.want)
			}
		})
	}
}

func TestProjectsPastTheLimitAreNamed(t *testing.T) {
	many := files{}
	for i := range maxProjects + 2 {
		many[fmt.Sprintf("crate%02d/Cargo.toml", i)] = ""
	}
	if got := guessed(t, many); strings.Count(got, "cargo test") != maxProjects || !strings.Contains(got, "leaves out 2, beginning with crate10") {
		t.Errorf("the guess is\n%s", got)
	}
}
