package fleet

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
	"agentboard/cmd/internal/work/sandbox"
)

// Repo is an entry under repos.
type Repo struct {
	Path      string            `json:"path"`
	Base      string            `json:"base"`
	Remote    string            `json:"remote"`
	GitHub    string            `json:"github"`
	Bots      []string          `json:"bots"`
	Issues    string            `json:"issues"`
	Setup     string            `json:"setup"`
	Checks    document.Commands `json:"check"`
	Preview   string            `json:"preview"`
	Timeout   *time.Duration    `json:"timeout"`
	Reviewer  string            `json:"reviewer"`
	Land      *client.Land      `json:"land"`
	Stack     bool              `json:"stack"`
	Protect   []string          `json:"protect"`
	Sandbox   *bool             `json:"sandbox"`
	Readable  []string          `json:"readable"`
	Writable  []string          `json:"writable"`
	Variables []string          `json:"variables"`
	Network   []string          `json:"network"`
}

// namesNothing matches what people write for a shell, and git would pass over in silence.
var namesNothing = regexp.MustCompile(`^\s*$|^[#\s]|\n|\{.*,.*\}|(^|/)\.\.?(/|$)`)

// Check finds what is wrong with a repo's keys, taken together.
func (r *Repo) Check() error {
	switch {
	case client.Value(r.Land) == client.LandPullRequest && r.Remote == "":
		return errors.New("a pull request needs a remote; add `remote: origin`")
	case r.Issues != "" && r.Remote == "":
		return errors.New("an issue is closed when its change has reached the remote; add `remote: origin`")
	case r.Timeout != nil && *r.Timeout <= 0:
		return errors.New("its timeout must be more than 0")
	}
	for _, pattern := range r.Protect {
		if namesNothing.MatchString(pattern) {
			return fmt.Errorf("protect: %q would name no file; write each as a line of .gitignore, such as test/ or \"*.test.js\", "+
				"with no braces and no . or .. as a folder", pattern)
		}
	}
	if _, err := github.Parse(r.GitHub); r.GitHub != "" && err != nil {
		return err
	}
	return checkReach(r.Variables, r.Network)
}

// reach is what a repo's entry grants to its workers, its setup and its checks.
func (f File) reach(r Repo) sandbox.Reach {
	return sandbox.Reach{Readable: f.resolveAll(r.Readable), Writable: f.resolveAll(r.Writable), Variables: r.Variables, Network: r.Network}
}
