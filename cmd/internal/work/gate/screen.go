package gate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/gate/secretscan"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/workspace"
)

// MostFiles and MostBytes bound what one change may add or change, unless a person allows more.
const (
	MostFiles = 1000
	MostBytes = 20_000_000
)

// objectionError is work that Board will not push or store, unless a person allows it.
type objectionError struct {
	// key sums up the findings, so that an allowance is for these and no others.
	key, text string
}

func (e objectionError) Error() string { return e.text }

// screening is the search of some new files for what must not leave the machine.
type screening struct {
	repo       *workspace.Repo
	base, head string
	// known are the commits that have left the machine already.
	known   []string
	scanner secretscan.Scanner
	files   []git.Entry
	// earlier are the change's other files, which have been pushed.
	earlier []git.Entry
	// message is the text of the commits that come with the files.
	message string
}

// screen looks at all that the workspace's head would newly push. What is wrong only in passing, and no longer in its
// files, is dropped from the history.
func (w *Work) screen(ctx context.Context) error {
	repo, base, head := w.gate.Repo(), w.space.Base(), w.space.Head()
	pushed := repo.Pushed(ctx, w.job.ID)
	changed, err := repo.Store.Diff(ctx, "diff-tree", base, head)
	if err != nil {
		return err
	}
	known := slices.DeleteFunc(append([]string{base, pushed}, w.others...), func(commit string) bool { return commit == "" })
	added, err := repo.NewBlobs(ctx, head, known...)
	if err != nil {
		return err
	}
	scanner, err := w.gate.scanner(ctx, w.job.Secrets)
	if err != nil {
		return err
	}
	fresh := screening{repo: repo, base: base, head: head, known: known, scanner: scanner}
	passing := fresh
	fresh.files, passing.files = split(changed, added)
	isFresh := map[string]bool{}
	for _, path := range fresh.paths() {
		isFresh[path] = true
	}
	fresh.earlier = slices.DeleteFunc(changed, func(e git.Entry) bool { return isFresh[e.Path] || e.Mode == git.ModeAbsent })
	if passing.message, err = repo.Store.Run(ctx, slices.Concat([]string{"rev-list", "--header", head, "--not"}, known, []string{"--"})...); err != nil {
		return err
	} else if passing.message != "" { // Of all the commits' text, only the subject outlasts a flattening.
		fresh.message = cmp.Or(repo.Subject(ctx, base, head), w.job.Title)
	}
	if err := fresh.run(ctx, w.allowed); err != nil {
		return err
	}
	unwanted := slices.ContainsFunc(passing.files, func(e git.Entry) bool { return w.space.LeavesOut(e.Path) })
	// A commit of the worker's that passed for a floor would hide its own files from the change.
	if unwanted || strings.Contains(passing.message, workspace.FloorTrailer+":") || passing.run(ctx, "") != nil {
		return w.space.Flatten(ctx, w.others)
	}
	return nil
}

// split sorts the versions of files that unpushed commits add into those that the change ends with, and the others.
// A link to a submodule's commit is always among the first.
func split(changed, added []git.Entry) (fresh, passing []git.Entry) {
	type version struct{ path, id string }
	unpushed := map[version]bool{}
	for _, entry := range added {
		unpushed[version{entry.Path, entry.ID}] = true
	}
	for _, entry := range changed {
		if v := (version{entry.Path, entry.ID}); unpushed[v] || entry.Mode == git.ModeSubmodule {
			fresh, unpushed[v] = append(fresh, entry), false
		}
	}
	return fresh, slices.DeleteFunc(added, func(e git.Entry) bool { return !unpushed[version{e.Path, e.ID}] })
}

// run returns a WorkError for what cannot be taken at all, and an objectionError for what a person may allow.
func (s screening) run(ctx context.Context, allowed string) error {
	var searches []func(context.Context) (advice string, found []string, err error)
	if len(s.files) > 0 {
		if err := cmp.Or(s.refuseFiltered(ctx), s.refuseDeadLinks(ctx)); err != nil {
			return err
		}
		s.files = slices.DeleteFunc(slices.Clone(s.files), func(e git.Entry) bool { return e.Mode == git.ModeSubmodule })
		searches = append(searches, s.findBulk, s.findMarkers)
	}
	var texts []string
	sum := sha256.New()
	for _, search := range searches {
		if advice, found, err := search(ctx); err != nil {
			return err
		} else if len(found) > 0 {
			texts = append(texts, advice+workspace.Listed(found))
			fmt.Fprintf(sum, "%q\n", found)
		}
	}
	leaks, err := s.findLeaks(ctx)
	if err != nil {
		return err
	}
	var secrets environment.Secrets
	if len(leaks) > 0 {
		salt, err := s.salt()
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%s %q\n", salt, leaks)
		var places []string
		for _, l := range leaks {
			places, secrets = append(places, l.place), append(secrets, []byte(l.secret))
		}
		texts = append(texts, leakAdvice+workspace.Listed(slices.Compact(places)))
	}
	if key := fmt.Sprintf("%x", sum.Sum(nil)); len(texts) > 0 && key != allowed {
		return objectionError{key, secrets.MaskText(strings.Join(texts, "\n"))} // A file's name may hold one.
	}
	return nil
}

func (s screening) paths() (paths []string) {
	for _, file := range s.files {
		paths = append(paths, file.Path)
	}
	return paths
}

