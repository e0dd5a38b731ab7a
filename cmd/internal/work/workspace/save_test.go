package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/work/workspace"
)

func TestAllOfAWorkersWorkIsInTheChange(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"nothing committed":       {"touch a", "A a"},
		"back on the base":        {"touch a; save A; git checkout -q main", "A a"},
		"more on the base":        {"touch a; save A; git checkout -q main; touch b; save B; touch c", "A a,A b,A c"},
		"on a branch of its own":  {"git checkout -qb mine; touch a; save A", "A a"},
		"detached":                {"git checkout -q --detach; touch a; save A", "A a"},
		"a mode set only in git":  {"touch a; git add --chmod=+x a cart; git commit -qm Modes", "A a,M cart"},
		"amended":                 {"echo 1 > a; save A; echo 2 > a; git commit -qa --amend -m B", "A a"},
		"a stash that it applied": {"touch a; echo 4 >> cart; git stash -qu; git stash apply -q", "A a,M cart"},
		"a nested repository":     {"git init -q app; touch app/a; git init -q app/lib; touch app/lib/b", "A app/a,A app/lib/b"},
		"a committed link to one": {"git init -q app; (cd app; touch a; git add a; git -c user.name=a -c user.email=a@b commit -qm A); save App 2>/dev/null", "A app/a"},
		"hidden edits":            {"git update-index --assume-unchanged cart; git update-index --skip-worktree old; echo 4 | tee -a old >> cart", "M cart,M old"},
		"a sparse checkout":       {"git sparse-checkout set --no-cone /cart; echo 4 >> cart", "M cart"},
		"its own ignore list":     {"touch a; echo a >> .git/info/exclude; git config core.fileMode false; chmod +x cart", "A a,M cart"},
		"odd names":               {"touch -- '-a' ':b' '*' 'é ü'", "A *,A -a,A :b,A é ü"},
		"no git":                  {"touch a; rm -rf .git", "A a"},
		"a new git":               {"rm -rf .git; git init -q; touch a; git add -A; git -c user.name=a -c user.email=a@b commit -qm All", "A a"},
		"a broken index":          {"touch a; save A; touch b; echo junk > .git/index", "A a,A b"},
		"a broken HEAD":           {"touch a; echo junk > .git/HEAD", "A a"},
		"a broken branch":         {"touch a; save A; : > .git/refs/heads/board/t_1", "A a"},
		"lost objects":            {"echo a > a; save A; rm -rf .git/objects/??", "A a"},
		"stale locks":             {"touch a .git/index.lock .git/HEAD.lock .git/config.lock", "A a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "touch old; save Old")
			r.enter()
			r.worker(c.script)
			r.wantChange(strings.Split(c.want, ",")...)
			r.enter()
			r.wantChange(strings.Split(c.want, ",")...)
		})
	}
}

func TestAWorkerIsToldOfWorkThatIsNotInTheChange(t *testing.T) {
	for name, c := range map[string]struct{ script, told, mend string }{
		"a stash":             {"echo 4 >> cart; git stash -q", "stash@{0}", "git stash pop -q; git mv cart a; git checkout -q main -- cart"},
		"an untracked stash":  {"touch a; git stash -qu", "stash@{0}", "git stash pop -q"},
		"another branch":      {"git checkout -qb try; touch a; save A; git checkout -q -", "the branch try", "git merge -q try"},
		"the base's branch":   {"git checkout -q main; touch a; save A; git checkout -q -", "left-behind-", "git merge -q $(git branch --list 'left-*')"},
		"a detached commit":   {"git checkout -q --detach; touch a; save A; git checkout -q board/t_1", "left-behind-", "git merge -q $(git branch --list 'left-*')"},
		"a worktree":          {"git worktree add -q inner; touch inner/a", "inner", "mv inner/a .; git worktree remove inner"},
		"an ignored worktree": {"echo inner >> .git/info/exclude; echo inner > .gitignore; git worktree add -q inner; touch inner/a", "inner", "mv inner/a .; git worktree remove inner; rm .gitignore"},
		"an orphan branch":    {"touch a; save A; git switch -q --orphan pages; touch page; save Page", "history of its own", "git switch -q board/t_1; git branch -qD pages"},
		"a nested branch":     {"git init -q -b main app; cd app; git config user.name a; git config user.email a@b; touch b; save B; git switch -qc try; touch c; save C; git switch -q main", "app", "rm -r app; touch a"},
		"a rebase":            {"touch a; save A; GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -qi main", "rebase", "git rebase --abort"},
		"its own conflict":    {"echo 1 > cart; git stash -q; echo 2 > cart; save Two; git stash pop -q || :", "conflicts", "git checkout -q main -- cart; git stash drop -q; touch a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.enter()
			r.worker(c.script)
			r.wantText("the refusal", r.handIn(), c.told)
			r.enter()
			r.wantText("the second refusal", r.handIn(), c.told)
			r.worker(c.mend)
			r.wantChange("A a")
		})
	}
}

