package workspace_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/work/workspace"
)

func TestEveryKindOfRepositoryTakesAChange(t *testing.T) {
	const history = `printf 'one\ntwo\nthree\n' > cart; mkdir far; echo old > far/file; save Open; echo new > far/file; save More; git tag -am First v1; git config uploadpack.allowFilter true`
	const upstream = "git init -q -b main up; (cd up; " + history + "); "
	for name, script := range map[string]string{
		"plain":              upstream + "git clone -q up shop",
		"shallow":            upstream + "git clone -q --depth 1 file://$PWD/up shop",
		"without blobs":      upstream + "git clone -q --filter=blob:none file://$PWD/up shop",
		"without trees":      upstream + "git clone -q --filter=tree:0 file://$PWD/up shop",
		"partial, offline":   upstream + "git clone -q --filter=blob:none file://$PWD/up shop; mv up gone",
		"sparse":             upstream + "git clone -q --sparse up shop",
		"sparse and partial": upstream + "git clone -q --sparse --filter=blob:none file://$PWD/up shop",
		"linked worktree":    upstream + "git clone -q up first; cd first; git switch -qc other; git worktree add -q ../shop main",
		"git folder apart":   upstream + "git clone -q --separate-git-dir apart up shop",
		"SHA-256":            "export GIT_DEFAULT_HASH=sha256; " + upstream + "git clone -q up shop",
		// A git that is too old for reftable passes over this setting.
		"reftable": "git config --global init.defaultRefFormat reftable; " + upstream + "git clone -q up shop",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := emptyRig(t)
			r.at(r.home, script)
			r.enter()
			r.want("what the worker sees", r.worker("git describe; cat far/file; git status --short; git diff origin/main; echo four >> cart"), "v1\nnew")
			r.wantChange("M cart")
			r.person("echo mine > mine; save Mine")
			r.enter()
			r.wantChange("M cart")
			r.want("what a check sees", r.inCheckout("cat far/file mine; git diff --name-only main; git diff --name-only origin/main"), "new\nmine\ncart\ncart")
			r.land()
			r.want("the person's checkout", r.person("tail -1 cart; git status --short; git fsck --no-dangling --no-progress"), "four")
		})
	}
}

func TestThePersonsIgnoreListsAndAttributesHold(t *testing.T) {
	r := newRig(t, `mkdir -p ~/.config/git .git/info; echo .env.local > ~/.config/git/ignore; printf '\357\273\277notes\r\n' > .git/info/exclude
		echo '*.bat text eol=crlf' > ~/.config/git/attributes; printf 'a\r\n' > run.bat; save Batch; git config core.autocrlf input`)
	r.enter()
	r.want("the batch file", r.worker(`touch .env.local notes; printf 'b\r\n' >> run.bat; printf 'c\r\n' > new; wc -c < run.bat; save Mine 2>/dev/null`), "6")
	r.wantChange("A new", "M run.bat")
	r.want("the committed text", r.saved("run.bat")+r.saved("new"), "a\nbc")
}

func TestAFileThatTheBaseHasInAnotherFormIsNoChange(t *testing.T) {
	r := newRig(t, `printf 'a\r\n' > old.txt; save Old; echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm Attributes`)
	r.enter()
	r.worker("touch old.txt new")
	r.wantChange("A new")
	r.worker("git add --renormalize .; git commit -qm 'On purpose'")
	r.wantChange("A new", "M old.txt")
}

func TestIncludedFilesAreCopiedAndNeverCommitted(t *testing.T) {
	r := newRig(t, `printf '.env\nlocal/\nother\n' > .gitignore; save Ignore; printf '.env\r\nlocal/*.json\r\nunignored\r\n' > .worktreeinclude
		mkdir local; echo key > .env; echo {} > 'local/a b.json'; touch other unignored`)
	r.enter()
	r.want("what the worker has", r.worker(`cat .env local/*; ls; echo other >> .worktreeinclude; rm .gitignore; git add -f .; git commit -qm All`), "key\n{}\ncart\nlocal")
	r.wantChange("D .gitignore", "A .worktreeinclude")
	r.want("what a check has", r.inCheckout("cat .env; ls; git status --short"), "key\ncart\nlocal")
}

const withSubmodule = `git config --global protocol.file.allow always
	(cd ..; git init -q -b main deep; cd deep; echo deep > file; save Deep
	cd ..; git init -q -b main lib; cd lib; echo 1 > version; git submodule -q add ../deep; save One)
	git submodule -q add ../lib vendor/lib; git submodule -q update --init --recursive; save Vendor`

func TestSubmodulesAreFilledAndFollowTheBase(t *testing.T) {
	r := newRig(t, withSubmodule)
	r.enter()
	const look = "cat vendor/lib/version vendor/lib/deep/file; git submodule -q update --init --recursive; git status --short"
	r.want("what the worker has", r.worker(look+"; touch new"), "1\ndeep")
	r.wantChange("A new")
	r.person("cd vendor/lib; echo 2 > version; save Two; cd ../..; save Bump")
	r.enter()
	r.want("what the worker has next", r.worker(look), "2\ndeep")
	r.wantChange("A new")
	r.want("what a check has", r.inCheckout(look), "2\ndeep")
}

func TestASubmoduleThatThePersonLacksComesFromItsAddress(t *testing.T) {
	r := newRig(t, withSubmodule+"; git submodule -q deinit --all")
	r.enter()
	r.want("what the worker has", r.worker("cat vendor/lib/version"), "1")
}

func TestWorkInsideASubmoduleIsNeitherTakenNorLost(t *testing.T) {
	for name, script := range map[string]string{"edit": "", "commit": "git -c user.name=ada -c user.email=a@b commit -qam Mine"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withSubmodule)
			r.enter()
			r.worker("cd vendor/lib; echo mine > version; " + script)
			r.wantText("the refusal", r.handIn(), "submodules", "vendor/lib")
			r.enter()
			r.want("the worker's edit", r.worker("cat vendor/lib/version"), "mine")
		})
	}
}

