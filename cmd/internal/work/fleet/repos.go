package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"reflect"
	"slices"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

func (f File) spec(name string) gate.Spec {
	r := f.Repos[name]
	spec := gate.Spec{FleetFile: f.Path, Hosted: r.GitHub, Bots: r.Bots, Protect: r.Protect, Spec: workspace.Spec{
		Name: name, Path: f.resolve(cmp.Or(r.Path, ".")), Base: r.policy().Base, Remote: r.Remote, Setup: r.Setup,
		Timeout: valueOr(r.Timeout, workspace.DefaultTimeout), Unconfined: !r.confined(), Reach: f.reach(r),
	}}
	for _, check := range r.Checks {
		spec.Checks = append(spec.Checks, gate.Check{Name: cmp.Or(check.Name, display.Cut(display.Line(check.Text), 60)), Command: check.Text})
	}
	return spec
}

// policy is the keys of a repo that the board holds.
type policy struct {
	Base     string      `json:"base"`
	Checked  bool        `json:"checked"`
	Reviewer string      `json:"reviewer"`
	Land     client.Land `json:"land"`
	Stack    bool        `json:"stack"`
}

func (r Repo) policy() policy {
	return policy{cmp.Or(r.Base, "main"), len(r.Checks) > 0, r.Reviewer, valueOr(r.Land, client.LandMerge), r.Stack}
}

// changesSince gives the edit that sets only the keys that differ.
func (now policy) changesSince(then policy) (edit client.RepoSetInput) {
	if now.Base != then.Base {
		edit.Base = &now.Base
	}
	if now.Checked != then.Checked {
		edit.Checked = &now.Checked
	}
	if now.Land != then.Land {
		edit.Land = &now.Land
	}
	if now.Stack != then.Stack {
		edit.Stack = &now.Stack
	}
	if now.Reviewer != then.Reviewer {
		edit.Reviewer = client.Optional(now.Reviewer)
		if edit.Reviewer == nil {
			edit.Clear = []string{"reviewer"}
		}
	}
	return edit
}

// gate registers a repo, and gives it a gate. The policy comes first, so that the repo's cards are held even if this
// machine cannot work them. If it cannot be registered, the gate refuses for that reason too.
func (c *Crew) gate(ctx context.Context, r roster, name string) (*gate.Gate, error) {
	g := gate.New(r.File.spec(name), c.machine)
	registered, err := r.register(ctx, c.reader, name)
	g.Refusal = cmp.Or(err, r.disagreement(g.Spec, registered))
	g.Mark(ctx, c.machine.Environ)
	_ = r.File.rememberPlace(name) // Without it, `board open` must be run in the repository.
	return g, err
}

// changedGates has a gate for each repo of a reload, which is the one at work if nothing has changed for it. A repo that
// the board will not take keeps its last entry.
func (c *Crew) changedGates(ctx context.Context, r roster) (gates []*gate.Gate, err error) {
	for _, name := range slices.Sorted(maps.Keys(r.File.Repos)) {
		g, err := c.gate(ctx, r, name)
		if err != nil {
			if err := keepLast(ctx, r, "the repo", name, r.File.Repos, c.File.Repos, err); err != nil {
				return nil, err
			}
		}
		at := slices.IndexFunc(c.gates, func(old *gate.Gate) bool { return old.Name == name })
		if at >= 0 && (err != nil || reflect.DeepEqual(r.File.Repos[name], c.File.Repos[name]) && c.gates[at].Refusal == nil) {
			g = c.gates[at]
		} else if err != nil {
			continue
		}
		gates = append(gates, g)
	}
	return gates, nil
}

// disagreement says why this machine cannot keep to a repo's policy, or is nil.
func (r roster) disagreement(spec gate.Spec, registered client.Repo) error {
	switch _, noGH := exec.LookPath("gh"); {
	case registered.Checked && len(spec.Checks) == 0:
		return fmt.Errorf("the board wants checks, and %s has none for it", r.File.Path)
	case registered.Base != spec.Base:
		return fmt.Errorf("its base is %s here and %s on the board; mend the file, or run `board repo set %s --base %[1]s`", spec.Base, registered.Base, spec.Name)
	case registered.Land == client.LandPullRequest && (noGH != nil || spec.Remote == ""):
		return errors.New("it lands by pull request, which needs a remote and the program gh, signed in")
	}
	return nil
}

// register adds a missing repo. One that is there gets only the keys that have changed in the file since the last time.
func (r roster) register(ctx context.Context, reader *client.Client, name string) (client.Repo, error) {
	all, err := client.RepoList(ctx, reader)
	if err != nil {
		return client.Repo{}, err
	}
	at := slices.IndexFunc(all.Repos, func(p client.Repo) bool { return p.Name == name })
	wanted, key := r.File.Repos[name].policy(), name+" in "+r.File.Path
	last, seen := r.state.Repos[key]
	mayChange := r.me.Runtime == "human" || r.me.Role == client.RoleDispatch
	switch {
	case at < 0 && !mayChange:
		return client.Repo{}, fault.New(fault.Forbidden, "it is not on the board, and only a person can add it; run `board up` as one first")
	case at < 0:
		last = policy{}
	case !mayChange || !seen || last == wanted:
		if mayChange {
			r.state.Repos[key] = wanted
		}
		return all.Repos[at], r.state.save()
	}
	edit := wanted.changesSince(last)
	edit.Name = name
	answer, err := client.RepoSet(ctx, r.Board, edit)
	if err != nil {
		return client.Repo{}, err
	}
	r.state.Repos[key] = wanted
	r.Say("The repo %s is on the board: %s.", name, display.Policy(answer.RepoSet.Repo))
	return answer.RepoSet.Repo, r.state.save()
}
