package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/git"
)

const (
	// textSettings and mergeSettings are those of the person's that decide what a checkout, a commit or a merge gives.
	textSettings  = `^core\.(autocrlf|eol|whitespace)$`
	mergeSettings = `^merge\.(renormalize|renames|renamelimit|directoryrenames|conflictstyle|default|.+\.(driver|recursive))$`
	// diskSettings are those that git found out about the file system when it made the store.
	diskSettings = `^core\.(filemode|symlinks|ignorecase|precomposeunicode)$`

	// userAttributes is where a clone has the person's own attributes file, which the repository's override.
	userAttributes = ".git/info/user-attributes"
)

// settings are what a clone takes from the person's repository.
type settings struct {
	config [][2]string
	// exclude is all of the person's ignore lists that are not tracked.
	exclude string
	// attributes is their info/attributes, and userAttributes their core.attributesFile.
	attributes, userAttributes string
}

// settings are read anew for each use, since the person may change them at any time.
func (r *Repo) settings(ctx context.Context) (s settings) {
	s.config = [][2]string{
		{"core.repositoryFormatVersion", "0"}, {"core.bare", "false"}, {"core.logAllRefUpdates", "true"}, {"core.attributesFile", userAttributes},
		{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"commit.gpgSign", "false"}, {git.Mark, r.Name},
	}
	if r.format != "sha1" {
		s.config[0][1] = "1"
		s.config = append(s.config, [2]string{"extensions.objectFormat", r.format})
	}
	s.config = slices.Concat(s.config, r.Store.Config(ctx, diskSettings, "--local"), r.Person.Config(ctx, textSettings+"|"+mergeSettings))
	s.config = append(s.config,
		[2]string{"remote.origin.url", git.WithoutLogins(cmp.Or(r.remoteURL(ctx, cmp.Or(r.Remote, "origin")), r.Path))},
		[2]string{"remote.origin.pushURL", "/board-pushes-this-branch-for-you"},
		[2]string{"remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"},
		[2]string{"remote.origin.promisor", fmt.Sprint(r.partial)})
	if _, err := exec.LookPath("git-lfs"); err == nil {
		s.config = append(s.config, [2]string{"filter.lfs.process", "git-lfs filter-process"}, [2]string{"filter.lfs.required", "true"},
			[2]string{"filter.lfs.clean", "git-lfs clean -- %f"}, [2]string{"filter.lfs.smudge", "git-lfs smudge -- %f"})
	}
	s.exclude = r.userFile(ctx, "core.excludesFile", "ignore") + "\n" + r.infoFile("exclude") + "\n"
	s.attributes, s.userAttributes = r.infoFile("attributes"), r.userFile(ctx, "core.attributesFile", "attributes")
	return s
}

// infoFile reads one of the repository's untracked lists. Its byte order mark is dropped, since the text may be put
// after another list, and git skips a mark only at the start of a file.
func (r *Repo) infoFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.gitDir, "info", name)) // The file is optional.
	return string(plaintext.DecodeBytes(content))
}

// userFile reads the file that a setting names, or else git's default for it.
func (r *Repo) userFile(ctx context.Context, key, name string) string {
	path := r.Person.Setting(ctx, key, "--type=path")
	if path == "" {
		path = filepath.Join(cmp.Or(r.variable("XDG_CONFIG_HOME"), filepath.Join(r.variable("HOME"), ".config")), "git", name)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(r.Path, path)
	}
	return readText(path)
}

// variable is one of the lane's own.
func (r *Repo) variable(name string) (value string) {
	for _, entry := range r.Person.Env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// configText writes settings as a file of git's.
func configText(config [][2]string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var text strings.Builder
	for _, setting := range config {
		section, name, _ := strings.Cut(setting[0], ".")
		if last := strings.LastIndexByte(name, '.'); last >= 0 {
			section, name = section+` "`+escape.Replace(name[:last])+`"`, name[last+1:]
		}
		fmt.Fprintf(&text, "[%s]\n\t%s = \"%s\"\n", section, name, escape.Replace(setting[1]))
	}
	return text.String()
}

// excludeText writes patterns that ignore exactly these paths.
func excludeText(paths []string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	var text strings.Builder
	for _, path := range paths {
		text.WriteString("/" + escape.Replace(path) + "\n")
	}
	return text.String()
}
