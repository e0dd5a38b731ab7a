package fleet

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func keysOf(t *testing.T, content string) Keys {
	t.Helper()
	var f File
	if err := f.parse(DefaultFile, []byte(content)); err != nil {
		t.Fatalf("%s: %v", content, err)
	}
	return f.Keys
}

func TestOnlyWhatWidensNothingAppliesAtOnce(t *testing.T) {
	t.Parallel()
	ada := func(keys string) string { return "agents: {ada: {runtime: codex, " + keys + "}}\n" }
	script := func(keys string) string { return "agents: {ada: {runtime: shell, " + keys + "}}\n" }
	shop := func(keys string) string { return ada("") + "repos: {shop: {" + keys + "}}\n" }
	bob := func(keys string) string {
		return "agents: {ada: {runtime: codex}, bob: {runtime: codex, " + keys + "}}\n"
	}
	const daily = "repeat: [{title: Tidy, cron: '0 7 * * *'}]\n"
	// want is the file that then applies: "now", "was", or one between them.
	for _, c := range []struct{ was, now, want, says string }{
		{ada("model: a"), ada("model: b, concurrency: 3"), "now", "the agent ada: `model` is now b; `concurrency` is now 3"},
		{ada(""), ada("sandbox: off"), "was", "`sandbox` would be off"},
		{ada("sandbox: off"), ada(""), "now", "`sandbox` is now unset"},
		{ada("network: [a.test, b.test]"), ada("network: [b.test, c.test]"), ada("network: [b.test]"), "`network` would be [b.test, c.test]"},
		{ada(""), ada("model: b, readable: [~/.ssh]"), ada("model: b"), "`readable` would be [~/.ssh]"},
		{ada(""), ada("writable: [/], variables: [KEY], mcp: [mail]"), "was", "`mcp`"},
		{ada(""), ada("args: [--yolo], dir: /, env: keys.env, role: dispatch, team: ops"), "was", "`role` would be dispatch"},
		{script("command: [./a.sh]"), script("command: [sh, b.sh]"), "now", "`command` is now [sh, b.sh]"},
		{script("command: [./a.sh]"), script("command: [cat, /home/sam/key]"), "was", "`command` would be"},
		{script("command: [./a.sh]"), script("command: [../other/b.sh]"), "was", "`command` would be"},
		{script("command: [./a.sh]"), script("command: [./a.sh, claude]"), "was", "`command` would be"},
		{script("command: [./a.sh], sandbox: off"), script("command: [./b.sh], sandbox: off"), "was", "`command` would be"},
		{ada("sandbox: off"), ada("sandbox: off, unassigned: true"), "was", "`unassigned` would be on"},
		{ada(""), bob(""), "now", "the agent bob is new"},
		{ada(""), bob("sandbox: off"), "was", "the agent bob, which is new: `sandbox` would be off"},
		{bob(""), ada(""), "now", "the agent bob is gone"},
		{shop("check: a"), shop("check: b, setup: c"), "now", "`check` is now [b]"},
		{shop("check: a"), shop(""), "was", "`check` would be unset"},
		{shop("check: a, sandbox: off"), shop("check: b, setup: c, sandbox: off"), "was", "`setup` would be c"},
		{shop("protect: [a]"), shop("protect: [b], stack: true"), shop("protect: [b, a], stack: true"), "`protect` would be [b]"},
		{shop("protect: [a]"), shop("protect: [a, '!a']"), "was", "`protect` would be [a, !a]"},
		{shop("reviewer: sam"), shop(""), "was", "`reviewer` would be unset"},
		{shop(""), shop("reviewer: sam, land: squash"), "now", "`land` is now squash"},
		{shop("land: none"), shop("land: merge"), "was", "`land` would be merge"},
		{shop(""), shop("path: /etc, base: live, remote: theirs, network: [open]"), "was", "`remote` would be theirs"},
		{ada(""), shop("check: a"), "now", "the repo shop is new"},
		{shop("reviewer: sam"), shop("reviewer: sam}, same: {"), "was", "the repo same, which is new"},
		{ada(""), ada("") + daily, "now", ""},
		{ada("sandbox: off"), ada("sandbox: off") + daily, "was", `the recurring card "Tidy"`},
		{ada(""), ada("") + "notify: ['https://hooks.example.com/secret']", "was", "address 1 under `notify`"},
		{ada(""), ada("") + "prices: {gpt: {input: 1, output: 2}}", "now", "`prices` is now given for [gpt]"},
	} {
		was := keysOf(t, c.was)
		got, n := admit(keysOf(t, c.now), was, was)
		want := keysOf(t, strings.NewReplacer("now", c.now, "was", c.was).Replace(c.want))
		said := strings.Join(slices.Concat(n.applied, n.waiting), "\n")
		if len(got.Repos) == 0 {
			got.Repos = nil
		}
		if !same(got, want) || !strings.Contains(said, c.says) || (len(n.waiting) == 0) != (c.want == "now") || strings.Contains(said, "secret") {
			t.Errorf("from %sto %sit gives %+v, and says %+v", c.was, c.now, got, n)
		}
	}
}

func TestAKeyWithNoRuleWaits(t *testing.T) {
	t.Parallel()
	type entry struct {
		Model string `json:"model"`
		Later string `json:"later"`
	}
	got, _, waiting := admitKeys(entry{}, entry{"a", "b"}, agentRules(Agent{}, Agent{}))
	if got != (entry{Model: "a"}) || !slices.Equal(waiting, []string{"`later` would be b"}) {
		t.Errorf("it gives %+v, and %q waits", got, waiting)
	}
}

func TestAnEntryGainsNothingByLeavingAndComingBack(t *testing.T) {
	t.Parallel()
	const agents = "agents: {ada: {runtime: codex}}\n"
	last := keysOf(t, agents+"repos: {shop: {reviewer: sam, network: [a.test]}}")
	got, _ := admit(keysOf(t, agents+"repos: {shop: {network: [a.test]}}"), keysOf(t, agents), last)
	if !reflect.DeepEqual(got.Repos, last.Repos) {
		t.Errorf("it came back as %+v", got.Repos)
	}
}
