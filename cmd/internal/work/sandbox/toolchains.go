package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentboard/cmd/internal/work/git"
)

// manager is a tool that installs toolchains or browsers for one user.
type manager struct {
	// variable moves its folder from those in roots, which are relative to the home.
	variable, roots string
	// parts are the patterns for what it has installed. The folders above them stay the sandbox's own, so that the tool
	// can keep its cache there, and install a version that the person lacks.
	parts string
}

var managers = []manager{
	{"NVM_DIR", ".nvm .config/nvm", "versions/*/* alias nvm.sh nvm-exec"},
	{"FNM_DIR", ".fnm .local/share/fnm", "node-versions/* aliases"},
	{"VOLTA_HOME", ".volta", "bin layout.* tools/image/*/* tools/user tools/shared"},
	{"PNPM_HOME", ".local/share/pnpm Library/pnpm", "global nodejs/* .tools/*/*"},
	{"PYENV_ROOT", ".pyenv", rbenvParts},
	{"RBENV_ROOT", ".rbenv", rbenvParts},
	{"NODENV_ROOT", ".nodenv", rbenvParts},
	{"GOENV_ROOT", ".goenv", rbenvParts},
	{"JENV_ROOT", ".jenv", rbenvParts},
	{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "*-*"},
	{"RUSTUP_HOME", ".rustup", "toolchains/* settings.toml"},
	{"ASDF_DATA_DIR", ".asdf", "installs/*/* plugins/* shims bin lib libexec asdf.sh version.txt"},
	{"MISE_DATA_DIR", ".local/share/mise", "installs/*/* installs/*/.mise* plugins/* shims"},
	{"MISE_STATE_DIR", ".local/state/mise", "trusted-configs"},
	{"SDKMAN_DIR", ".sdkman", "candidates/*/* bin src libexec etc/config var/candidates var/platform"},
	{"rvm_path", ".rvm", "rubies gems bin scripts"},
	{"GHCUP_INSTALL_BASE_PREFIX", ".ghcup", "ghc/*"},
	{"PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright Library/Caches/ms-playwright", "*-[0-9]*"},
	{"PUPPETEER_CACHE_DIR", ".cache/puppeteer", "*/*"},
	{"CYPRESS_CACHE_FOLDER", ".cache/Cypress Library/Caches/Cypress", "[0-9]*"},
	{"HOME", ".", ".tool-versions .nvmrc .node-version .python-version .ruby-version .jdks/* sdk/go*"},
}

// wrapperBytes is as long as a script is whose only work is to start another program.
const wrapperBytes = 4096

// rbenvParts fit rbenv and the tools that were modelled on it.
const rbenvParts = "versions/* version shims bin libexec plugins *.d"

var (
	// installMarks are the files by which a folder above `bin` is known to be one toolchain and nothing else: a Python
	// environment, a conda one, Go, a JDK, Maven, Flutter and Codex.
	installMarks = []string{"pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jrt-fs.jar", "bin/m2.conf", "packages/flutter", "codex-package.json"}
	// libraries are the folders beside any other `bin` that its programs may load.
	libraries = []string{"lib", "lib64", "libexec", "include"}
	// installVariables name a toolchain's folder, and programVariables a program.
	installVariables = []string{"GOROOT", "JAVA_HOME", "M2_HOME", "MAVEN_HOME", "DOTNET_ROOT", "ASDF_DIR"}
	programVariables = []string{"CC", "CXX", "SHELL", "CHROME_BIN", "PUPPETEER_EXECUTABLE_PATH", "CLAUDE_CODE_EXECUTABLE", "CODEX_PATH"}
)

// addToolchains shows what the person has installed. env is the sandbox's.
func (p plan) addToolchains(person, env map[string]string) {
	for _, m := range managers {
		roots := []string{person[m.variable], env[m.variable]}
		for root := range strings.FieldsSeq(m.roots) {
			roots = append(roots, filepath.Join(person["HOME"], root))
		}
		slices.Sort(roots)
		for _, root := range slices.Compact(roots) {
			p.addParts(root, m.parts)
		}
	}
	for _, name := range installVariables {
		p.show(env[name])
	}
	for _, name := range programVariables {
		p.addProgram(env[name])
	}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		p.addPrograms(dir)
	}
	p.hideLogins(resolved(person["HOME"]))
}

