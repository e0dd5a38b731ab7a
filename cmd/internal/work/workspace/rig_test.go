package workspace_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/workspace"
)

const card = "t_1"

// rig is a person with an empty home and a repository, and one card's workspace in it. It needs no server.
type rig struct {
	t    testing.TB
	home string
	spec workspace.Spec
	repo *workspace.Repo
	// space is the workspace as it was last entered.
	space *workspace.Workspace
}

// newRig makes the repository ~/shop, with one commit on main, and then runs a script in it as the person.
func newRig(t *testing.T, script string) *rig {
	t.Helper()
	t.Parallel()
	r := emptyRig(t)
	r.at(r.home, "git init -q -b main shop; cd shop; printf 'one\\ntwo\\nthree\\n' > cart; git add cart; git commit -qm Open\n"+script)
	return r
}

func emptyRig(t testing.TB) *rig {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	r := &rig{t: t, home: home, spec: workspace.Spec{Name: "shop", Path: filepath.Join(home, "shop"), Base: "main", Timeout: time.Minute}}
	r.check(err)
	r.at(home, "git config --global user.name Person; git config --global user.email person@example.com")
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) environ() []string { return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home} }

func (r *rig) shell() sandbox.Shell {
	return sandbox.Shell{Env: map[string]string{"PATH": os.Getenv("PATH"), "HOME": r.home}}
}

// at runs a script as the person. In it, `save SUBJECT` commits everything.
func (r *rig) at(dir, script string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", `save() { git add -A; git commit -qm "$1"; }`+"\n"+script)
	cmd.Dir, cmd.Env = dir, r.environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("the person's %s\n%v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *rig) person(script string) string {
	r.t.Helper()
	return r.at(r.spec.Path, script)
}

// open opens the repo anew, as a lane does when it starts, and returns the base.
func (r *rig) open() string {
	r.t.Helper()
	var err error
	r.repo, err = workspace.Open(r.t.Context(), r.spec, filepath.Join(r.home, ".local/state"), r.environ(), r.shell())
	r.check(err)
	return r.sync()
}

func (r *rig) sync() string {
	r.t.Helper()
	base, err := r.repo.Sync(r.t.Context())
	r.check(err)
	return base
}

// enter begins a run, and returns what its worker is told.
func (r *rig) enter() string {
	r.t.Helper()
	base := r.open()
	space, err := r.repo.Open(r.t.Context(), workspace.Card{ID: card, Title: "The title", Agent: "ada"}, base, "")
	r.check(err)
	r.t.Cleanup(func() { _ = space.Close() })
	r.space = space
	r.check(space.Update(r.t.Context(), base, nil))
	return strings.Join(space.News, "\n") + space.SetupFailure
}

// worker runs a script where the card's worker would.
func (r *rig) worker(script string) string {
	r.t.Helper()
	result, err := r.shell().Run(r.t.Context(), r.space.Site(), sandbox.Script{Text: "set -e\nsave() { git add -A; git commit -qm \"$1\"; }\n" + script, Timeout: time.Minute})
	r.check(err)
	if !result.Passed {
		r.t.Fatalf("the worker's %s\n%s", script, result.Output)
	}
	return result.Output
}

// handIn saves and pushes the work. It returns what the worker must mend instead, if anything.
func (r *rig) handIn() string {
	r.t.Helper()
	r.sync()
	err := r.space.Save(r.t.Context())
	if err == nil {
		err = errors.Join(r.space.CheckWhole(r.t.Context()), r.space.Warned(r.t.Context()))
	}
	if mend, ok := errors.AsType[workspace.WorkError](err); ok {
		return string(mend)
	}
	r.check(err)
	r.check(r.space.Push(r.t.Context()))
	return ""
}

// wantChange hands the work in, and compares what it changes with lines such as "A path".
func (r *rig) wantChange(want ...string) {
	r.t.Helper()
	if refusal := r.handIn(); refusal != "" {
		r.t.Fatalf("the work was refused: %s", refusal)
	}
	r.want("the change", strings.ReplaceAll(r.stored("diff-tree", "-r", "--name-status", r.space.Base(), r.space.Head()), "\t", " "), strings.Join(want, "\n"))
}

func (r *rig) stored(args ...string) string {
	r.t.Helper()
	out, err := r.repo.Store.Run(r.t.Context(), args...)
	r.check(err)
	return out
}

func (r *rig) saved(path string) string {
	r.t.Helper()
	return r.stored("show", r.space.Head()+":"+path)
}

// inCheckout runs a script where a check of the saved work would.
func (r *rig) inCheckout(script string) string {
	r.t.Helper()
	checkout, err := r.repo.CheckOut(r.t.Context(), r.space.Head(), r.space.Base())
	r.check(err)
	defer checkout.Close()
	result, err := checkout.Run(r.t.Context(), "set -e\n"+script, nil)
	r.check(err)
	return result.Output
}

// land moves the base to the saved work.
func (r *rig) land() {
	r.t.Helper()
	r.check(r.repo.Advance(r.t.Context(), r.space.Base(), r.space.Head()))
}

func (r *rig) want(what, got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("%s is %q, want %q", what, got, want)
	}
}

func (r *rig) wantText(what, got string, wants ...string) {
	r.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}
