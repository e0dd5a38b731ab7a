package guess

import (
	"slices"
	"strings"
)

// webServer matches a script that starts a well-known development server.
const webServer = `\b(vite(\s+(dev|serve|-)|\s*$)|(next|nuxt|nuxi|astro|remix|react-router|svelte-kit|vitepress|wrangler) (dev|start)|` +
	`(ng|webpack|vue-cli-service|ember) serve|webpack-dev-server|(react-scripts|craco|docusaurus) start|gatsby develop|` +
	`eleventy .*--serve|parcel\s+[^b]|http-server|live-server|serve\s)`

// findPreview returns the command of the first folder that has a web server. If the setup leaves that folder out, as
// it does one with no tests, the command installs what it needs.
func findPreview(top folder, projects []project) string {
	for _, f := range top.projectFolders() {
		for _, find := range []func(folder) (project, string){nodePreview, djangoPreview, railsPreview} {
			p, command := find(f)
			if command == "" {
				continue
			}
			isSetUp := slices.ContainsFunc(projects, func(other project) bool {
				return other.dir == f.dir && other.tool == p.tool || other.coversSubfolders && other.needs == p.needs && f.isBelow(other.dir)
			})
			if p.dir = f.dir; !isSetUp && p.setup != "" {
				command = p.setup + " && " + command
			}
			return p.inFolder(command)
		}
	}
	return ""
}

func nodePreview(f folder) (project, string) {
	p := readPackage(f, "package.json")
	m, manifest := chooseManager(f, p), f.read("package.json")
	if f.dir != "." && !f.has(lockFiles...) && f.top().has("package.json") { // It is a part of the package at the top.
		m = chooseManager(f.top(), readPackage(f.top(), "package.json"))
	}
	isServer := matches(`"(express|fastify|koa|hono|@hapi/hapi|@nestjs/core)"\s*:`, manifest)
	for _, name := range []string{"dev", "start", "serve"} {
		if script := p.script(name); matches(webServer, script) || script != "" && (isServer || matches(`\bserver\.[cm]?[jt]s\b`, script)) {
			return project{tool: m.name, needs: m.needs, setup: m.install}, m.run(name)
		}
	}
	return project{}, ""
}

func djangoPreview(f folder) (project, string) {
	p := pythonProject(f)
	if runner, _, found := strings.Cut(p.test, "python "); found && f.has("manage.py") {
		return p, runner + "python manage.py runserver"
	}
	return p, ""
}

func railsPreview(f folder) (project, string) {
	return rubyProject(f), when(f.has("bin/rails") && f.has("config.ru"), "bundle exec rails server")
}
