package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/notify"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/sandbox/provider"
)

// A pull can change the file, so an edit is not known to be the person's. Only what is listed here as safe applies while
// `board up` runs. All else, and so any key that has no rule, keeps its value until the person restarts it.

// rule says what becomes of a change to one key.
type rule int

const (
	atRestart rule = iota
	atOnce
	// onlyFewer and onlyMore are for lists: entries may leave at once, or may join at once.
	onlyFewer
	onlyMore
	// elsewhere is for a key whose entries are weighed one by one.
	elsewhere
)

var fileRules = map[string]rule{
	"agents": elsewhere, "repos": elsewhere, "repeat": elsewhere, "notify": elsewhere, "caps": elsewhere, "prices": atOnce,
}

func atOnceIf(safe bool) rule {
	if safe {
		return atOnce
	}
	return atRestart
}

func agentRules(was, now Agent) map[string]rule {
	confined := was.confined() || now.confined()
	program := atOnceIf(confined && now.programGainsNothing(was))
	whichCards := atOnceIf(confined)
	return map[string]rule{
		"model": atOnce, "concurrency": atOnce, "max-runs": atOnce, "once": atOnce, "done-on-exit": atOnce, "usage": atOnce,
		"silence": atOnce, "breaker": atOnce, "lease": atOnce, "linger": atOnce, "rate-limit-wait": atOnce,
		"cap":     elsewhere, // withoutRaises compares it with the board's.
		"runtime": program, "command": program, "acp": program,
		"agent": whichCards, "board": whichCards, "repo": whichCards, "repos": whichCards, "unassigned": whichCards, "capabilities": whichCards,
		"readable": onlyFewer, "writable": onlyFewer, "variables": onlyFewer, "network": onlyFewer, "mcp": onlyFewer,
		"sandbox": atOnceIf(now.confined()),
		"role":    atOnceIf(now.memberKeys().Role == client.RoleMember),
	}
}

func repoRules(was, now Repo, isNew bool) map[string]rule {
	confined := was.confined() || now.confined()
	merges := func(r Repo) bool { return r.policy().Land == client.LandMerge || r.policy().Land == client.LandSquash }
	protect := onlyMore
	if slices.ContainsFunc(now.Protect, func(pattern string) bool { return strings.HasPrefix(pattern, "!") }) {
		protect = atRestart // Such a pattern takes protection away, and so can a new order.
	}
	return map[string]rule{
		"timeout": atOnce, "stack": atOnce, "protect": protect,
		"setup": atOnceIf(confined), "preview": atOnceIf(confined),
		// A file that is cut short must not leave a repo with no check.
		"check":    atOnceIf(confined && (len(now.Checks) > 0 || len(was.Checks) == 0)),
		"readable": onlyFewer, "writable": onlyFewer, "variables": onlyFewer, "network": onlyFewer,
		"sandbox":  atOnceIf(now.confined()),
		"reviewer": atOnceIf(was.Reviewer == ""),
		"land":     atOnceIf(now.policy().Land == client.LandNone || merges(was) && merges(now)),
		"base":     atOnceIf(isNew || was.policy().Base == now.policy().Base),
		"path":     atOnceIf(filepath.Clean(was.Path) == filepath.Clean(now.Path)),
	}
}

func (a Agent) confined() bool { return valueOr(a.Sandbox, true) }
func (r Repo) confined() bool  { return valueOr(r.Sandbox, true) }

// programGainsNothing reports whether an agent's program gets no more through the sandbox than the last one. The sandbox
// shows each file that a command names, and gives a command that names a coding agent that agent's login.
func (a Agent) programGainsNothing(was Agent) bool {
	command, before := slices.Concat(a.ACP, a.Command), slices.Concat(was.ACP, was.Command)
	for i, word := range command {
		path := filepath.Clean(word)
		outside := filepath.IsAbs(path) || i == 0 && (!filepath.IsLocal(path) || strings.HasPrefix(word, "~"))
		if outside && !slices.Contains(before, word) && !strings.HasPrefix(path, "/usr/") && !strings.HasPrefix(path, "/bin/") {
			return false
		}
	}
	return len(command) == 0 || len(provider.For(a.Runtime, command)) == 0
}