// refuseFiltered goes by the base's attributes too, since a change could take a file's line out of them.
func (s screening) refuseFiltered(ctx context.Context) error {
	covered := map[string]bool{}
	for _, commit := range []string{s.base, s.head} {
		filters, err := s.repo.Filters(ctx, commit, s.paths())
		if err != nil {
			return err
		}
		for path, filter := range filters {
			if filter != workspace.LFS {
				covered[fmt.Sprintf("%s (filter=%s)", path, filter)] = true
			}
		}
	}
	if len(covered) > 0 {
		return workspace.WorkError("Git must pass these files through a filter that Board cannot run, such as one that encrypts them. " +
			"A card cannot add or change them: undo that, and say what a person should do instead:" + workspace.Listed(slices.Sorted(maps.Keys(covered))))
	}
	bad, err := s.repo.BadLargeFiles(ctx, s.head, s.files)
	if len(bad) > 0 {
		return workspace.WorkError("These files belong in Git LFS, but are not committed as a pointer to an object that is here. " +
			"Write each again, and add it with `git add --renormalize`:" + workspace.Listed(bad))
	}
	return err
}

func (s screening) refuseDeadLinks(ctx context.Context) error {
	var dead []string
	for _, file := range s.files {
		if file.Mode != git.ModeSubmodule {
			continue
		}
		if err := s.repo.CheckSubmodule(ctx, s.base, file); err != nil {
			dead = append(dead, fmt.Sprintf("%s at %.12s: %v", file.Path, file.ID, err))
		}
	}
	if len(dead) > 0 {
		return workspace.WorkError("These submodules point to commits that nobody else could fetch. Undo that; a person must add or publish them:" + workspace.Listed(dead))
	}
	return nil
}

// findBulk names the largest files and the fullest folders of a change that is past the limit. What was pushed earlier
// counts too, unless that is past the limit by itself, since a person has then allowed it or added it.
func (s screening) findBulk(ctx context.Context) (advice string, found []string, err error) {
	files := slices.Concat(s.files, s.earlier)
	sizes, err := s.repo.Sizes(ctx, s.head, files)
	if err != nil {
		return "", nil, err
	}
	var earlierBytes int64
	for _, size := range sizes[len(s.files):] {
		earlierBytes += size
	}
	if len(s.earlier) > MostFiles || earlierBytes > MostBytes {
		files = s.files
	}
	type load struct{ files, bytes int64 }
	var total load
	loads := map[string]load{}
	for i, file := range files {
		where := file.Path
		if sizes[i] < MostBytes/20 {
			where = heapOf(file.Path)
		}
		total, loads[where] = load{total.files + 1, total.bytes + sizes[i]}, load{loads[where].files + 1, loads[where].bytes + sizes[i]}
	}
	if total.files <= MostFiles && total.bytes <= MostBytes {
		return "", nil, nil
	}
	weight := func(where string) int64 { return max(loads[where].bytes, loads[where].files*MostBytes/MostFiles) }
	heaviest := slices.SortedFunc(maps.Keys(loads), func(a, b string) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b)) })
	for _, where := range heaviest {
		found = append(found, fmt.Sprintf("%s (%d file(s), %.1f MB)", where, loads[where].files, float64(loads[where].bytes)/1e6))
	}
	return fmt.Sprintf("The change is larger than %d files or %d MB. Delete what does not belong in the repository, or have .gitignore name it. "+
		"If the card needs it all, report again, and a person will be asked:", MostFiles, MostBytes/1_000_000), found, nil
}

// heapOf is the top folder of a path, or "./" for a file that is in none.
func heapOf(name string) string {
	if top, _, nested := strings.Cut(name, "/"); nested {
		return top + "/"
	}
	return "./"
}

var marker = regexp.MustCompile(`(?m)^(<{7,}|>{7,}|\|{7,}) `)

// findMarkers names the files that have gained conflict markers, whichever merge left them.
func (s screening) findMarkers(ctx context.Context) (advice string, found []string, err error) {
	count := func(ids []string) (map[string]int, error) {
		counts := map[string]int{}
		return counts, s.eachText(ctx, ids, func(id string, text []byte) { counts[id] = len(marker.FindAllIndex(text, -1)) })
	}
	var ids, oldIDs []string
	for _, file := range s.files {
		ids = append(ids, file.ID)
	}
	now, err := count(ids)
	if err != nil {
		return "", nil, err
	}
	for _, file := range s.files {
		if now[file.ID] > 0 && strings.HasPrefix(file.OldMode, "100") {
			oldIDs = append(oldIDs, file.OldID)
		}
	}
	before, err := count(oldIDs)
	for _, file := range s.files {
		if now[file.ID] > before[file.OldID] {
			found = append(found, file.Path)
		}
	}
	return "These files have conflict markers. Resolve them. If they are meant to be there, report again, and a person will be asked:", found, err
}

// eachText reads those of some blobs that are text, and no larger than a change may be.
func (s screening) eachText(ctx context.Context, ids []string, take func(id string, text []byte)) error {
	return s.repo.Store.Blobs(ctx, ids, func(id string, size int64, content io.Reader) error {
		if size > MostBytes {
			return nil
		}
		text, err := io.ReadAll(content)
		if !bytes.Contains(text[:min(len(text), 8000)], []byte{0}) { // This is git's own test.
			take(id, text)
		}
		return err
	})
}
