package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestNothingOfThePersonsIsSeenUnlessItIsNamed(t *testing.T) {
	eachBackend(t, func(b *rig) {
		var refused []string
		for _, name := range []string{
			".aws/credentials", ".kube/config", ".npmrc", ".pgpass", ".ssh/id", ".gitconfig", ".config/gh/hosts.yml", "diary",
			".claude/projects/shop/chat.jsonl", ".claude/.credentials.json", "code/shop/.env", "code/shop/.git/config", "code/other/file",
			".local/state/board/fleet.json", ".local/state/board/cards/two/file",
		} {
			b.write(name, "made-up-secret")
			refused = append(refused, "grep -q made-up-secret $1/"+name+" || grep -q made-up-secret ~/"+name)
		}
		elsewhere := filepath.Join(b.t.TempDir(), "file")
		b.check(os.WriteFile(elsewhere, nil, 0o600))
		b.write("notes/one", "named")
		b.write("shared/one", "named")
		b.write("dotfiles/tool.conf", "named")
		b.link(".toolrc", "dotfiles/tool.conf")
		b.write(".local/state/board/store/object", "borrowed")
		b.site.Readable, b.site.Writable = []string{b.path("notes"), b.path(".toolrc"), b.path("missing")}, []string{b.path("shared")}
		b.site.Borrowed = []string{b.path(".local/state/board/store")}
		b.person["AWS_SECRET_ACCESS_KEY"], b.person["SENTRY_DSN"], b.person["SSH_AUTH_SOCK"] = "made-up-secret", "named", "/made-up-secret"
		b.site.Variables = []string{"SENTRY_DSN"}

		b.try([]string{
			"grep -q workspace README", "touch new .gitmodules", "mktemp", "grep -q named ~/notes/one", "grep -q named ~/.toolrc", "touch ~/shared/two",
			"grep -q borrowed $1/.local/state/board/store/object", `[ "$SENTRY_DSN" = named ]`, "touch ~/new", "grep -q 1000 /proc/self/oom_score_adj",
		}, append(refused,
			"ls "+elsewhere, "touch ~/notes/two", "touch $1/.local/state/board/store/new", "touch /usr/new", "env | grep -q made-up-secret", "grep -q . /etc/shadow",
		))
		if left, _ := os.ReadDir(b.site.Dir); !exists(b.path("shared/two")) || exists(b.path("new")) || len(left) != 3 {
			b.t.Errorf("the writes did not go where they should; the workspace has %v", left)
		}
	})
}

func TestInThePersonsOwnFolderTheirSettingsAreGuarded(t *testing.T) {
	eachBackend(t, func(b *rig) {
		b.write("notes/board.yaml", "mine")
		b.write("notes/ada.env", "made-up-secret")
		box := b.shell().Box(Site{Dir: b.path("notes"), Home: b.site.Home})
		box.Shared, box.ReadOnly, box.Hidden = true, []string{b.path("notes/board.yaml")}, append(box.Hidden, b.path("notes/ada.env"))
		process, err := box.Start([]string{"sh", "-c", "echo new > board.yaml; touch .claude/settings.json; echo {} > .mcp.json; cat ada.env > copy; pwd"})
		b.check(err)
		<-process.Exited
		process.Stop(0)
		at, _ := io.ReadAll(process.Stdout)
		process.Close()
		left, _ := os.ReadDir(box.Dir)
		if string(at) != box.Dir+"\n" || len(left) != 3 || b.read("notes/board.yaml")+b.read("notes/copy") != "mine" {
			b.t.Errorf("it ran in %q, and left %v", at, left)
		}
	})
}

func TestAWorkspaceStandsAtAnOrdinaryPath(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	if at := b.pass("pwd -P; echo $HOME"); at != b.site.Checkout+"\n"+b.home || b.site.Path() != b.site.Checkout {
		t.Errorf("the folder and the home are at %q", at)
	}
	b.site.Checkout, b.site.GitDir = "", ""
	if at := b.pass("touch new; pwd -P"); at != b.site.Path() || strings.Contains(at, "/.") || !exists(b.site.Dir+"/new") {
		t.Errorf("a scratch folder is at %q", at)
	}
	b.site.Checkout, b.site.Borrowed = b.home, []string{b.path(".local/state/board/store")}
	if at := b.pass("pwd -P"); b.site.Mounts() || at != b.site.Dir {
		t.Errorf("where the whole home is the repository, the folder is at %q", at)
	}
}