// news is what a reload has changed and what waits for a restart, each in a few words.
type news struct{ applied, waiting []string }

// forget takes back what was said to have changed in an entry.
func (n *news) forget(entry string) {
	n.applied = slices.DeleteFunc(n.applied, func(line string) bool {
		return strings.HasPrefix(line, entry+":") || strings.HasPrefix(line, entry+" ")
	})
}

// admit returns as much of a file as may apply while another is running. last has each agent and repo as it last ran,
// also those that have left the file, so that none is widened by taking it out and putting it back.
func admit(written, running, last Keys) (next Keys, n news) {
	next, n.applied, n.waiting = admitKeys(running, written, fileRules)
	next.Agents = admitEntries(&n, "the agent", written.Agents, running.Agents, last.Agents, func(name string) map[string]rule {
		return agentRules(last.Agents[name], written.Agents[name])
	})
	next.Repos = admitEntries(&n, "the repo", written.Repos, running.Repos, last.Repos, func(name string) map[string]rule {
		was, known := last.Repos[name]
		if !known && len(last.Repos) > 0 { // It could be one of those under a new name, and with no reviewer.
			return nil
		}
		return repoRules(was, written.Repos[name], !known)
	})
	next.Repeat = n.admitRepeats(written.Repeat, running.Repeat, next.confined())
	next.Notify = n.admitAddresses(written.Notify, running.Notify)
	return next, n
}

// admitEntries admits the agents or the repos. A new one starts only if it has rules, and none of its keys must wait.
func admitEntries[T any](n *news, kind string, written, running, last map[string]T, rules func(name string) map[string]rule) map[string]T {
	next := map[string]T{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		was, known := last[name]
		entry, changed, waiting := admitKeys(was, written[name], rules(name))
		if !known && (len(waiting) > 0 || rules(name) == nil) {
			n.waiting = append(n.waiting, strings.TrimSuffix(fmt.Sprintf("%s %s, which is new: %s", kind, name, strings.Join(waiting, "; ")), ": "))
			continue
		}
		next[name] = entry
		if _, runs := running[name]; !runs {
			n.applied = append(n.applied, fmt.Sprintf("%s %s is new", kind, name))
		} else if len(changed) > 0 {
			n.applied = append(n.applied, fmt.Sprintf("%s %s: %s", kind, name, strings.Join(changed, "; ")))
		}
		if len(waiting) > 0 {
			n.waiting = append(n.waiting, fmt.Sprintf("%s %s: %s", kind, name, strings.Join(waiting, "; ")))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(running)) {
		if _, stays := written[name]; !stays {
			n.applied = append(n.applied, fmt.Sprintf("%s %s is gone, and its open runs will finish", kind, name))
		}
	}
	return next
}

// admitKeys gives an entry each new value that its key's rule allows. It describes the keys that changed, and those that wait.
func admitKeys[T any](was, now T, rules map[string]rule) (next T, changed, waiting []string) {
	next = was
	for field, value := range reflect.ValueOf(&next).Elem().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		old, wanted := reflect.ValueOf(was).FieldByIndex(field.Index), reflect.ValueOf(now).FieldByIndex(field.Index)
		switch rules[key] {
		case elsewhere:
			value.Set(wanted)
			continue
		case atOnce:
			value.Set(wanted)
		case onlyFewer:
			value.Set(entriesOf(wanted, old, true))
		case onlyMore:
			value.Set(reflect.AppendSlice(entriesOf(wanted, wanted, true), entriesOf(old, wanted, false)))
		case atRestart:
		}
		if differ(value, old) {
			changed = append(changed, fmt.Sprintf("`%s` is now %s", key, show(value)))
		}
		if differ(value, wanted) {
			waiting = append(waiting, fmt.Sprintf("`%s` would be %s", key, show(wanted)))
		}
	}
	return next, changed, waiting
}

