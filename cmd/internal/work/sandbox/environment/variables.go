// Package environment decides which variables a worker or a check gets, reads agents' env files, and masks the secrets
// among them in whatever leaves the machine.
package environment

import (
	"maps"
	"path"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// Each list holds names, in which * stands for any text. Case does not count, since npm reads both.
var (
	// plain variables say who and where the person is.
	plain = strings.Fields(`PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LC_* SSL_CERT_FILE SSL_CERT_DIR BOARD_RETRY`)

	// toolchains variables find a toolchain, or choose its version. None moves a cache, since caches belong in the
	// sandbox's own home.
	toolchains = strings.Fields(`
		GOROOT GOFLAGS GOTOOLCHAIN GOEXPERIMENT CGO_ENABLED CC CXX JAVA_HOME M2_HOME MAVEN_HOME DOTNET_ROOT DEVELOPER_DIR SDKROOT
		NVM_DIR FNM_DIR VOLTA_HOME PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION NODENV_ROOT NODENV_VERSION GOENV_ROOT
		GOENV_VERSION RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL ASDF_DIR ASDF_DATA_DIR ASDF_*_VERSION MISE_DATA_DIR
		SDKMAN_DIR PLAYWRIGHT_BROWSERS_PATH PUPPETEER_EXECUTABLE_PATH CHROME_BIN COREPACK_ENABLE_* COREPACK_INTEGRITY_KEYS
		GOPRIVATE GONOPROXY GONOSUMDB GOINSECURE PIP_TRUSTED_HOST LOCALE_ARCHIVE DO_NOT_TRACK`)

	// certificates variables name files of the authorities that the person trusts.
	certificates = strings.Fields(`
		SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS NPM_CONFIG_CAFILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
		PIP_CERT GIT_SSL_CAINFO GIT_SSL_CAPATH CARGO_HTTP_CAINFO AWS_CA_BUNDLE`)

	// mirrors variables hold the addresses of package mirrors.
	mirrors = strings.Fields(`
		GOPROXY GOSUMDB NPM_CONFIG_REGISTRY NPM_CONFIG_@*:REGISTRY NPM_CONFIG_DISTURL PNPM_CONFIG_REGISTRY YARN_REGISTRY
		YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY BUN_CONFIG_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS
		UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL CARGO_REGISTRIES_*_INDEX RUSTUP_DIST_SERVER
		RUSTUP_UPDATE_ROOT BUNDLE_MIRROR__* MVNW_REPOURL PLAYWRIGHT_DOWNLOAD_HOST *_MIRROR`)
)

// Parse reads entries of the form NAME=VALUE.
func Parse(environ []string) map[string]string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// List is the opposite of Parse.
func List(env map[string]string) []string {
	list := make([]string, 0, len(env))
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// Pick returns the variables with these names, in which * stands for any text.
func Pick(env map[string]string, names ...string) map[string]string {
	picked := map[string]string{}
	for name, value := range env {
		if matches(name, names) {
			picked[name] = value
		}
	}
	return picked
}

func matches(name string, patterns []string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToUpper(pattern), name) // A pattern that is malformed matches nothing.
		return matched
	})
}

// Plain returns the few variables that say who and where the person is.
func Plain(env map[string]string) map[string]string { return Pick(env, plain...) }

// Certificates returns the variables that name files of trusted authorities.
func Certificates(env map[string]string) map[string]string { return Pick(env, certificates...) }

// Mirrors returns the variables that hold the addresses of package mirrors.
func Mirrors(env map[string]string) map[string]string { return Pick(env, mirrors...) }

// ForTools returns the variables that a sandbox gets without their being named. A mirror's address loses its login.
func ForTools(env map[string]string) map[string]string {
	picked := Pick(env, slices.Concat(plain, toolchains, certificates)...)
	for name, value := range Mirrors(env) {
		picked[name] = git.WithoutLogins(value)
	}
	return picked
}

// IsDatabaseURL reports whether a value leads to a PostgreSQL database, which may be the board's.
func IsDatabaseURL(value string) bool {
	return strings.HasPrefix(value, "postgres://") || strings.HasPrefix(value, "postgresql://")
}

// WithoutCredentials is for work in a repo with the sandbox off. It drops each variable whose name marks it as secret,
// and those that lead to a database, or through which git could push or be turned to another repository.
func WithoutCredentials(env map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, env)
	maps.DeleteFunc(kept, func(name, value string) bool {
		return isSecretName(name) || IsDatabaseURL(value) ||
			matches(name, []string{"GIT_*", "SSH_*"}) && !matches(name, certificates)
	})
	return kept
}