func TestCachesLastAndSettingsDoNot(t *testing.T) {
	eachBackend(t, func(b *rig) {
		b.addToPath("go/bin")
		b.write("go/bin/own", "#!/bin/sh\n")
		b.pass(`mkdir -p ~/.m2/repository ~/go/pkg/sumdb ~/.local/share/pnpm/store ~/.cache/tool ~/.config/tool ~/.cargo ~/go/bin ~/node_modules
			for file in .m2/repository/a go/pkg/sumdb/a .local/share/pnpm/store/a .cache/tool/a .npmrc .config/tool/a .m2/settings.xml .cargo/config.toml; do
				echo planted > ~/$file
			done
			for program in installed grep; do printf '#!/bin/sh\n' > ~/go/bin/$program; chmod +x ~/go/bin/$program; done
			touch ../go.work || true`)
		b.try([]string{
			"ls ~/.m2/repository/a ~/go/pkg/sumdb/a ~/.local/share/pnpm/store/a ~/.cache/tool/a", "installed", "own",
		}, []string{
			"ls ~/.npmrc", "ls ~/.config/tool/a", "ls ~/.m2/settings.xml", "ls ~/.cargo/config.toml", "ls ../go.work", "ls ~/node_modules", "grep -q missing README",
		})
		if left, _ := os.ReadDir(filepath.Join(b.site.Home, runsFolder)); len(left) > 0 || exists(b.path(".m2")) {
			b.t.Errorf("%v is left, or the person's own home was written to", left)
		}
	})
}

func TestSeveralRunsUseOneHomeAtOnce(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.addToPath(".local/bin")
	b.write(".local/bin/tool", "#!/bin/sh\n")
	b.link(".local/bin/alias", "tool")
	b.write(".cargo/config.toml", "[registry]\ndefault = 'mirror'\n")
	b.write(".local/state/board/home/.runs/killed-0/home/file", "")
	var runs sync.WaitGroup
	for range 6 {
		runs.Go(func() {
			if result := b.run(`[ ! -e ~/mine ] && touch ~/mine && mktemp ~/.cache/XXXXXX && tool && ~/.local/bin/alias`); !result.Passed {
				t.Error(result.Output)
			}
		})
	}
	runs.Wait()
	if got := b.pass("ls ~/.cache | wc -l"); got != "6" || exists(b.site.Home+"/.runs/killed-0") {
		t.Errorf("the cache has %s files, or a killed lane's folder is left", got)
	}
}

func TestALinkLeftInTheHomeLeadsTheLaneNowhere(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.write("precious/config.toml", "mine")
	b.pass(`mkdir -p ~/.cargo ~/go; ln -s $1/precious ~/go/bin; ln -s $1/precious/config.toml ~/.cargo/config.toml`)
	b.addToPath("go/bin")
	b.write("go/bin/tool", "#!/bin/sh\n")
	b.write(".cargo/config.toml", "[registry]\ndefault = 'mirror'\n")
	b.pass("tool; grep -q mirror ~/.cargo/config.toml")
	if left, _ := os.ReadDir(b.path("precious")); len(left) != 1 || b.read("precious/config.toml") != "mine" {
		t.Errorf("the person's folder holds %v", left)
	}
}

