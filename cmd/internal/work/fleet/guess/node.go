package guess

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// nodePackage is a package.json.
type nodePackage struct {
	Scripts        map[string]string
	PackageManager string
	Workspaces     json.RawMessage
}

func readPackage(f folder, name string) (p nodePackage) {
	_ = json.Unmarshal([]byte(f.read(name)), &p) // A field of another type is passed over, and the rest are read.
	return p
}

// script returns a script's text, or nothing for the stand-in that `npm init` writes.
func (p nodePackage) script(name string) string {
	if matches(`no test specified|^(echo [^&;|]*|true|exit 0)$`, p.Scripts[name]) {
		return ""
	}
	return p.Scripts[name]
}

var lockFiles = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}

// manager is how to call a package manager.
type manager struct {
	name, command, needs string
	// install, testAll and exec are whole commands. exec takes a line of shell, with the packages' programs on the PATH.
	install, testAll, exec string
}

// chooseManager goes by the packageManager field, and then by the lock file. A manager that is not installed comes
// through npx. Unlike corepack, that uses the person's mirror, and lets scripts call the manager by its name.
func chooseManager(f folder, p nodePackage) manager {
	name, version, _ := strings.Cut(p.PackageManager, "@")
	version = regexp.MustCompile(`^\d[\w.-]*`).FindString(version)
	m := manager{name: "npm", command: "npm", needs: "npm", testAll: "npm test --workspaces --if-present", exec: "npx --call"}
	use := func(program, release string) {
		m.name, m.command = program, "npx --yes "+program+"@"+release
		if f.installed(program) {
			m.command, m.needs = program, program
		}
	}
	switch {
	case name == "pnpm" || name == "" && f.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
		use("pnpm", cmp.Or(version, pnpmFor(f.read("pnpm-lock.yaml"))))
		m.install = m.command + " install" + when(f.has("pnpm-lock.yaml"), " --frozen-lockfile")
		m.testAll = m.command + " --recursive test"
	case name == "bun" || name == "" && f.has("bun.lock", "bun.lockb"):
		use("bun", cmp.Or(version, "1"))
		m.install = m.command + " install" + when(f.has("bun.lock", "bun.lockb"), " --frozen-lockfile")
		m.testAll = m.command + " run --filter '*' test"
	case name == "yarn" && !strings.HasPrefix(version, "1.") || name == "" && strings.Contains(f.read("yarn.lock"), "\n__metadata:"):
		// The yarn on a PATH is often Yarn 1, which can only hand over to a later release if that is committed.
		m.name, m.command = "yarn", "npx --yes --package @yarnpkg/cli-dist@"+cmp.Or(version, "4")+" yarn"
		if strings.Contains(f.read(".yarnrc.yml"), "yarnPath:") {
			use("yarn", "1")
		}
		m.install = m.command + " install" + when(f.has("yarn.lock"), " --immutable")
		m.testAll, m.exec = m.command+" workspaces foreach --all run test", m.command+" exec"
	case name == "yarn" || name == "" && f.has("yarn.lock"):
		use("yarn", cmp.Or(version, "1"))
		m.install = m.command + " install" + when(f.has("yarn.lock"), " --frozen-lockfile")
	case f.has("package-lock.json", "npm-shrinkwrap.json"):
		m.install = "npm ci"
	default:
		m.install = "npm install --no-package-lock"
	}
	return m
}

// pnpmFor is a version of pnpm that reads a lock file.
func pnpmFor(lock string) string {
	switch {
	case matches(`^lockfileVersion: '?5`, lock):
		return "7"
	case matches(`^lockfileVersion: '?6`, lock):
		return "8"
	}
	return "10"
}

func (m manager) run(script string) string {
	if script == "test" && m.name != "bun" { // `bun test` is Bun's own runner.
		return m.command + " test"
	}
	return m.command + " run " + quoted(script)
}

func nodeProject(f folder) project {
	if !f.has("package.json") {
		return project{}
	}
	if f.dir != "." && !f.has(lockFiles...) && readPackage(f.top(), "package.json").script("test") != "" {
		return project{} // With no lock file of its own, it is a part of the package at the top.
	}
	p := readPackage(f, "package.json")
	m := chooseManager(f, p)
	isWorkspace := p.Workspaces != nil || matches(`(?m)^packages:`, f.read("pnpm-workspace.yaml"))
	test, script := testCommand(p, m)
	hasTests := func(name string) bool { return readPackage(f, name).script("test") != "" }
	switch {
	case test != "":
	case isWorkspace && slices.ContainsFunc(f.find(`^([^/]+/){1,3}package\.json$`), hasTests):
		test = m.testAll
	case m.name == "bun" && f.find(`[._](test|spec)\.[jt]sx?$`) != nil:
		test = m.command + " test"
	}
	var builds []string
	for _, name := range neededBuilds(f, p, script, isWorkspace) {
		builds = append(builds, m.run(name))
	}
	return project{tool: m.name, needs: m.needs, setup: m.install, build: strings.Join(builds, " && "), test: test, coversSubfolders: isWorkspace}
}

