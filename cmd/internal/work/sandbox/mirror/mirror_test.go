package mirror

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

// samples each name one mirror, beside secrets.
var samples = map[string]string{
	".npmrc":               "; mine\n//m.test/:_authToken=SECRET\nregistry = https://me:SECRET@m.test/npm\n_auth=SECRET\n",
	".yarnrc":              "registry \"https://m.test/npm\"\n_authToken SECRET\n",
	".yarnrc.yml":          "npmAuthToken: SECRET\nnpmScopes:\n  acme:\n    npmRegistryServer: https://m.test/npm\n    npmAuthToken: SECRET\n",
	".bunfig.toml":         "[install]\nregistry = { url = 'https://m.test/npm', token = 'SECRET' }\n",
	".config/go/env":       "GOPROXY=https://me:SECRET@m.test/go,direct\nGOAUTH=SECRET\n",
	".config/pip/pip.conf": "[global]\nproxy = http://SECRET\nextra-index-url =\n    https://me:SECRET@m.test/simple\nclient-cert =\n    SECRET\n",
	".config/uv/uv.toml":   "publish-password = 'SECRET'\n[[index]]\nurl = 'https://me:SECRET@m.test/simple'\ndefault = true\n",
	".cargo/config.toml":   "[source.crates-io]\nreplace-with = 'm'\n[registries.m]\nindex = 'sparse+https://m.test/index/'\ntoken = 'SECRET'\n[env]\nKEY = 'SECRET'\n",
	".m2/settings.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><servers><server><id>m</id><password>SECRET</password></server></servers>
<mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://m.test/maven</url></mirror>
<mirror><mirrorOf>external:http:*</mirrorOf><url>http://SECRET/</url><blocked>true</blocked></mirror></mirrors></settings>`,
	".bundle/config": "---\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://m.test/gems\"\nBUNDLE_M__TEST: \"me:SECRET\"\n",
	".condarc":       "channels:\n  - https://m.test/conda\nproxy_servers: {http: SECRET}\n",
}

func findIn(t *testing.T, name, content string, person map[string]string) Settings {
	t.Helper()
	home := t.TempDir()
	for variable, value := range person {
		person[variable] = filepath.Join(home, value)
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Find(person, nil)
}

func hasMirror(found Settings) bool {
	return slices.ContainsFunc(found.URLs, func(url string) bool { return strings.HasPrefix(url, "https://m.test/") })
}

func TestAMirrorIsPassedOnAndNoSecretBesideIt(t *testing.T) {
	for name, clean := range samples {
		want := findIn(t, name, clean, map[string]string{"HOME": "."})
		if copied := want.Files[name]; !strings.Contains(copied, "https://m.test/") || strings.Contains(copied, "SECRET") || !hasMirror(want) {
			t.Errorf("%s gives the addresses %q, and the copy:\n%s", name, want.URLs, copied)
		}
		wide := []byte{0xff, 0xfe}
		for _, unit := range utf16.Encode([]rune(clean)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for _, saved := range []string{"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), "\n" + clean + "\n\n", string(wide)} {
			if got := findIn(t, name, saved, map[string]string{"HOME": "."}).Files[name]; got != want.Files[name] {
				t.Errorf("%s, saved as %q, gives:\n%s", name, saved, got)
			}
		}
	}
}

func TestAFileIsFoundWhereAVariableHasMovedIt(t *testing.T) {
	for _, c := range []struct{ variable, value, at, name string }{
		{"npm_config_userconfig", "elsewhere/rc", "elsewhere/rc", ".npmrc"},
		{"CARGO_HOME", "elsewhere", "elsewhere/config.toml", ".cargo/config.toml"},
		{"XDG_CONFIG_HOME", "elsewhere", "elsewhere/go/env", ".config/go/env"},
	} {
		if found := findIn(t, c.at, samples[c.name], map[string]string{"HOME": ".", c.variable: c.value}); found.Files[c.name] == "" {
			t.Errorf("%s does not move %s", c.variable, c.name)
		}
	}
}

func TestLocalMirrorsAndCertificatesAreNoted(t *testing.T) {
	found := Find(map[string]string{"HOME": t.TempDir()}, map[string]string{
		"GOPROXY": "file:///srv/go|https://m.test/go", "PIP_FIND_LINKS": "/srv/wheels", "SSL_CERT_DIR": "/srv/one:/srv/two",
	})
	for _, path := range []string{"/srv/go", "/srv/wheels", "/srv/one", "/srv/two"} {
		if !slices.Contains(found.Paths, path) || !hasMirror(found) {
			t.Errorf("%s is not among %q, or the mirror among %q", path, found.Paths, found.URLs)
		}
	}
}
