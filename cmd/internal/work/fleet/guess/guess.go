// Package guess works out a repository's setup and checks from its committed files, which are all that a fresh clone
// has. It runs nothing of the repository's.
//
// To add a kind of project, write a function that recognises it in a folder, and name it in kinds.
package guess

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// maxProjects keeps the file readable in a repository of very many projects.
const maxProjects = 10

// Commands are shell commands, to be run at the top of a fresh clone.
type Commands struct {
	// Setup is empty if there is nothing to install.
	Setup  string
	Checks []Check
	// Preview starts a web server, and is empty if no way to do that is known.
	Preview string
	// Protect names the files that say what passing means, in the form of .gitignore.
	Protect []string
	// Notes are sentences that a person should read before relying on the commands.
	Notes []string
}

// Check is a command that must pass, and a name that is unique among the checks.
type Check struct{ Name, Command string }

// project is how to test what is in one folder. Its commands run in that folder.
type project struct {
	// tool names the project's checks where one folder has several projects.
	tool string
	// needs is the program that must be on the PATH.
	needs string
	setup string
	// build is empty unless the tests need it. It is a check, since a change can break it.
	build string
	// test is empty if the folder has no project of this kind with tests.
	test string
	// coversSubfolders says that projects of the same kind below this one are parts of it.
	coversSubfolders bool

	dir string
}

var kinds = []func(folder) project{goProject, cargoProject, nodeProject, pythonProject, javaProject, rubyProject}

// For guesses the commands for a commit. installed reports whether a program is on the PATH.
func For(ctx context.Context, repository git.Git, commit string, installed func(program string) bool) (Commands, error) {
	top, err := openTree(ctx, repository, commit, installed)
	if err != nil {
		return Commands{}, err
	}
	var commands Commands
	projects := commands.choose(findProjects(top), installed)
	var setups []string
	for _, p := range projects {
		if p.setup != "" && p.dir != "." {
			setups = append(setups, "("+p.inFolder(p.setup)+")")
		} else if p.setup != "" {
			setups = append(setups, p.setup)
		}
		if p.build != "" {
			commands.Checks = append(commands.Checks, Check{p.checkName("build", projects), p.inFolder(p.build)})
		}
		commands.Checks = append(commands.Checks, Check{p.checkName("test", projects), p.inFolder(p.test)})
	}
	commands.Setup, commands.Protect = strings.Join(setups, " && "), protected(top, projects)
	commands.Preview = findPreview(top, projects)
	return commands, top.err
}

// findProjects lists the projects that have tests, from the top down.
func findProjects(top folder) (projects []project) {
	covered := make([][]string, len(kinds))
	for _, f := range top.projectFolders() {
		for kind, recognise := range kinds {
			if slices.ContainsFunc(covered[kind], f.isBelow) {
				continue
			}
			p := recognise(f)
			p.dir = f.dir
			if p.test != "" {
				projects = append(projects, p)
			}
			if p.coversSubfolders {
				covered[kind] = append(covered[kind], f.dir)
			}
		}
	}
	// A Makefile comes last, since its targets often call linters and other tools that only CI has installed.
	if p := makeProject(top); len(projects) == 0 && p.test != "" {
		return []project{p}
	}
	return projects
}

// choose leaves out a subfolder whose tool is missing, if another project can be tested, and notes what is amiss.
func (c *Commands) choose(found []project, installed func(string) bool) (chosen []project) {
	someCanRun := slices.ContainsFunc(found, func(p project) bool { return installed(p.needs) })
	var surplus []string
	for _, p := range found {
		switch missing := !installed(p.needs); {
		case missing && someCanRun && p.dir != ".":
			c.note("The tests in %s are not checked, because %s is not on the PATH.", p.dir, p.needs)
		case len(chosen) == maxProjects:
			surplus = append(surplus, p.dir)
		case missing:
			c.note("The checks need %s, which is not on the PATH. Install it before `board up`.", p.needs)
			fallthrough
		default:
			chosen = append(chosen, p)
		}
	}
	if len(surplus) > 0 {
		c.note("Only the first %d projects are checked. That leaves out %d, beginning with %s.", maxProjects, len(surplus), surplus[0])
	}
	if len(chosen) == 0 {
		c.note("No tests were found, so changes are not checked. Give the repo a `check` that says when a change is good.")
	}
	return chosen
}

func (c *Commands) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

// checkName says no more than it takes to tell a project's step from those of the others.
func (p project) checkName(step string, all []project) string {
	if slices.ContainsFunc(all, func(other project) bool { return other.dir == p.dir && other.tool != p.tool }) {
		step = p.tool + " " + step
	}
	if p.dir != "." {
		return p.dir + " " + step
	}
	return step
}

func (p project) inFolder(command string) string {
	if p.dir == "." {
		return command
	}
	return "cd " + quoted(p.dir) + " && " + command
}

// quoted makes a text one word of a shell command.
func quoted(word string) string {
	if matches(`^[\w@./:=+-]+$`, word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
