package guess

import (
	"path"
	"slices"
	"strings"
)

const (
	nodeFiles   = "test/ tests/ __tests__/ __mocks__/ *.test.* *.spec.* *.snap package.json .npmrc"
	pythonFiles = "test/ tests/ test_*.py *_test.py tests.py conftest.py pytest.ini .pytest.ini tox.ini setup.cfg pyproject.toml"
)

// toolFiles are each tool's tests, their settings, and the file that defines its check. They are named whether or not
// they are there, since a new file of settings can switch a test off as well as an edit can.
var toolFiles = map[string]string{
	"go":      "*_test.go testdata/ go.work",
	"cargo":   "tests/ tests.rs .cargo/ Cargo.toml",
	"maven":   "**/src/test/ pom.xml .mvn/ mvnw",
	"gradle":  "**/src/test/ *.gradle *.gradle.kts gradle.properties gradlew",
	"bundler": "test/ spec/ .rspec Rakefile",
	"make":    "test/ tests/ Makefile GNUmakefile",
	"npm":     nodeFiles, "pnpm": nodeFiles, "yarn": nodeFiles, "bun": nodeFiles + " bunfig.toml",
	"uv": pythonFiles, "poetry": pythonFiles, "pip": pythonFiles,
}

// runnerFiles are those of each test runner that a package.json may name.
var runnerFiles = [][2]string{
	{"jest", "jest.config.* jest.setup.*"},
	{"vitest", "vitest.* vite.config.*"},
	{"mocha", ".mocharc*"},
	{"ava", "ava.config.* test.js"},
	{"jasmine", "spec/"},
	{"karma", "karma.conf.*"},
	{"playwright", "playwright.config.*"},
	{"node --test", "test.js test-*.js *-test.js *_test.js"},
}

var ciFiles = []string{
	".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/", ".buildkite/", ".travis.yml", "azure-pipelines.yml", "Jenkinsfile",
}

// protected names the files that say what passing means for some projects.
func protected(top folder, projects []project) (patterns []string) {
	add := func(names ...string) {
		for _, name := range names {
			if !slices.Contains(patterns, name) {
				patterns = append(patterns, name)
			}
		}
	}
	for _, p := range projects {
		add(strings.Fields(toolFiles[p.tool])...)
		if !strings.HasPrefix(toolFiles[p.tool], nodeFiles) {
			continue
		}
		f := folder{top.tree, p.dir}
		for _, runner := range runnerFiles {
			if matches(`\b`+runner[0]+`\b`, f.read("package.json")) {
				add(strings.Fields(runner[1])...)
			}
		}
		for word := range strings.FieldsSeq(readPackage(f, "package.json").script("test")) {
			if name := path.Join(p.dir, word); f.has(word) && matches(`^[\w./-]+$`, name) { // The script runs this file.
				add("/" + name)
			}
		}
	}
	for _, name := range ciFiles {
		if len(projects) > 0 && slices.ContainsFunc(top.paths, func(file string) bool { return strings.HasPrefix(file, name) }) {
			add(name)
		}
	}
	return patterns
}