func TestAConflictOfAnyKindStaysOpenUntilItIsResolved(t *testing.T) {
	for name, c := range map[string]struct{ worker, person string }{
		"text":          {"echo mine > cart", "echo theirs > cart"},
		"binary":        {`printf 'a\0' > cart`, `printf 'b\0' > cart`},
		"deleted there": {"echo mine > cart", "rm cart"},
		"a link":        {"rm cart; ln -s a cart", "rm cart; ln -s b cart"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.enter()
			r.worker(c.worker)
			r.want("the refusal", r.handIn(), "")
			r.person(c.person + "; save Theirs")
			r.wantText("the news", r.enter(), "conflicts", "cart")
			for _, dodge := range []string{":", "git merge --abort || git reset -q --hard", "save Blindly"} {
				r.worker(dodge)
				r.wantText("the refusal after "+dodge, r.handIn(), "conflicts", "cart")
			}
			r.wantText("the next run's news", r.enter(), "cart")
			r.worker("rm cart; echo both > cart")
			r.want("the refusal", r.handIn(), "")
			r.want("the file", r.saved("cart"), "both")
			r.want("the base", r.space.Base(), r.sync())
		})
	}
}

func TestWhatTheSetupDidIsNoPartOfTheChange(t *testing.T) {
	for name, ending := range map[string]string{"passed": "", "failed": "; exit 1", "committed": "; git add -A; git commit -qm Setup"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "echo 1 > lock; touch gone; save More")
			r.spec.Setup = "mkdir -p data many; echo db > data/dev.db; (cd many; seq 300 | xargs touch); echo 2 > lock; rm -f gone; sed -i s/one/set/ cart" + ending
			r.enter()
			r.worker("echo {} > data/fixture.json; sed -i s/three/THREE/ cart; git add -Af; git commit -qm All")
			r.wantChange("M cart", "A data/fixture.json")
			r.want("the cart", r.saved("cart"), "one\ntwo\nTHREE")
			r.person("echo 3 > lock; save Newer")
			r.enter()
			r.want("what the setup left", r.worker("cat lock data/dev.db; head -1 cart"), "2\ndb\nset")
			r.wantChange("M cart", "A data/fixture.json")
		})
	}
}

func TestAWorkerIsWarnedOnceOfWhatMayBeWork(t *testing.T) {
	for name, c := range map[string]struct{ setup, script, warning, mend, want string }{
		"an edit to what the setup made": {"[ -e seed ] || echo made > seed", "echo mine > seed", "git add -f", "git add -f seed", "A seed"},
		"one that it does not want":      {"[ -e seed ] || echo made > seed", "echo mine > seed; touch a", "git add -f", ":", "A a"},
		"an edit next to the setup's":    {"sed -i s/one/set/ cart", "sed -i s/two/TWO/ cart", "cannot be told apart", "sed -i s/set/one/ cart", "M cart"},
		"an edit to an included file":    {"", "echo more >> .env; touch a", ".env", ":", "A a"},
		"an amended commit of the base":  {"", "git rm -q old; git commit -q --amend --allow-empty -m Mine", "old", "git rm -q old", "D old"},
		"a worktree that has gone":       {"", "git worktree add -q /tmp/side; touch a", "/tmp/side", ":", "A a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "printf '.env\\n.worktreeinclude\\n' > .gitignore; touch .env; echo .env > .worktreeinclude; save Ignore; touch old; save Old")
			r.spec.Setup = c.setup
			r.enter()
			r.worker(c.script)
			// Its run is cut off, and the next runs the setup again.
			r.person("touch newer; save Newer")
			r.enter()
			r.wantText("the refusal", r.handIn(), c.warning)
			r.enter()
			r.worker(c.mend)
			r.wantChange(c.want)
		})
	}
}

func TestWhatTheSetupBuiltStaysOutWhenItIsNoLongerIgnored(t *testing.T) {
	r := newRig(t, "echo dist > .gitignore; save Ignore")
	r.spec.Setup = "mkdir dist; touch dist/built"
	r.enter()
	r.worker("rm .gitignore; touch dist/mine")
	r.wantChange("D .gitignore", "A dist/mine")
}