// installSettings are the files that npm, pip and conda keep inside a toolchain's own folder.
var installSettings = []string{"etc/npmrc", "pip.conf", ".condarc", "condarc", "conda-meta/state"}

var mayHoldLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)auth|token|pass|secret|key`) })

// hideLogins hides those settings in the person's toolchains that may hold a login.
func (p plan) hideLogins(home string) {
	for _, folder := range p.paths() {
		if !within(folder, home) || p[folder].access != visible {
			continue
		}
		for _, name := range installSettings {
			path := filepath.Join(folder, name)
			if text, err := os.ReadFile(path); err == nil && (mayHoldLogin().Match(text) || git.WithoutLogins(string(text)) != string(text)) {
				p.hide(path)
			}
		}
	}
}

func (p plan) addParts(root, patterns string) {
	if !filepath.IsAbs(root) || !exists(root) {
		return
	}
	for pattern := range strings.FieldsSeq(patterns) {
		parts, _ := fs.Glob(os.DirFS(root), pattern) // The patterns are well formed.
		for _, part := range parts {
			p.show(filepath.Join(root, part))
		}
	}
}

// addPrograms shows the programs in a folder of the PATH, and nothing else that is in it.
func (p plan) addPrograms(dir string) {
	dir, ok := p.follow(dir)
	if !ok || within(dir, "/usr") && !within(dir, "/usr/local") {
		return // A distribution's programs link to nothing but its own files.
	}
	p.addInstall(dir)
	shown := p.accessTo(dir) >= visible
	entries, _ := os.ReadDir(dir) // A PATH often has folders that are not there.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 || !shown && entry.Type().IsRegular() {
			p.addProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

// addProgram shows an executable file, and the package that it is a part of.
func (p plan) addProgram(path string) {
	if !isProgram(path) {
		return
	}
	target, ok := p.follow(path)
	if !ok || p.accessTo(target) >= visible {
		return
	}
	p.show(target)
	if before, _, found := strings.Cut(target, "/node_modules/"); found {
		p.show(before + "/node_modules")
	} else if target != path {
		p.addInstall(filepath.Dir(target))
	}
	for _, next := range startedBy(target) {
		p.addProgram(next)
		p.addInstall(filepath.Dir(next))
	}
}

// startedBy lists the programs that a script names by their full paths as its interpreter, or hands over to with exec.
func startedBy(script string) (programs []string) {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, wrapperBytes)
	n, _ := file.Read(head) // A file that cannot be read starts nothing.
	text, isScript := strings.CutPrefix(string(head[:n]), "#!")
	if !isScript {
		return nil
	}
	for line := range strings.Lines("exec " + text) {
		_, command, _ := strings.Cut(line, "exec ")
		for word := range strings.FieldsSeq(command) {
			if word = strings.Trim(word, `"'`); filepath.IsAbs(word) && isProgram(word) {
				programs = append(programs, word)
			}
		}
	}
	return programs
}

// addInstall shows what the programs in a `bin` folder need from beside it.
func (p plan) addInstall(bin string) {
	prefix := filepath.Dir(bin)
	if filepath.Base(bin) == ".bin" && filepath.Base(prefix) == "node_modules" {
		p.show(prefix)
	}
	if filepath.Base(bin) != "bin" || p.accessTo(prefix) >= visible || p.holdsHome(prefix) {
		return
	}
	if slices.ContainsFunc(installMarks, func(mark string) bool { return exists(filepath.Join(prefix, mark)) }) {
		p.show(prefix)
		p.addProgram(filepath.Join(bin, "python")) // An environment links to the Python that made it.
		return
	}
	for _, name := range libraries {
		p.show(filepath.Join(prefix, name))
	}
	if filepath.Base(prefix) != ".local" { // There, programs keep the person's own data.
		p.show(filepath.Join(prefix, "share"))
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// lookPath is empty if no folder has the program.
func lookPath(name string, dirs []string) string {
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) && isProgram(path) {
			return path
		}
	}
	return ""
}
