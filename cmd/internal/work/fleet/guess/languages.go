package guess

import (
	"regexp"
	"strings"
)

// goProject covers no subfolder, since `./...` stops at the edge of each module.
func goProject(f folder) (p project) {
	if !f.has("go.mod") {
		return p
	}
	if f.dir != "." {
		workspace := f.top().read("go.work")
		outsideWorkspace := workspace != "" && !matches(`(?m)[\s"](\./)?`+regexp.QuoteMeta(f.dir)+`/?("|\s|$)`, workspace)
		if outsideWorkspace || f.find(`_test\.go$`) == nil {
			return p
		}
	}
	p = project{tool: "go", needs: "go", test: "go test ./..."}
	if f.has("go.sum") && !f.has("vendor/modules.txt") {
		p.setup = "go mod download"
	}
	return p
}

func cargoProject(f folder) (p project) {
	if !f.has("Cargo.toml") {
		return p
	}
	p = project{tool: "cargo", needs: "cargo", setup: "cargo fetch", test: "cargo test", coversSubfolders: true}
	// Members that are left out of default-members often need another target or toolchain.
	if manifest := f.read("Cargo.toml"); matches(`(?m)^\[workspace\]`, manifest) && !strings.Contains(manifest, "default-members") {
		p.test += " --workspace"
	}
	return p
}

// javaProject takes the project's wrapper if all of it is committed, since that pins the tool's version.
func javaProject(f folder) project {
	p := project{needs: "java", coversSubfolders: true}
	switch {
	case f.has("pom.xml") && f.has("mvnw") && f.has(".mvn/wrapper/maven-wrapper.properties"):
		p.tool, p.test = "maven", f.script("mvnw")+" --batch-mode test"
	case f.has("gradlew") && f.has("gradle/wrapper/gradle-wrapper.jar"):
		p.tool, p.test = "gradle", f.script("gradlew")+" --no-daemon test"
	case f.has("pom.xml"):
		p.tool, p.needs, p.test = "maven", "mvn", "mvn --batch-mode test"
	case f.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		p.tool, p.needs, p.test = "gradle", "gradle", "gradle --no-daemon test"
	default:
		return project{}
	}
	return p
}

// rubyProject installs gems in the workspace, since Ruby's own folder is read-only in the sandbox.
func rubyProject(f folder) (p project) {
	if !f.has("Gemfile") {
		return p
	}
	p = project{tool: "bundler", needs: "bundle", setup: "bundle config set --local path vendor/bundle && bundle install"}
	switch {
	case f.has(".rspec") || f.find(`^spec/.*_spec\.rb$`) != nil && strings.Contains(f.read("Gemfile")+f.read("Gemfile.lock")+f.read("Rakefile"), "rspec"):
		p.test = "bundle exec rspec"
	case f.has("bin/rails") && f.find(`^test/.*_test\.rb$`) != nil:
		p.test = "bundle exec rails test"
	case f.has("Rakefile") && f.find(`^test/.*\.rb$`) != nil:
		p.test = "bundle exec rake test"
	case f.has("Rakefile") && f.find(`^spec/.*\.rb$`) != nil:
		p.test = "bundle exec rake"
	}
	return p
}

func makeProject(f folder) project {
	rules := f.read("GNUmakefile") + "\n" + f.read("makefile") + "\n" + f.read("Makefile")
	for _, target := range []string{"test", "check"} {
		if matches(`(?m)^`+target+`\s*::?([^=]|$)`, rules) {
			return project{tool: "make", needs: "make", test: "make " + target, dir: f.dir}
		}
	}
	return project{}
}