func TestAConflictInAFileThatTheSetupWritesIsTheWorkersToResolve(t *testing.T) {
	r := newRig(t, "mkdir deps; echo a | tee lock > deps/a; save Lock")
	r.spec.Setup = "cat deps/* > lock"
	r.enter()
	r.worker("echo b > deps/b; cat deps/* > lock")
	r.wantChange("A deps/b", "M lock")
	r.person("echo c > deps/c; cat deps/* > lock; save More")
	r.wantText("the news", r.enter(), "conflicts", "has not run")
	r.worker("cat deps/* > lock; save Resolved")
	r.wantChange("A deps/b", "M lock")
	r.want("the file", r.saved("lock"), "a\nb\nc")
}

func TestTheSetupRunsAgainOnlyWhenItMayBeOutOfDate(t *testing.T) {
	r := newRig(t, "echo runs > .gitignore; save Ignore")
	r.spec.Setup = "printf x >> runs"
	runs := func() string {
		r.enter()
		return r.worker("cat runs")
	}
	r.want("the runs", runs()+" "+runs(), "x x")
	r.person("touch package.json; save Depend")
	r.want("the runs after the base has moved", runs(), "xx")
	r.spec.Setup += "; :"
	r.want("the runs after the command has changed", runs(), "xxx")
}

func TestACommitThatWasTakenOffTheBaseDoesNotComeBack(t *testing.T) {
	r := newRig(t, "touch regret; save Regret")
	r.enter()
	r.worker("touch a")
	r.wantChange("A a")
	pushed := r.space.Head()
	r.person("git reset -q --hard HEAD~; touch other; save Other")
	tree, _, err := r.repo.Replay(t.Context(), r.sync(), r.space.Base(), pushed)
	r.check(err)
	r.want("what would land", r.stored("ls-tree", "--name-only", tree), "a\ncart\nother")
	r.enter()
	r.want("the next round's files", r.worker("ls"), "a\ncart\nother")
	r.wantChange("A a")
	if !r.repo.HasBridge(t.Context(), r.space.Base(), r.space.Head()) {
		t.Error("a merge of the branch would bring the commit back, and nothing says so")
	}
}

func TestNoCommitOnTheCardsBranchIsForcedAway(t *testing.T) {
	const theirs = "git switch -q board/t_1; touch theirs; save Theirs; "
	for name, c := range map[string]struct{ before, during, worker, want string }{
		"a person pushes during the run":  {"", theirs + "git switch -q main", "touch b", "A a,A b,A theirs"},
		"and stays on the branch":         {"", theirs, "touch b", "A a,A b,A theirs"},
		"a person amends":                 {"", "git switch -q board/t_1; git mv a theirs; git commit -q --amend -m Theirs", "touch b", "A b,A theirs"},
		"the worker starts again":         {"", "", "git reset -q --hard main; touch b", "A b"},
		"and drops the person's with its": {theirs, "", "git reset -q --hard main; touch b", "A a,A b,A theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.enter()
			r.worker("echo a > a")
			r.wantChange("A a")
			r.person(c.before)
			r.enter()
			r.worker(c.worker)
			before := r.person(c.during + "\ngit rev-parse board/t_1")
			r.wantChange(strings.Split(c.want, ",")...)
			r.want("the person's checkout", r.person("git merge-base --is-ancestor "+before+" board/t_1; git status --short"), "")
		})
	}
}

func TestOurGitStaysInTheWorkspaceWithTheSandboxOff(t *testing.T) {
	for name, script := range map[string]string{
		"no git, under the person's": "rm -rf .git",
		"a file that points away":    "rm -rf .git; echo gitdir: $SHOP/.git > .git",
		"a link that points away":    "rm -rf .git; ln -s $SHOP/.git .git",
		"a common folder":            "echo $SHOP/.git > .git/commondir",
		"another work tree":          "git config core.worktree $SHOP",
		"linked settings":            "ln -sf $SHOP/.git/config .git/config; rm -r .git/info; ln -s $SHOP/.git/info .git/info",
		"a filter":                   `echo '* filter=mine' > .git/info/attributes; git config filter.mine.clean "touch $SHOP/ran; cat"`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "echo unfinished > cart; git init -q ..")
			r.spec.Unconfined = true
			r.enter()
			const state = "git status --short; git log --format=%s main; cat .git/config; ls .git/info; git -C .. for-each-ref; git -C .. ls-files"
			before := r.person(state)
			r.worker("SHOP=" + r.spec.Path + "; touch a; " + script)
			r.wantChange("A a")
			r.want("the person's repositories", r.person(state), before)
		})
	}
}