// testCommand runs the package's tests once, and never waits for a file to change. It also returns the script's text.
func testCommand(p nodePackage, m manager) (command, script string) {
	watch := regexp.MustCompile(`\s--watch(All)?(=true)?(\s|$)`)
	for _, name := range []string{"test", "test:ci", "test:run", "test:once", "test:unit"} {
		switch script = p.script(name); {
		case script == "" || watch.MatchString(script) || matches(`\b(nodemon|vitest (watch|dev))\b`, script):
			continue
		case matches(`\bng test\b`, script) && !strings.Contains(script, "watch"):
			return m.exec + " " + quoted(script+" --watch=false"), script
		case matches(`\b(react-scripts|react-app-rewired|craco) test\b`, script), matches(`\bvitest($| -)`, script) && !strings.Contains(script, "--run"):
			return "CI=true " + m.run(name), script // These watch by default, except in CI.
		}
		return m.run(name), script
	}
	script = p.script("test")
	if watch.MatchString(script) && !strings.Contains(script, "\n") {
		return "CI=true " + m.exec + " " + quoted(strings.TrimSpace(watch.ReplaceAllString(script, " "))), script
	}
	return "", ""
}

// scriptCall matches a call of a package's script, and captures its name.
const scriptCall = `\b(?:npm|pnpm|yarn|bun)(?: +-[\w-]+)* +(?:run(?:-script)? +)?([\w:-]+)`

// neededBuilds names the scripts that must run before the tests. The project's CI knows best. Where that does not run
// the tests, a build is needed if they use built files, as the packages of a workspace use each other's.
func neededBuilds(f folder, p nodePackage, test string, isWorkspace bool) []string {
	isBuild := regexp.MustCompile(`^(build|compile|codegen|generate)(:|$)`).MatchString
	calls := func(text string) (names []string) {
		for _, call := range regexp.MustCompile(scriptCall).FindAllStringSubmatch(text, -1) {
			names = append(names, call[1])
		}
		return names
	}
	if slices.ContainsFunc(calls(p.Scripts["pretest"]+"\n"+test), isBuild) {
		return nil
	}
	testedInCI := false
	for _, job := range ciJobs(f.top()) {
		names := calls(job)
		at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "test") })
		if at < 0 {
			continue
		}
		testedInCI = true
		if builds := slices.DeleteFunc(names[:at], func(name string) bool { return !isBuild(name) || p.script(name) == "" }); len(builds) > 0 {
			return slices.Compact(builds)
		}
	}
	buildsItself := matches(`\b(turbo|nx|wireit|tsc)\b`, test) || p.Scripts["pretest"] != ""
	if p.script("build") == "" || buildsItself {
		return nil
	}
	if isWorkspace && !testedInCI || usesBuiltFiles(f, test) {
		return []string{"build"}
	}
	return nil
}

// usesBuiltFiles looks at the test script and the first few tests for a folder of output that is not committed.
func usesBuiltFiles(f folder, script string) bool {
	const sampled = 10
	tests := f.find(`^(tests?|__tests__)/[^/]+\.[cm]?[jt]s$`)
	for _, output := range []string{"dist", "build", "lib", "out"} {
		imports := func(name string) bool { return matches(`(from |require\()['"]\.\./`+output+`[/'"]`, f.read(name)) }
		if f.find(`^`+output+`/`) == nil && (matches(`[\s'"](\./)?`+output+`/`, script) || slices.ContainsFunc(tests[:min(len(tests), sampled)], imports)) {
			return true
		}
	}
	return false
}

// ciJobs returns the text of each job of the repository's CI, without comments. A file with no `jobs` is one job.
func ciJobs(top folder) (jobs []string) {
	for _, name := range top.find(`^(\.(github|forgejo|gitea)/workflows/[^/]+|\.circleci/config|\.gitlab-ci|\.travis)\.ya?ml$`) {
		text := regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(top.read(name), "")
		var file struct{ Jobs yaml.Node }
		if yaml.Unmarshal([]byte(text), &file) != nil || file.Jobs.Kind != yaml.MappingNode {
			jobs = append(jobs, text)
		}
		for _, job := range file.Jobs.Content {
			jobs = append(jobs, textOf(job))
		}
	}
	return jobs
}

func textOf(node *yaml.Node) string {
	lines := []string{node.Value}
	for _, child := range node.Content {
		lines = append(lines, textOf(child))
	}
	return strings.Join(lines, "\n")
}