// entriesOf copies the entries of a list that are in another, or those that are not.
func entriesOf(list, other reflect.Value, in bool) reflect.Value {
	kept := reflect.Zero(list.Type())
	for _, entry := range list.Seq2() {
		found := false
		for _, candidate := range other.Seq2() {
			found = found || !differ(entry, candidate)
		}
		if found == in {
			kept = reflect.Append(kept, entry)
		}
	}
	return kept
}

// differ takes an empty list for a missing one.
func differ(a, b reflect.Value) bool {
	bothEmpty := (a.Kind() == reflect.Slice || a.Kind() == reflect.Map) && a.Len()+b.Len() == 0
	return !bothEmpty && !reflect.DeepEqual(a.Interface(), b.Interface())
}

// show writes a key's value much as the file has it.
func show(value reflect.Value) string {
	if value.Kind() != reflect.Bool && value.IsZero() {
		return "unset"
	}
	value = reflect.Indirect(value)
	switch v := value.Interface().(type) {
	case bool:
		return map[bool]string{true: "on", false: "off"}[v]
	case client.Land:
		return scalar.Spell(v)
	case client.Role:
		return scalar.Spell(v)
	case usage.Prices:
		return "given for " + show(reflect.ValueOf(slices.Sorted(maps.Keys(v))))
	case document.Command:
		return show(reflect.ValueOf(v.Text))
	}
	if value.Kind() != reflect.Slice {
		return display.Cut(display.Line(fmt.Sprint(value)), 100)
	}
	var entries []string
	for _, entry := range value.Seq2() {
		entries = append(entries, show(entry))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}

// confined reports whether every agent and repo is.
func (k Keys) confined() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(k.Agents)), func(a Agent) bool { return !a.confined() }) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(k.Repos)), func(r Repo) bool { return !r.confined() })
}

// admitRepeats holds new text back where anything is unconfined, since a recurring card tells a worker what to run.
func (n *news) admitRepeats(written, running []Repeat, confined bool) (next []Repeat) {
	for _, r := range written {
		if confined || has(running, r) {
			next = append(next, r)
			continue
		}
		n.waiting = append(n.waiting, fmt.Sprintf("the recurring card %q, since something in the file has no sandbox", r.Title))
		if at := slices.IndexFunc(running, func(was Repeat) bool { return was.Title == r.Title && !has(written, was) && !has(next, was) }); at >= 0 {
			next = append(next, running[at])
		}
	}
	return next
}

// admitAddresses holds back those that are new. It names them by their place, since their text may be secret.
func (n *news) admitAddresses(written, running []notify.Address) (next []notify.Address) {
	for i, a := range written {
		if slices.ContainsFunc(running, func(was notify.Address) bool { return was.URL == a.URL && was.Secret == a.Secret }) {
			next = append(next, a)
		} else {
			n.waiting = append(n.waiting, fmt.Sprintf("address %d under `notify`, which is new", i+1))
		}
	}
	if len(running) > 0 && !same(next, running) {
		n.applied = append(n.applied, fmt.Sprintf("`notify` has changed, and has %d of its %d addresses left", len(next), len(running)))
	}
	return next
}

// withoutRaises returns the caps of a reload, which may add a cap or lower one. Raising or removing one waits for a restart.
func (n *news) withoutRaises(now, then []Cap, onBoard []client.Cap) (next []Cap) {
	for _, c := range now {
		// Another zone would begin the period again.
		if at := c.among(onBoard); at >= 0 && !has(then, c) && (c.USD > onBoard[at].Usd || cmp.Or(c.Zone, onBoard[at].TimeZone) != onBoard[at].TimeZone) {
			n.waiting = append(n.waiting, fmt.Sprintf("raising the cap of %s (`board cap set` does that now)", display.CapLine(onBoard[at])))
		} else {
			next = append(next, c)
		}
	}
	for _, c := range then {
		isIt := func(other Cap) bool { return other.among(onBoard) == c.among(onBoard) }
		if at := c.among(onBoard); at >= 0 && !slices.ContainsFunc(next, isIt) {
			if next = append(next, c); !slices.ContainsFunc(now, isIt) {
				n.waiting = append(n.waiting, "removing the cap of "+display.CapLine(onBoard[at]))
			}
		}
	}
	return next
}