func TestToolchainsWorkAndWhatLiesBesideThemIsNotSeen(t *testing.T) {
	eachBackend(t, func(b *rig) {
		// Each program reads a file of its install, as the real one would.
		reads := func(file string) string {
			return "#!/bin/sh\nexec cat \"$(dirname \"$(readlink -f \"$0\")\")/" + file + "\"\n"
		}
		for name, content := range map[string]string{
			".nvm/versions/node/v22/bin/nvm-node": reads("../lib/part"), ".nvm/versions/node/v22/lib/part": "",
			".pyenv/shims/pyenv-python": "#!/bin/sh\nexec " + b.path(".pyenv/libexec/pyenv"), ".pyenv/libexec/pyenv": reads("../versions/3.12/part"), ".pyenv/versions/3.12/part": "",
			".cargo/bin/rustup": "#!/bin/sh\ncat ~/.rustup/settings.toml ~/.rustup/toolchains/stable/part && touch ~/.rustup/lock", ".rustup/settings.toml": "", ".rustup/toolchains/stable/part": "",
			".local/share/mise/installs/ruby/3.3/bin/mise-ruby": reads("../part"), ".local/share/mise/installs/ruby/3.3/part": "",
			".asdf/shims/asdf-erl": reads("../installs/erlang/27/part"), ".asdf/installs/erlang/27/part": "",
			".sdkman/candidates/java/21/bin/sdk-java": reads("../part"), ".sdkman/candidates/java/21/part": "",
			".volta/bin/volta-node": "#!/bin/sh\ncat ~/.volta/tools/image/node/22/part && touch ~/.volta/volta.lock", ".volta/tools/image/node/22/part": "",
			".local/share/pnpm/pnpm-own": reads("global/5/part"), ".local/share/pnpm/global/5/part": "",
			".local/share/pipx/venvs/poetry/bin/poetry": reads("../lib/part"), ".local/share/pipx/venvs/poetry/lib/part": "", ".local/share/pipx/venvs/poetry/pyvenv.cfg": "",
			".npm-global/lib/node_modules/tool/cli.js": reads("../other/part"), ".npm-global/lib/node_modules/other/part": "",
			"tools/go/bin/own-go": reads("../src/part"), "tools/go/src/part": "", "tools/go/pkg/tool/compile": "",
			".local/bin/wrapped": "#!/bin/sh\nexec \"" + b.path("apps/real") + "\" \"$@\"\n", "apps/real": "#!/bin/sh\n",
			"go/bin/stringer": "#!/bin/sh\n", ".cache/ms-playwright/chromium-1200/chrome": "#!/bin/sh\n",
		} {
			b.write(name, content)
		}
		b.link(".cargo/bin/rustup-cargo", "rustup")
		b.link(".local/bin/poetry", b.path(".local/share/pipx/venvs/poetry/bin/poetry"))
		b.link(".npm-global/bin/npm-tool", "../lib/node_modules/tool/cli.js")
		b.link(".sdkman/candidates/java/current", "21")
		b.addToPath(".nvm/versions/node/v22/bin", ".pyenv/shims", ".cargo/bin", ".local/share/mise/installs/ruby/3.3/bin", ".asdf/shims",
			".sdkman/candidates/java/current/bin", ".volta/bin", ".local/share/pnpm", ".local/bin", ".npm-global/bin", "tools/go/bin", "go/bin", ".")
		refused := []string{"touch ~/.rustup/toolchains/stable/new", "echo >> $1/go/bin/stringer"}
		for _, name := range []string{
			".cargo/credentials.toml", ".cargo/registry/cache", ".local/share/keyrings/login", ".local/share/pnpm/store/file", ".local/share/pnpm/notes",
			"go/pkg/mod/private", "go/bin/notes", ".npm-global/etc/npmrc", "tools/notes", ".cache/other/file", "diary",
			".nvm/versions/node/v22/etc/npmrc", ".local/share/pipx/venvs/poetry/pip.conf",
		} {
			b.write(name, "made-up-secret")
			refused = append(refused, "grep -q made-up-secret $1/"+name)
		}
		b.try([]string{
			"nvm-node", "pyenv-python", "rustup-cargo", "mise-ruby", "asdf-erl", "sdk-java", "volta-node", "pnpm-own", "poetry", "npm-tool", "own-go", "wrapped", "stringer",
			"~/.cache/ms-playwright/chromium-1200/chrome", "mkdir ~/.cache/ms-playwright/firefox-1 ~/.local/share/pnpm/store ~/.cargo/registry ~/go/pkg",
		}, refused)
	})
}

func TestALinkThatAWorkerPutsOnThePathShowsNothing(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.write("private/deploy", "#!/bin/sh\necho made-up-secret\n")
	b.write("shared/bin/tool", "#!/bin/sh\n")
	b.addToPath("shared/bin")
	b.site.Writable = []string{b.path("shared")}
	b.pass("ln -s $1/private/deploy ~/shared/bin/deploy")
	b.try([]string{"tool"}, []string{"deploy"})
}

func TestTheLanesGitHasOnlyItsWorkspace(t *testing.T) {
	eachBackend(t, func(b *rig) {
		b.write("diary", "made-up-secret")
		b.write(".local/state/board/store/object", "borrowed\n")
		b.site.Borrowed = []string{b.path(".local/state/board/store")}
		b.site.Checkout = b.site.Dir
		b.pass("grep -q workspace " + b.site.Dir + "/README")
		line, err := b.shell().Wrapper(b.site)
		b.check(err)
		const script = `git init -q && git add --all && git ls-files; pwd; cat $0/.local/state/board/store/object $0/diary $0/code/shop/.git/config; touch $0/new`
		cmd := exec.CommandContext(b.t.Context(), line[0], append(line[1:], "sh", "-c", script, b.home)...)
		cmd.Dir = b.site.Dir
		if out, _ := cmd.Output(); string(out) != "README\n"+b.site.Dir+"\nborrowed\n" || exists(b.path("new")) {
			b.t.Errorf("it printed %q", out)
		}
	})
}
