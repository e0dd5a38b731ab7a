// Package mirror carries a person's choice of package mirrors into a sandbox. The files that hold that choice also hold
// passwords, so the sandbox gets copies with nothing but the settings that are listed here.
package mirror

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox/environment"
)

// file is one tool's settings.
type file struct {
	// name is its usual path in a home.
	name string
	// variable moves the file, or moves its folder if it ends in a slash.
	variable string
	// shared are the machine's own files of the same format, which a sandbox reads where they are.
	shared []string
	// filter returns the part of a file that may be passed on. With none, no such file is passed on.
	filter func(text string) string
}

var (
	npm   = lines(`(@[^:\s]+:)?registry`, "cafile", "strict-ssl", "disturl", "nodedir", `[\w-]+[_-]mirror`, "replace-registry-host", "omit-lockfile-registry-resolved")
	pip   = lines("index[_-]url", "extra[_-]index[_-]url", "find[_-]links", "no[_-]index", "trusted[_-]host", "cert")
	cargo = inTOML("source.*.*", "registries.*.index", "registry.default", "http.cainfo")

	files = []file{
		{name: ".npmrc", variable: "NPM_CONFIG_USERCONFIG", filter: npm, shared: []string{"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc"}},
		{name: ".config/pnpm/rc", filter: npm},
		{name: ".yarnrc", filter: npm},
		{name: ".yarnrc.yml", filter: inYAML("npmRegistryServer", "npmScopes.*.npmRegistryServer", "httpsCaFilePath", "unsafeHttpWhitelist")},
		{name: ".bunfig.toml", filter: inTOML("install.registry", "install.scopes.*", "install.registry.url", "install.scopes.*.url", "install.cafile")},
		{name: ".config/go/env", variable: "GOENV", filter: golang},
		{name: "Library/Application Support/go/env", filter: golang},
		{name: ".config/pip/pip.conf", variable: "PIP_CONFIG_FILE", filter: pip, shared: []string{"/etc/pip.conf", "/etc/xdg/pip/pip.conf"}},
		{name: ".pip/pip.conf", filter: pip},
		{name: "Library/Application Support/pip/pip.conf", filter: pip},
		{name: ".config/uv/uv.toml", variable: "UV_CONFIG_FILE", filter: uv, shared: []string{"/etc/uv/uv.toml"}},
		{name: ".condarc", variable: "CONDARC", filter: inYAML("channels", "channel_alias", "default_channels", "custom_channels.*", "ssl_verify")},
		{name: ".cargo/config.toml", variable: "CARGO_HOME/", filter: cargo},
		{name: ".cargo/config", variable: "CARGO_HOME/", filter: cargo},
		{name: ".m2/settings.xml", filter: maven, shared: []string{"/etc/maven/settings.xml"}},
		{name: ".bundle/config", variable: "BUNDLE_USER_CONFIG", filter: inYAML("BUNDLE_MIRROR__*", "BUNDLE_SSL_CA_CERT")},
		{name: ".gemrc", filter: inYAML(":sources")},
		// This one chooses versions, and its other tables hold variables.
		{name: ".config/mise/config.toml", variable: "MISE_GLOBAL_CONFIG_FILE", filter: inTOML("tools.*", "tools.*.version")},
		// These are programs, or mostly hold passwords.
		{name: ".gradle/gradle.properties"}, {name: ".gradle/init.gradle"}, {name: ".gradle/init.gradle.kts"}, {name: ".gradle/init.d"},
	}

	golang = lines("GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE", "GOINSECURE", "GOFLAGS", "GOTOOLCHAIN")
	uv     = inTOML("index.name", "index.url", "index.default", "index.explicit", "index-url", "extra-index-url", "find-links",
		"pip.index-url", "pip.extra-index-url", "native-tls", "python-install-mirror")
)

// Settings are what a sandbox needs to use the person's mirrors.
type Settings struct {
	// Files are the copies, by their paths in a home. A file that is empty here must not be in that home.
	Files map[string]string
	// URLs are the mirrors' addresses. Paths are the local mirrors and the certificates that the settings name.
	URLs, Paths []string
}

// Find reads the files that the person's variables lead to, and the variables that the sandbox will have.
func Find(person, inside map[string]string) Settings {
	found := Settings{Files: map[string]string{}}
	for _, f := range files {
		found.Files[f.name] = f.read(f.locate(person))
		found.note(found.Files[f.name])
		for _, path := range f.shared {
			found.note(f.read(path))
		}
	}
	for _, value := range environment.Mirrors(inside) {
		found.note(value)
	}
	for _, value := range environment.Certificates(inside) {
		found.Paths = append(found.Paths, filepath.SplitList(value)...)
	}
	return found
}

func (f file) locate(person map[string]string) string {
	variable, isFolder := strings.CutSuffix(f.variable, "/")
	if moved := cmp.Or(person[variable], person[strings.ToLower(variable)]); filepath.IsAbs(moved) && isFolder {
		return filepath.Join(moved, filepath.Base(f.name))
	} else if filepath.IsAbs(moved) {
		return moved
	}
	if rest, ok := strings.CutPrefix(f.name, ".config/"); ok && filepath.IsAbs(person["XDG_CONFIG_HOME"]) {
		return filepath.Join(person["XDG_CONFIG_HOME"], rest)
	}
	return filepath.Join("/", person["HOME"], f.name)
}

// read is empty for a file that is missing or malformed, which its own tool could not use either.
func (f file) read(path string) string {
	if f.filter == nil {
		return ""
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return git.WithoutLogins(f.filter(plaintext.Text(content)))
}

var place = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(https?://[^\s"',|<>]+)|(?:^|[\s="']|file://)(/[^\s"',|<>]+)`)
})

// note collects the addresses and the absolute paths in a text.
func (s *Settings) note(text string) {
	for _, match := range place().FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			s.URLs = append(s.URLs, match[1])
		} else {
			s.Paths = append(s.Paths, match[2])
		}
	}
}
