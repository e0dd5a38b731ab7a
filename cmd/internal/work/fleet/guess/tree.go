package guess

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/git"
)

// maxDepth is how many folders down a project is looked for.
const maxDepth = 3

// manifests are the files that mark a folder as a project.
var manifests = []string{
	"go.mod", "Cargo.toml", "package.json", "pyproject.toml", "setup.py", "requirements.txt",
	"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "Gemfile",
}

// sideFolder matches the folders that hold samples, others' code, or tests that need more than a clone.
// It also matches hidden ones, and names that could not stand on one line.
const sideFolder = `(?i)(^|/)([._-]|(examples?|samples?|demos?|templates?|playgrounds?|docs?|website|site|tools|scripts|hack|` +
	`vendor|third[_-]party|node_modules|tests?|testdata|fixtures?|(e2e|integration|bench|perf|fuzz)(s|ing|marks?|ormance)?([_-]\w+)?)(/|$))|\pC`

// tree is the files of one commit.
type tree struct {
	// modes has git's mode for each file.
	modes     map[string]string
	paths     []string
	blob      func(path string) (string, error)
	contents  map[string]string
	installed func(program string) bool
	// err is the first failure to read a file.
	err error
}

// folder is a place in a tree. The names that its methods take and return are relative to it.
type folder struct {
	*tree
	dir string
}

func openTree(ctx context.Context, repository git.Git, commit string, installed func(string) bool) (top folder, err error) {
	entries, err := repository.List(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	t := &tree{modes: map[string]string{}, contents: map[string]string{}, installed: installed}
	for _, entry := range entries {
		if about, name, _ := strings.Cut(entry, "\t"); strings.Contains(about, " blob ") {
			t.modes[name], _, _ = strings.Cut(about, " ")
		}
	}
	t.paths = slices.Sorted(maps.Keys(t.modes))
	t.blob = func(path string) (string, error) { return repository.Run(ctx, "cat-file", "blob", commit+":"+path) }
	return folder{t, "."}, err
}

func (f folder) top() folder { return folder{f.tree, "."} }

func (f folder) isBelow(dir string) bool { return dir == "." || strings.HasPrefix(f.dir, dir+"/") }

// projectFolders are the top, and then the folders that have a manifest, the shallowest first.
func (f folder) projectFolders() []folder {
	side, depths := regexp.MustCompile(sideFolder), map[string]int{".": 0}
	for _, name := range f.paths {
		dir, depth := path.Dir(name), strings.Count(name, "/")
		if depth <= maxDepth && slices.Contains(manifests, path.Base(name)) && !side.MatchString(dir) {
			depths[dir] = depth
		}
	}
	var folders []folder
	for dir := range depths {
		folders = append(folders, folder{f.tree, dir})
	}
	slices.SortFunc(folders, func(a, b folder) int { return cmp.Or(depths[a.dir]-depths[b.dir], strings.Compare(a.dir, b.dir)) })
	return folders
}

// has reports whether any of these files is there.
func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.modes[path.Join(f.dir, name)] != "" })
}

// find lists the files, at any depth, whose names match a pattern.
func (f folder) find(pattern string) (names []string) {
	wanted, prefix := regexp.MustCompile(pattern), strings.TrimPrefix(f.dir+"/", "./")
	for _, full := range f.paths {
		if name, inside := strings.CutPrefix(full, prefix); inside && wanted.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// read returns a file's text with plain line ends, or nothing if it is not there.
func (f folder) read(name string) string {
	full := path.Join(f.dir, name)
	text, known := f.contents[full]
	if !known && f.has(name) {
		stored, err := f.blob(full)
		text = plaintext.Text([]byte(stored))
		f.contents[full], f.err = text, cmp.Or(f.err, err)
	}
	return text
}

// script is the command that runs one of the folder's shell scripts, which may have been committed as not executable.
func (f folder) script(name string) string {
	if f.modes[path.Join(f.dir, name)] == "100755" {
		return "./" + name
	}
	return "bash " + name
}