func TestLargeFilesAreRealAndTheirObjectsArriveFirst(t *testing.T) {
	const tracked = "git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; echo old > old.bin; save Large; "
	for remote, script := range map[string]string{
		"": tracked,
		// The person's own copy of the object is gone, so it must be fetched.
		"origin": tracked + "git init -q --bare -b main ../remote.git; git remote add origin file://$HOME/remote.git; git push -q origin main; rm -r .git/lfs/objects",
	} {
		t.Run("remote "+remote, func(t *testing.T) {
			r := newRig(t, script)
			r.spec.Remote = remote
			r.enter()
			r.want("what the worker has", r.worker("cat old.bin; echo new > new.bin; git status --short"), "old\n?? new.bin")
			r.wantChange("A new.bin")
			r.wantText("what is committed", r.saved("new.bin"), "oid sha256:")
			r.want("what a check has", r.inCheckout("cat old.bin new.bin"), "old\nnew")
			r.land()
			r.check(r.repo.Discard(t.Context(), card))
			if remote != "" {
				r.person("rm -r .git/lfs/objects; git pull -q origin main")
			}
			r.want("what the person has", r.person("cat new.bin"), "new")
		})
	}
}

func TestFilesThatGoRoundLFSOrAnotherFilterAreFound(t *testing.T) {
	r := newRig(t, `printf '*.bin filter=lfs\n*.key filter=git-crypt\n' > .gitattributes; save Filters; mkdir -p .git/info; echo 'own filter=mine' > .git/info/attributes`)
	r.enter()
	r.worker(`echo good > good.bin; echo raw > raw.bin; git update-index --add --cacheinfo 100644,$(git hash-object -w --no-filters raw.bin),raw.bin
		git commit -qm Raw; echo lost > lost.bin; git add lost.bin; git commit -qm Lost; git rm -q --cached raw.bin; rm raw.bin; git add good.bin
		find .git/lfs/objects -type f | xargs grep -l lost | xargs rm; git show HEAD:lost.bin > lost.bin`)
	r.wantChange("A good.bin", "A lost.bin")
	blobs, err := r.repo.NewBlobs(t.Context(), r.space.Head(), r.space.Base())
	r.check(err)
	bad, err := r.repo.BadLargeFiles(t.Context(), r.space.Head(), blobs)
	r.check(err)
	r.want("the bad files", strings.Join(bad, " "), "lost.bin raw.bin")
	filters, err := r.repo.Filters(t.Context(), r.space.Base(), []string{"a/new.key", "own", "cart"})
	r.check(err)
	if len(filters) != 2 || filters["a/new.key"] != "git-crypt" || filters["own"] != "mine" {
		t.Errorf("the filters are %v", filters)
	}
}

func TestAWorkspaceHasAnOrdinaryPath(t *testing.T) {
	for _, unconfined := range []bool{false, true} {
		r := emptyRig(t)
		r.at(r.home, "git init -q -b main shop; cd shop; touch a; save Open")
		r.spec.Unconfined = unconfined
		r.enter()
		r.wantChange()
		for _, path := range []string{r.worker("pwd -P"), r.inCheckout("pwd -P")} {
			if strings.Contains(path, "/.") || !unconfined && path != r.spec.Path {
				t.Errorf("with the sandbox off (%v), the path is %s", unconfined, path)
			}
		}
	}
}

func TestAMergeGivesWhatGitWouldGiveThePerson(t *testing.T) {
	for name, c := range map[string]struct{ settings, want string }{
		"by default":    {"", "conflict"},
		"as a union":    {"echo 'cart merge=union' > .gitattributes; save Union", "one\ntwo\nthree\nbase\ncard"},
		"with a driver": {`echo 'cart merge=own' > .gitattributes; save Own; git config merge.own.driver 'echo driven > %A'`, "driven"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.settings)
			r.enter()
			r.worker("echo card >> cart")
			r.wantChange("M cart")
			r.person("echo base >> cart; save Base")
			tree, conflicts, err := r.repo.Replay(t.Context(), r.sync(), r.space.Base(), r.space.Head())
			r.check(err)
			got := "conflict"
			if len(conflicts) == 0 {
				got = r.stored("show", tree+":cart")
			}
			r.want("the merge", got, c.want)
		})
	}
}

func TestTheBaseMovesOnlyFromWhereItWasSeen(t *testing.T) {
	for name, script := range map[string]string{"checked out": "", "not checked out": "git switch -qc other"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "touch regret; save Regret")
			r.enter()
			r.worker("touch new")
			r.wantChange("A new")
			r.person("git reset -q --hard HEAD~; " + script)
			if err := r.repo.Advance(t.Context(), r.space.Base(), r.space.Head()); !errors.Is(err, workspace.ErrMoved) {
				t.Errorf("moving the base gave %v", err)
			}
			r.want("the base", r.person("git ls-tree --name-only main"), "cart")
		})
	}
}

func TestABaseThatIsBehindItsUpstreamIsNoticed(t *testing.T) {
	r := newRig(t, "git clone -q . ../up; git remote add origin ../up; git fetch -q origin; git branch -q -u origin/main")
	r.open()
	if _, ahead := r.repo.Upstream(t.Context()); ahead {
		t.Error("the upstream is ahead at once")
	}
	r.at(filepath.Join(r.home, "up"), "touch theirs; save Theirs")
	if name, ahead := r.repo.Upstream(t.Context()); !ahead || name != "origin/main" {
		t.Errorf("%s is ahead: %v", name, ahead)
	}
}