func TestAWorkspaceSurvivesAMoveOfTheRepository(t *testing.T) {
	r := newRig(t, "")
	r.enter()
	r.worker("touch a")
	r.at(r.home, "mv shop moved")
	r.spec.Path = filepath.Join(r.home, "moved")
	r.enter()
	r.wantChange("A a")
}

func TestAWorkspaceOfVersion2GoesOn(t *testing.T) {
	r := newRig(t, "")
	r.open()
	// This is how that version laid out a workspace, and what a worker and a setup left in it.
	r.at(r.repo.Dir, `rm -r repository records; git init -q --template= -b board/t_1 cards/t_1; cd cards/t_1; mkdir -p .git/info ../../cache/work
		echo $PWD/../../store.git/objects > .git/objects/info/alternates; git update-ref refs/heads/main `+r.sync()+`; git reset -q --hard main
		mkdir data; touch data/dev.db; echo /data/ | tee .git/board-setup > .git/info/exclude; touch a; save A; touch b`)
	r.person("touch newer; save Newer")
	r.enter()
	r.wantText("the refusal", r.handIn(), "data/")
	r.wantChange("A a", "A b")
}

func TestWhatACrashLeavesIsPutBack(t *testing.T) {
	r := newRig(t, "")
	r.enter()
	r.worker("touch a")
	r.wantChange("A a")
	// The lane is killed in the middle of a merge or the setup.
	record := filepath.Join(r.repo.Dir, "records", card+".json")
	r.at(r.repo.Dir, `sed -i 's/"Busy":false/"Busy":true/' `+record+`; mkdir cards/old-t_2 checks/0; touch checks/0.lock store.git/refs/board/base.lock`)
	r.worker(": > cart; touch half-made .git/index.lock")
	r.person("touch newer; save Newer")
	r.enter()
	r.wantChange("A a")
	r.repo.Tidy(t.Context())
	for _, left := range []string{"cards/old-t_2", "checks/0"} {
		if _, err := os.Stat(filepath.Join(r.repo.Dir, left)); err == nil {
			t.Errorf("%s is left", left)
		}
	}
}

func TestCommitHooksSeeTheWholeChangeOnce(t *testing.T) {
	const hooks = `mkdir -p $dir; printf '#!/bin/sh\ngit diff --cached --name-only >> seen; echo formatted | tee report > a; git add a\n' > $dir/pre-commit
		printf '#!/bin/sh\ngrep -q ^feat: $1 || { echo Not conventional; exit 1; }\n' > $dir/commit-msg; chmod +x $dir/*; echo seen > .gitignore; save Hooks; `
	for name, c := range map[string]struct{ person, setup string }{
		"installed by the person":   {"dir=.git/hooks; " + hooks, ""},
		"named by the person":       {"dir=.githooks; " + hooks + "git config core.hooksPath .githooks", ""},
		"untracked, as husky's are": {"dir=.husky/_; mkdir -p $dir; echo '*' > $dir/.gitignore; " + hooks + "git config core.hooksPath $dir", ""},
		"outside the repository":    {"dir=~/hooks; " + hooks + "git config core.hooksPath $dir", ""},
		"named by the setup":        {"dir=.husky; " + hooks, "git config core.hooksPath .husky"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, strings.Replace(c.person, "save Hooks", "git add -A; git commit -qnm Hooks", 1))
			r.spec.Setup = c.setup
			r.enter()
			r.worker("touch a; save Unfinished; touch b")
			r.check(r.space.Save(t.Context()))
			_, err := r.space.RunHooks(t.Context())
			refusal, _ := errors.AsType[workspace.WorkError](err)
			r.wantText("the refusal", string(refusal), "Not conventional", `"Unfinished"`)
			r.want("what the hook saw", r.worker("cat seen; git commit -q --allow-empty -m 'feat: add them'"), "a\nb")
			r.check(r.space.Save(t.Context()))
			_, err = r.space.RunHooks(t.Context())
			r.check(err)
			r.wantChange("A a", "A b")
			r.want("the file and the subject", r.saved("a")+" "+r.repo.Subject(t.Context(), r.space.Base(), r.space.Head()), "formatted feat: add them")
		})
	}
}
